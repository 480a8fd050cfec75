#include "io/boxes/headings.hpp"

#include <algorithm>
#include <cmath>

#include "io/text/lines.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io::detail {
namespace {

/// Detectors do not wrap their headings: OpenPCDet's KITTI results reach 2.75 pi.
constexpr double most_radians = 3 * pi;

}  // namespace

std::string tilt_problem(double tilt) {
  const auto degrees = [](double angle) { return std::to_string(std::lround(angle * 180 / pi)); };
  return "the box leans by " + degrees(tilt) + " degrees, but boxes must be upright within " +
         degrees(most_tilt);
}

double Headings::take(double heading, const std::string& path, std::int64_t line) {
  largest_ = std::max(largest_, std::abs(heading));
  const std::optional<AngleUnit>& unit = reading_.options.angles;
  if (!unit && largest_ > most_radians) {
    fail_at(path, line,
            "the heading " + Digits(heading).string() +
                " looks like degrees; give --angles degrees, or --angles radians if it is not");
  }
  return unit == AngleUnit::degrees ? radians_of(heading) : heading;
}

void Headings::finish(const std::string& path) {
  if (reading_.options.angles != AngleUnit::degrees) return;
  constexpr double harmless = 0.01;  // so little is no turn in either unit
  if (largest_ > most_radians) {
    reading_.plainly_degrees = path;
  } else if (largest_ > harmless) {
    reading_.like_radians = path;
  }
  if (reading_.plainly_degrees.empty() || reading_.like_radians.empty()) return;
  throw Error(reading_.like_radians + ": its headings look like radians, unlike those of " +
              reading_.plainly_degrees +
              ", but --angles is for all files; state each table's unit in its header, as in "
              "\"yaw (deg)\"");
}

}  // namespace yawbox::io::detail
