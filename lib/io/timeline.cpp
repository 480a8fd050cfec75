// Puts the frames of a box table in the order of time.

#include "io/timeline.hpp"

#include <algorithm>
#include <iterator>

#include "yawbox/io/frames.hpp"

namespace yawbox::io {
namespace {

using detail::Drive;
using detail::Moment;
using Moments = std::vector<Moment>;

// Which frames there are, and of which drives.

[[noreturn]] void fail_drives(const std::string& name, const TableColumn& column,
                              const char* sign) {
  throw Error::bad_file(
      name,
      concat(quote(column.name()), sign, "; give ", detail::mention_choice("drive", column.name()),
             " to track each value by itself, or ", detail::mention_choice("other", column.name()),
             " to take them together"));
}

/// Throws for a column that may or may not be the drive: by its name, or because it changes only
/// now and then from frame to frame, and never back.
void refuse_doubtful_drives(const BoxTable& boxes, const std::string& name) {
  constexpr std::size_t least_frames = 3;  // of a drive, on average
  if (detail::find_source("drive", detail::names_of(boxes.columns), boxes.choices).choice) return;
  const TableColumn& frames = *boxes.frames();
  const std::vector<const TableColumn*> drives =
      detail::drive_columns(boxes.columns, boxes.choices);
  for (const TableColumn* column : drives) {
    if (detail::splits(frames, nullptr) && !detail::splits(frames, column))
      fail_drives(name, *column, " has a value for each frame, so it may not be the drive");
  }
  const std::vector<const TableColumn*> clock = detail::Clock(boxes.columns, boxes.choices).parts();
  for (const TableColumn& column : boxes.columns) {
    const bool is_clock = std::find(clock.begin(), clock.end(), &column) != clock.end();
    if (!drives.empty() || is_clock || !detail::is_unknown(column, boxes.choices)) continue;
    const auto runs = detail::runs_of(column);
    const double first = column.number(0);
    if (!runs || runs->back() == 0 || first > std::floor(first) || detail::splits(column, &frames))
      continue;
    auto known = Categories::for_frames();
    known.ids(frames);
    if (known.names().size() >= least_frames * (runs->back() + std::size_t{1}))
      fail_drives(name, column, " groups the frames as drives would");
  }
}

/// With their names, their rows and what the columns say of their drives.
Moments frames_with_boxes(const BoxTable& boxes) {
  const TableColumn& names = *boxes.frames();
  std::vector<const TableColumn*> parts = detail::drive_columns(boxes.columns, boxes.choices);
  const TableColumn drives = parts.empty() ? TableColumn() : detail::joined(parts, "drive");
  auto known = Categories::for_frames();
  const std::vector<std::int32_t> ids =
      parts.empty() ? known.ids(names) : known.ids(detail::joined({&drives, &names}, "frame"));
  Moments frames(known.names().size());
  for (std::size_t row = 0; row < ids.size(); ++row)
    frames[ids[row]].rows.push_back(static_cast<std::int32_t>(row));
  for (Moment& frame : frames) {
    frame.name = names.text(frame.rows.front());
    if (!parts.empty()) frame.drive = drives[frame.rows.front()];
  }
  return frames;
}

/// A name such as 0003/17 starts with its drive. But what stands before the slash is no drive if it
/// is the seconds of a time, or differs in every frame, as the folders of a path may.
void take_drives_from_names(Moments& frames) {
  auto starts = Categories::for_frames();
  for (const Moment& frame : frames) {
    const std::size_t slash = frame.name.rfind('/');
    if (slash == std::string::npos) return;
    starts.id(frame.name.substr(0, slash));
  }
  const bool is_time =
      !std::isnan(detail::stamp_of(parse_number(starts.names().front()).value_or(0))) &&
      frames.front().name.size() <= 2 * starts.names().front().size();
  if (is_time || starts.names().size() == frames.size()) return;
  for (Moment& frame : frames) {
    frame.name_start = frame.name.rfind('/') + 1;
    const std::string start = frame.name.substr(0, frame.name_start - 1);
    if (frame.drive != start)
      frame.drive = concat(start, frame.drive.empty() ? "" : "/", frame.drive);
  }
}

std::vector<Drive> drives_of(Moments frames) {
  auto known = Categories::for_frames();
  std::vector<Drive> drives;
  for (Moment& frame : frames) {
    const std::size_t id = known.id(frame.drive);
    frame.drive = known.names()[id];
    drives.resize(known.names().size());
    drives[id].frames.push_back(std::move(frame));
  }
  return drives;
}

/// Where each of a folder's files is a frame, the empty ones are too.
void add_empty_files(const BoxTable& boxes, const std::vector<FolderPart>& parts, Drive& drive) {
  const auto is_frame = [&](const FolderPart& part) {
    return part.first_row == part.end_row ||
           (part.first_row < boxes.size() && boxes.frames()->text(part.first_row) == part.frame);
  };
  if (!std::all_of(parts.begin(), parts.end(), is_frame)) return;
  for (const FolderPart& part : parts) {
    if (part.first_row != part.end_row) continue;
    drive.frames.push_back({{{}, 0, {}, part.frame, drive.frames.front().drive}});
  }
}

// Their order.

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Also reads 1700000000_050000000, the seconds and nanoseconds of a ROS time.
double number_in_name(std::string_view text) {
  constexpr double nanosecond = 1e-9;
  const std::size_t gap = text.find_first_of("_-/");
  if (gap == 0 || gap == std::string_view::npos) return parse_number(text).value_or(NAN);
  const double seconds = parse_number(text.substr(0, gap)).value_or(NAN);
  if (detail::stamp_of(seconds) != seconds || !detail::is_count(text.substr(gap + 1))) return NAN;
  return seconds + nanosecond * parse_number(text.substr(gap + 1)).value_or(NAN);
}

/// Gives all frames a number, or none: their names, or else the one number in which those differ.
void number_frames(Drive& drive) {
  const auto take = [&](std::size_t before, std::size_t after) {
    bool has_all = true;
    for (Moment& frame : drive.frames) {
      const std::string_view name = frame.own_name();
      frame.number = before + after < name.size()
                         ? number_in_name(name.substr(before, name.size() - before - after))
                         : NAN;
      has_all = has_all && std::isfinite(frame.number);
    }
    for (Moment& frame : drive.frames) frame.number = has_all ? frame.number : NAN;
    return has_all;
  };
  drive.is_numbered = take(0, 0);
  if (drive.is_numbered) return;

  const std::string_view first = drive.frames.front().own_name();
  std::size_t before = first.size();
  std::size_t after = first.size();
  for (const Moment& frame : drive.frames) {
    const std::string_view name = frame.own_name();
    before = std::min<std::size_t>(
        before,
        std::mismatch(first.begin(), first.end(), name.begin(), name.end()).first - first.begin());
    after = std::min<std::size_t>(
        after, std::mismatch(first.rbegin(), first.rend(), name.rbegin(), name.rend()).first -
                   first.rbegin());
  }
  // The names may also agree in the number's first and last digits.
  const auto is_within_number = [&](std::size_t at) {
    return is_digit(first[at]) || (first[at] == '.' && at > 0 && is_digit(first[at - 1]) &&
                                   at + 1 < first.size() && is_digit(first[at + 1]));
  };
  while (before > 0 && is_within_number(before - 1)) --before;
  while (after > 0 && is_within_number(first.size() - after)) --after;
  // The seconds of a ROS time may not change within a short drive.
  constexpr std::size_t seconds_size = 11;  // with the mark after them
  if (before < seconds_size || !take(before - seconds_size, after)) take(before, after);
}

/// Whether the names differ in their digits alone, as dates do and tokens do not.
bool are_counted(const Moments& frames) {
  const auto pattern = [](const Moment& frame) {
    std::string letters = frame.name;
    letters.erase(std::remove_if(letters.begin(), letters.end(), is_digit), letters.end());
    return letters;
  };
  return std::all_of(frames.begin(), frames.end(),
                     [&, first = pattern(frames.front())](const Moment& frame) {
                       return pattern(frame) == first;
                     });
}

bool all_have(const Moments& frames, double Moment::*value) {
  return std::none_of(frames.begin(), frames.end(),
                      [value](const Moment& frame) { return std::isnan(frame.*value); });
}

template <class Owner>
void sort_by(Moments& frames, double Owner::*value) {
  std::stable_sort(frames.begin(), frames.end(),
                   [value](const Moment& a, const Moment& b) { return a.*value < b.*value; });
}

/// Numbers, stamps and sorts the frames. Returns false if nothing but the rows gives an order.
bool order_frames(Drive& drive, const detail::Clock& clock) {
  Moments& frames = drive.frames;
  number_frames(drive);
  for (Moment& frame : frames) {
    if (clock.column() == nullptr) frame.stamp = detail::stamp_of(frame.number);
    if (clock.column() != nullptr && !frame.rows.empty())
      frame.stamp = clock.time(frame.rows.front());
  }
  bool has_order = true;
  // Numbered frames go by their numbers, so that a clock that runs backwards shows.
  if (!drive.is_numbered && all_have(frames, &Moment::stamp)) {
    sort_by(frames, &Moment::stamp);
  } else if (all_have(frames, &Moment::number)) {
    sort_by(frames, &Moment::number);
  } else if ((has_order = are_counted(frames))) {
    std::sort(frames.begin(), frames.end(),
              [](const Moment& a, const Moment& b) { return frame_precedes(a.name, b.name); });
  }
  for (std::size_t k = 0; k < frames.size(); ++k) frames[k].place = static_cast<double>(k);
  return has_order;
}

/// A table has no row for a frame without boxes, so the numbers that it skips are frames too. Their
/// step is the least so far, as no frame may depend on a later one.
void fill_gaps(Drive& drive) {
  constexpr double most_frames = 100;  // of a gap; after that no track is still reported
  if (!drive.is_numbered) return;
  Moments frames;
  double step = HUGE_VAL;
  for (Moment& frame : drive.frames) {
    if (!frames.empty()) {
      const Moment last{{{}, 0, {}, frames.back().name, frame.drive},
                        frames.back().name_start,
                        frames.back().number};
      const double gap = frame.number - last.number;
      step = std::min(step, gap);
      const bool is_count = detail::is_count(last.own_name()) && step >= 1 &&
                            std::fmod(gap, step) == 0 &&
                            std::isnan(detail::stamp_of(last.number)) && frame.number < 0x1p53;
      for (int k = 1; is_count && k * step < gap && k <= most_frames; ++k) {
        Moment& missing = frames.emplace_back(last);
        missing.number += k * step;
        const std::string digits = std::to_string(std::llround(missing.number));
        const std::size_t size = std::max(last.own_name().size(), digits.size());
        missing.name = concat(last.name.substr(0, last.name_start),
                              std::string(size - digits.size(), '0'), digits);
      }
    }
    frames.push_back(std::move(frame));
  }
  drive.frames = std::move(frames);
}

// Their times.

/// A frame without boxes takes its stamp from those around it, or else is dropped.
void stamp_empty_frames(Moments& frames) {
  const auto position = [](const Moment& frame) {
    return std::isnan(frame.number) ? frame.place : frame.number;
  };
  const auto has_boxes = [](const Moment& frame) { return !frame.rows.empty(); };
  for (auto from = std::find_if(frames.begin(), frames.end(), has_boxes), to = from;
       from != frames.end(); from = to) {
    to = std::find_if(from + 1, frames.end(), has_boxes);
    for (auto frame = from + 1; to != frames.end() && frame != to; ++frame) {
      frame->stamp = from->stamp + (to->stamp - from->stamp) *
                                       (position(*frame) - position(*from)) /
                                       (position(*to) - position(*from));
    }
  }
  frames.erase(std::remove_if(frames.begin(), frames.end(),
                              [](const Moment& frame) {
                                return frame.rows.empty() && !std::isfinite(frame.stamp);
                              }),
               frames.end());
}

/// Two clocks may start apart, but must run alike. Says how the `other` differs from the stamps.
std::optional<std::string> compare_clocks(const Moments& frames, double other) {
  constexpr double tolerance = 0.2;  // of the time that passes, for latency that varies
  const double own = frames.back().stamp - frames.front().stamp;
  if (!(std::abs(own - other) > tolerance * std::max(own, other))) return std::nullopt;
  return concat("its frames span ", Digits(static_cast<float>(own)).view(),
                " s by its own clock, but ", Digits(static_cast<float>(other)).view(), " s by ");
}

/// Returns false if there is neither a clock nor a rate.
bool set_times(Drive& drive, std::optional<double> rate) {
  Moments& frames = drive.frames;
  const bool has_numbers = all_have(frames, &Moment::number);
  const auto count_of = [&](const Moment& frame) {
    return has_numbers ? frame.number : frame.place;
  };
  // Ten digits may count frames, but no other timestamp does, whatever the rate.
  const double stamp = detail::stamp_of(frames.front().number);
  const bool names_tick = stamp < frames.front().number ||
                          (!std::isnan(stamp) && !detail::is_count(frames.front().own_name()));
  const auto set = [&](const auto& time_of) {
    for (Moment& frame : frames) frame.time = time_of(frame);
    return true;
  };
  if (rate && names_tick)
    return set([](const Moment& frame) { return detail::stamp_of(frame.number); });
  if (rate) return set([&](const Moment& frame) { return count_of(frame) / *rate; });
  if (all_have(frames, &Moment::stamp)) return set([](const Moment& frame) { return frame.stamp; });
  if (all_have(frames, &Moment::pose_time))
    return set([](const Moment& frame) { return frame.pose_time; });

  constexpr double usual_rate = 10;  // that of most spinning LiDARs
  std::vector<double> steps;
  for (std::size_t k = 1; k < frames.size(); ++k)
    steps.push_back(std::abs(count_of(frames[k]) - count_of(frames[k - 1])));
  const double step = detail::median_of(steps);
  set([&](const Moment& frame) { return count_of(frame) / (step > 0 ? step : 1) / usual_rate; });
  return false;
}

void check_times(const Moments& frames, const std::string& name) {
  const auto describe = [](const Moment& frame) {
    return concat("frame ", quote(frame.name), " is at ", Digits(frame.time).view(), " s");
  };
  const Moment* last = nullptr;
  for (const Moment& frame : frames) {
    if (!std::isfinite(frame.time))
      throw Error::bad_file(name, "frame " + quote(frame.name) + " is too late for that rate");
    if (frame.rows.empty()) continue;
    if (last != nullptr && frame.time < last->time)
      throw Error::bad_file(
          name, concat("time must rise, but ", describe(*last), " and ", describe(frame)));
    last = &frame;
  }
}

std::vector<TimedFrame> timed_frames(detail::Timeline timeline, const std::string& name) {
  if (!timeline.has_clock) throw detail::no_clock(name, "");
  return std::move(timeline.frames);
}

void append(Moments frames, std::vector<TimedFrame>& all) {
  for (TimedFrame& frame : frames) all.push_back(std::move(frame));
}

}  // namespace

namespace detail {

double median_of(std::vector<double> values) {
  if (values.empty()) return NAN;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

Error no_clock(const std::string& name, const char* consequence) {
  return Error::bad_file(
      name, concat("has no clock", consequence, "; give the frames that pass in a second with ",
                   Error::mention("rate"), ", or name a time column as in ",
                   mention_choice("time", "NAME")));
}

Timeline timeline_of(const BoxTable& boxes, const std::string& name,
                     const std::vector<FolderPart>& parts, const PoseTable* poses,
                     std::optional<double> rate) {
  if (rate && !(*rate > 0 && std::isfinite(*rate)))
    throw Error(concat("frames_in_time: ", Error::mention("rate"), " must be above 0"));
  boxes.check("frames_in_time");
  std::optional<PoseFinder> finder;
  if (poses != nullptr) finder.emplace(*poses, rate);
  if (boxes.size() == 0) return {};
  if (boxes.frames() == nullptr) throw Error::bad_file(name, "has no frame column");

  refuse_doubtful_drives(boxes, name);
  Moments all = frames_with_boxes(boxes);
  take_drives_from_names(all);
  for (Moment& frame : all) {
    if (finder && frame.drive.empty()) frame.drive = finder->drive_of(frame.name);
  }
  std::vector<Drive> drives = drives_of(std::move(all));
  if (drives.size() == 1) add_empty_files(boxes, parts, drives.front());

  const Clock clock(boxes.columns, boxes.choices);
  Timeline timeline;
  for (Drive& drive : drives) {
    Moments& frames = drive.frames;
    const bool has_order =
        order_frames(drive, clock) || boxes.is_in_time_order || (poses != nullptr && poses->frames);
    if (!has_order) {
      throw Error::bad_file(
          name, concat("nothing says in which order frames such as ", quote(frames.front().name),
                       " come; give nuScenes results their ", Error::mention("tables"),
                       ", and others ", Error::mention("poses"), " with each frame and its time"));
    }
    for (const Moment& frame : frames) {
      if (rate || clock.column() == nullptr || frame.rows.empty() || !std::isnan(frame.stamp))
        continue;
      throw Error::bad_file(
          name, concat("frame ", quote(frame.name), ": ", clock.problem(frame.rows.front())));
    }
    fill_gaps(drive);
    if (clock.column() != nullptr) stamp_empty_frames(frames);
    if (finder) {
      if (auto doubt = finder->give_poses(drive)) timeline.doubts.push_back(std::move(*doubt));
      const auto conflict =
          compare_clocks(frames, frames.back().pose_time - frames.front().pose_time);
      if (conflict && !rate)
        throw Error::bad_file(name,
                              concat(*conflict, poses->name, "; set the wrong clock aside, as in ",
                                     mention_choice("other", "t")));
    }
    timeline.has_clock &= set_times(drive, rate);
    if (!drive.is_numbered) sort_by(frames, &Moment::time);
    check_times(frames, name);
    const auto problem = compare_clocks(frames, frames.back().time - frames.front().time);
    if (problem && rate && clock.column() != nullptr && timeline.doubts.empty())
      timeline.doubts.push_back(
          Error::bad_file(name, concat(*problem, Error::mention("rate"), ", which overrides it")));
    append(std::move(frames), timeline.frames);
  }
  return timeline;
}

}  // namespace detail

std::vector<TimedFrame> frames_in_order(const BoxTable& boxes) {
  boxes.check("frames_in_order");
  if (boxes.frames() == nullptr || boxes.size() == 0) return {};
  Moments all = frames_with_boxes(boxes);
  take_drives_from_names(all);
  const detail::Clock clock(boxes.columns, boxes.choices);
  std::vector<TimedFrame> frames;
  for (Drive& drive : drives_of(std::move(all))) {
    order_frames(drive, clock);
    append(std::move(drive.frames), frames);
  }
  return frames;
}

std::vector<TimedFrame> frames_in_time(const BoxFile& boxes, const PoseTable* poses,
                                       std::optional<double> rate) {
  return timed_frames(detail::timeline_of(boxes.table, boxes.path, boxes.parts, poses, rate),
                      boxes.path);
}

std::vector<TimedFrame> frames_in_time(const BoxTable& boxes, const std::string& name,
                                       const PoseTable* poses, std::optional<double> rate) {
  return timed_frames(detail::timeline_of(boxes, name, {}, poses, rate), name);
}

}  // namespace yawbox::io
