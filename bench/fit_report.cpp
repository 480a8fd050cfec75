// Usage: yawbox-fit-report [PLOT.svg [SEED]]. Prints the errors of the fits on simulated cars, and
// plots them against range and yaw.

#include <algorithm>
#include <cstdio>
#include <exception>

#include "fit_plot.hpp"
#include "support/traffic.hpp"
#include "yawbox/fitting.hpp"
#include "yawbox/io/file.hpp"

namespace yawbox::bench {
namespace {

using test::quantile;
using test::Random;
using Samples = std::vector<double>;

struct Method {
  const char* name;
  FitMethod method;
};
constexpr Method methods[] = {{"l_shape", FitMethod::l_shape},
                              {"closeness", FitMethod::closeness},
                              {"variance", FitMethod::variance},
                              {"min_area", FitMethod::min_area}};

Box<float> fit(View<const float> points, FitMethod method) {
  static Workspace workspace;
  FitOptions options;
  options.method = method;
  return fit_box(points, options, workspace).value();
}

void report_headings(const char* title, const Lidar& lidar, std::uint64_t seed) {
  Random random(seed);
  Samples errors[std::size(methods)];
  for (int trial = 0; trial < 5000; ++trial) {
    const test::Sighting car = test::car_with_two_faces(lidar, random);
    for (std::size_t k = 0; k < std::size(methods); ++k)
      errors[k].push_back(
          test::heading_error(fit(car.points, methods[k].method).yaw, car.truth.yaw));
  }
  std::printf("\n| heading error, %s | median | 90%% | 99%% | worst |\n|---|---|---|---|---|\n",
              title);
  for (std::size_t k = 0; k < std::size(methods); ++k) {
    std::printf("| `%s` |", methods[k].name);
    for (const double share : {0.5, 0.9, 0.99, 1.0})
      std::printf(" %.2f |", quantile(errors[k], share));
    std::printf("\n");
  }
}

/// Panels of the heading, size and centre errors of the cars that `car_for(x)` places.
template <class CarFor>
void add_panels(const char* x_label, const Samples& xs, const Samples& ticks, Random& random,
                const CarFor& car_for, std::vector<Panel>& panels) {
  const Samples metres{0.03, 0.1, 0.3, 1, 3, 10};
  Panel heading{"Heading error (degrees)", x_label, xs, ticks, {0.01, 0.1, 1, 10, 45}, {}};
  for (const Method& method : methods) heading.curves.push_back({method.name, {}});
  Panel size{"Error of the worse side (m)",    x_label, xs, ticks, metres,
             {{"body", {}}, {"completed", {}}}};
  Panel centre = size;
  centre.title = "Centre error (m)";

  Workspace workspace;
  for (const double x : xs) {
    Samples headings[std::size(methods)];
    Samples sizes[2];
    Samples centres[2];
    for (int trial = 0; trial < 400; ++trial) {
      const Box<double> car = car_for(x);
      const test::Table<float> points = test::scan_car(car, {}, random);
      for (std::size_t k = 0; k < std::size(methods); ++k)
        headings[k].push_back(test::heading_error(fit(points, methods[k].method).yaw, car.yaw));
      const Completion<float> both =
          complete_box(observe_box(points, fit(points, FitMethod::l_shape), {}, workspace).body);
      for (const int k : {0, 1}) {
        const Box<float> box =
            align_heading(k == 0 ? both.measured : both.completed, car.yaw, Turns::quarter);
        sizes[k].push_back(std::max(std::abs(box.dx - car.dx), std::abs(box.dy - car.dy)));
        centres[k].push_back(std::hypot(box.x - car.x, box.y - car.y));
      }
    }
    const auto add = [](Panel& panel, const Samples* errors) {
      for (Curve& curve : panel.curves) curve.values.push_back(quantile(*errors++, 0.9));
    };
    add(heading, headings);
    add(size, sizes);
    add(centre, centres);
  }
  panels.insert(panels.end(), {heading, size, centre});
}

std::string plot_errors(std::uint64_t seed) {
  Random random(seed);
  const auto car_seen = [&](double range, double aspect) {
    const double bearing = random.uniform(-pi, pi);
    return test::car_at(range * std::cos(bearing), range * std::sin(bearing), bearing + aspect,
                        random);
  };
  std::vector<Panel> panels;
  add_panels(
      "range (m), at any yaw", {5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100},
      {0, 20, 40, 60, 80, 100}, random,
      [&](double range) { return car_seen(range, random.uniform(-pi, pi)); }, panels);
  add_panels(
      "yaw from the line of sight (degrees), at 40 m",
      {0, 2, 5, 10, 20, 30, 45, 60, 70, 80, 85, 90}, {0, 15, 30, 45, 60, 75, 90}, random,
      [&](double degrees) { return car_seen(40, degrees * pi / 180); }, panels);
  return plot(panels, 3);
}

}  // namespace
}  // namespace yawbox::bench

int main(int argc, char** argv) try {
  using namespace yawbox;
  const std::uint64_t seed = argc > 2 ? std::stoull(argv[2]) : 1;
  bench::report_headings("64 beams", {}, seed);
  bench::report_headings("16 beams", test::sparse_lidar(), seed);
  if (argc > 1) io::write_file(argv[1], bench::plot_errors(seed));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
