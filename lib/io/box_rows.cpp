// Reads the boxes of a text table.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "io/columns.hpp"
#include "io/sources.hpp"
#include "yawbox/geometry/codecs.hpp"
#include "yawbox/io/footprint.hpp"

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
         Error::mention("columns", "score=8,label=9") + ", or if the class is first, " +
         Error::mention("columns", "label=1,x=2,y=3,z=4,dx=5,dy=6,dz=7,yaw=8");
}

/// Returns whether the layout is the usual one.
bool name_label_fields(TableHeader& header, Reader& reader) {
  Names usual = box_names;
  usual.insert(usual.end(), {"label", "score"});
  if (name_fields(header, usual, reader)) return false;
  if (header.names.size() != usual.size() && header.names.size() != usual.size() - 1) {
    fail_without_header(header.start, box_names, layout_advice());
  }
  std::string scratch;
  Cursor row = header.start;
  const std::string_view first = take_field(row, header.separator, scratch);
  if (first.find_first_of("+-.0123456789") != 0 && !parse_number(first))
    header.start.fail("x is " + quote(first) + ", and there is no header" + layout_advice());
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

void check_numbers(const TableReader& rows, const Names& names, bool is_assumed) {
  for (std::size_t k = 0; k < names.size(); ++k) {
    const double value = rows.numbers()[k];
    if (!std::isfinite(value) && !(std::isnan(value) && names[k] == "score")) {
      rows.fail(number_problem(names[k], Digits(value).view()));
    }
    if (k >= 3 && k < 6 && value < 0) {
      rows.fail(std::string(names[k]) + " is " + Digits(value).string() +
                ", but a side cannot be negative" +
                (is_assumed ? ", and there is no header" + layout_advice() : ""));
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

/// The number in a column that was read as text, with either decimal mark; NaN if there is none.
double number_in(const TableColumn& column, std::int64_t row) {
  if (const auto number = parse_number(column[row])) return *number;
  std::string text(column[row]);
  std::replace(text.begin(), text.end(), ',', '.');
  return parse_number(text).value_or(NAN);
}

/// A column such as `confidence` is the score, unless it holds only words or nothing.
void take_named_scores(BoxTable& table, const std::string& name, const RowLines& lines,
                       const Reader& reader) {
  const Source source = find_source("score", names_of(table.columns), reader.options().columns);
  if (source.columns.empty()) return;
  const auto column = table.columns.begin() + static_cast<std::ptrdiff_t>(source.columns[0]);
  std::vector<double> scores(table.size());
  for (std::int64_t row = 0; row < table.size(); ++row) scores[row] = number_in(*column, row);
  const auto is_score = [](double score) { return std::isfinite(score); };
  if (const auto bad = std::find_if_not(scores.begin(), scores.end(), is_score);
      bad != scores.end()) {
    // In the list of an evaluation's mistakes, a missed box has none.
    if (std::none_of(scores.begin(), scores.end(), is_score) ||
        find_column(table.columns, "frame_errors") != nullptr)
      return;
    fail_at(name, lines.line_of(bad - scores.begin()),
            concat(quote(column->name()), " is ", quote((*column)[bad - scores.begin()]),
                   ", but other rows have a score; if it is none, give ",
                   mention_choice("other", column->name())));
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

/// Without a header, a class that is a fraction shows that the columns have another order. So do
/// boxes that only make sense one field further on: each x a small count, each yaw a height, and
/// each broader than long, but no higher than broad.
void check_classes(const BoxTable& table, const std::string& name, const RowLines& lines) {
  constexpr double most_classes = 100;
  const TableColumn& labels = *table.labels();
  bool is_shifted = table.size() > 0;
  for (std::int64_t row = 0; row < labels.size(); ++row) {
    const std::optional<double> number = parse_number(labels[row]);
    const Box<double> box = box_at(table.boxes(), row);
    is_shifted &= number && box.x == std::floor(box.x) && box.x >= 0 && box.x < most_classes &&
                  box.yaw > 0 && box.dx < box.dy && box.dz <= box.dy;
    if (!number || *number == std::floor(*number)) continue;
    fail_at(name, lines.line_of(row),
            "the class is " + quote(labels[row]) + ", and there is no header" + layout_advice());
  }
  if (!is_shifted) return;
  throw Error::bad_file(
      name, concat("its first field looks like the class, and there is no header", layout_advice(),
                   "; if it is x, give ", mention_choice("x", "1")));
}

/// Throws for lengths whose unit the header leaves open, although it seems not to be the metre.
void check_length_units(const BoxTable& table, const std::vector<std::string>& units,
                        const TableHeader& header) {
  const auto end = units.begin() + yaw_index;
  const auto open = std::find(units.begin(), end, "");
  const auto other = std::find_if(units.begin(), end, [](const std::string& unit) {
    return !unit.empty() && unit != "m" && !starts_with(unit, "met");
  });
  if (open != end && other != end) {
    header.start.fail(concat("the header gives ", box_names[other - units.begin()], " in ", *other,
                             ", but no unit for ", box_names[open - units.begin()],
                             "; give each length its unit, as in \"dx (", *other, ")\""));
  }
  if (!units[3].empty()) return;
  constexpr double least_side = 40;  // no object has three sides of so many metres
  constexpr double most_side = 1e5;  // nor one of so many millimetres
  std::int64_t huge = 0;
  for (std::int64_t row = 0; row < table.size(); ++row) {
    const Box<double> box = box_at(table.boxes(), row);
    const auto [least, most] = std::minmax({box.dx, box.dy, box.dz});
    const bool is_region = box.dx == box.dy && box.dz <= box.dx;  // as to crop a scan
    huge += least >= least_side && most < most_side && !is_region;
  }
  if (2 * huge <= table.size()) return;
  header.start.fail(
      concat("most boxes have no side under ", Digits(least_side).view(),
             ", so they seem to be in millimetres or centimetres; give each length its unit in "
             "a header, as in \"x (mm)\" and \"dx (mm)\", or \"dx (m)\" if they are so large"));
}

/// The first of the carried columns that is on the list, unless a choice says what it is.
const TableColumn* unclaimed_column(const BoxTable& table, std::string_view list,
                                    const Reader& reader) {
  for (const TableColumn& column : table.columns) {
    const ColumnName name(column.name());
    if (name.place_in(list) && !is_chosen(name, reader.options().columns)) return &column;
  }
  return nullptr;
}

/// Beside another length and width, dx and dy may be a velocity or a step.
void check_sides(const BoxFile& file, const std::string& name, const Reader& reader) {
  const TableColumn* const length = unclaimed_column(file.table, usual_names("dx"), reader);
  const TableColumn* const width = unclaimed_column(file.table, usual_names("dy"), reader);
  if (length == nullptr || width == nullptr) return;
  constexpr double rounding = 0.06;  // metres, of a copy with one decimal
  for (std::int64_t row = 0; row < file.table.size(); ++row) {
    const double dx = file.table.boxes()(row, 3);
    if (!(std::abs(number_in(*length, row) - dx) > rounding)) continue;
    const TableColumn* const height = unclaimed_column(file.table, usual_names("dz"), reader);
    fail_at(name, file.lines.line_of(row),
            concat("dx is ", Digits(dx).view(), ", but ", quote(length->name()), " is ",
                   quote((*length)[row]), "; say which are the sides, with ",
                   mention_choice("dx", concat(length->name(), ",dy=", width->name(),
                                               height != nullptr ? ",dz=" + height->name() : "")),
                   " or ", mention_choice("dx", "dx")));
  }
}

/// `unit` is that of the yaw, which a roll or a pitch shares unless it has its own.
void check_lean(const BoxFile& file, std::optional<AngleUnit> unit, const TableHeader& header,
                const Reader& reader) {
  const TableColumn* const roll =
      unclaimed_column(file.table, " roll rollangle rotx rotationx ", reader);
  // Alone, a rotation about y is a camera's heading.
  const TableColumn* const pitch = unclaimed_column(
      file.table, roll != nullptr ? " pitch pitchangle roty rotationy " : " pitch pitchangle ",
      reader);
  std::vector<std::pair<const TableColumn*, double>> angles;  // with the radians in their unit
  Names names;
  for (const TableColumn* const column : {roll, pitch}) {
    if (column == nullptr) continue;
    const std::optional<AngleUnit> own = angle_unit(ColumnName(column->name()).unit, header);
    angles.emplace_back(column, (own ? own : unit) == AngleUnit::degrees ? radians_of(1) : 1);
    names.push_back(column->name());
  }
  for (std::int64_t row = 0; !angles.empty() && row < file.table.size(); ++row) {
    double upright = 1;
    for (const auto& [column, radians] : angles) {
      const double angle = number_in(*column, row) * radians;
      if (std::isfinite(angle)) upright *= std::cos(angle);
    }
    if (upright >= std::cos(most_tilt)) continue;
    fail_at(header.start.name(), file.lines.line_of(row),
            concat("by ", join(names, " and "), ", ", tilt_problem(std::acos(upright)),
                   "; to stand it upright all the same, give ",
                   mention_choice("other", join(names, "+"))));
  }
}

/// Nothing in a table shows these axes, so the option is taken to be for tables of one layout.
void take_legacy_axes(BoxTable& table, const TableHeader& header, bool has_named_length,
                      Reader& reader) {
  const std::string layout = join(header.names);
  if (reader.used.legacy_layout.empty()) reader.used.legacy_layout = layout;
  if (reader.used.legacy_layout != layout) {
    throw Error::bad_file(
        header.start.name(),
        concat("has other columns than the table before it, but ", Error::mention("axes", "legacy"),
               " is for all tables; convert the one that is meant by itself, as `nms -t 1` does"));
  }
  reader.used.axes = true;
  const View<double> boxes(table.values.data(), table.size(), 7);
  for (std::int64_t row = 0; row < table.size(); ++row) {
    Box<double> box = geometry::from_legacy_axes(box_at(table.boxes(), row));
    if (has_named_length) std::swap(box.dx, box.dy);
    set_box(boxes, row, box);
  }
  drop_footprints(table);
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
  const ColumnNames fields(header.names.begin(), header.names.end());
  const Source length = find_source("dx", fields, reader.options().columns);
  const std::vector<std::string> units = name_numbers(header, names, required, reader);
  const bool has_yaw = names[yaw_index] == "yaw";
  const std::optional<AngleUnit> unit = angle_unit(units[yaw_index], header);
  TableReader rows(header, names, row_rules(header, required));
  for (const char* once : {"label", "frame"}) rows.has(once);

  BoxFile file;
  BoxTable& table = file.table;
  RowLines& lines = file.lines;
  const std::size_t expected = rows.estimate_rows();
  reserve_pages(table.values, expected * box_names.size());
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
    check_numbers(rows, names, is_assumed);
    const std::vector<double>& numbers = rows.numbers();
    table.values.insert(table.values.end(), numbers.begin(), numbers.begin() + yaw_index);
    table.values.push_back(yaw_of(numbers[yaw_index]));
    if (table.scores) table.scores->push_back(numbers.back());
  }
  reader.used.angles |= has_yaw && (!unit || unit == reader.options().angles);
  for (const std::size_t first : {0, 3})
    convert_lengths(table.values, box_names.size(), first, units, header);
  check_length_units(table, units, header);

  table.columns = rows.take_text_columns();
  if (!length.choice) check_sides(file, name, reader);
  check_lean(file, unit ? unit : reader.options().angles, header, reader);
  if (table.scores) {
    check_scores(table, name, lines);
  } else {
    take_named_scores(table, name, lines, reader);
  }
  name_group(table.columns, "label", reader);
  name_frames(table.columns, RowKind::boxes, name, reader);
  if (is_assumed && table.labels() != nullptr) check_classes(table, name, lines);
  refuse_pooled_frames(table, name, reader.options());
  table.choices = reader.options().columns;
  if (table.frames() != nullptr) check_frames(*table.frames(), name, lines);
  if (reader.options().axes == KittiAxes::legacy &&
      find_column(table.columns, axes_column) == nullptr) {
    const bool has_named_length =
        !length.columns.empty() && fields[length.columns[0]].place_in(" length l ");
    take_legacy_axes(table, header, has_named_length, reader);
  }
  return file;
}

}  // namespace detail

BoxTable parse_box_table(std::string_view text, const std::string& name,
                         const ReadOptions& options) {
  Reader reader(options);
  detail::Headings headings(reader);
  BoxFile file = detail::parse_box_rows(text, name, reader, headings);
  detail::take_camera_axes(file.table, name, reader);
  detail::restore_axes(file, name, reader);
  return std::move(file.table);
}

}  // namespace yawbox::io
