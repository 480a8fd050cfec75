#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/view.hpp"

namespace yawbox {

/// A level, spinning LiDAR; by default much like KITTI's. Metres and radians.
struct Lidar {
  Vector3<double> position{0, 0, 0};
  /// Evenly spaced from the lowest elevation to the highest; a single one lies midway.
  int beams = 64;
  double lowest_elevation = -24.8 * pi / 180;
  double highest_elevation = 2 * pi / 180;
  /// Between firings, the first being along +x.
  double azimuth_step = 0.18 * pi / 180;
  double max_range = 120;
  /// The standard deviation, along the ray.
  double range_noise = 0.02;
  /// The height of a level ground, which returns points and hides what is under it.
  std::optional<double> ground_z;
  std::uint64_t seed = 0;
};

template <class T>
struct LidarScan {
  View<const T> points() const { return {values.data(), static_cast<std::int64_t>(ids.size()), 3}; }

  /// Packed rows of (x, y, z) in the frame of the boxes, by azimuth and then elevation.
  std::vector<T> values;
  /// The row of the box that each point lies on, or -1 for the ground: ids for `fit_boxes`.
  std::vector<std::int32_t> ids;
};

/// One turn, of at most 100 million rays. Each returns the first surface that it meets. Invalid
/// boxes, and those that the sensor is in, are not seen. A ray's noise depends on the seed and the
/// ray alone.
YAWBOX_API LidarScan<float> scan_boxes(View<const float> boxes, const Lidar& lidar = {});
YAWBOX_API LidarScan<double> scan_boxes(View<const double> boxes, const Lidar& lidar = {});

}  // namespace yawbox
