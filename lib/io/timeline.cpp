// Puts the frames of a box table in the order of time, each with its pose.

#include <algorithm>
#include <cmath>

#include "io/columns.hpp"
#include "yawbox/io/frames.hpp"
#include "yawbox/io/pose_table.hpp"

namespace yawbox::io {
namespace {

using Frames = std::vector<TimedFrame>;

/// That of most spinning LiDARs.
constexpr double usual_rate = 10;

/// The 17 of the frame 0003/17.
std::string_view own_name(const TimedFrame& frame) {
  return std::string_view(frame.name).substr(frame.name.rfind('/') + 1);
}

double number_of(const TimedFrame& frame) { return parse_number(own_name(frame)).value_or(NAN); }

/// Each drive's frames, with their names and rows, in order of first appearance.
std::vector<Frames> frames_by_drive(const BoxTable& boxes) {
  const TableColumn& names = *boxes.frames();
  std::vector<const TableColumn*> parts = detail::drive_columns(boxes.columns);
  const TableColumn drive_names = parts.empty() ? TableColumn() : detail::joined(parts, "drive");
  parts.push_back(&names);
  auto known = Categories::for_frames();
  const std::vector<std::int32_t> ids =
      parts.size() == 1 ? known.ids(names) : known.ids(detail::joined(parts, "frame"));
  Frames frames(known.names().size());
  for (std::size_t row = 0; row < ids.size(); ++row)
    frames[ids[row]].rows.push_back(static_cast<std::int32_t>(row));

  auto known_drives = Categories::for_frames();
  std::vector<Frames> drives;
  for (TimedFrame& frame : frames) {
    frame.name = names.text(frame.rows.front());
    if (const std::size_t slash = frame.name.rfind('/'); slash != std::string::npos)
      frame.drive = frame.name.substr(0, slash);
    if (drive_names.size() > 0 && drive_names[frame.rows.front()] != frame.drive)
      frame.drive += concat(frame.drive.empty() ? "" : "/", drive_names[frame.rows.front()]);
    const std::size_t drive = known_drives.id(frame.drive);
    frame.drive = known_drives.names()[drive];
    drives.resize(known_drives.names().size());
    drives[drive].push_back(std::move(frame));
  }
  return drives;
}

bool are_numbered(const Frames& frames) {
  return std::all_of(frames.begin(), frames.end(),
                     [](const TimedFrame& frame) { return std::isfinite(number_of(frame)); });
}

/// Whether the names differ in their digits alone, as scan_2 and scan_10 do and tokens do not.
bool are_counted(const Frames& frames) {
  const auto pattern = [](const TimedFrame& frame) {
    std::string letters = frame.name;
    letters.erase(
        std::remove_if(letters.begin(), letters.end(), [](char c) { return c >= '0' && c <= '9'; }),
        letters.end());
    return letters;
  };
  return std::all_of(frames.begin(), frames.end(),
                     [&, first = pattern(frames.front())](const TimedFrame& frame) {
                       return pattern(frame) == first;
                     });
}

template <class Key>
void sort_by(Frames& frames, const Key& key) {
  std::stable_sort(frames.begin(), frames.end(),
                   [&](const TimedFrame& a, const TimedFrame& b) { return key(a) < key(b); });
}

/// Returns false if nothing but the rows gives an order.
bool sort_frames(Frames& drive, const detail::Clock& clock) {
  const auto time_of = [&](const TimedFrame& frame) { return clock.time(frame.rows.front()); };
  const auto lacks_time = [&](const TimedFrame& frame) { return std::isnan(time_of(frame)); };
  if (are_numbered(drive)) {
    sort_by(drive, number_of);
  } else if (clock.is_present() && std::none_of(drive.begin(), drive.end(), lacks_time)) {
    sort_by(drive, time_of);
  } else if (are_counted(drive)) {
    std::sort(drive.begin(), drive.end(), [](const TimedFrame& a, const TimedFrame& b) {
      return frame_precedes(a.name, b.name);
    });
  } else {
    return false;
  }
  return true;
}

/// Gives each frame of a table its pose and its time.
class Timeline {
 public:
  Timeline(const BoxTable& boxes, const std::string& name, const PoseTable* poses,
           std::optional<double> rate)
      : boxes_(boxes), name_(name), poses_(poses), rate_(rate), clock_(boxes.columns) {
    if (poses == nullptr) return;
    if (poses->frames) pose_frames_.ids(*poses->frames);
    is_taken_.resize(poses->poses.size());
  }

