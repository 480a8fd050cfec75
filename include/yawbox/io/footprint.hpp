#pragma once

// Footprints as well-known text (WKT), which shapely, GEOS and PostGIS read.

#include <cstdint>
#include <string>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/io/box_file.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::io {

inline constexpr const char* footprint_column = "footprint";

/// A closed, convex, counter-clockwise POLYGON around rows of (x, y). It is rounded outwards to
/// 0.1 mm, so it holds them all, and has an area even if they lie on one line.
YAWBOX_API std::string footprint_text(View<const double> corners, Workspace& workspace);

/// The corners in a row's `footprint`, without the one that closes the ring. There are none for an
/// empty cell or without that column. Throws, with the line, unless it is a POLYGON of one ring.
YAWBOX_API std::vector<Vector2<double>> footprint_at(const BoxFile& file, std::int64_t row);

}  // namespace yawbox::io
