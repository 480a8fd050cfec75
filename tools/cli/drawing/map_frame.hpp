#pragma once

#include <algorithm>

#include "cli/drawing/svg.hpp"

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

}  // namespace yawbox::tools
