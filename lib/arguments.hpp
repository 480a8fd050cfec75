#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "yawbox/view.hpp"

namespace yawbox::detail {

/// Checks the arguments of one public function, and names it in every `Error`. A check that passes
/// allocates nothing.
class Arguments {
 public:
  /// Indices are 32-bit, and kernels round counts up to whole blocks.
  static constexpr std::int64_t max_rows = 2'000'000'000;

  explicit Arguments(const char* function) : function_(function) {}

  [[noreturn]] void fail(const std::string& problem) const;

  /// Throws "`name` must be `expected`, but is `value`" unless `holds`.
  void require(bool holds, const char* name, const char* expected, double value) const;

  /// Any number of rows, of at least `cols` columns.
  template <class Table>
  void table(const char* name, const Table& view, std::int64_t cols) const {
    check_table(name, {view.rows(), view.cols()}, cols);
  }
  template <class Table>
  void boxes(const char* name, const Table& view) const {
    table(name, view, 7);
  }
  template <class Table>
  void points(const char* name, const Table& view) const {
    table(name, view, 3);
  }

  /// Exactly `rows` x `cols`.
  template <class Table>
  void shape(const char* name, const Table& view, std::int64_t rows, std::int64_t cols) const {
    check_shape(name, {view.rows(), view.cols()}, {rows, cols});
  }

  /// `count` values in one row or one column. Returns them as a column.
  template <class Table>
  Table list(const char* name, const Table& view, std::int64_t count) const {
    check_list(name, {view.rows(), view.cols()}, count);
    return view.cols() == 1 || count == 0 ? view.middle_rows(0, count) : view.transposed();
  }
  template <class Table>
  std::optional<Table> list(const char* name, const std::optional<Table>& view,
                            std::int64_t count) const {
    if (!view) return std::nullopt;
    return list(name, *view, count);
  }

 private:
  struct Shape {
    std::int64_t rows;
    std::int64_t cols;
  };

  [[noreturn]] void fail_shape(const char* name, const std::string& expected, Shape actual) const;
  void check_table(const char* name, Shape actual, std::int64_t cols) const;
  void check_shape(const char* name, Shape actual, Shape expected) const;
  void check_list(const char* name, Shape actual, std::int64_t count) const;

  const char* function_;
};

}  // namespace yawbox::detail
