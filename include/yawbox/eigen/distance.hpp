#pragma once

#include "yawbox/distance.hpp"
#include "yawbox/eigen/arrays.hpp"

namespace yawbox {

template <class B, class P>
Array1<detail::ScalarOf<B>> distances_to_point(const Eigen::DenseBase<B>& boxes,
                                               const Eigen::DenseBase<P>& point) {
  Array1<detail::ScalarOf<B>> distances(boxes.rows());
  Workspace workspace;
  distances_to_point(detail::stored(boxes), detail::stored(point), distances, workspace);
  return distances;
}

template <class B>
Array1<detail::ScalarOf<B>> distances_to_box(const Eigen::DenseBase<B>& boxes,
                                             const Box<detail::ScalarOf<B>>& box) {
  Array1<detail::ScalarOf<B>> distances(boxes.rows());
  Workspace workspace;
  distances_to_box(detail::stored(boxes), box, distances, workspace);
  return distances;
}

template <class B, class F>
Array1<detail::ScalarOf<B>> distances_to_footprint(const Eigen::DenseBase<B>& boxes,
                                                   const Eigen::DenseBase<F>& footprint) {
  Array1<detail::ScalarOf<B>> distances(boxes.rows());
  Workspace workspace;
  distances_to_footprint(detail::stored(boxes), detail::stored(footprint), distances, workspace);
  return distances;
}

}  // namespace yawbox
