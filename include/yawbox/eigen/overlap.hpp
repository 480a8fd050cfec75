#pragma once

#include <vector>

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox {

template <class A, class B>
Array2<detail::ScalarOf<A>> boxes_iou_bev(const Eigen::DenseBase<A>& a,
                                          const Eigen::DenseBase<B>& b) {
  Array2<detail::ScalarOf<A>> out(a.rows(), b.rows());
  Workspace workspace;
  boxes_iou_bev(detail::stored(a), detail::stored(b), out, workspace);
  return out;
}

template <class A, class B>
Array1<detail::ScalarOf<A>> boxes_iou_bev_aligned(const Eigen::DenseBase<A>& a,
                                                  const Eigen::DenseBase<B>& b) {
  Array1<detail::ScalarOf<A>> out(a.rows());
  Workspace workspace;
  boxes_iou_bev_aligned(detail::stored(a), detail::stored(b), out, workspace);
  return out;
}

template <class A, class B>
Array2<detail::ScalarOf<A>> boxes_iou3d(const Eigen::DenseBase<A>& a,
                                        const Eigen::DenseBase<B>& b) {
  Array2<detail::ScalarOf<A>> out(a.rows(), b.rows());
  Workspace workspace;
  boxes_iou3d(detail::stored(a), detail::stored(b), out, workspace);
  return out;
}

template <class A, class B>
Array1<detail::ScalarOf<A>> boxes_iou3d_aligned(const Eigen::DenseBase<A>& a,
                                                const Eigen::DenseBase<B>& b) {
  Array1<detail::ScalarOf<A>> out(a.rows());
  Workspace workspace;
  boxes_iou3d_aligned(detail::stored(a), detail::stored(b), out, workspace);
  return out;
}

template <class A, class B>
Array2<detail::ScalarOf<A>> boxes_iou_nearest_bev(const Eigen::DenseBase<A>& a,
                                                  const Eigen::DenseBase<B>& b) {
  Array2<detail::ScalarOf<A>> out(a.rows(), b.rows());
  Workspace workspace;
  boxes_iou_nearest_bev(detail::stored(a), detail::stored(b), out, workspace);
  return out;
}

template <class A, class B>
Array2<detail::ScalarOf<A>> measure_boxes(const Eigen::DenseBase<A>& a,
                                          const Eigen::DenseBase<B>& b, Measure measure) {
  Array2<detail::ScalarOf<A>> out(a.rows(), b.rows());
  Workspace workspace;
  measure_boxes(detail::stored(a), detail::stored(b), measure, out, workspace);
  return out;
}

template <class A, class B>
Array1<detail::ScalarOf<A>> measure_boxes_aligned(const Eigen::DenseBase<A>& a,
                                                  const Eigen::DenseBase<B>& b, Measure measure) {
  Array1<detail::ScalarOf<A>> out(a.rows());
  Workspace workspace;
  measure_boxes_aligned(detail::stored(a), detail::stored(b), measure, out, workspace);
  return out;
}

template <class A, class B>
std::vector<BoxPair<detail::ScalarOf<A>>> sparse_pairs(const Eigen::DenseBase<A>& a,
                                                       const Eigen::DenseBase<B>& b,
                                                       Measure measure,
                                                       detail::ScalarOf<A> threshold = 0) {
  std::vector<BoxPair<detail::ScalarOf<A>>> out;
  Workspace workspace;
  sparse_pairs(detail::stored(a), detail::stored(b), measure, threshold, out, workspace);
  return out;
}

template <class T>
struct VolumeAndIou {
  Array2<T> volume;
  Array2<T> iou;
};

template <class A, class B>
VolumeAndIou<detail::ScalarOf<A>> box3d_overlap(const Eigen::DenseBase<A>& corners_a,
                                                const Eigen::DenseBase<B>& corners_b) {
  VolumeAndIou<detail::ScalarOf<A>> out;
  out.volume.resize(corners_a.rows(), corners_b.rows());
  out.iou.resizeLike(out.volume);
  Workspace workspace;
  box3d_overlap(detail::stored(corners_a), detail::stored(corners_b), out.volume, out.iou,
                workspace);
  return out;
}

}  // namespace yawbox
