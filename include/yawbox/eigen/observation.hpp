#pragma once

#include <vector>

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/observation.hpp"

namespace yawbox {

template <class P>
Observation<detail::ScalarOf<P>> observe_box(const Eigen::DenseBase<P>& points,
                                             const Box<detail::ScalarOf<P>>& box,
                                             const ObserveOptions& options = {}) {
  Workspace workspace;
  return observe_box(detail::stored(points), box, options, workspace);
}

template <class P, class I, class B>
std::vector<Observation<detail::ScalarOf<P>>> observe_boxes(const Eigen::DenseBase<P>& points,
                                                            const Eigen::DenseBase<I>& cluster_ids,
                                                            const Eigen::DenseBase<B>& boxes,
                                                            const ObserveOptions& options = {}) {
  std::vector<Observation<detail::ScalarOf<P>>> observations(boxes.rows());
  Workspace workspace;
  observe_boxes(detail::stored(points), detail::stored(cluster_ids), detail::stored(boxes), options,
                observations, workspace);
  return observations;
}

}  // namespace yawbox
