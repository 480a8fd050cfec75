#pragma once

// Cutting a cluster that one box would fit badly, such as a wall round a corner.

#include <cstdint>

#include "scan/stacks.hpp"

namespace yawbox::scan {

/// In metres, with room for a van, for mirrors and for the size of a column.
inline constexpr float longest_car = 5.5F;
inline constexpr float widest_vehicle = 3.4F;

struct CutOptions {
  std::int64_t min_points;
  float column_size;  ///< at the sensor
  /// How the floor's plane rises in the frame of the boxes.
  float slope_x, slope_y;
};

/// If the box around the stacks would be no object's, moves those of one part to the front and
/// returns their number. Otherwise returns 0. Both parts keep `min_points`.
std::int64_t cut_if_unfit(Stack* stacks, std::int64_t count, const CutOptions& options);
/// The same for what hangs overhead, which takes no free space unless its box reaches down.
std::int64_t cut_if_sagging(Stack* stacks, std::int64_t count, const CutOptions& options);

}  // namespace yawbox::scan
