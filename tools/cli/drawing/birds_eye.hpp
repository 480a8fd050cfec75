#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/drawing/box_layer.hpp"
#include "cli/drawing/map_frame.hpp"
#include "yawbox/view.hpp"

namespace yawbox::tools {

/// A scene seen from above, x to the right and y up. Later layers lie on top.
struct BirdsEye {
  std::string title;
  View<const double> points;
  std::vector<BoxLayer> layers;
  /// By default all boxes, and the points but for the farthest few.
  std::optional<Window> window;
};

/// The picture as SVG, with axes, a scale and a legend. Its size is bounded whatever the input:
/// what lies outside the window or past the limit on boxes is counted in the legend.
std::string draw(const BirdsEye& scene);

}  // namespace yawbox::tools
