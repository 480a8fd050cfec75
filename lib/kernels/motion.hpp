#pragma once

// What comparing scans asks of a tier: where a scan saw free space, and which of its points are
// near a place. Coordinates are in metres from the scan's sensor, with z along the floor's normal.
// Every array has room for whole packs.

#include <cstdint>

#include "kernels/scan.hpp"

namespace yawbox::kernels {

struct ScanPoint {
  float x, y, z;
  std::int32_t cluster;
};

/// [R t], row by row.
struct Rigid {
  float matrix[12];
};

/// For each direction, the range in x and y up to which space is known to be free.
struct RangeImage {
  /// About 0.4 degrees each.
  static constexpr int columns = 896;
  /// From 50 degrees below the horizon to 50 above. Those near it are 0.35 degrees high.
  static constexpr int rows = 183;
  static constexpr float row_height = 0.006F;
  /// A row starts after this many spare entries, which hold its neighbours across the seam.
  static constexpr int margin = 16;
  static constexpr int stride = columns + margin;
  /// The entry of what is in no pixel.
  static constexpr int outside = rows * stride + margin + 1;
  static constexpr int size = outside + 1;
};

/// Points in the order of their cells. The cells wrap around a table, so no range is too great.
struct PointGrid {
  static constexpr float cell_size = 0.4F;
  static constexpr int cells = 1 << 15;
  /// From a cell to the next along x. Along y it is 1.
  static constexpr int stride = 181;
  static constexpr int index_bits = 16;
  static constexpr int most_points = 1 << index_bits;

  const float* x;
  const float* y;
  const float* z;
  /// Cell k's points start at `starts[k + 1]`. An empty cell stands at each end.
  const std::int32_t* starts;
};

struct ProjectRays {
  Rays rays;
  Rigid levelling;  ///< it is applied to the rays in place
  float* ranges;
  std::uint32_t* pixels;
  /// A hash of the point's voxel of 0.1 x 0.1 x 0.2 m, and its cell in a `PointGrid`.
  std::uint32_t* voxels;
  std::uint32_t* cells;
};

struct Neighbour {
  std::int32_t index;
  /// Heights count for less, the farther apart the beams are. It is huge if there is no neighbour.
  float squared_distance;
};

/// The covariance in x and y of the points around a place.
struct Spread {
  float xx, xy, yy;
  float count;
};

struct MotionKernels {
  void (*project_rays)(const ProjectRays&);
  /// From the least range in each pixel, or infinity, to an image.
  void (*erode_image)(const float* least_ranges, float* image);
  /// A bit for each of up to 64 points that, once moved, lies in free space.
  std::uint64_t (*in_free_space)(const float* image, const Rigid&, const ScanPoint*, int count);
  /// It finds all within `cell_size` of the moved points, and some that are farther.
  void (*find_nearest)(const PointGrid&, const Rigid&, const ScanPoint*, int count, Neighbour*);
  void (*measure_spreads)(const PointGrid&, const ScanPoint*, int count, Spread*);
};

}  // namespace yawbox::kernels
