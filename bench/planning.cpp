#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "harness.hpp"
#include "support/workloads.hpp"
#include "yawbox/collision.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox::bench {
namespace {

/// A fan of paths of 50 steps, in traffic with a car to every 400 square metres.
template <class T = float>
struct Planner {
  explicit Planner(std::int64_t cars, bool predicted = false, std::int64_t path_count = 1000)
      : count(path_count),
        paths(test::arcs(count, times, 0.5, 1)),
        obstacles([&](std::uint64_t seed) {
          const test::Table<float> moving = test::moving_cars(cars, 20 * std::sqrt(cars), seed);
          return test::Table<T>(predicted ? test::predictions_of(moving, times) : moving);
        }),
        options{0, predicted} {}

  void operator()() {
    check_paths(paths, obstacles.next(), times, options, {time, obstacle, clearance}, workspace);
  }

  std::int64_t count;
  std::vector<double> times = test::even_times(50, 0.1);
  test::Table<T> paths;
  Rotation<test::Table<T>> obstacles;
  PathOptions options;
  std::vector<double> time = std::vector<double>(count);
  std::vector<std::int32_t> obstacle = std::vector<std::int32_t>(count);
  std::vector<T> clearance = std::vector<T>(count);
  Workspace workspace;
};

void checked_paths() {
  Planner usual(100);
  const test::Table<float> cars = test::parked_cars(100, 200, 1);
  test::Table<float> distances(cars.rows, usual.paths.rows);
  const auto every_pair = [&] {
    measure_boxes(cars, usual.paths, Measure::distance_bev, distances, usual.workspace);
  };
  compare("check_paths, 1,000 x 50 steps x 100 cars", std::ref(usual),
          {"our distance of every pair", every_pair});

  const Contender first{"the first row", std::ref(usual)};
  Planner predicted(100, true);
  compare("the same with a row for each time", std::ref(predicted), first);
  Planner<double> wide(100);
  compare("the same in double", std::ref(wide), first);
  Planner town(10000);
  compare("the same among 10,000 cars", std::ref(town), first, within(4));
  Planner few(10000, false, 64);
  compare("64 paths among 10,000 cars", std::ref(few), first, within(1));
}

void collision_times() {
  const test::Table<float> a = test::moving_cars(1024, 1, 1), b = test::moving_cars(1024, 1, 2);
  test::Table<float> out(a.rows, b.rows);
  Workspace workspace;
  compare("time to collision, 1024²", [&] { time_to_collision(a, b, out, workspace); },
          {"our BEV IoU", [&] { boxes_iou_bev(a, b, out, workspace); }});
}

}  // namespace

void planning() {
  checked_paths();
  collision_times();
}

}  // namespace yawbox::bench
