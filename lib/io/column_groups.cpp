// The columns that sort a table's rows: into classes, frames and drives, and in time.

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/columns.hpp"

namespace yawbox::io::detail {
namespace {
/// In ROS, frame_id is the frame of reference, such as "base_link".
bool names_coordinates(const TableColumn& column) {
  return ColumnName(column.name()).key == "frameid" && column.size() > 0 &&
         column.text(0).find_first_of("0123456789") == std::string_view::npos &&
         !splits(column, nullptr);
}

/// Since 1970, a time's size gives its unit. A smaller one is taken for seconds.
double ticks_per_second(double time) {
  constexpr double most_seconds = 1e11;  // the year 5138
  double ticks = 1;
  while (time > most_seconds * ticks) ticks *= 1000;
  return ticks;
}

/// A LiDAR may give each point, or each firing, its own time within the scan.
bool times_one_scan(const TableColumn& column) {
  std::vector<double> times;
  for (std::int64_t row = 0; row < column.size(); ++row) {
    if (row > 0 && column[row] == column[row - 1]) continue;
    if (const double time = column.number(row); std::isfinite(time)) times.push_back(time);
  }
  std::sort(times.begin(), times.end());
  times.erase(std::unique(times.begin(), times.end()), times.end());
  if (times.size() < 2) return false;
  if (2 * static_cast<std::int64_t>(times.size()) > column.size()) return true;

  const double ticks = ticks_per_second(times.back());
  const double step = (times.back() - times.front()) / static_cast<double>(times.size() - 1);
  constexpr double shortest_frame = 0.005;  // seconds; no sensor scans at 200 Hz
  // Drivers also count nanoseconds from the start of the scan, a firing being microseconds long.
  constexpr double least_firing_ns = 1000;
  constexpr double longest_scan_ns = 2.1e8;
  return step / ticks < shortest_frame ||
         (times.back() < longest_scan_ns && step > least_firing_ns);
}

bool may_name_frames(const TableColumn& column, RowKind kind) {
  const ColumnName name(column.name());
  if (name.place_in(time_names)) return kind == RowKind::boxes || !times_one_scan(column);
  // Among points, a segment is a cluster.
  if (kind == RowKind::points && (name.key == "segment" || name.key == "segmentid")) return false;
  return name.place_in(drive_names) || name.place_in(doubtful_frame_names) ||
         name.place_in(usual_names("frame"));
}

/// `frame` is what the file calls its frame, if it has one.
[[noreturn]] void fail_doubtful(const std::string& name, RowKind kind, const std::string& column,
                                const std::string& frame) {
  const std::string rows = kind == RowKind::boxes ? "boxes" : "points";
  const std::string which =
      frame.empty() ? "has no frame column, but its " + rows : rows + " of one " + quote(frame);
  throw Error::bad_file(
      name,
      concat(which, " differ in ", quote(column), "; give ",
             mention_choice("frame", frame.empty() ? column : column + '+' + frame),
             " to keep them apart, or ", mention_choice("frame", frame), " to take them together"));
}

/// Renames the columns that are only carried along, so that none passes for a time or a drive.
void set_aside_others(TableColumns& columns, const std::vector<ColumnChoice>& choices) {
  const ColumnNames names = names_of(columns);
  for (const ColumnChoice& choice : choices) {
    for (std::size_t k = 0; choice.name == "other" && k < columns.size(); ++k) {
      if (is_chosen(names[k], {choice})) columns[k].rename(set_aside(names[k].text, names));
    }
  }
}

/// How many of each make a second.
constexpr std::pair<std::string_view, double> time_units[] = {
    {"s", 1},    {"sec", 1},  {"secs", 1},     {"seconds", 1}, {"ms", 1e3},   {"millis", 1e3},
    {"us", 1e6}, {"µs", 1e6}, {"micros", 1e6}, {"ns", 1e9},    {"nanos", 1e9}};

}  // namespace

ColumnNames names_of(const TableColumns& columns) {
  ColumnNames names;
  for (const TableColumn& column : columns) names.emplace_back(column.name());
  return names;
}

bool name_group(TableColumns& columns, const std::string& ours, Reader& reader) {
  const ColumnNames names = names_of(columns);
  const Source source = find_source(ours, names, reader.options().columns);
  const bool is_single = source.columns.size() == 1;
  if (!source.choice && is_single && names_coordinates(columns[source.columns[0]])) return false;
  if (source.choice) reader.used.columns[*source.choice] = true;

  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (!equal_ignoring_case(names[k].text, ours) || (is_single && k == source.columns[0]))
      continue;
    columns[k].rename(set_aside(names[k].text, names));
  }
  // A time that serves as the frame is still wanted as a time.
  if (is_single && !names[source.columns[0]].place_in(time_names)) {
    columns[source.columns[0]].rename(ours);
    columns[source.columns[0]].spell_out();
  } else if (!source.columns.empty()) {
    std::vector<const TableColumn*> parts;
    for (const std::size_t k : source.columns) parts.push_back(&columns[k]);
    columns.push_back(joined(parts, ours));
  }
  return source.choice.has_value();
}

