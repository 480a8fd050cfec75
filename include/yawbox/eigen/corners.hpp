#pragma once

#include "yawbox/corners.hpp"
#include "yawbox/eigen/arrays.hpp"

namespace yawbox {

template <class B, class T = detail::ScalarOf<B>>
Array2<T> box_corners(const B& boxes, OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Array2<T> corners(box_rows.rows(), 24);
  box_corners(box_rows, corners, *workspace);
  return corners;
}

}  // namespace yawbox
