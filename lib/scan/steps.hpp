#pragma once

// The steps from a scan to clusters. They work on points that have been placed in the grids.

#include <cstdint>

#include "kernels/scan.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::scan {

using kernels::PlacedPoints;

/// A cluster bridges this many columns of the voxel grid, and this many layers.
inline constexpr int columns_in_reach = 3;
inline constexpr int layers_in_reach = 2;

/// Writes each point's height above the local ground: NaN if it is left out, or there is no ground.
void measure_heights(const PlacedPoints& points, float* heights, Workspace& workspace);
std::int64_t ground_bytes();

/// Takes the voxels of `count` points, and overwrites them. Gives each point its cluster's number
/// or `stray_id`, and returns the number of clusters.
std::int32_t link_clusters(std::uint32_t* voxels, std::int32_t count, float column_size,
                           std::int64_t min_points, std::int32_t* ids, Workspace& workspace);
std::int64_t linking_bytes(std::int64_t points);

}  // namespace yawbox::scan
