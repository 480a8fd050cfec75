#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "yawbox/view.hpp"

namespace yawbox::test {

/// Row by row.
template <class T>
std::vector<std::remove_const_t<T>> values_of(View<T> view) {
  std::vector<std::remove_const_t<T>> values(view.size());
  for (std::int64_t i = 0; i < view.size(); ++i) values[i] = view(i / view.cols(), i % view.cols());
  return values;
}

/// 0, 1, 2, ...: as a column, it shows where each row came from.
inline std::vector<std::int32_t> row_numbers(std::int64_t count) {
  std::vector<std::int32_t> numbers(count);
  for (std::int32_t row = 0; row < count; ++row) numbers[row] = row;
  return numbers;
}

}  // namespace yawbox::test
