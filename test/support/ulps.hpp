#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "yawbox/geometry/number.hpp"

namespace yawbox::test {

/// The error of a float32 result in units of its last place; infinite if only one side is NaN.
inline double ulps(float value, double exact) {
  if (std::isnan(value) || std::isnan(exact))
    return std::isnan(value) == std::isnan(exact) ? 0 : INFINITY;
  constexpr double overflow = 0x1p128;
  exact = std::clamp(exact, -overflow, overflow);
  const int exponent = std::clamp(std::ilogb(exact), -126, 127);
  return std::ldexp(std::abs(std::clamp<double>(value, -overflow, overflow) - exact),
                    23 - exponent);
}

/// The worst error over every `step`-th bit pattern.
template <class Function>
double worst_ulps(const Function& function, double (*exact)(double), std::uint32_t step) {
  double worst = 0;
  for (std::uint64_t pattern = 0; pattern <= UINT32_MAX; pattern += step) {
    const auto x = geometry::bit_cast<float>(static_cast<std::uint32_t>(pattern));
    worst = std::max(worst, ulps(function(x), exact(x)));
  }
  return worst;
}

}  // namespace yawbox::test
