#pragma once

#include <cstdint>

#include "yawbox/geometry/number.hpp"

namespace yawbox::geometry {

/// A rotation about the vertical axis, or the unit vector that it turns +x into.
template <class T>
struct Rotation {
  T cos;
  T sin;
};

namespace impl {

/// An angle as `quarters` x pi/2 + `head` + `tail`, with |head| up to about pi/4.
template <class T>
struct ReducedAngle {
  T quarters;
  T head;
  T tail;
};

inline constexpr float large_angle = 0x1p17F;

/// Cody and Waite's reduction, with pi/2 in three parts. For |angle| below `large_angle`.
template <class T>
YAWBOX_GEOMETRY ReducedAngle<T> reduce_angle(T angle) {
  const T quarters = floor(mul_add(angle, T(static_cast<float>(2 / pi)), T(0.5F)));
  const T rest = mul_add(quarters, T(-1.57079637F), angle);  // exact
  const T middle = quarters * 4.37113883e-08F;
  const T middle_error = mul_add(quarters, T(4.37113883e-08F), -middle);
  const T head = rest + middle;
  const T tail = ((rest - head) + middle) + mul_add(quarters, T(1.71512451e-15F), middle_error);
  return {quarters, head, tail};
}

/// Payne and Hanek's reduction: multiplies by only those bits of 2/pi that affect the result modulo
/// a full turn. Other angles than finite ones from `large_angle` up give zeros.
YAWBOX_GEOMETRY ReducedAngle<float> reduce_large_angle(float angle) {
  if (!is_finite(angle) || abs(angle) < large_angle) return {};
  const std::uint32_t two_over_pi[] = {0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                       0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
  const auto bits = bit_cast<std::uint32_t>(abs(angle));
  const std::uint64_t mantissa = (bits & 0x7fffffU) | 0x800000U;
  const std::uint32_t first_bit = (bits >> 23) - 120;
  std::uint64_t window[3];
  for (std::uint32_t i = 0; i < 3; ++i) {
    const std::uint32_t* word = two_over_pi + first_bit / 32 + i;
    window[i] = ((std::uint64_t{word[0]} << 32 | word[1]) << first_bit % 32) >> 32;
  }
  // Quarter turns, in fixed point with 62 bits of fraction.
  const std::uint64_t product =
      (mantissa * window[0] << 32) + mantissa * window[1] + (mantissa * window[2] >> 32);
  const std::uint64_t quarters = (product + (std::uint64_t{1} << 61)) >> 62;
  const double rest = static_cast<double>(static_cast<std::int64_t>(product << 2)) * 0x1p-65 * pi;
  const auto head = static_cast<float>(rest);
  const float sign = angle < 0 ? -1.0F : 1.0F;
  return {sign * static_cast<float>(quarters), sign * head, sign * static_cast<float>(rest - head)};
}

/// Minimax polynomials for |head| <= 0.8.
template <class T>
YAWBOX_GEOMETRY Rotation<T> small_rotation(T head, T tail) {
  const T square = head * head;
  const T odd = polynomial(square, -0.166666538F, 0.00833209511F, -0.0001950554F);
  const T even = polynomial(square, 0.0416666418F, -0.00138871302F, 2.44120802e-05F);
  const T half = head * -0.5F;
  const T leading = mul_add(half, head, T(1.0F));
  const T leading_error = mul_add(half, head, T(1.0F) - leading);
  return {leading + mul_add(square * square, even, mul_add(-head, tail, leading_error)),
          head + mul_add(square * head, odd, tail * leading)};
}

/// `small` turned on by a whole number of `quarters`.
template <class T>
YAWBOX_GEOMETRY Rotation<T> add_quarters(const Rotation<T>& small, T quarters) {
  const T quadrant = mul_add(floor(quarters * 0.25F), T(-4.0F), quarters);
  const auto is_odd = abs(quadrant - 2.0F) == T(1.0F);
  const T cos = select(is_odd, -small.sin, small.cos);
  const T sin = select(is_odd, small.cos, small.sin);
  const auto is_opposite = quadrant >= T(2.0F);
  return {select(is_opposite, -cos, cos), select(is_opposite, -sin, sin)};
}

template <class T>
YAWBOX_GEOMETRY Rotation<T> float_sincos(T angle) {
  ReducedAngle<T> reduced = reduce_angle(angle);
  const auto is_large = abs(angle) >= T(large_angle) && is_finite(angle);
  if (__builtin_expect(any(is_large), false)) {
    using Parts = ReducedAngle<float>;
    const auto part = [&](float Parts::*member) {
      return map_lanes(angle, [=](float x) { return reduce_large_angle(x).*member; });
    };
    reduced = {select(is_large, part(&Parts::quarters), reduced.quarters),
               select(is_large, part(&Parts::head), reduced.head),
               select(is_large, part(&Parts::tail), reduced.tail)};
  }
  return add_quarters(small_rotation(reduced.head, reduced.tail), reduced.quarters);
}

/// The same steps with no fused operation, and with Taylor's series. Large angles go to the C
/// library.
template <class T>
YAWBOX_GEOMETRY Rotation<T> double_sincos(T angle) {
  // The first two parts of pi/2 have 33 bits, so their products are exact.
  const T quarters = floor(angle * (2 / pi) + 0.5);
  const T rest = angle - quarters * 0x1.921fb544p0;
  const T middle = quarters * 0x1.0b4611a6p-34;
  const T rough = rest - middle;
  const T last = ((rest - rough) - middle) - quarters * 0x1.3198a2e037073p-69;
  const T head = rough + last;
  const T tail = (rough - head) + last;

  const T square = head * head;
  const T odd = polynomial(square, -1 / 6.0, 1 / 120.0, -1 / 5040.0, 1 / 362880.0, -1 / 39916800.0,
                           1 / 6227020800.0, -1 / 1307674368000.0, 1 / 355687428096000.0);
  const T even = polynomial(square, 1 / 24.0, -1 / 720.0, 1 / 40320.0, -1 / 3628800.0,
                            1 / 479001600.0, -1 / 87178291200.0, 1 / 20922789888000.0);
  const T half_square = square * 0.5;
  const T leading = T(1.0) - half_square;
  const T leading_error = (T(1.0) - leading) - half_square;
  const Rotation<T> rotation =
      add_quarters<T>({leading + (square * square * even + (leading_error - head * tail)),
                       head + (square * head * odd + tail * leading)},
                      quarters);

  const auto is_large = abs(angle) >= T(large_angle);
  if (__builtin_expect(!any(is_large), true)) return rotation;
  return {select(is_large, map_lanes(angle, [](double x) { return ::cos(x); }), rotation.cos),
          select(is_large, map_lanes(angle, [](double x) { return ::sin(x); }), rotation.sin)};
}

}  // namespace impl

/// Cosine and sine. Both are within 1 ulp for every finite angle; others give NaN.
template <class T>
YAWBOX_GEOMETRY Rotation<T> sincos(T angle) {
  Rotation<T> rotation;  // with a return in each branch, nvcc 11.2 warns of a missing one
  if constexpr (is_double<T>) {
    rotation = impl::double_sincos(angle);
  } else {
    rotation = impl::float_sincos(angle);
  }
  return rotation;
}

}  // namespace yawbox::geometry
