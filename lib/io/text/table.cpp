#include "yawbox/io/table.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iterator>

#include "io/text/lines.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace {

/// Rewrites a decimal number so that equal values are equal texts, and leaves other text alone.
/// It works on the digits, as a timestamp in nanoseconds has more of them than a double.
void normalise_number(std::string& text) {
  const auto value = parse_number(text);
  if (!value || !std::isfinite(*value)) return;
  if (text.find_first_of("eE") != std::string::npos || *value == 0) {
    text = Digits(*value == 0 ? 0.0 : *value).view();
    return;
  }
  if (text.find('.') != std::string::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.back() == '.') text.pop_back();
  }
  text.erase(0, text.find_first_not_of("+-0"));
  if (text.front() == '.') text.insert(0, 1, '0');
  if (*value < 0) text.insert(0, 1, '-');
}

/// The same for each part of a name that was joined, such as 0001/000008.
void normalise_parts(std::string& text) {
  if (text.find('/') == std::string::npos) return normalise_number(text);
  std::string whole;
  for (std::size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
    end = std::min(text.find('/', begin), text.size());
    std::string part = text.substr(begin, end - begin);
    normalise_number(part);
    whole.append(begin == 0 ? "" : "/").append(part);
  }
  text = whole;
}

bool needs_quotes(std::string_view text) {
  if (text.empty()) return false;
  // A spreadsheet may split at semicolons or tabs, and so expose a formula that follows one.
  const auto is_special = [](char c) {
    return c == ',' || c == ';' || c == '\t' || c == '"' || detail::is_line_end(c);
  };
  return text.front() == ' ' || text.back() == ' ' || detail::comment_mark_size(text) > 0 ||
         std::any_of(text.begin(), text.end(), is_special);
}

}  // namespace

const TextColumn* find_column(const std::vector<TextColumn>& columns, std::string_view name) {
  for (const TextColumn& column : columns) {
    if (equal_ignoring_case(column.name(), name)) return &column;
  }
  return nullptr;
}

std::int32_t Categories::id(std::string_view text) {
  key_ = text;
  constexpr std::string_view no_break_space = "\u00A0";
  for (std::size_t at = 0; (at = key_.find(no_break_space, at)) != std::string::npos;) {
    key_.replace(at, no_break_space.size(), " ");
  }
  normalise_parts(key_);
  if (ignore_case_) std::transform(key_.begin(), key_.end(), key_.begin(), to_lower);
  const auto [entry, is_new] = ids_.try_emplace(key_, static_cast<std::int32_t>(names_.size()));
  if (is_new) names_.emplace_back(text);
  return entry->second;
}

std::vector<std::int32_t> Categories::ids(const TextColumn& column) {
  // A column repeats a few spellings, or one at a time. Remembering them spares normalising each.
  struct Spelling {
    std::string_view text;
    std::int32_t id = -1;
  };
  constexpr std::size_t slots = 251;  // a prime, to spread the hash, and well above a set's classes
  std::array<Spelling, slots> recent;
  std::vector<std::int32_t> result;
  result.reserve(column.size());
  for (std::int64_t row = 0; row < column.size(); ++row) {
    const std::string_view text = column[row];
    const std::size_t hash =
        text.empty() ? 0 : text.size() + 7UL * text.front() + 64UL * text.back();
    Spelling& known = recent[hash % recent.size()];
    if (known.id < 0 || known.text != text) known = {text, id(text)};
    result.push_back(known.id);
  }
  return result;
}

CsvWriter& CsvWriter::field(std::string_view bytes) {
  row_ += bytes;
  row_ += ',';
  return *this;
}

CsvWriter& CsvWriter::text(std::string_view value) {
  const bool is_quoted = needs_quotes(value);
  if (is_quoted) row_ += '"';
  if (detail::looks_like_formula(value)) row_ += '\'';
  if (!is_quoted) return field(value);
  for (const char c : value) row_.append(c == '"' ? 2 : 1, c);
  return field("\"");
}

CsvWriter& CsvWriter::number(double value) { return field(Digits(value).view()); }
CsvWriter& CsvWriter::number(float value) { return field(Digits(value).view()); }

CsvWriter& CsvWriter::integer(std::int64_t value) {
  char digits[24];
  const char* const end = std::to_chars(digits, std::end(digits), value).ptr;
  return field({digits, static_cast<std::size_t>(end - digits)});
}

void CsvWriter::end_row() {
  if (!row_.empty()) row_.pop_back();
  row_ += '\n';
  output_.write(row_);
  row_.clear();
}

}  // namespace yawbox::io
