#pragma once

#include "yawbox/angles.hpp"
#include "yawbox/eigen/arrays.hpp"

namespace yawbox {

/// The result of an Eigen argument is of its kind: an array or a matrix.
template <class V, class T = detail::ScalarOf<V>>
auto limit_period(const V& values, detail::ScalarOf<V> offset = 0.5,
                  detail::ScalarOf<V> period = static_cast<T>(pi),
                  OptionalWorkspace workspace = {}) {
  if constexpr (detail::is_eigen<V>) {
    typename V::PlainObject out = values.derived();
    const View<T> in_place(out);
    limit_period(in_place, offset, period, in_place, *workspace);
    return out;
  } else {
    const detail::Input<T> input(values);
    Array2<T> out(input.rows(), input.cols());
    limit_period(input, offset, period, out, *workspace);
    return out;
  }
}

template <class T>
struct HeadingClasses {
  Indices classes;
  Array1<T> residuals;
};

template <class A, class T = detail::ScalarOf<A>>
HeadingClasses<T> angle_to_class(const A& angles, std::int32_t num_heading_bins,
                                 OptionalWorkspace workspace = {}) {
  const detail::Input<T> input(angles);
  HeadingClasses<T> out;
  out.classes.resize(input.size());
  out.residuals.resize(input.size());
  angle_to_class(input, num_heading_bins, out.classes, out.residuals, *workspace);
  return out;
}

template <class C = View<const std::int32_t>, class R, class T = detail::ScalarOf<R>>
Array1<T> class_to_angle(const C& classes, const R& residuals, std::int32_t num_heading_bins,
                         OptionalWorkspace workspace = {}) {
  const detail::IdsInput ids(classes);
  Array1<T> angles(ids.size());
  class_to_angle(ids, detail::Input<T>(residuals), num_heading_bins, angles, *workspace);
  return angles;
}

template <class Y, class T = detail::ScalarOf<Y>>
Indices direction_targets(const Y& yaws, detail::ScalarOf<Y> offset,
                          OptionalWorkspace workspace = {}) {
  const detail::Input<T> input(yaws);
  Indices targets(input.size());
  direction_targets(input, offset, targets, *workspace);
  return targets;
}

}  // namespace yawbox
