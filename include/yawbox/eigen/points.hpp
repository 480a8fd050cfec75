#pragma once

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/points.hpp"

namespace yawbox {

template <class P, class B>
Array2<std::uint8_t> points_in_boxes(const Eigen::DenseBase<P>& points,
                                     const Eigen::DenseBase<B>& boxes) {
  Array2<std::uint8_t> mask(points.rows(), boxes.rows());
  Workspace workspace;
  points_in_boxes(detail::stored(points), detail::stored(boxes), mask, workspace);
  return mask;
}

template <class P, class B>
Indices count_points_in_boxes(const Eigen::DenseBase<P>& points, const Eigen::DenseBase<B>& boxes,
                              const PointsOptions& options = {}) {
  Indices counts(boxes.rows());
  Workspace workspace;
  count_points_in_boxes(detail::stored(points), detail::stored(boxes), options, counts, workspace);
  return counts;
}

template <class P, class B>
Indices first_box_of_points(const Eigen::DenseBase<P>& points, const Eigen::DenseBase<B>& boxes,
                            const PointsOptions& options = {}) {
  Indices first(points.rows());
  Workspace workspace;
  first_box_of_points(detail::stored(points), detail::stored(boxes), options, first, workspace);
  return first;
}

template <class P>
Array1<std::uint8_t> points_in_oriented_box(const Eigen::DenseBase<P>& points,
                                            const Box<detail::ScalarOf<P>>& box) {
  Array1<std::uint8_t> mask(points.rows());
  Workspace workspace;
  points_in_oriented_box(detail::stored(points), box, mask, workspace);
  return mask;
}

}  // namespace yawbox
