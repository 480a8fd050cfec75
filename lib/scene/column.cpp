#include "yawbox/column.hpp"

#include <algorithm>
#include <cstring>

#include "scene/parts.hpp"
#include "yawbox/names.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using std::int64_t;

int64_t checked_row_bytes(ValueType type, int64_t rows, int64_t width) {
  const Arguments check("Column");
  constexpr int64_t max_width = 1 << 24;
  check.count("rows", rows);
  check.require(width >= 1 && width <= max_width, "width", "from 1 to 16777216",
                static_cast<double>(width));
  return width * with_value_type(type, [](auto value) -> int64_t { return sizeof value; });
}

/// Calls `copy(size)`, with a constant for the usual sizes: those are worth a copy with no call.
template <class Copy>
void with_size(int64_t size, const Copy& copy) {
  if (size == 4) return copy(std::integral_constant<int64_t, 4>());
  if (size == 8) return copy(std::integral_constant<int64_t, 8>());
  if (size == 12) return copy(std::integral_constant<int64_t, 12>());
  copy(size);
}

}  // namespace

void detail::pack(View<const char> values, int64_t size, char* out) {
  if (values.size() == 0) return;
  if (is_packed(values, size)) {
    std::memcpy(out, values.address(0), values.size() * size);
    return;
  }
  const int64_t run = is_packed(values.middle_rows(0, 1), size) ? values.cols() : 1;
  with_size(run * size, [&, from = values](auto bytes) {
    for (int64_t col = 0; col < from.cols(); col += run) {
      for (int64_t row = 0; row < from.rows(); ++row)
        std::memcpy(out + (row * from.cols() + col) * size, from.address(row, col), bytes);
    }
  });
}

Column::Column(ValueType type, int64_t rows, int64_t width)
    : type_(type),
      width_(width),
      row_bytes_(checked_row_bytes(type, rows, width)),
      bytes_(rows * row_bytes_) {}

Column::Column(std::shared_ptr<const char> values, ValueType type, int64_t rows, int64_t width)
    : type_(type),
      width_(width),
      row_bytes_(checked_row_bytes(type, rows, width)),
      shared_(std::move(values)),
      shared_rows_(rows) {
  if (!shared_ && rows > 0) Arguments("Column").fail("the shared values are null");
}

Column::Column(ValueType type, View<const char> values)
    : type_(type),
      width_(values.rows() == 0 && values.cols() == 0 ? 1 : values.cols()),
      row_bytes_(checked_row_bytes(type, values.rows(), width_)) {
  const int64_t size = values.rows() * row_bytes_;
  if (detail::is_packed(values, row_bytes_ / width_)) {
    bytes_.assign(values.address(0), values.address(0) + size);  // without clearing them first
  } else {
    bytes_.resize(size);
    detail::pack(values, row_bytes_ / width_, bytes_.data());
  }
}

void Column::require_type(ValueType type) const {
  if (type == type_) return;
  Arguments("Column::view").fail("the column holds ", name_of(type_), ", not ", name_of(type));
}

Column Column::select(View<const std::int32_t> rows) const {
  const Arguments check("select");
  rows = check.list("rows", rows, rows.size());
  const int64_t count = this->rows();
  Column selected(type_, rows.rows(), width_);
  with_size(row_bytes_, [&check, rows, count, from = bytes(), to = selected.bytes()](auto size) {
    for (int64_t i = 0; i < rows.rows(); ++i) {
      const int64_t row = rows(i);
      if (row < 0 || row >= count) {
        check.fail("row ", row, " is not among the ", count);
      }
      std::memcpy(to + i * size, from + row * size, size);
    }
  });
  return selected;
}

void Column::append(const Column& other, int64_t first, int64_t count) {
  const Arguments check("Column::append");
  if (other.type_ != type_ || other.width_ != width_) {
    check.fail("rows of ", detail::describe_row(other), " cannot follow rows of ",
               detail::describe_row(*this));
  }
  if (&other == this) check.fail("a column cannot be added to itself");
  if (first < 0 || count < 0 || count > other.rows() - first) {
    check.fail(count, " rows from ", first, " on are not among the ", other.rows());
  }
  if (shared_) reserve(shared_rows_ + count);
  const char* const begin = other.bytes() + first * row_bytes_;
  bytes_.insert(bytes_.end(), begin, begin + count * row_bytes_);
}

void Column::reserve(int64_t rows) {
  Arguments("Column::reserve").count("rows", rows);
  const auto size = static_cast<std::size_t>(rows * row_bytes_);
  // Growing by half at least keeps a long series of appends linear.
  if (size > bytes_.capacity()) bytes_.reserve(std::max(size, bytes_.capacity() * 3 / 2));
  if (!shared_) return;
  bytes_.assign(all_bytes().begin(), all_bytes().end());
  shared_.reset();
}

}  // namespace yawbox
