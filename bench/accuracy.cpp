// Measures the error figures of the manual. Usage: yawbox-accuracy [STEP], which tries every
// STEP-th float32 in the elementary functions; the default of 1 takes some minutes.

#include <cstdio>
#include <cstdlib>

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

int main(int argc, char** argv) try {
  std::puts("| pairs | BEV IoU | 3D IoU | 3D GIoU | BEV IoU in double |\n|---|---|---|---|---|");
  for (const test::PairFamily& family : test::hard_families(50000, 7)) {
    std::printf(
        "| %s | %.1e | %.1e | %.1e | %.1e |\n", family.name.c_str(),
        worst_error<float>(Measure::iou_bev, family), worst_error<float>(Measure::iou3d, family),
        worst_error<float>(Measure::giou3d, family), worst_error<double>(Measure::iou_bev, family));
  }

  const int step = argc > 1 ? std::max(std::atoi(argv[1]), 1) : 1;
  const auto report = [&](const char* name, const auto& function, double (*exact)(double)) {
    std::printf("| %s | %.3f |\n", name, test::worst_ulps(function, exact, step));
    std::fflush(stdout);
  };
  std::puts("\n| function | worst error, ulp |\n|---|---|");
  report(
      "sine", [](float x) { return geometry::sincos(x).sin; }, std::sin);
  report(
      "cosine", [](float x) { return geometry::sincos(x).cos; }, std::cos);
  report("exp", geometry::exp<float>, std::exp);
  report("log", geometry::log<float>, std::log);
  std::printf("| atan2 | %.3f |\n", test::worst_atan2_ulps(1000000000 / step));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
