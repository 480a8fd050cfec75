#pragma once

#include "yawbox/corners.hpp"
#include "yawbox/eigen/arrays.hpp"

namespace yawbox {

template <class B>
Array2<detail::ScalarOf<B>> box_corners(const Eigen::DenseBase<B>& boxes) {
  Array2<detail::ScalarOf<B>> corners(boxes.rows(), 24);
  Workspace workspace;
  box_corners(detail::stored(boxes), corners, workspace);
  return corners;
}

}  // namespace yawbox
