#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "yawbox/detail/attributes.hpp"

namespace yawbox::io {

using Point = std::array<double, 3>;

/// A 3 x 4 matrix, row by row, that acts on (x, y, z, 1).
using Matrix3x4 = std::array<double, 12>;

/// The maps between the LiDAR frame (x forward, y left, z up), the rectified camera frame of the
/// labels (x right, y down, z forward) and the image.
class YAWBOX_API KittiCalibration {
 public:
  /// Throws if `lidar_to_camera` has no inverse.
  explicit KittiCalibration(const Matrix3x4& lidar_to_camera,
                            const std::optional<Matrix3x4>& camera_to_image = {});

  /// Only renames the axes. That keeps every overlap, but does not line boxes up with a scan.
  static KittiCalibration axes_only();

  const Matrix3x4& lidar_to_camera() const { return lidar_to_camera_; }
  const std::optional<Matrix3x4>& p2() const { return camera_to_image_; }
  const Matrix3x4& camera_to_lidar() const { return camera_to_lidar_; }
  Point to_camera(const Point& lidar) const;
  Point to_lidar(const Point& camera) const;
  /// (u, v, s), where the pixel is (u / s, v / s) for s > 0. Throws if there is no P2.
  Point to_image(const Point& camera) const;

  /// The `calib` of `projected_ignore_mask`: P2 after the map to the camera, but with the depth in
  /// the rectified frame as its divisor. `View<const double>(matrix.data(), 3, 4)` passes it on.
  /// Throws if there is no P2.
  Matrix3x4 lidar_to_image() const;

 private:
  const Matrix3x4& camera_to_image() const;

  Matrix3x4 lidar_to_camera_;
  Matrix3x4 camera_to_lidar_;
  std::optional<Matrix3x4> camera_to_image_;
};

/// Reads R0_rect (or R_rect), Tr_velo_to_cam (or Tr_velo_cam, or Tr_velo_to_cam_0) and, if it is
/// there, P2. A matrix may be 4 x 4, and may be repeated unchanged. `name`
/// stands for the text in messages.
YAWBOX_API KittiCalibration parse_kitti_calibration(std::string_view text, const std::string& name);
YAWBOX_API KittiCalibration read_kitti_calibration(const std::string& path);

}  // namespace yawbox::io
