#pragma once

#include <vector>

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/observation.hpp"

namespace yawbox {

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
