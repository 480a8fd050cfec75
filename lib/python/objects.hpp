#pragma once

// The classes that both the fits and the tracker use.

#include "binding/def.hpp"
#include "yawbox/observation.hpp"

namespace yawbox::python {

YAWBOX_OPTIONS(Faces, "A box's front is at +dx/2 in its own frame, and its left at +dy/2.", front,
               rear, left, right);
YAWBOX_BOTH(YAWBOX_RECORD, Observation,
            "What a cluster shows of its object. `body` is the box without a vehicle's "
            "mirrors. `top` and `clearance` are heights above the ground, or NaN without one.",
            box, body, sensor, points, range, visibility, seen, top, clearance, hidden_width);

}  // namespace yawbox::python
