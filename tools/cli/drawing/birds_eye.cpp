#include "cli/drawing/birds_eye.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "yawbox/error.hpp"

namespace yawbox::tools {
namespace {

/// More would make a picture that is slow to open, and too crowded to read.
constexpr std::int64_t max_boxes = 20'000;
/// So many bends of a trail take as much room in the file as a box.
constexpr std::int64_t bends_per_box = 10;

// The layout, in pixels.
constexpr double map_max_width = 1200;
constexpr double map_max_height = 900;
constexpr double map_min_side = 300;
constexpr double top_margin = 48;
constexpr double bottom_margin = 48;
constexpr double legend_width = 240;
constexpr double legend_row = 22;
constexpr double font_size = 12;
constexpr double least_tick_gap = 80;            // room for a long label
constexpr std::size_t longest_legend_name = 20;  // characters that fit `legend_width`

constexpr std::string_view page_colour = "#161c26";
constexpr std::string_view grid_colour = "#222b39";
constexpr std::string_view dim_text = "#8d99ab";
constexpr std::string_view bright_text = "#e8edf4";

Window fit_window(const BirdsEye& scene) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Window window{infinity, infinity, -infinity, -infinity};
  // A scan's few farthest returns would leave its body small in an empty picture.
  constexpr double tail = 0.005;
  const auto [min_x, max_x] = bulk_range(scene.points, 0, tail);
  const auto [min_y, max_y] = bulk_range(scene.points, 1, tail);
  if (!std::isnan(min_x)) window = {min_x, min_y, max_x, max_y};
  for (const BoxLayer& layer : scene.layers) {
    for (const Window& box : footprint_bounds(layer.table)) {
      window.include(box.min_x, box.min_y);
      window.include(box.max_x, box.max_y);
    }
  }
  if (window.min_x > window.max_x) return {-10, -10, 10, 10};
  const double extent = std::max(window.width(), window.height());
  constexpr double margin_share = 0.04;  // keeps the outermost boxes off the frame
  const double margin = extent > 0 ? margin_share * extent : 1;
  return {window.min_x - margin, window.min_y - margin, window.max_x + margin,
          window.max_y + margin};
}

/// Scales a window to the page, and widens a narrow one.
MapFrame frame_window(Window window) {
  const double scale = std::min(map_max_width / window.width(), map_max_height / window.height());
  const double reach = std::max({-window.min_x, window.max_x, -window.min_y, window.max_y});
  // Beyond these bounds a double no longer tells pixels apart, or tick labels outgrow the page.
  constexpr double most_metres = 1e12;
  constexpr double most_pixels_per_metre = 1e9;
  constexpr double most_pixels = 1e13;
  if (!(reach < most_metres && scale < most_pixels_per_metre && scale * reach < most_pixels)) {
    throw Error(
        "the scene is too large, or too small for its distance from the origin, to be "
        "drawn; choose a part with --window");
  }
  const double pad_x = std::max(0.0, map_min_side / scale - window.width()) / 2;
  const double pad_y = std::max(0.0, map_min_side / scale - window.height()) / 2;
  window = {window.min_x - pad_x, window.min_y - pad_y, window.max_x + pad_x, window.max_y + pad_y};
  return {window, {0, top_margin}, scale};
}

/// Grid lines at a round distance from each other.
class Ticks {
 public:
  explicit Ticks(const MapFrame& map) {
    const double least = least_tick_gap / map.pixels_per_metre;
    const double power = std::pow(10.0, std::floor(std::log10(least)));
    for (const double factor : {10, 5, 2, 1}) {
      if (factor * power >= least) step_ = factor * power;
    }
  }

  double step() const { return step_; }

  std::vector<double> between(double low, double high) const {
    std::vector<double> ticks;
    for (auto k = std::llround(std::ceil(low / step_)); static_cast<double>(k) * step_ <= high;
         ++k) {
      ticks.push_back(static_cast<double>(k) * step_);
    }
    return ticks;
  }

  std::string label(double tick) const {
    return fixed(tick, static_cast<int>(std::max(0.0, std::ceil(-std::log10(step_) - 1e-6))));
  }

