#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "yawbox/io/file.hpp"

namespace yawbox::io {

/// The most columns that a text table may have.
inline constexpr std::size_t max_columns = 4096;

/// A named column of texts, packed into one block.
class TextColumn {
 public:
  explicit TextColumn(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  void rename(std::string name) { name_ = std::move(name); }

  std::int64_t size() const { return static_cast<std::int64_t>(ends_.size()); }

  /// Valid until the next `push_back`.
  std::string_view operator[](std::int64_t row) const {
    const std::size_t begin = row == 0 ? 0 : ends_[row - 1];
    return {chars_.data() + begin, ends_[row] - begin};
  }

  /// Makes room for that many short texts.
  void reserve(std::size_t rows) {
    chars_.reserve(8 * rows);
    ends_.reserve(rows);
  }

  void push_back(std::string_view text) {
    chars_ += text;
    ends_.push_back(chars_.size());
  }

 private:
  std::string name_;
  std::string chars_;
  std::vector<std::size_t> ends_;
};

/// The first column of that name in any letter case, or null.
YAWBOX_API const TextColumn* find_column(const std::vector<TextColumn>& columns,
                                         std::string_view name);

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
  std::vector<std::int32_t> ids(const TextColumn& column);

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
  void end_row();

 private:
  CsvWriter& field(std::string_view bytes);

  Output& output_;
  std::string row_;
};

}  // namespace yawbox::io
