// The last step of `detect_objects`: each cluster's box, observation and footprint.

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/workloads.hpp"
#include "yawbox/fitting.hpp"
#include "yawbox/lidar.hpp"
#include "yawbox/scan.hpp"

namespace yawbox::test::footprints {
namespace {

template <class T>
struct Detection {
  explicit Detection(const Limits& limits) : ids(limits.points) {
    objects.reserve(limits.boxes);
    footprints.reserve(limits);
  }

  void run(const Table<T>& points, const ScanOptions& options, Workspace& workspace) {
    detect_objects(points.view(), options, objects, footprints, ids, workspace);
  }

  std::vector<Observation<T>> objects;
  Footprints<T> footprints;
  std::vector<std::int32_t> ids;
};

/// Near cars have thousands of points, and far ones a handful.
template <class T>
Table<T> car_park() {
  Table<float> cars = parked_cars(60, 70, 1);
  for (std::int64_t k = 0; k < cars.rows; ++k) cars[k][2] = cars[k][5] / 2 - 1.75F;
  Lidar lidar;
  lidar.ground_z = -1.75;
  const LidarScan<float> scan = scan_boxes(cars, lidar);
  Table<T> points(scan.points().rows(), 3);
  points.values.assign(scan.values.begin(), scan.values.end());
  return points;
}

template <class T>
std::vector<T> values_of(View<const T> view) {
  std::vector<T> values;
  for (std::int64_t i = 0; i < view.rows(); ++i)
    values.insert(values.end(), {view(i, 0), view(i, 1)});
  return values;
}

template <class T>
void check_hulls(const Detection<T>& found, const Table<T>& points) {
  std::vector<Table<T>> clusters(found.objects.size(), Table<T>(0, 2));
  for (std::int64_t i = 0; i < points.rows; ++i) {
    if (found.ids[i] >= 0) clusters[found.ids[i]].append({points[i][0], points[i][1]});
  }
  REQUIRE(found.footprints.size() == static_cast<std::int64_t>(clusters.size()));
  Workspace workspace;
  for (std::int64_t k = 0; k < found.footprints.size(); ++k) {
    std::vector<std::int32_t> rows(clusters[k].rows);
    rows.resize(convex_hull(clusters[k].view(), rows, workspace));
    Table<T> hull(0, 2);
    for (const std::int32_t row : rows) hull.append({clusters[k][row][0], clusters[k][row][1]});
    REQUIRE(values_of(found.footprints[k]) == hull.values);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("Objects are what the fit, the observation and the hull give, on any threads",
                   "", float, double) {
  const Table<TestType> points = car_park<TestType>();
  Workspace plain;
  Detection<TestType> found(Limits{0, points.rows});
  found.run(points, {}, plain);
  const auto count = static_cast<std::int64_t>(found.objects.size());
  REQUIRE(count > 20);
  Table<TestType> boxes(count, 7);
  fit_boxes(points.view(), found.ids, {}, boxes, plain);
  std::vector<Observation<TestType>> expected(count);
  observe_boxes(points.view(), found.ids, boxes.view(), {}, expected, plain);

  for (Workspace& workspace : workspace_per_tier()) {
    for (const int threads : {1, 3}) {
      workspace.set_threads(threads);
      found.run(points, {}, workspace);
      check_hulls(found, points);
      for (std::int64_t k = 0; k < count; ++k) {
        const Observation<TestType>& a = found.objects[k];
        const Observation<TestType>& b = expected[k];
        REQUIRE((a.box == b.box && a.body == b.body && a.points == b.points && a.range == b.range &&
                 a.visibility == b.visibility && a.hidden_width == b.hidden_width));
      }
    }
  }
}

TEST_CASE("Under a mount footprints are in the level frame, and an empty scan has none") {
  const Table<float> points = car_park<float>();
  ScanOptions options;
  options.mount = Pose(1, 2, 1.75, 0, 0, 0.5);
  Workspace workspace;
  Detection<float> found(Limits{0, points.rows});
  found.run(points, options, workspace);
  REQUIRE(found.objects.size() > 20);
  Table<float> level(points.rows, 3);
  transform_points(points.view(), *options.mount, level, workspace);
  check_hulls(found, level);

  found.ids.clear();
  found.run(Table<float>(0, 3), options, workspace);
  CHECK((found.footprints.size() == 0 && found.footprints.corners.empty()));
}

TEST_CASE("Within reserved limits no footprints allocate, on any threads") {
  constexpr int count = 6400;
  Table<double> lattice(0, 3);  // a cluster for each point
  Table<double> ring(0, 3);     // a corner for each point
  Table<double> pile(0, 3);     // one cluster and one corner
  for (int i = 0; i < count; ++i) {
    lattice.append({2.0 * (i % 80) - 79, 2.0 * (i / 80) - 79, 1});  // NOLINT: whole rows
    ring.append({5 + std::cos(2 * pi * i / count) / 4, std::sin(2 * pi * i / count) / 4, 1});
    pile.append({5, 0, 1});
  }
  ScanOptions options;
  options.min_points = 1;
  options.mount = Pose();
  for (const Table<double>& points : {lattice, ring, pile}) {
    Workspace first;
    Detection<double> any(Limits{0, count});
    any.run(points, options, first);
    REQUIRE_FALSE(any.objects.empty());
    const Limits limits{static_cast<std::int64_t>(any.objects.size()), count};
    // The one team size of this file: LLVM 14's OpenMP leaks when a team grows.
    for (const int threads : {1, 3}) {
      Workspace workspace;
      workspace.set_threads(threads);
      workspace.reserve(limits);
      Detection<double> found(limits);
      CHECK(allocations_in([&] { found.run(points, options, workspace); }) == 0);
      check_hulls(found, points);
    }
  }
}

}  // namespace yawbox::test::footprints
