#pragma once

#include "yawbox/codecs.hpp"
#include "yawbox/eigen/arrays.hpp"

namespace yawbox {

template <class B, class A, class T = detail::ScalarOf<B, A>>
Array2<T> encode_box_residuals(const B& boxes, const A& anchors, bool angle_by_sincos = false,
                               OptionalWorkspace workspace = {}) {
  const detail::Input<T> anchor_rows(anchors);
  Array2<T> encodings(anchor_rows.rows(), anchor_rows.cols() + (angle_by_sincos ? 1 : 0));
  encode_box_residuals(detail::Input<T>(boxes), anchor_rows, angle_by_sincos, encodings,
                       *workspace);
  return encodings;
}

template <class E, class A, class T = detail::ScalarOf<E, A>>
Array2<T> decode_box_residuals(const E& encodings, const A& anchors, bool angle_by_sincos = false,
                               OptionalWorkspace workspace = {}) {
  const detail::Input<T> anchor_rows(anchors);
  Array2<T> boxes(anchor_rows.rows(), anchor_rows.cols());
  decode_box_residuals(detail::Input<T>(encodings), anchor_rows, angle_by_sincos, boxes,
                       *workspace);
  return boxes;
}

template <class C = View<const std::int32_t>, class R, class M, class T = detail::ScalarOf<R, M>>
Array2<T> class_to_size(const C& classes, const R& residuals, const M& mean_sizes,
                        OptionalWorkspace workspace = {}) {
  const detail::IdsInput ids(classes);
  Array2<T> sizes(ids.size(), 3);
  class_to_size(ids, detail::Input<T>(residuals), detail::Input<T>(mean_sizes), sizes, *workspace);
  return sizes;
}

}  // namespace yawbox
