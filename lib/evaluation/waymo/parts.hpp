#pragma once

// Each type is scored in several parts of the scene, each with a matching of its own.

#include <algorithm>
#include <array>
#include <cmath>

#include "evaluation/waymo/matching.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/waymo.hpp"

namespace yawbox::evaluation::waymo {

struct Part {
  const char* name;
  // A group's official name has these around its type.
  const char* prefix;
  const char* suffix;
};

inline constexpr std::array<Part, 9> parts = {{
    {"all", "OBJECT_TYPE", ""},
    {"0-30m", "RANGE", "_[0, 30)"},
    {"30-50m", "RANGE", "_[30, 50)"},
    {"50m+", "RANGE", "_[50, +inf)"},
    {"FRONT", "CAMERA", "_FRONT"},
    {"FRONT_LEFT", "CAMERA", "_FRONT-LEFT"},
    {"FRONT_RIGHT", "CAMERA", "_FRONT-RIGHT"},
    {"SIDE_LEFT", "CAMERA", "_SIDE-LEFT"},
    {"SIDE_RIGHT", "CAMERA", "_SIDE-RIGHT"},
}};
inline constexpr int first_band = 1;
inline constexpr int first_camera = 4;

inline int part_count(WaymoMode mode) {
  return mode == WaymoMode::let ? parts.size() : first_camera;
}

/// A bit for each part that the object takes part in.
inline unsigned parts_of(const WaymoObject& object, const WaymoFrame& frame, WaymoMode mode) {
  const Box<double>& box = object.box;
  const double range = std::sqrt(box.x * box.x + box.y * box.y + box.z * box.z);
  const int band = 2 - (range < 50) - (range < 30);
  unsigned bits = 1U | 1U << (first_band + band);
  if (mode != WaymoMode::let) return bits;

  constexpr double degree = pi / 180;
  constexpr std::array<double, 5> directions = {0, 45, -45, 90, -90};
  constexpr double half_view = 25.2;
  const double bearing = std::atan2(box.y, box.x);
  for (int k = 0; k < static_cast<int>(directions.size()); ++k) {
    const bool is_seen = object.has_camera
                             ? frame.camera == k + 1
                             : std::abs(bearing - directions[k] * degree) < half_view * degree;
    if (is_seen) bits |= 1U << (first_camera + k);
  }
  return bits;
}

/// A label in the view of two cameras is matched for both, but counts for one.
inline bool belongs(const WaymoObject& label, int part) {
  return part < first_camera || label.has_camera ||
         label.most_visible_camera == part - first_camera + 1;
}

/// The highest cutoff that a score reaches, or -1.
inline int last_cutoff(float score) {
  if (!(score >= 0)) return -1;
  // The product is rounded, so start above it, and compare as the official tools do.
  int cutoff = std::min(static_cast<int>(std::min(score, 1.0F) * 100) + 1, cutoff_count - 1);
  while (score < static_cast<float>(cutoff * 0.01)) --cutoff;
  return cutoff;
}

}  // namespace yawbox::evaluation::waymo
