#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/io/box_file.hpp"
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
  /// Each of these has an entry for each pose.
  std::optional<TableColumn> frames;
  std::optional<std::vector<double>> times;  ///< in seconds
  std::optional<TableColumn> drives{};
};

/// Reads a matrix on each line, perhaps after a frame or a time; TUM's lines; KITTI's oxts; or a
/// table with a matrix or a quaternion. Throws for a number that is not finite, a matrix that is no
/// rigid motion or tips z by over 60 degrees, or a repeated frame.
///
/// Poses that move along their own z are a camera's, as in KITTI's odometry files. `calibration`
/// makes them the LiDAR's, and without it they are refused.
YAWBOX_API PoseTable parse_poses(std::string_view text, const std::string& name,
                                 const std::optional<KittiCalibration>& calibration = {});

/// The same from a file, or from a folder with one for each frame or drive. The options'
/// calibration may also be the `calib.txt` of an odometry sequence. Of a folder of calibrations,
/// the one named like the poses is taken, or else that of the labels.
YAWBOX_API PoseTable read_poses(const std::string& path, const ReadOptions& options = {});

/// The boxes of one moment of one drive. There may be none.
struct TimedFrame {
  std::vector<std::int32_t> rows;
  double time = 0;  ///< in seconds
  std::optional<Pose> pose;
  std::string name;
  /// From a column such as `sequence`, or from a name such as 0003/17. Empty if there is neither.
  std::string drive;
};

/// The frames that have boxes, without times or poses. They come drive by drive: in the order of
/// their numbers, or else of a time column, or else of the numbers in their names or of their rows.
YAWBOX_API std::vector<TimedFrame> frames_in_order(const BoxTable& boxes);

/// The same with times and poses, and with the frames that have no boxes: empty files, and gaps
/// between numbers. `poses` may be null; otherwise they must cover every frame that has boxes.
///
/// The clock is the boxes' time column, or else names that are timestamps, or else the poses'.
/// `rate` says how many frame numbers pass in a second, and overrides a column. With neither a
/// clock nor a rate, this throws.
YAWBOX_API std::vector<TimedFrame> frames_in_time(const BoxFile& boxes, const PoseTable* poses,
                                                  std::optional<double> rate = {});
/// The same for a table. `name` stands for it in messages.
YAWBOX_API std::vector<TimedFrame> frames_in_time(const BoxTable& boxes, const std::string& name,
                                                  const PoseTable* poses,
                                                  std::optional<double> rate = {});

}  // namespace yawbox::io
