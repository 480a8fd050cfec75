// Finds a text table's header and its separator, below whatever stands above them.

#include <algorithm>
#include <optional>
#include <utility>

#include "io/table_reader.hpp"

namespace yawbox::io::detail {
namespace {

using Fields = std::vector<std::string>;

/// Each line of text is tried as a header, so a file that is no table must end the search.
constexpr int max_title_lines = 1000;

TableHeader split_header(const Cursor& line, char separator) {
  TableHeader header{{}, separator, {}, line, line};
  Fields& names = header.names;
  std::string scratch;
  try {
    do {
      const auto name = without_guard(trim(take_field(header.rows, separator, scratch)));
      const bool is_unit = separator == ' ' && !names.empty() && name.find_first_of("([") == 0;
      if (is_unit) {
        names.back().append(" ").append(name);
      } else {
        names.emplace_back(name);
      }
    } while (names.size() <= max_columns && skip_separator(header.rows, separator));
  } catch (const Error&) {  // Quotes pair up only under the right separator.
    names.clear();
  }
  if (names.size() > max_columns) {
    line.fail("has more than the limit of " + std::to_string(max_columns) + " columns");
  }
  header.rows.skip_line();
  return header;
}

/// Whether columns were lined up with several tabs, which leaves gaps between the fields.
bool has_gaps(const Fields& fields) {
  const auto is_filled = [](const std::string& field) { return !field.empty(); };
  const auto end = fields.end();
  const auto gap = std::find_if_not(std::find_if(fields.begin(), end, is_filled), end, is_filled);
  return std::any_of(gap, end, is_filled);
}

/// Under the first separator that gives the least `cost`.
template <class Cost>
TableHeader best_split(const Cursor& line, const Cost& cost) {
  TableHeader best = split_header(line, separators[0]);
  auto least = cost(best.names);
  for (std::size_t k = 1; k < std::size(separators); ++k) {
    TableHeader other = split_header(line, separators[k]);
    const auto own = cost(other.names);
    const bool wins_ties = other.separator == ' ' && best.separator == '\t' && has_gaps(best.names);
    if (own > least || (own == least && !wins_ties)) continue;
    best = std::move(other);
    least = own;
  }
  return best;
}

std::ptrdiff_t count_numbers(const Fields& fields) {
  return std::count_if(fields.begin(), fields.end(), [](const std::string& field) {
    return parse_number(with_decimal_point(field)).has_value();
  });
}

TableHeader split_numbers(const Cursor& row) {
  return best_split(row, [](const Fields& fields) { return -count_numbers(fields); });
}

/// Passes "#" or "//", which NumPy and CloudCompare also put before the header itself.
bool skip_comment_mark(Cursor& cursor) {
  const std::string_view rest = cursor.rest();
  // A "#" that stands between separators is a column's name.
  if (starts_with(rest, "#,") || starts_with(rest, "#;")) return false;
  const std::size_t size = comment_mark_size(rest);
  cursor.advance(size);
  if (size > 0) cursor.skip_blanks();
  return size > 0;
}

/// Empty rows, Excel's "sep=;", and the number of points with which a `.pts` file starts.
bool says_nothing(std::string_view line) {
  if (line.find_first_not_of(",;|\t \"") == std::string_view::npos) return true;
  return is_count(line) || equal_ignoring_case(line.substr(line[0] == '"' ? 1 : 0, 4), "sep=");
}

std::string need(const Names& required) { return "a header that names " + join(required); }

/// The lines above the data, as they come.
class HeaderSearch {
 public:
  HeaderSearch(const Names& required, const Lacking& lacking)
      : required_(required), lacking_(lacking) {}

  /// False for a row of data.
  bool add(const Cursor& line) {
    const std::string_view text = line.rest_of_line();
    Cursor words = line;
    const bool is_comment = skip_comment_mark(words);
    // A comment comes alone, so that its quotes end with it.
    TableHeader header = best_split(is_comment ? words.line_alone() : words,
                                    [this](const Fields& names) { return lacking_(names).size(); });
    header.line = text;
    if (is_comment) {
      header.rows = line;
      header.rows.skip_line();
      comment_ = words.line_alone();
    }
    const std::size_t lacks = lacking_(header.names).size();
    if (!is_comment && lacks > 0 && is_data(line)) return false;

    const bool is_meant = !is_comment || lacks * 2 <= required_.size();
    const bool follows_header = is_comment && best_ && lacks_ == 0 && !is_comment_;
    if (is_meant && !follows_header && (!best_ || lacks <= lacks_)) {
      best_ = std::move(header);
      lacks_ = lacks;
      is_comment_ = is_comment;
    }
    return is_comment || ++titles_ < max_title_lines;
  }

  TableHeader finish(const std::string& name) {
    if (best_ && lacks_ == 0) return std::move(*best_);
    const std::string advice = "; give other names as in " + Error::mention("columns", "x=east");
    if (best_ && lacks_ < required_.size()) {
      best_->start.fail("the header " + quote(best_->line) + " lacks " +
                        join(lacking_(best_->names)) + "; the table needs " + need(required_) +
                        advice);
    }
    if (best_) fail_without_header(best_->start, required_, advice);
    if (!row_) throw Error::bad_file(name, "is empty; a table needs " + need(required_));

    // A comment with a word for each column may well give them another order than ours.
    for (const char separator : separators) {
      if (!comment_ || split_header(*comment_, separator).names.size() != row_->names.size())
        continue;
      fail_without_header(*comment_, required_, advice);
    }
    return header_of_numbers(row_->start);
  }

 private:
  bool is_data(const Cursor& line) {
    TableHeader row = split_numbers(line);
    const auto numbers = static_cast<std::size_t>(count_numbers(row.names));
    // A title may hold a number or two; below a header, any number starts the data.
    if (numbers < (best_ && lacks_ == 0 ? 1 : required_.size())) return false;
    row_ = std::move(row);
    return true;
  }

  const Names& required_;
  const Lacking& lacking_;
  std::optional<TableHeader> best_;
  std::size_t lacks_ = 0;
  bool is_comment_ = false;
  int titles_ = 0;
  std::optional<Cursor> comment_;
  std::optional<TableHeader> row_;
};

}  // namespace
TableHeader find_header(Cursor cursor, const Names& required, const Lacking& lacking) {
  cursor.require_utf8();
  HeaderSearch search(required, lacking);
  for (; cursor.skip_blank_lines(); cursor.skip_line()) {
    if (!says_nothing(cursor.rest_of_line()) && !search.add(cursor)) break;
  }
  return search.finish(cursor.name());
}

TableHeader header_of_numbers(const Cursor& row) {
  TableHeader header = split_numbers(row);
  while (!header.names.empty() && header.names.back().empty()) header.names.pop_back();
  for (std::size_t k = 0; k < header.names.size(); ++k) header.names[k] = std::to_string(k + 1);
  header.rows = row;
  return header;
}

void fail_without_header(const Cursor& cursor, const Names& required, const std::string& advice) {
  cursor.fail("the table must start with " + need(required) + ", but starts with " +
              quote(cursor.rest_of_line()) + advice);
}

}  // namespace yawbox::io::detail
