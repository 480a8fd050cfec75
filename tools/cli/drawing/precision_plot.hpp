#pragma once

#include <string>
#include <vector>

#include "yawbox/report.hpp"

namespace yawbox::tools {

/// The most curves of a chart that differ in colour. As many more are told apart by dashes.
inline constexpr std::size_t curve_colour_count = 8;

/// An SVG of precision against recall. `decimals` are those of the curves' scores.
std::string draw_precision_plot(const std::string& title, const std::vector<Chart>& charts,
                                int decimals);

}  // namespace yawbox::tools
