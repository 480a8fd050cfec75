#pragma once

#include <string>
#include <vector>

namespace yawbox::bench {

struct Curve {
  std::string name;
  std::vector<double> values;  ///< one for each of the panel's `xs`
};

/// Curves on a linear x axis and a logarithmic y axis.
struct Panel {
  std::string title;
  std::string x_label;
  std::vector<double> xs;
  std::vector<double> x_ticks;  ///< the first and the last are the axis's ends
  std::vector<double> y_ticks;  ///< likewise; values beyond them are drawn at them
  std::vector<Curve> curves;
};

/// An SVG of the panels in rows of `columns`.
std::string plot(const std::vector<Panel>& panels, int columns);

}  // namespace yawbox::bench
