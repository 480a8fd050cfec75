#pragma once

#include "yawbox/codecs.hpp"
#include "yawbox/eigen/arrays.hpp"

namespace yawbox {

template <class B, class A>
Array2<detail::ScalarOf<B>> encode_box_residuals(const Eigen::DenseBase<B>& boxes,
                                                 const Eigen::DenseBase<A>& anchors,
                                                 bool angle_by_sincos = false) {
  Array2<detail::ScalarOf<B>> encodings(anchors.rows(), anchors.cols() + (angle_by_sincos ? 1 : 0));
  Workspace workspace;
  encode_box_residuals(detail::stored(boxes), detail::stored(anchors), angle_by_sincos, encodings,
                       workspace);
  return encodings;
}

template <class E, class A>
Array2<detail::ScalarOf<E>> decode_box_residuals(const Eigen::DenseBase<E>& encodings,
                                                 const Eigen::DenseBase<A>& anchors,
                                                 bool angle_by_sincos = false) {
  Array2<detail::ScalarOf<E>> boxes(anchors.rows(), anchors.cols());
  Workspace workspace;
  decode_box_residuals(detail::stored(encodings), detail::stored(anchors), angle_by_sincos, boxes,
                       workspace);
  return boxes;
}

template <class R, class M>
Array2<detail::ScalarOf<R>> class_to_size(View<const std::int32_t> classes,
                                          const Eigen::DenseBase<R>& residuals,
                                          const Eigen::DenseBase<M>& mean_sizes) {
  Array2<detail::ScalarOf<R>> sizes(classes.size(), 3);
  Workspace workspace;
  class_to_size(classes, detail::stored(residuals), detail::stored(mean_sizes), sizes, workspace);
  return sizes;
}

}  // namespace yawbox
