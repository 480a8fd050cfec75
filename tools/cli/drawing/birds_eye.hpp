#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/drawing/layers.hpp"
#include "yawbox/view.hpp"

namespace yawbox::tools {

/// A scene seen from above, x to the right and y up. Later layers lie on top.
struct BirdsEye {
  std::string title;
  View<const double> points;
  bool has_scan = true;
  /// If given, colours the points: a cluster from 0, -1 for the ground, or -2 for neither.
  std::vector<std::int32_t> point_ids;
  /// Tracks over several frames are drawn as trails, each with its last box.
  std::vector<BoxLayer> layers;
  /// By default all boxes, and the points but for the farthest few.
  std::optional<Window> window;
};

/// The picture as SVG, with axes, a scale and a legend. Its size is bounded whatever the input:
/// what lies outside the window or past the limit on boxes is counted in the legend.
std::string draw(BirdsEye scene);

}  // namespace yawbox::tools
