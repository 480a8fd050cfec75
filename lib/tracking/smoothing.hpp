#pragma once

// One object's boxes, seen with hindsight.

#include <cstdint>
#include <vector>

#include "tracking/filter.hpp"

namespace yawbox::tracking {

struct TimedDetection : Detection {
  std::int32_t frame;  ///< a position in the list of times
};

/// The object in each frame from its first detection to its last. Those are in order of their
/// frames, with at most one in each.
std::vector<Track> smooth_track(const std::vector<TimedDetection>& detections,
                                const std::vector<double>& times, const BoxFilterOptions& options);

}  // namespace yawbox::tracking
