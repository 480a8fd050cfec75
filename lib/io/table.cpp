#include "yawbox/io/table.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iterator>

#include "io/columns.hpp"
#include "io/text.hpp"

namespace yawbox::io {
namespace {

using std::int64_t;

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
  std::vector<std::string> parts;
  for (const std::string_view part : split(text, '/')) normalise_number(parts.emplace_back(part));
  text = join(parts, "/");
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

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

/// As the frame 000008 has.
bool has_leading_zero(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && detail::is_count(text.substr(1, 1));
}

std::optional<Column> as_integers(const TableColumn& spelled) {
  std::vector<int64_t> values;
  for (int64_t row = 0; row < spelled.size(); ++row) {
    const std::optional<int64_t> value = parse_integer(spelled[row]);
    if (!value || has_leading_zero(spelled[row])) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

std::optional<Column> as_reals(const TableColumn& spelled) {
  constexpr double greatest_exact = 0x1p53;
  std::vector<double> values;
  bool has_number = false;
  for (int64_t row = 0; row < spelled.size(); ++row) {
    const std::string_view text = spelled[row] == "NA" ? "" : spelled[row];
    const std::optional<double> value = text.empty() ? NAN : parse_number(text);
    if (!value || has_leading_zero(text)) return std::nullopt;
    if (std::abs(*value) >= greatest_exact && detail::is_count(text.substr(1))) return std::nullopt;
    has_number |= !text.empty();
    values.push_back(*value);
  }
  return has_number ? std::optional<Column>(values) : std::nullopt;
}

/// Returns `call(value)` for a row's number, in its own type.
template <class Call>
auto with_value(const Column& column, int64_t row, const Call& call) {
  return with_value_type(column.type(), [&](auto zero) {
    return call(yawbox::detail::read<decltype(zero)>(column.bytes() + row * sizeof zero));
  });
}

}  // namespace

TableColumn::TableColumn(std::string name, Column numbers)
    : name_(std::move(name)), stored_(std::move(numbers)) {
  if (stored_->width() != 1)
    throw Error(concat("TableColumn: ", quote(name_), " must have one value a row"));
}

std::optional<Column> TableColumn::numbers() const {
  if (stored_ || size() == 0) return stored_;
  if (std::optional<Column> integers = as_integers(*this)) return integers;
  return detail::holds_names(*this) ? std::nullopt : as_reals(*this);
}

double TableColumn::number(int64_t row) const {
  if (!stored_) return parse_number((*this)[row]).value_or(NAN);
  return with_value(*stored_, row, [](auto value) { return static_cast<double>(value); });
}

std::string TableColumn::text(int64_t row) const {
  if (!stored_) return std::string((*this)[row]);
  return with_value(*stored_, row, [](auto value) {
    if constexpr (std::is_integral_v<decltype(value)>) {
      return std::to_string(value);
    } else {
      return std::isnan(value) ? std::string() : Digits(value).string();
    }
  });
}

void TableColumn::spell_out() {
  if (!stored_) return;
  TableColumn spelled(name_);
  for (int64_t row = 0; row < size(); ++row) spelled.push_back(text(row));
  *this = std::move(spelled);
}

void TableColumn::fail_unspelled() const {
  throw Error(
      concat("TableColumn: ", quote(name_), " holds numbers; call number, text or spell_out"));
}

void TableColumn::fail_full() const {
  throw Error(concat("the column ", quote(name_), " is past the limit of 4 GiB"));
}

TableColumn TableColumn::select(View<const std::int32_t> rows) const {
  rows = detail::TableShape("select", size()).check_rows(rows);
  if (stored_) return {name_, stored_->select(rows)};
  TableColumn selected(name_);
  for (int64_t i = 0; i < rows.rows(); ++i) selected.push_back((*this)[rows(i)]);
  return selected;
}

const TableColumn* find_column(const TableColumns& columns, std::string_view name) {
  for (const TableColumn& column : columns) {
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

std::vector<std::int32_t> Categories::ids(const TableColumn& column) {
  if (!column.is_spelled()) {
    TableColumn spelled = column;
    spelled.spell_out();
    return ids(spelled);
  }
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
  for (std::size_t mark = 0; (mark = value.find('"')) != std::string_view::npos;
       value.remove_prefix(mark + 1))
    row_.append(value.substr(0, mark + 1)) += '"';
  row_ += value;
  return field("\"");
}

CsvWriter& CsvWriter::number(double value) { return field(Digits(value).view()); }
CsvWriter& CsvWriter::number(float value) { return field(Digits(value).view()); }

CsvWriter& CsvWriter::integer(std::int64_t value) {
  char digits[24];
  const char* const end = std::to_chars(digits, std::end(digits), value).ptr;
  return field({digits, static_cast<std::size_t>(end - digits)});
}

CsvWriter& CsvWriter::cell(const TableColumn& column, int64_t row) {
  return column.is_spelled() ? text(column[row]) : field(column.text(row));
}

void CsvWriter::end_row(int64_t times) {
  if (!row_.empty()) row_.pop_back();
  row_ += '\n';
  for (; times > 0; --times) output_.write(row_);
  row_.clear();
}

namespace detail {

void TableShape::check(const std::string& name, std::size_t size, int width) const {
  if (static_cast<int64_t>(size) == rows_ * width) return;
  throw Error(
      concat(function_, ": ", name, " must have ", rows_ * width, " entries, but has ", size));
}

void TableShape::check(const TableColumns& columns) const {
  for (const TableColumn& column : columns)
    check("the column " + quote(column.name()), column.size());
}

View<const std::int32_t> TableShape::check_rows(View<const std::int32_t> rows) const {
  if (rows.rows() == 1) rows = rows.transposed();
  for (int64_t i = 0; i < rows.rows(); ++i) {
    if (rows(i) >= 0 && rows(i) < rows_) continue;
    throw Error(concat(function_, ": row ", rows(i), " is not among the table's ", rows_));
  }
  return rows;
}

std::vector<double> select_values(const std::vector<double>& values, int width,
                                  View<const std::int32_t> rows) {
  std::vector<double> selected;
  selected.reserve(rows.rows() * width);
  for (int64_t i = 0; i < rows.rows(); ++i) {
    const auto first = values.begin() + int64_t{rows(i)} * width;
    selected.insert(selected.end(), first, first + width);
  }
  return selected;
}

TableColumns select_columns(const TableColumns& columns, View<const std::int32_t> rows) {
  TableColumns selected;
  for (const TableColumn& column : columns) selected.push_back(column.select(rows));
  return selected;
}

}  // namespace detail

}  // namespace yawbox::io
