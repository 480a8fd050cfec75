#pragma once

#include <functional>
#include <optional>

#include "yawbox/error.hpp"
#include "yawbox/io/box_file.hpp"
#include "yawbox/io/frames.hpp"
#include "yawbox/io/pose_table.hpp"
#include "yawbox/scan_tracker.hpp"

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
  /// Tracks as an `OfflineTracker` does, which takes a detector's boxes and no fits.
  bool offline = false;
};

/// Tracks a file's boxes, each drive by itself. The result has a row for each track in each frame,
/// in that frame's own coordinates and to four decimals. Its scores are the tracks' confidences,
/// and its columns `frame`, `label`, `track`, `vx`, `vy`, `age`, `index` (the row that it was seen
/// as, or -1), `motion`, and for several drives `sequence`. No two drives share an id. With neither
/// a clock nor a rate, `vx`, `vy` and `age` are NaN.
YAWBOX_API BoxTable track_table(const BoxFile& boxes, const TrackTableOptions& options = {});

/// The order in which the program prints a table of tracks, for `write_box_table`.
inline constexpr const char* first_track_columns =
    "frame,label,track,x,y,z,dx,dy,dz,yaw,vx,vy,score";

/// `list_scan_files` without the file `poses`. A file such as map.pcd among numbered ones is left
/// out too, and `on_doubt` hears of it.
YAWBOX_API std::vector<FrameFile> list_drive(
    const std::string& folder, const std::string& poses,
    const std::function<void(const Error& doubt)>& on_doubt);

/// The rows of a frame's tracks, as `track_table` has them, but that `index` is their `row`. They
/// also have the velocity's covariance as `var_vx`, `cov_vx_vy` and `var_vy`, `top`, `clearance`
/// and `footprint`.
YAWBOX_API BoxTable scan_track_table(const TimedFrame& frame, const std::vector<ScanTrack>& tracks,
                                     bool has_clock, bool names_drive, Workspace& workspace);

/// The times and poses of a folder's scans, found as those of a file's frames are.
class YAWBOX_API ScanTimeline {
 public:
  /// It takes the options' poses, rate and memory, and tells `on_doubt`.
  ScanTimeline(const std::vector<FrameFile>& files, const std::string& folder,
               const TrackTableOptions& options);

  /// In the order of time. The one row of each is the index of its file.
  const std::vector<TimedFrame>& frames() const { return frames_; }

  /// Without a clock or a rate, the times are those of a sensor at 10 Hz.
  bool has_clock() const { return has_clock_; }

  /// `scan_track_table` for one of the frames.
  BoxTable table_of(const TimedFrame& frame, const std::vector<ScanTrack>& tracks,
                    Workspace& workspace) const;

 private:
  std::vector<TimedFrame> frames_;
  bool has_clock_;
};

}  // namespace yawbox::io
