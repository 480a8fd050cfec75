#pragma once

#include "support/networks.hpp"

namespace yawbox::test {

/// Greedy NMS by the footprints of `candidates`, which come best first, and the caps that follow
/// it. A corner within `margin` metres of the other box counts as a corner of their intersection.
Found suppress_with_margin(const Found& candidates, const Selection& selection, double margin);

}  // namespace yawbox::test
