#pragma once

// Cuts a cluster that one box would fit badly, such as a wall round a corner.

#include <cstdint>

#include "scan/stacks.hpp"

namespace yawbox::scan {

/// In metres, with room for a van, for mirrors and for the size of a column.
inline constexpr float longest_car = 5.5F;
inline constexpr float widest_vehicle = 3.4F;

/// If the box around the stacks would be no object's, moves those of one part to the front and
/// returns their number. Otherwise returns 0. Both parts keep `min_points`.
std::int64_t cut_if_unfit(Stack* stacks, std::int64_t count, std::int64_t min_points);

}  // namespace yawbox::scan
