#pragma once

#include <optional>
#include <string>
#include <vector>

namespace yawbox::tools {

/// Both from 0 to 1.
struct CurvePoint {
  double recall;
  double precision;
};

struct PlotCurve {
  std::string name;
  std::optional<double> percent;  ///< the AP, for the legend
  std::vector<CurvePoint> points;
};

struct PlotPanel {
  std::string title;
  std::vector<PlotCurve> curves;
  std::string y_name = "precision";
};

/// The most curves of a panel that differ in colour. As many more are told apart by dashes.
inline constexpr std::size_t curve_colour_count = 8;

/// An SVG of precision against recall. Each inner list is a row of panels.
std::string draw_precision_plot(const std::string& title,
                                const std::vector<std::vector<PlotPanel>>& rows);

}  // namespace yawbox::tools
