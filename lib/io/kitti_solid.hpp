#pragma once

#include <algorithm>
#include <string>

#include "io/lines.hpp"
#include "yawbox/io/kitti_labels.hpp"

namespace yawbox::io::detail {

/// Throws for the placeholder sizes that detectors in 2D write.
inline void require_solid(const KittiObject& object, const std::string& path) {
  if (std::min({object.height, object.width, object.length}) >= 0) return;
  fail_at(path, object.line,
          "the " + quote(object.type) + " has a negative size, so it has no 3D box");
}

}  // namespace yawbox::io::detail
