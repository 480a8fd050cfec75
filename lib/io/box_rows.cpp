// Reads the boxes of a text table.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "io/columns.hpp"
#include "io/sources.hpp"

namespace yawbox::io {
namespace detail {
namespace {

const Names box_names = {"x", "y", "z", "dx", "dy", "dz", "yaw"};
constexpr std::size_t yaw_index = 6;
/// About a millisecond of parsing, beside which the callback costs nothing.
constexpr int rows_per_progress = 4096;

std::string layout_advice() {
  return "; without one, rows are x y z dx dy dz yaw class [score]; give another order by number, "
         "as in " +
         Error::mention("columns", "score=8,label=9");
}

/// Returns whether the layout is the usual one.
bool name_label_fields(TableHeader& header, Reader& reader) {
  Names usual = box_names;
  usual.insert(usual.end(), {"label", "score"});
  if (name_fields(header, usual, reader)) return false;
  if (header.names.size() != usual.size() && header.names.size() != usual.size() - 1) {
    fail_without_header(header.start, box_names, layout_advice());
  }
  return true;
}

/// The box's numbers, with a quaternion if there is no yaw, and then a score that is surely one.
Names number_names(const TableHeader& header, const Reader& reader) {
  const ColumnNames names(header.names.begin(), header.names.end());
  const auto source = [&](const char* ours) {
    return find_source(ours, names, reader.options().columns);
  };
  Names numbers = box_names;
  if (source("yaw").columns.empty() && !source("qw").columns.empty()) {
    numbers.pop_back();
    numbers.insert(numbers.end(), {"qw", "qx", "qy", "qz"});
  }
  const Source score = source("score");
  if (score.choice || (!score.columns.empty() && names[score.columns[0]].key == "score")) {
    numbers.emplace_back("score");
  }
  return numbers;
}

void check_numbers(const TableReader& rows, const Names& names) {
  for (std::size_t k = 0; k < names.size(); ++k) {
    const double value = rows.numbers()[k];
    if (!std::isfinite(value) && !(std::isnan(value) && names[k] == "score")) {
      rows.fail(number_problem(names[k], Digits(value).view()));
    }
    if (k >= 3 && k < 6 && value < 0) {
      rows.fail(std::string(names[k]) + " is " + Digits(value).string() +
                ", but a side cannot be negative");
    }
  }
}

double yaw_of_quaternion(const TableReader& rows) {
  const double* const parts = &rows.numbers()[yaw_index];
  const auto [w, x, y, z] = std::array{parts[0], parts[1], parts[2], parts[3]};
  const double square = w * w + x * x + y * y + z * z;
  constexpr double rounding = 0.05;  // of parts with two decimals
  if (!(std::abs(square - 1) < rounding)) rows.fail("qw, qx, qy and qz are no unit quaternion");
  const double tilt = 2 * std::atan2(std::hypot(x, y), std::hypot(w, z));
  if (tilt > most_tilt) rows.fail(tilt_problem(tilt) + "; are qw to qz in the right order?");
  return std::atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z);
}

std::optional<AngleUnit> angle_unit(const std::string& unit, const TableHeader& header) {
  if (unit.empty()) return std::nullopt;
  if (unit == "rad" || unit == "radian" || unit == "radians") return AngleUnit::radians;
  if (unit == "deg" || unit == "degree" || unit == "degrees" || unit == "°")
    return AngleUnit::degrees;
  header.start.fail("the header gives the heading in " + quote(unit) +
                    ", but the units are rad and deg");
}

/// A column such as `confidence` is the score if it holds one for every box, and otherwise text.
void take_named_scores(BoxTable& table, const Reader& reader) {
  const Source source = find_source("score", names_of(table.columns), reader.options().columns);
  if (source.columns.empty()) return;
  const auto column = table.columns.begin() + static_cast<std::ptrdiff_t>(source.columns[0]);
  std::vector<double> scores(table.size());
  for (std::int64_t row = 0; row < table.size(); ++row) {
    scores[row] = column->number(row);
    if (!std::isfinite(scores[row])) return;
  }
  table.scores = std::move(scores);
  table.columns.erase(column);
}

/// The truth may keep a score column that it does not fill.
void check_scores(BoxTable& table, const std::string& name, const RowLines& lines) {
  const std::vector<double>& scores = *table.scores;
  const auto is_missing = [](double score) { return std::isnan(score); };
  const auto missing = std::find_if(scores.begin(), scores.end(), is_missing);
  if (missing == scores.end()) return;
  if (!std::all_of(scores.begin(), scores.end(), is_missing)) {
    fail_at(name, lines.line_of(missing - scores.begin()),
            "score is empty or NaN, but other rows have one");
  }
  table.scores.reset();
}

/// Without a header, a class that is a fraction shows that the columns have another order.
void check_classes(const TableColumn& labels, const std::string& name, const RowLines& lines) {
  for (std::int64_t row = 0; row < labels.size(); ++row) {
    const double number = parse_number(labels[row]).value_or(0);
    if (number == std::floor(number)) continue;
    fail_at(name, lines.line_of(row),
            "the class is " + quote(labels[row]) + ", and there is no header" + layout_advice());
  }
}

/// Detectors do not wrap their headings: OpenPCDet's KITTI results reach 2.75 pi.
constexpr double most_radians = 3 * pi;

}  // namespace

std::string tilt_problem(double tilt) {
  const auto degrees = [](double angle) { return std::to_string(std::lround(angle * 180 / pi)); };
  return "the box leans by " + degrees(tilt) + " degrees, but boxes must be upright within " +
         degrees(most_tilt);
}

double Headings::take(double heading, const std::string& path, std::int64_t line) {
  largest_ = std::max(largest_, std::abs(heading));
  const std::optional<AngleUnit>& unit = reader_.options().angles;
  if (!unit && largest_ > most_radians) {
    fail_at(path, line,
            "the heading " + Digits(heading).string() + " looks like degrees; give " +
                Error::mention("angles", "degrees") + ", or " +
                Error::mention("angles", "radians") + " if it is not");
  }
  return unit == AngleUnit::degrees ? radians_of(heading) : heading;
}

void Headings::finish(const std::string& path) {
  if (reader_.options().angles != AngleUnit::degrees) return;
  constexpr double harmless = 0.01;  // so little is no turn in either unit
  if (largest_ > most_radians) {
    reader_.used.plainly_degrees = path;
  } else if (largest_ > harmless) {
    reader_.used.like_radians = path;
  }
  if (reader_.used.plainly_degrees.empty() || reader_.used.like_radians.empty()) return;
  throw Error::bad_file(
      reader_.used.like_radians,
      concat("its headings look like radians, unlike those of ", reader_.used.plainly_degrees,
             ", but ", Error::mention("angles"),
             " is for all files; state each table's unit in its header, as in \"yaw (deg)\""));
}

void check_frames(const TableColumn& frames, const std::string& name, const RowLines& lines) {
  for (std::int64_t row = 0; row < frames.size(); ++row) {
    if (frames[row].empty()) fail_at(name, lines.line_of(row), "frame is empty");
  }
}

bool has_box_header(std::string_view text, const std::string& name, const Reader& reader) {
  return header_naming({text, name}, box_names, reader).has_value();
}

BoxFile parse_box_rows(std::string_view text, const std::string& name, Reader& reader,
                       Headings& headings, const ProgressCallback& progress) {
  TableHeader header = find_named_header({text, name}, box_names, reader);
  const bool is_assumed = header.is_absent() && name_label_fields(header, reader);
  const Names names = number_names(header, reader);
  const std::size_t required = names.size() - (names.back() == "score" ? 1 : 0);
  const std::vector<std::string> units = name_numbers(header, names, required, reader);
  const bool has_yaw = names[yaw_index] == "yaw";
  const std::optional<AngleUnit> unit = angle_unit(units[yaw_index], header);
  TableReader rows(header, names, row_rules(header, required));
  for (const char* once : {"label", "frame"}) rows.has(once);

  BoxFile file;
  BoxTable& table = file.table;
  RowLines& lines = file.lines;
  const std::size_t expected = rows.estimate_rows();
  table.values.reserve(expected * box_names.size());
  if (rows.has("score")) table.scores.emplace().reserve(expected);
  rows.reserve_text(expected);
  const auto yaw_of = [&](double given) {
    if (!has_yaw) return yaw_of_quaternion(rows);
    if (!unit) return headings.take(given, name, rows.line());
    return unit == AngleUnit::degrees ? radians_of(given) : given;
  };
  const auto bytes = static_cast<std::int64_t>(text.size());
  for (std::int64_t row = 0; rows.next(); ++row) {
    if (progress && row % rows_per_progress == 0) progress(bytes - rows.bytes_left(), bytes);
    lines.add(row, rows.line());
    check_numbers(rows, names);
    const std::vector<double>& numbers = rows.numbers();
    table.values.insert(table.values.end(), numbers.begin(), numbers.begin() + yaw_index);
    table.values.push_back(yaw_of(numbers[yaw_index]));
    if (table.scores) table.scores->push_back(numbers.back());
  }
  reader.used.angles |= has_yaw && (!unit || unit == reader.options().angles);
  for (const std::size_t first : {0, 3})
    convert_lengths(table.values, box_names.size(), first, units, header);

  table.columns = rows.take_text_columns();
  if (table.scores) {
    check_scores(table, name, lines);
  } else {
    take_named_scores(table, reader);
  }
  name_group(table.columns, "label", reader);
  name_frames(table.columns, RowKind::boxes, name, reader);
  if (is_assumed && table.labels() != nullptr) check_classes(*table.labels(), name, lines);
  refuse_pooled_frames(table, name, reader.options());
  table.choices = reader.options().columns;
  if (table.frames() != nullptr) check_frames(*table.frames(), name, lines);
  return file;
}

}  // namespace detail

BoxTable parse_box_table(std::string_view text, const std::string& name,
                         const ReadOptions& options) {
  Reader reader(options);
  detail::Headings headings(reader);
  return detail::parse_box_rows(text, name, reader, headings).table;
}

}  // namespace yawbox::io
