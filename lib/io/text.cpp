#include "io/text.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>

namespace yawbox::io {
namespace {

/// Most of a table's numbers have a few decimals, and integers print several times faster. Returns
/// 0 for any other number. Up to 15 digits, no shorter text reads back the same.
std::size_t write_short_decimal(double value, char* first, char* last) {
  constexpr std::int64_t scale = 10'000;
  constexpr double greatest = 1e11;
  if (!(std::abs(value) < greatest) || value == 0) return 0;
  const auto steps = static_cast<std::int64_t>(
      std::abs(value) * scale + 0.5);  // NOLINT(bugprone-incorrect-roundings): checked below
  if (static_cast<double>(steps) / scale != std::abs(value)) return 0;
  char* next = first;
  if (value < 0) *next++ = '-';
  next = std::to_chars(next, last, steps / scale).ptr;
  // All four decimals are written and the zeros then dropped, which needs no branch.
  *next = '.';
  int size = 0;
  for (int place = 1, unit = scale / 10, rest = static_cast<int>(steps % scale); place <= 4;
       ++place, unit /= 10) {
    size = rest % (10 * unit) != 0 ? place + 1 : size;
    next[place] = static_cast<char>('0' + rest / unit % 10);
  }
  next += size;
  return next - first;
}

template <class T>
std::size_t write_shortest(T value, char* first, char* last) {
  // Left to itself, to_chars writes an easting of 500000 as 5e+05.
  constexpr T least_plain = T(1e-5);  // below this, the zeros are hard to count
  constexpr T most_plain = T(1e15);   // above this, a double soon runs out of exact digits
  const T size = std::abs(value);
  const bool is_plain = size == 0 || (size >= least_plain && size < most_plain);
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  return std::to_chars(first, last, value, format).ptr - first;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) { return detail::read_number(text); }

Digits::Digits(double value) : size_(write_short_decimal(value, chars_, std::end(chars_))) {
  if (size_ == 0) size_ = write_shortest(value, chars_, std::end(chars_));
}
Digits::Digits(float value) : size_(write_shortest(value, chars_, std::end(chars_))) {}

std::string json_text(std::string_view text) {
  std::string json = "\"";
  constexpr std::string_view specials = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  constexpr std::string_view hex = "0123456789ABCDEF";
  std::string valid(text);  // a file's name may be any bytes
  for (std::size_t at = 0; (at = find_invalid_utf8(valid)) != std::string::npos;)
    valid.replace(at, 1, "\uFFFD");
  for (const char c : valid) {
    if (const std::size_t special = specials.find(c); special != std::string_view::npos) {
      json += {'\\', letters[special]};
    } else if (static_cast<unsigned char>(c) < ' ') {
      json += {'\\', 'u', '0', '0', hex[c / 16], hex[c % 16]};
    } else {
      json += c;
    }
  }
  return json + '"';
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;  // bytes; the message then fits a line or two
  std::size_t size = std::min(text.size(), longest);
  const auto continues_character = [](char c) { return (c & 0xC0) == 0x80; };
  while (size > 0 && size < text.size() && continues_character(text[size])) --size;

  std::string shown(text.substr(0, size));
  for (char& c : shown) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7F') c = ' ';
  }
  // Pasted from a web page, it looks exactly like the separator that it is not.
  constexpr std::string_view no_break_space = "\u00A0";
  for (std::size_t at = 0; (at = shown.find(no_break_space, at)) != std::string::npos;) {
    shown.replace(at, no_break_space.size(), "<no-break space>");
  }
  return '"' + shown + (size < text.size() ? "...\"" : "\"");
}

std::size_t find_invalid_utf8(std::string_view text) {
  const auto byte = [text](std::size_t at) {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
  };
  for (std::size_t at = 0; at < text.size();) {
    std::uint64_t block[4];
    if (text.size() - at >= sizeof block) {  // nearly all text is ASCII
      std::memcpy(block, text.data() + at, sizeof block);
      if (((block[0] | block[1] | block[2] | block[3]) & 0x8080808080808080) == 0) {
        at += sizeof block;
        continue;
      }
    }
    const int lead = byte(at);
    if (lead >= 0x80 && (lead < 0xC2 || lead > 0xF4)) return at;
    const std::size_t size = 1 + (lead >= 0xC2) + (lead >= 0xE0) + (lead >= 0xF0);
    for (std::size_t k = 1; k < size; ++k) {
      if ((byte(at + k) & 0xC0) != 0x80) return at;
    }
    // These second bytes make an overlong form, a surrogate, or a code beyond Unicode.
    const int next = byte(at + 1);
    if ((lead == 0xE0 && next < 0xA0) || (lead == 0xED && next > 0x9F) ||
        (lead == 0xF0 && next < 0x90) || (lead == 0xF4 && next > 0x8F)) {
      return at;
    }
    at += size;
  }
  return std::string_view::npos;
}

namespace detail {
bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  if (first == std::string_view::npos) return false;
  const char c = text[first];
  const bool is_trigger = c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || c == '\r';
  return is_trigger && !parse_number(text.substr(first));
}

void fail_at(const std::string& name, std::int64_t line, const std::string& problem) {
  throw Error::bad_file(name, concat("line ", line, ": ", problem));
}

std::string number_problem(std::string_view what, std::string_view text) {
  if (text.empty()) return std::string(what) + " is empty, but must be a number";
  const std::string start = std::string(what) + " is " + quote(text);
  if (parse_number(text)) return start + ", but must be finite";
  if (std::any_of(text.begin(), text.end(), [](char c) { return (c & 0x80) != 0; })) {
    return start + ", not a number; write it with ASCII digits and signs, and no spaces";
  }
  if (text.find(',') != std::string_view::npos) {
    return start + ", not a number; write it with a decimal point and no thousands separator";
  }
  return start + ", not a number";
}

Cursor::Cursor(std::string_view text, const std::string& name)
    : next_(text.data()), end_(text.data() + text.size()), name_(&name) {
  if (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF")) {
    fail(concat("the text is UTF-16; give ", Error::mention("encoding", "UTF-16"),
                ", or save it as UTF-8"));
  }
  skip_byte_order_mark();
  if (const std::size_t zero = rest().find('\0'); zero != std::string_view::npos) {
    fail_ahead(zero, "has a zero byte; the file is binary or damaged, or needs " +
                         Error::mention("encoding"));
  }
}

void Cursor::fail_ahead(std::size_t offset, const std::string& problem) const {
  Cursor cursor = *this;
  for (cursor.end_ = next_ + offset; !cursor.at_end();) cursor.skip_line();
  cursor.fail(problem);
}

void Cursor::require_utf8() const {
  if (const std::size_t offset = find_invalid_utf8(rest()); offset != std::string_view::npos) {
    fail_ahead(offset, "the text is not UTF-8; name its encoding, as in " +
                           Error::mention("encoding", "CP1252"));
  }
}

bool Cursor::skip_comments() {
  for (; skip_blank_lines(); skip_line()) {
    if (comment_mark_size(Cursor(*this).take_word()) == 0) return true;
  }
  return false;
}

bool Cursor::skip_blank_lines() {
  for (; !at_end(); skip_line()) {
    skip_byte_order_mark();
    const char* const start = next_;
    skip_blanks();
    if (at_line_end()) continue;
    next_ = start;
    return true;
  }
  return false;
}

}  // namespace detail

}  // namespace yawbox::io
