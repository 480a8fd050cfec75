#pragma once

#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// Writes N x 24: each box's eight (x, y, z) corners. Corners 0 to 3 are the upper face, clockwise
/// from above and starting at the front left; corner k + 4 lies below corner k. An invalid box
/// gives NaN, so that it stays invalid in `box3d_overlap`.
YAWBOX_API void box_corners(View<const float> boxes, View<float> corners, Workspace& workspace);
YAWBOX_API void box_corners(View<const double> boxes, View<double> corners, Workspace& workspace);

}  // namespace yawbox
