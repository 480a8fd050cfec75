// The public calls on a scan: their checks, and the order of their steps.

#include <algorithm>
#include <cmath>
#include <string>

#include "fitting/boxes.hpp"
#include "fitting/clusters.hpp"
#include "reserve.hpp"
#include "scan/objects.hpp"
#include "scan/steps.hpp"
#include "yawbox/error.hpp"
#include "yawbox/scan.hpp"

namespace yawbox {
namespace scan {
namespace {

using detail::Arguments;
using detail::room_for;
using detail::Scratch;
using kernels::list_padding;
using kernels::PolarGrid;
using std::int32_t;
using std::int64_t;

void check_options(const Arguments& check, const ScanOptions& options) {
  for (const double value : {options.sensor.x, options.sensor.y, options.sensor.z})
    check.finite("sensor", value);
  check.require(options.max_range > 0 && options.max_range <= ScanOptions::farthest_range,
                "max_range", "above 0 and at most 1000", options.max_range);
  if (options.robot && !geometry::is_valid(*options.robot))
    check.fail("the sides of " + Error::mention("robot") +
               " must be at least 0, and all of it finite");
  check.not_negative("ground_tolerance", options.ground_tolerance);
  check.require(
      options.reach >= ScanOptions::least_reach && options.reach <= ScanOptions::most_reach,
      "reach", "from 0.05 to 2", options.reach);
  check.require(options.min_points >= 1, "min_points", "at least 1",
                static_cast<double>(options.min_points));
}

/// Most of a scan lies near its sensor. Around any other place the grids would be far too coarse.
template <class T>
void check_sensor(const Arguments& check, View<const T> points, const Vector3<double>& sensor) {
  constexpr double near_range = 100;
  constexpr int64_t points_per_near_one = 20;
  constexpr int64_t fewest_far = 100;  // fewer are a few bad numbers, and no scan
  int64_t near = 0;
  int64_t far = 0;
  for (int64_t row = 0; row < points.rows(); ++row) {
    if (near * points_per_near_one >= points.rows()) return;
    if (points(row, 0) == 0 && points(row, 1) == 0) continue;  // a ray with no return
    const double squared = fitting::square(points(row, 0) - sensor.x) +
                           fitting::square(points(row, 1) - sensor.y) +
                           fitting::square(points(row, 2) - sensor.z);
    if (std::isfinite(squared)) ++(squared <= near_range * near_range ? near : far);
  }
  if (far >= fewest_far && near * points_per_near_one < near + far) {
    check.fail(
        "the scan lies over 100 m from the sensor, as in a map's frame or in another unit than "
        "metres; give " +
        Error::mention("sensor"));
  }
}

float column_size(const ScanOptions& options) {
  return static_cast<float>(options.reach / columns_in_reach);
}

/// The points and the sensor in the frame of the results.
template <class T>
struct Levelled {
  View<const T> points;
  Vector3<double> sensor;
};

template <class T>
Levelled<T> level(View<const T> points, const ScanOptions& options, Scratch& scratch) {
  if (!options.mount) return {points, options.sensor};
  const View<T> moved(scratch.take<T>(3 * points.rows()), points.rows(), 3);
  transform_points(points.middle_cols(0, 3), *options.mount, moved, scratch.workspace());
  return {moved, *options.mount * options.sensor};
}

/// Finds each point's place in the grids.
template <class T>
PlacedPoints place(const Levelled<T>& scan, const ScanOptions& options, Scratch& scratch) {
  constexpr float min_range = 0.02F;  // in x and y: within the housing of any sensor
  const auto& [points, sensor] = scan;
  const int64_t room = points.rows() + list_padding;
  kernels::PlacePoints job{};
  job.out = {points.rows(),
             scratch.take<float>(room),
             scratch.take<float>(room),
             scratch.take<float>(room),
             scratch.take<std::uint32_t>(room),
             scratch.take<std::uint32_t>(room)};
  if (points.rows() == 0) return job.out;

  job.min_range = min_range;
  job.max_range = static_cast<float>(options.max_range);
  job.column_size = column_size(options);
  Box<double> robot = options.robot.value_or(fitting::invalid_box<double>);
  robot.x -= sensor.x;
  robot.y -= sensor.y;
  robot.z -= sensor.z;
  job.robot = geometry::solid_of(box_cast<float>(robot));

  Scratch brief(scratch.workspace());
  if constexpr (std::is_same_v<T, float>) {
    job.points = points;
    job.sensor = {static_cast<float>(sensor.x), static_cast<float>(sensor.y),
                  static_cast<float>(sensor.z)};
  } else {
    auto* rays = brief.take<Vector3<float>>(points.rows());
    for (int64_t row = 0; row < points.rows(); ++row) {
      rays[row] = {static_cast<float>(points(row, 0) - sensor.x),
                   static_cast<float>(points(row, 1) - sensor.y),
                   static_cast<float>(points(row, 2) - sensor.z)};
    }
    job.points = {&rays->x, points.rows(), 3};
  }
  kernels::kernels_for<float>(scratch.workspace()).place_points(job);
  return job.out;
}

/// A scan, as far as its ground.
template <class T>
struct Survey {
  Survey(const Arguments& check, View<const T> points, const ScanOptions& options,
         Scratch& scratch) {
    check_options(check, options);
    check_sensor(check, points, options.sensor);
    scan = level(points, options, scratch);
    placed = place(scan, options, scratch);
    heights = scratch.take<float>(placed.count);
    measure_heights(placed, heights, scratch.workspace());
    floor = {options.mount ? FloorStatus::mounted : FloorStatus::found, {0, 0, 1, 0}};
  }

