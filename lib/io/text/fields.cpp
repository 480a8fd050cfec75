#include "io/text/fields.hpp"

namespace yawbox::io::detail {
namespace {

/// Reads from an opening quote to its closing one. A quote inside is written twice.
void take_quoted(Cursor& cursor, std::string& text) {
  const std::int64_t first_line = cursor.line();
  text.clear();
  cursor.advance();
  for (;;) {
    text += cursor.take_until([](char c) { return c == '"' || is_line_end(c); });
    if (cursor.at_end()) fail_at(cursor.name(), first_line, "a quote is never closed");
    if (cursor.at_line_end()) {
      cursor.skip_line();
      text += '\n';
      continue;
    }
    cursor.advance();
    if (cursor.peek() != '"') return;
    cursor.advance();
    text += '"';
  }
}

}  // namespace

std::string_view take_field(Cursor& cursor, char separator, std::string& scratch) {
  skip_padding(cursor, separator);
  if (cursor.peek() != '"') {
    auto field = cursor.take_until([separator](char c) { return ends_field(c, separator); });
    while (!field.empty() && is_blank(field.back())) field.remove_suffix(1);
    return field;
  }
  const std::int64_t first_line = cursor.line();
  take_quoted(cursor, scratch);
  if (separator != ' ') skip_padding(cursor, separator);
  if (!ends_field(cursor.peek(), separator)) {
    fail_at(cursor.name(), first_line,
            "a quoted field goes on after its closing quote; write a quote "
            "inside a field twice");
  }
  return scratch;
}

}  // namespace yawbox::io::detail
