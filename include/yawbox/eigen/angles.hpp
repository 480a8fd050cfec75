#pragma once

#include "yawbox/angles.hpp"
#include "yawbox/eigen/arrays.hpp"

namespace yawbox {

template <class V>
typename V::PlainObject limit_period(
    const Eigen::DenseBase<V>& values, detail::ScalarOf<V> offset = 0.5,
    detail::ScalarOf<V> period = static_cast<detail::ScalarOf<V>>(pi)) {
  typename V::PlainObject out = values.derived();
  Workspace workspace;
  limit_period(out, offset, period, out, workspace);
  return out;
}

}  // namespace yawbox
