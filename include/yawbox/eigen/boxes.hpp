#pragma once

#include <vector>

#include "yawbox/corners.hpp"
#include "yawbox/distance.hpp"
#include "yawbox/eigen/arrays.hpp"
#include "yawbox/fusion.hpp"
#include "yawbox/nms.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/points.hpp"
#include "yawbox/pose.hpp"

namespace yawbox {

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array2<T> measure_boxes(const A& a, const B& b, Measure measure, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array2<T> out(first.rows(), second.rows());
  measure_boxes(first, second, measure, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array1<T> measure_boxes_aligned(const A& a, const B& b, Measure measure,
                                OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array1<T> out(first.rows());
  measure_boxes_aligned(first, second, measure, out, *workspace);
  return out;
}

/// A measure of each pair, and its derivatives by the seven numbers of either box.
template <class T>
struct MeasureGradients {
  Array1<T> value;
  Array2<T> a, b;
};

template <class A, class B, class T = detail::ScalarOf<A, B>>
MeasureGradients<T> measure_gradients(const A& a, const B& b, Measure measure,
                                      OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  const std::int64_t rows = first.rows();
  MeasureGradients<T> out{Array1<T>(rows), Array2<T>(rows, 7), Array2<T>(rows, 7)};
  measure_gradients(first, second, measure, out.value, out.a, out.b, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array2<T> boxes_iou_bev(const A& a, const B& b, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array2<T> out(first.rows(), second.rows());
  boxes_iou_bev(first, second, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array1<T> boxes_iou_bev_aligned(const A& a, const B& b, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array1<T> out(first.rows());
  boxes_iou_bev_aligned(first, second, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array2<T> boxes_iou3d(const A& a, const B& b, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array2<T> out(first.rows(), second.rows());
  boxes_iou3d(first, second, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array1<T> boxes_iou3d_aligned(const A& a, const B& b, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array1<T> out(first.rows());
  boxes_iou3d_aligned(first, second, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array2<T> boxes_iou_nearest_bev(const A& a, const B& b, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array2<T> out(first.rows(), second.rows());
  boxes_iou_nearest_bev(first, second, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
std::vector<BoxPair<T>> sparse_pairs(const A& a, const B& b, Measure measure,
                                     detail::ScalarOf<A, B> threshold = 0,
                                     OptionalWorkspace workspace = {}) {
  std::vector<BoxPair<T>> out;
  sparse_pairs(detail::Input<T>(a), detail::Input<T>(b), measure, threshold, out, *workspace);
  return out;
}

template <class T>
struct VolumeAndIou {
  Array2<T> volume;
  Array2<T> iou;
};

template <class A, class B, class T = detail::ScalarOf<A, B>>
VolumeAndIou<T> box3d_overlap(const A& corners_a, const B& corners_b,
                              OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(corners_a), second(corners_b);
  VolumeAndIou<T> out;
  out.volume.resize(first.rows(), second.rows());
  out.iou.resizeLike(out.volume);
  box3d_overlap(first, second, out.volume, out.iou, *workspace);
  return out;
}

template <class B, class S, class T = detail::ScalarOf<B, S>>
Indices nms3d(const B& boxes, const S& scores, detail::ScalarOf<B, S> threshold,
              const NmsOptions& options = {}, OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Indices keep(box_rows.rows());
  keep.conservativeResize(
      nms3d(box_rows, detail::Input<T>(scores), threshold, options, keep, *workspace));
  return keep;
}

template <class T>
struct FusedBoxes {
  Array2<T> boxes;
  Array1<T> scores;
  Indices best_rows;
};

template <class B, class S, class T = detail::ScalarOf<B, S>>
FusedBoxes<T> fuse_boxes(const B& boxes, const S& scores, const FusionOptions& options = {},
                         OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  FusedBoxes<T> out{Array2<T>(box_rows.rows(), 7), Array1<T>(box_rows.rows()),
                    Indices(box_rows.rows())};
  const std::int64_t count = fuse_boxes(box_rows, detail::Input<T>(scores), options, out.boxes,
                                        out.scores, out.best_rows, *workspace);
  out.boxes.conservativeResize(count, 7);
  out.scores.conservativeResize(count);
  out.best_rows.conservativeResize(count);
  return out;
}

template <class P, class B, class T = detail::ScalarOf<P, B>>
Array2<std::uint8_t> points_in_boxes(const P& points, const B& boxes,
                                     OptionalWorkspace workspace = {}) {
  const detail::Input<T> point_rows(points), box_rows(boxes);
  Array2<std::uint8_t> mask(point_rows.rows(), box_rows.rows());
  points_in_boxes(point_rows, box_rows, mask, *workspace);
  return mask;
}

template <class P, class B, class T = detail::ScalarOf<P, B>>
std::vector<PointInBox> sparse_points_in_boxes(const P& points, const B& boxes,
                                               OptionalWorkspace workspace = {}) {
  std::vector<PointInBox> pairs;
  sparse_points_in_boxes(detail::Input<T>(points), detail::Input<T>(boxes), pairs, *workspace);
  return pairs;
}

template <class P, class B, class T = detail::ScalarOf<P, B>>
Indices count_points_in_boxes(const P& points, const B& boxes, const PointsOptions& options = {},
                              OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Indices counts(box_rows.rows());
  count_points_in_boxes(detail::Input<T>(points), box_rows, options, counts, *workspace);
  return counts;
}

template <class P, class B, class T = detail::ScalarOf<P, B>>
Indices first_box_of_points(const P& points, const B& boxes, const PointsOptions& options = {},
                            OptionalWorkspace workspace = {}) {
  const detail::Input<T> point_rows(points);
  Indices first(point_rows.rows());
  first_box_of_points(point_rows, detail::Input<T>(boxes), options, first, *workspace);
  return first;
}

template <class P, class U, class T = detail::ScalarOf<P, Box<U>>>
Array1<std::uint8_t> points_in_oriented_box(const P& points, const Box<U>& box,
                                            OptionalWorkspace workspace = {}) {
  const detail::Input<T> point_rows(points);
  Array1<std::uint8_t> mask(point_rows.rows());
  points_in_oriented_box(point_rows, box_cast<T>(box), mask, *workspace);
  return mask;
}
template <class P, class U>
Array1<std::uint8_t> points_in_oriented_box(const P& points, const HalfLengthBox<U>& box,
                                            OptionalWorkspace workspace = {}) {
  return points_in_oriented_box(points, static_cast<Box<U>>(box), *workspace);
}

template <class B, class T = detail::ScalarOf<B>>
Array2<T> box_corners(const B& boxes, OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Array2<T> corners(box_rows.rows(), 24);
  box_corners(box_rows, corners, *workspace);
  return corners;
}

template <class B, class P, class T = detail::ScalarOf<B, P>>
Array1<T> distances_to_point(const B& boxes, const P& point, OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Array1<T> distances(box_rows.rows());
  distances_to_point(box_rows, detail::Input<T>(point), distances, *workspace);
  return distances;
}

template <class B, class U = detail::ScalarOf<B>, class T = detail::ScalarOf<B, Box<U>>>
Array1<T> distances_to_box(const B& boxes, const Box<U>& box, OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Array1<T> distances(box_rows.rows());
  distances_to_box(box_rows, box_cast<T>(box), distances, *workspace);
  return distances;
}

template <class B, class F, class T = detail::ScalarOf<B, F>>
Array1<T> distances_to_footprint(const B& boxes, const F& footprint,
                                 OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Array1<T> distances(box_rows.rows());
  distances_to_footprint(box_rows, detail::Input<T>(footprint), distances, *workspace);
  return distances;
}

template <class P, class T = detail::ScalarOf<P>>
Array2<T> transform_points(const P& points, const Pose& pose, OptionalWorkspace workspace = {}) {
  const detail::Input<T> point_rows(points);
  Array2<T> out(point_rows.rows(), point_rows.cols());
  transform_points(point_rows, pose, out, *workspace);
  return out;
}

template <class B, class T = detail::ScalarOf<B>>
Array2<T> transform_boxes(const B& boxes, const Pose& pose,
                          std::optional<FurtherColumns> further = {},
                          OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Array2<T> out(box_rows.rows(), box_rows.cols());
  transform_boxes(box_rows, pose, further, out, *workspace);
  return out;
}

template <class B, class T = detail::ScalarOf<B>>
Array2<T> enlarge_boxes(const B& boxes, Margin margin, OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Array2<T> out(box_rows.rows(), box_rows.cols());
  enlarge_boxes(box_rows, margin, out, *workspace);
  return out;
}

}  // namespace yawbox
