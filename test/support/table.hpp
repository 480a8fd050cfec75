#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "yawbox/view.hpp"

namespace yawbox::test {

/// Packed rows in an allocation of exactly their size, so that a sanitizer sees any overrun.
template <class T>
struct Table {
  Table() = default;
  Table(std::int64_t row_count, std::int64_t col_count, T value = {})
      : rows(row_count), cols(col_count), values(row_count * col_count, value) {}
  Table(std::initializer_list<std::initializer_list<T>> list) {
    for (const auto& row : list) append(row);
  }
  template <class U>
  explicit Table(const Table<U>& other)
      : rows(other.rows), cols(other.cols), values(other.values.begin(), other.values.end()) {}

  void append(std::initializer_list<T> row) {
    values.insert(values.end(), row);
    cols = static_cast<std::int64_t>(row.size());
    ++rows;
  }

  T* operator[](std::int64_t row) { return values.data() + row * cols; }
  const T* operator[](std::int64_t row) const { return values.data() + row * cols; }

  View<const T> view() const { return {values.data(), rows, cols}; }
  operator View<const T>() const { return view(); }
  operator View<T>() { return {values.data(), rows, cols}; }

  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<T> values;
};

/// Equal to the last bit, with all NaNs alike.
template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const bool equal = a[i] == b[i] && std::signbit(a[i]) == std::signbit(b[i]);
    if (!equal && !(std::isnan(a[i]) && std::isnan(b[i]))) return false;
  }
  return true;
}

/// Ways for a caller to hold a table.
enum class Layout { packed, column_major, padded, odd_bytes, reversed };
inline constexpr Layout all_layouts[] = {Layout::packed, Layout::column_major, Layout::padded,
                                         Layout::odd_bytes, Layout::reversed};

/// A copy of a table in another layout, which ends with its last element.
template <class T>
class LaidOut {
 public:
  LaidOut(const Table<T>& table, Layout layout) {
    constexpr std::int64_t size = sizeof(T);
    std::int64_t col_stride = size;
    std::int64_t row_stride = table.cols * size;
    if (layout == Layout::column_major) row_stride = size, col_stride = table.rows * size;
    if (layout == Layout::padded) row_stride += 6;
    if (layout == Layout::odd_bytes) col_stride += 1, row_stride = table.cols * col_stride + 3;
    const std::int64_t start = layout == Layout::odd_bytes ? 1 : 0;
    const std::int64_t last_row = (table.rows - 1) * row_stride;
    if (!table.values.empty()) {
      bytes_.resize(start + last_row + (table.cols - 1) * col_stride + size, '\x7f');
    }
    const bool reverse = layout == Layout::reversed;
    char* first = bytes_.empty() ? nullptr : bytes_.data() + start + (reverse ? last_row : 0);
    view_ = {first, table.rows, table.cols, reverse ? -row_stride : row_stride, col_stride};
    for (std::int64_t i = 0; i < view_.size(); ++i) {
      view_.set(i / table.cols, i % table.cols, table.values[i]);
    }
  }
  LaidOut(const LaidOut&) = delete;
  LaidOut& operator=(const LaidOut&) = delete;

  operator View<const T>() const { return view_; }
  operator View<T>() { return view_; }

  std::vector<T> values() const {
    std::vector<T> packed(view_.size());
    for (std::int64_t i = 0; i < view_.size(); ++i)
      packed[i] = view_(i / view_.cols(), i % view_.cols());
    return packed;
  }

 private:
  std::vector<char> bytes_;
  View<T> view_;
};

}  // namespace yawbox::test
