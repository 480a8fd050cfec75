#include "io/table_reader.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace yawbox::io::detail {
namespace {

/// A field that a row leaves out still takes memory, which must follow the size of the file.
constexpr std::size_t max_omitted_fields = 64;

/// As in 1,234 but not 0,234 or 1,23. The number must have one comma.
bool may_have_thousands_comma(std::string_view number) {
  number.remove_prefix(number.find_first_not_of("+-"));
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number.front() != '0' && number.size() == comma + 4;
}

std::ptrdiff_t count_name(const std::vector<std::string>& header, std::string_view name) {
  return std::count_if(header.begin(), header.end(),
                       [name](const std::string& own) { return equal_ignoring_case(own, name); });
}

/// Stops, and gives 0, at quotes that do not pair up.
std::size_t count_fields(Cursor row, char separator) {
  std::string scratch;
  std::size_t count = 0;
  try {
    do {
      take_field(row, separator, scratch);
      ++count;
    } while (skip_separator(row, separator));
  } catch (const Error&) {
    return 0;
  }
  return count;
}

/// NumPy writes the header as it was typed, whatever separates the rows' fields.
char separator_of_rows(const TableHeader& header) {
  Cursor row = header.rows;
  if (!row.skip_comments()) return header.separator;
  const std::size_t count = count_fields(row, header.separator);
  if (2 * count > header.names.size()) return header.separator;
  for (const char separator : separators) {
    if (count_fields(row, separator) == header.names.size()) return separator;
  }
  return header.separator;
}

/// What a spreadsheet prints for a formula that failed.
bool starts_with_error_value(std::string_view text) {
  const auto values = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"};
  return std::any_of(values.begin(), values.end(),
                     [text](const char* value) { return starts_with(text, value); });
}

/// A column's fields with the decimal commas of its numbers made points.
TableColumn with_decimal_points(const TableColumn& column) {
  TableColumn converted(column.name());
  for (std::int64_t row = 0; row < column.size(); ++row) {
    const std::string text = with_decimal_point(column[row]);
    converted.push_back(parse_number(text) ? text : column[row]);
  }
  return converted;
}

bool is_void(const TableColumn& column) {
  if (!column.name().empty()) return false;
  for (std::int64_t row = 0; row < column.size(); ++row) {
    if (!column[row].empty()) return false;
  }
  return true;
}

/// Reads from an opening quote to its closing one. A quote inside is written twice.
void take_quoted(Cursor& cursor, std::string& text) {
  const std::int64_t first_line = cursor.line();
  text.clear();
  cursor.advance();
  for (;;) {
    text += cursor.take_until([](char c) { return c == '"' || is_line_end(c); });
    if (cursor.at_end()) fail_at(cursor.name(), first_line, "a quote is never closed");
    if (cursor.at_line_end()) {
      cursor.skip_line();
      text += '\n';
      continue;
    }
    cursor.advance();
    if (cursor.peek() != '"') return;
    cursor.advance();
    text += '"';
  }
}

}  // namespace

std::string_view take_field(Cursor& cursor, char separator, std::string& scratch) {
  skip_padding(cursor, separator);
  if (cursor.peek() != '"') {
    auto field = cursor.take_until([separator](char c) { return ends_field(c, separator); });
    while (!field.empty() && is_blank(field.back())) field.remove_suffix(1);
    return field;
  }
  const std::int64_t first_line = cursor.line();
  take_quoted(cursor, scratch);
  if (separator != ' ') skip_padding(cursor, separator);
  if (!ends_field(cursor.peek(), separator)) {
    fail_at(cursor.name(), first_line,
            "a quoted field goes on after its closing quote; write a quote "
            "inside a field twice");
  }
  return scratch;
}

TableReader::TableReader(const TableHeader& header, Names number_names, const RowRules& rules)
    : cursor_(header.rows),
      row_start_(header.rows),
      row_line_(header.start.line()),
      separator_(separator_of_rows(header)),
      rules_(rules),
      number_names_(std::move(number_names)),
      header_(header.names),
      header_line_(header.line),
      numbers_(number_names_.size()) {
  // CloudCompare writes the number of points here.
  if (header_.size() > 1 && is_count(cursor_.rest_of_line())) cursor_.skip_line();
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
  for (; !cursor_.at_end(); cursor_.skip_line()) {
    cursor_.skip_byte_order_mark();
    if (!is_at_row() || is_at_comment()) continue;
    row_start_ = cursor_;
    row_line_ = cursor_.line();
    read_row();
    cursor_.skip_line();
    ++rows_;
    return true;
  }
  if (!comma_doubt_.empty()) fail_at(cursor_.name(), comma_line_, comma_doubt_);
  if (marked_rows_ > 0 && (rules_.starts_with_name ? rows_ > marked_rows_ : rows_ == 0)) {
    fail_at(cursor_.name(), marked_line_,
            "the # may start a comment or a name; put a space after it, or the name in quotes");
  }
  return false;
}

