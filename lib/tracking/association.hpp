#pragma once

// Which measurement is of which track.

#include <algorithm>
#include <cmath>

#include "boxes/bounds_index.hpp"
#include "tracking/filter.hpp"

namespace yawbox::tracking {

using Place = detail::BoundsIndex::Place;

/// Errors have longer tails than a Gaussian, and losing a track costs more than one poor
/// correction. So pairs are judged as if measurements were this much noisier.
inline constexpr double association_factor = 1.5;

/// Where the two must meet for `affinity` to be worth asking.
template <class Measurement>
Place place_of(const Measurement& measurement, const BoxFilterOptions& options) {
  const Box<double>& box = measurement.box;
  const double noise = association_factor * Measurement::Model::noise_of(measurement, options);
  return {box.x, box.y, (box.dx + box.dy) / 2 + gate_sigmas * noise};
}
inline Place place_of(const Motion& motion) {
  const Covariance2& c = motion.ground.covariance;
  const double noise = std::sqrt(std::max(c.xx, c.yy));
  return {motion.ground.position.x, motion.ground.position.y,
          (motion.sides[0] + motion.sides[1]) / 2 + gate_sigmas * noise};
}

/// How many times the one's length, width and height are the other's, multiplied together.
inline double size_ratio(const Box<double>& a, const Box<double>& b) {
  constexpr double slack = 0.5;  // metres, so that two thin sides are alike
  const auto ratio = [](double x, double y) {
    return (std::max(x, y) + slack) / (std::min(x, y) + slack);
  };
  return ratio(std::max(a.dx, a.dy), std::max(b.dx, b.dy)) *
         ratio(std::min(a.dx, a.dy), std::min(b.dx, b.dy)) * ratio(a.dz, b.dz);
}

/// New objects are so rare that a track outweighs one even if it may be anywhere in an area of 150
/// square metres. Below 10 Hz that grows as a new track's doubt does. Returns its log.
inline double log_area_for(double elapsed) {
  constexpr double usual_area = 150;
  constexpr double usual_period = 0.1;
  return std::log(usual_area * square(std::max(elapsed / usual_period, 1.0)));
}

/// The log of the odds that a measurement is of this track, and not of a new object. They cannot
/// pair unless it is above 0. A vague track spreads its claim thin, so it yields to a sure one.
template <class Measurement>
double affinity(const Measurement& measurement, const Motion& motion, double log_area,
                const BoxFilterOptions& options) {
  const Box<double>& box = measurement.box;
  const double gap = std::abs(box.z - motion.z.value) - (box.dz + motion.sides[2]) / 2;
  if (gap > 0 && !motion.z.admits(gap, options.position_noise)) return 0;

  Offset offset = Measurement::Model::offset_of(measurement, motion, options);
  offset.noise = association_factor * offset.noise;
  const Covariance2 c = motion.covariance_of(offset);
  const double determinant = c.xx * c.yy - square(c.xy);
  const double squared_sigmas = variance_along(offset.error, {c.yy, -c.xy, c.xx}) / determinant;
  if (!(squared_sigmas <= square(gate_sigmas) && determinant > 0)) return 0;
  return log_area - squared_sigmas / 2 -
         std::log(std::sqrt(determinant) * size_ratio(box, motion.box()));
}

}  // namespace yawbox::tracking
