// Finds which frames a box table has, and of which drives.

#include "io/timeline.hpp"
#include "yawbox/io/frames.hpp"

namespace yawbox::io::detail {
namespace {

Error drive_doubt(const std::string& name, const TableColumn& column, const char* sign) {
  return Error::bad_file(
      name, concat(quote(column.name()), sign, "; give ", mention_choice("drive", column.name()),
                   " to track each value by itself, or ", mention_choice("other", column.name()),
                   " to take them together"));
}

/// Whether names such as seq1_000017 end in a count of the frames that starts again.
bool restart_their_count(const Moments& frames) {
  std::size_t steps = 0;
  bool starts_again = false;
  bool may_be_seconds = true;  // of a time of day
  for (std::size_t k = 1; k < frames.size(); ++k) {
    const auto [last, own] =
        std::pair<std::string_view, std::string_view>(frames[k - 1].name, frames[k].name);
    const auto [last_start, start] = std::pair(last_number_start(last), last_number_start(own));
    const double step = parse_number(own.substr(start)).value_or(NAN) -
                        parse_number(last.substr(last_start)).value_or(NAN);
    if (start == 0 || std::isnan(step)) return false;
    const bool goes_on = last.substr(0, last_start) == own.substr(0, start);
    steps += goes_on && step == 1 ? 1 : 0;
    starts_again = starts_again || (!goes_on && step <= 0 && own[start - 1] != '.');
    may_be_seconds = may_be_seconds && own.size() == start + 2;
  }
  return starts_again && !may_be_seconds && 2 * steps >= frames.size();
}

}  // namespace

void check_drives(const BoxTable& boxes, const TableColumn& frames, const std::string& name,
                  std::vector<Error>& doubts) {
  constexpr std::size_t least_frames = 3;  // of a drive, on average
  if (find_source("drive", names_of(boxes.columns), boxes.choices).choice) return;
  const std::vector<const TableColumn*> drives = drive_columns(boxes.columns, boxes.choices);
  for (const TableColumn* column : drives) {
    if (splits(frames, nullptr) && !splits(frames, column))
      throw drive_doubt(name, *column, " has a value for each frame, so it may not be the drive");
  }
  for (const TableColumn& column : boxes.columns) {
    if (!drives.empty() || !is_unknown(column, boxes.choices) ||
        names_time(ColumnName(column.name())))
      continue;
    const auto runs = runs_of(column);
    if (!runs || runs->back() == 0 || splits(column, &frames)) continue;
    const std::optional<Column> numbers = column.numbers();
    if (numbers && numbers->type() == ValueType::float64) continue;  // a measurement
    auto known = Categories::for_frames();
    known.ids(frames);
    if (known.names().size() >= least_frames * (runs->back() + std::size_t{1}))
      doubts.push_back(
          drive_doubt(name, column, " groups the frames as drives would, but is taken for none"));
  }
}

Moments frames_with_boxes(const BoxTable& boxes, const TableColumn& names) {
  const std::vector<const TableColumn*> parts = drive_columns(boxes.columns, boxes.choices);
  std::vector<const TableColumn*> keys = parts;
  keys.push_back(&names);
  const std::vector<std::int32_t> ids = parts.empty()
                                            ? Categories::for_frames().ids(names)
                                            : Categories::for_frames().ids(joined(keys, "frame"));
  Moments frames(*std::max_element(ids.begin(), ids.end()) + 1);
  for (std::size_t row = 0; row < ids.size(); ++row)
    frames[ids[row]].rows.push_back(static_cast<std::int32_t>(row));
  for (Moment& frame : frames) {
    frame.rows.shrink_to_fit();
    frame.name = names.text(frame.rows.front());
    for (const TableColumn* part : parts)
      frame.drive.append(part == parts.front() ? "" : "/").append(part->text(frame.rows.front()));
  }
  return frames;
}

void take_drives_from_names(Moments& frames) {
  const bool has_slashes = std::all_of(frames.begin(), frames.end(), [](const Moment& frame) {
    return frame.name.find('/') != std::string::npos;
  });
  if (!has_slashes && !restart_their_count(frames)) return;
  const auto start_of = [&](const Moment& frame) {
    return has_slashes ? frame.name.rfind('/') + 1 : last_number_start(frame.name);
  };
  auto starts = Categories::for_frames();
  for (const Moment& frame : frames) starts.id(frame.name.substr(0, start_of(frame)));
  if (starts.names().size() == frames.size()) return;
  for (Moment& frame : frames) {
    frame.name_start = start_of(frame);
    std::string start = frame.name.substr(0, frame.name_start);
    start.erase(start.find_last_not_of("/_-") + 1);
    if (frame.drive != start)
      frame.drive = concat(start, frame.drive.empty() ? "" : "/", frame.drive);
  }
}

std::vector<Drive> drives_of(Moments frames) {
  auto known = Categories::for_frames();
  for (Moment& frame : frames) {
    const std::size_t id = known.id(frame.drive);
    frame.drive = known.names()[id];
  }
  std::vector<Drive> drives(known.names().size());
  if (drives.size() == 1) {
    drives.front().frames = std::move(frames);
    return drives;
  }
  for (Moment& frame : frames) drives[known.id(frame.drive)].frames.push_back(std::move(frame));
  return drives;
}

void add_empty_files(const BoxTable& boxes, const std::vector<FolderPart>& parts, Drive& drive) {
  const auto is_frame = [&](const FolderPart& part) {
    return part.first_row == part.end_row ||
           (part.first_row < boxes.size() && boxes.frames()->text(part.first_row) == part.frame);
  };
  if (boxes.frames() == nullptr || !std::all_of(parts.begin(), parts.end(), is_frame)) return;
  const std::string model = drive.frames.front().name;
  for (const FolderPart& part : parts) {
    const bool is_alike =
        part.frame.size() == model.size() || without_digits(part.frame) == without_digits(model);
    if (part.first_row == part.end_row && is_alike && (is_count(part.frame) || !is_count(model)))
      drive.frames.push_back({{{}, 0, {}, part.frame, drive.frames.front().drive}});
  }
}

}  // namespace yawbox::io::detail
