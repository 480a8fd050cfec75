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

template <class T>
struct HeadingClasses {
  Indices classes;
  Array1<T> residuals;
};

template <class A>
HeadingClasses<detail::ScalarOf<A>> angle_to_class(const Eigen::DenseBase<A>& angles,
                                                   std::int32_t num_heading_bins) {
  HeadingClasses<detail::ScalarOf<A>> out;
  out.classes.resize(angles.size());
  out.residuals.resize(angles.size());
  Workspace workspace;
  angle_to_class(detail::stored(angles), num_heading_bins, out.classes, out.residuals, workspace);
  return out;
}

template <class R>
Array1<detail::ScalarOf<R>> class_to_angle(View<const std::int32_t> classes,
                                           const Eigen::DenseBase<R>& residuals,
                                           std::int32_t num_heading_bins) {
  Array1<detail::ScalarOf<R>> angles(classes.size());
  Workspace workspace;
  class_to_angle(classes, detail::stored(residuals), num_heading_bins, angles, workspace);
  return angles;
}

template <class Y>
Indices direction_targets(const Eigen::DenseBase<Y>& yaws, detail::ScalarOf<Y> offset) {
  Indices targets(yaws.size());
  Workspace workspace;
  direction_targets(detail::stored(yaws), offset, targets, workspace);
  return targets;
}

}  // namespace yawbox
