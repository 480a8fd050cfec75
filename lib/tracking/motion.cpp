#include "tracking/motion.hpp"

#include <utility>

namespace yawbox::tracking {
namespace {

/// Standard deviations of what a new track knows nothing about. The gate then admits 50 m/s, and
/// what is faster needs `Filter::leap`.
constexpr double any_speed = 12.5;
constexpr double any_climb_rate = 0.5;
constexpr double any_yaw_rate = 0.3;

/// Roads rise and fall gently: the vertical acceleration is this share of the level one.
constexpr double vertical_share = 0.1;
/// A pose's pitch errs from frame to frame, which lifts distant boxes. In metres over a second.
constexpr double height_wander = 0.05;

}  // namespace

Motion::Motion(const Box<double>& box, double noise, double yaw_noise)
    : ground({box.x, box.y}, noise, any_speed),
      z(box.z, noise, any_climb_rate),
      sides{box.dx, box.dy, box.dz},
      yaw_(box.yaw, yaw_noise, any_yaw_rate) {
  face_yaw();
}

void Motion::face_yaw() {
  if (std::abs(yaw_.value) >= pi) yaw_.value = fitting::wrapped(yaw_.value, 2 * pi);
  heading_ = geometry::sincos(yaw_.value);
}

void Motion::predict(double elapsed, const BoxFilterOptions& options) {
  // Few things turn on the spot, so the yaw is agile only from a run on.
  constexpr double agile_speed = 3;
  constexpr double least_agility = 0.1;
  const double agility =
      geometry::clamp(length_of(ground.velocity) / agile_speed, least_agility, 1.0);

  // A vehicle's velocity turns with it. A small box's yaw is too rough for that.
  Vector mean_velocity = ground.velocity;
  if (yaw_.rate != 0 && sides[0] > options.max_width) {
    const geometry::Rotation<double> half_way = geometry::sincos(yaw_.rate * elapsed / 2);
    mean_velocity = geometry::rotate(ground.velocity, half_way);
    ground.velocity = geometry::rotate(mean_velocity, half_way);
  }
  ground.position = ground.position + elapsed * mean_velocity;
  ground.spread(elapsed, options.acceleration);
  z.predict(elapsed, vertical_share * options.acceleration);
  z.variance += square(height_wander) * elapsed;
  yaw_.predict(elapsed, agility * options.yaw_acceleration);
  if (yaw_.rate != 0) face_yaw();
  uncorrected_time_ += elapsed;
}

void Motion::correct_yaw(double error, double noise) {
  yaw_.correct(error, noise);
  face_yaw();
}

void Motion::correct_z(double error, double noise) {
  const bool is_off = !z.admits(error, noise);
  if (!is_off) {
    z.correct(error, noise);
  } else if (was_z_off_) {
    z = Trend(z.value + error, noise, any_climb_rate);
  }
  was_z_off_ = is_off;
}

void Motion::restart_yaw(double yaw, double noise) {
  yaw_ = Trend(yaw, noise, any_yaw_rate);
  face_yaw();
}

void Motion::restart_position(Vector position, double noise) {
  const Vector velocity = ground.velocity;
  ground = PlanarTrend(position, noise, any_speed);
  ground.velocity = velocity;
}

void Motion::turn(int quarters) {
  if (quarters % 2 != 0) std::swap(sides[0], sides[1]);
  course_.quarters = (course_.quarters + 4 - quarters) % 4;
  yaw_.value += quarters * fitting::quarter_turn;
  face_yaw();
}

Covariance2 Motion::covariance_of(const Offset& offset) const {
  const Vector along_length = ground.covariance * direction(0);
  return {dot(direction(0), along_length) + square(offset.noise.x), dot(direction(1), along_length),
          variance_along(direction(1), ground.covariance) + square(offset.noise.y)};
}

std::optional<int> Motion::watch_course(double min_speed) {
  // A box that settles or jumps also seems to move, but neither for long nor far.
  constexpr double significant_sigmas = 2;
  constexpr int least_corrections = 3;
  constexpr double least_distance = 1;

  const Vector velocity{dot(ground.velocity, direction(0)), dot(ground.velocity, direction(1))};
  const int axis = std::abs(velocity.x) >= std::abs(velocity.y) ? 0 : 1;
  const double speed = std::abs(fitting::along(axis, velocity));
  const int quarters = axis + (fitting::along(axis, velocity) < 0 ? 2 : 0);
  const double variance = variance_along(direction(axis), ground.velocity_covariance);
  const bool is_significant = square(speed / significant_sigmas) > variance;
  const double elapsed = std::exchange(uncorrected_time_, 0);
  if (speed <= min_speed || quarters != course_.quarters) course_ = {quarters};
  if (speed <= min_speed) return std::nullopt;

  course_.corrections = is_significant ? std::min(course_.corrections + 1, least_corrections) : 0;
  course_.distance += speed * elapsed;
  if (course_.corrections < least_corrections || course_.distance < least_distance) {
    return std::nullopt;
  }
  return quarters;
}

}  // namespace yawbox::tracking
