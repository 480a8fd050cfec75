#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <tuple>
#include <vector>

#include "cli/drawing/layers.hpp"

namespace yawbox::tools {
namespace {

/// Keeps the points under about 1.5 MB.
constexpr std::int64_t max_dots = 160'000;
/// XML parsers refuse very long attributes.
constexpr std::size_t max_path_bytes = 60'000;
/// The share of heights left out at each end, so that stray returns do not use up the colours.
constexpr double height_tail = 0.02;
/// In pixels: points closer than this look like one.
constexpr double finest_cell = 0.5;
/// Fewer points than this get larger dots, or they would be hard to see.
constexpr std::int64_t sparse_below = 5000;
constexpr double sparse_dot_pixels = 3;
constexpr double dense_dot_pixels = 1.5;
/// Dots a little wider than their cells leave no gaps in a surface.
constexpr double dot_per_cell = 1.2;

bool is_finite(View<const double> points, std::int64_t row) {
  return std::isfinite(points(row, 0)) && std::isfinite(points(row, 1)) &&
         std::isfinite(points(row, 2));
}

/// A grid of square cells, each 0 or one more than the highest colour that fell in it.
struct Raster {
  Raster(double cell_pixels, double width, double height)
      : cell(cell_pixels),
        cols(static_cast<std::int64_t>(width / cell) + 1),
        shades(cols * (static_cast<std::int64_t>(height / cell) + 1)) {}

  void mark(double x, double y, std::uint8_t shade) {
    std::uint8_t& own =
        shades[static_cast<std::int64_t>(y / cell) * cols + static_cast<std::int64_t>(x / cell)];
    dots += own == 0 ? 1 : 0;
    own = std::max(own, shade);
  }

  double cell;
  std::int64_t cols;
  std::vector<std::uint8_t> shades;
  std::int64_t dots = 0;
};

Raster rasterise(const MapFrame& map, View<const double> points, View<const std::int32_t> ids,
                 double cell, DrawnPoints& drawn) {
  Raster raster(cell, map.width(), map.height());
  constexpr double shades = height_colours.size();
  drawn.count = 0;
  for (std::int64_t row = 0; row < points.rows(); ++row) {
    const double x = points(row, 0);
    const double y = points(row, 1);
    if (!is_finite(points, row) || !map.window.holds(x, y)) continue;
    const double level = (points(row, 2) - drawn.low) / (drawn.high - drawn.low) * shades;
    const double height = std::isnan(level) ? shades / 2 : std::clamp(level, 0.0, shades - 1);
    const std::size_t colour =
        ids.rows() > 0 ? id_shade(ids(row)) : static_cast<std::size_t>(height);
    raster.mark((x - map.window.min_x) * map.pixels_per_metre,
                (map.window.max_y - y) * map.pixels_per_metre,
                static_cast<std::uint8_t>(colour + 1));
    ++drawn.count;
  }
  return raster;
}

/// Each dot is a round-capped stroke of no length, reached by a short relative move.
void draw_shade(Svg& svg, const Raster& raster, std::size_t colour, std::string_view stroke) {
  std::string path;
  std::int64_t last_x = 0;
  std::int64_t last_y = 0;
  const auto finish_path = [&] {
    if (!path.empty()) svg.element("path", {{"stroke", stroke}, {"d", path}});
    path.clear();
    last_x = last_y = 0;
  };
  // Most cells are empty, and a text's search passes them many at a time.
  const std::string_view shades(reinterpret_cast<const char*>(raster.shades.data()),
                                raster.shades.size());
  const auto own = static_cast<char>(colour + 1);
  for (auto index = shades.find(own); index != std::string_view::npos;
       index = shades.find(own, index + 1)) {
    const std::int64_t x = static_cast<std::int64_t>(index) % raster.cols;
    const std::int64_t y = static_cast<std::int64_t>(index) / raster.cols;
    path += 'm' + std::to_string(x - last_x) + ' ' + std::to_string(y - last_y) + "h0";
    last_x = x;
    last_y = y;
    if (path.size() > max_path_bytes) finish_path();
  }
  finish_path();
}

}  // namespace

std::pair<double, double> bulk_range(View<const double> points, int axis, double tail) {
  std::vector<double> values;
  values.reserve(points.rows());
  for (std::int64_t row = 0; row < points.rows(); ++row) {
    if (is_finite(points, row)) values.push_back(points(row, axis));
  }
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  if (values.empty()) return {nan, nan};
  const auto ranked = [&values](std::ptrdiff_t rank) {
    std::nth_element(values.begin(), values.begin() + rank, values.end());
    return values[rank];
  };
  const auto last = static_cast<std::ptrdiff_t>(values.size()) - 1;
  const auto left_out = static_cast<std::ptrdiff_t>(tail * static_cast<double>(last));
  return {ranked(left_out), ranked(last - left_out)};
}

DrawnPoints draw_points(Svg& svg, const MapFrame& map, View<const double> points,
                        View<const std::int32_t> ids) {
  DrawnPoints drawn;
  std::tie(drawn.low, drawn.high) = bulk_range(points, 2, height_tail);
  Raster raster = rasterise(map, points, ids, finest_cell, drawn);
  while (raster.dots > max_dots) raster = rasterise(map, points, ids, raster.cell * 2, drawn);

  const double dot_pixels =
      std::max(drawn.count < sparse_below ? sparse_dot_pixels : dense_dot_pixels,
               dot_per_cell * raster.cell);
  const Pixel origin{map.corner.x + raster.cell / 2, map.corner.y + raster.cell / 2};
  svg.open("g", {{"class", "points"},
                 {"transform",
                  "translate(" + Svg::points({origin}) + ") scale(" + fixed(raster.cell, 1) + ')'},
                 {"stroke-width", dot_pixels / raster.cell},
                 {"stroke-linecap", "round"}});
  const auto draw_shades = [&](const auto& colours) {
    for (std::size_t k = 0; k < colours.size(); ++k) draw_shade(svg, raster, k, colours[k]);
  };
  if (ids.rows() > 0) {
    draw_shades(id_colours);
  } else {
    draw_shades(height_colours);
  }
  svg.close();
  return drawn;
}

}  // namespace yawbox::tools
