#pragma once

#include <cstdint>

#include "yawbox/detail/attributes.hpp"

namespace yawbox::jobs {

/// A number from 1 up, by which indices from 0 up are divided exactly with a product and a shift.
/// Unlike a division, those have SIMD forms.
struct Divisor {
  Divisor() = default;
  YAWBOX_INLINE Divisor(std::int32_t divisor) : value(divisor) {
    while ((std::int64_t{1} << (shift - 31)) < divisor) ++shift;
    // Rounding up adds less than 1 / divisor to a quotient, since an index is below 2^31.
    factor = static_cast<std::uint32_t>(((std::uint64_t{1} << shift) - 1) / divisor + 1);
  }

  friend YAWBOX_INLINE std::int32_t operator/(std::int32_t index, const Divisor& d) {
    return static_cast<std::int32_t>(std::uint64_t{static_cast<std::uint32_t>(index)} * d.factor >>
                                     d.shift);
  }
  friend YAWBOX_INLINE std::int32_t operator%(std::int32_t index, const Divisor& d) {
    return index - index / d * d.value;
  }

  std::int32_t value = 1;
  std::uint32_t factor = 1U << 31;
  std::int32_t shift = 31;
};

}  // namespace yawbox::jobs
