#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/drawing/map_frame.hpp"
#include "cli/drawing/svg.hpp"
#include "yawbox/io/box_table.hpp"

namespace yawbox::tools {

inline constexpr std::string_view map_background = "#0e131b";

inline constexpr std::array<std::string_view, 8> layer_colours = {
    "#4ade80", "#ffa033", "#ff6bb5", "#ffe45c", "#b794ff", "#ff5f52", "#2ee6e6", "#d9b38c"};

/// Boxes that share a colour and an entry in the legend.
struct BoxLayer {
  enum class Style { solid, dashed };

  std::string name;
  io::BoxTable table;
  Style style = Style::solid;
  bool has_captions = true;
  bool has_headings = true;         ///< a fit does not know front from back
  bool has_track_captions = false;  ///< with the `track` in place of the score
};

/// A layer for each label. If there are none or too many to tell apart, one layer called `name`.
std::vector<BoxLayer> layers_by_label(const std::string& name, const io::BoxTable& table);

/// The bounds of each box's footprint.
std::vector<Window> footprint_bounds(const io::BoxTable& table);

/// Opens a group whose shapes are drawn in a layer's style.
void open_layer_style(Svg& svg, BoxLayer::Style style, std::string_view colour);

/// Draws layers of boxes on a map, and then the captions that there is room for.
class BoxPainter {
 public:
  BoxPainter(Svg& svg, const MapFrame& map) : svg_(svg), map_(map) {}

  /// Draws at most `limit` boxes, the first that show in the window. Returns how many.
  std::int64_t draw(const BoxLayer& layer, std::string_view colour, std::int64_t limit);
  void draw_captions();

 private:
  struct Caption {
    std::string text;
    std::string_view colour;
    Window box;  ///< in pixels
  };

  Svg& svg_;
  MapFrame map_;
  std::vector<Caption> captions_;
};

}  // namespace yawbox::tools
