#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "yawbox/ascii.hpp"

namespace yawbox::io::detail {

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

/// Whether a spreadsheet would run the text as a formula, once leading apostrophes are gone.
bool looks_like_formula(std::string_view text);

[[noreturn]] void fail_at(const std::string& name, std::int64_t line, const std::string& problem);

/// Why `text`, the value of `what`, is not a finite number.
std::string number_problem(std::string_view what, std::string_view text);

/// A place in a text, and its line number. Lines end in LF, CRLF or CR. The text and its name must
/// outlive the cursor.
class Cursor {
 public:
  /// Passes a UTF-8 byte-order mark. Throws for UTF-16 and binary data.
  Cursor(std::string_view text, const std::string& name);

  const std::string& name() const { return *name_; }
  std::int64_t line() const { return line_; }
  [[noreturn]] void fail(const std::string& problem) const { fail_at(*name_, line_, problem); }

  std::string_view rest() const { return {next_, static_cast<std::size_t>(end_ - next_)}; }
  std::string_view rest_of_line() const { return Cursor(*this).take_until(is_line_end); }
  bool at_end() const { return next_ == end_; }
  /// The end of the text reads as a line end.
  char peek() const { return at_end() ? '\n' : *next_; }
  bool at_line_end() const { return is_line_end(peek()); }

  /// Moves within the line.
  void advance(std::size_t count = 1) { next_ += count; }

  /// The characters before the first that `stops`, which must hold for line ends.
  template <class Stops>
  std::string_view take_until(const Stops& stops) {
    const char* const first = next_;
    const char* last = first;
    while (last != end_ && !stops(*last)) ++last;
    next_ = last;
    return {first, static_cast<std::size_t>(last - first)};
  }

  void skip_blanks() {
    take_until([](char c) { return !is_blank(c); });
  }

  /// The next run of characters other than blanks; empty at the end of the line.
  std::string_view take_word() {
    skip_blanks();
    return take_until([](char c) { return is_blank(c) || is_line_end(c); });
  }

  /// Moves to the start of the next line.
  void skip_line() {
    take_until(is_line_end);
    if (at_end()) return;
    if (*next_++ == '\r' && !at_end() && *next_ == '\n') ++next_;
    ++line_;
  }

  /// Moves to the start of the next line that is not blank. False if there is none.
  bool skip_blank_lines();

 private:
  const char* next_;
  const char* end_;
  const std::string* name_;
  std::int64_t line_ = 1;
};

}  // namespace yawbox::io::detail