  void place(Frames& drive) {
    const bool is_numbered = are_numbered(drive);
    if (!sort_frames(drive, clock_) && !boxes_.is_in_time_order &&
        (poses_ == nullptr || !poses_->frames)) {
      throw Error::bad_file(
          name_, concat("nothing says in which order frames such as ", quote(drive.front().name),
                        " come; give ", Error::mention("poses"),
                        " a table with each frame and its time, or number the frames"));
    }
    for (std::size_t k = 0; k < drive.size(); ++k) {
      TimedFrame& frame = drive[k];
      const std::size_t row =
          poses_ != nullptr ? take_pose(frame, is_numbered, k, drive.size()) : k;
      if (!rate_ && clock_.is_present()) {
        frame.time = clock_time(frame);
      } else if (!rate_ && poses_ != nullptr && poses_->times) {
        frame.time = (*poses_->times)[row];
      } else {
        frame.time = time_at_rate(frame, is_numbered ? number_of(frame) : static_cast<double>(row));
      }
    }
    // Numbered frames stay in the order of their numbers, so that a clock that runs backwards
    // shows.
    if (!is_numbered) sort_by(drive, [](const TimedFrame& frame) { return frame.time; });
    for (std::size_t k = 1; k < drive.size(); ++k) {
      if (drive[k].time > drive[k - 1].time) continue;
      const auto describe = [](const TimedFrame& frame) {
        return concat("frame ", quote(frame.name), " is at ", Digits(frame.time).view(), " s");
      };
      throw Error::bad_file(name_, concat("time must rise, but ", describe(drive[k - 1]), " and ",
                                          describe(drive[k])));
    }
  }

 private:
  [[noreturn]] void fail(const TimedFrame& frame, const std::string& problem) const {
    throw Error::bad_file(name_, concat("frame ", quote(frame.name), problem));
  }

  /// Returns the pose's row. The frame is the `k`-th of the `count` in its drive.
  std::size_t take_pose(TimedFrame& frame, bool is_numbered, std::size_t k, std::size_t count) {
    const std::size_t poses = poses_->poses.size();
    std::size_t row = k;
    if (poses_->frames) {
      row = pose_frames_.id(concat(frame.drive, '/', own_name(frame)));
      if (row >= poses) row = pose_frames_.id(frame.name);
      if (row >= poses) row = pose_frames_.id(own_name(frame));
    } else if (is_numbered) {
      const double number = number_of(frame);
      const bool is_row =
          number >= 0 && number < static_cast<double>(poses) && number == std::floor(number);
      row = is_row ? static_cast<std::size_t>(number) : poses;
    } else if (count != poses) {
      throw Error::bad_file(
          poses_->name,
          concat("has ", poses, " poses, but the boxes have ", count,
                 " frames with names; give the poses as a table with a frame column"));
    }
    if (row >= poses) {
      throw Error::bad_file(
          poses_->name,
          concat("has no pose for frame ", quote(frame.name),
                 poses_->frames ? "" : concat("; its ", poses, " are for the frames from 0")));
    }
    if (is_taken_[row]) {
      throw Error::bad_file(poses_->name,
                            "is for one drive, but the boxes are of several; give it a sequence "
                            "column, or track one drive at a time");
    }
    is_taken_[row] = true;
    frame.pose = poses_->poses[row];
    return row;
  }

  double clock_time(const TimedFrame& frame) const {
    const double time = clock_.time(frame.rows.front());
    if (!std::isnan(time)) return time;
    fail(frame, concat(": ", clock_.problem(frame.rows.front()),
                       "; to go by the frames alone, give ", Error::mention("rate")));
  }

  double time_at_rate(const TimedFrame& frame, double number) const {
    if (!rate_ && number != std::floor(number))
      fail(frame, " is no whole number; if the frames are times in seconds, give " +
                      Error::mention("rate", "1"));
    const double time = number / rate_.value_or(usual_rate);
    if (!std::isfinite(time)) fail(frame, " is too late for that rate");
    return time;
  }

  const BoxTable& boxes_;
  const std::string& name_;
  const PoseTable* poses_;
  std::optional<double> rate_;
  detail::Clock clock_;
  Categories pose_frames_ = Categories::for_frames();
  std::vector<bool> is_taken_;
};

}  // namespace

Frames frames_in_order(const BoxTable& boxes) {
  boxes.check("frames_in_order");
  if (boxes.frames() == nullptr) return {};
  const detail::Clock clock(boxes.columns);
  Frames frames;
  for (Frames& drive : frames_by_drive(boxes)) {
    sort_frames(drive, clock);
    std::move(drive.begin(), drive.end(), std::back_inserter(frames));
  }
  return frames;
}

Frames frames_in_time(const BoxTable& boxes, const std::string& name, const PoseTable* poses,
                      std::optional<double> rate) {
  if (rate && !(*rate > 0 && std::isfinite(*rate)))
    throw Error(concat("frames_in_time: ", Error::mention("rate"), " must be above 0"));
  boxes.check("frames_in_time");
  if (poses != nullptr) {
    const detail::TableShape shape("frames_in_time",
                                   static_cast<std::int64_t>(poses->poses.size()));
    if (poses->frames) shape.check("poses.frames", poses->frames->size());
    if (poses->times) shape.check("poses.times", poses->times->size());
  }
  if (boxes.size() == 0) return {};
  if (boxes.frames() == nullptr) throw Error::bad_file(name, "has no frame column");

  Timeline timeline(boxes, name, poses, rate);
  Frames frames;
  for (Frames& drive : frames_by_drive(boxes)) {
    timeline.place(drive);
    std::move(drive.begin(), drive.end(), std::back_inserter(frames));
  }
  return frames;
}

}  // namespace yawbox::io
