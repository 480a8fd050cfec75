#include "tracking/witness.hpp"

#include "scan/cuts.hpp"

namespace yawbox::tracking {

void Witness::see(const Box<double>& fit, Vector velocity) {
  constexpr double least_wait = 0.07;  // seconds; in less, a walk is lost in the noise
  constexpr double least_speed = 0.8;
  // It takes ten steady fits, or three that are also just where they were expected.
  constexpr int proof = 10;
  constexpr int strong = 4;
  constexpr int proof_of_rest = 4;
  if (waited_ < least_wait) return;
  const double speed = length_of(velocity);
  const double way = speed * waited_;
  const Vector place{fit.x, fit.y};
  const double miss = length_of(place - place_ - waited_ * velocity);
  const bool is_steady = length_of(velocity - velocity_) < 0.3 + 0.15 * speed;
  place_ = place;
  velocity_ = velocity;
  waited_ = 0;

  if (speed < least_speed) {
    evidence_ = std::max(std::min(evidence_, 0) - 1, -proof_of_rest);
  } else if (!is_steady) {
    evidence_ = state_ == MotionState::moving ? evidence_ - strong : 0;
  } else {
    // Beams' arcs on a bank, and the parts of a wall that come into view, travel with the sensor.
    const bool may_be_traffic = fit.dz > 0.7 && std::min(fit.dx, fit.dy) < scan::widest_vehicle;
    const bool is_exact = miss < std::min(0.15, 0.5 * way);
    const int gain = is_exact ? strong : static_cast<int>(may_be_traffic);
    evidence_ = std::min(std::max(evidence_, 0) + gain, proof);
  }
  if (evidence_ == proof) {
    state_ = MotionState::moving;
  } else if (evidence_ == -proof_of_rest) {
    state_ = MotionState::still;
  } else if (state_ == MotionState::moving ? evidence_ <= 0 : evidence_ >= 0) {
    state_ = MotionState::unknown;
  }
}

}  // namespace yawbox::tracking