bool TableReader::is_at_row() const {
  // Files that were joined with `cat` repeat their header.
  if (starts_with(cursor_.rest(), header_line_) && cursor_.rest_of_line() == header_line_)
    return false;
  // Spreadsheets write an empty row as bare separators, or as empty quotes.
  for (Cursor ahead = cursor_;; ahead.advance(2)) {
    ahead.take_until([this](char c) { return c != separator_ && !is_blank(c); });
    if (!starts_with(ahead.rest(), "\"\"")) return !ahead.at_line_end();
  }
}

bool TableReader::is_at_comment() {
  Cursor line = cursor_;
  skip_padding(line, separator_);
  const std::string_view text = line.rest();
  if (comment_mark_size(text) == 0 || starts_with_error_value(text)) return false;
  // A row that was commented out looks like one whose first field is a name such as "#12".
  const bool is_like_row = text[0] == '#' && !starts_with(text, "# ") &&
                           count_fields(line.line_alone(), separator_) == header_.size();
  if (is_like_row && marked_rows_++ == 0) marked_line_ = line.line();
  return !is_like_row || !rules_.starts_with_name;
}

void TableReader::read_row() {
  bool has_field = true;
  for (std::size_t column = 0; column < destinations_.size(); ++column) {
    const auto [is_number, index] = destinations_[column];
    if (!has_field && (!header_[column].empty() || header_.size() - column > max_omitted_fields)) {
      fail_field_count();
    }
    if (is_number) {
      numbers_[index] = read_number(index);
    } else {
      text_columns_[index].push_back(without_guard(take_field(cursor_, separator_, scratch_)));
    }
    has_field = skip_separator(cursor_, separator_);
  }
  for (; has_field; has_field = skip_separator(cursor_, separator_)) {
    if (!take_field(cursor_, separator_, scratch_).empty()) fail_field_count();
  }
}

double TableReader::read_number(std::size_t index) {
  // Nearly every field is a bare number, whose end the conversion finds by itself.
  skip_padding(cursor_, separator_);
  const std::string_view rest = cursor_.rest();
  double value = 0;
  const auto result = read_decimal(rest.data(), rest.data() + rest.size(), value);
  const std::size_t size = result.ptr - rest.data();
  if (result.ec != std::errc() || (size < rest.size() && !ends_field(rest[size], separator_))) {
    return parse_field(index, trim(take_field(cursor_, separator_, scratch_)));
  }
  if (decimal_mark_ != '.') note_decimal_mark(rest.substr(0, size));
  cursor_.advance(size);
  return value;
}

double TableReader::parse_field(std::size_t index, std::string_view field) {
  if (index >= rules_.first_optional && (field.empty() || field == "NA")) return NAN;
  const auto value = parse_number(with_decimal_point(field));
  if (!value) {
    // A field that is out of place says less than the count does.
    if (!field.empty() && count_fields(row_start_, separator_) != header_.size())
      fail_field_count();
    fail(number_problem(number_names_[index], field));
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

void TableReader::fail_field_count() const {
  const std::size_t count = count_fields(row_start_, separator_);
  if (count == 0) fail("the quotes in " + quote(row_start_.rest_of_line()) + " do not pair up");
  const char* hint = "";
  if (count == 1) {
    hint = "; use the header's separator in every row";
  } else if (count == header_.size() + 1 && rows_ == 0 && separator_ == ' ') {
    hint = "; name the rows' index in the header too, and quote text that holds a space";
  } else if (count > header_.size()) {
    hint = separator_ == ',' ? "; write numbers with a decimal point, and quote text with a comma"
                             : "; quote text that holds the separator";
  }
  fail(quote(row_start_.rest_of_line()) + " has " + std::to_string(count) +
       (count == 1 ? " field" : " fields") +
       (header_line_.empty() ? ", but the first row has " : ", but the header has ") +
       std::to_string(header_.size()) + hint);
}

TableColumns TableReader::take_text_columns() {
  TableColumns columns;
  for (TableColumn& column : text_columns_) {
    if (is_void(column)) continue;
    columns.push_back(decimal_mark_ == ',' ? with_decimal_points(column) : std::move(column));
  }
  return columns;
}

}  // namespace yawbox::io::detail
