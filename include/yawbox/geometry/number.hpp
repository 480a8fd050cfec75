#pragma once

// What the geometry asks of a number type, for float and double. A lane type brings its own
// overloads, and its comparisons give a mask in place of bool.

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "yawbox/detail/attributes.hpp"

/// Internal linkage, so that no two sets of compiler flags ever share a copy.
#define YAWBOX_GEOMETRY static YAWBOX_INLINE

namespace yawbox {

inline constexpr double pi = 3.14159265358979323846;

}  // namespace yawbox

namespace yawbox::geometry {

namespace impl {

template <class T, class = void>
struct LaneType {
  using Type = T;
};
template <class T>
struct LaneType<T, std::void_t<typename T::Scalar>> {
  using Type = typename T::Scalar;
};

}  // namespace impl

/// The type of one lane.
template <class T>
using Scalar = typename impl::LaneType<T>::Type;

template <class T>
inline constexpr bool is_double = std::is_same_v<Scalar<T>, double>;

/// The relative error that a few operations leave.
template <class T>
inline constexpr Scalar<T> rounding = 4 * std::numeric_limits<Scalar<T>>::epsilon();

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

template <class T>
YAWBOX_GEOMETRY T select(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}
YAWBOX_GEOMETRY bool any(bool condition) { return condition; }

/// `min` and `max` give `b` on a tie and when either is NaN, as x86 does. Formulas rely on it.
YAWBOX_GEOMETRY float min(float a, float b) { return a < b ? a : b; }
YAWBOX_GEOMETRY float max(float a, float b) { return a > b ? a : b; }
YAWBOX_GEOMETRY double min(double a, double b) { return a < b ? a : b; }
YAWBOX_GEOMETRY double max(double a, double b) { return a > b ? a : b; }

/// `min` and `max` for a `limit` that is not NaN, where the sign of a zero does not matter. Arm has
/// an instruction for these.
template <class T>
YAWBOX_GEOMETRY T at_most(T x, T limit) {
  return min(x, limit);
}
template <class T>
YAWBOX_GEOMETRY T at_least(T x, T limit) {
  return max(x, limit);
}

YAWBOX_GEOMETRY float abs(float x) { return ::fabsf(x); }
YAWBOX_GEOMETRY float floor(float x) { return ::floorf(x); }
YAWBOX_GEOMETRY float sqrt(float x) { return ::sqrtf(x); }
YAWBOX_GEOMETRY double abs(double x) { return ::fabs(x); }
YAWBOX_GEOMETRY double floor(double x) { return ::floor(x); }
YAWBOX_GEOMETRY double sqrt(double x) { return ::sqrt(x); }

/// Applies a scalar function to each lane, for rare work that has no SIMD form.
template <class T, class Function>
YAWBOX_GEOMETRY T map_lanes(T x, Function function) {
  return function(x);
}

template <class To, class From>
YAWBOX_GEOMETRY To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

#if defined(__x86_64__) && !defined(__FMA__) && !defined(__CUDA_ARCH__)
namespace impl {

/// a + b, with the last bit set if the sum is inexact. It then rounds to float32 as the exact sum
/// would (Boldo and Melquiond, 2008).
[[gnu::noinline, gnu::cold, maybe_unused]] static double sum_rounded_to_odd(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  const double error = (a - (sum - from_b)) + (b - from_b);
  if (error == 0) return sum;
  const std::uint64_t is_beyond = (error < 0) != (sum < 0) ? 1 : 0;
  return bit_cast<double>((bit_cast<std::uint64_t>(sum) - is_beyond) | 1);
}

}  // namespace impl

/// a x b + c, rounded once. The processor may lack the instruction, and the C library's stand-in
/// is very slow. In double the product is exact, and rounding the sum twice does harm only if it
/// lands midway between two floats, or among the subnormal ones.
YAWBOX_GEOMETRY float mul_add(float a, float b, float c) {
  constexpr std::uint32_t midway = 1U << 31;  // in the 29 bits that float32 drops, moved to the top
  constexpr std::uint64_t least_normal = std::uint64_t{1023 - 126} << 53;  // without the sign
  const double product = double{a} * double{b};
  double sum = product + double{c};
  const auto bits = bit_cast<std::uint64_t>(sum);
  if (static_cast<std::uint32_t>(bits << 3) == midway || (bits << 1) - 1 < least_normal)
    sum = impl::sum_rounded_to_odd(product, double{c});
  return static_cast<float>(sum);
}
#else
/// a x b + c, rounded once.
YAWBOX_GEOMETRY float mul_add(float a, float b, float c) { return ::fmaf(a, b, c); }
#endif
/// Double has digits to spare, so it rounds twice.
YAWBOX_GEOMETRY double mul_add(double a, double b, double c) { return a * b + c; }

YAWBOX_GEOMETRY float copy_sign(float magnitude, float sign) {
  return ::copysignf(magnitude, sign);
}
YAWBOX_GEOMETRY double copy_sign(double magnitude, double sign) {
  return ::copysign(magnitude, sign);
}

/// `x`, negated if `by` has its sign bit set.
YAWBOX_GEOMETRY float flip_sign(float x, float by) { return x * ::copysignf(1, by); }
YAWBOX_GEOMETRY double flip_sign(double x, double by) { return x * ::copysign(1.0, by); }

/// 2^k, for a whole k from -126 to 127. The sum leaves the biased exponent in its low bits.
YAWBOX_GEOMETRY float power_of_two(float k) {
  return bit_cast<float>(bit_cast<std::uint32_t>(k + (0x1p23F + 127)) << 23);
}

/// mantissa x 2^exponent, with the mantissa from sqrt(1/2) to sqrt(2).
template <class T>
struct Split {
  T mantissa, exponent;
};
inline constexpr std::uint32_t least_mantissa_bits = 0x3f3504f3;

/// For a positive normal x. The offset carries into the exponent just where the mantissa wraps.
YAWBOX_GEOMETRY Split<float> split(float x) {
  const std::uint32_t shifted = bit_cast<std::uint32_t>(x) + (0x3f800000 - least_mantissa_bits);
  return {bit_cast<float>((shifted & 0x7fffff) + least_mantissa_bits),
          static_cast<float>(shifted >> 23) - 127};
}

/// NaN gives `low`.
template <class T>
YAWBOX_GEOMETRY T clamp(T x, T low, T high) {
  return min(max(x, low), high);
}

template <class T>
YAWBOX_GEOMETRY auto is_finite(T x) {
  return abs(x) < T(infinity);
}

/// `condition` marks where `x` is meaningful; elsewhere the result is NaN.
template <class Condition, class T>
YAWBOX_GEOMETRY T nan_unless(Condition condition, T x) {
  return select(condition, x, T(not_a_number));
}

/// c0 + x (c1 + x (c2 + ...))
template <class T>
YAWBOX_GEOMETRY T polynomial(T /*x*/, Scalar<T> constant) {
  return T(constant);
}
template <class T, class... Higher>
YAWBOX_GEOMETRY T polynomial(T x, Scalar<T> constant, Scalar<T> linear, Higher... higher) {
  return mul_add(polynomial(x, linear, higher...), x, T(constant));
}

}  // namespace yawbox::geometry
