#pragma once

// The last step: from clusters to boxes, observations and footprints.

#include <cstdint>
#include <vector>

#include "core/arguments.hpp"
#include "yawbox/scan.hpp"

namespace yawbox::scan {

/// The points that are neither ground nor left out.
struct Obstacles {
  std::int32_t count;
  const std::int32_t* rows;  ///< in the scan, rising
  std::int32_t* ids;         ///< a cluster's number, or `stray_id`
  std::int32_t clusters;
};

/// `heights` has an entry for each row of the scan. `footprints` may be null.
template <class T>
void describe_objects(View<const T> points, const float* heights, const Obstacles& obstacles,
                      Vector2<double> sensor, std::vector<Observation<T>>& objects,
                      Footprints<T>* footprints, Workspace& workspace);
std::int64_t describing_bytes(const Limits& limits, int threads);

}  // namespace yawbox::scan
