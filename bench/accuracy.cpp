// Measures the error figures of the manual, in about two minutes.

#include <cstdio>

#include "support/reference.hpp"
#include "support/ulps.hpp"
#include "yawbox/geometry.hpp"
#include "yawbox/overlap.hpp"

namespace {

using namespace yawbox;

template <class T>
double worst_error(Measure measure, const test::PairFamily& family) {
  std::vector<T> values(family.a.rows);
  Workspace workspace;
  measure_boxes_aligned(test::Table<T>(family.a), test::Table<T>(family.b), measure, values,
                        workspace);
  test::Exact worst = 0;
  for (std::int64_t i = 0; i < family.a.rows; ++i) {
    worst = std::max(worst,
                     std::abs(values[i] - test::exact_measure(measure, family.a[i], family.b[i])));
  }
  return static_cast<double>(worst);
}

}  // namespace

int main() try {
  std::puts("| pairs | BEV IoU | 3D IoU | 3D GIoU | BEV IoU in double |\n|---|---|---|---|---|");
  for (const test::PairFamily& family : test::hard_families(50000, 7)) {
    std::printf(
        "| %s | %.1e | %.1e | %.1e | %.1e |\n", family.name.c_str(),
        worst_error<float>(Measure::iou_bev, family), worst_error<float>(Measure::iou3d, family),
        worst_error<float>(Measure::giou3d, family), worst_error<double>(Measure::iou_bev, family));
  }

  // Every float in the range where the polynomial matters, and every 61st of the rest.
  const auto report = [](const char* name, const auto& function, double (*exact)(double),
                         float least, float most) {
    const double worst = std::max(test::worst_ulps(function, exact, 1, least, most),
                                  test::worst_ulps(function, exact, 61));
    std::printf("| %s | %.3f | every float of size %g to %g, and every 61st of the rest |\n", name,
                worst, least, most);
  };
  std::puts("\n| function | worst error, ulp | over |\n|---|---|---|");
  const auto sin = [](float x) { return geometry::sincos(x).sin; };
  const auto cos = [](float x) { return geometry::sincos(x).cos; };
  report("sine", sin, std::sin, 1e-3F, 2e5F);
  report("cosine", cos, std::cos, 1e-3F, 2e5F);
  report("exp", geometry::exp<float>, std::exp, 1e-3F, 110);
  report("log", geometry::log<float>, std::log, 1e-3F, 1e3F);
  std::printf("| atan2 | %.3f | 200 million seeded pairs |\n", test::worst_atan2_ulps(200000000));
  std::printf("| sine and cosine in double | %.3f | 30 million seeded angles |\n",
              test::worst_double_sincos_ulps(10000000));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