 private:
  double step_ = 1;
};

double left_margin(const MapFrame& map, const Ticks& ticks) {
  const double widest = std::max(Svg::text_width(ticks.label(map.window.min_y)),
                                 Svg::text_width(ticks.label(map.window.max_y)));
  return std::ceil(widest * font_size) + 40;
}

void draw_axes(Svg& svg, const MapFrame& map, const Ticks& ticks) {
  const Window& window = map.window;
  const std::vector<double> xs = ticks.between(window.min_x, window.max_x);
  const std::vector<double> ys = ticks.between(window.min_y, window.max_y);
  const double bottom = map.corner.y + map.height();

  svg.rect(map.corner, map.width(), map.height(), map_background);
  svg.open("g", {{"stroke", grid_colour}});
  for (const double x : xs) svg.line(map.pixel(x, window.min_y), map.pixel(x, window.max_y));
  for (const double y : ys) svg.line(map.pixel(window.min_x, y), map.pixel(window.max_x, y));
  svg.close();

  for (const double x : xs) svg.text({map.pixel(x, 0).x, bottom + 17}, ticks.label(x), "middle");
  for (const double y : ys)
    svg.text({map.corner.x - 7, map.pixel(0, y).y + 4}, ticks.label(y), "end");
  svg.text({map.corner.x + map.width() / 2, bottom + 37}, "x (m)", "middle");
  const Pixel y_title{20, map.corner.y + map.height() / 2};
  svg.open("g", {{"transform", "translate(" + Svg::points({y_title}) + ") rotate(-90)"}});
  svg.text({}, "y (m)", "middle");
  svg.close();
}

/// Writes entries one below the other.
class Legend {
 public:
  Legend(Svg& svg, Pixel corner) : svg_(svg), next_(corner) {}

  /// The most that a legend can take.
  static double height(std::size_t layers) {
    return legend_row * (2.0 * static_cast<double>(layers) + 10);
  }

  void add_layer(const BoxLayer& layer, std::int64_t drawn) {
    const auto [x, y] = next_;
    open_layer_style(svg_, layer.style, layer.colour);
    svg_.element("path", {{"d", 'M' + Svg::points({{x, y + 1}}) + "h26v12h-26z"}});
    if (layer.has_headings) {
      svg_.element("path", {{"d", 'M' + Svg::points({{x + 18, y + 1}}) + "l8 6l-8 6"}});
    }
    svg_.close();
    add_entry(layer.name, layer.table.size(), drawn);
  }

  void add_arrow() {
    open_layer_style(svg_, BoxLayer::Style::solid, bright_text);
    draw_arrow(svg_, {next_.x, next_.y + 7}, {next_.x + 26, next_.y + 7});
    svg_.close();
    svg_.text({next_.x + 36, next_.y + 11}, "way in one second");
    next_.y += legend_row;
  }

  void add_points(std::int64_t total, const DrawnPoints& drawn) {
    add_dots([](int k) { return height_colours[2 * k + 1]; });
    add_entry("points", total, drawn.count);
    if (!(drawn.high > drawn.low)) return;

    constexpr double swatch = 22;
    Pixel at{next_.x, next_.y + 6};
    for (const std::string_view colour : height_colours) {
      svg_.rect(at, swatch, 9, colour);
      at.x += swatch;
    }
    svg_.text({next_.x, at.y + 24}, fixed(drawn.low, 1));
    svg_.text({(next_.x + at.x) / 2, at.y + 24}, "z (m)", "middle");
    svg_.text({at.x, at.y + 24}, fixed(drawn.high, 1), "end");
    next_.y += 2 * legend_row;
  }

  void add_point_ids(const std::vector<std::int32_t>& ids) {
    const auto add = [&](const char* name, std::int32_t first_id) {
      add_dots([&](int k) { return id_colours[id_shade(first_id < 0 ? first_id : k)]; });
      const auto count = std::count_if(
          ids.begin(), ids.end(), [&](std::int32_t id) { return std::min(id, 0) == first_id; });
      add_entry(name, count, count);
    };
    add("in clusters", 0);
    add("ground", -1);
    add("other points", -2);
  }

