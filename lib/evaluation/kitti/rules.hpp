#pragma once

// The KITTI benchmark's classes, difficulties and overlaps.

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "evaluation/kitti/matching.hpp"
#include "yawbox/geometry/pair.hpp"
#include "yawbox/io/kitti_evaluation.hpp"

namespace yawbox::evaluation {

struct ClassRule {
  std::string_view name;
  /// A type so alike that detecting it is neither right nor wrong.
  std::string_view neighbour;
  double official_overlap;
  double loose_overlap;
};

inline constexpr std::array<ClassRule, 3> class_rules = {{
    {"Car", "Van", 0.7, 0.5},
    {"Pedestrian", "Person_sitting", 0.5, 0.25},
    {"Cyclist", "", 0.5, 0.25},
}};

/// A metric at one of its overlaps. `aos` rides along with `bbox`.
struct Test {
  io::KittiMetric metric;
  bool is_official;

  double min_overlap(const ClassRule& rule) const {
    return is_official ? rule.official_overlap : rule.loose_overlap;
  }
};

inline constexpr int test_count = 5;
inline constexpr std::array<Test, test_count> tests = {{
    {io::KittiMetric::bbox, true},
    {io::KittiMetric::bev, true},
    {io::KittiMetric::bev, false},
    {io::KittiMetric::box3d, true},
    {io::KittiMetric::box3d, false},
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

inline double image_height(const io::KittiObject& object) {
  return object.image_box.bottom - object.image_box.top;
}

// At exactly the limiting height a label is out and a detection is in, as in the devkit.
inline std::uint8_t label_level(const io::KittiObject& label) {
  return easiest_level([&](const Difficulty& limit) {
    return image_height(label) > limit.height && label.occlusion <= limit.most_occlusion &&
           label.truncation <= limit.most_truncation;
  });
}
inline std::uint8_t detection_level(const io::KittiObject& detection) {
  return easiest_level(
      [&](const Difficulty& limit) { return std::abs(image_height(detection)) >= limit.height; });
}

// What a file holds where it has no value.
inline constexpr double no_angle = -10;
inline constexpr double no_position = -1000;

/// Whether a detection switches a metric on for its class.
inline bool supports(const io::KittiObject& detection, io::KittiMetric metric) {
  if (metric == io::KittiMetric::bbox) return detection.image_box.left >= 0;
  const auto [x, y, z] = detection.location;
  const bool has_footprint =
      x != no_position && z != no_position && detection.width > 0 && detection.length > 0;
  return has_footprint &&
         (metric == io::KittiMetric::bev || (y != no_position && detection.height > 0));
}

/// An object, ready to be compared.
struct Shape {
  explicit Shape(const io::KittiObject& object) : image(object.image_box) {
    // The camera's x and z serve as x and y: no quarter turn is added to the angle, to round it.
    // The placeholder's sizes of -1 give a square with no height, as they do in the devkit.
    const auto [x, y, z] = object.location;
    const double sign = object.length < 0 && object.width < 0 ? -1 : 1;
    const double height = std::max(object.height, 0.0);
    solid =
        geometry::solid_of(geometry::Box<double>{x, z, height / 2 - y, sign * object.length,
                                                 sign * object.width, height, -object.rotation_y});
    bounds = geometry::culling_bounds(solid);
  }

  io::ImageBox image;
  geometry::Solid<double> solid{};
  geometry::Bounds<double> bounds{};
};

/// A detection's and a label's sizes and their common part, in each metric.
class Intersection {
 public:
  Intersection(const Shape& detection, const Shape& label) {
    // From the edges, not from a centre and a size: boxes in whole pixels often tie exactly.
    const io::ImageBox& a = detection.image;
    const io::ImageBox& b = label.image;
    const double width = std::min(a.right, b.right) - std::max(a.left, b.left);
    const double height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
    if (width > 0 && height > 0) image_ = {area(a), area(b), width * height};

    if (!geometry::meet(detection.bounds, label.bounds)) return;
    const geometry::Solid<double>& p = detection.solid;
    const geometry::Solid<double>& q = label.solid;
    const double common = geometry::common_area(p, q, geometry::relative_pose(p, q));
    footprint_ = geometry::sizes_of(p, q, common, false);
    solid_ = geometry::sizes_of(p, q, common, true);
  }

  bool is_empty() const { return image_.common == 0 && footprint_.common == 0; }

  double overlap(io::KittiMetric metric) const { return geometry::iou(sizes(metric)); }
  /// The share of the detection that lies in the label.
  double coverage(io::KittiMetric metric) const {
    return geometry::share(sizes(metric).common, sizes(metric).a);
  }

 private:
  using Sizes = geometry::Sizes<double>;

  static double area(const io::ImageBox& box) {
    return (box.right - box.left) * (box.bottom - box.top);
  }
  const Sizes& sizes(io::KittiMetric metric) const {
    if (metric == io::KittiMetric::bbox) return image_;
    return metric == io::KittiMetric::bev ? footprint_ : solid_;
  }

  Sizes image_{};
  Sizes footprint_{};
  Sizes solid_{};
};

}  // namespace yawbox::evaluation
