#pragma once

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/nms.hpp"

namespace yawbox {

template <class B, class S, class T = detail::ScalarOf<B, S>>
Indices nms3d(const B& boxes, const S& scores, detail::ScalarOf<B, S> threshold,
              const NmsOptions& options = {}, OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Indices keep(box_rows.rows());
  keep.conservativeResize(
      nms3d(box_rows, detail::Input<T>(scores), threshold, options, keep, *workspace));
  return keep;
}

}  // namespace yawbox
