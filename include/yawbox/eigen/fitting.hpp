#pragma once

#include <algorithm>

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/fitting.hpp"

namespace yawbox {

template <class P>
std::optional<Box<detail::ScalarOf<P>>> fit_box(const Eigen::DenseBase<P>& points,
                                                const FitOptions& options = {}) {
  Workspace workspace;
  return fit_box(detail::stored(points), options, workspace);
}

/// A row for each id from 0 to the greatest.
template <class P, class I>
Array2<detail::ScalarOf<P>> fit_boxes(const Eigen::DenseBase<P>& points,
                                      const Eigen::DenseBase<I>& cluster_ids,
                                      const BatchFitOptions& options = {}) {
  const Eigen::Index last = cluster_ids.size() == 0 ? -1 : std::max(cluster_ids.maxCoeff(), -1);
  Array2<detail::ScalarOf<P>> boxes(last + 1, 7);
  Workspace workspace;
  fit_boxes(detail::stored(points), detail::stored(cluster_ids), options, boxes, workspace);
  return boxes;
}

template <class P>
Indices convex_hull(const Eigen::DenseBase<P>& points) {
  Indices vertices(points.rows());
  Workspace workspace;
  vertices.conservativeResize(convex_hull(detail::stored(points), vertices, workspace));
  return vertices;
}

}  // namespace yawbox
