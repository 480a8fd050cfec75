#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "io/boxes/sources.hpp"
#include "io/columns/groups.hpp"
#include "io/columns/named_table.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace detail {
namespace {

const Names box_names = {"x", "y", "z", "dx", "dy", "dz", "yaw"};
constexpr std::size_t yaw_index = 6;
/// About a millisecond of parsing, beside which the callback costs nothing.
constexpr int rows_per_progress = 4096;

constexpr const char* layout_advice =
    "; without one, rows are x y z dx dy dz yaw class [score], and --columns takes another order "
    "by number, as in score=8,label=9";

/// Returns whether the layout is the usual one.
bool name_label_fields(TableHeader& header, Reading& reading) {
  Names usual = box_names;
  usual.insert(usual.end(), {"label", "score"});
  if (name_fields(header, usual, reading)) return false;
  if (header.names.size() != usual.size() && header.names.size() != usual.size() - 1) {
    fail_without_header(header.start, box_names, layout_advice);
  }
  return true;
}

/// The box's numbers, with a quaternion if there is no yaw, and then a score that is surely one.
Names number_names(const TableHeader& header, const Reading& reading) {
  const ColumnNames names(header.names.begin(), header.names.end());
  const auto source = [&](const char* ours) {
    return find_source(ours, names, reading.options.columns);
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

void check_numbers(const TableReader& reader, const Names& names) {
  for (std::size_t k = 0; k < names.size(); ++k) {
    const double value = reader.numbers()[k];
    if (!std::isfinite(value) && !(std::isnan(value) && names[k] == "score")) {
      reader.fail(number_problem(names[k], Digits(value).view()));
    }
    if (k >= 3 && k < 6 && value < 0) {
      reader.fail(std::string(names[k]) + " is " + Digits(value).string() +
                  ", but a side cannot be negative");
    }
  }
}

double yaw_of_quaternion(const TableReader& reader) {
  const double* const parts = &reader.numbers()[yaw_index];
  const auto [w, x, y, z] = std::array{parts[0], parts[1], parts[2], parts[3]};
  const double square = w * w + x * x + y * y + z * z;
  constexpr double rounding = 0.05;  // of parts with two decimals
  if (!(std::abs(square - 1) < rounding)) reader.fail("qw, qx, qy and qz are no unit quaternion");
  const double tilt = 2 * std::atan2(std::hypot(x, y), std::hypot(w, z));
  if (tilt > most_tilt) reader.fail(tilt_problem(tilt) + "; are qw to qz in the right order?");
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
void take_named_scores(BoxTable& table, const Reading& reading) {
  const Source source = find_source("score", names_of(table.columns), reading.options.columns);
  if (source.columns.empty()) return;
  const auto column = table.columns.begin() + static_cast<std::ptrdiff_t>(source.columns[0]);
  std::vector<double> scores(table.size());
  for (std::int64_t row = 0; row < table.size(); ++row) {
    scores[row] = parse_number((*column)[row]).value_or(NAN);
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
void check_classes(const TextColumn& labels, const std::string& name, const RowLines& lines) {
  for (std::int64_t row = 0; row < labels.size(); ++row) {
    const double number = parse_number(labels[row]).value_or(0);
    if (number == std::floor(number)) continue;
    fail_at(name, lines.line_of(row),
            "the class is " + quote(labels[row]) + ", and there is no header" + layout_advice);
  }
}

void check_frames(const TextColumn& frames, const std::string& name, const RowLines& lines) {
  for (std::int64_t row = 0; row < frames.size(); ++row) {
    if (frames[row].empty()) fail_at(name, lines.line_of(row), "frame is empty");
  }
}

}  // namespace

bool has_box_header(std::string_view text, const std::string& name, const Reading& reading) {
  try {
    return !find_named_header({text, name}, box_names, reading).is_absent();
  } catch (const Error&) {
    return false;
  }
}

BoxTable parse_box_rows(std::string_view text, const std::string& name, Reading& reading,
                        Headings& headings, RowLines& lines, const ProgressCallback& progress) {
  TableHeader header = find_named_header({text, name}, box_names, reading);
  const bool is_assumed = header.is_absent() && name_label_fields(header, reading);
  const Names names = number_names(header, reading);
  const std::vector<std::string> units = name_numbers(header, names, reading);
  const bool has_yaw = names[yaw_index] == "yaw";
  const std::optional<AngleUnit> unit = angle_unit(units[yaw_index], header);
  const std::size_t required = names.size() - (names.back() == "score" ? 1 : 0);
  TableReader reader(header, names, row_rules(header, required));
  for (std::size_t k = 0; k < required; ++k) {
    if (!reader.has(names[k]))
      reader.fail("--columns leaves no column for " + std::string(names[k]));
  }
  for (const char* once : {"label", "frame"}) reader.has(once);

  BoxTable table;
  const std::size_t rows = reader.estimate_rows();
  table.values.reserve(rows * box_names.size());
  if (reader.has("score")) table.scores.emplace().reserve(rows);
  reader.reserve_text(rows);
  const auto yaw_of = [&](double given) {
    if (!has_yaw) return yaw_of_quaternion(reader);
    if (!unit) return headings.take(given, name, reader.line());
    return unit == AngleUnit::degrees ? radians_of(given) : given;
  };
  const auto bytes = static_cast<std::int64_t>(text.size());
  lines = {};
  for (std::int64_t row = 0; reader.next(); ++row) {
    if (progress && row % rows_per_progress == 0) progress(bytes - reader.bytes_left(), bytes);
    lines.add(row, reader.line());
    check_numbers(reader, names);
    const std::vector<double>& numbers = reader.numbers();
    table.values.insert(table.values.end(), numbers.begin(), numbers.begin() + yaw_index);
    table.values.push_back(yaw_of(numbers[yaw_index]));
    if (table.scores) table.scores->push_back(numbers.back());
  }
  reading.used_angles |= has_yaw && (!unit || unit == reading.options.angles);
  for (const std::size_t first : {0, 3})
    convert_lengths(table.values, box_names.size(), first, units, header);

  table.columns = reader.take_text_columns();
  if (table.scores) {
    check_scores(table, name, lines);
  } else {
    take_named_scores(table, reading);
  }
  name_group(table.columns, "label", reading);
  name_frames(table.columns, RowKind::boxes, name, reading);
  if (is_assumed && table.labels() != nullptr) check_classes(*table.labels(), name, lines);
  if (table.frames() != nullptr) check_frames(*table.frames(), name, lines);
  return table;
}

}  // namespace detail

BoxTable parse_box_table(std::string_view text, const std::string& name,
                         const ReadOptions& options) {
  detail::Reading reading(options);
  detail::Headings headings(reading);
  RowLines lines;
  return detail::parse_box_rows(text, name, reading, headings, lines, {});
}

BoxTable parse_box_table(std::string_view text, const std::string& name, RowLines& lines,
                         const ProgressCallback& progress) {
  detail::Reading reading({});
  detail::Headings headings(reading);
  return detail::parse_box_rows(text, name, reading, headings, lines, progress);
}

}  // namespace yawbox::io
