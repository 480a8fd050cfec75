#include "io/text/lines.hpp"

#include <algorithm>
#include <cstring>

#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io::detail {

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
    at += size;
  }
  return std::string_view::npos;
}

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  if (first == std::string_view::npos) return false;
  const char c = text[first];
  const bool is_trigger = c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || c == '\r';
  return is_trigger && !parse_number(text.substr(first));
}

void fail_at(const std::string& name, std::int64_t line, const std::string& problem) {
  throw Error::bad_file(name, "line " + std::to_string(line) + ": " + problem);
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
    fail("the text is UTF-16; give --encoding UTF-16, or save it as UTF-8");
  }
  skip_byte_order_mark();
  if (const std::size_t zero = rest().find('\0'); zero != std::string_view::npos) {
    fail_ahead(zero, "has a zero byte; the file is binary or damaged, or needs --encoding");
  }
}

void Cursor::fail_ahead(std::size_t offset, const std::string& problem) const {
  Cursor cursor = *this;
  for (cursor.end_ = next_ + offset; !cursor.at_end();) cursor.skip_line();
  cursor.fail(problem);
}

void Cursor::require_utf8() const {
  if (const std::size_t offset = find_invalid_utf8(rest()); offset != std::string_view::npos) {
    fail_ahead(offset, "the text is not UTF-8; name its encoding, as in --encoding CP1252");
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

}  // namespace yawbox::io::detail
