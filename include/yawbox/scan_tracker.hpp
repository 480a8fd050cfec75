#pragma once

// From raw LiDAR scans to tracks: what moves, and how fast.

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "yawbox/scan.hpp"
#include "yawbox/tracker.hpp"

namespace yawbox {

struct ScanTrackerOptions : ScanOptions {
  ScanTrackerOptions(const ScanOptions& scan = {}) : ScanOptions(scan) {}

  /// The rows of a scan for which memory is taken at the start. A larger scan allocates more.
  std::int64_t max_points = 262'144;
  /// How long an unseen object keeps its id, in seconds.
  double memory = TrackerOptions().memory;
  /// How long one that moves is still reported, where it is expected to be.
  double coast = TrackerOptions().coast;
};

/// Its `box` holds all of its points in this scan, and `row` is their id in `point_ids()`. Unless
/// it is `moving`, its velocity is 0. A moving box also holds what was seen before, and points the
/// way that it goes. A track is `still` once it has been seen in place for 0.45 s and has not been
/// seen to move for 3 s. One that was hidden for over 0.65 s is `unknown` when it comes back.
struct ScanTrack : TrackedObject {
  /// Rows of (x, y): the convex hull of its points, or the corners of its box while it is unseen.
  /// They belong to the tracker, and last until its next update.
  View<const double> footprint;
  /// The highest and the lowest point's heights above the ground; NaN without a floor.
  double top;
  double clearance;
};

/// Follows the obstacles around one LiDAR, and tells those that move from those that stand.
class YAWBOX_API ScanTracker {
 public:
  explicit ScanTracker(const ScanTrackerOptions& options = {});
  ScanTracker(ScanTracker&& other) noexcept;
  ScanTracker& operator=(ScanTracker&& other) noexcept;
  ~ScanTracker();

  /// Takes the next scan, and returns `tracks()`. `time` is in seconds; one that falls starts a new
  /// drive. `pose` takes the frame of the tracks to a fixed one, and need only be roughly right.
  ///
  /// A bad number is no error. Such a point is left out, such a pose counts as none, and under
  /// such a time all is `unknown`, as it is within 0.1 ms of the last scan or over 1.5 s after it.
  /// It throws for times that show themselves not to be in seconds.
  const std::vector<ScanTrack>& update(View<const float> points, double time,
                                       const std::optional<Pose>& pose = std::nullopt);
  const std::vector<ScanTrack>& update(View<const double> points, double time,
                                       const std::optional<Pose>& pose = std::nullopt);

  /// In the frame in which `detect_objects` gives the last scan's boxes: that of the points, or the
  /// level frame of `mount`. Velocities are over the ground, along that frame's axes. Unseen tracks
  /// come last.
  const std::vector<ScanTrack>& tracks() const;

  /// For each point of the last scan: the `row` of its track, or `ground_id` or `stray_id`.
  const std::vector<std::int32_t>& point_ids() const;

  /// The last scan's floor, for `check_floor`. Unless it is trusted, the ground is among the tracks
  /// and all is `unknown`.
  const Floor& floor() const;

  /// From the frame of the tracks to the fixed frame of the given poses, or else to the first
  /// scan's. Nothing if neither a given pose nor the scene showed how the sensor moved; all is then
  /// `unknown`, and later poses go on from a guess.
  const std::optional<Pose>& pose() const;

  /// Forgets the scans, the floor and the time, as for a new drive. Ids go on.
  void reset();

  /// Sets the tier and the threads. It has all the memory that it needs for one thread.
  Workspace& workspace();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace yawbox
