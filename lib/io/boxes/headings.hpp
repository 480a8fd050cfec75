#pragma once

#include <cstdint>
#include <string>

#include "io/files/reading.hpp"
#include "yawbox/geometry/number.hpp"

namespace yawbox::io::detail {

inline double radians_of(double degrees) { return degrees / 180 * pi; }

/// A box that leans further, in radians, is not an upright box on a slope or from a tilted sensor.
inline constexpr double most_tilt = 0.35;
/// Why a box with that lean is refused.
std::string tilt_problem(double tilt);

/// The headings of a file or a folder that does not state their unit.
class Headings {
 public:
  explicit Headings(Reading& reading) : reading_(reading) {}

  /// In radians. Throws if the options state no unit, and it is too large for radians.
  double take(double heading, const std::string& path, std::int64_t line);
  /// Throws if degrees were stated, but fit only some of the files.
  void finish(const std::string& path);

 private:
  Reading& reading_;
  double largest_ = 0;
};

}  // namespace yawbox::io::detail
