#pragma once

// What every parser of text is made of.

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "yawbox/detail/ascii.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
using yawbox::detail::concat;
using yawbox::detail::join;
using yawbox::detail::split;
}  // namespace yawbox::io

namespace yawbox::io::detail {

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Whether the text is only digits, padding aside.
inline bool is_count(std::string_view text) {
  text = trim(text);
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Of "#" or "//"; 0 if the text starts with neither.
inline std::size_t comment_mark_size(std::string_view text) {
  if (starts_with(text, "//")) return 2;
  return starts_with(text, "#") ? 1 : 0;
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

  /// A cursor to which the end of this line is the end of the text.
  Cursor line_alone() const {
    Cursor alone = *this;
    alone.end_ = next_ + rest_of_line().size();
    return alone;
  }

  /// Throws unless the rest is UTF-8, as a text that holds names must be.
  void require_utf8() const;

  /// Each of the files that were joined with `cat` may start with one.
  void skip_byte_order_mark() {
    if (starts_with(rest(), "\xEF\xBB\xBF")) advance(3);
  }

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
  /// The same, but it also passes comments.
  bool skip_comments();

 private:
  [[noreturn]] void fail_ahead(std::size_t offset, const std::string& problem) const;

  const char* next_;
  const char* end_;
  const std::string* name_;
  std::int64_t line_ = 1;
};

/// `std::from_chars`, but quicker for the short decimals that box files are made of. Their digits
/// and their power of ten are exact doubles, so one division rounds correctly.
YAWBOX_INLINE std::from_chars_result read_decimal(const char* first, const char* last,
                                                  double& value) {
  static constexpr double powers_of_ten[] = {1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                             1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};
  constexpr int most_digits = 17;  // the table then has every power, and `digits` cannot wrap
  constexpr std::uint64_t greatest_exact = std::uint64_t{1} << 53;  // in a double
  const int sign_size = first != last && *first == '-' ? 1 : 0;
  const char* next = first + sign_size;
  std::uint64_t digits = 0;
  const auto take_digits = [&] {
    const char* const start = next;
    for (; next != last && is_digit(*next); ++next) digits = 10 * digits + (*next - '0');
    return next - start;
  };
  const auto whole = take_digits();
  const bool has_point = next != last && *next == '.';
  if (has_point) ++next;
  const auto decimals = take_digits();

  const bool has_exponent = next != last && (*next == 'e' || *next == 'E');
  if (whole == 0 || whole + decimals > most_digits || digits > greatest_exact || has_exponent) {
    return std::from_chars(first, last, value);
  }
  value = static_cast<double>(digits) / powers_of_ten[decimals] * (1 - 2 * sign_size);
  return {next, std::errc()};
}

/// `parse_number`, for the loops that do little else.
YAWBOX_INLINE std::optional<double> read_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  double value = 0;
  const auto result = read_decimal(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

}  // namespace yawbox::io::detail
