#pragma once

// What the readers of KITTI labels share.

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "io/text/lines.hpp"
#include "yawbox/io/kitti_boxes.hpp"

namespace yawbox::io::detail {

/// A label's fields between the type and the score.
inline constexpr const char* field_names[] = {
    "truncation", "occlusion", "alpha",  "left", "top", "right", "bottom",
    "height",     "width",     "length", "x",    "y",   "z",     "rotation_y"};

/// The first of them describe the view from the camera, and are carried along beside the box.
inline constexpr std::size_t carried_fields = 7;

/// In the order of `field_names`.
template <class Object>
auto fields_of(Object& o) {
  auto& box = o.image_box;
  auto& [x, y, z] = o.location;
  return std::array{
      &o.truncation, &o.occlusion, &o.alpha,  &box.left, &box.top, &box.right, &box.bottom,
      &o.height,     &o.width,     &o.length, &x,        &y,       &z,         &o.rotation_y};
}

/// The type and those fields.
inline constexpr std::size_t label_fields = 15;

inline std::vector<std::string> kitti_types() {
  return {"Car", "Van", "Truck", "Pedestrian", "Person_sitting", "Cyclist", "Tram", "Misc"};
}

/// The type's place among the names, to which it is added if it is new.
inline std::int32_t label_of(const std::string& type, std::vector<std::string>& names) {
  const auto is_type = [&](const std::string& name) { return equal_ignoring_case(name, type); };
  const auto label = std::find_if(names.begin(), names.end(), is_type) - names.begin();
  if (label == static_cast<std::int64_t>(names.size())) names.push_back(type);
  return static_cast<std::int32_t>(label);
}

/// Throws unless the camera's y axis points down in the LiDAR's frame, as that of labels does.
void require_upright(const KittiCalibration& calibration, const std::string& path);

/// The box of a file's object, as `T`. Throws if it is not finite, and for the placeholder sizes
/// that detectors in 2D write.
template <class T>
yawbox::Box<T> solid_of(const KittiObject& object, const Box& exact, const std::string& path) {
  const auto fail = [&](const std::string& problem) {
    fail_at(path, object.line, "the " + quote(object.type) + problem);
  };
  if (std::min({object.height, object.width, object.length}) < 0) {
    fail(" has a negative size, so it has no 3D box");
  }
  const yawbox::Box<T> box = box_cast<T>(exact);
  for (int col = 0; col < 7; ++col) {
    if (std::isfinite(row_of(box)(0, col))) continue;
    fail(" is beyond float" + std::to_string(8 * sizeof(T)) + "'s range");
  }
  return box;
}

}  // namespace yawbox::io::detail
