#pragma once

// exp, log and atan2. The float32 forms are our own minimax fits, since no two maths libraries
// agree to the last bit; they treat zeros, infinities and NaN as the C library does.

#include "yawbox/geometry/angles.hpp"
#include "yawbox/geometry/number.hpp"

namespace yawbox::geometry {
namespace impl {

inline constexpr float ln2_head = 0.693147182F;
inline constexpr float ln2_tail = -1.90465421e-09F;

template <class T>
YAWBOX_GEOMETRY T log(const Split<T>& x) {
  const T f = x.mantissa - 1.0F;
  const T square = f * f;
  // In two halves, which the processor works on side by side.
  const T lower = polynomial(f, 0.333333313F, -0.250008196F, 0.200012416F, -0.166234076F);
  const T upper = polynomial(f, 0.14201577F, -0.131596297F, 0.127622634F, -0.0763644502F);
  const T higher = mul_add(mul_add(square * square, upper, lower), f, T(-0.5F));
  return mul_add(x.exponent, T(ln2_head), f + mul_add(square, higher, x.exponent * ln2_tail));
}

}  // namespace impl

/// Within 1 ulp in float32.
template <class T>
YAWBOX_GEOMETRY T exp(T x) {
  // Beyond these limits the result is 0 or infinite anyway.
  const T bounded = min(T(89.0F), max(T(-104.0F), x));
  const T k = floor(mul_add(bounded, T(1.44269502F), T(0.5F)));
  const T head = mul_add(k, T(-impl::ln2_head), bounded);  // exact
  const T tail = k * -impl::ln2_tail;
  const T r = head + tail;
  const T higher =
      polynomial(r, 0.49999994F, 0.166665211F, 0.0416682623F, 0.00836867001F, 0.0013820912F);
  // 2^k in two factors, as it can lie outside the range of float by itself.
  const T half_k = floor(k * 0.5F);
  return ((head + mul_add(r * r, higher, tail)) + 1.0F) * power_of_two(half_k) *
         power_of_two(k - half_k);
}
YAWBOX_GEOMETRY double exp(double x) { return ::exp(x); }

/// Within 1 ulp in float32.
template <class T>
YAWBOX_GEOMETRY T log(T x) {
  const auto is_normal = x >= T(0x1p-126F) && x < T(infinity);
  if (__builtin_expect(!any(!is_normal), true)) return impl::log(split(x));
  const Split<T> parts = split(select(is_normal, x, x * 0x1p24F));
  const T result =
      impl::log<T>({parts.mantissa, parts.exponent - select(is_normal, T(0.0F), T(24.0F))});
  return select(x > T(0.0F) && x < T(infinity), result,
                select(x == T(0.0F), T(-infinity), nan_unless(x > T(0.0F), x)));
}
YAWBOX_GEOMETRY double log(double x) { return ::log(x); }

namespace impl {

/// To the precision of float32, whatever `T` is.
template <class T>
YAWBOX_GEOMETRY T rough_atan2(T y, T x) {
  const T run = abs(x);
  const T rise = abs(y);
  const auto is_steep = rise > run;
  // Two zeros have the slope 0, and two infinities the slope 1.
  const T slope = select(rise == run, select(run > T(0.0F), T(1.0F), T(0.0F)),
                         select(is_steep, run, rise) / select(is_steep, rise, run));
  const T square = slope * slope;
  const T higher = polynomial(square, -0.333331525F, 0.199937686F, -0.142110243F, 0.106658928F,
                              -0.0755199343F, 0.0432094261F, -0.0163665209F, 0.00292035984F);
  const T small = mul_add(square * slope, higher, slope);
  // The angle is some quarter turns plus or minus `small`, with pi/2 in two parts.
  const T side = copy_sign(T(1.0F), x);
  const T quarters = select(is_steep, T(1.0F), T(1.0F) - side);
  const T rest = mul_add(quarters, T(-4.37113883e-08F), select(is_steep, -side, side) * small);
  return copy_sign(mul_add(quarters, T(half_turn<T> / 2), rest), y);
}

}  // namespace impl

/// Within 2 ulp in float32.
template <class T>
YAWBOX_GEOMETRY T atan2(T y, T x) {
  return impl::rough_atan2(y, x);
}
YAWBOX_GEOMETRY double atan2(double y, double x) { return ::atan2(y, x); }

template <class T>
YAWBOX_GEOMETRY T sigmoid(T logit) {
  return T(1.0F) / (exp(-logit) + 1.0F);
}

}  // namespace yawbox::geometry
