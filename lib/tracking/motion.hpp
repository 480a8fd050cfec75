#pragma once

// Kalman filters of constant velocity. The acceleration is white noise, so that two short
// predictions give what one long one does, and uneven frames need no care.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "fitting/boxes.hpp"
#include "yawbox/box_filter.hpp"

namespace yawbox::tracking {

using fitting::square;
using Vector = Vector2<double>;

inline double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y; }
inline Vector operator*(double factor, Vector v) { return {factor * v.x, factor * v.y}; }
inline double length_of(Vector v) { return std::sqrt(dot(v, v)); }

inline Vector operator*(const Covariance2& c, Vector v) {
  return {c.xx * v.x + c.xy * v.y, c.xy * v.x + c.yy * v.y};
}
inline double variance_along(Vector direction, const Covariance2& c) {
  return dot(direction, c * direction);
}

/// In the frame whose axes are these.
inline Covariance2 seen_along(Vector x, Vector y, const Covariance2& c) {
  return {variance_along(x, c), dot(x, c * y), variance_along(y, c)};
}

/// Beyond this many standard deviations, a measurement is an outlier.
inline constexpr double gate_sigmas = 4;

inline bool is_within_gate(double error, double variance) {
  return square(error) <= square(gate_sigmas) * variance;
}

/// What an unknown acceleration adds to the variances of a value and its rate.
struct Drift {
  Drift(double elapsed, double acceleration)
      : rate(square(acceleration) * acceleration_time * elapsed),
        mixed(rate * elapsed / 2),
        value(rate * square(elapsed) / 3) {}

  /// The options give accelerations as means over this many seconds.
  static constexpr double acceleration_time = 0.1;

  double rate, mixed, value;
};

/// One number and its rate of change.
struct Trend {
  Trend(double first, double noise, double rate_noise)
      : value(first), variance(square(noise)), rate_variance(square(rate_noise)) {}

  void predict(double elapsed, double acceleration) {
    const Drift drift(elapsed, acceleration);
    value += elapsed * rate;
    variance += elapsed * (2 * mixed + elapsed * rate_variance) + drift.value;
    mixed += elapsed * rate_variance + drift.mixed;
    rate_variance += drift.rate;
  }

  bool admits(double error, double noise) const {
    return is_within_gate(error, variance + square(noise));
  }

  /// `error` is the measurement less `value`.
  void correct(double error, double noise) {
    const double share = 1 / (variance + square(noise));
    value += variance * share * error;
    rate += mixed * share * error;
    rate_variance = std::max(rate_variance - square(mixed) * share, 0.0);
    mixed *= square(noise) * share;
    variance *= square(noise) * share;
  }

  double value;
  double rate = 0;
  double variance;
  double mixed = 0;
  double rate_variance;
};

/// A position and a velocity in the plane, which are measured along one direction at a time.
struct PlanarTrend {
  PlanarTrend(Vector first, double noise, double speed_noise)
      : position(first),
        covariance{square(noise), 0, square(noise)},
        velocity_covariance{square(speed_noise), 0, square(speed_noise)} {}

  /// Only the uncertainty: the caller moves the position.
  void spread(double elapsed, double acceleration) {
    const Drift drift(elapsed, acceleration);
    const Covariance2& v = velocity_covariance;
    covariance.xx += elapsed * (2 * with_vx.x + elapsed * v.xx) + drift.value;
    covariance.xy += elapsed * (with_vx.y + with_vy.x + elapsed * v.xy);
    covariance.yy += elapsed * (2 * with_vy.y + elapsed * v.yy) + drift.value;
    with_vx = with_vx + Vector{elapsed * v.xx + drift.mixed, elapsed * v.xy};
    with_vy = with_vy + Vector{elapsed * v.xy, elapsed * v.yy + drift.mixed};
    velocity_covariance.xx += drift.rate;
    velocity_covariance.yy += drift.rate;
  }

  bool admits(Vector direction, double error, double noise) const {
    return is_within_gate(error, variance_along(direction, covariance) + square(noise));
  }

  /// `error` is the measurement less `position`, along a direction of length 1.
  void correct(Vector direction, double error, double noise) {
    const Vector p = covariance * direction;
    const Vector v{dot(with_vx, direction), dot(with_vy, direction)};
    const double share = 1 / (dot(direction, p) + square(noise));
    position = position + share * error * p;
    velocity = velocity + share * error * v;
    with_vx = with_vx - share * v.x * p;
    with_vy = with_vy - share * v.y * p;
    const auto less = [share](const Covariance2& c, Vector u) {
      return Covariance2{c.xx - share * u.x * u.x, c.xy - share * u.x * u.y,
                         c.yy - share * u.y * u.y};
    };
    covariance = less(covariance, p);
    velocity_covariance = less(velocity_covariance, v);
  }

