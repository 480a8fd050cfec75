#pragma once

#include "yawbox/io/point_table.hpp"
#include "yawbox/scene.hpp"

namespace yawbox::io {

/// The point columns that stand for a scan's fourth float, and for all those after it.
inline constexpr const char* intensity_column = "intensity";
inline constexpr const char* extra_column = "extra";

/// A scene with the scan's points and no boxes.
YAWBOX_API Scene scene_of(const Scan& scan);

/// The positions, the intensity, which is 0 if the scene has none, and any extra floats. Other
/// columns have no place in a scan.
YAWBOX_API Scan scan_of(const Scene& scene);

}  // namespace yawbox::io
