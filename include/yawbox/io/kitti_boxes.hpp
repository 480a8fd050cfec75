#pragma once

#include "yawbox/box.hpp"
#include "yawbox/io/kitti_calibration.hpp"
#include "yawbox/io/kitti_labels.hpp"

namespace yawbox::io {

// The two conversions undo each other. They move the centre of the bottom face, turn the heading
// with it, and stand the box upright again, so they are not quite rigid. Angles are not wrapped.
//
// With M = R0_rect * Tr_velo_to_cam, the LiDAR's centre is inverse(M) (x, y, z) raised by half the
// height, and the yaw is the direction of inverse(M) (cos rotation_y, 0, -sin rotation_y) from
// above. OpenPCDet's yaw, -rotation_y - pi / 2, is within a degree of that only on KITTI's own rig.
// alpha is rotation_y - atan2(x, z).

YAWBOX_API Box<double> to_lidar_box(const KittiObject& object, const KittiCalibration& calibration);

/// Sets the sizes, location, rotation and alpha. The type, score and image box are the caller's.
YAWBOX_API KittiObject to_kitti_object(const Box<double>& box, const KittiCalibration& calibration);

/// The bounds of the object's part in front of the camera, clipped to [0, image_width - 1] x
/// [0, image_height - 1]. All zero for an object behind the camera.
YAWBOX_API ImageBox project_to_image(const KittiObject& object, const KittiCalibration& calibration,
                                     int image_width, int image_height);

}  // namespace yawbox::io
