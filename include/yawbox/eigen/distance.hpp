#pragma once

#include "yawbox/distance.hpp"
#include "yawbox/eigen/arrays.hpp"

namespace yawbox {

template <class B, class P, class T = detail::ScalarOf<B, P>>
Array1<T> distances_to_point(const B& boxes, const P& point, OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Array1<T> distances(box_rows.rows());
  distances_to_point(box_rows, detail::Input<T>(point), distances, *workspace);
  return distances;
}

template <class B, class U = detail::ScalarOf<B>, class T = detail::ScalarOf<B, Box<U>>>
Array1<T> distances_to_box(const B& boxes, const Box<U>& box, OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Array1<T> distances(box_rows.rows());
  distances_to_box(box_rows, box_cast<T>(box), distances, *workspace);
  return distances;
}

template <class B, class F, class T = detail::ScalarOf<B, F>>
Array1<T> distances_to_footprint(const B& boxes, const F& footprint,
                                 OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Array1<T> distances(box_rows.rows());
  distances_to_footprint(box_rows, detail::Input<T>(footprint), distances, *workspace);
  return distances;
}

}  // namespace yawbox