  Vector position;
  Vector velocity{0, 0};
  Covariance2 covariance;
  /// The covariances of the position with each part of the velocity.
  Vector with_vx{0, 0}, with_vy{0, 0};
  Covariance2 velocity_covariance;
};

/// The track that a cluster's points continue. Of several claims to one, the strongest wins.
struct Claim {
  bool is_weaker_than(const Claim& other) const {
    return std::pair(is_proven, points) < std::pair(other.is_proven, other.points);
  }

  std::int64_t track = -1;
  bool is_proven = false;  ///< by free space, in this scan
  double points = 0;
};

/// What the points of successive scans have shown of a cluster's motion over the ground.
struct Flow {
  static constexpr double most_evidence = 4;

  Vector velocity() const { return pace.position; }
  bool is_moving() const { return state == MotionState::moving; }

  /// A trend of the velocity: its rate is the acceleration.
  PlanarTrend pace{{0, 0}, 0, 0};
  double turn_rate = 0;
  /// That it moves. It takes 1 to become `moving`, and one scan gives at most 2.
  double evidence = 0;
  MotionState state = MotionState::unknown;
  /// What has moved is not `still` for so many more seconds.
  double suspect_for = 0;
  Claim claim{};
};

/// How far a measurement lies from a track, along the track's length and width.
struct Offset {
  Vector error;
  Vector noise;
};

/// From 0 to 3: the quarter turns nearest to `angle`.
inline int quarters_in(double angle) {
  return static_cast<int>(std::lround(fitting::wrapped(angle, 2 * pi) / fitting::quarter_turn) & 3);
}

/// Each end of a box is off by about `noise`, and so its yaw by this.
inline double yaw_noise_of(double length, double noise) {
  return 2 * noise / std::max(length, 2 * noise);
}

/// A moving box: the state that both kinds of measurement correct. Axis 0 is its length, and axis 1
/// its width.
class Motion {
 public:
  Motion(const Box<double>& box, double noise, double yaw_noise);

  Box<double> box() const {
    return {ground.position.x, ground.position.y, z.value,   sides[0],
            sides[1],          sides[2],          yaw_.value};
  }
  Vector direction(int axis) const {
    return axis == 0 ? Vector{heading_.cos, heading_.sin} : Vector{-heading_.sin, heading_.cos};
  }
  /// A place, from the centre and along the axes.
  Vector to_local(Vector place) const {
    const Vector way = place - ground.position;
    return {dot(way, direction(0)), dot(way, direction(1))};
  }
  /// The reverse, for a way.
  Vector to_world(Vector way) const { return way.x * direction(0) + way.y * direction(1); }
  const Trend& yaw() const { return yaw_; }
  double uncorrected_time() const { return uncorrected_time_; }

  void predict(double elapsed, const BoxFilterOptions& options);

  void correct_yaw(double error, double noise);
  /// One height that is far off is passed over, and a second is taken as it is.
  void correct_z(double error, double noise);
  /// These take a value as it is, without reading the jump as a rate.
  void restart_yaw(double yaw, double noise);
  void restart_position(Vector position, double noise);

  /// Describes the same state with the yaw some quarter turns on.
  void turn(int quarters);

  bool admits(const Offset& offset) const {
    return ground.admits(direction(0), offset.error.x, offset.noise.x) &&
           ground.admits(direction(1), offset.error.y, offset.noise.y);
  }
  /// The covariance of an offset's error, along the axes.
  Covariance2 covariance_of(const Offset& offset) const;

  /// Call after each correction. Once the object has clearly moved, it gives the quarter turns from
  /// the heading to the motion.
  std::optional<int> watch_course(double min_speed);

  PlanarTrend ground;
  Trend z;
  std::array<double, 3> sides;
  bool knows_front = false;

 private:
  void face_yaw();

  Trend yaw_;
  geometry::Rotation<double> heading_{};

  /// A run of corrections that all left a velocity along one half axis.
  struct Course {
    int quarters = 0;
    int corrections = 0;  ///< the last ones, in which it was significant
    double distance = 0;
  } course_;
  double uncorrected_time_ = 0;
  bool was_z_off_ = false;
};

}  // namespace yawbox::tracking
