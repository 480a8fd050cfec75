#pragma once

#include "yawbox/geometry/number.hpp"

namespace yawbox::geometry {

/// pi, rounded to the precision of `T`.
template <class T>
inline constexpr Scalar<T> half_turn = static_cast<Scalar<T>>(pi);

/// `value` wrapped into [-offset x period, (1 - offset) x period), or NaN if it is not finite.
template <class T>
YAWBOX_GEOMETRY T limit_period(T value, T offset, T period) {
  const T low = T(0.0F) - offset * period;
  const T high = (T(1.0F) - offset) * period;
  T wrapped = mul_add(-floor(value / period + offset), period, value);
  // The rounded quotient can be one off, and mending that can round onto the upper end.
  wrapped = select(wrapped < low, wrapped + period, wrapped);
  wrapped = select(wrapped >= high, wrapped - period, wrapped);
  return nan_unless(is_finite(value), select(wrapped >= low && wrapped < high, wrapped, low));
}

}  // namespace yawbox::geometry
