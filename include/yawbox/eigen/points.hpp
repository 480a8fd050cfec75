#pragma once

#include <vector>

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/points.hpp"
#include "yawbox/sparse_points.hpp"

namespace yawbox {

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

}  // namespace yawbox
