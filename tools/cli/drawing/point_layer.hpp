#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "cli/drawing/map_frame.hpp"
#include "cli/drawing/svg.hpp"
#include "yawbox/view.hpp"

namespace yawbox::tools {

/// From the lowest points to the highest: dim and cool, so that boxes stand out.
inline constexpr std::array<std::string_view, 8> height_colours = {
    "#34486b", "#3f6390", "#4a80ab", "#5c9dbf", "#7db8cf", "#a5cfdc", "#cde4ea", "#f4f9fa"};

/// The range of one coordinate over the finite points, without the share `tail` at either end.
/// Both ends are NaN if there is no such point.
std::pair<double, double> bulk_range(View<const double> points, int axis, double tail);

struct DrawnPoints {
  std::int64_t count = 0;  ///< how many lie in the window
  double low = 0;          ///< the heights that the colours span
  double high = 0;
};

/// Draws the highest point in each half pixel, or in larger cells if that makes too many dots.
DrawnPoints draw_points(Svg& svg, const MapFrame& map, View<const double> points);

}  // namespace yawbox::tools
