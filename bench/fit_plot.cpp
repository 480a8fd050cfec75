#include "fit_plot.hpp"

#include <algorithm>
#include <cmath>

#include "cli/drawing/svg.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::bench {
namespace {

using tools::Pixel;
using tools::Svg;

constexpr double cell_width = 320;
constexpr double cell_height = 270;
constexpr double plot_width = 260;
constexpr double plot_height = 175;
constexpr const char* colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7"};

void draw_panel(Svg& svg, const Panel& panel, Pixel corner) {
  const auto pixel = [&](double x, double y) {
    const auto share = [](double value, double low, double high) {
      return std::clamp((value - low) / (high - low), 0.0, 1.0);
    };
    const double rise =
        share(std::log(y), std::log(panel.y_ticks.front()), std::log(panel.y_ticks.back()));
    return Pixel{corner.x + plot_width * share(x, panel.x_ticks.front(), panel.x_ticks.back()),
                 corner.y + plot_height * (1 - rise)};
  };
  const auto grid_line = [&](Pixel from, Pixel to) {
    svg.element("polyline", {{"points", Svg::points({from, to})}, {"stroke", "#ddd"}});
  };
  svg.element("text", {{"x", corner.x}, {"y", corner.y - 26}, {"font-weight", "bold"}},
              panel.title);
  svg.text({corner.x + plot_width / 2, corner.y + plot_height + 32}, panel.x_label, "middle");
  for (const double x : panel.x_ticks) {
    const Pixel foot = pixel(x, panel.y_ticks.front());
    grid_line(foot, {foot.x, corner.y});
    svg.text({foot.x, foot.y + 15}, io::Digits(x).view(), "middle");
  }
  for (const double y : panel.y_ticks) {
    const Pixel start = pixel(panel.x_ticks.front(), y);
    grid_line(start, {start.x + plot_width, start.y});
    svg.text({start.x - 6, start.y + 4}, io::Digits(y).view(), "end");
  }

  double legend_x = corner.x;
  for (std::size_t k = 0; k < panel.curves.size(); ++k) {
    const Curve& curve = panel.curves[k];
    std::vector<Pixel> line(panel.xs.size());
    for (std::size_t i = 0; i < line.size(); ++i) line[i] = pixel(panel.xs[i], curve.values[i]);
    svg.element("polyline", {{"points", Svg::points(line)},
                             {"stroke", colours[k]},
                             {"stroke-width", 2},
                             {"fill", "none"}});
    svg.element("text", {{"x", legend_x}, {"y", corner.y - 9}, {"fill", colours[k]}}, curve.name);
    legend_x += 11 * Svg::text_width(curve.name) + 10;
  }
}

}  // namespace

std::string plot(const std::vector<Panel>& panels, int columns) {
  const int count = static_cast<int>(panels.size());
  const int rows = (count + columns - 1) / columns;
  Svg svg(cell_width * columns, cell_height * rows);
  svg.rect({0, 0}, cell_width * columns, cell_height * rows, "#fff");
  svg.open("g", {{"font-family", "sans-serif"}, {"font-size", 11}, {"fill", "#222"}});
  for (int i = 0; i < count; ++i) {
    const int row = i / columns;
    draw_panel(svg, panels[i], {cell_width * (i % columns) + 45, cell_height * row + 48});
  }
  return svg.finish();
}

}  // namespace yawbox::bench
