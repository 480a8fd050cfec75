#include <algorithm>
#include <cmath>

#include "io/kitti/label_file.hpp"
#include "yawbox/error.hpp"

namespace yawbox::io::detail {

void Conventions::take(KittiObject& object, const std::string& path) {
  constexpr double not_given = -10;
  if (object.rotation_y != not_given || object.length > 0) {
    object.rotation_y = headings_.take(object.rotation_y, path, object.line);
  }
  if (reading_.options.angles == AngleUnit::degrees && object.alpha != not_given) {
    object.alpha = radians_of(object.alpha);
  }
  if (object.is_dont_care() || object.length <= 0) return;
  ++count_;
  for (const int axis : {0, 1, 2}) sums_[axis] += std::abs(object.location[axis]);
}

std::optional<Box> Conventions::stated_box(const KittiObject& object) const {
  const KittiAxes axes = reading_.options.axes.value_or(KittiAxes::camera);
  if (axes == KittiAxes::camera) return std::nullopt;
  const auto [x, y, z] = object.location;
  const double rise = axes == KittiAxes::lidar_bottom ? object.height / 2 : 0;
  return Box{x, y, z + rise, object.length, object.width, object.height, object.rotation_y};
}

void Conventions::finish(const std::string& path) {
  headings_.finish(path);
  reading_.used_angles = reading_.used_axes = true;
  if (reading_.options.axes || count_ == 0) return;
  // Objects stand near one level. That is one of y for a camera, and one of z for a LiDAR.
  constexpr double sensor_height = 3;  // metres, at most
  constexpr double beside_sensor = 6;  // metres; nearer objects do not show which axis is up
  const auto [x, y, z] = sums_;
  if (z >= std::max(y, sensor_height * count_) || std::hypot(x, y) <= beside_sensor * count_)
    return;
  throw Error(
      path +
      ": the labels do not look like camera coordinates, as their z is a height rather "
      "than a depth; if they are in the LiDAR's frame, give --axes lidar (z is the centre) or "
      "--axes lidar-bottom, and no --calib; otherwise give --axes camera");
}

}  // namespace yawbox::io::detail
