#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "yawbox/box_filter.hpp"
#include "yawbox/observation.hpp"
#include "yawbox/pose.hpp"
#include "yawbox/view.hpp"

namespace yawbox {

/// The greatest `capacity`. A track takes about two kilobytes.
inline constexpr std::int64_t max_tracks = 1'000'000;

struct TrackerOptions {
  /// The most tracks, hidden and doubtful ones included. When all are in use, the one that has been
  /// unseen for longest makes way. Of a frame with more boxes than this, the best scored are taken.
  std::int64_t capacity = 4096;
  /// How long an unseen object keeps its id, in seconds; at most two misses for each sighting.
  double memory = 3;
  /// How long it is still reported, where it is expected to be. If several sensors take turns, it
  /// must be longer than a round of them.
  double coast = 0.35;
  /// A track is reported from this `confidence` on.
  double min_confidence = 0.5;
  /// A track is not reported while its 3D IoU with a more confident one is above this, if it is
  /// unseen, or if there are scores and the two differ in label.
  double max_overlap = 0.1;
  BoxFilterOptions filter;
};

struct TrackedObject : Track {
  std::int64_t id;     ///< from 0, in the order of first report; never used twice
  std::int32_t label;  ///< the one that most of its boxes had
  double age;          ///< in seconds since it was first seen
  /// From 0 to 1: how far its scores and sightings show it to be real. It is no probability.
  double confidence;
  bool is_seen;      ///< in this frame
  std::int32_t row;  ///< of the box that it was seen as, or -1
};

/// What a frame has beside its boxes.
template <class T>
struct TrackerFrame {
  /// In seconds. It must not fall, except back from one stamp that jumped ahead, whose frame is
  /// then undone. Several sensors may take turns, with equal stamps or not.
  double time = 0;
  /// From the frame of the boxes to a fixed one, both with z up. Without it, tracks stay in the
  /// frame of the boxes, and their velocities are relative to the sensor.
  std::optional<Pose> pose;
  /// One for each box, higher for better, on any scale. Without them every box is believed. A box
  /// whose score is not finite is skipped.
  OptionalView<const T> scores;
  /// One for each box. A track prefers boxes of its own label.
  OptionalView<const std::int32_t> labels;
};

/// Follows many objects online. It takes all its memory when it is made. A new object may be as
/// fast as 100 m/s.
///
/// A track of a detector's boxes is `moving` above 0.5 m/s and two standard deviations, and `still`
/// below 0.5 m/s once a standard deviation is under 1 m/s. A track of fits has a velocity of 0
/// until a steady 0.8 m/s makes it `moving`.
class YAWBOX_API Tracker {
 public:
  explicit Tracker(const TrackerOptions& options = {});
  Tracker(Tracker&& other) noexcept;
  Tracker& operator=(Tracker&& other) noexcept;
  ~Tracker();

  /// Takes a detector's boxes, and returns `tracks()`. Invalid boxes are skipped, as are all under
  /// a pose that is not finite. After an error the tracker is as it was.
  const std::vector<TrackedObject>& update(View<const float> boxes,
                                           const TrackerFrame<float>& frame);
  const std::vector<TrackedObject>& update(View<const double> boxes,
                                           const TrackerFrame<double>& frame);
  /// The same for fits, which may show only a part of each object.
  const std::vector<TrackedObject>& update(View<const Observation<float>> observations,
                                           const TrackerFrame<float>& frame);
  const std::vector<TrackedObject>& update(View<const Observation<double>> observations,
                                           const TrackerFrame<double>& frame);

  /// What the last update reported, in the fixed frame, and in the order of first sighting.
  const std::vector<TrackedObject>& tracks() const;

  /// `tracks()` as they are expected at `time`, which must not be before the last frame. It changes
  /// no track. The next call overwrites the result, so two threads must not call it at once.
  const std::vector<TrackedObject>& predict(double time) const;

  /// Forgets the tracks, the time and what scores are worth, as for a new drive. Ids go on, so none
  /// is used twice. It allocates nothing.
  void reset();

  /// The valid boxes of the last frame that found no room within `capacity`.
  std::int64_t overflow() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace yawbox
