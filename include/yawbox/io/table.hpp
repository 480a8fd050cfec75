#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "yawbox/column.hpp"
#include "yawbox/io/file.hpp"

namespace yawbox::io {

/// The most columns that a text table may have.
inline constexpr std::size_t max_columns = 4096;

/// A named column of a table, of numbers or of text. One from a text file keeps each value's
/// spelling, so that `1.50` and `000008` are printed as they were.
class YAWBOX_API TableColumn {
 public:
  explicit TableColumn(std::string name = {}) : name_(std::move(name)) {}
  /// One number a row, as a binary file stores them.
  TableColumn(std::string name, Column numbers);

  const std::string& name() const { return name_; }
  void rename(std::string name) { name_ = std::move(name); }
  std::int64_t size() const {
    return stored_ ? stored_->rows() : static_cast<std::int64_t>(ends_.size());
  }

  /// All values, or nothing for a column of text. Spelled numbers come as int64 if all are whole,
  /// and otherwise as float64 with NaN for an empty cell. Digits with a leading zero, and whole
  /// numbers that neither type holds exactly, are text. So is a `frame` or `label` with a fraction.
  std::optional<Column> numbers() const;
  /// NaN if the row holds none.
  double number(std::int64_t row) const;
  /// As it is printed. A NaN that was not spelled is empty.
  std::string text(std::int64_t row) const;

  /// Whether it holds spellings, as the labels, the frames and all columns of a text table do.
  bool is_spelled() const { return !stored_; }
  /// Gives each number the spelling of `text`.
  void spell_out();
  /// `text` without a copy, for a column that `is_spelled`. Valid until the column changes.
  std::string_view operator[](std::int64_t row) const {
    if (stored_) fail_unspelled();
    const std::size_t begin = row == 0 ? 0 : ends_[row - 1];
    return {chars_.data() + begin, ends_[row] - begin};
  }

  /// Makes room for that many short texts.
  void reserve(std::size_t rows) {
    chars_.reserve(8 * rows);
    ends_.reserve(rows);
  }
  void push_back(std::string_view text) {
    if (stored_) spell_out();
    chars_ += text;
    if (chars_.size() > UINT32_MAX) fail_full();
    ends_.push_back(static_cast<std::uint32_t>(chars_.size()));
  }

  /// The given rows, in the given order.
  TableColumn select(View<const std::int32_t> rows) const;

 private:
  [[noreturn]] void fail_unspelled() const;
  [[noreturn]] void fail_full() const;

  std::string name_;
  /// Either this, or the spellings packed into one block.
  std::optional<Column> stored_;
  std::string chars_;
  std::vector<std::uint32_t> ends_;
};

using TableColumns = std::vector<TableColumn>;

/// The first column of that name in any letter case, or null.
YAWBOX_API const TableColumn* find_column(const TableColumns& columns, std::string_view name);

/// Gives texts the ids 0, 1, 2, ... in order of first appearance, as the library's `labels` and
/// `batch` arguments take them. Numbers of equal value (8, 8.0, 000008) share an id. Use one object
/// for all tables whose ids must agree.
class YAWBOX_API Categories {
 public:
  /// "Car" and "car" are one class.
  static Categories for_labels() { return Categories(true); }
  /// Frames may be named by tokens, where letter case matters.
  static Categories for_frames() { return Categories(false); }

  std::int32_t id(std::string_view text);
  std::vector<std::int32_t> ids(const TableColumn& column);

  /// The first spelling of each id.
  const std::vector<std::string>& names() const { return names_; }

 private:
  explicit Categories(bool ignore_case) : ignore_case_(ignore_case) {}

  bool ignore_case_;
  std::string key_;
  std::unordered_map<std::string, std::int32_t> ids_;
  std::vector<std::string> names_;
};

/// Writes CSV a field at a time, with numbers in round-trip digits.
class YAWBOX_API CsvWriter {
 public:
  explicit CsvWriter(Output& output) : output_(output) {}

  /// Quotes the text where needed. If a spreadsheet would run it as a formula, an apostrophe goes
  /// before it, which the table readers take off again.
  CsvWriter& text(std::string_view value);
  CsvWriter& number(double value);
  CsvWriter& number(float value);
  CsvWriter& integer(std::int64_t value);
  /// A row's value, as `TableColumn::text` gives it.
  CsvWriter& cell(const TableColumn& column, std::int64_t row);
  /// Writes the row, perhaps several times.
  void end_row(std::int64_t times = 1);

 private:
  CsvWriter& field(std::string_view bytes);

  Output& output_;
  std::string row_;
};

}  // namespace yawbox::io
