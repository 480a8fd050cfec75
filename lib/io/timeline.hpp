#pragma once

// The steps from the rows of a box table to frames with times and poses.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/columns.hpp"
#include "yawbox/io/pose_table.hpp"

namespace yawbox::io::detail {

/// A frame, with what is known of its place in the drive. What is not known is NaN.
struct Moment : TimedFrame {
  /// The 17 of the frame 0003/17.
  std::string_view own_name() const { return std::string_view(name).substr(name_start); }

  std::size_t name_start = 0;
  /// That its name is, or holds.
  double number = NAN;
  /// In seconds: by the boxes' clock or the name, and by the poses.
  double stamp = NAN;
  double pose_time = NAN;
  /// Among the drive's frames that the files show, or among the poses if those name their frames.
  double place = NAN;
};

using Moments = std::vector<Moment>;

struct Drive {
  Moments frames;
  /// The names are numbers, and do not only hold one.
  bool is_numbered = false;
  /// Those numbers are timestamps.
  bool names_tick = false;
};

inline std::string without_digits(std::string name) {
  name.erase(std::remove_if(name.begin(), name.end(), is_digit), name.end());
  return name;
}

/// Where a name's last number starts.
inline std::size_t last_number_start(std::string_view name) {
  return name.find_last_not_of("0123456789", name.find_last_of("0123456789")) + 1;
}

inline bool all_have(const Moments& frames, double Moment::*value) {
  return std::none_of(frames.begin(), frames.end(),
                      [value](const Moment& frame) { return std::isnan(frame.*value); });
}

template <class Owner>
void sort_by(Moments& frames, double Owner::*value) {
  const auto is_before = [value](const Moment& a, const Moment& b) { return a.*value < b.*value; };
  if (!std::is_sorted(frames.begin(), frames.end(), is_before))
    std::stable_sort(frames.begin(), frames.end(), is_before);
}

// Which frames there are, and of which drives.

/// Throws for a drive's name on a column that differs in every frame. Doubts any other column that
/// changes only now and then from frame to frame, and never back.
void check_drives(const BoxTable& boxes, const TableColumn& frames, const std::string& name,
                  std::vector<Error>& doubts);

/// With their names, their rows and what the columns say of their drives.
Moments frames_with_boxes(const BoxTable& boxes, const TableColumn& names);

/// A name such as 0003/17 or seq1_000017 starts with its drive. What differs in every frame is no
/// drive, as the folders of a path may.
void take_drives_from_names(Moments& frames);

std::vector<Drive> drives_of(Moments frames);

/// Where each of a folder's files is a frame, the empty ones that are named like them are too.
void add_empty_files(const BoxTable& boxes, const std::vector<FolderPart>& parts, Drive& drive);

// Their order.

/// The usual step from one value to the next.
double median_step(const Moments& frames, double Moment::*value);

/// Gives all frames a number, or none: their names, or else the one number in which those differ.
void number_frames(Drive& drive);

/// Gives the frames the clock's times. Returns false, and gives none, if it is of no use.
bool read_clock(Moments& frames, const Clock& clock);

/// Returns false if nothing but the rows gives an order.
bool order_frames(Drive& drive);

/// A table has no row for a frame without boxes, so the numbers that it skips are frames too, once
/// the frames so far have shown a steady step.
void fill_gaps(Drive& drive);

// Their poses and times.

/// Finds each frame's pose: by its name, or else by its time, or else by its number or place.
class PoseFinder {
 public:
  PoseFinder(const PoseTable& poses, std::optional<double> rate);

  /// Where the poses are of several drives: the one that has this frame, or else the name of the
  /// boxes' `file`. Otherwise empty.
  std::string drive_of(std::string_view frame, std::string_view file);

  /// Frames without boxes that have no pose are dropped, and any other is an error. Returns a
  /// doubt.
  std::optional<Error> give_poses(Drive& drive);

 private:
  /// The rows of one drive's poses, in the file's order and in that of time.
  struct Path {
    std::vector<std::size_t> rows;
    std::vector<std::size_t> by_time;
    Categories frames = Categories::for_frames();
    /// The first and the last time of each drive that has taken poses by time.
    std::map<double, double> taken_times;
  };
  enum class Matching { by_name, by_stamp, by_rate, by_number, in_turn };

  Matching matching_for(Path& path, const Drive& drive) const;
  double time_of(std::size_t row) const { return (*poses_.times)[row]; }
  [[noreturn]] void fail_shared() const;
  Path& path_of(const Drive& drive);
  std::optional<std::size_t> named_row(Path& path, const Moment& frame) const;
  std::optional<Pose> pose_at(const Path& path, double time) const;
  [[noreturn]] void fail_missing(const Path& path, const Moment& frame, double time) const;

  const PoseTable& poses_;
  std::optional<double> rate_;
  Categories drives_ = Categories::for_frames();
  std::vector<Path> paths_;
  std::vector<bool> is_taken_;
  /// Where there are several drives: that of each frame's name.
  static constexpr std::int32_t unknown_drive = -1;
  static constexpr std::int32_t several_drives = -2;
  Categories frames_ = Categories::for_frames();
  std::vector<std::int32_t> frame_drives_;
};

/// From a position and a quaternion of any length.
Pose pose_of(const Vector3<double>& position, double qw, double qx, double qy, double qz);
/// Turns and moves evenly from one pose to the other.
Pose between(const Pose& from, const Pose& to, double share);

struct Timeline {
  std::vector<TimedFrame> frames;
  /// False if nothing gave the times, which then only serve a tracker's memory and gates.
  bool has_clock = true;
  std::vector<Error> doubts{};
};

/// `parts` are the files of a folder, if the boxes came from one.
Timeline timeline_of(const BoxTable& boxes, const std::string& name,
                     const std::vector<FolderPart>& parts, const PoseTable* poses,
                     std::optional<double> rate);

/// `frames_in_order`. Sets `is_by_rows` if nothing but the rows gives the order of some drive.
std::vector<TimedFrame> ordered_frames(const BoxTable& boxes, bool& is_by_rows);

/// Says that the frames have no clock, and how to give one.
Error no_clock(const std::string& name, const char* consequence);

/// Whether two clocks disagree on the time that has passed, by more than a varying latency
/// explains.
inline bool run_apart(double a, double b) {
  constexpr double tolerance = 0.2;
  return std::abs(a - b) > tolerance * std::max(a, b);
}

/// The middle one, or NaN if there are none.
double median_of(std::vector<double> values);

}  // namespace yawbox::io::detail
