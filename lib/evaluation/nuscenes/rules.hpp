#pragma once

// Which boxes nuScenes counts, and what it measures of a hit.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "evaluation/hit_errors.hpp"
#include "evaluation/pairs.hpp"
#include "yawbox/nuscenes.hpp"

namespace yawbox::evaluation::nuscenes {

// Positions in `nuscenes_classes` and `nuscenes_errors`.
enum Label { motorcycle = 6, bicycle, traffic_cone, barrier };
enum ErrorKind { translation, scale, orientation, velocity, attribute };

/// The surface counts as inside. This measures from a corner along three edges, as the devkit does,
/// so that a centre on a face rounds to the same side.
inline bool contains(const NuScenesRack& rack, const Box<double>& box) {
  using Triple = std::array<double, 3>;
  const auto [w, x, y, z] = rack.rotation;
  const double norm = w * w + x * x + y * y + z * z;
  const Triple rows[] = {{w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)},
                         {2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)},
                         {2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z}};
  const auto dot = [](const Triple& a, const Triple& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  };
  const auto place = [&](const Triple& local) {
    return Triple{dot(rows[0], local) / norm + rack.centre.x,
                  dot(rows[1], local) / norm + rack.centre.y,
                  dot(rows[2], local) / norm + rack.centre.z};
  };
  const Triple half = {rack.sides.x / 2, rack.sides.y / 2, rack.sides.z / 2};
  const Triple corner = place(half);
  const auto from_corner = [&](const Triple& point) {
    return Triple{point[0] - corner[0], point[1] - corner[1], point[2] - corner[2]};
  };
  for (int axis = 0; axis < 3; ++axis) {
    Triple opposite = half;
    opposite[axis] = -half[axis];
    const Triple edge = from_corner(place(opposite));
    const double along = dot(edge, from_corner({box.x, box.y, box.z}));
    if (!(along >= 0 && along <= dot(edge, edge))) return false;
  }
  return true;
}

inline bool counts(const NuScenesBox& own, const NuScenesSample& sample) {
  const Box<double> ego{sample.ego.x, sample.ego.y, 0, 0, 0, 0, 0};
  if (!own.has_points || !(centre_distance(own.box, ego) < nuscenes_ranges[own.label]))
    return false;
  const bool is_cycle = own.label == motorcycle || own.label == bicycle;
  const auto holds_it = [&](const NuScenesRack& rack) { return contains(rack, own.box); };
  return !is_cycle || std::none_of(sample.racks.begin(), sample.racks.end(), holds_it);
}

inline bool has_error(int label, int kind) {
  if (label == traffic_cone) return kind < orientation;
  return label != barrier || kind < velocity;
}

/// NaN if it is undefined for this pair.
inline double error_of(int kind, const NuScenesBox& found, const NuScenesBox& truth) {
  switch (kind) {
    case translation:
      return centre_distance(found.box, truth.box);
    case scale:
      return size_error(found.box, truth.box);
    case orientation:
      return heading_error(found.box.yaw, truth.box.yaw, truth.label == barrier ? pi : 2 * pi);
    case velocity: {
      const auto [x, y] = found.velocity - truth.velocity;
      return std::sqrt(x * x + y * y);
    }
    default:
      if (truth.attribute < 0) return std::numeric_limits<double>::quiet_NaN();
      return found.attribute == truth.attribute ? 0 : 1;
  }
}

}  // namespace yawbox::evaluation::nuscenes
