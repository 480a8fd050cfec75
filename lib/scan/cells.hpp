#pragma once

// The cells of the polar grid: where they lie, and what a scan shows in them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

#include "core/scratch.hpp"
#include "kernels/scan.hpp"

namespace yawbox::scan {

inline constexpr int rings = kernels::PolarGrid::rings;
inline constexpr int sectors = kernels::PolarGrid::sectors;
inline constexpr int cells = kernels::PolarGrid::cells;
/// Each grid has a last entry for the points that are left out.
inline constexpr int grid_size = cells + 1;
inline constexpr auto sector_angle = static_cast<float>(2 * pi / sectors);

/// The range of each ring's middle.
inline constexpr auto ring_ranges = [] {
  std::array<float, rings> ranges{};
  for (int ring = 0; ring < rings; ++ring) {
    const float middle = static_cast<float>(ring) + 0.5F;
    ranges[ring] = kernels::PolarGrid::horizon * middle / (rings - middle);
  }
  return ranges;
}();

/// The rings that reach to 20 m. Farther out a road need not be one plane.
inline constexpr int near_rings = 32;

/// The height of a cell that has none.
inline constexpr float none = HUGE_VALF;
/// How far the points of even ground differ in height, in metres, by noise and by grass.
inline constexpr float unevenness = 0.1F;
/// The highest step within the ground, in metres: a tall kerb.
inline constexpr float max_step = 0.2F;
/// What rises no faster than this from the ground is surely ground.
inline constexpr float gentle_slope = 0.05F;
/// The ground rises no faster than this above the floor's plane. Few ramps are steeper.
inline constexpr float max_slope = 0.3F;

inline int beside(int cell, int step) {
  const int sector = cell % sectors + step;
  return cell + step + (sector < 0 ? sectors : 0) - (sector >= sectors ? sectors : 0);
}

/// Calls `visit(other)` for a cell and its neighbours. Cells are about half as wide as they are
/// long.
template <class Visit>
void for_each_around(int cell, const Visit& visit) {
  for (int row = cell < sectors ? 0 : -sectors; row <= sectors && cell + row < cells;
       row += sectors) {
    for (int step = -2; step <= 2; ++step) visit(row + beside(cell, step));
  }
}

/// Calls `visit(cell, height)` for each point. Neighbouring rows share a cell and would wait for
/// each other's writes, so several parts of the scan advance at once.
template <class Visit>
void for_each_point(const kernels::PlacedPoints points, const Visit& visit) {
  constexpr int parts = 8;
  const std::int64_t part = points.count / parts;
  for (std::int64_t i = 0; i < part; ++i) {
    for (int k = 0; k < parts; ++k) visit(points.cells[k * part + i], points.heights[k * part + i]);
  }
  for (std::int64_t i = parts * part; i < points.count; ++i)
    visit(points.cells[i], points.heights[i]);
}

/// In heights above the floor's plane.
struct Survey {
  Survey(const kernels::PlacedPoints& points, float sensor_height, detail::Scratch& scratch);

  static std::int64_t scratch_bytes() { return 4 * detail::room_for<float>(grid_size); }

  /// Far away the returns from a road scatter more.
  bool is_flat(int cell) const {
    return lowest[cell] != none &&
           rise[cell] <= std::max(0.12F, 0.004F * ring_ranges[cell / sectors]);
  }

  /// Calls `visit(cell, sector, range)` for the cells of the filled rings, outwards.
  template <class Visit>
  void for_each_cell(const Visit& visit) const {
    for (int k = 0; k < filled_count; ++k) {
      const auto [first, range] = filled[k];
      for (int sector = 0; sector < sectors; ++sector) visit(first + sector, sector, range);
    }
  }

  /// The first ring, and those that hold a point. A room or a few beams leave most of them empty.
  std::pair<int, float> filled[rings];  ///< each one's first cell, and its range
  int filled_count = 0;
  /// `none` in an empty cell.
  float* bottom;
  /// The same, but `none` also if that point is a stray one.
  float* lowest;
  /// From the lowest point to the highest that does not hang far above it.
  float* rise;
  /// The height at which the lowest ray to a farther cell passes, in the filled rings.
  float* lowest_ray;
  /// The sensor's height; a safe guess if the frame's origin is on the floor.
  float eye;
};

}  // namespace yawbox::scan
