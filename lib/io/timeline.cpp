// Puts the frames of a box table in the order of time.

#include "io/timeline.hpp"

#include <algorithm>
#include <numeric>

#include "yawbox/io/frames.hpp"

namespace yawbox::io {
namespace {

using detail::Drive;
using detail::Moment;
using Moments = std::vector<Moment>;

// Which frames there are, and of which drives.

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string without_digits(std::string name) {
  name.erase(std::remove_if(name.begin(), name.end(), is_digit), name.end());
  return name;
}

Error drive_doubt(const std::string& name, const TableColumn& column, const char* sign) {
  return Error::bad_file(
      name,
      concat(quote(column.name()), sign, "; give ", detail::mention_choice("drive", column.name()),
             " to track each value by itself, or ", detail::mention_choice("other", column.name()),
             " to take them together"));
}

/// Throws for a drive's name on a column that differs in every frame. Doubts any other column that
/// changes only now and then from frame to frame, and never back.
void check_drives(const BoxTable& boxes, const TableColumn& frames, const std::string& name,
                  std::vector<Error>& doubts) {
  constexpr std::size_t least_frames = 3;  // of a drive, on average
  if (detail::find_source("drive", detail::names_of(boxes.columns), boxes.choices).choice) return;
  const std::vector<const TableColumn*> drives =
      detail::drive_columns(boxes.columns, boxes.choices);
  for (const TableColumn* column : drives) {
    if (detail::splits(frames, nullptr) && !detail::splits(frames, column))
      throw drive_doubt(name, *column, " has a value for each frame, so it may not be the drive");
  }
  for (const TableColumn& column : boxes.columns) {
    if (!drives.empty() || !detail::is_unknown(column, boxes.choices) ||
        detail::names_time(detail::ColumnName(column.name())))
      continue;
    const auto runs = detail::runs_of(column);
    if (!runs || runs->back() == 0 || detail::splits(column, &frames)) continue;
    const std::optional<Column> numbers = column.numbers();
    if (numbers && numbers->type() == ValueType::float64) continue;  // a measurement
    auto known = Categories::for_frames();
    known.ids(frames);
    if (known.names().size() >= least_frames * (runs->back() + std::size_t{1}))
      doubts.push_back(
          drive_doubt(name, column, " groups the frames as drives would, but is taken for none"));
  }
}

/// With their names, their rows and what the columns say of their drives.
Moments frames_with_boxes(const BoxTable& boxes, const TableColumn& names) {
  std::vector<const TableColumn*> parts = detail::drive_columns(boxes.columns, boxes.choices);
  const TableColumn drives = parts.empty() ? TableColumn() : detail::joined(parts, "drive");
  const std::vector<std::int32_t> ids =
      parts.empty() ? Categories::for_frames().ids(names)
                    : Categories::for_frames().ids(detail::joined({&drives, &names}, "frame"));
  Moments frames(*std::max_element(ids.begin(), ids.end()) + 1);
  for (std::size_t row = 0; row < ids.size(); ++row)
    frames[ids[row]].rows.push_back(static_cast<std::int32_t>(row));
  for (Moment& frame : frames) {
    frame.rows.shrink_to_fit();
    frame.name = names.text(frame.rows.front());
    if (!parts.empty()) frame.drive = drives[frame.rows.front()];
  }
  return frames;
}

/// Where a name's last number starts.
std::size_t last_number_start(std::string_view name) {
  return name.find_last_not_of("0123456789", name.find_last_of("0123456789")) + 1;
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

/// A name such as 0003/17 or seq1_000017 starts with its drive. What differs in every frame is no
/// drive, as the folders of a path may.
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

/// Where each of a folder's files is a frame, the empty ones that are named like them are too.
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
    if (part.first_row == part.end_row && is_alike &&
        (detail::is_count(part.frame) || !detail::is_count(model)))
      drive.frames.push_back({{{}, 0, {}, part.frame, drive.frames.front().drive}});
  }
}

// Their order.

/// The usual step from one value to the next.
double median_step(const Moments& frames, double Moment::*value) {
  std::vector<double> values(frames.size());
  std::transform(frames.begin(), frames.end(), values.begin(),
                 [value](const Moment& frame) { return frame.*value; });
  std::sort(values.begin(), values.end());
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  return detail::median_of({values.begin() + 1, values.end()});
}

/// 1700000000_050 and the like. ROS writes nanoseconds without their leading zeros.
double stamp_in_two_parts(std::string_view text) {
  constexpr std::size_t seconds_size = 10;
  if (text.size() < seconds_size + 2 || is_digit(text[seconds_size]) ||
      !detail::is_count(text.substr(seconds_size + 1)))
    return NAN;
  const std::string_view tail = text.substr(seconds_size + 1);
  const bool is_fraction = tail.size() % 3 == 0;
  if (!is_fraction && tail.size() < 7 && tail != "0") return NAN;
  const double ticks = std::pow(10.0, is_fraction ? static_cast<double>(tail.size()) : 9);
  return detail::stamp_of(parse_number(text.substr(0, seconds_size)).value_or(0)) +
         parse_number(tail).value_or(NAN) / ticks;
}

/// The sizes of the starts and of the ends in which all names agree, without any part of a number.
std::pair<std::size_t, std::size_t> common_ends(const Moments& frames) {
  const std::string_view first = frames.front().own_name();
  std::size_t before = first.size();
  std::size_t after = first.size();
  for (const Moment& frame : frames) {
    const std::string_view name = frame.own_name();
    before = std::min<std::size_t>(
        before,
        std::mismatch(first.begin(), first.end(), name.begin(), name.end()).first - first.begin());
    after = std::min<std::size_t>(
        after, std::mismatch(first.rbegin(), first.rend(), name.rbegin(), name.rend()).first -
                   first.rbegin());
  }
  const auto is_within_number = [&](std::size_t at) {
    return is_digit(first[at]) || (first[at] == '.' && at > 0 && is_digit(first[at - 1]) &&
                                   at + 1 < first.size() && is_digit(first[at + 1]));
  };
  while (before > 0 && is_within_number(before - 1)) --before;
  while (after > 0 && is_within_number(first.size() - after)) --after;
  return {before, after};
}

/// Gives all frames a number, or none: their names, or else the one number in which those differ.
void number_frames(Drive& drive) {
  Moments& frames = drive.frames;
  const auto take = [&](std::size_t before, std::size_t after, double (*read)(std::string_view)) {
    const bool has_all = std::all_of(frames.begin(), frames.end(), [&](Moment& frame) {
      const std::string_view name = frame.own_name();
      frame.number = before + after < name.size()
                         ? read(name.substr(before, name.size() - before - after))
                         : NAN;
      return std::isfinite(frame.number);
    });
    for (Moment& frame : frames) frame.number = has_all ? frame.number : NAN;
    return has_all;
  };
  // A count that only looks like a timestamp would have frames come faster than any sensor's.
  const auto ticks = [&] {
    constexpr double shortest_period = 0.002;
    const double first = frames.front().number;
    return !std::isnan(detail::stamp_of(first)) &&
           !(median_step(frames, &Moment::number) * detail::stamp_of(first) / first <
             shortest_period);
  };
  const auto plain = [](std::string_view text) { return parse_number(text).value_or(NAN); };
  drive.is_numbered = take(0, 0, plain);
  if (!drive.is_numbered) {
    const auto [before, after] = common_ends(frames);
    constexpr std::size_t seconds_size =
        11;  // with their mark; they may not change in a short drive
    const bool has_parts =
        take(before, after, stamp_in_two_parts) ||
        (before >= seconds_size && take(before - seconds_size, after, stamp_in_two_parts));
    if (!has_parts || !ticks()) take(before, after, plain);
  }
  drive.names_tick = ticks();
}

/// Whether the names differ in their digits alone, as dates do and tokens do not.
bool are_counted(const Moments& frames) {
  return std::all_of(frames.begin(), frames.end(),
                     [first = without_digits(frames.front().name)](const Moment& frame) {
                       return without_digits(frame.name) == first;
                     });
}

bool all_have(const Moments& frames, double Moment::*value) {
  return std::none_of(frames.begin(), frames.end(),
                      [value](const Moment& frame) { return std::isnan(frame.*value); });
}

template <class Owner>
void sort_by(Moments& frames, double Owner::*value) {
  const auto is_before = [value](const Moment& a, const Moment& b) { return a.*value < b.*value; };
  if (!std::is_sorted(frames.begin(), frames.end(), is_before))
    std::stable_sort(frames.begin(), frames.end(), is_before);
}

/// Whether a clock cannot tell most frames apart: it stands still, or has only whole seconds.
bool is_too_coarse(const Moments& frames) {
  std::vector<double> stamps;
  for (const Moment& frame : frames) {
    if (!std::isnan(frame.stamp)) stamps.push_back(frame.stamp);
  }
  const std::size_t count = stamps.size();
  std::sort(stamps.begin(), stamps.end());
  stamps.erase(std::unique(stamps.begin(), stamps.end()), stamps.end());
  const bool are_whole = std::all_of(stamps.begin(), stamps.end(),
                                     [](double stamp) { return stamp == std::floor(stamp); });
  return count > 2 && (stamps.size() == 1 || (are_whole && 2 * stamps.size() <= count));
}

/// Gives the frames the clock's times. Returns false, and gives none, if it is of no use.
bool read_clock(Moments& frames, const detail::Clock& clock) {
  if (clock.column() == nullptr) return false;
  for (Moment& frame : frames)
    frame.stamp = frame.rows.empty() ? NAN : clock.time(frame.rows.front());
  if (!is_too_coarse(frames)) return true;
  for (Moment& frame : frames) frame.stamp = NAN;
  return false;
}

/// Returns false if nothing but the rows gives an order.
bool order_frames(Drive& drive) {
  Moments& frames = drive.frames;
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

/// A table has no row for a frame without boxes, so the numbers that it skips are frames too, once
/// the frames so far have shown a steady step.
void fill_gaps(Drive& drive) {
  constexpr int most_frames = 32;  // of a gap; after that no track is still reported
  Moments& frames = drive.frames;
  if (!drive.is_numbered || drive.names_tick || frames.back().number >= 0x1p53) return;
  const std::size_t count = frames.size();
  double step = NAN;
  for (std::size_t k = 1; k < count; ++k) {
    const double gap = frames[k].number - frames[k - 1].number;
    if (k > 1 && gap == frames[k - 1].number - frames[k - 2].number) step = gap;
    if (!(step >= 1 && std::fmod(gap, step) == 0 && detail::is_count(frames[k - 1].own_name())))
      continue;
    for (int skipped = 1; skipped * step < gap && skipped <= most_frames; ++skipped) {
      const Moment& last = frames[k - 1];
      const double number = last.number + skipped * step;
      std::string digits = std::to_string(std::llround(number));
      digits.insert(0, std::max(last.own_name().size(), digits.size()) - digits.size(), '0');
      frames.push_back({{{}, 0, {}, last.name.substr(0, last.name_start) + digits, last.drive},
                        last.name_start,
                        number});
    }
  }
  sort_by(frames, &Moment::number);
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

/// Two clocks may start apart, but must run alike. Says how they differ.
template <class Owner>
std::optional<std::string> compare_clocks(const Moments& frames, double Owner::*first,
                                          double Moment::*second) {
  const double own = frames.back().*first - frames.front().*first;
  const double other = frames.back().*second - frames.front().*second;
  if (!detail::run_apart(own, other)) return std::nullopt;
  return concat("its frames span ", Digits(static_cast<float>(own)).view(), " s, but ",
                Digits(static_cast<float>(other)).view(), " s by ");
}

/// Whether the frames' numbers pass at the rate. Otherwise it is the frames themselves that do.
bool numbers_pass_at(const Drive& drive, double rate) {
  const Moments& frames = drive.frames;
  if (!all_have(frames, &Moment::number)) return false;
  const auto is_whole = [](const Moment& frame) {
    return frame.number == std::floor(frame.number);
  };
  if (!std::all_of(frames.begin(), frames.end(), is_whole)) return rate == 1;
  // In a name, a number that leaps is rather a time of day.
  return drive.is_numbered || !(median_step(frames, &Moment::number) > std::max(rate, 2.0));
}

/// Returns false if there is neither a clock nor a rate.
bool set_times(Drive& drive, std::optional<double> rate) {
  Moments& frames = drive.frames;
  const auto set = [&](const auto& time_of) {
    for (Moment& frame : frames) frame.time = time_of(frame);
    return true;
  };
  if (rate) {
    // Ten digits may count frames, but no other timestamp does, whatever the rate.
    const bool may_count =
        drive.is_numbered &&
        detail::stamp_of(frames.front().number) == std::floor(frames.front().number) &&
        detail::is_count(frames.front().own_name());
    if (drive.names_tick && !may_count)
      return set([](const Moment& frame) { return detail::stamp_of(frame.number); });
    const auto count = numbers_pass_at(drive, *rate) ? &Moment::number : &Moment::place;
    return set([&](const Moment& frame) { return frame.*count / *rate; });
  }
  if (all_have(frames, &Moment::stamp)) return set([](const Moment& frame) { return frame.stamp; });
  if (all_have(frames, &Moment::pose_time))
    return set([](const Moment& frame) { return frame.pose_time; });

  constexpr double usual_rate = 10;  // that of most spinning LiDARs
  const auto count = all_have(frames, &Moment::number) ? &Moment::number : &Moment::place;
  const double step = median_step(frames, count);
  set([&](const Moment& frame) { return frame.*count / (step > 0 ? step : 1) / usual_rate; });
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
  if (all.empty()) all.reserve(frames.size());
  for (TimedFrame& frame : frames) all.push_back(std::move(frame));
}

/// Takes the steps for one table.
class TimelineBuilder {
 public:
  TimelineBuilder(const BoxTable& boxes, const std::string& name, const PoseTable* poses,
                  std::optional<double> rate)
      : boxes_(boxes),
        name_(name),
        poses_(poses),
        rate_(rate),
        clock_(boxes.columns, boxes.choices) {
    if (poses != nullptr) finder_.emplace(*poses, rate);
  }

  detail::Timeline build(const std::vector<FolderPart>& parts) {
    if (boxes_.size() == 0) return {};
    std::vector<Drive> drives = drives_of(find_frames(!parts.empty()));
    if (drives.size() == 1) add_empty_files(boxes_, parts, drives.front());
    for (Drive& drive : drives) {
      place_frames(drive);
      time_frames(drive);
      append(std::move(drive.frames), timeline_.frames);
    }
    return std::move(timeline_);
  }

 private:
  Moments find_frames(bool is_folder) {
    const TableColumn* names = boxes_.frames();
    const bool is_stated =
        detail::find_source("frame", detail::names_of(boxes_.columns), boxes_.choices)
            .choice.has_value();
    TableColumn times;
    if (clock_.column() != nullptr && (names == nullptr || is_stated))
      times = detail::joined(clock_.parts(), "frame");
    if (names == nullptr && times.size() == 0) throw Error::bad_file(name_, "has no frame column");
    if (is_folder && !is_stated && clock_.column() != nullptr &&
        detail::splits(*clock_.column(), names)) {
      const std::string& column = clock_.column()->name();
      throw Error::bad_file(name_, concat("the boxes of one file differ in ", quote(column),
                                          "; give ", detail::mention_choice("frame", column),
                                          " if each file is a drive, or else ",
                                          detail::mention_choice("other", column)));
    }
    // A stated frame stays a number that a rate applies to, unless it has two parts.
    has_timed_names_ = names == nullptr || (times.size() > 0 && names->text(0) == times[0] &&
                                            clock_.parts().size() > 1);
    may_skip_ = times.size() == 0 || (names != nullptr && names->text(0) != times[0]);
    if (names == nullptr) names = &times;

    check_drives(boxes_, *names, name_, timeline_.doubts);
    Moments frames = frames_with_boxes(boxes_, *names);
    if (!has_timed_names_) take_drives_from_names(frames);
    const std::string file = frame_of_file(name_);
    for (Moment& frame : frames) {
      if (finder_ && frame.drive.empty()) frame.drive = finder_->drive_of(frame.name, file);
    }
    return frames;
  }

  /// Orders and stamps them, and adds those that a table skips.
  void place_frames(Drive& drive) const {
    Moments& frames = drive.frames;
    if (!has_timed_names_) number_frames(drive);
    const bool has_clock = read_clock(frames, clock_);
    for (Moment& frame : frames) {
      if (!has_clock && drive.names_tick) frame.stamp = detail::stamp_of(frame.number);
      if (has_clock && !rate_ && !frame.rows.empty() && std::isnan(frame.stamp))
        throw Error::bad_file(
            name_, concat("frame ", quote(frame.name), ": ", clock_.problem(frame.rows.front())));
    }
    if (!order_frames(drive) && !boxes_.is_in_time_order && !has_clock &&
        (poses_ == nullptr || !poses_->frames)) {
      throw Error::bad_file(
          name_, concat("nothing says in which order frames such as ", quote(frames.front().name),
                        " come; give nuScenes results their ", Error::mention("tables"),
                        ", and others ", Error::mention("poses"), " with each frame and its time"));
    }
    if (may_skip_) fill_gaps(drive);
    if (has_clock) stamp_empty_frames(frames);
  }

  void time_frames(Drive& drive) {
    Moments& frames = drive.frames;
    if (finder_) doubt(finder_->give_poses(drive));
    const bool has_clock = set_times(drive, rate_);
    timeline_.has_clock = timeline_.has_clock && has_clock;
    if (!drive.is_numbered) sort_by(frames, &Moment::time);
    check_times(frames, name_);

    const auto against_poses = compare_clocks(frames, &Moment::time, &Moment::pose_time);
    if (rate_) {
      const auto problem =
          against_poses ? against_poses : compare_clocks(frames, &Moment::time, &Moment::stamp);
      if (problem)
        doubt(Error::bad_file(
            name_, concat(*problem, "the clock that ", Error::mention("rate"), " overrides")));
    } else if (against_poses) {
      throw Error::bad_file(
          name_,
          concat(*against_poses, poses_->name, "; set the wrong clock aside, as in ",
                 detail::mention_choice(
                     "other", clock_.column() != nullptr ? clock_.column()->name() : "time")));
    } else if (has_clock && frames.size() > 2 &&
               frames.back().time - frames.front().time == static_cast<double>(frames.size() - 1) &&
               frames.front().time == std::floor(frames.front().time)) {
      doubt(Error::bad_file(
          name_, "its frames are exactly 1 s apart; if the times only count them, give " +
                     Error::mention("rate")));
    }
  }

  /// Of many drives, the first doubts stand for all.
  void doubt(std::optional<Error> error) {
    constexpr std::size_t most_doubts = 4;
    if (error && timeline_.doubts.size() < most_doubts)
      timeline_.doubts.push_back(std::move(*error));
  }

  const BoxTable& boxes_;
  const std::string& name_;
  const PoseTable* poses_;
  std::optional<double> rate_;
  detail::Clock clock_;
  std::optional<detail::PoseFinder> finder_;
  /// The frames are named by the clock, so their names say nothing more.
  bool has_timed_names_ = false;
  /// Their numbers count frames, and not a clock's ticks.
  bool may_skip_ = true;
  detail::Timeline timeline_;
};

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
  return TimelineBuilder(boxes, name, poses, rate).build(parts);
}

}  // namespace detail

std::vector<TimedFrame> frames_in_order(const BoxTable& boxes) {
  boxes.check("frames_in_order");
  if (boxes.frames() == nullptr || boxes.size() == 0) return {};
  Moments all = frames_with_boxes(boxes, *boxes.frames());
  take_drives_from_names(all);
  const detail::Clock clock(boxes.columns, boxes.choices);
  std::vector<TimedFrame> frames;
  for (Drive& drive : drives_of(std::move(all))) {
    number_frames(drive);
    read_clock(drive.frames, clock);
    order_frames(drive);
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
