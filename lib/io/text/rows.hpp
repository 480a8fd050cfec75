#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "yawbox/error.hpp"
#include "yawbox/io/table.hpp"
#include "yawbox/io/text.hpp"
#include "yawbox/view.hpp"

namespace yawbox::io::detail {

/// Checks that the members of a table agree on its number of rows, and picks rows from them.
class Rows {
 public:
  Rows(const char* function, std::int64_t count) : function_(function), count_(count) {}

  void check(const std::string& name, const std::vector<double>& values, int width) const {
    check_size(name, static_cast<std::int64_t>(values.size()), count_ * width);
  }
  void check(const std::vector<TextColumn>& columns) const {
    for (const TextColumn& column : columns) {
      check_size("the column " + quote(column.name()), column.size(), count_);
    }
  }

  /// Sets the rows that `pick` takes.
  void choose(View<const std::int32_t> rows) {
    chosen_ = rows.rows() == 1 ? rows.transposed() : rows;
    for (std::int64_t i = 0; i < chosen_.rows(); ++i) {
      if (chosen_(i) >= 0 && chosen_(i) < count_) continue;
      fail("row " + std::to_string(chosen_(i)) + " is not among the table's " +
           std::to_string(count_));
    }
  }

  std::vector<double> pick(const std::string& name, const std::vector<double>& values,
                           int width) const {
    check(name, values, width);
    std::vector<double> picked;
    picked.reserve(chosen_.rows() * width);
    for (std::int64_t i = 0; i < chosen_.rows(); ++i) {
      const auto first = values.begin() + std::int64_t{chosen_(i)} * width;
      picked.insert(picked.end(), first, first + width);
    }
    return picked;
  }

  std::vector<TextColumn> pick(const std::vector<TextColumn>& columns) const {
    check(columns);
    std::vector<TextColumn> picked;
    for (const TextColumn& column : columns) {
      TextColumn& copy = picked.emplace_back(column.name());
      for (std::int64_t i = 0; i < chosen_.rows(); ++i) copy.push_back(column[chosen_(i)]);
    }
    return picked;
  }

 private:
  void check_size(const std::string& name, std::int64_t size, std::int64_t expected) const {
    if (size == expected) return;
    fail(name + " must have " + std::to_string(expected) + " entries, but has " +
         std::to_string(size));
  }
  [[noreturn]] void fail(const std::string& problem) const {
    throw Error(function_ + (": " + problem));
  }

  const char* function_;
  std::int64_t count_;
  View<const std::int32_t> chosen_;
};

}  // namespace yawbox::io::detail
