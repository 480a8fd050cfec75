#include "io/text/table_reader.hpp"

#include <algorithm>
#include <utility>

#include "io/text/decimal.hpp"
#include "io/text/fields.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io::detail {
namespace {

using Names = std::vector<std::string_view>;

/// A field that a row leaves out still takes memory, which must follow the size of the file.
constexpr std::size_t max_omitted_fields = 64;

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Undoes `CsvWriter::text`'s guard against formulas.
std::string_view without_guard(std::string_view text) {
  const bool is_guarded = !text.empty() && text.front() == '\'' && looks_like_formula(text);
  return is_guarded ? text.substr(1) : text;
}

std::string with_decimal_point(std::string_view number) {
  std::string text(number);
  std::replace(text.begin(), text.end(), ',', '.');
  return text;
}

/// As in 1,234 but not 0,234 or 1,23. The number must have one comma.
bool may_have_thousands_comma(std::string_view number) {
  number.remove_prefix(number.find_first_not_of("+-"));
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number.front() != '0' && number.size() == comma + 4;
}

std::string join(const Names& names) {
  std::string list;
  for (const std::string_view name : names) list.append(list.empty() ? "" : ", ").append(name);
  return list;
}

std::ptrdiff_t count_name(const std::vector<std::string>& header, std::string_view name) {
  return std::count_if(header.begin(), header.end(),
                       [name](const std::string& own) { return equal_ignoring_case(own, name); });
}

/// One way to read a line as the header.
struct Header {
  char separator;
  Cursor end;
  std::vector<std::string> names;
  Names missing;
  std::string_view line{};
};

Header split_header(Cursor cursor, char separator, const Names& required) {
  Header header{separator, cursor, {}, {}};
  std::string scratch;
  try {
    do {
      header.names.emplace_back(without_guard(trim(take_field(header.end, separator, scratch))));
    } while (header.names.size() <= max_columns && skip_separator(header.end, separator));
  } catch (const Error&) {  // Quotes pair up only under the right separator.
    header.names.clear();
  }
  for (const std::string_view name : required) {
    if (count_name(header.names, name) == 0) header.missing.push_back(name);
  }
  return header;
}

/// Whether columns were lined up with several tabs, which leaves gaps between the names.
bool has_gaps(const Header& header) {
  const auto is_named = [](const std::string& name) { return !name.empty(); };
  const auto end = header.names.end();
  const auto gap =
      std::find_if_not(std::find_if(header.names.begin(), end, is_named), end, is_named);
  return std::any_of(gap, end, is_named);
}

Header best_header(const Cursor& cursor, const Names& required) {
  Header best = split_header(cursor, ',', required);
  for (const char separator : {';', '\t', ' '}) {
    Header other = split_header(cursor, separator, required);
    const bool ties = other.missing.size() == best.missing.size();
    const bool is_too_wide = other.names.size() > max_columns;
    if (other.missing.size() < best.missing.size() ||
        (ties && (is_too_wide || (best.separator == '\t' && has_gaps(best))))) {
      best = std::move(other);
    }
  }
  return best;
}

/// Passes "#" or "//", which NumPy and CloudCompare also put before the header itself.
bool skip_comment_mark(Cursor& cursor) {
  const std::string_view rest = cursor.rest();
  const std::size_t size = starts_with(rest, "//") ? 2 : starts_with(rest, "#") ? 1 : 0;
  cursor.advance(size);
  if (size > 0) cursor.skip_blanks();
  return size > 0;
}

/// Whether a comment names most of the columns. It comes alone, so that its quotes end with it.
bool is_meant_as_header(Cursor comment, const Names& required) {
  skip_comment_mark(comment);
  return best_header(comment, required).missing.size() * 2 <= required.size();
}

/// Excel's "sep=;".
bool is_separator_hint(std::string_view line) {
  return line.size() == 5 && equal_ignoring_case(line.substr(0, 4), "sep=");
}

Header find_header(Cursor cursor, const Names& required) {
  const std::string need = "a header that names " + join(required);
  for (; cursor.skip_blank_lines(); cursor.skip_line()) {
    const std::string_view line = cursor.rest_of_line();
    if (is_separator_hint(line)) continue;
    // A "#" that stands between separators is a column's name, not a comment.
    const bool is_number_sign = starts_with(line, "#,") || starts_with(line, "#;");
    const bool is_comment = !is_number_sign && skip_comment_mark(cursor);
    if (is_comment && !is_meant_as_header(Cursor(line, cursor.name()), required)) continue;
    Header header = best_header(cursor, required);
    if (header.names.size() > max_columns) {
      cursor.fail("has more than the limit of " + std::to_string(max_columns) + " columns");
    }
    header.line = line;
    if (header.missing.empty()) return header;
    if (header.missing.size() == required.size()) {
      cursor.fail("the table must start with " + need + ", but starts with " + quote(line));
    }
    cursor.fail("the header " + quote(line) + " lacks " + join(header.missing) +
                "; the table needs " + need);
  }
  throw Error(cursor.name() + ": is empty; a table needs " + need);
}

/// A column's fields with the decimal commas of its numbers made points.
TextColumn with_decimal_points(const TextColumn& column) {
  TextColumn converted(column.name());
  for (std::int64_t row = 0; row < column.size(); ++row) {
    const std::string text = with_decimal_point(column[row]);
    converted.push_back(parse_number(text) ? text : column[row]);
  }
  return converted;
}

bool is_void(const TextColumn& column) {
  if (!column.name().empty()) return false;
  for (std::int64_t row = 0; row < column.size(); ++row) {
    if (!column[row].empty()) return false;
  }
  return true;
}

}  // namespace

