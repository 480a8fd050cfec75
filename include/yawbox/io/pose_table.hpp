#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/io/box_table.hpp"
#include "yawbox/io/kitti_calibration.hpp"
#include "yawbox/io/read_options.hpp"
#include "yawbox/io/table.hpp"
#include "yawbox/pose.hpp"

namespace yawbox::io {

/// The most poses in a file: a day's, at 100 Hz.
inline constexpr std::int64_t max_poses = 10'000'000;

/// Where a sensor was. Each pose takes a frame's own coordinates to fixed ones, both with z up.
struct PoseTable {
  std::string name;  ///< stands for the file in messages
  std::vector<Pose> poses;
  /// One for each pose. Without them, pose k is that of frame k.
  std::optional<TableColumn> frames;
  std::optional<std::vector<double>> times;  ///< in seconds
};

/// Reads 12 or 16 numbers a line, or a table with `frame`, perhaps a time, and `r00` to `tz`.
/// Throws for a number that is not finite, a matrix that is no rigid motion, or a repeated frame.
///
/// Poses that move along their own z are a camera's, as in KITTI's odometry files. `calibration`
/// makes them the LiDAR's, and without it they are refused.
YAWBOX_API PoseTable parse_poses(std::string_view text, const std::string& name,
                                 const std::optional<KittiCalibration>& calibration = {});

/// The same from a file, under the options' encoding and calibration. That may also be the
/// `calib.txt` of an odometry sequence; of a folder, the first file counts.
YAWBOX_API PoseTable read_poses(const std::string& path, const ReadOptions& options = {});

/// The boxes of one moment of one drive.
struct TimedFrame {
  std::vector<std::int32_t> rows;
  double time = 0;  ///< in seconds
  std::optional<Pose> pose;
  std::string name;
  /// From a column such as `sequence`, or from a name such as 0003/17. Empty if there is neither.
  std::string drive;
};

/// The frames of a box table, without times or poses. They come drive by drive: in the order of
/// their numbers, or else of a time column, or else of the numbers in their names or of their rows.
YAWBOX_API std::vector<TimedFrame> frames_in_order(const BoxTable& boxes);

/// The same for a table that has a `frame` column, each with its time and pose.
/// `poses` may be null; otherwise it must have every frame. `name` stands for the boxes in
/// messages.
///
/// The times are those of the boxes' time column, or else of the poses. With `rate`, or without
/// either, they are the frames' numbers over the rate, by default 10 Hz. Frames that have names are
/// numbered in the order of the poses, or else in their own.
YAWBOX_API std::vector<TimedFrame> frames_in_time(const BoxTable& boxes, const std::string& name,
                                                  const PoseTable* poses,
                                                  std::optional<double> rate = {});

}  // namespace yawbox::io
