#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "io/text/lines.hpp"

namespace yawbox::io::detail {

// The syntax of a table's fields. The separator ' ' stands for any run of spaces and tabs.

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

}  // namespace yawbox::io::detail
