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

/// The ground, points of no cluster, and then the clusters in turn. A later one covers an earlier.
inline constexpr std::array<std::string_view, 12> id_colours = {
    "#34486b", "#8d99ab", "#ff7b72", "#79c0ff", "#ffd166", "#d2a8ff",
    "#56e0c6", "#ff9bd2", "#c3e86d", "#ffa657", "#a5b4fc", "#f4f9fa"};

/// The place in `id_colours` of an id from -2 on.
inline std::size_t id_shade(std::int32_t id) {
  return id < 0 ? -1 - id : 2 + id % (id_colours.size() - 2);
}

/// The range of one coordinate over the finite points, without the share `tail` at either end.
/// Both ends are NaN if there is no such point.
std::pair<double, double> bulk_range(View<const double> points, int axis, double tail);

struct DrawnPoints {
  std::int64_t count = 0;  ///< how many lie in the window
  double low = 0;          ///< the heights that the colours span
  double high = 0;
};

/// Draws the highest point in each half pixel, or in larger cells if that makes too many dots.
/// With an id for each point, it colours them by those and not by height.
DrawnPoints draw_points(Svg& svg, const MapFrame& map, View<const double> points,
                        View<const std::int32_t> ids = {});

}  // namespace yawbox::tools
