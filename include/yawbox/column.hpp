#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "yawbox/view.hpp"

namespace yawbox {

enum class ValueType { float32, float64, int32, int64, uint8 };

template <class T>
constexpr ValueType value_type_of() {
  if constexpr (std::is_same_v<T, float>) {
    return ValueType::float32;
  } else if constexpr (std::is_same_v<T, double>) {
    return ValueType::float64;
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    return ValueType::int32;
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    return ValueType::int64;
  } else {
    static_assert(std::is_same_v<T, std::uint8_t>,
                  "a column holds float, double, int32_t, int64_t or uint8_t");
    return ValueType::uint8;
  }
}

/// Returns `call(T{})` for the C++ type `T` that `type` stands for.
template <class Call>
auto with_value_type(ValueType type, const Call& call) {
  if (type == ValueType::float32) return call(float{});
  if (type == ValueType::float64) return call(double{});
  if (type == ValueType::int32) return call(std::int32_t{});
  if (type == ValueType::int64) return call(std::int64_t{});
  return call(std::uint8_t{});
}

namespace detail {

/// The first byte of each value.
template <class T>
View<const char> bytes_in(View<T> values) {
  return {values.address(0), values.rows(), values.cols(), values.row_stride(),
          values.col_stride()};
}

/// Whether values of `size` bytes lie side by side, row after row.
template <class T>
bool is_packed(View<T> values, std::int64_t size) {
  return (values.cols() <= 1 || values.col_stride() == size) &&
         (values.rows() <= 1 || values.row_stride() == values.cols() * size);
}

/// Copies them to `out` so that they do. The shared library does not export it.
void pack(View<const char> values, std::int64_t size, char* out);

}  // namespace detail

/// Packed rows of `width` values of one type. It owns them, unless it was made to share them.
class YAWBOX_API Column {
 public:
  /// Zeros. `width` is at least 1.
  Column(ValueType type, std::int64_t rows, std::int64_t width = 1);

  /// A copy of the values.
  template <class T>
  Column(View<T> values)
      : Column(value_type_of<std::remove_const_t<T>>(), detail::bytes_in(values)) {}

  /// Shares packed rows that nothing will change, and so do its copies. Whichever is asked for
  /// writable values or for more rows first makes its own copy, which ends its earlier views.
  Column(std::shared_ptr<const char> values, ValueType type, std::int64_t rows, std::int64_t width);

  /// A copy of anything else that a view can be made from.
  template <class Source, class T = detail::ScalarIn<Source>>
  Column(const Source& values) : Column(View<const T>(values)) {}

  ValueType type() const { return type_; }
  std::int64_t width() const { return width_; }
  std::int64_t rows() const {
    return shared_ ? shared_rows_ : static_cast<std::int64_t>(bytes_.size()) / row_bytes_;
  }
  /// Null if it owns its values.
  const std::shared_ptr<const char>& shared() const { return shared_; }

  /// Throws unless the values are of type `T`. Valid until rows are added.
  template <class T>
  View<T> view() {
    require_type(value_type_of<T>());
    return {bytes(), rows(), width_, row_bytes_, sizeof(T)};
  }
  template <class T>
  View<const T> view() const {
    require_type(value_type_of<T>());
    return {bytes(), rows(), width_, row_bytes_, sizeof(T)};
  }

  char* bytes() {
    if (shared_) reserve(shared_rows_);
    return bytes_.data();
  }
  const char* bytes() const { return shared_ ? shared_.get() : bytes_.data(); }
  std::int64_t row_bytes() const { return row_bytes_; }

  /// The given rows, in the given order.
  Column select(View<const std::int32_t> rows) const;

  /// Adds `count` rows, from `first` on, of another column of the same type and width.
  void append(const Column& other, std::int64_t first, std::int64_t count);
  void reserve(std::int64_t rows);

  /// The same type, shape and bits.
  friend bool operator==(const Column& a, const Column& b) {
    return a.type_ == b.type_ && a.width_ == b.width_ && a.all_bytes() == b.all_bytes();
  }
  friend bool operator!=(const Column& a, const Column& b) { return !(a == b); }

 private:
  Column(ValueType type, View<const char> values);

  void require_type(ValueType type) const;
  std::string_view all_bytes() const {
    return {bytes(), static_cast<std::size_t>(rows() * row_bytes_)};
  }

  ValueType type_;
  std::int64_t width_;
  std::int64_t row_bytes_;
  std::vector<char> bytes_;
  std::shared_ptr<const char> shared_;
  std::int64_t shared_rows_ = 0;
};

using Columns = std::map<std::string, Column>;

}  // namespace yawbox
