#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "yawbox/io/file.hpp"
#include "yawbox/io/text.hpp"
#include "yawbox/kitti.hpp"

namespace yawbox::io {

/// Every line in order, DontCare included, without any fields beyond the score. Throws for tracking
/// labels, as an object has no frame. `name` stands for the text in messages.
YAWBOX_API std::vector<KittiObject> parse_kitti_labels(std::string_view text,
                                                       const std::string& name);
YAWBOX_API std::vector<KittiObject> read_kitti_labels(const std::string& path);

/// Throws, before it writes anything, for a type that is not one word or a number not finite.
YAWBOX_API void write_kitti_labels(const std::vector<KittiObject>& objects, Output& output);

}  // namespace yawbox::io
