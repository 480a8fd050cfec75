#pragma once

// Whether some points move: velocities are proposed, and the best must beat standing still.

#include "tracking/changes.hpp"

namespace yawbox::tracking {

/// A flow without evidence if they do not.
Flow judge_motion(const Sample& sample, const Changes& changes, Workspace& workspace);
std::int64_t verdict_bytes();

}  // namespace yawbox::tracking
