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

}  // namespace

Column::Column(ValueType type, int64_t rows, int64_t width)
    : type_(type),
      width_(width),
      row_bytes_(checked_row_bytes(type, rows, width)),
      bytes_(rows * row_bytes_) {}

void Column::require_type(ValueType type) const {
  if (type == type_) return;
  Arguments("Column::view").fail("the column holds ", name_of(type_), ", not ", name_of(type));
}

Column Column::select(View<const std::int32_t> rows) const {
  const Arguments check("select");
  rows = check.list("rows", rows, rows.size());
  const int64_t count = this->rows();
  Column selected(type_, rows.rows(), width_);
  const auto gather = [&, from = bytes(), to = selected.bytes()](auto size) {
    for (int64_t i = 0; i < rows.rows(); ++i) {
      const int64_t row = rows(i);
      if (row < 0 || row >= count) {
        check.fail("row ", row, " is not among the ", count);
      }
      std::memcpy(to + i * size, from + row * size, size);
    }
  };
  // The sizes of a feature and of a position are worth a copy that needs no call.
  if (row_bytes_ == 4) {
    gather(std::integral_constant<int64_t, 4>());
  } else if (row_bytes_ == 12) {
    gather(std::integral_constant<int64_t, 12>());
  } else {
    gather(row_bytes_);
  }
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
  const char* const begin = other.bytes() + first * row_bytes_;
  bytes_.insert(bytes_.end(), begin, begin + count * row_bytes_);
}

void Column::reserve(int64_t rows) {
  Arguments("Column::reserve").count("rows", rows);
  const auto size = static_cast<std::size_t>(rows * row_bytes_);
  // Growing by half at least keeps a long series of appends linear.
  if (size > bytes_.capacity()) bytes_.reserve(std::max(size, bytes_.capacity() * 3 / 2));
}

}  // namespace yawbox
