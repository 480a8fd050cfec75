#include "yawbox/tracker.hpp"

#include "tracking/track_set.hpp"

namespace yawbox {

class Tracker::State : public tracking::TrackSet {
  using TrackSet::TrackSet;
};

Tracker::Tracker(const TrackerOptions& options) {
  const detail::Arguments check("Tracker");
  check.require(options.capacity >= 1 && options.capacity <= max_tracks, "capacity",
                "from 1 to 1000000", static_cast<double>(options.capacity));
  check.not_negative("memory", options.memory);
  check.not_negative("coast", options.coast);
  for (const auto& [name, share] : {std::pair("min_confidence", options.min_confidence),
                                    std::pair("max_overlap", options.max_overlap)}) {
    check.require(share >= 0 && share <= 1, name, "from 0 to 1", share);
  }
  tracking::check_options(check, options.filter);
  state_ = std::make_unique<State>(options);
}

Tracker::Tracker(Tracker&& other) noexcept = default;
Tracker& Tracker::operator=(Tracker&& other) noexcept = default;
Tracker::~Tracker() = default;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define YAWBOX_OVERLOADS(T)                                                                  \
  const std::vector<TrackedObject>& Tracker::update(View<const T> boxes,                     \
                                                    const TrackerFrame<T>& frame) {          \
    detail::Arguments("Tracker::update").boxes("boxes", boxes);                              \
    state_->update(boxes, frame);                                                            \
    return tracks();                                                                         \
  }                                                                                          \
                                                                                             \
  const std::vector<TrackedObject>& Tracker::update(View<const Observation<T>> observations, \
                                                    const TrackerFrame<T>& frame) {          \
    const detail::Arguments check("Tracker::update");                                        \
    state_->update(check.list("observations", observations, observations.size()), frame);    \
    return tracks();                                                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

const std::vector<TrackedObject>& Tracker::tracks() const { return state_->tracks(); }

const std::vector<TrackedObject>& Tracker::predict(double time) const {
  return state_->predict(time);
}

void Tracker::reset() { state_->reset(); }

std::int64_t Tracker::overflow() const { return state_->overflow(); }

}  // namespace yawbox
