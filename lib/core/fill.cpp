#include "core/fill.hpp"

#include <cstdint>
#include <type_traits>

#include "yawbox/column.hpp"

namespace yawbox::detail {

template <class T>
void fill(View<T> view, typename View<T>::Value value) {
  if (view.size() == 0) return;
  if (view.cols() == 1 || !view.has_packed_rows()) view = view.transposed();
  const bool is_one_run = view.row_stride() == view.cols() * view.col_stride();
  if (!view.has_packed_rows() || (view.cols() == 1 && !is_one_run)) {
    for (std::int64_t row = 0; row < view.rows(); ++row) {
      for (std::int64_t col = 0; col < view.cols(); ++col) view.set(row, col, value);
    }
    return;
  }
  const std::int64_t runs = is_one_run ? 1 : view.rows();
  const std::int64_t length = view.size() / runs;
  for (std::int64_t run = 0; run < runs; ++run) {
    char* first = view.address(run);
    if (value == 0) {
      __builtin_memset(first, 0, length * sizeof(T));
      continue;
    }
    for (std::int64_t i = 0; i < length; ++i)
      __builtin_memcpy(first + i * sizeof(T), &value, sizeof(T));
  }
}

template <class From, class To>
void copy(View<const From> from, View<To> to) {
  if (is_packed(from, sizeof(From)) && is_packed(to, sizeof(To))) {
    // With constant strides, which the compiler vectorises.
    const View<const From> source(from.address(0), from.size(), 1, sizeof(From), 0);
    const View<To> target(to.address(0), to.size(), 1, sizeof(To), 0);
    if constexpr (std::is_same_v<From, To>) {
      if (to.size() > 0) __builtin_memmove(to.address(0), from.address(0), to.size() * sizeof(To));
    } else {
      for (std::int64_t i = 0; i < source.rows(); ++i) target.set(i, static_cast<To>(source(i)));
    }
    return;
  }
  for (std::int64_t row = 0; row < from.rows(); ++row) {
    for (std::int64_t col = 0; col < from.cols(); ++col)
      to.set(row, col, static_cast<To>(from(row, col)));
  }
}

template void copy(View<const float>, View<float>);
template void copy(View<const float>, View<double>);
template void copy(View<const double>, View<float>);
template void copy(View<const double>, View<double>);
template void fill(View<float>, float);
template void fill(View<double>, double);
template void fill(View<std::int32_t>, std::int32_t);
template void fill(View<std::uint8_t>, std::uint8_t);

}  // namespace yawbox::detail