TableReader::TableReader(Cursor cursor, Names number_names, std::size_t required)
    : cursor_(cursor),
      row_start_(cursor),
      number_names_(std::move(number_names)),
      numbers_(number_names_.size()) {
  read_header(required);
}

void TableReader::read_header(std::size_t required) {
  Names required_names = number_names_;
  required_names.resize(required);
  Header header = find_header(cursor_, required_names);
  cursor_ = header.end;
  row_line_ = cursor_.line();
  separator_ = header.separator;
  header_ = std::move(header.names);
  header_line_ = header.line;

  for (const std::string& name : header_) {
    std::size_t index = 0;
    while (index < numbers_.size() && !equal_ignoring_case(name, number_names_[index])) ++index;
    if (index < numbers_.size() && has(name)) {
      destinations_.push_back({true, index});
    } else {
      destinations_.push_back({false, text_columns_.size()});
      text_columns_.emplace_back(name);
    }
  }
}

bool TableReader::has(std::string_view name) const {
  const std::ptrdiff_t count = count_name(header_, name);
  if (count > 1) fail("the header names " + quote(name) + " more than once");
  return count == 1;
}

std::size_t TableReader::estimate_rows() const {
  const std::string_view text = cursor_.rest();
  constexpr std::size_t sample_bytes = 1 << 20;  // thousands of rows, counted in no time
  const std::string_view sample = text.substr(0, sample_bytes);
  const std::size_t lines = std::count(sample.begin(), sample.end(), '\n') + 1;
  // Too many cost nothing until they are touched; too few cost a copy.
  const std::size_t generous = lines * (text.size() / (sample.size() + 1) + 1) * 5 / 4;
  return std::min(generous, text.size() / (2 * header_.size()) + 1);
}

bool TableReader::next() {
  for (cursor_.skip_line(); !cursor_.at_end(); cursor_.skip_line()) {
    if (!is_at_row()) continue;
    row_start_ = cursor_;
    row_line_ = cursor_.line();
    read_row();
    return true;
  }
  if (!comma_doubt_.empty()) fail_at(cursor_.name(), comma_line_, comma_doubt_);
  return false;
}

bool TableReader::is_at_row() const {
  // Files that were joined with `cat` repeat their header.
  const std::string_view rest = cursor_.rest();
  if (starts_with(rest, header_line_) && cursor_.rest_of_line() == header_line_) return false;
  if (starts_comment(rest)) return false;
  // Spreadsheets write an empty row as bare separators, or as empty quotes.
  for (Cursor ahead = cursor_;; ahead.advance(2)) {
    ahead.take_until([this](char c) { return c != separator_ && !is_blank(c); });
    if (!starts_with(ahead.rest(), "\"\"")) return !ahead.at_line_end();
  }
}

