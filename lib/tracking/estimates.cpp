// What `BoxFilter` knows of single numbers: how sure a position is, and how long a side.

#include <algorithm>

#include "fitting/boxes.hpp"
#include "yawbox/box_filter.hpp"

namespace yawbox {

using fitting::median;
using fitting::square;

void BoxFilter::Covariance::predict(double elapsed, double acceleration) {
  const double kick = square(acceleration * elapsed);
  value += elapsed * (2 * mixed + elapsed * rate) + kick * square(elapsed) / 4;
  mixed += elapsed * rate + kick * elapsed / 2;
  rate += kick;
}

bool BoxFilter::Covariance::admits(double innovation, double noise) const {
  constexpr double gate_sigmas = 4;  // beyond this, a fit is an outlier
  return square(innovation) <= square(gate_sigmas) * (value + square(noise));
}

Vector2<double> BoxFilter::Covariance::correct(double noise) {
  const double total = value + square(noise);
  const Vector2<double> gains{value / total, mixed / total};
  rate = std::max(rate - gains.y * mixed, 0.0);
  mixed *= 1 - gains.x;
  value *= 1 - gains.x;
  return gains;
}

double BoxFilter::Side::update(double measured, bool should_show_whole, double tolerance) {
  const auto restart = [this](double new_size) {
    size = supported_size = new_size;
    support = doubts = rival = 0;
  };
  const double confirmed = median(measured, recent[0], recent[1]);
  recent[1] = std::exchange(recent[0], measured);
  size = std::max(size, confirmed);
  if (size > supported_size + tolerance) restart(size);
  if (measured >= size - tolerance) {
    ++support;
    doubts = rival = 0;
  } else if (should_show_whole) {
    ++doubts;
    rival = std::max(rival, std::min(measured, confirmed));
  }

  // A shadow also makes a side short, and too small a box is the worse mistake. So a side shrinks
  // only after a second of doubts at 10 Hz, and longer for each frame that bore its size out.
  constexpr int tolerated_doubts = 10;
  constexpr int doubts_per_support = 3;
  if (doubts > tolerated_doubts + doubts_per_support * support) restart(rival);
  return size;
}

}  // namespace yawbox
