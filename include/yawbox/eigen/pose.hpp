#pragma once

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/pose.hpp"

namespace yawbox {

template <class P, class T = detail::ScalarOf<P>>
Array2<T> transform_points(const P& points, const Pose& pose, OptionalWorkspace workspace = {}) {
  const detail::Input<T> point_rows(points);
  Array2<T> out(point_rows.rows(), point_rows.cols());
  transform_points(point_rows, pose, out, *workspace);
  return out;
}

template <class B, class T = detail::ScalarOf<B>>
Array2<T> transform_boxes(const B& boxes, const Pose& pose,
                          FurtherColumns further = FurtherColumns::velocity,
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
