// Gives the frames of a box table their times.

#include "io/timeline.hpp"

#include <algorithm>

namespace yawbox::io {
namespace {

using detail::Drive;
using detail::Moment;
using detail::Moments;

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

/// Written as one number, down to its minutes.
constexpr double least_date = 1e11;

/// Whether the frames' numbers pass at the rate. Otherwise it is the frames themselves that do.
bool numbers_pass_at(const Drive& drive, double rate) {
  const Moments& frames = drive.frames;
  if (!all_have(frames, &Moment::number)) return false;
  const auto is_whole = [](const Moment& frame) {
    return frame.number == std::floor(frame.number);
  };
  if (!std::all_of(frames.begin(), frames.end(), is_whole)) return rate == 1;
  // In a name, or with a date's many digits, a number that leaps is rather a time of day.
  return (drive.is_numbered && frames.back().number < least_date) ||
         !(median_step(frames, &Moment::number) > std::max(rate, 2.0));
}

/// Returns false if there is neither a clock nor a rate.
bool set_times(Drive& drive, std::optional<double> rate) {
  Moments& frames = drive.frames;
  const auto set = [&](const auto& time_of) {
    for (Moment& frame : frames) frame.time = time_of(frame);
    return true;
  };
  const auto set_by = [&](double Moment::*count, double step, double steps_per_second) {
    const double start = frames.front().*count < least_date ? 0 : frames.front().*count;
    return set(
        [&](const Moment& frame) { return (frame.*count - start) / step / steps_per_second; });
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
    return set_by(count, 1, *rate);
  }
  if (all_have(frames, &Moment::stamp)) return set([](const Moment& frame) { return frame.stamp; });
  if (all_have(frames, &Moment::pose_time))
    return set([](const Moment& frame) { return frame.pose_time; });

  constexpr double usual_rate = 10;  // that of most spinning LiDARs
  const auto count = numbers_pass_at(drive, usual_rate) ? &Moment::number : &Moment::place;
  const double step = median_step(frames, count);
  set_by(count, step > 0 ? step : 1, usual_rate);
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

    detail::check_drives(boxes_, *names, name_, timeline_.doubts);
    Moments frames = detail::frames_with_boxes(boxes_, *names);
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
  bool is_by_rows = false;
  return detail::ordered_frames(boxes, is_by_rows);
}

std::vector<TimedFrame> detail::ordered_frames(const BoxTable& boxes, bool& is_by_rows) {
  boxes.check("frames_in_order");
  if (boxes.frames() == nullptr || boxes.size() == 0) return {};
  Moments all = detail::frames_with_boxes(boxes, *boxes.frames());
  take_drives_from_names(all);
  const detail::Clock clock(boxes.columns, boxes.choices);
  std::vector<TimedFrame> frames;
  for (Drive& drive : drives_of(std::move(all))) {
    number_frames(drive);
    const bool has_clock = read_clock(drive.frames, clock);
    if (!order_frames(drive) && !has_clock && drive.frames.size() > 2) is_by_rows = true;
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
