#pragma once

#include <cstdint>

#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// Marks the boxes whose corners span strictly fewer than `min_height` rows of a camera image, and
/// those that are invalid or wholly behind the camera. KITTI does not score such predictions; its
/// limits are 40 pixels for easy and 25 otherwise.
///
/// `calib` maps (x, y, z, 1) to (u, v, depth): 3 x 4 for all boxes, or N x 12 for one matrix each.
/// `io::KittiCalibration::lidar_to_image` gives it. `image_shape` is (height, width), or N x 2.
YAWBOX_API void projected_ignore_mask(View<const float> boxes, View<const float> calib,
                                      View<const std::int32_t> image_shape, float min_height,
                                      View<std::uint8_t> mask, Workspace& workspace);
YAWBOX_API void projected_ignore_mask(View<const double> boxes, View<const double> calib,
                                      View<const std::int32_t> image_shape, double min_height,
                                      View<std::uint8_t> mask, Workspace& workspace);

}  // namespace yawbox
