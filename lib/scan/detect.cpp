// The public calls on a scan: their checks, and the order of their steps.

#include "scan/detect.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "fitting/boxes.hpp"
#include "kernels/dispatch.hpp"
#include "reserve.hpp"
#include "scan/steps.hpp"
#include "yawbox/error.hpp"
#include "yawbox/scan.hpp"

namespace yawbox {
namespace scan {

using detail::Arguments;
using detail::room_for;
using detail::Scratch;
using kernels::list_padding;
using kernels::PolarGrid;
using kernels::Rays;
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
  check.require(options.max_height > 0, "max_height", "above 0", options.max_height);
  if (options.mount) {
    for (const double value : options.mount->matrix()) check.finite("mount", value);
  }
  check.require(options.min_points >= 1, "min_points", "at least 1",
                static_cast<double>(options.min_points));
}

/// Most of a scan lies near its sensor. Around any other place the grids would be far too coarse.
template <class T>
bool lies_far_from(View<const T> points, const Vector3<double>& sensor) {
  constexpr double near_range = 100;
  constexpr int64_t points_per_near_one = 20;
  constexpr int64_t fewest_far = 100;  // fewer are a few bad numbers, and no scan
  int64_t near = 0;
  int64_t far = 0;
  for (int64_t row = 0; row < points.rows(); ++row) {
    if (near * points_per_near_one >= points.rows()) return false;
    if (points(row, 0) == 0 && points(row, 1) == 0) continue;  // a ray with no return
    const double squared = fitting::square(points(row, 0) - sensor.x) +
                           fitting::square(points(row, 1) - sensor.y) +
                           fitting::square(points(row, 2) - sensor.z);
    if (std::isfinite(squared)) ++(squared <= near_range * near_range ? near : far);
  }
  return far >= fewest_far && near * points_per_near_one < near + far;
}
template bool lies_far_from(View<const float>, const Vector3<double>&);
template bool lies_far_from(View<const double>, const Vector3<double>&);

namespace {

template <class T>
void check_scan(const Arguments& check, View<const T> points, const ScanOptions& options) {
  check_options(check, options);
  if (lies_far_from(points, options.sensor)) {
    check.fail(
        "the scan lies over 100 m from the sensor, as in a map's frame or in another unit than "
        "metres; give " +
        Error::mention("sensor") + ", and " + Error::mention("mount") + " if z is not up");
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
Levelled<T> levelled(View<const T> points, const ScanOptions& options, Scratch& scratch) {
  if (!options.mount) return {points, options.sensor};
  const View<T> moved(scratch.take<T>(3 * points.rows()), points.rows(), 3);
  transform_points(points.middle_cols(0, 3), *options.mount, moved, scratch.workspace());
  return {moved, *options.mount * options.sensor};
}

template <class T>
Rays rays_of(const Levelled<T>& scan, const ScanOptions& options, Scratch& scratch) {
  const auto& [points, sensor] = scan;
  const auto take = [&, room = points.rows() + list_padding] { return scratch.take<float>(room); };
  kernels::MakeRays job{};
  job.out = {points.rows(), take(), take(), take()};
  if (points.rows() == 0) return job.out;

  job.min_range = 0.02F;  // in x and y: within the housing of any sensor
  job.max_range = static_cast<float>(options.max_range);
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
  kernels::kernels_for<float>(scratch.workspace()).make_rays(job);
  return job.out;
}

PlacedPoints room_to_place(int64_t count, Scratch& scratch) {
  const int64_t room = count + list_padding;
  return {count, scratch.take<float>(room), scratch.take<std::uint32_t>(room),
          scratch.take<std::uint32_t>(room)};
}

/// Stands in for the floor's plane where there is none.
constexpr Incline no_plane{0, 0, -kernels::VoxelGrid::middle_height};

/// Lays the grids on the plane, which takes out the sensor's tilt. Returns the sensor's height.
float place(const Rays& rays, const Incline& plane, const ScanOptions& options,
            const PlacedPoints& out, Workspace& workspace) {
  const std::array<float, 9> r = plane.levelling();
  const kernels::PlacePoints job{rays,
                                 {r[0], r[1], r[2]},
                                 {r[3], r[4], r[5]},
                                 {r[6], r[7], r[8]},
                                 -r[8] * plane.offset,
                                 column_size(options),
                                 out};
  kernels::kernels_for<float>(workspace).place_points(job);
  return job.sensor_height;
}

/// In the frame of the results.
Plane plane_of(const std::optional<Incline>& found, const Vector3<double>& sensor) {
  if (!found) return {NAN, NAN, NAN, NAN};
  const double sx = found->slope_x;
  const double sy = found->slope_y;
  const double c = 1 / std::sqrt(1 + sx * sx + sy * sy);
  return {-c * sx, -c * sy, c, c * (sx * sensor.x + sy * sensor.y - sensor.z - found->offset)};
}

/// A scan's points in the grids, with their heights above the local ground.
struct Measured {
  Floor floor;
  std::optional<Incline> plane;  ///< on which the grids lie, if the floor is of use
  Rays rays;
  PlacedPoints placed;
};

template <class T>
Measured measure(const Levelled<T>& scan, const ScanOptions& options, Scratch& kept,
                 const std::optional<Incline>& last_floor = std::nullopt) {
  Workspace& workspace = kept.workspace();
  const PlacedPoints placed = room_to_place(scan.points.rows(), kept);
  const Rays rays = rays_of(scan, options, kept);
  Scratch scratch(workspace);
  const Rays sample = draw_sample(rays, scratch);
  const PlacedPoints placed_sample = room_to_place(sample.count, scratch);

  // Settles on the floor that is expected, or searches for one, and measures the heights above it.
  const auto try_floor = [&](const std::optional<Incline>& expected) -> Measured {
    Scratch brief(workspace);
    place(sample, no_plane, options, placed_sample, workspace);
    const std::optional<Incline> plane = expected
                                             ? settle_plane(sample, placed_sample.cells, *expected)
                                             : find_plane(sample, placed_sample.cells);
    const float sensor_height = place(rays, plane.value_or(no_plane), options, placed, workspace);
    place(sample, plane.value_or(no_plane), options, placed_sample, workspace);
    // A mount shows the points' origin to be the sensor, unless it puts that on the floor or far
    // away.
    const bool is_given = options.sensor.x != 0 || options.sensor.y != 0 || options.sensor.z != 0;
    const bool is_shown = expected && sensor_height > unevenness &&
                          std::abs(scan.sensor.x) + std::abs(scan.sensor.y) < 4;
    const Evidence evidence{sample,
                            plane,
                            sensor_height,
                            is_given || is_shown,
                            placed_sample,
                            placed,
                            Survey(placed, sensor_height, brief)};
    const FloorStatus status =
        expected ? judge_mounted_floor(evidence, static_cast<float>(options.max_height))
                 : judge_found_floor(evidence, workspace);
    const Floor floor{status,
                      plane_of(status == FloorStatus::absent ? std::nullopt : plane, scan.sensor)};
    if (status != FloorStatus::mounted && status != FloorStatus::found)
      return {floor, std::nullopt, rays, placed};
    subtract_ground(placed, evidence.survey, workspace);
    return {floor, plane, rays, placed};
  };

  std::optional<Incline> mounted;
  if (options.mount) mounted = {0, 0, static_cast<float>(-scan.sensor.z)};
  const Measured measured = try_floor(mounted);
  if (measured.plane) return measured;
  if (last_floor && !mounted) {
    Measured carried = try_floor(last_floor);
    carried.floor.status = FloorStatus::carried;
    if (carried.plane) return carried;
  }
  place(rays, no_plane, options, placed, workspace);
  std::fill_n(placed.heights, placed.count, NAN);
  return measured;
}

/// Writes the ids. `is_ground` takes a row.
template <class IsGround>
Obstacles cluster(const Measured& scan, const IsGround& is_ground, const ScanOptions& options,
                  View<int32_t> point_ids, Scratch& scratch) {
  const PlacedPoints placed = scan.placed;
  const auto max_height = static_cast<float>(options.max_height);
  auto* rows = scratch.take<int32_t>(placed.count);
  auto* voxels = scratch.take<std::uint32_t>(placed.count);
  int32_t count = 0;
  for (int32_t row = 0; row < placed.count; ++row) {
    const float height = placed.heights[row];
    if (is_ground(row)) {
      point_ids.set(row, ground_id);
    } else if (placed.cells[row] == PolarGrid::nowhere || height > max_height) {
      point_ids.set(row, stray_id);
    } else {
      rows[count] = row;
      voxels[count++] = with_clearance(placed.voxels[row], height);
    }
  }
  auto* ids = scratch.take<int32_t>(count);
  const Incline plane = scan.plane.value_or(no_plane);
  const CutOptions cuts{options.min_points, column_size(options), plane.slope_x, plane.slope_y};
  const int32_t clusters = link_clusters(voxels, count, cuts, ids, scratch.workspace());
  for (int32_t i = 0; i < count; ++i) point_ids.set(rows[i], ids[i]);
  return {count, rows, ids, clusters};
}

template <class T>
Floor detect(View<const T> points, const ScanOptions& options, std::vector<Observation<T>>& objects,
             Footprints<T>* footprints, View<int32_t> ids, Workspace& workspace) {
  const Arguments check("detect_objects");
  check.points("points", points);
  ids = check.list("point_ids", ids, points.rows());
  check_scan(check, points, options);
  Scratch scratch(workspace);
  const Segments<T> scan = segment(points, options, std::nullopt, ids, scratch);
  describe_objects(scan.points, scan.heights, scan.obstacles, {scan.sensor.x, scan.sensor.y},
                   objects, footprints, workspace);
  return scan.floor;
}

/// Sets each row to `value_of(row)`. Only a loop whose stride is known is vectorised.
template <class T, class ValueOf>
void write_list(View<T> list, ValueOf value_of) {
  const auto write = [=, first = list.address(0), rows = list.rows()](int64_t stride) {
    for (int64_t row = 0; row < rows; ++row) detail::write<T>(first + row * stride, value_of(row));
  };
  list.row_stride() == sizeof(T) ? write(sizeof(T)) : write(list.row_stride());
}

template <class T>
Floor ground_alone(View<const T> points, const ScanOptions& options, View<std::uint8_t> is_ground,
                   View<T> heights, Workspace& workspace) {
  const Arguments check("find_ground");
  check.points("points", points);
  is_ground = check.list("is_ground", is_ground, points.rows());
  heights = check.list("heights", heights, points.rows());
  check_scan(check, points, options);
  Scratch scratch(workspace);
  const Measured measured = measure(levelled(points, options, scratch), options, scratch);
  const float* found = measured.placed.heights;
  const auto tolerance = static_cast<float>(options.ground_tolerance);
  write_list(is_ground, [=](int64_t row) { return found[row] <= tolerance ? 1 : 0; });
  write_list(heights, [=](int64_t row) { return found[row]; });
  return measured.floor;
}

template <class T>
int64_t clusters_alone(View<const T> points, const ClusterOptions& options, View<int32_t> ids,
                       Workspace& workspace) {
  const Arguments check("cluster_points");
  check.points("points", points);
  ids = check.list("point_ids", ids, points.rows());
  const auto flags = check.list_or_empty("is_ground", options.is_ground, points.rows());
  const auto is_ground = [=](int64_t row) { return flags.rows() > 0 && flags(row) != 0; };
  check_scan(check, points, options);
  Scratch scratch(workspace);
  const Measured measured = measure(levelled(points, options, scratch), options, scratch);
  return cluster(measured, is_ground, options, ids, scratch).clusters;
}

}  // namespace

template <class T>
Segments<T> segment(View<const T> points, const ScanOptions& options,
                    const std::optional<Incline>& last_floor, View<int32_t> point_ids,
                    Scratch& scratch) {
  const Levelled<T> scan = levelled(points, options, scratch);
  const Measured measured = measure(scan, options, scratch, last_floor);
  const float* heights = measured.placed.heights;
  const auto tolerance = static_cast<float>(options.ground_tolerance);
  const auto is_ground = [=](int64_t row) { return heights[row] <= tolerance; };
  return {scan.points,
          scan.sensor,
          measured.rays,
          measured.floor,
          measured.plane,
          heights,
          cluster(measured, is_ground, options, point_ids, scratch)};
}
template Segments<float> segment(View<const float>, const ScanOptions&,
                                 const std::optional<Incline>&, View<int32_t>, Scratch&);
template Segments<double> segment(View<const double>, const ScanOptions&,
                                  const std::optional<Incline>&, View<int32_t>, Scratch&);

}  // namespace scan

std::int64_t detail::scan_bytes(const Limits& limits, int threads) {
  using namespace scan;
  if (limits.points == 0) return 0;
  const int64_t each = room_for<float>(limits.points + list_padding);
  const int64_t moved = room_for<Vector3<double>>(limits.points);
  const int64_t held = moved + 6 * each;
  const int64_t measuring = room_for<Vector3<float>>(limits.points) +
                            6 * room_for<float>(most_in_sample + list_padding) +
                            Survey::scratch_bytes() + std::max(judging_bytes(), ground_bytes());
  return held + std::max(measuring, 3 * each + std::max(linking_bytes(limits.points),
                                                        describing_bytes(limits, threads)));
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
