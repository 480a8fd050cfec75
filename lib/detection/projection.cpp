#include "yawbox/projection.hpp"

#include "jobs/rowwise.hpp"
#include "kernels/dispatch.hpp"

namespace yawbox {

void projected_ignore_mask(View<const float> boxes, View<const float> calib,
                           View<const std::int32_t> image_shape, float min_height,
                           View<std::uint8_t> mask, Workspace& workspace) {
  kernels::run(jobs::projected_ignore_mask(boxes, calib, image_shape, min_height, mask), workspace);
}
void projected_ignore_mask(View<const double> boxes, View<const double> calib,
                           View<const std::int32_t> image_shape, double min_height,
                           View<std::uint8_t> mask, Workspace& workspace) {
  kernels::run(jobs::projected_ignore_mask(boxes, calib, image_shape, min_height, mask), workspace);
}

}  // namespace yawbox
