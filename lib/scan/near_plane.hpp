#pragma once

// The plane of the ground near the sensor. Measuring from it takes out the sensor's tilt.

#include <optional>

namespace yawbox::scan {

/// z = slope_x x + slope_y y + offset, from the sensor.
struct Incline {
  float height_of(float x, float y, float z) const {
    return z - (slope_x * x + slope_y * y + offset);
  }

  float slope_x, slope_y, offset;
};

/// A road's camber and kerbs stay within this of one plane, in metres.
inline constexpr float plane_band = 0.15F;
/// The rings that reach to 20 m. Farther out a road need not be one plane.
inline constexpr int near_rings = 32;

/// Takes the lowest z of each cell of the polar grid, which is infinite in an empty one. Gives
/// nothing if those lie on no plane that could be the ground.
std::optional<Incline> near_plane(const float* lowest);

}  // namespace yawbox::scan
