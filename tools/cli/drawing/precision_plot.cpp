#include "cli/drawing/precision_plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "cli/drawing/svg.hpp"

namespace yawbox::tools {
namespace {

// The layout, in pixels.
constexpr double axes_width = 280;
constexpr double axes_height = 220;
constexpr double axes_left = 64;
constexpr double chart_width = axes_left + axes_width + 16;
constexpr double heading_height = 40;
constexpr double ticks_height = 56;
constexpr double curve_row = 17;
constexpr double page_margin = 16;
constexpr double title_size = 15;
constexpr std::size_t longest_curve_name = 28;  // characters that fit beside the AP

// On white, to go into a report. The colours stay apart for colour-blind readers.
constexpr std::string_view ink = "#1d2430";
constexpr std::string_view dim_ink = "#5b6675";
constexpr std::array<std::string_view, curve_colour_count> curve_colours = {
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000", "#8c6d31"};

Pixel place(Vector2<double> point) { return {point.x * axes_width, (1 - point.y) * axes_height}; }

void draw_axes(Svg& svg, const Chart& chart) {
  constexpr int steps = 5;
  svg.open("g", {{"stroke", "#dfe3e8"}});
  for (int k = 0; k <= steps; ++k) {
    const double at = 1.0 * k / steps;
    svg.line(place({at, 0}), place({at, 1}));
    svg.line(place({0, at}), place({1, at}));
  }
  svg.close();

  svg.open("g", {{"fill", dim_ink}});
  for (int k = 0; k <= steps; ++k) {
    const double at = 1.0 * k / steps;
    svg.text({place({at, 0}).x, axes_height + 16}, fixed(at, 1), "middle");
    svg.text({-7, place({0, at}).y + 4}, fixed(at, 1), "end");
  }
  svg.text({axes_width / 2, axes_height + 33}, chart.x_name, "middle");
  svg.open("g", {{"transform", "rotate(-90)"}});
  svg.text({-axes_height / 2, -34}, chart.y_name, "middle");
  svg.close();
  svg.close();
  svg.element("text", {{"y", -10.0}, {"font-size", 13}, {"font-weight", "bold"}}, chart.title);
}

void draw_curve(Svg& svg, const PrecisionCurve& curve, std::size_t index, int decimals) {
  const double legend_y = axes_height + ticks_height + curve_row * static_cast<double>(index);
  std::vector<Pixel> pixels(curve.points.size());
  std::transform(curve.points.begin(), curve.points.end(), pixels.begin(), place);
  svg.open("g", {{"stroke", curve_colours[index % curve_colours.size()]},
                 {"stroke-dasharray", index < curve_colours.size() ? "none" : "5 3"},
                 {"stroke-width", 1.8},
                 {"stroke-linejoin", "round"},
                 {"fill", "none"}});
  svg.element("polyline", {{"points", Svg::points(pixels)}});
  svg.line({0, legend_y - 4}, {22, legend_y - 4});
  svg.close();
  svg.text({30, legend_y}, Svg::shorten(curve.name, longest_curve_name));
  svg.text({axes_width, legend_y},
           std::isnan(curve.score) ? "no truth" : fixed(curve.score, decimals), "end");
}

std::vector<std::vector<Chart>> in_rows(const std::vector<Chart>& charts) {
  constexpr std::size_t columns = 4;  // as many as fit a screen
  std::vector<std::vector<Chart>> rows;
  for (const Chart& chart : charts) {
    if (rows.empty() || rows.back().size() == columns || rows.back().back().group != chart.group) {
      rows.emplace_back();
    }
    rows.back().push_back(chart);
  }
  return rows;
}

double row_height(const std::vector<Chart>& row) {
  std::size_t curves = 0;
  for (const Chart& chart : row) curves = std::max(curves, chart.curves.size());
  return heading_height + axes_height + ticks_height + curve_row * static_cast<double>(curves);
}

}  // namespace

std::string draw_precision_plot(const std::string& title, const std::vector<Chart>& charts,
                                int decimals) {
  const std::vector<std::vector<Chart>> rows = in_rows(charts);
  double top = page_margin + title_size;
  double width = Svg::text_width(title) * title_size + page_margin;
  double height = top + (rows.empty() ? heading_height : 0);
  for (const auto& row : rows) {
    width = std::max(width, chart_width * static_cast<double>(row.size()));
    height += row_height(row);
  }
  width += page_margin;

  Svg svg(width, height);
  svg.rect({0, 0}, width, height, "#ffffff");
  svg.open("g", {{"font-size", 12}, {"fill", ink}});
  svg.element("text", {{"x", page_margin}, {"y", top - 3}, {"font-size", title_size}}, title);
  if (rows.empty()) svg.text({page_margin, top + curve_row}, "There is no curve to draw.");
  for (const auto& row : rows) {
    double left = axes_left;
    for (const Chart& chart : row) {
      const std::string corner = Svg::points({{left, top + heading_height}});
      svg.open("g", {{"transform", "translate(" + corner + ')'}});
      draw_axes(svg, chart);
      // The first curve lies on top.
      for (std::size_t k = chart.curves.size(); k-- > 0;)
        draw_curve(svg, chart.curves[k], k, decimals);
      svg.close();
      left += chart_width;
    }
    top += row_height(row);
  }
  return svg.finish();
}

}  // namespace yawbox::tools
