#pragma once

// From a raw LiDAR scan to obstacle boxes. Points are rows of (x, y, z) in any order; further
// columns are ignored. No result depends on the order of the points, except that a box may move by
// rounding.

#include <cstdint>
#include <optional>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/observation.hpp"
#include "yawbox/pose.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// A point's id is its cluster's number, from 0, or one of these.
inline constexpr std::int32_t ground_id = -1;
/// Left out, or in a group too small to be a cluster.
inline constexpr std::int32_t stray_id = -2;

/// In metres. A point is left out if it is not finite, is beyond `max_range` or `max_height`, is in
/// `robot`, or lies at the sensor, where drivers put the rays with no return.
struct ScanOptions {
  static constexpr double farthest_range = 1000;
  static constexpr double least_reach = 0.05;
  static constexpr double most_reach = 2;

  /// In the frame of the points. A scan that lies almost wholly over 100 m from it is refused.
  Vector3<double> sensor{0, 0, 0};
  /// From the sensor.
  double max_range = 200;
  /// The robot's own body, in the frame of the results.
  std::optional<Box<double>> robot;
  /// A point that is no higher than this above the ground belongs to it: by default, a kerb.
  double ground_tolerance = 0.18;
  /// The gap that a cluster bridges near the sensor. It grows with the range.
  double reach = 0.3;
  /// The fewest points of a cluster.
  std::int64_t min_points = 5;
  /// The pose of the points' frame in a level frame whose origin is on the floor. The results are
  /// then in that frame. Without it they are in the points' frame, and the floor is searched for.
  std::optional<Pose> mount{};
  /// Above the local ground.
  double max_height = 4.5;
};

enum class FloorStatus {
  mounted,  ///< where `mount` puts it
  found,
  carried,  ///< by a `ScanTracker`, from an earlier scan
  absent,   ///< the scan is a planar scanner's, or its ground was removed: all of it is obstacles
  // The rest cannot be trusted, and no point is then called ground.
  too_little,  ///< what is flat is too small to be told from a table, or is not where `mount` puts
               ///< it
  seen_through,  ///< many points lie beneath it
  upside_down,   ///< it is above the sensor, or things hang where they should stand
  tilted,        ///< by more than 30 degrees, or 20 under a ceiling
  too_deep,      ///< it is over 5 m below the sensor, as it is in another unit than metres
  far_sensor,    ///< the points' spacing shows that they were not seen from `sensor`
};

struct Floor {
  bool is_trusted() const { return status <= FloorStatus::absent; }

  FloorStatus status = FloorStatus::too_little;
  /// Near the sensor, in the frame of the results, with a unit normal that points up. NaN if there
  /// is none.
  Plane plane{};
};

/// Unless the floor is trusted, throws an `Error` that names the cause and the option that helps.
YAWBOX_API void check_floor(const Floor& floor, const ScanOptions& options);

/// The convex hull of each obstacle's points, seen from above.
template <class T>
struct Footprints {
  /// After it, no call within those limits allocates.
  void reserve(const Limits& limits) {
    corners.reserve(limits.points);
    ends.reserve(limits.boxes);
  }

  std::int64_t size() const { return static_cast<std::int64_t>(ends.size()); }
  /// Rows of (x, y), as `convex_hull` orders them. Points on one line give only one or two.
  View<const T> operator[](std::int64_t k) const {
    const std::int64_t first = k == 0 ? 0 : ends[k - 1];
    return {&corners[first].x, ends[k] - first, 2};
  }

  std::vector<Vector2<T>> corners;  ///< of one footprint after another
  std::vector<std::int32_t> ends;   ///< in `corners`
};

/// Finds the ground, clusters the rest, and fits and observes a box for each cluster, with `top`
/// and `clearance` above the local ground. `objects[k]` is cluster k, and `point_ids` has an entry
/// for each point. `objects` allocates only to grow. In `Limits`, each cluster counts as a box.
YAWBOX_API Floor detect_objects(View<const float> points, const ScanOptions& options,
                                std::vector<Observation<float>>& objects,
                                View<std::int32_t> point_ids, Workspace& workspace);
YAWBOX_API Floor detect_objects(View<const double> points, const ScanOptions& options,
                                std::vector<Observation<double>>& objects,
                                View<std::int32_t> point_ids, Workspace& workspace);

/// The same with each object's footprint.
YAWBOX_API Floor detect_objects(View<const float> points, const ScanOptions& options,
                                std::vector<Observation<float>>& objects,
                                Footprints<float>& footprints, View<std::int32_t> point_ids,
                                Workspace& workspace);
YAWBOX_API Floor detect_objects(View<const double> points, const ScanOptions& options,
                                std::vector<Observation<double>>& objects,
                                Footprints<double>& footprints, View<std::int32_t> point_ids,
                                Workspace& workspace);

/// Each point's flag, and its height above the local ground. The height is NaN for a point that is
/// left out for another reason than its height, and for all if there is no trusted floor.
/// Reflections below the ground count as ground.
YAWBOX_API Floor find_ground(View<const float> points, const ScanOptions& options,
                             View<std::uint8_t> is_ground, View<float> heights,
                             Workspace& workspace);
YAWBOX_API Floor find_ground(View<const double> points, const ScanOptions& options,
                             View<std::uint8_t> is_ground, View<double> heights,
                             Workspace& workspace);

struct ClusterOptions : ScanOptions {
  /// A flag for each point. Without it no point is ground.
  OptionalView<const std::uint8_t> is_ground;
};

/// Writes each point's id, as `fit_boxes` takes them, and returns the number of clusters. A floor
/// in doubt is no error here.
YAWBOX_API std::int64_t cluster_points(View<const float> points, const ClusterOptions& options,
                                       View<std::int32_t> point_ids, Workspace& workspace);
YAWBOX_API std::int64_t cluster_points(View<const double> points, const ClusterOptions& options,
                                       View<std::int32_t> point_ids, Workspace& workspace);

}  // namespace yawbox
