#pragma once

// The steps from a scan to clusters. They work on points that have been placed in the grids.

#include <cstdint>

#include "scan/cells.hpp"
#include "scan/cuts.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::scan {

using kernels::PlacedPoints;

/// Turns heights above the floor's plane into those above the local ground: NaN for a point that is
/// left out. It changes the survey.
void subtract_ground(const PlacedPoints& points, const Survey& survey, Workspace& workspace);
std::int64_t ground_bytes();

/// Takes the voxels of `count` points, `with_clearance`, and overwrites them. Gives each point its
/// cluster's number or `stray_id`, and returns the number of clusters.
std::int32_t link_clusters(std::uint32_t* voxels, std::int32_t count, const CutOptions& options,
                           std::int32_t* ids, Workspace& workspace);
std::int64_t linking_bytes(std::int64_t points);

}  // namespace yawbox::scan
