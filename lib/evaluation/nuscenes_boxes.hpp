#pragma once

// What the detection and the tracking benchmark do alike with their boxes.

#include <cstdint>
#include <string>
#include <vector>

#include "core/arguments.hpp"
#include "yawbox/nuscenes.hpp"

namespace yawbox::evaluation::nuscenes {

/// Positions in `nuscenes_classes`.
enum Label { motorcycle = 6, bicycle, traffic_cone, barrier };

/// Each box's sample, or -1 for one that does not count: it is out of range, has no points, or is a
/// cycle in a rack. Throws, and calls the boxes `name`, for one that is not well formed.
std::vector<std::int32_t> counted_samples(const std::vector<NuScenesBox>& boxes,
                                          const std::vector<NuScenesSample>& samples,
                                          const std::string& name, const detail::Arguments& check);

/// Tells the user, and returns true, if there are predictions and none of them counts.
bool note_if_out_of_range(const std::vector<std::int32_t>& samples,
                          std::vector<std::string>& notes);

/// With the names of the samples and classes, and no box yet.
MistakeList empty_mistakes(const std::vector<NuScenesSample>& samples);
/// Each box's position among those of its sample.
std::vector<std::int32_t> places_in_samples(const std::vector<NuScenesBox>& boxes,
                                            const std::vector<NuScenesSample>& samples);

}  // namespace yawbox::evaluation::nuscenes
