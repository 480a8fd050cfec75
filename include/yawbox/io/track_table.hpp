#pragma once

#include <optional>

#include "yawbox/io/box_file.hpp"
#include "yawbox/io/pose_table.hpp"
#include "yawbox/tracker.hpp"

namespace yawbox::io {

struct TrackTableOptions {
  std::optional<PoseTable> poses;
  /// As for `frames_in_time`.
  std::optional<double> rate;
  /// For the fits of `detect`: the sensor that it was given.
  Vector2<double> sensor{0, 0};
  /// Its capacity grows to suit the fullest frame.
  TrackerOptions tracker;
};

/// Tracks a file's boxes, each drive by itself. The result has a row for each track in each frame,
/// in that frame's own coordinates and to four decimals. Its scores are the tracks' confidences,
/// and its columns `frame`, `label`, `track`, `vx`, `vy`, `age`, `index` (the row that it was seen
/// as, or -1), and for several drives `sequence`. No two drives share an id.
YAWBOX_API BoxTable track_table(const BoxFile& boxes, const TrackTableOptions& options = {});

}  // namespace yawbox::io
