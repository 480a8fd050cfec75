#include "yawbox/corners.hpp"

#include "arguments.hpp"
#include "kernels/dispatch.hpp"

namespace yawbox {
namespace {

template <class T>
void write_corners(View<const T> boxes, View<T> corners, const Workspace& workspace) {
  const detail::Arguments check("box_corners");
  check.boxes("boxes", boxes);
  check.shape("corners", corners, boxes.rows(), 24);
  kernels::kernels_for<T>(workspace).box_corners(boxes, corners);
}

}  // namespace

void box_corners(View<const float> boxes, View<float> corners, Workspace& workspace) {
  write_corners(boxes, corners, workspace);
}
void box_corners(View<const double> boxes, View<double> corners, Workspace& workspace) {
  write_corners(boxes, corners, workspace);
}

}  // namespace yawbox
