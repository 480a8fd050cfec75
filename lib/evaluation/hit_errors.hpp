#pragma once

// How a prediction differs from its box of the truth.

#include <algorithm>
#include <cmath>

#include "yawbox/box.hpp"
#include "yawbox/geometry/number.hpp"

namespace yawbox::evaluation {

/// 1 less the IoU that the boxes have once their centres and headings agree.
inline double size_error(const Box<double>& a, const Box<double>& b) {
  const double common = std::min(a.dx, b.dx) * std::min(a.dy, b.dy) * std::min(a.dz, b.dz);
  const double either = a.dx * a.dy * a.dz + b.dx * b.dy * b.dz - common;
  return either > 0 ? 1 - common / either : 1;
}

/// The smallest turn from one heading to the other, if those a `period` apart are the same.
inline double heading_error(double a, double b, double period = 2 * pi) {
  return std::abs(std::remainder(a - b, period));
}

}  // namespace yawbox::evaluation
