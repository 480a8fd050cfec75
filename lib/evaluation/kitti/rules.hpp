#pragma once

// The KITTI benchmark's classes, difficulties and least overlaps.

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "evaluation/kitti/matching.hpp"
#include "yawbox/kitti.hpp"

namespace yawbox::evaluation::kitti {

struct ClassRule {
  std::string_view name;
  /// A type so alike that detecting it is neither right nor wrong.
  std::string_view neighbour;
  double official_overlap;
  double loose_overlap;

  bool is_neighbour(std::string_view type) const {
    return !neighbour.empty() && equal_ignoring_case(type, neighbour);
  }
};

inline constexpr std::array<ClassRule, 3> class_rules = {{
    {"Car", "Van", 0.7, 0.5},
    {"Pedestrian", "Person_sitting", 0.5, 0.25},
    {"Cyclist", "", 0.5, 0.25},
}};

/// A metric at one of its overlaps. `aos` rides along with `bbox`.
struct Test {
  KittiMetric metric;
  bool is_official;

  double min_overlap(const ClassRule& rule) const {
    return is_official ? rule.official_overlap : rule.loose_overlap;
  }
};

inline constexpr int test_count = 5;
inline constexpr std::array<Test, test_count> tests = {{
    {KittiMetric::bbox, true},
    {KittiMetric::bev, true},
    {KittiMetric::bev, false},
    {KittiMetric::box3d, true},
    {KittiMetric::box3d, false},
}};

struct Difficulty {
  double height;  ///< of the image box, in pixels
  double most_occlusion;
  double most_truncation;
};

inline constexpr std::array<Difficulty, 3> difficulties = {
    {{40, 0, 0.15}, {25, 1, 0.30}, {25, 2, 0.50}}};

template <class Suits>
std::uint8_t easiest_level(const Suits& suits) {
  return std::find_if(difficulties.begin(), difficulties.end(), suits) - difficulties.begin();
}

inline double image_height(const KittiObject& object) {
  return object.image_box.bottom - object.image_box.top;
}

// At exactly the limiting height a label is out and a detection is in, as in the devkit.
inline std::uint8_t label_level(const KittiObject& label) {
  return easiest_level([&](const Difficulty& limit) {
    return image_height(label) > limit.height && label.occlusion <= limit.most_occlusion &&
           label.truncation <= limit.most_truncation;
  });
}
inline std::uint8_t detection_level(const KittiObject& detection) {
  return easiest_level(
      [&](const Difficulty& limit) { return std::abs(image_height(detection)) >= limit.height; });
}

// What an object holds where it has no value.
inline constexpr double no_angle = -10;
inline constexpr double no_position = -1000;

/// Whether a detection switches a metric on for its class.
inline bool supports(const KittiObject& detection, KittiMetric metric) {
  if (metric == KittiMetric::bbox) return detection.image_box.left >= 0;
  const auto [x, y, z] = detection.location;
  const bool has_footprint =
      x != no_position && z != no_position && detection.width > 0 && detection.length > 0;
  return has_footprint &&
         (metric == KittiMetric::bev || (y != no_position && detection.height > 0));
}

}  // namespace yawbox::evaluation::kitti
