#pragma once

// When moving boxes meet. A moving box is a row of (x, y, z, dx, dy, dz, yaw, vx, vy), and a row of
// zeros is a box that is absent. Lengths are in metres, and times in seconds.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "yawbox/box_filter.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// Tracks as moving boxes, where they lie: each one's `box` and `velocity`.
template <class Tracked, class = std::enable_if_t<std::is_base_of_v<Track, Tracked>>>
View<const double> moving_boxes(const std::vector<Tracked>& tracks) {
  static_assert(offsetof(Track, velocity) == offsetof(Track, box) + sizeof(Box<double>));
  return {tracks.empty() ? nullptr : &tracks[0].box, static_cast<std::int64_t>(tracks.size()), 9,
          sizeof(Tracked), sizeof(double)};
}

/// The time from which two boxes overlap if they keep their velocities and yaws: 0 if they do now,
/// and infinity if they never will, as when one passes beneath the other or they only touch. An
/// invalid box or velocity gives NaN, so write a check as `!(time > horizon)`. `out` is N x M, and
/// in the `_aligned` form has N values.
YAWBOX_API void time_to_collision(View<const float> a, View<const float> b, View<float> out,
                                  Workspace& workspace);
YAWBOX_API void time_to_collision(View<const double> a, View<const double> b, View<double> out,
                                  Workspace& workspace);
YAWBOX_API void time_to_collision_aligned(View<const float> a, View<const float> b, View<float> out,
                                          Workspace& workspace);
YAWBOX_API void time_to_collision_aligned(View<const double> a, View<const double> b,
                                          View<double> out, Workspace& workspace);

/// `check_paths` reports a contact only where the gap is less than this.
inline constexpr double contact_tolerance = 0.01;

/// In place of an obstacle: the path is clear, or has an invalid box.
inline constexpr std::int32_t no_obstacle = -1;
inline constexpr std::int32_t invalid_path = -2;

struct PathOptions {
  /// Moves each of the robot's four sides outwards, for contacts and for the clearance.
  double margin = 0;
  /// Whether each obstacle has a row for each time, as a path does. Otherwise it has one row, and
  /// stands still, or with nine columns moves on from where it is at time 0.
  bool predicted = false;
};

/// A value for each path.
template <class T>
struct PathCheckViews {
  View<double> time;            ///< of the first contact, or infinity
  View<std::int32_t> obstacle;  ///< that it touches then; of several, the lowest
  /// The least `Measure::distance_bev`, at the samples, to an obstacle that shares some height with
  /// the robot; infinity if none does.
  View<T> clearance;
};

/// Checks K paths of a robot against obstacles. `times` has T rising values, and `paths` has K x T
/// boxes, path by path. Between samples, centres and sides change evenly and yaws turn the shorter
/// way; an obstacle that is absent at either end is absent between. No contact is missed, and
/// `time` is never late. In float32, rounding spoils that once a side, or the distance that a
/// velocity covers, is kilometres long. Many small obstacles are slower than a few large.
///
/// An invalid box, or a number beyond 1e18, is never clear: it gives the first time and a clearance
/// of minus infinity, to its own path or, in an obstacle, to every path.
YAWBOX_API void check_paths(View<const float> paths, View<const float> obstacles,
                            View<const double> times, const PathOptions& options,
                            const PathCheckViews<float>& out, Workspace& workspace);
YAWBOX_API void check_paths(View<const double> paths, View<const double> obstacles,
                            View<const double> times, const PathOptions& options,
                            const PathCheckViews<double>& out, Workspace& workspace);

}  // namespace yawbox
