#include "tracking/filter.hpp"

#include <algorithm>

namespace yawbox::tracking {
namespace {

using fitting::along;

/// The front and the size yield to as many good detections in a row, a second's worth at 10 Hz.
constexpr double most_lead = 10;
/// A yaw or a place, which may really change, yields to the second detection in a row.
constexpr double passing_lead = 1.5;

/// How many times a good detection's errors this one's are taken to be. Poor boxes are three to
/// four times as far off, and repeat each other's errors, so that they count for less still.
double noise_factor(const Detection& detection) {
  constexpr double worst = 7;
  return 1 + (worst - 1) * (1 - detection.reliability);
}

}  // namespace

double weight_of(const Detection& detection) { return 1 / square(noise_factor(detection)); }

double centre_noise(const Detection& detection, double side, const BoxFilterOptions& options) {
  constexpr double least_side = 0.5;
  return options.position_noise * noise_factor(detection) * std::sqrt(std::max(side, least_side));
}

double yaw_noise(const Detection& detection, const BoxFilterOptions& options) {
  return yaw_noise_of(std::max(detection.box.dx, detection.box.dy),
                      options.position_noise * noise_factor(detection));
}

MotionState state_of(Vector velocity, const Covariance2& doubt) {
  constexpr double slowest_walk = 0.5;
  const double deviation = std::sqrt(std::max(doubt.xx, doubt.yy));
  const double speed = length_of(velocity);
  if (speed > std::max(slowest_walk, 2 * deviation)) return MotionState::moving;
  return std::max(speed, deviation / 2) < slowest_walk ? MotionState::still : MotionState::unknown;
}

bool DetectionModel::Majority::is_overturned_by(bool agrees, double weight, double most) {
  lead = std::min(agrees ? lead + weight : lead - weight, most);
  const bool is_overturned = lead < 0;
  if (is_overturned) lead = weight;
  return is_overturned;
}

Motion DetectionModel::start(const Detection& first, const BoxFilterOptions& options) {
  return {first.box, noise_of(first, options), yaw_noise(first, options)};
}

void DetectionModel::take_over(const Detection& first, Motion& motion) {
  const int quarters = quarters_in(first.box.yaw - motion.yaw().value);
  motion.turn(quarters);
  motion.knows_front = motion.knows_front && quarters == 0;
  // A change of size moves the centre, but is not motion.
  const Vector way = motion.to_local({first.box.x, first.box.y});
  const Vector most{std::abs(first.box.dx - motion.sides[0]) / 2,
                    std::abs(first.box.dy - motion.sides[1]) / 2};
  motion.ground.position =
      motion.ground.position + motion.to_world({geometry::clamp(way.x, -most.x, most.x),
                                                geometry::clamp(way.y, -most.y, most.y)});
  motion.z.value = first.box.z;
  motion.sides = {first.box.dx, first.box.dy, first.box.dz};
}

double DetectionModel::noise_of(const Detection& detection, const BoxFilterOptions& options) {
  return centre_noise(detection, detection.box.dx, options);
}

Offset DetectionModel::offset_of(const Detection& detection, const Motion& motion,
                                 const BoxFilterOptions& options) {
  const Box<double>& box = detection.box;
  Vector error = motion.to_local({box.x, box.y});
  if (detection.sensor) {
    // What a box is too long by lies mostly at its hidden end: three quarters of it, head-on.
    constexpr double centre_share = 0.25;
    const Vector sight = motion.to_local(*detection.sensor);
    const Vector excess{box.dx - motion.sides[0], box.dy - motion.sides[1]};
    const double range = length_of(sight);
    if (range > 0)
      error = error + centre_share / range * Vector{sight.x * excess.x, sight.y * excess.y};
  }
  return {error,
          {centre_noise(detection, motion.sides[0], options),
           centre_noise(detection, motion.sides[1], options)}};
}

DetectionModel::DetectionModel(const Detection& first)
    : front_{weight_of(first)}, axis_(front_), size_(front_), size_weight_(front_.lead) {}

void DetectionModel::correct(const Detection& detection, Motion& motion,
                             const BoxFilterOptions& options) {
  correct_yaw(detection, motion, options);
  correct_size(detection, motion);
  correct_position(detection, motion, options);

  // Motion has half a vote: it settles the front where the detector cannot, but a car may reverse.
  const std::optional<int> course = motion.watch_course(options.min_speed);
  if (course && *course % 2 == 0) {
    const bool turns = vote_on_front(*course == 0, weight_of(detection) / 2, motion);
    if (turns == (*course == 2)) motion.knows_front = true;
  }
}

bool DetectionModel::vote_on_front(bool agrees, double weight, Motion& motion) {
  if (!front_.is_overturned_by(agrees, weight, most_lead)) return false;
  motion.turn(2);
  motion.knows_front = false;
  return true;
}

void DetectionModel::correct_yaw(const Detection& detection, Motion& motion,
                                 const BoxFilterOptions& options) {
  const double weight = weight_of(detection);
  const double noise = yaw_noise(detection, options);
  const double turn = fitting::wrapped(detection.box.yaw - motion.yaw().value, 2 * pi);
  const bool is_forwards = std::abs(turn) <= fitting::quarter_turn;
  const double error = is_forwards ? turn : turn - std::copysign(pi, turn);
  // However vague a small box's yaw is, one that is turned sideways must not be averaged in.
  const bool agrees = motion.yaw().admits(error, noise) && std::abs(error) < pi / 3;
  if (axis_.is_overturned_by(agrees, weight, passing_lead * weight)) {
    motion.restart_yaw(motion.yaw().value + error, noise);
    front_.lead = 0;
    motion.knows_front = false;
  } else if (agrees) {
    motion.correct_yaw(error, noise);
  } else {
    return;
  }
  vote_on_front(is_forwards, weight, motion);
}

void DetectionModel::correct_size(const Detection& detection, Motion& motion) {
  // The mean forgets after this many good detections, as a nearer view is a better one.
  constexpr double most_weight = 20;

  const double weight = weight_of(detection);
  const double sides[] = {detection.box.dx, detection.box.dy, detection.box.dz};
  bool agrees = true;
  for (int axis = 0; axis < 3; ++axis)
    agrees = agrees && are_alike_sides(sides[axis], motion.sides[axis]);
  if (size_.is_overturned_by(agrees, weight, most_lead)) {
    size_weight_ = 0;
  } else if (!agrees) {
    return;
  }
  size_weight_ = std::min(size_weight_ + weight, most_weight);
  for (int axis = 0; axis < 3; ++axis) {
    motion.sides[axis] += (sides[axis] - motion.sides[axis]) * (weight / size_weight_);
  }
}

void DetectionModel::correct_position(const Detection& detection, Motion& motion,
                                      const BoxFilterOptions& options) {
  const Offset offset = offset_of(detection, motion, options);
  const Box<double>& box = detection.box;
  const double z_noise = centre_noise(detection, box.dz, options);
  const bool agrees = motion.admits(offset);
  if (place_.is_overturned_by(agrees, 1, passing_lead)) {
    motion.restart_position({box.x, box.y}, offset.noise.x);
  } else if (agrees) {
    const Vector measured = motion.ground.position + motion.to_world(offset.error);
    for (const int axis : {0, 1}) {
      motion.ground.correct(motion.direction(axis), along(axis, motion.to_local(measured)),
                            along(axis, offset.noise));
    }
  } else {
    return;
  }
  motion.correct_z(box.z - motion.z.value, z_noise);
}

}  // namespace yawbox::tracking
