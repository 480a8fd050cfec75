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

/// The points of a curve that is given as precisions at equal steps of recall, from 0 to 1.
template <class Precisions>
std::vector<CurvePoint> evenly_sampled(const Precisions& precisions) {
  const auto steps = static_cast<double>(precisions.size() - 1);
  std::vector<CurvePoint> points;
  points.reserve(precisions.size());
  for (const double precision : precisions) {
    points.push_back({static_cast<double>(points.size()) / steps, precision});
  }
  return points;
}

struct PlotCurve {
  std::string name;
  std::optional<double> score;  ///< the AP, for the legend
  std::vector<CurvePoint> points;
};

struct PlotPanel {
  std::string title;
  std::vector<PlotCurve> curves;
  std::string y_name = "precision";
};

/// The most curves of a panel that differ in colour. As many more are told apart by dashes.
inline constexpr std::size_t curve_colour_count = 8;

/// An SVG of precision against recall. Each inner list is a row of panels. `decimals` are
/// those of the scores.
std::string draw_precision_plot(const std::string& title,
                                const std::vector<std::vector<PlotPanel>>& rows, int decimals);

}  // namespace yawbox::tools
