#pragma once

#include <optional>
#include <string>
#include <vector>

namespace yawbox::io {

/// Says which of a file's columns holds one of ours.
struct ColumnChoice {
  /// Ours: "frame", "label", "score", "time", "drive", "track", "x" to "yaw", or "qw" to "qz".
  /// "other" says that the sources are none of ours, whatever they are called.
  std::string name;
  /// The file's. Several are joined into a frame or a label, and none says that there is none.
  std::vector<std::string> sources;
};

enum class AngleUnit { radians, degrees };

/// What the location and the rotation in KITTI labels, or in a table, mean.
enum class KittiAxes {
  camera,        ///< as KITTI defines them
  lidar,         ///< the centre and the yaw in the LiDAR frame
  lidar_bottom,  ///< the same, but z is that of the bottom face; only for labels
  legacy,        ///< the original CenterPoint's, as `HeatmapHead::legacy_axes`; only for tables
};

/// What a file cannot say about itself. What is stated here is believed. Without it a reader takes
/// the usual meaning, and throws if the file speaks against that.
struct ReadOptions {
  /// Each applies to the tables that have its sources.
  std::vector<ColumnChoice> columns;
  /// Of headings whose unit neither the format nor the header gives.
  std::optional<AngleUnit> angles;
  /// Of the text files that are not UTF-8, as iconv names it.
  std::string encoding;
  /// For a camera's axes: a calibration file, or a folder of them named like the frames.
  std::string calibration;
  std::optional<KittiAxes> axes;
  /// The floats of each point in a `.bin` scan.
  std::optional<int> scan_width;
  /// Rows of different frames are wanted together, so a column that may tell frames apart is no
  /// cause to throw.
  bool all_frames = false;
  /// The caller keeps drives apart, as `frames_in_time` does, so they may repeat a frame's name.
  bool by_drive = false;
  /// For nuScenes results: the folder of the tables, which give each sample's scene and time.
  std::string tables{};
};

}  // namespace yawbox::io
