#pragma once

// The parts of a `Report` as text for people, as CSV and as JSON.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "yawbox/io/file.hpp"
#include "yawbox/report.hpp"

namespace yawbox::tools {

using TextRows = std::vector<std::vector<std::string>>;

/// Lines of aligned columns: the first `left_columns` to the left, and the others to the right.
std::string align_columns(const TextRows& rows, std::size_t left_columns);

/// A real number has that many decimals, or all, and is "-" if it has no value.
std::string text_of(const ScoreTable::Cell& cell, std::optional<int> decimals = std::nullopt);
/// The first `name_columns` name a row, and are aligned to the left.
std::string text_of(const ScoreTable& table, std::size_t name_columns);

/// Those of the `columns` that it has, for the rows that have "all" in each of `whole_in`.
ScoreTable part_of(const ScoreTable& table, const std::vector<std::string>& columns,
                   const std::vector<std::string>& whole_in = {});

/// With all digits.
void write_csv(const ScoreTable& table, io::Output& output);

/// A box table that starts with the frame that has the most mistakes. With `set`, it has a column
/// `results` of that name.
void write_csv(const MistakeList& mistakes, const std::optional<std::string>& set, bool with_header,
               io::Output& output);

/// A value as indented JSON.
class Json {
 public:
  using Members = std::vector<std::pair<std::string, Json>>;

  Json(const std::string& text);
  Json(const char* text) : Json(std::string(text)) {}
  /// With all its digits; null unless it is finite.
  Json(double number);
  /// A list with an object for each row.
  Json(const ScoreTable& table);

  static Json object(const Members& members);
  static Json list(const std::vector<Json>& items);
  /// A value that is JSON already.
  static Json raw(std::string text);

  const std::string& text() const { return text_; }

 private:
  Json() = default;
  /// Adds a line to an object or a list that is open.
  void add(const std::string& item);
  Json close(char bracket);

  std::string text_;
};

}  // namespace yawbox::tools
