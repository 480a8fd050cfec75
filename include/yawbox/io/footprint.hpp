#pragma once

// Footprints as well-known text (WKT), which shapely, GEOS and PostGIS read.

#include <string>
#include <string_view>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/io/box_table.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::io {

inline constexpr const char* footprint_column = "footprint";

/// A closed, convex, counter-clockwise POLYGON around rows of (x, y). It is rounded outwards to
/// 0.1 mm, so it holds them all, and has an area even if they lie on one line.
YAWBOX_API std::string footprint_text(View<const double> corners, Workspace& workspace);

/// The corners of a POLYGON of one ring, without the one that closes it. An empty text has none.
/// `name` stands for the text in messages.
YAWBOX_API std::vector<Vector2<double>> parse_footprint(std::string_view text,
                                                        const std::string& name);

/// The column `footprint`, or null. One with no WKT, such as areas or words, does not count.
YAWBOX_API const TableColumn* footprints_of(const BoxTable& table);
/// For boxes that were moved or replaced, so that the footprints no longer fit them.
YAWBOX_API void drop_footprints(BoxTable& table);

}  // namespace yawbox::io
