#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "cli/drawing/box_layer.hpp"
#include "yawbox/box.hpp"

namespace yawbox::tools {

/// The centres of one track's boxes, from its first frame to its last.
using Trail = std::vector<Vector2<double>>;

/// If a layer has tracks over several frames, leaves it the last box of each and returns their
/// trails. Rows with an empty or negative `track` belong to none, and stay.
std::vector<Trail> take_trails(BoxLayer& layer);

/// Stops after about `limit` bends.
void draw_trails(Svg& svg, const MapFrame& map, const std::vector<Trail>& trails,
                 std::string_view colour, std::int64_t limit);

}  // namespace yawbox::tools
