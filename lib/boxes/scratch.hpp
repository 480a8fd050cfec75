#pragma once

// The most scratch that a call on boxes takes. Each need is defined beside the code that takes it.

#include <cstdint>

#include "yawbox/workspace.hpp"

namespace yawbox::detail {

std::int64_t overlap_bytes(const Limits& limits, int threads);
/// A part of `overlap_bytes`.
std::int64_t matching_bytes(std::int64_t boxes);
std::int64_t nms_bytes(const Limits& limits, int threads);
std::int64_t points_bytes(const Limits& limits, int threads);

}  // namespace yawbox::detail
