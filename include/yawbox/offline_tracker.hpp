#pragma once

#include <memory>
#include <vector>

#include "yawbox/tracker.hpp"

namespace yawbox {

/// Tracks a detector's boxes with hindsight, for labelling logs. It links them as a `Tracker` does,
/// and then judges each track as a whole, fills its gaps, smooths it both ways, and gives it one
/// size, one label and one front. It allocates, and its memory grows with the boxes.
class YAWBOX_API OfflineTracker {
 public:
  /// `coast` has no use here: a track runs from its first box to its last.
  explicit OfflineTracker(const TrackerOptions& options = {});
  OfflineTracker(OfflineTracker&& other) noexcept;
  OfflineTracker& operator=(OfflineTracker&& other) noexcept;
  ~OfflineTracker();

  /// Takes the next frame of a drive, as `Tracker::update` does. Time must not fall.
  void add(View<const float> boxes, const TrackerFrame<float>& frame);
  void add(View<const double> boxes, const TrackerFrame<double>& frame);

  /// Ends the drive, and returns the tracks of each of its frames in the fixed frame, by rising id.
  /// A track has one `confidence` throughout. Ids go on in the next drive.
  std::vector<std::vector<TrackedObject>> finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace yawbox
