#pragma once

#include <array>
#include <optional>

#include "tracking/kalman.hpp"

namespace yawbox::tracking {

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
