#pragma once

// Waymo's files of labels and predictions: `Objects` messages in protobuf's wire format. The
// benchmark's rules are in yawbox/waymo.hpp.

#include <cstdint>
#include <string>
#include <string_view>

#include "yawbox/io/box_table.hpp"
#include "yawbox/waymo.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::io {

/// The most objects in a file: over 1,000 for each frame of the validation set.
inline constexpr std::int64_t max_waymo_objects = 50'000'000;

/// Which of an object's boxes and point counts to read.
enum class WaymoFields {
  lidar,   ///< `box` and `num_lidar_points_in_box`: for all but the truth of `let`
  camera,  ///< `camera_synced_box`, `num_top_lidar_points_in_box` and the most visible camera
};

/// `progress` counts bytes.
YAWBOX_API WaymoObjects read_waymo_objects(const std::string& path,
                                           WaymoFields fields = WaymoFields::lidar,
                                           const ProgressCallback& progress = {});

/// All objects as a box table, with scores if any has one, and the further columns `points`,
/// `level`, `no_label_zone`, `segment` and `timestamp_us`. Headings are wrapped. Throws for an
/// invalid box. `name` stands for the bytes in messages.
YAWBOX_API BoxTable parse_waymo_boxes(std::string_view bytes, const std::string& name);

}  // namespace yawbox::io
