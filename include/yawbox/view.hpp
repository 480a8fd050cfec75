#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "yawbox/attributes.hpp"

namespace yawbox {
namespace detail {

template <class Source, class T>
using IfHolds = std::enable_if_t<std::is_convertible_v<
    std::remove_pointer_t<decltype(std::declval<Source&>().data())> (*)[], T (*)[]>>;

// Eigen types are recognised by their members, so that the compiled library needs no Eigen.
template <class Source, class = void>
inline constexpr bool has_strides = false;
template <class Source>
inline constexpr bool
    has_strides<Source, std::void_t<decltype(std::declval<Source&>().rowStride())>> = true;

/// Elements need no alignment, except on a GPU, where a copy of unknown alignment goes byte by
/// byte.
template <class T>
YAWBOX_INLINE T read(const void* address) {
#ifdef __CUDA_ARCH__
  return *static_cast<const T*>(address);
#else
  T value;
  __builtin_memcpy(static_cast<void*>(&value), address, sizeof value);
  return value;
#endif
}

template <class T>
YAWBOX_INLINE void write(void* address, const T& value) {
#ifdef __CUDA_ARCH__
  *static_cast<T*>(address) = value;
#else
  __builtin_memcpy(address, &value, sizeof value);
#endif
}

}  // namespace detail

/// A table of `T` in the caller's memory: a pointer, a shape and two strides in bytes.
///
/// A view owns nothing, and must not outlive what it was made from. Inputs are `View<const T>`.
/// Elements need no alignment, and strides may be zero or negative. Where a function takes a list
/// of values, one column and one row serve equally. An output must not overlap an input unless the
/// function says that it may.
template <class T>
class View {
 public:
  using Value = std::remove_const_t<T>;
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  using Void = std::conditional_t<std::is_const_v<T>, const void, void>;

  View() = default;

  /// Packed rows.
  YAWBOX_INLINE View(T* data, std::int64_t rows, std::int64_t cols = 1)
      : View(data, rows, cols, cols * element_size, element_size) {}

  /// Any memory: `View<const float>(cloud, n, 3, 22, 4)` reads x, y, z from 22-byte points.
  YAWBOX_INLINE View(Void* data, std::int64_t rows, std::int64_t cols, std::int64_t row_stride,
                     std::int64_t col_stride)
      : bytes_(static_cast<Byte*>(data)),
        rows_(rows),
        cols_(cols),
        row_stride_(row_stride),
        col_stride_(col_stride) {}

  /// An Eigen array, matrix, block or map of either storage order; or, as one column, a
  /// `std::vector` or `std::array`.
  template <class Source, class = detail::IfHolds<Source, T>>
  View(Source&& source) {  // NOLINT(bugprone-forwarding-reference-overload): a View has no data()
    if constexpr (detail::has_strides<Source>) {
      *this = View(source.data(), source.rows(), source.cols(), source.rowStride() * element_size,
                   source.colStride() * element_size);
    } else {
      *this = View(source.data(), static_cast<std::int64_t>(source.size()));
    }
  }

  /// A writable view serves as a read-only one.
  template <class U, class = std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>>>
  YAWBOX_INLINE View(const View<U>& other)
      : View(other.address(0), other.rows(), other.cols(), other.row_stride(), other.col_stride()) {
  }

  YAWBOX_INLINE std::int64_t rows() const { return rows_; }
  YAWBOX_INLINE std::int64_t cols() const { return cols_; }
  YAWBOX_INLINE std::int64_t size() const { return rows_ * cols_; }
  YAWBOX_INLINE std::int64_t row_stride() const { return row_stride_; }
  YAWBOX_INLINE std::int64_t col_stride() const { return col_stride_; }

  YAWBOX_INLINE Byte* address(std::int64_t row, std::int64_t col = 0) const {
    return bytes_ + (row * row_stride_ + col * col_stride_);
  }

  YAWBOX_INLINE Value operator()(std::int64_t row, std::int64_t col = 0) const {
    return detail::read<Value>(address(row, col));
  }

  YAWBOX_INLINE void set(std::int64_t row, std::int64_t col, Value value) const {
    detail::write(address(row, col), value);
  }
  YAWBOX_INLINE void set(std::int64_t row, Value value) const { set(row, 0, value); }

  YAWBOX_INLINE View middle_rows(std::int64_t first, std::int64_t count) const {
    return {address(first), count, cols_, row_stride_, col_stride_};
  }
  YAWBOX_INLINE View middle_cols(std::int64_t first, std::int64_t count) const {
    return {rows_ == 0 ? bytes_ : address(0, first), rows_, count, row_stride_, col_stride_};
  }
  YAWBOX_INLINE View transposed() const { return {bytes_, cols_, rows_, col_stride_, row_stride_}; }

  /// Whether the elements of a row lie side by side.
  YAWBOX_INLINE bool has_packed_rows() const { return col_stride_ == element_size; }

 private:
  static constexpr std::int64_t element_size = sizeof(T);

  Byte* bytes_ = nullptr;
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  std::int64_t row_stride_ = 0;
  std::int64_t col_stride_ = 0;
};

}  // namespace yawbox
