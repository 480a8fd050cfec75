// The columns that sort a table's rows: into classes, frames and drives.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "io/columns.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox::io::detail {
namespace {

/// In ROS, frame_id is the frame of reference, such as "base_link".
bool names_coordinates(const TableColumn& column) {
  return ColumnName(column.name()).key == "frameid" && column.size() > 0 &&
         column.text(0).find_first_of("0123456789") == std::string_view::npos &&
         !splits(column, nullptr);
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

  const double ticks =
      std::isnan(stamp_of(times.back())) ? 1 : times.back() / stamp_of(times.back());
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
  if (name.place_in(usual_names("time"))) return kind == RowKind::boxes || !times_one_scan(column);
  // Among points, a segment is a cluster.
  if (kind == RowKind::points && (name.key == "segment" || name.key == "segmentid")) return false;
  return name.place_in(usual_names("drive")) || name.place_in(doubtful_frame_names) ||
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

/// Looks for signs that a column sorts a table's boxes into several scenes.
class SceneSigns {
 public:
  SceneSigns(const BoxTable& table, const ReadOptions& options)
      : table_(table), options_(options) {}

  bool are_in(const TableColumn& column) {
    const auto runs = runs_of(column);
    return runs ? runs->back() > 0 && are_in_runs(*runs) : are_in_values(column);
  }

 private:
  /// A sample shows the signs, and bounds the work among dense proposals.
  static constexpr std::size_t most_rows = 2048;

  /// A run has boxes that lie apart in one frame, as the proposals of one object do not. And the
  /// frames start again with a new run, or boxes of two runs overlap.
  bool are_in_runs(const std::vector<std::int32_t>& runs) {
    constexpr std::int32_t rows_per_run = 256;
    const std::vector<std::int32_t>& frames = frame_ids();
    std::vector<std::int32_t> rows{0};
    bool is_spread = false;
    bool starts_again = false;
    for (std::int32_t row = 1, first = 0; row < table_.size(); ++row) {
      if (runs[row] != runs[first]) first = row;
      starts_again = starts_again || (row == first && frames[row] < frames[row - 1]);
      if (row - first >= rows_per_run || rows.size() == most_rows) continue;
      rows.push_back(row);
      is_spread = is_spread || (row > first && frames[row] == frames[row - 1] &&
                                boxes_iou_bev(box_at(table_.boxes(), row),
                                              box_at(table_.boxes(), row - 1)) == 0);
    }
    if (!is_spread || starts_again) return is_spread;
    const auto pairs = overlaps(rows);
    return std::any_of(pairs.begin(), pairs.end(), [&](const BoxPair<double>& pair) {
      return runs[rows[pair.a]] != runs[rows[pair.b]];
    });
  }

  /// Boxes that overlap share a value far more seldom than chance would have it.
  bool are_in_values(const TableColumn& column) {
    constexpr double least_expected = 12;  // pairs; fewer may be missing by chance
    constexpr double most_share = 0.25;
    std::vector<std::int32_t> rows(std::min<std::size_t>(table_.size(), most_rows));
    std::iota(rows.begin(), rows.end(), 0);
    const std::vector<std::int32_t> values = Categories::for_frames().ids(column.select(rows));
    std::vector<double> counts(rows.size());
    double equal_pairs = 0;
    for (const std::int32_t value : values) equal_pairs += counts[value]++;
    if (equal_pairs < least_expected) return false;

    if (!first_overlaps_) first_overlaps_ = overlaps(rows);
    const auto size = static_cast<double>(rows.size());
    const double expected =
        static_cast<double>(first_overlaps_->size()) * equal_pairs / (size * (size - 1) / 2);
    const auto found = std::count_if(
        first_overlaps_->begin(), first_overlaps_->end(),
        [&](const BoxPair<double>& pair) { return values[pair.a] == values[pair.b]; });
    return expected >= least_expected && static_cast<double>(found) < most_share * expected;
  }

  /// Each pair of those rows that overlap within a frame, by their places in the list.
  std::vector<BoxPair<double>> overlaps(const std::vector<std::int32_t>& rows) {
    constexpr double least_overlap = 0.1;  // neighbours may touch
    const std::vector<double> values = select_values(table_.values, 7, rows);
    const View<const double> boxes(values.data(), static_cast<std::int64_t>(rows.size()), 7);
    std::vector<BoxPair<double>> pairs;
    Workspace workspace;
    sparse_pairs(boxes, boxes, Measure::iou_bev, least_overlap, pairs, workspace);
    const std::vector<std::int32_t>& frames = frame_ids();
    const auto is_idle = [&](const BoxPair<double>& pair) {
      return pair.a >= pair.b || frames[rows[pair.a]] != frames[rows[pair.b]];
    };
    pairs.erase(std::remove_if(pairs.begin(), pairs.end(), is_idle), pairs.end());
    return pairs;
  }

  const std::vector<std::int32_t>& frame_ids() {
    if (!frames_.empty()) return frames_;
    const std::optional<TableColumn> keys = frame_keys(table_.columns, options_);
    return frames_ = keys ? Categories::for_frames().ids(*keys)
                          : std::vector<std::int32_t>(table_.size());
  }

  const BoxTable& table_;
  const ReadOptions& options_;
  std::vector<std::int32_t> frames_;
  std::optional<std::vector<BoxPair<double>>> first_overlaps_;
};

}  // namespace

std::optional<TableColumn> frame_keys(const TableColumns& columns, const ReadOptions& options) {
  std::vector<const TableColumn*> parts;
  if (options.by_drive) parts = drive_columns(columns, options.columns);
  if (const TableColumn* const frames = find_column(columns, "frame")) {
    parts.push_back(frames);
  } else if (const Clock clock(columns, options.columns);
             options.by_drive && clock.column() != nullptr) {
    for (const TableColumn* part : clock.parts()) parts.push_back(part);
  }
  return parts.empty() ? std::nullopt : std::optional(joined(parts, "frame"));
}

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
  if (is_single && !names[source.columns[0]].place_in(usual_names("time"))) {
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
  note_timing_choices(columns, reader);
  if (name_group(columns, "frame", reader) || options.all_frames) return;

  const TableColumn* const frames = find_column(columns, "frame");
  std::optional<TableColumn> keys;
  for (std::size_t k = 0; k < given.size(); ++k) {
    const TableColumn& column = columns[k];
    const bool is_timing = is_chosen(given[k], options.columns, " time drive ");
    if (&column == frames ||
        !(is_timing || (may_name_frames(column, kind) && !is_chosen(given[k], options.columns))))
      continue;
    if (!keys) keys = frame_keys(columns, options);
    if (!splits(column, keys ? &*keys : nullptr)) continue;
    const auto place = static_cast<std::size_t>(frames - columns.data());
    fail_doubtful(name, kind, column.name(),
                  frames == nullptr      ? ""
                  : place < given.size() ? given[place].text
                                         : "frame");
  }
}

void note_timing_choices(const TableColumns& columns, Reader& reader) {
  for (const char* ours : {"time", "drive"}) {
    const Source source = find_source(ours, names_of(columns), reader.options().columns);
    if (source.choice) reader.used.columns[*source.choice] = true;
  }
}

bool is_unknown(const TableColumn& column, const Choices& choices) {
  const ColumnName name(column.name());
  return !name.key.empty() && name.key != "frame" && !starts_with(name.text, "input_") &&
         !name.place_in(attribute_names) && !name.place_in(usual_names("label")) &&
         !is_chosen(name, choices);
}

std::optional<std::vector<std::int32_t>> runs_of(const TableColumn& column) {
  // Most columns repeat a value, or show that they never do, within their first rows.
  constexpr std::int64_t most_single_rows = 256;
  auto values = Categories::for_frames();
  std::vector<std::int32_t> runs;
  for (std::int64_t row = 0; row < column.size(); ++row) {
    const bool goes_on =
        row > 0 && (column.is_spelled() ? column[row] == column[row - 1]
                                        : column.number(row) == column.number(row - 1));
    const std::int32_t run = goes_on ? runs.back() : values.id(column.text(row));
    if ((row > 0 && run < runs.back()) || (run == row && row == most_single_rows))
      return std::nullopt;
    runs.push_back(run);
  }
  return runs;
}

void refuse_pooled_frames(const BoxTable& table, const std::string& name,
                          const ReadOptions& options) {
  if (options.all_frames || table.size() < 2 ||
      find_source("frame", names_of(table.columns), options.columns).choice)
    return;
  SceneSigns signs(table, options);
  for (const TableColumn& column : table.columns) {
    if (is_unknown(column, options.columns) && signs.are_in(column))
      fail_doubtful(name, RowKind::boxes, column.name(), table.frames() != nullptr ? "frame" : "");
  }
}

TableColumn joined(const std::vector<const TableColumn*>& parts, const std::string& name) {
  TableColumn whole(name);
  whole.reserve(parts[0]->size());
  std::string text;
  for (std::int64_t row = 0; row < parts[0]->size(); ++row) {
    // The rows of a frame mostly follow each other.
    const auto repeats = [row](const TableColumn* part) {
      return row > 0 && part->is_spelled() && (*part)[row] == (*part)[row - 1];
    };
    if (!std::all_of(parts.begin(), parts.end(), repeats)) {
      text = parts[0]->text(row);
      for (std::size_t k = 1; k < parts.size(); ++k) text.append("/").append(parts[k]->text(row));
    }
    whole.push_back(text);
  }
  return whole;
}

std::vector<const TableColumn*> drive_columns(const TableColumns& columns, const Choices& choices) {
  const ColumnNames names = names_of(columns);
  std::vector<const TableColumn*> drives;
  if (const Source source = find_source("drive", names, choices); source.choice) {
    for (const std::size_t k : source.columns) drives.push_back(&columns[k]);
    return drives;
  }
  const TableColumn* const frames = find_column(columns, "frame");
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (names[k].key != "drive" && !names[k].place_in(usual_names("drive"))) continue;
    // In ROS, seq counts the messages, so no two frames share one.
    const bool counts_frames =
        names[k].key == "seq" &&
        (frames == nullptr || (!splits(*frames, &columns[k]) && !splits(columns[k], frames)));
    if (!counts_frames && !is_chosen(names[k], choices, " other ")) drives.push_back(&columns[k]);
  }
  return drives;
}

}  // namespace yawbox::io::detail
