#include "evaluation/conventions.hpp"

#include <cmath>

namespace yawbox::evaluation {
namespace {

/// How well a mix-up explains the sightings, beside the boxes as they are.
struct Evidence {
  std::int64_t judged = 0;
  std::int64_t explained = 0;
  std::int64_t only_mixed_up = 0;
  std::int64_t only_as_is = 0;

  void add(bool fits_mixed_up, bool fits_as_is) {
    ++judged;
    explained += fits_mixed_up;
    only_mixed_up += fits_mixed_up && !fits_as_is;
    only_as_is += fits_as_is && !fits_mixed_up;
  }

  bool convinces() const {
    constexpr int least_cases = 10;  // fewer can be chance
    constexpr int least_odds = 4;    // a detector that cannot tell front from back has even odds
    return 2 * explained > judged && only_mixed_up >= least_cases &&
           only_mixed_up >= least_odds * only_as_is;
  }

  std::string share() const {
    return std::to_string(100 * explained / judged) +
           "% of the predictions near a box of the truth ";
  }
};

/// Only such a box shows which side is its length, and where it heads.
bool is_oblong(const Box<double>& box) {
  constexpr double least_ratio = 1.5;  // cars and cycles, but no pedestrians or cones
  return std::max(box.dx, box.dy) > least_ratio * std::min(box.dx, box.dy);
}

/// `rise` is in heights of the box.
Evidence weigh_height(const std::vector<Sighting>& sightings, double rise) {
  Evidence evidence;
  for (const auto& [found, truth] : sightings) {
    const auto fits = [gap = found.z - truth.z, height = truth.dz](double expected) {
      return std::abs(gap - expected * height) < height / 4;  // half way to the other case
    };
    evidence.add(fits(rise), fits(0));
  }
  return evidence;
}

Evidence weigh_sides(const std::vector<Sighting>& sightings) {
  Evidence evidence;
  for (const auto& [found, truth] : sightings) {
    if (!is_oblong(truth)) continue;
    const bool agrees = (found.dx > found.dy) == (truth.dx > truth.dy);
    evidence.add(is_oblong(found) && !agrees, agrees);
  }
  return evidence;
}

/// A prediction's yaw is `sign` times that of the truth, plus `turn`.
struct HeadingFault {
  int sign;
  double turn;
  const char* text;
};

constexpr HeadingFault heading_faults[] = {
    {1, pi, "are turned by half a turn: add pi to their yaw"},
    {1, pi / 2, "are turned by a quarter turn: subtract pi/2 from their yaw"},
    {1, -pi / 2, "are turned by a quarter turn: add pi/2 to their yaw"},
    {-1, 0, "have a mirrored heading: their yaw should be -yaw"},
    {-1, pi, "have a mirrored heading: their yaw should be pi - yaw"},
    {-1, pi / 2, "have a mirrored heading: their yaw should be pi/2 - yaw"},
    {-1, -pi / 2, "have a mirrored heading: their yaw should be -pi/2 - yaw"},
};

Evidence weigh_heading(const std::vector<Sighting>& sightings, const HeadingFault& fault) {
  constexpr double tolerance = 0.3;  // radians, which a working detector mostly keeps within
  Evidence evidence;
  for (const auto& [found, truth] : sightings) {
    if (!is_oblong(truth)) continue;
    evidence.add(heading_error(found.yaw, fault.sign * truth.yaw + fault.turn) < tolerance,
                 heading_error(found.yaw, truth.yaw) < tolerance);
  }
  return evidence;
}

}  // namespace

std::vector<std::string> ConventionCheck::notes() const {
  std::vector<std::string> notes;
  const auto note_if = [&](const Evidence& evidence, const char* text) {
    if (evidence.convinces()) notes.push_back(evidence.share() + text);
  };
  note_if(weigh_height(sightings_, -0.5),
          "lie half a height too low: is their z at the bottom of the box, and not at its centre?");
  note_if(weigh_height(sightings_, 0.5),
          "lie half a height too high: does the truth give the bottom of the box, and they its "
          "centre?");
  note_if(weigh_sides(sightings_), "have their length and width exchanged");

  // On a straight road several faults explain most boxes. The true one explains the turning cars
  // too.
  Evidence best;
  const char* text = "";
  for (const HeadingFault& fault : heading_faults) {
    const Evidence evidence = weigh_heading(sightings_, fault);
    if (evidence.explained <= best.explained) continue;
    best = evidence;
    text = fault.text;
  }
  note_if(best, text);
  return notes;
}

}  // namespace yawbox::evaluation
