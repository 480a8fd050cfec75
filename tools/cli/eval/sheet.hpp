#pragma once

// A table of scores, which can be written for people, as CSV or as JSON.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/eval/json_writer.hpp"
#include "yawbox/io/file.hpp"

namespace yawbox::tools {

/// Empty, a text or a number.
struct Cell {
  Cell() = default;
  Cell(std::string name) : text(std::move(name)) {}
  Cell(const char* name) : text(name) {}
  Cell(std::int64_t count) : Cell(static_cast<double>(count), 0) {}
  /// People see `decimals` of it, and programs all. NaN is no value.
  Cell(std::optional<double> value, int decimals);

  std::string text;
  std::optional<double> number;
  bool is_numeric = false;  ///< even if it has no value
};

/// A number of which people see all digits too, such as a threshold.
Cell exact(double value);

struct Sheet {
  std::vector<std::string> columns;
  /// The first so many columns name a row.
  std::size_t name_columns = 1;
  /// A short row ends in empty cells.
  std::vector<std::vector<Cell>> rows{};

  void write_table(io::Output& output) const;
  void write_csv(io::Output& output) const;
  /// A list with an object for each row.
  void write_json(JsonWriter& json) const;
};

using TextRows = std::vector<std::vector<std::string>>;

/// Lines of aligned columns: the first `left_columns` to the left, and the others to the right.
std::string align_columns(const TextRows& rows, std::size_t left_columns);

}  // namespace yawbox::tools
