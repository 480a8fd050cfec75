#pragma once

#include <algorithm>
#include <vector>

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/fitting.hpp"
#include "yawbox/observation.hpp"

namespace yawbox {

template <class P, class T = detail::ScalarOf<P>>
std::optional<Box<T>> fit_box(const P& points, const FitOptions& options, Workspace& workspace) {
  return fit_box(detail::Input<T>(points).view(), options, workspace);
}
template <class P, class T = detail::ScalarOf<P>>
std::optional<Box<T>> fit_box(const P& points, const FitOptions& options = {}) {
  return fit_box(points, options, *OptionalWorkspace());
}

/// A row for each id from 0 to the greatest.
template <class P, class I, class T = detail::ScalarOf<P>>
Array2<T> fit_boxes(const P& points, const I& cluster_ids, const BatchFitOptions& options = {},
                    OptionalWorkspace workspace = {}) {
  const detail::IdsInput ids(cluster_ids);
  const View<const std::int32_t> column = ids.cols() == 1 ? ids.view() : ids.transposed();
  std::int32_t last = -1;
  for (std::int64_t row = 0; row < column.rows() && column.cols() > 0; ++row)
    last = std::max(last, column(row));
  Array2<T> boxes(Eigen::Index{last} + 1, 7);
  fit_boxes(detail::Input<T>(points), ids, options, boxes, *workspace);
  return boxes;
}

template <class P, class T = detail::ScalarOf<P>>
Indices convex_hull(const P& points, OptionalWorkspace workspace = {}) {
  const detail::Input<T> point_rows(points);
  Indices vertices(point_rows.rows());
  vertices.conservativeResize(convex_hull(point_rows, vertices, *workspace));
  return vertices;
}

template <class P, class T = detail::ScalarOf<P>>
Observation<T> observe_box(const P& points, const Box<detail::ScalarOf<P>>& box,
                           const ObserveOptions& options, Workspace& workspace) {
  return observe_box(detail::Input<T>(points).view(), box, options, workspace);
}
template <class P, class T = detail::ScalarOf<P>>
Observation<T> observe_box(const P& points, const Box<detail::ScalarOf<P>>& box,
                           const ObserveOptions& options = {}) {
  return observe_box(points, box, options, *OptionalWorkspace());
}

template <class P, class I, class B, class T = detail::ScalarOf<P, B>>
std::vector<Observation<T>> observe_boxes(const P& points, const I& cluster_ids, const B& boxes,
                                          const ObserveOptions& options = {},
                                          OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  std::vector<Observation<T>> observations(box_rows.rows());
  observe_boxes(detail::Input<T>(points), detail::IdsInput(cluster_ids), box_rows, options,
                observations, *workspace);
  return observations;
}

}  // namespace yawbox
