#pragma once

#include <vector>

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox {

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array2<T> measure_boxes(const A& a, const B& b, Measure measure, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array2<T> out(first.rows(), second.rows());
  measure_boxes(first, second, measure, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array1<T> measure_boxes_aligned(const A& a, const B& b, Measure measure,
                                OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array1<T> out(first.rows());
  measure_boxes_aligned(first, second, measure, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array2<T> boxes_iou_bev(const A& a, const B& b, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array2<T> out(first.rows(), second.rows());
  boxes_iou_bev(first, second, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array1<T> boxes_iou_bev_aligned(const A& a, const B& b, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array1<T> out(first.rows());
  boxes_iou_bev_aligned(first, second, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array2<T> boxes_iou3d(const A& a, const B& b, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array2<T> out(first.rows(), second.rows());
  boxes_iou3d(first, second, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array1<T> boxes_iou3d_aligned(const A& a, const B& b, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array1<T> out(first.rows());
  boxes_iou3d_aligned(first, second, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
Array2<T> boxes_iou_nearest_bev(const A& a, const B& b, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(a), second(b);
  Array2<T> out(first.rows(), second.rows());
  boxes_iou_nearest_bev(first, second, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOf<A, B>>
std::vector<BoxPair<T>> sparse_pairs(const A& a, const B& b, Measure measure,
                                     detail::ScalarOf<A, B> threshold = 0,
                                     OptionalWorkspace workspace = {}) {
  std::vector<BoxPair<T>> out;
  sparse_pairs(detail::Input<T>(a), detail::Input<T>(b), measure, threshold, out, *workspace);
  return out;
}

template <class T>
struct VolumeAndIou {
  Array2<T> volume;
  Array2<T> iou;
};

template <class A, class B, class T = detail::ScalarOf<A, B>>
VolumeAndIou<T> box3d_overlap(const A& corners_a, const B& corners_b,
                              OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(corners_a), second(corners_b);
  VolumeAndIou<T> out;
  out.volume.resize(first.rows(), second.rows());
  out.iou.resizeLike(out.volume);
  box3d_overlap(first, second, out.volume, out.iou, *workspace);
  return out;
}

}  // namespace yawbox
