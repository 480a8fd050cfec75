#pragma once

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/matching.hpp"

namespace yawbox {

template <class A, class B, class T = detail::ScalarOf<A, B>>
Indices match_boxes(const A& a, const B& b, const MatchBoxesOptions& options = {},
                    OptionalWorkspace workspace = {}) {
  const detail::Input<T> a_rows(a);
  Indices partners(a_rows.rows());
  match_boxes(a_rows.view(), detail::Input<T>(b).view(), options, partners, *workspace);
  return partners;
}

}  // namespace yawbox
