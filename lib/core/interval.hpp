#pragma once

#include <algorithm>
#include <limits>

namespace yawbox::detail {

/// The least and the greatest of some values. It starts empty, with a length of 0.
template <class T>
struct Interval {
  void add(T value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  void add(const Interval& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
  T length() const { return std::max(high - low, T{0}); }
  bool is_empty() const { return low > high; }
  bool holds_zero() const { return low < 0 && high > 0; }

  T low = std::numeric_limits<T>::infinity();
  T high = -std::numeric_limits<T>::infinity();
};

}  // namespace yawbox::detail