  void add_scale(double pixels, const std::string& label) {
    const Pixel start{next_.x, next_.y + 12};
    svg_.element("path", {{"d", 'M' + Svg::points({start}) + "v6h" + fixed(pixels, 2) + "v-6"},
                          {"fill", "none"},
                          {"stroke", bright_text},
                          {"stroke-width", 1.5}});
    svg_.text({start.x + pixels / 2, start.y + 22}, label, "middle");
    next_.y += 2 * legend_row;
  }

 private:
  template <class ColourOf>
  void add_dots(const ColourOf& colour_of) {
    for (int k = 0; k < 4; ++k) {
      svg_.element("circle", {{"cx", next_.x + 3 + 6.5 * k},
                              {"cy", next_.y + 5 + 4 * (k % 2)},
                              {"r", 1.5},
                              {"fill", colour_of(k)}});
    }
  }

  void add_entry(const std::string& name, std::int64_t total, std::int64_t drawn) {
    const double x = next_.x + 36;
    svg_.element("text", {{"x", x}, {"y", next_.y + 11}, {"fill", bright_text}},
                 Svg::shorten(name, longest_legend_name) + " (" + std::to_string(total) + ')');
    if (drawn < total) {
      next_.y += 16;
      svg_.text({x, next_.y + 11}, std::to_string(total - drawn) + " not shown");
    }
    next_.y += legend_row;
  }

  Svg& svg_;
  Pixel next_;
};

}  // namespace

std::string draw(BirdsEye scene) {
  MapFrame map = frame_window(scene.window ? *scene.window : fit_window(scene));
  std::vector<std::vector<Trail>> trails;
  trails.reserve(scene.layers.size());
  for (BoxLayer& layer : scene.layers) trails.push_back(take_trails(layer));
  std::size_t next_colour = 0;
  for (BoxLayer& layer : scene.layers) {
    if (layer.colour.empty()) layer.colour = layer_colours[next_colour++ % layer_colours.size()];
  }
  const Ticks ticks(map);
  map.corner.x = left_margin(map, ticks);
  const Pixel legend_corner{map.corner.x + map.width() + 20, top_margin};
  const double width = std::ceil(legend_corner.x + legend_width);
  const double height = top_margin + std::ceil(std::max(map.height() + bottom_margin,
                                                        Legend::height(scene.layers.size())));

  Svg svg(width, height);
  svg.element("title", {}, scene.title);
  svg.rect({}, width, height, page_colour);
  svg.element("text", {{"x", map.corner.x}, {"y", 31}, {"font-size", 17}, {"fill", bright_text}},
              Svg::shorten(scene.title, static_cast<std::size_t>(map.width() + legend_width) / 11));
  svg.open("g", {{"font-size", font_size}, {"fill", dim_text}});
  draw_axes(svg, map, ticks);

  svg.open("clipPath", {{"id", "map"}});
  svg.rect(map.corner, map.width(), map.height(), "none");
  svg.close();
  svg.open("g", {{"clip-path", "url(#map)"}});
  const DrawnPoints points = draw_points(svg, map, scene.points, scene.point_ids);
  BoxPainter painter(svg, map);
  std::vector<std::int64_t> drawn;
  for (std::size_t k = 0; k < scene.layers.size(); ++k) {
    const auto share = max_boxes / static_cast<std::int64_t>(scene.layers.size());
    draw_trails(svg, map, trails[k], scene.layers[k].colour, bends_per_box * share);
    drawn.push_back(painter.draw(scene.layers[k], share));
  }
  painter.draw_captions();
  svg.close();

  Legend legend(svg, legend_corner);
  for (std::size_t k = 0; k < drawn.size(); ++k) legend.add_layer(scene.layers[k], drawn[k]);
  if (painter.has_arrows()) legend.add_arrow();
  if (!scene.point_ids.empty()) {
    legend.add_point_ids(scene.point_ids);
  } else if (scene.has_scan) {
    legend.add_points(scene.points.rows(), points);
  }
  legend.add_scale(ticks.step() * map.pixels_per_metre, ticks.label(ticks.step()) + " m");
  return svg.finish();
}

}  // namespace yawbox::tools
