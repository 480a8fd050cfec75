#pragma once

// Several sets of results side by side, with their differences from the first.

#include <string>
#include <vector>

#include "cli/eval/report.hpp"
#include "cli/eval/sheet.hpp"

namespace yawbox::tools {

/// Null if there is none of that name, in any letter case.
const Figure* find_figure(const Result& result, const std::string& name);

/// A row for each figure. `names` are those of the `results`.
Sheet compare_figures(const std::vector<std::string>& names, const std::vector<Result>& results,
                      Unit unit);
void write_comparison(const std::vector<std::string>& names, const std::vector<Result>& results,
                      JsonWriter& json);
/// A panel for each main curve.
std::vector<PlotPanel> compare_curves(const std::vector<std::string>& names,
                                      const std::vector<Result>& results);

}  // namespace yawbox::tools
