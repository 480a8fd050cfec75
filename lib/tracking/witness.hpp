#pragma once

#include "tracking/motion.hpp"

namespace yawbox::tracking {

/// Tells from fits alone whether an object moves. The outline of a hedge changes too, and gives its
/// filter any speed, but neither a steady one nor one that takes each fit to the next.
class Witness {
 public:
  explicit Witness(const Box<double>& first) : place_{first.x, first.y} {}

  MotionState state() const { return state_; }

  void wait(double elapsed) { waited_ += elapsed; }
  /// Takes a fit, and the velocity that the filter has after it.
  void see(const Box<double>& fit, Vector velocity);

 private:
  Vector place_;
  Vector velocity_{0, 0};
  double waited_ = 0;
  /// Above 0 for motion, and below 0 for rest.
  int evidence_ = 0;
  MotionState state_ = MotionState::unknown;
};

}  // namespace yawbox::tracking
