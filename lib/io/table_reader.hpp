#pragma once

// The syntax of text tables: their fields, their header and their rows.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text.hpp"
#include "yawbox/io/table.hpp"

namespace yawbox::io::detail {

// The separator ' ' stands for any run of spaces and tabs.

inline bool ends_field(char c, char separator) {
  return c == separator || is_line_end(c) || (separator == ' ' && c == '\t');
}

/// In the order in which they are tried.
inline constexpr char separators[] = {',', ';', '\t', '|', ' '};

/// Undoes `CsvWriter::text`'s guard against formulas.
inline std::string_view without_guard(std::string_view text) {
  const bool is_guarded = !text.empty() && text.front() == '\'' && looks_like_formula(text);
  return is_guarded ? text.substr(1) : text;
}

inline std::string with_decimal_point(std::string_view number) {
  std::string text(number);
  std::replace(text.begin(), text.end(), ',', '.');
  return text;
}

/// Passes the blanks that may surround a field.
inline void skip_padding(Cursor& cursor, char separator) {
  cursor.take_until([separator](char c) { return c != ' ' && (c != '\t' || separator == '\t'); });
}

/// Moves from the end of a field to the next one. False at the end of the row.
inline bool skip_separator(Cursor& cursor, char separator) {
  if (separator == ' ') cursor.skip_blanks();
  if (cursor.at_line_end()) return false;
  if (separator != ' ') cursor.advance();
  return true;
}

/// The field at the cursor without its padding or quotes. The result may point into `scratch`.
std::string_view take_field(Cursor& cursor, char separator, std::string& scratch);

using Names = std::vector<std::string_view>;

struct TableHeader {
  bool is_absent() const { return line.empty(); }

  /// Where there is no header, the columns' numbers from "1".
  std::vector<std::string> names;
  char separator;
  std::string_view line;
  /// At the header, or at the first row if there is none.
  Cursor start;
  /// At the line after the header.
  Cursor rows;
};

/// Those of the required columns that a line with these fields would not name.
using Lacking = std::function<Names(const std::vector<std::string>& fields)>;

/// The header is the last line above the first row of data that names the required columns, and
/// the separator is the one under which it does. It is absent if only comments precede the data.
TableHeader find_header(Cursor cursor, const Names& required, const Lacking& lacking);

/// For a table without a header, whose first row is at the cursor.
TableHeader header_of_numbers(const Cursor& row);

/// For a table that cannot do without a header, and starts at the cursor.
[[noreturn]] void fail_without_header(const Cursor& cursor, const Names& required,
                                      const std::string& advice = {});

struct RowRules {
  /// From this one on, a number may be left empty, and is then NaN.
  std::size_t first_optional = SIZE_MAX;
  /// The first column is free text, which may start with "#".
  bool starts_with_name = false;
};

/// Reads a text table row by row: the columns that the caller names as numbers, and all others as
/// text.
class TableReader {
 public:
  TableReader(const TableHeader& header, Names number_names, const RowRules& rules);

  /// Whether the header has that name. Throws if it has it twice.
  bool has(std::string_view name) const;

  /// About the number of rows, and never far more than the text could hold.
  std::size_t estimate_rows() const;

  void reserve_text(std::size_t rows) {
    for (TableColumn& column : text_columns_) column.reserve(rows);
  }

  /// Reads the next row, passing empty ones, comments and repeats of the header. False at the end.
  bool next();

  /// Where this row starts.
  std::int64_t line() const { return row_line_; }
  std::int64_t bytes_left() const { return static_cast<std::int64_t>(cursor_.rest().size()); }

  /// This row's values, in the order of `number_names`. They may be NaN or infinite.
  const std::vector<double>& numbers() const { return numbers_; }
  [[noreturn]] void fail(const std::string& problem) const {
    fail_at(cursor_.name(), row_line_, problem);
  }

  /// Call once, after the last row. Leaves out columns with neither a name nor a value.
  TableColumns take_text_columns();

 private:
  /// Where a column's fields go: an index into `numbers_` or into `text_columns_`.
  struct Destination {
    bool is_number;
    std::size_t index;
  };

  bool is_at_row() const;
  bool is_at_comment();
  void read_row();
  double read_number(std::size_t index);
  double parse_field(std::size_t index, std::string_view field);
  void note_decimal_mark(std::string_view field);
  [[noreturn]] void fail_field_count() const;

  Cursor cursor_;
  Cursor row_start_;
  std::int64_t row_line_ = 0;
  char separator_;
  RowRules rules_;
  std::string scratch_;

  std::vector<std::string_view> number_names_;
  std::vector<std::string> header_;
  /// A copy, since the text before the row that is being read may have been freed.
  std::string header_line_;
  std::vector<Destination> destinations_;
  std::vector<double> numbers_;
  TableColumns text_columns_;

  std::int64_t rows_ = 0;
  /// The lines that are like rows but start with "#", and the first of them.
  std::int64_t marked_rows_ = 0;
  std::int64_t marked_line_ = 0;

  /// '.' or ',', once a number has shown it.
  char decimal_mark_ = 0;
  /// The error to end with, as long as every comma so far could also mark thousands.
  std::string comma_doubt_;
  std::int64_t comma_line_ = 0;
};

}  // namespace yawbox::io::detail
