#include "yawbox/corners.hpp"

#include "jobs/rowwise.hpp"
#include "kernels/dispatch.hpp"

namespace yawbox {

void box_corners(View<const float> boxes, View<float> corners, Workspace& workspace) {
  kernels::run(jobs::box_corners(boxes, corners), workspace);
}
void box_corners(View<const double> boxes, View<double> corners, Workspace& workspace) {
  kernels::run(jobs::box_corners(boxes, corners), workspace);
}

}  // namespace yawbox
