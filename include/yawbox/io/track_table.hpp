#pragma once

#include <functional>
#include <optional>

#include "yawbox/error.hpp"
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
  /// Hears of what is in doubt but does not stop the work. It may be empty.
  std::function<void(const Error& doubt)> on_doubt{};
  /// If set, it is handed the rows in parts as they come, and the result has only the last part.
  std::function<void(const BoxTable& part)> on_rows{};
};

/// Tracks a file's boxes, each drive by itself. The result has a row for each track in each frame,
/// in that frame's own coordinates and to four decimals. Its scores are the tracks' confidences,
/// and its columns `frame`, `label`, `track`, `vx`, `vy`, `age`, `index` (the row that it was seen
/// as, or -1), and for several drives `sequence`. No two drives share an id. With neither a
/// clock nor a rate, `vx`, `vy` and `age` are NaN.
YAWBOX_API BoxTable track_table(const BoxFile& boxes, const TrackTableOptions& options = {});

}  // namespace yawbox::io
