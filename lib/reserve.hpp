#pragma once

// The most scratch that one of a topic's calls takes: in double precision, on the worst data, and
// with all that it calls in turn. Each need is defined beside the code that takes it.

#include <cstdint>

#include "yawbox/workspace.hpp"

namespace yawbox::detail {

/// Matrices, sparse pairs and prisms.
std::int64_t overlap_bytes(const Limits& limits);
std::int64_t paths_bytes(const Limits& limits);
std::int64_t matching_bytes(const Limits& limits);
std::int64_t nms_bytes(const Limits& limits);
std::int64_t fusion_bytes(const Limits& limits);
std::int64_t points_bytes(const Limits& limits, int threads);
std::int64_t assignment_bytes(const Limits& limits);
std::int64_t head_bytes(const Limits& limits);
/// Fits, hulls, observations and footprints.
std::int64_t cluster_bytes(const Limits& limits, int threads);
/// Ground, clusters and the call that joins them.
std::int64_t scan_bytes(const Limits& limits, int threads);

}  // namespace yawbox::detail
