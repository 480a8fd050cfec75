#pragma once

// What a picture from above is made of: a window, points, boxes and trails.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/drawing/svg.hpp"
#include "yawbox/io/box_table.hpp"

namespace yawbox::tools {

/// A part of the ground plane, in metres.
struct Window {
  double min_x = 0;
  double min_y = 0;
  double max_x = 0;
  double max_y = 0;

  double width() const { return max_x - min_x; }
  double height() const { return max_y - min_y; }
  bool holds(double x, double y) const {
    return x >= min_x && x <= max_x && y >= min_y && y <= max_y;
  }
  bool meets(const Window& other) const {
    return other.min_x <= max_x && other.max_x >= min_x && other.min_y <= max_y &&
           other.max_y >= min_y;
  }
  void include(double x, double y) {
    *this = {std::min(min_x, x), std::min(min_y, y), std::max(max_x, x), std::max(max_y, y)};
  }
};

/// Where a window lies in a picture.
struct MapFrame {
  Window window;
  Pixel corner;  ///< top left
  double pixels_per_metre = 1;

  double width() const { return window.width() * pixels_per_metre; }
  double height() const { return window.height() * pixels_per_metre; }
  Pixel pixel(double x, double y) const {
    return {corner.x + (x - window.min_x) * pixels_per_metre,
            corner.y + (window.max_y - y) * pixels_per_metre};
  }
};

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
  bool has_speed_captions = false;  ///< with nothing else
  bool has_trails = true;
  std::string_view colour{};  ///< by default the next of `layer_colours`
};

/// Whether `eval` wrote it for --errors.
bool is_error_list(const io::BoxTable& table);
/// A layer for each kind of error, and a dashed one for the misses of each kind.
std::vector<BoxLayer> layers_by_error(const io::BoxTable& table);

/// A layer for each label, or for each `motion` of one frame's tracks that have no class. If there
/// are none or too many to tell apart, one layer called `name`.
std::vector<BoxLayer> layers_by_label(const std::string& name, const io::BoxTable& table);

/// The bounds of each box's footprint.
std::vector<Window> footprint_bounds(const io::BoxTable& table);

/// Opens a group whose shapes are drawn in a layer's style.
void open_layer_style(Svg& svg, BoxLayer::Style style, std::string_view colour);

void draw_arrow(Svg& svg, Pixel tail, Pixel tip);

/// Draws layers of boxes on a map, and then the captions that there is room for.
class BoxPainter {
 public:
  BoxPainter(Svg& svg, const MapFrame& map) : svg_(svg), map_(map) {}

  /// Draws at most `limit` boxes, the first that show in the window. Returns how many. An arrow
  /// shows where `vx` and `vy` take a box's centre in a second.
  std::int64_t draw(const BoxLayer& layer, std::int64_t limit);
  void draw_captions();
  bool has_arrows() const { return has_arrows_; }

 private:
  struct Caption {
    std::string text;
    std::string_view colour;
    Window box;  ///< in pixels
  };

  Svg& svg_;
  MapFrame map_;
  std::vector<Caption> captions_;
  bool has_arrows_ = false;
};

/// The centres of one track's boxes, from its first frame to its last.
using Trail = std::vector<Vector2<double>>;

/// If a layer has tracks over several frames, leaves it the last box of each and returns their
/// trails. Rows with an empty or negative `track` belong to none, and stay.
std::vector<Trail> take_trails(BoxLayer& layer);

/// Stops after about `limit` bends.
void draw_trails(Svg& svg, const MapFrame& map, const std::vector<Trail>& trails,
                 std::string_view colour, std::int64_t limit);

}  // namespace yawbox::tools
