#pragma once

// What ground removal and clustering ask of a tier: each point's cell in their two grids.
//
// Both grids are laid over a shrunken plane, in which a point at the range r lies at
// r / (1 + r / horizon). So cells grow with the range, as the gaps between returns do, and a grid
// of fixed size holds any scan.

#include <cstdint>

#include "yawbox/geometry/box.hpp"
#include "yawbox/view.hpp"

namespace yawbox::kernels {

/// Rings around the sensor, cut into sectors. A cell is `ring * sectors + sector`.
struct PolarGrid {
  static constexpr int rings = 80;
  static constexpr int sectors = 192;
  static constexpr int cells = rings * sectors;
  /// The cell of the points that are left out.
  static constexpr int nowhere = cells;
  /// Rings are 0.4 m apart near the sensor, and 1.5 m at this range.
  static constexpr float horizon = 30;
};

/// Square columns, cut into layers. A voxel is `(row * side + column) << layer_bits | layer`.
struct VoxelGrid {
  /// In columns. With a reach of three columns, the reach grows by 1 cm for each metre of range,
  /// which is the gap between two rays 0.6 degrees apart.
  static constexpr int horizon = 300;
  /// The border lets a search for neighbours run past the outermost column.
  static constexpr int side = 2 * horizon + 16;
  static constexpr int layer_bits = 6;
  static constexpr int layers = 1 << layer_bits;
  /// In columns. Beams lie farther apart than the firings of one beam.
  static constexpr float layer_height = 2;
  /// The height, in metres, from which the layers fan out with the range.
  static constexpr float middle_height = 1.7F;
};

/// Points, in metres from the sensor: all 0 for one that is left out. Here and below, the arrays
/// have room for whole packs.
struct Rays {
  std::int64_t count;
  float* x;
  float* y;
  float* z;
};

struct MakeRays {
  View<const float> points;
  geometry::Vector3<float> sensor;
  float min_range, max_range;
  geometry::Solid<float> robot;  ///< from the sensor; an invalid one holds no point
  Rays out;
};

struct PlacedPoints {
  std::int64_t count;
  float* heights;
  std::uint32_t* cells;
  std::uint32_t* voxels;
};

struct PlacePoints {
  Rays rays;
  geometry::Vector3<float> x_axis, y_axis, up;  ///< of the grids
  float sensor_height;
  float column_size;  ///< at the sensor
  PlacedPoints out;
};

}  // namespace yawbox::kernels
