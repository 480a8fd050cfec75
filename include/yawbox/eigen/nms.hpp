#pragma once

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/nms.hpp"

namespace yawbox {

template <class B, class S>
Indices nms3d(const Eigen::DenseBase<B>& boxes, const Eigen::DenseBase<S>& scores,
              detail::ScalarOf<B> threshold, const NmsOptions& options = {}) {
  Indices keep(boxes.rows());
  Workspace workspace;
  keep.conservativeResize(
      nms3d(detail::stored(boxes), detail::stored(scores), threshold, options, keep, workspace));
  return keep;
}

}  // namespace yawbox
