#pragma once

// How the KITTI benchmark compares a detection with a label. A pair can match in the image while
// its solids lie far apart.

#include <algorithm>

#include "yawbox/geometry/pair.hpp"
#include "yawbox/kitti.hpp"

namespace yawbox::evaluation::kitti {

/// An object, ready to be compared.
struct Shape {
  explicit Shape(const KittiObject& object) : image(object.image_box) {
    // The camera's x and z serve as x and y: no quarter turn is added to the angle, to round it.
    // The placeholder's sizes of -1 give a square with no height, as they do in the devkit.
    const auto [x, y, z] = object.location;
    const double sign = object.length < 0 && object.width < 0 ? -1 : 1;
    const double height = std::max(object.height, 0.0);
    box = {x,
           z,
           height / 2 - y,
           sign * object.length,
           sign * object.width,
           height,
           -object.rotation_y};
    solid = geometry::solid_of(box);
    bounds = geometry::culling_bounds(solid);
  }

  ImageBox image;
  geometry::Box<double> box{};
  geometry::Solid<double> solid{};
  geometry::Bounds<double> bounds{};
};

/// A detection's and a label's sizes and their common part, in each metric.
class Intersection {
 public:
  Intersection(const Shape& detection, const Shape& label) {
    // From the edges, not from a centre and a size: boxes in whole pixels often tie exactly.
    const ImageBox& a = detection.image;
    const ImageBox& b = label.image;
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

  double overlap(KittiMetric metric) const { return geometry::iou(sizes(metric)); }
  /// The share of the detection that lies in the label.
  double coverage(KittiMetric metric) const {
    return geometry::share(sizes(metric).common, sizes(metric).a);
  }

 private:
  using Sizes = geometry::Sizes<double>;

  static double area(const ImageBox& box) {
    return (box.right - box.left) * (box.bottom - box.top);
  }
  const Sizes& sizes(KittiMetric metric) const {
    if (metric == KittiMetric::bbox) return image_;
    return metric == KittiMetric::bev ? footprint_ : solid_;
  }

  Sizes image_{};
  Sizes footprint_{};
  Sizes solid_{};
};

}  // namespace yawbox::evaluation::kitti
