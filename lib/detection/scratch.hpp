#pragma once

// The most scratch that a detector's call takes. Each need is defined beside the code that takes
// it.

#include <cstdint>

#include "yawbox/workspace.hpp"

namespace yawbox::detail {

std::int64_t assignment_bytes(const Limits& limits, int threads);
std::int64_t head_bytes(const Limits& limits, int threads);

}  // namespace yawbox::detail
