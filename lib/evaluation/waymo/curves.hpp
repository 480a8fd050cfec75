#pragma once

#include "yawbox/waymo.hpp"

namespace yawbox::evaluation::waymo {

/// Sets the group's scores and curve from its counts.
void score_group(WaymoGroup& group);

}  // namespace yawbox::evaluation::waymo
