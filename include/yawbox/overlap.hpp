#pragma once

#include <cstdint>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/geometry/pair.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

// Boxes are rows of (x, y, z, dx, dy, dz, yaw); further columns are ignored. For N boxes `a` and M
// boxes `b`, `out` is N x M. The `_aligned` forms compare row i with row i and write N values.
//
// Float32 IoU is within 2e-6 + 1e-7 x (the larger side ratio) of exact, and double within 1e-12 up
// to a side ratio of 100, for sides from 1e-9 to 1e9 and |yaw| <= 1e4. Any input at all gives a
// value in [0, 1]; equal boxes give exactly 1, and boxes apart exactly 0. An invalid box has a
// GIoU of -1 and a distance of NaN.

/// IoU of the rotated footprints.
YAWBOX_API void boxes_iou_bev(View<const float> a, View<const float> b, View<float> out,
                              Workspace& workspace);
YAWBOX_API void boxes_iou_bev(View<const double> a, View<const double> b, View<double> out,
                              Workspace& workspace);
YAWBOX_API void boxes_iou_bev_aligned(View<const float> a, View<const float> b, View<float> out,
                                      Workspace& workspace);
YAWBOX_API void boxes_iou_bev_aligned(View<const double> a, View<const double> b, View<double> out,
                                      Workspace& workspace);

/// IoU of the solids.
YAWBOX_API void boxes_iou3d(View<const float> a, View<const float> b, View<float> out,
                            Workspace& workspace);
YAWBOX_API void boxes_iou3d(View<const double> a, View<const double> b, View<double> out,
                            Workspace& workspace);
YAWBOX_API void boxes_iou3d_aligned(View<const float> a, View<const float> b, View<float> out,
                                    Workspace& workspace);
YAWBOX_API void boxes_iou3d_aligned(View<const double> a, View<const double> b, View<double> out,
                                    Workspace& workspace);

/// IoU of the footprints after turning each to its nearest quarter turn.
YAWBOX_API void boxes_iou_nearest_bev(View<const float> a, View<const float> b, View<float> out,
                                      Workspace& workspace);
YAWBOX_API void boxes_iou_nearest_bev(View<const double> a, View<const double> b, View<double> out,
                                      Workspace& workspace);

/// Any `Measure`: IoU, GIoU, intersection, coverage, the overlap predicate or the distance.
YAWBOX_API void measure_boxes(View<const float> a, View<const float> b, Measure measure,
                              View<float> out, Workspace& workspace);
YAWBOX_API void measure_boxes(View<const double> a, View<const double> b, Measure measure,
                              View<double> out, Workspace& workspace);
YAWBOX_API void measure_boxes_aligned(View<const float> a, View<const float> b, Measure measure,
                                      View<float> out, Workspace& workspace);
YAWBOX_API void measure_boxes_aligned(View<const double> a, View<const double> b, Measure measure,
                                      View<double> out, Workspace& workspace);

/// One pair: the same number as its entry in a matrix.
YAWBOX_API float measure_boxes(const Box<float>& a, const Box<float>& b, Measure measure);
YAWBOX_API double measure_boxes(const Box<double>& a, const Box<double>& b, Measure measure);

template <class T>
T boxes_iou_bev(const Box<T>& a, const Box<T>& b) {
  return measure_boxes(a, b, Measure::iou_bev);
}
template <class T>
T boxes_iou3d(const Box<T>& a, const Box<T>& b) {
  return measure_boxes(a, b, Measure::iou3d);
}
template <class T>
T boxes_iou_nearest_bev(const Box<T>& a, const Box<T>& b) {
  return measure_boxes(a, b, Measure::iou_nearest_bev);
}

/// `measure_boxes_aligned` of an IoU, a GIoU or the distance, with its derivatives by the numbers
/// of `a` and of `b`, both N x 7. They are always finite, and 0 for a pair with an invalid box.
/// Where edges coincide the measure has a kink. An overlap then counts each of those edges half,
/// and the distance has the derivatives of a pose nearby.
YAWBOX_API void measure_gradients(View<const float> a, View<const float> b, Measure measure,
                                  View<float> value, View<float> by_a, View<float> by_b,
                                  Workspace& workspace);
YAWBOX_API void measure_gradients(View<const double> a, View<const double> b, Measure measure,
                                  View<double> value, View<double> by_a, View<double> by_b,
                                  Workspace& workspace);

/// Row `a` of the first set, row `b` of the second, and their measure.
template <class T>
struct BoxPair {
  std::int32_t a;
  std::int32_t b;
  T value;
};

/// Replaces `out` with the entries of `measure_boxes` that exceed `threshold` (at least 0), ordered
/// by `a` and then `b`. Time and memory grow with the input and the output, not with N x M. `out`
/// allocates only to grow past its capacity. `Measure::distance_bev` is refused.
YAWBOX_API void sparse_pairs(View<const float> a, View<const float> b, Measure measure,
                             float threshold, std::vector<BoxPair<float>>& out,
                             Workspace& workspace);
YAWBOX_API void sparse_pairs(View<const double> a, View<const double> b, Measure measure,
                             double threshold, std::vector<BoxPair<double>>& out,
                             Workspace& workspace);

/// Common volume and IoU, both N x M, of upright solids given as rows of eight (x, y, z) corners in
/// any order. The footprint may be any convex quadrilateral. Throws for a tilted solid; one with a
/// number that is not finite overlaps nothing.
YAWBOX_API void box3d_overlap(View<const float> corners_a, View<const float> corners_b,
                              View<float> volume, View<float> iou, Workspace& workspace);
YAWBOX_API void box3d_overlap(View<const double> corners_a, View<const double> corners_b,
                              View<double> volume, View<double> iou, Workspace& workspace);

}  // namespace yawbox
