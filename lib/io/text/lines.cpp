#include "io/text/lines.hpp"

#include <algorithm>

#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io::detail {

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  if (first == std::string_view::npos) return false;
  const char c = text[first];
  const bool is_trigger = c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || c == '\r';
  return is_trigger && !parse_number(text.substr(first));
}

void fail_at(const std::string& name, std::int64_t line, const std::string& problem) {
  throw Error(name + ": line " + std::to_string(line) + ": " + problem);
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
    fail("the text is UTF-16; save it as UTF-8");
  }
  if (starts_with(text, "\xEF\xBB\xBF")) advance(3);
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    for (end_ = text.data() + zero; !at_end();) skip_line();
    fail("has a zero byte; the file is binary or damaged, but must be text");
  }
}

bool Cursor::skip_blank_lines() {
  for (; !at_end(); skip_line()) {
    const char* const start = next_;
    skip_blanks();
    if (at_line_end()) continue;
    next_ = start;
    return true;
  }
  return false;
}

}  // namespace yawbox::io::detail
