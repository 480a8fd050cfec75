#pragma once

// The sensor's own motion from one scan to the next: x, y and yaw from what stands, and the rest
// from the ground.

#include <optional>

#include "tracking/history.hpp"

namespace yawbox::tracking {

/// A motion that is small in roll and pitch. Unlike a matrix it cannot drift from being rigid.
struct Step {
  static Step of(const Pose& pose);
  Pose pose() const { return {shift.x, shift.y, z, roll, pitch, yaw}; }
  Step scaled(double factor) const {
    return {factor * shift, factor * z, factor * roll, factor * pitch, wrap(factor * yaw)};
  }
  static double wrap(double angle) { return fitting::wrapped(angle, 2 * pi); }

  Vector shift{0, 0};
  double z = 0, roll = 0, pitch = 0, yaw = 0;
};

class Odometry {
 public:
  struct Result {
    Step step;  ///< from the frame of the new scan to that of the last
    /// Otherwise the step is a guess.
    bool is_known;
  };

  /// `rise` is by how much the sensor is higher above the floor than it was.
  Result follow(const Snapshot& now, const History& history, double rise,
                const std::optional<Step>& given, Workspace& workspace);
  static std::int64_t scratch_bytes();

 private:
  const Snapshot* find_anchor(const History& history);

  /// In each second, by the last step that was known.
  std::optional<Step> pace_;
  double pace_time_ = 0;
  /// How well the last step fitted its scans, if it was known.
  std::optional<double> agreement_;
  std::optional<double> anchor_time_;
};

}  // namespace yawbox::tracking