bool splits(const TableColumn& column, const TableColumn* frames) {
  const std::vector<std::int32_t> values = Categories::for_frames().ids(column);
  if (frames == nullptr) {
    return std::any_of(values.begin(), values.end(), [](std::int32_t id) { return id != 0; });
  }
  const std::vector<std::int32_t> ids = Categories::for_frames().ids(*frames);
  std::vector<std::int32_t> first_values;
  for (std::size_t row = 0; row < ids.size(); ++row) {
    if (static_cast<std::size_t>(ids[row]) == first_values.size())
      first_values.push_back(values[row]);
    if (first_values[ids[row]] != values[row]) return true;
  }
  return false;
}

void name_frames(TableColumns& columns, RowKind kind, const std::string& name, Reader& reader) {
  const ReadOptions& options = reader.options();
  const ColumnNames given = names_of(columns);
  const bool is_settled = name_group(columns, "frame", reader) || options.all_frames;
  if (options.by_drive) set_aside_others(columns, options.columns);
  if (is_settled) return;

  const TableColumn* const frames = find_column(columns, "frame");
  std::optional<TableColumn> within_drives;
  if (auto parts = drive_columns(columns);
      options.by_drive && frames != nullptr && !parts.empty()) {
    parts.push_back(frames);
    within_drives = joined(parts, "frame");
  }
  for (std::size_t k = 0; k < given.size(); ++k) {
    const TableColumn& column = columns[k];
    if (&column == frames || is_chosen(given[k], options.columns) || !may_name_frames(column, kind))
      continue;
    if (!splits(column, within_drives ? &*within_drives : frames)) continue;
    fail_doubtful(name, kind, column.name(),
                  frames != nullptr ? given[frames - columns.data()].text : "");
  }
}

TableColumn joined(const std::vector<const TableColumn*>& parts, const std::string& name) {
  TableColumn whole(name);
  std::string text;
  for (std::int64_t row = 0; row < parts[0]->size(); ++row) {
    text = parts[0]->text(row);
    for (std::size_t k = 1; k < parts.size(); ++k) text.append("/").append(parts[k]->text(row));
    whole.push_back(text);
  }
  return whole;
}

std::vector<const TableColumn*> drive_columns(const TableColumns& columns) {
  const TableColumn* const frames = find_column(columns, "frame");
  std::vector<const TableColumn*> drives;
  for (const TableColumn& column : columns) {
    const ColumnName name(column.name());
    // In ROS, seq counts the messages, so no two frames share one.
    const bool counts_frames = name.key == "seq" && frames != nullptr &&
                               !splits(*frames, &column) && !splits(column, frames);
    if (name.place_in(drive_names) && !counts_frames) drives.push_back(&column);
  }
  return drives;
}

Clock::Clock(const TableColumns& columns) {
  std::size_t best = SIZE_MAX;
  for (const TableColumn& column : columns) {
    const ColumnName name(column.name());
    const std::size_t place = name.place_in(time_names).value_or(SIZE_MAX);
    if (place >= best) continue;
    best = place;
    column_ = &column;
    ticks_per_second_ = name.unit.empty() ? 0 : NAN;
    for (const auto& [unit, ticks] : time_units) {
      if (unit == name.unit) ticks_per_second_ = ticks;
    }
  }
}

double Clock::time(std::int64_t row) const {
  const double ticks = column_->number(row);
  if (!std::isfinite(ticks)) return NAN;
  return ticks / (ticks_per_second_ == 0 ? ticks_per_second(ticks) : ticks_per_second_);
}

std::string Clock::problem(std::int64_t row) const {
  if (!std::isnan(ticks_per_second_)) return number_problem(column_->name(), column_->text(row));
  return quote(column_->name()) + " has an unknown unit; those of time are s, ms, us and ns";
}

}  // namespace yawbox::io::detail
