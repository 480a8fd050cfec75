#include "yawbox/io/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

namespace yawbox::io {
namespace {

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

std::optional<double> parse_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  double value = 0;
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

Digits::Digits(double value) : size_(write_shortest(value, chars_, std::end(chars_))) {}
Digits::Digits(float value) : size_(write_shortest(value, chars_, std::end(chars_))) {}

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

}  // namespace yawbox::io
