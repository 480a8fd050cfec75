#pragma once

// Where the cells of the polar grid lie.

#include <array>
#include <cmath>

#include "kernels/scan.hpp"

namespace yawbox::scan {

inline constexpr int rings = kernels::PolarGrid::rings;
inline constexpr int sectors = kernels::PolarGrid::sectors;
inline constexpr int cells = kernels::PolarGrid::cells;

/// The range of each ring's middle.
inline constexpr auto ring_ranges = [] {
  std::array<float, rings> ranges{};
  for (int ring = 0; ring < rings; ++ring) {
    const float middle = static_cast<float>(ring) + 0.5F;
    ranges[ring] = kernels::PolarGrid::horizon * middle / (rings - middle);
  }
  return ranges;
}();

/// The unit vector through a sector's middle: the inverse of the kernel's `quarter_turns`.
inline geometry::Vector2<float> direction_of(int sector) {
  constexpr int quarter = sectors / 4;
  const float difference = static_cast<float>(2 * (sector % quarter) + 1) / quarter - 1;
  const float sum = std::sqrt(2 - difference * difference);
  geometry::Vector2<float> direction{(sum - difference) / 2, (sum + difference) / 2};
  for (int turns = sector / quarter; turns > 0; --turns) direction = {-direction.y, direction.x};
  return direction;
}

}  // namespace yawbox::scan
