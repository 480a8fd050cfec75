#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/lines.hpp"
#include "io/text/table_header.hpp"
#include "yawbox/io/table.hpp"

namespace yawbox::io::detail {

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
  /// The first `required` of `number_names` must be in the header.
  TableReader(Cursor cursor, const Names& number_names, std::size_t required);
  TableReader(const TableHeader& header, Names number_names, const RowRules& rules);

  /// Whether the header has that name. Throws if it has it twice.
  bool has(std::string_view name) const;

  /// About the number of rows, and never far more than the text could hold.
  std::size_t estimate_rows() const;

  void reserve_text(std::size_t rows) {
    for (TextColumn& column : text_columns_) column.reserve(rows);
  }

  /// Reads the next row, passing empty ones, comments and repeats of the header. False at the end.
  bool next();

  /// Where this row starts.
  std::int64_t line() const { return row_line_; }
  std::int64_t bytes_left() const { return static_cast<std::int64_t>(cursor_.rest().size()); }

  /// This row's values, in the order of `number_names`. They may be NaN or infinite.
  const std::vector<double>& numbers() const { return numbers_; }
  /// The other columns, up to and with this row.
  const std::vector<TextColumn>& text_columns() const { return text_columns_; }
  [[noreturn]] void fail(const std::string& problem) const {
    fail_at(cursor_.name(), row_line_, problem);
  }

  /// Call once, after the last row. Leaves out columns with neither a name nor a value.
  std::vector<TextColumn> take_text_columns();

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
  std::string_view header_line_;
  std::vector<Destination> destinations_;
  std::vector<double> numbers_;
  std::vector<TextColumn> text_columns_;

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
