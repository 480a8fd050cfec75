#pragma once

// What every parser of text is made of.

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "yawbox/detail/ascii.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"
#include "yawbox/view.hpp"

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

/// Ten to some power, and its reciprocal, which is a little above `scaled * 2^exponent`.
struct PowerOfTen {
  std::int64_t value;
  std::uint64_t scaled;
  int exponent;
};

inline constexpr auto powers_of_ten = [] {
  std::array<PowerOfTen, 19> powers{};
  std::uint64_t power = 1;
  for (PowerOfTen& own : powers) {
    const int exponent = __builtin_clzll(power) - 126;
    own = {static_cast<std::int64_t>(power),
           static_cast<std::uint64_t>((__uint128_t{1} << -exponent) / power), exponent};
    power *= 10;
  }
  return powers;
}();

/// The double nearest to `digits / power`, as Eisel and Lemire find it. 0 if it is too near a tie.
YAWBOX_INLINE double nearest_quotient(std::uint64_t digits, const PowerOfTen& power) {
  const int shift = __builtin_clzll(digits);
  // It has 62 bits or more, of which a double keeps 53, and is short by less than 2.
  const auto product =
      static_cast<std::uint64_t>(__uint128_t{digits << shift} * power.scaled >> 64);
  if ((product + 1) % 256 <= 1) return 0;
  const std::uint64_t scale = std::uint64_t{1023U + power.exponent + 64 - shift} << 52;
  return static_cast<double>(static_cast<std::int64_t>(product)) *
         yawbox::detail::read<double>(&scale);
}

/// Appends the last `count` of the eight characters before `end` to `digits`, if all are digits.
YAWBOX_INLINE bool append_digits(const char* end, std::ptrdiff_t count, std::uint64_t& digits) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::uint64_t bytes = yawbox::detail::read<std::uint64_t>(end - 8) ^ '0' * each_byte;
  bytes &= UINT64_MAX << 8 * (8 - count);
  if (((bytes | (bytes + 0x76 * each_byte)) & 0x80 * each_byte) != 0) return false;
  // Neighbours join to numbers of two digits, of four, and of eight.
  bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF00FF00FF00FF;
  bytes = (bytes * 100 + (bytes >> 16)) & 0x0000FFFF0000FFFF;
  digits = digits * powers_of_ten[count].value + ((bytes * 10'000 + (bytes >> 32)) & 0xFFFFFFFF);
  return true;
}

/// `std::from_chars`, but quicker for plain decimals whose digits fit 64 bits.
YAWBOX_INLINE std::from_chars_result read_decimal(const char* first, const char* last,
                                                  double& value) {
  constexpr int most_digits = 19;
  constexpr int most_exact_digits = 15;  // in a double, so that one division rounds correctly
  const int sign_size = first != last && *first == '-' ? 1 : 0;
  const char* next = first + sign_size;
  std::uint64_t digits = 0;
  const auto take_digits = [&] {
    for (; next != last && is_digit(*next); ++next) digits = 10 * digits + (*next - '0');
  };
  take_digits();
  const auto whole = next - first - sign_size;
  if (next != last && *next == '.') ++next;
  const char* const fraction = next;
  while (last - next > 8 && append_digits(next + 8, 8, digits)) next += 8;
  // Where the number is all of the text, its tail needs no loop, whose end would be mispredicted.
  if (next != fraction && last - next <= 8 && append_digits(last, last - next, digits)) next = last;
  take_digits();
  const auto decimals = next - fraction;

  const bool has_exponent = next != last && (*next == 'e' || *next == 'E');
  if (whole == 0 || whole + decimals > most_digits || has_exponent)
    return std::from_chars(first, last, value);
  double size = 0;
  if (whole + decimals <= most_exact_digits || digits == 0) {
    size = static_cast<double>(static_cast<std::int64_t>(digits)) /
           static_cast<double>(powers_of_ten[decimals].value);
  } else if (size = nearest_quotient(digits, powers_of_ten[decimals]); size == 0) {
    return std::from_chars(first, last, value);
  }
  value = size * (1 - 2 * sign_size);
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
