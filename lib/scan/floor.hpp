#pragma once

// The plane of the floor near the sensor, and whether it can be trusted.

#include <array>
#include <optional>

#include "scan/cells.hpp"
#include "yawbox/scan.hpp"

namespace yawbox::scan {

/// Some thousands of a scan's rays, drawn at random and in a random order. They depend on neither
/// the order of the rays nor on those that are left out.
kernels::Rays draw_sample(const kernels::Rays& rays, detail::Scratch& scratch);
inline constexpr int most_in_sample = 4096;

inline float range_of(const kernels::Rays& rays, int i) {
  return std::sqrt(rays.x[i] * rays.x[i] + rays.y[i] * rays.y[i]);
}

bool was_seen_from_elsewhere(const kernels::Rays& sample);

/// z = slope_x x + slope_y y + offset, from the sensor.
struct Incline {
  float height_of(float x, float y, float z) const {
    return z - (slope_x * x + slope_y * y + offset);
  }
  float steepness() const { return std::sqrt(slope_x * slope_x + slope_y * slope_y); }
  /// The rows of the rotation that makes it level.
  std::array<float, 9> levelling() const {
    const float a = 1 / std::sqrt(1 + slope_x * slope_x);
    const float c = 1 / std::sqrt(1 + slope_x * slope_x + slope_y * slope_y);
    return {a,
            0,
            a * slope_x,
            -a * c * slope_x * slope_y,
            c / a,
            a * c * slope_y,
            -c * slope_x,
            -c * slope_y,
            c};
  }

  float slope_x, slope_y, offset;
};

/// The plane on which most of the sample's lowest points lie, and few beneath.
std::optional<Incline> find_plane(const kernels::Rays& sample, const std::uint32_t* sample_cells);
/// The plane on which all of the sample lies, if there is one.
std::optional<Incline> common_plane(const kernels::Rays& sample);
/// Mends the small error of a plane that the mount gives.
Incline settle_plane(const kernels::Rays& sample, const std::uint32_t* sample_cells, Incline plane);

/// What the floor is judged by. The points are placed, and surveyed, above the plane if there is
/// one.
struct Evidence {
  kernels::Rays sample;
  std::optional<Incline> plane;
  float sensor_height;
  /// If not, the points' origin was only taken for the sensor.
  bool knows_sensor;
  kernels::PlacedPoints placed_sample;
  kernels::PlacedPoints points;
  Survey survey;
};

FloorStatus judge_mounted_floor(const Evidence& evidence, float max_height);
FloorStatus judge_found_floor(const Evidence& evidence, Workspace& workspace);
std::int64_t judging_bytes();

}  // namespace yawbox::scan
