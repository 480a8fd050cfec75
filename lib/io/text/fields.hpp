#pragma once

#include <string>
#include <string_view>

#include "io/text/lines.hpp"

namespace yawbox::io::detail {

// The syntax of a table's fields. The separator ' ' stands for any run of spaces and tabs.

inline bool ends_field(char c, char separator) {
  return c == separator || is_line_end(c) || (separator == ' ' && c == '\t');
}

/// Among the rows a comment needs a space after its mark, since "#12" may be a name.
inline bool starts_comment(std::string_view text) {
  return starts_with(text, "#") && (text.size() == 1 || text[1] == ' ' || is_line_end(text[1]));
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
