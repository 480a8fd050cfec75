#pragma once

// The classes that both the evaluations and their files use.

#include "binding/def.hpp"
#include "yawbox/kitti.hpp"

namespace yawbox::python {

YAWBOX_OPTIONS(ImageBox, "A rectangle in pixels.", left, top, right, bottom);
YAWBOX_OPTIONS(KittiObject, "A line of KITTI's labels or results, in the rectified camera frame.",
               type, truncation, occlusion, alpha, image_box, height, width, length, location,
               rotation_y, score, line);

}  // namespace yawbox::python