  Levelled<T> scan;
  PlacedPoints placed{};
  float* heights;
  Floor floor{};
};

/// Writes the ids. `is_ground` takes a row.
template <class IsGround>
Obstacles cluster(const PlacedPoints placed, const IsGround& is_ground, const ScanOptions& options,
                  View<int32_t> point_ids, Scratch& scratch) {
  auto* rows = scratch.take<int32_t>(placed.count);
  auto* voxels = scratch.take<std::uint32_t>(placed.count);
  int32_t count = 0;
  for (int32_t row = 0; row < placed.count; ++row) {
    if (is_ground(row)) {
      point_ids.set(row, ground_id);
    } else if (placed.cells[row] == PolarGrid::nowhere) {
      point_ids.set(row, stray_id);
    } else {
      rows[count] = row;
      voxels[count++] = placed.voxels[row];
    }
  }
  auto* ids = scratch.take<int32_t>(count);
  const int32_t clusters = link_clusters(voxels, count, column_size(options), options.min_points,
                                         ids, scratch.workspace());
  for (int32_t i = 0; i < count; ++i) point_ids.set(rows[i], ids[i]);
  return {count, rows, ids, clusters};
}

template <class T>
Floor detect(View<const T> points, const ScanOptions& options, std::vector<Observation<T>>& objects,
             Footprints<T>* footprints, View<int32_t> ids, Workspace& workspace) {
  const Arguments check("detect_objects");
  check.points("points", points);
  ids = check.list("point_ids", ids, points.rows());
  Scratch scratch(workspace);

  const Survey<T> survey(check, points, options, scratch);
  const float* heights = survey.heights;
  const auto tolerance = static_cast<float>(options.ground_tolerance);
  const auto is_ground = [=](int64_t row) { return heights[row] <= tolerance; };
  const Obstacles obstacles = cluster(survey.placed, is_ground, options, ids, scratch);
  const Vector3<double>& sensor = survey.scan.sensor;
  describe_objects(survey.scan.points, heights, obstacles, {sensor.x, sensor.y}, objects,
                   footprints, workspace);
  return survey.floor;
}

template <class T>
Floor ground_alone(View<const T> points, const ScanOptions& options, View<std::uint8_t> is_ground,
                   View<T> heights, Workspace& workspace) {
  const Arguments check("find_ground");
  check.points("points", points);
  is_ground = check.list("is_ground", is_ground, points.rows());
  heights = check.list("heights", heights, points.rows());
  Scratch scratch(workspace);
  const Survey<T> survey(check, points, options, scratch);
  const float* found = survey.heights;
  const auto tolerance = static_cast<float>(options.ground_tolerance);
  for (int64_t row = 0; row < points.rows(); ++row) {
    is_ground.set(row, found[row] <= tolerance ? 1 : 0);
    heights.set(row, found[row]);
  }
  return survey.floor;
}

template <class T>
int64_t clusters_alone(View<const T> points, const ClusterOptions& options, View<int32_t> ids,
                       Workspace& workspace) {
  const Arguments check("cluster_points");
  check.points("points", points);
  ids = check.list("point_ids", ids, points.rows());
  const auto flags = check.list_or_empty("is_ground", options.is_ground, points.rows());
  const auto is_ground = [=](int64_t row) { return flags.rows() > 0 && flags(row) != 0; };
  Scratch scratch(workspace);
  const Survey<T> survey(check, points, options, scratch);
  return cluster(survey.placed, is_ground, options, ids, scratch).clusters;
}

}  // namespace
}  // namespace scan

std::int64_t detail::scan_bytes(const Limits& limits, int threads) {
  using namespace scan;
  if (limits.points == 0) return 0;
  const int64_t each = room_for<float>(limits.points + list_padding);
  const int64_t held = 9 * each + room_for<Vector3<double>>(limits.points);
  return held + std::max({room_for<Vector3<float>>(limits.points), ground_bytes(),
                          linking_bytes(limits.points), describing_bytes(limits, threads)});
}

void check_floor(const Floor& floor, const ScanOptions& /*options*/) {
  if (!floor.is_trusted()) throw Error("the floor is in doubt; give " + Error::mention("mount"));
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define YAWBOX_OVERLOADS(T)                                                                \
  Floor detect_objects(View<const T> points, const ScanOptions& options,                   \
                       std::vector<Observation<T>>& objects, Footprints<T>& footprints,    \
                       View<std::int32_t> point_ids, Workspace& workspace) {               \
    return scan::detect(points, options, objects, &footprints, point_ids, workspace);      \
  }                                                                                        \
                                                                                           \
  Floor detect_objects(View<const T> points, const ScanOptions& options,                   \
                       std::vector<Observation<T>>& objects, View<std::int32_t> point_ids, \
                       Workspace& workspace) {                                             \
    return scan::detect<T>(points, options, objects, nullptr, point_ids, workspace);       \
  }                                                                                        \
                                                                                           \
  Floor find_ground(View<const T> points, const ScanOptions& options,                      \
                    View<std::uint8_t> is_ground, View<T> heights, Workspace& workspace) { \
    return scan::ground_alone(points, options, is_ground, heights, workspace);             \
  }                                                                                        \
                                                                                           \
  std::int64_t cluster_points(View<const T> points, const ClusterOptions& options,         \
                              View<std::int32_t> point_ids, Workspace& workspace) {        \
    return scan::clusters_alone(points, options, point_ids, workspace);                    \
  }
// NOLINTEND(bugprone-macro-parentheses)
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
