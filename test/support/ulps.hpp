#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "support/workloads.hpp"
#include "yawbox/geometry/elementary.hpp"
#include "yawbox/geometry/sincos.hpp"

namespace yawbox::test {

/// The error of a float32 result in units of its last place; infinite if only one side is NaN.
inline double ulps(float value, double exact) {
  if (std::isnan(value) || std::isnan(exact))
    return std::isnan(value) == std::isnan(exact) ? 0 : INFINITY;
  constexpr double overflow = 0x1p128;
  exact = std::clamp(exact, -overflow, overflow);
  const auto exponent = std::clamp<std::uint64_t>(
      geometry::bit_cast<std::uint64_t>(std::abs(exact)) >> 52, 1023 - 126, 1023 + 127);
  const auto last_place = geometry::bit_cast<double>((exponent - 23) << 52);
  return std::abs(std::clamp<double>(value, -overflow, overflow) - exact) / last_place;
}

/// The worst error over every `step`-th float with a size from `least` to `most`, and its negative.
template <class Function>
double worst_ulps(const Function& function, double (*exact)(double), std::uint32_t step,
                  float least = 0, float most = INFINITY) {
  double worst = 0;
  for (auto bits = geometry::bit_cast<std::uint32_t>(least);
       bits <= geometry::bit_cast<std::uint32_t>(most); bits += step) {
    const auto x = geometry::bit_cast<float>(bits);
    worst = std::max({worst, ulps(function(x), exact(x)), ulps(function(-x), exact(-x))});
  }
  return worst;
}

/// The worst error over random pairs: half of them any bit patterns, half of like size.
inline double worst_atan2_ulps(std::int64_t pairs) {
  Random random(1);
  double worst = 0;
  for (std::int64_t i = 0; i < pairs; ++i) {
    const auto draw = [&] {
      return i % 2 == 0 ? geometry::bit_cast<float>(static_cast<std::uint32_t>(random.bits()))
                        : static_cast<float>(random.uniform(-3, 3));
    };
    const float y = draw();
    const float x = draw();
    worst = std::max(worst, ulps(geometry::atan2(y, x), std::atan2(double{y}, double{x})));
  }
  return worst;
}

/// The worst error of sine and cosine in double, over angles of all sizes, and over the multiples
/// of pi/2, where nearly all digits cancel.
inline double worst_double_sincos_ulps(std::int64_t angles) {
  Random random(1);
  long double worst = 0;
  const auto add = [&](double value, long double exact) {
    worst = std::max(worst, std::abs(value - exact) / std::ldexp(1.0L, std::ilogb(exact) - 52));
  };
  for (std::int64_t i = 1; i <= angles; ++i) {
    for (const double x :
         {random.uniform(-7, 7), -random.log_uniform(1e-9, 1e9), static_cast<double>(i) * pi / 2}) {
      add(geometry::sincos(x).cos, std::cos(static_cast<long double>(x)));
      add(geometry::sincos(x).sin, std::sin(static_cast<long double>(x)));
    }
  }
  return static_cast<double>(worst);
}

}  // namespace yawbox::test
