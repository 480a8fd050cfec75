#pragma once

// The steps from the rows of a box table to frames with times and poses.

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

struct Drive {
  std::vector<Moment> frames;
  /// The names are numbers, and do not only hold one.
  bool is_numbered = false;
  /// Those numbers are timestamps.
  bool names_tick = false;
};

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
