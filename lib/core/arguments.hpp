#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "yawbox/detail/strings.hpp"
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
  /// The same for a problem in parts, as `concat` takes them.
  template <class... Parts>
  [[noreturn, gnu::noinline]] void fail(Parts... parts) const {
    const std::string problem = concat(parts...);
    fail(problem);
  }

  /// Throws "`name` must be `expected`, but is `value`" unless `holds`.
  void require(bool holds, const char* name, const char* expected, double value) const;

  /// The same for `name`[`index`].
  void element(bool holds, const char* name, std::int64_t index, const char* expected,
               double value) const;

  void finite(const char* name, double value) const;
  /// Finite too.
  void not_negative(const char* name, double value) const;

  /// From 0 to 1, as an IoU is. That refuses a percentage.
  void share(const char* name, double value) const;

  /// From 0 to `max_rows`.
  void count(const char* name, std::int64_t value) const;

  /// An optional cap of at least 0. Returns the smaller of it and `otherwise`.
  std::int64_t cap(const char* name, std::optional<std::int64_t> value,
                   std::int64_t otherwise) const;

  /// Two optional arguments, of which both or neither must be given.
  void together(const char* first, bool has_first, const char* second, bool has_second) const;

  /// Any number of rows, of at least `cols` columns. Refuses what looks transposed.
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

  template <class Table>
  void rows(const char* name, const Table& view, std::int64_t count) const {
    if (view.rows() != count) fail_shape(name, concat(count, " rows"), {view.rows(), view.cols()});
  }

  /// Exactly `rows` x `cols`.
  template <class Table>
  void shape(const char* name, const Table& view, std::int64_t rows, std::int64_t cols) const {
    check_shape(name, {view.rows(), view.cols()}, {rows, cols});
  }

  /// `count` values in one row or one column. Returns them as a column.
  template <class T>
  View<T> list(const char* name, const View<T>& view, std::int64_t count) const {
    check_list(name, {view.rows(), view.cols()}, count);
    if (count == 0) return {};
    return view.cols() == 1 ? view : view.transposed();
  }
  template <class T>
  std::optional<View<T>> list(const char* name, const std::optional<View<T>>& view,
                              std::int64_t count) const {
    if (!view) return std::nullopt;
    return list(name, *view, count);
  }
  /// For a job, where an empty list stands for one that is not given.
  template <class T>
  View<T> list_or_empty(const char* name, const std::optional<View<T>>& view,
                        std::int64_t count) const {
    return list(name, view, count).value_or(View<T>());
  }

  /// At least `count` values in one row or one column. Returns them all as a column.
  template <class T>
  View<T> room(const char* name, const View<T>& view, std::int64_t count) const {
    return list(name, view, view.size() < count ? count : view.size());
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
