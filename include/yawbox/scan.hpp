#pragma once

// From a raw LiDAR scan to obstacle boxes. Points are rows of (x, y, z) in any order, with z
// roughly up; further columns are ignored. No result depends on the order of the points, except
// that a box may move by rounding.

#include <cstdint>
#include <optional>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/observation.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// A point's id is its cluster's number, from 0, or one of these.
inline constexpr std::int32_t ground_id = -1;
/// Left out, or in a group too small to be a cluster.
inline constexpr std::int32_t stray_id = -2;

/// In metres, in the frame of the points. A point is left out if it is not finite, is beyond
/// `max_range`, is in `robot`, or lies at the sensor, where drivers put the rays with no return.
struct ScanOptions {
  static constexpr double farthest_range = 1000;
  static constexpr double least_reach = 0.05;
  static constexpr double most_reach = 2;

  /// A scan that lies almost wholly over 100 m from it, as in a map's frame, is refused.
  Vector3<double> sensor{0, 0, 0};
  /// From the sensor.
  double max_range = 200;
  /// The robot's own body.
  std::optional<Box<double>> robot;
  /// A point that is no higher than this above the ground belongs to it: by default, a kerb.
  double ground_tolerance = 0.18;
  /// The gap that a cluster bridges near the sensor. It grows with the range.
  double reach = 0.3;
  /// The fewest points of a cluster.
  std::int64_t min_points = 5;
};

/// Finds the ground, clusters the rest, and fits and observes a box for each cluster, with `top`
/// and `clearance` above the local ground. `objects[k]` is cluster k, and `point_ids` has an entry
/// for each point. `objects` allocates only to grow.
YAWBOX_API void detect_objects(View<const float> points, const ScanOptions& options,
                               std::vector<Observation<float>>& objects,
                               View<std::int32_t> point_ids, Workspace& workspace);
YAWBOX_API void detect_objects(View<const double> points, const ScanOptions& options,
                               std::vector<Observation<double>>& objects,
                               View<std::int32_t> point_ids, Workspace& workspace);

/// Each point's flag, and its height above the local ground. The height is NaN for a point that is
/// left out, and for all if the scan shows no ground. Reflections below the ground count as ground.
YAWBOX_API void find_ground(View<const float> points, const ScanOptions& options,
                            View<std::uint8_t> is_ground, View<float> heights,
                            Workspace& workspace);
YAWBOX_API void find_ground(View<const double> points, const ScanOptions& options,
                            View<std::uint8_t> is_ground, View<double> heights,
                            Workspace& workspace);

struct ClusterOptions : ScanOptions {
  /// A flag for each point. Without it no point is ground.
  OptionalView<const std::uint8_t> is_ground;
};

/// Writes each point's id, as `fit_boxes` takes them, and returns the number of clusters.
YAWBOX_API std::int64_t cluster_points(View<const float> points, const ClusterOptions& options,
                                       View<std::int32_t> point_ids, Workspace& workspace);
YAWBOX_API std::int64_t cluster_points(View<const double> points, const ClusterOptions& options,
                                       View<std::int32_t> point_ids, Workspace& workspace);

}  // namespace yawbox
