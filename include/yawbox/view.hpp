#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "yawbox/detail/attributes.hpp"
#include "yawbox/detail/view_sources.hpp"

namespace yawbox {
namespace detail {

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

/// An array of 3 to 6 points or 7 to 10 boxes with more columns than this is refused, since it
/// more likely has a column for each. So is one of up to 18 points with more than twice as many.
inline constexpr std::int64_t max_plain_columns = 16;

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

  /// An Eigen array, matrix, block or map of either storage order; or a `std::vector` or
  /// `std::array` with a row for each element: a number, a `Box`, an `Eigen::Vector3f`.
  template <class Source, class = detail::IfHolds<Source, T>>
  View(Source&& source) {  // NOLINT(bugprone-forwarding-reference-overload): a View has no data()
    if constexpr (detail::has_strides<Source>) {
      if constexpr (std::is_const_v<T>) detail::require_row_per_item<std::decay_t<Source>>();
      *this = View(source.data(), source.rows(), source.cols(), source.rowStride() * element_size,
                   source.colStride() * element_size);
    } else {
      using Element = detail::ElementOf<Source>;
      *this = View(source.data(), static_cast<std::int64_t>(source.size()),
                   detail::Row<std::remove_const_t<Element>, Value>::width, sizeof(Element),
                   element_size);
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

/// A view as the member of a struct, which outlasts the statement that sets it. So it cannot be
/// made from a temporary that owns its memory.
template <class T>
class Borrowed : public View<T> {
 public:
  Borrowed() = default;
  Borrowed(T* data, std::int64_t rows, std::int64_t cols = 1) : View<T>(data, rows, cols) {}
  Borrowed(typename View<T>::Void* data, std::int64_t rows, std::int64_t cols,
           std::int64_t row_stride, std::int64_t col_stride)
      : View<T>(data, rows, cols, row_stride, col_stride) {}

  /// Whatever a view can be made from.
  template <class Source, detail::IfBorrowable<Source, View<T>, Borrowed> = true>
  Borrowed(Source&& source)  // NOLINT(bugprone-forwarding-reference-overload): not for copies
      : View<T>(static_cast<View<T>>(std::forward<Source>(source))) {}

  template <class Source, detail::IfDangles<Source> = true>
  Borrowed(Source&& temporary) = delete;  // NOLINT: it would dangle, so name the array first
};

/// The same for a member that may be left out.
template <class T, template <class> class ViewOf = View>
class OptionalView : public std::optional<ViewOf<T>> {
 public:
  OptionalView() = default;

  /// Whatever a view, or an optional one, can be made from.
  template <class Source,
            detail::IfBorrowable<Source, std::optional<ViewOf<T>>, OptionalView> = true>
  OptionalView(Source&& source)  // NOLINT(bugprone-forwarding-reference-overload): not for copies
      : std::optional<ViewOf<T>>(std::forward<Source>(source)) {}

  template <class Source, detail::IfDangles<Source> = true>
  OptionalView(Source&& temporary) = delete;  // NOLINT: it would dangle, so name the array first
};

}  // namespace yawbox
