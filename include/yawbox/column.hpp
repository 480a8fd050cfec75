#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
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

/// Packed rows of `width` values of one type, which it owns.
class YAWBOX_API Column {
 public:
  /// Zeros. `width` is at least 1.
  Column(ValueType type, std::int64_t rows, std::int64_t width = 1);

  /// A copy of the values.
  template <class T>
  Column(View<T> values)
      : Column(value_type_of<std::remove_const_t<T>>(), values.rows(),
               values.rows() == 0 && values.cols() == 0 ? 1 : values.cols()) {
    const auto own = view<std::remove_const_t<T>>();
    for (std::int64_t row = 0; row < values.rows(); ++row) {
      for (std::int64_t col = 0; col < values.cols(); ++col) own.set(row, col, values(row, col));
    }
  }

  /// A copy of anything else that a view can be made from.
  template <class Source, class T = detail::ScalarIn<Source>>
  Column(const Source& values) : Column(View<const T>(values)) {}

  ValueType type() const { return type_; }
  std::int64_t width() const { return width_; }
  std::int64_t rows() const { return static_cast<std::int64_t>(bytes_.size()) / row_bytes_; }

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

  char* bytes() { return bytes_.data(); }
  const char* bytes() const { return bytes_.data(); }
  std::int64_t row_bytes() const { return row_bytes_; }

  /// The given rows, in the given order.
  Column select(View<const std::int32_t> rows) const;

  /// Adds `count` rows, from `first` on, of another column of the same type and width.
  void append(const Column& other, std::int64_t first, std::int64_t count);
  void reserve(std::int64_t rows);

  /// The same type, shape and bits.
  friend bool operator==(const Column& a, const Column& b) {
    return a.type_ == b.type_ && a.width_ == b.width_ && a.bytes_ == b.bytes_;
  }
  friend bool operator!=(const Column& a, const Column& b) { return !(a == b); }

 private:
  void require_type(ValueType type) const;

  ValueType type_;
  std::int64_t width_;
  std::int64_t row_bytes_;
  std::vector<char> bytes_;
};

using Columns = std::map<std::string, Column>;

}  // namespace yawbox
