#include "yawbox/io/kitti_boxes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "yawbox/angles.hpp"
#include "yawbox/corners.hpp"
#include "yawbox/error.hpp"

namespace yawbox::io {
namespace {

/// Turns rotation_y into yaw, and yaw into rotation_y.
double other_heading(double angle) { return -angle - pi / 2; }

/// A linear map of the level plane, row by row.
using Matrix2x2 = std::array<double, 4>;

/// Takes the camera's (forward, left) to the LiDAR's (x, y).
Matrix2x2 level_part(const KittiCalibration& calibration) {
  const Matrix3x4& m = calibration.camera_to_lidar();
  return {m[2], -m[0], m[6], -m[4]};
}

/// Exact for the identity, and within pi of the heading, so that nothing is wrapped.
double turned(double heading, const Matrix2x2& m) {
  const double c = std::cos(heading);
  const double s = std::sin(heading);
  const double x = m[0] * c + m[1] * s;
  const double y = m[2] * c + m[3] * s;
  return heading + std::atan2(c * y - s * x, c * x + s * y);
}

/// The corners as (u, v, s), taken in the camera's own upright frame.
std::array<Point, 8> image_corners(const KittiObject& object, const KittiCalibration& calibration) {
  const KittiCalibration axes = KittiCalibration::axes_only();
  const Box box = to_lidar_box(object, axes);
  std::array<Point, 8> corners{};
  Workspace workspace;
  box_corners(row_of(box), View<double>(&corners, 1, 24, sizeof corners, sizeof(double)),
              workspace);
  for (Point& corner : corners) corner = calibration.to_image(axes.to_camera(corner));
  return corners;
}

}  // namespace

Box to_lidar_box(const KittiObject& object, const KittiCalibration& calibration) {
  const auto [x, y, bottom] = calibration.to_lidar(object.location);
  const double z = bottom + object.height / 2;
  const double yaw = turned(other_heading(object.rotation_y), level_part(calibration));
  return {x, y, z, object.length, object.width, object.height, yaw};
}

KittiObject to_kitti_object(const Box& box, const KittiCalibration& calibration) {
  const auto [x, y, z, dx, dy, dz, yaw] = box;
  KittiObject object;
  object.height = dz;
  object.width = dy;
  object.length = dx;
  object.location = calibration.to_camera({x, y, z - dz / 2});
  const auto [a, b, c, d] = level_part(calibration);
  object.rotation_y = other_heading(turned(yaw, {d, -b, -c, a}));  // the inverse, but for its scale
  object.alpha = object.rotation_y - std::atan2(object.location[0], object.location[2]);
  return object;
}

ImageBox project_to_image(const KittiObject& object, const KittiCalibration& calibration,
                          int image_width, int image_height) {
  if (image_width < 1 || image_height < 1) {
    throw Error("project_to_image: the image must be at least 1 x 1, but is " +
                std::to_string(image_width) + " x " + std::to_string(image_height));
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  ImageBox bounds{infinity, infinity, -infinity, -infinity};
  const auto include = [&bounds](double u, double v) {
    bounds = {std::min(bounds.left, u), std::min(bounds.top, v), std::max(bounds.right, u),
              std::max(bounds.bottom, v)};
  };

  // A corner behind the camera would land on the wrong side of the image. The box is convex, so its
  // part in front is spanned by the corners there and the cuts on the way to those behind.
  constexpr double nearest = 1e-3;  // metres; the cuts lie just in front, where division is safe
  const std::array<Point, 8> corners = image_corners(object, calibration);
  for (const Point& front : corners) {
    if (!(front[2] >= nearest)) continue;
    include(front[0] / front[2], front[1] / front[2]);
    for (const Point& back : corners) {
      if (!(back[2] < nearest)) continue;
      const double t = (front[2] - nearest) / (front[2] - back[2]);
      include((front[0] + t * (back[0] - front[0])) / nearest,
              (front[1] + t * (back[1] - front[1])) / nearest);
    }
  }
  if (bounds.left > bounds.right) return {};

  const auto clip = [](double pixel, int size) { return std::clamp(pixel, 0.0, size - 1.0); };
  return {clip(bounds.left, image_width), clip(bounds.top, image_height),
          clip(bounds.right, image_width), clip(bounds.bottom, image_height)};
}

}  // namespace yawbox::io
