#include "io/columns/groups.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io::detail {
namespace {

TextColumn joined(const Columns& columns, const std::vector<std::size_t>& parts,
                  const std::string& name) {
  TextColumn whole(name);
  std::string text;
  for (std::int64_t row = 0; row < columns[parts[0]].size(); ++row) {
    text = columns[parts[0]][row];
    for (std::size_t k = 1; k < parts.size(); ++k) text.append("/").append(columns[parts[k]][row]);
    whole.push_back(text);
  }
  return whole;
}

/// In ROS, frame_id is the frame of reference, such as "base_link".
bool names_coordinates(const TextColumn& column) {
  return ColumnName(column.name()).key == "frameid" && column.size() > 0 &&
         column[0].find_first_of("0123456789") == std::string_view::npos &&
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
bool times_one_scan(const TextColumn& column) {
  std::vector<double> times;
  for (std::int64_t row = 0; row < column.size(); ++row) {
    if (row > 0 && column[row] == column[row - 1]) continue;
    const auto time = parse_number(column[row]);
    if (time && std::isfinite(*time)) times.push_back(*time);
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

bool may_name_frames(const TextColumn& column, RowKind kind) {
  const ColumnName name(column.name());
  if (name.place_in(time_names)) return kind == RowKind::boxes || !times_one_scan(column);
  // Among points, a segment is a cluster.
  if (kind == RowKind::points && (name.key == "segment" || name.key == "segmentid")) return false;
  return name.place_in(sequence_names) || name.place_in(usual_names("frame"));
}

/// `frame` is what the file calls its frame, if it has one.
[[noreturn]] void fail_doubtful(const std::string& name, RowKind kind, const std::string& column,
                                const std::string& frame) {
  const std::string rows = kind == RowKind::boxes ? "boxes" : "points";
  const std::string which =
      frame.empty() ? "has no frame column, but its " + rows : rows + " of one " + quote(frame);
  throw Error(name + ": " + which + " differ in " + quote(column) +
              "; give --columns frame=" + column + (frame.empty() ? "" : '+' + frame) +
              " to keep them apart, or --columns frame=" + frame + " to take them together");
}

}  // namespace

ColumnNames names_of(const Columns& columns) {
  ColumnNames names;
  for (const TextColumn& column : columns) names.emplace_back(column.name());
  return names;
}

bool name_group(Columns& columns, const std::string& ours, Reading& reading) {
  const ColumnNames names = names_of(columns);
  const Source source = find_source(ours, names, reading.options.columns);
  const bool is_single = source.columns.size() == 1;
  if (!source.choice && is_single && names_coordinates(columns[source.columns[0]])) return false;
  if (source.choice) reading.used_columns[*source.choice] = true;

  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (!equal_ignoring_case(names[k].text, ours) || (is_single && k == source.columns[0]))
      continue;
    columns[k].rename(set_aside(names[k].text, names));
  }
  // A time that serves as the frame is still wanted as a time.
  if (is_single && !names[source.columns[0]].place_in(time_names)) {
    columns[source.columns[0]].rename(ours);
  } else if (!source.columns.empty()) {
    columns.push_back(joined(columns, source.columns, ours));
  }
  return source.choice.has_value();
}

bool splits(const TextColumn& column, const TextColumn* frames) {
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

void name_frames(Columns& columns, RowKind kind, const std::string& name, Reading& reading) {
  const std::size_t count = columns.size();
  const ColumnNames given = names_of(columns);
  if (name_group(columns, "frame", reading) || reading.options.all_frames) return;
  const TextColumn* const frames = find_column(columns, "frame");
  for (std::size_t k = 0; k < count; ++k) {
    const TextColumn& column = columns[k];
    if (&column == frames || is_chosen(given[k], reading.options.columns)) continue;
    if (!may_name_frames(column, kind) || !splits(column, frames)) continue;
    fail_doubtful(name, kind, column.name(),
                  frames != nullptr ? given[frames - columns.data()].text : "");
  }
}

}  // namespace yawbox::io::detail