void TableReader::read_row() {
  bool has_field = true;
  for (std::size_t column = 0; column < destinations_.size(); ++column) {
    const auto [is_number, index] = destinations_[column];
    if (!has_field && (!header_[column].empty() || header_.size() - column > max_omitted_fields)) {
      fail_field_count();
    }
    if (is_number) {
      numbers_[index] = read_number(number_names_[index]);
    } else {
      text_columns_[index].push_back(without_guard(take_field(cursor_, separator_, scratch_)));
    }
    has_field = skip_separator(cursor_, separator_);
  }
  for (; has_field; has_field = skip_separator(cursor_, separator_)) {
    if (!take_field(cursor_, separator_, scratch_).empty()) fail_field_count();
  }
}

double TableReader::read_number(std::string_view name) {
  // Nearly every field is a bare number, whose end the conversion finds by itself.
  skip_padding(cursor_, separator_);
  const std::string_view rest = cursor_.rest();
  double value = 0;
  const auto result = read_decimal(rest.data(), rest.data() + rest.size(), value);
  const std::size_t size = result.ptr - rest.data();
  if (result.ec != std::errc() || (size < rest.size() && !ends_field(rest[size], separator_))) {
    return parse_field(name, trim(take_field(cursor_, separator_, scratch_)));
  }
  if (decimal_mark_ != '.') note_decimal_mark(rest.substr(0, size));
  cursor_.advance(size);
  return value;
}

double TableReader::parse_field(std::string_view name, std::string_view field) {
  const auto value = parse_number(with_decimal_point(field));
  if (!value) {
    // A field that is out of place says less than the count does.
    if (!field.empty() && count_fields() != header_.size()) fail_field_count();
    fail(number_problem(name, field));
  }
  note_decimal_mark(field);
  return *value;
}

void TableReader::note_decimal_mark(std::string_view field) {
  const auto mark =
      std::find_if(field.begin(), field.end(), [](char c) { return c == '.' || c == ','; });
  if (mark == field.end()) return;
  if (decimal_mark_ != 0 && decimal_mark_ != *mark) {
    fail("the numbers have both points and commas, as in " + quote(field) +
         "; use one decimal mark and no thousands separator");
  }
  // Spreadsheets separate with semicolons exactly where the comma is the decimal mark.
  if (*mark == '.' || separator_ == ';' || !may_have_thousands_comma(field)) {
    comma_doubt_.clear();
  } else if (decimal_mark_ == 0) {
    comma_line_ = row_line_;
    comma_doubt_ = "the comma in " + quote(field) +
                   " may mark decimals or thousands; write numbers with a decimal point and no "
                   "thousands separator";
  }
  decimal_mark_ = *mark;
}

std::size_t TableReader::count_fields() const {
  Cursor cursor = row_start_;
  std::string scratch;
  std::size_t count = 0;
  do {
    take_field(cursor, separator_, scratch);
    ++count;
  } while (skip_separator(cursor, separator_));
  return count;
}

void TableReader::fail_field_count() const {
  const std::size_t count = count_fields();
  const char* hint = "";
  if (count == 1) {
    hint = "; use the header's separator in every row";
  } else if (count > header_.size()) {
    hint = separator_ == ',' ? "; write numbers with a decimal point, and quote text with a comma"
                             : "; quote text that holds the separator";
  }
  fail(quote(row_start_.rest_of_line()) + " has " + std::to_string(count) +
       (count == 1 ? " field" : " fields") + ", but the header has " +
       std::to_string(header_.size()) + hint);
}

std::vector<TextColumn> TableReader::take_text_columns() {
  std::vector<TextColumn> columns;
  for (TextColumn& column : text_columns_) {
    if (is_void(column)) continue;
    columns.push_back(decimal_mark_ == ',' ? with_decimal_points(column) : std::move(column));
  }
  return columns;
}

}  // namespace yawbox::io::detail
