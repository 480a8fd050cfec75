// The C++ calls that from_python.py loads and times beside the module's, on the same packed arrays.

#include <cstdint>

#include "yawbox/nms.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/points.hpp"

namespace {
yawbox::Workspace& warm() {
  static yawbox::Workspace workspace;
  return workspace;
}
}  // namespace

using Rows = yawbox::View<const float>;

extern "C" void iou(const float* a, int a_rows, const float* b, int b_rows, float* out) {
  yawbox::boxes_iou_bev(Rows(a, a_rows, 7), Rows(b, b_rows, 7), {out, a_rows, b_rows}, warm());
}

extern "C" void nms(const float* boxes, int rows, const float* scores, float threshold,
                    std::int32_t* keep) {
  yawbox::NmsOptions options;
  options.rotated = true;
  yawbox::nms3d(Rows(boxes, rows, 7), Rows(scores, rows), threshold, options, {keep, rows}, warm());
}

extern "C" void count(const float* points, int point_rows, const float* boxes, int rows,
                      std::int32_t* counts) {
  yawbox::count_points_in_boxes(Rows(points, point_rows, 3), Rows(boxes, rows, 7), {},
                                {counts, rows}, warm());
}
