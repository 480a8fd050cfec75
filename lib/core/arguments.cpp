#include "core/arguments.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

#include "yawbox/error.hpp"

namespace yawbox::detail {

void Arguments::fail(const std::string& problem) const { throw Error::misuse(function_, problem); }

void Arguments::require(bool holds, const char* name, const char* expected, double value) const {
  if (holds) return;
  char digits[32];
  const auto end = std::to_chars(digits, std::end(digits), value, std::chars_format::general, 7);
  // A name may also be a phrase, or an element of a list.
  const bool is_option = std::string_view(name).find_first_of(" [.") == std::string_view::npos;
  fail((is_option ? Error::mention(name) : name) + " must be " + expected + ", but is " +
       std::string(digits, end.ptr));
}

void Arguments::element(bool holds, const char* name, std::int64_t index, const char* expected,
                        double value) const {
  if (!holds) require(false, concat(name, '[', index, ']').c_str(), expected, value);
}

void Arguments::finite(const char* name, double value) const {
  require(std::isfinite(value), name, "finite", value);
}

void Arguments::not_negative(const char* name, double value) const {
  require(value >= 0 && std::isfinite(value), name, "finite and at least 0", value);
}

void Arguments::share(const char* name, double value) const {
  require(value >= 0 && value <= 1, name, "from 0 to 1", value);
}

void Arguments::count(const char* name, std::int64_t value) const {
  if (value < 0 || value > max_rows)
    fail(name, " must be from 0 to ", max_rows, ", but is ", value);
}

std::int64_t Arguments::cap(const char* name, std::optional<std::int64_t> value,
                            std::int64_t otherwise) const {
  if (!value) return otherwise;
  require(*value >= 0, name, "at least 0", static_cast<double>(*value));
  return std::min(*value, otherwise);
}

void Arguments::together(const char* first, bool has_first, const char* second,
                         bool has_second) const {
  if (has_first == has_second) return;
  fail(has_first ? first : second, " is given without ", has_first ? second : first);
}

void Arguments::fail_shape(const char* name, const std::string& expected, Shape actual) const {
  fail(name, " must have ", expected, ", but is ", actual.rows, " x ", actual.cols);
}

void Arguments::check_table(const char* name, Shape actual, std::int64_t cols) const {
  if (actual.rows < 0 || actual.rows > max_rows) {
    fail_shape(name, concat("from 0 to ", max_rows, " rows"), actual);
  }
  if (actual.rows > 0 && actual.cols < cols) {
    fail_shape(name, concat("at least ", cols, " columns"), actual);
  }
  // Where (x, y) is enough, (x, y, z) is as likely. Up to three more may follow: an intensity and a
  // time, a colour, or a velocity and a label.
  const bool rows_fit_one_item =
      actual.rows >= cols && actual.rows <= std::max<std::int64_t>(cols, 3) + 3;
  // A radar's points have more: 18 values in nuScenes.
  const bool rows_fit_radar =
      cols <= 3 && actual.rows >= cols && actual.rows <= 18 && actual.cols > 2 * max_plain_columns;
  if (cols > 1 && cols <= 9 &&
      ((rows_fit_one_item && actual.cols > max_plain_columns) || rows_fit_radar)) {
    fail(name, " is ", actual.rows, " x ", actual.cols,
         ", but must have a row for each item: pass its .transpose(), or if its rows are the "
         "items, its first ",
         cols, " columns");
  }
}

void Arguments::check_shape(const char* name, Shape actual, Shape expected) const {
  const auto is_empty = [](Shape shape) { return shape.rows == 0 || shape.cols == 0; };
  if (actual.rows == expected.rows && actual.cols == expected.cols) return;
  if (is_empty(actual) && is_empty(expected)) return;
  fail_shape(name, concat("the shape ", expected.rows, " x ", expected.cols), actual);
}

void Arguments::check_list(const char* name, Shape actual, std::int64_t count) const {
  check_table(name, {count, 1}, 1);
  const bool is_list = actual.rows == 1 || actual.cols == 1 || count == 0;
  if (is_list && actual.rows * actual.cols == count) return;
  fail_shape(name, concat(count, " values in one row or column"), actual);
}

}  // namespace yawbox::detail
