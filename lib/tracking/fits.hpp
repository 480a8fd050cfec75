#pragma once

#include <optional>

#include "tracking/motion.hpp"

namespace yawbox::tracking {

class FitModel;

/// The box around a cluster, in the fixed frame. The object is at least this large, and ends at the
/// faces that were seen.
struct Fit {
  using Model = FitModel;

  Box<double> box;
  Faces seen;
  Vector sensor;
  double reliability = 1;  ///< as for a `Detection`
};

/// Corrects a `Motion` with fits. Its box is all that has been seen so far, and each fit is asked
/// how that box must move: as far as a seen face has moved, or else no more than it takes to cover
/// the fit. What still sticks out is growth, which moves the centre but is not motion.
class FitModel {
 public:
  static Motion start(const Fit& first, const BoxFilterOptions& options);
  static double noise_of(const Fit& fit, const BoxFilterOptions& options);
  static Offset offset_of(const Fit& fit, const Motion& motion, const BoxFilterOptions& options);

  /// `is_whole` says that the motion's sides are a detector's, and need no second fit to count.
  FitModel(const Motion& motion, bool is_whole);

  void correct(const Fit& fit, Motion& motion, const BoxFilterOptions& options);

  /// The box whose faces glide to those of `motion`.
  Box<double> steady_box(const Motion& motion) const;

 private:
  struct Aligned;

  /// The greatest size that two of three fits in a row have reached. It is given up, as that of a
  /// merged cluster must be, once far more fits have fallen short of it than reached it.
  struct Side {
    /// Returns the size.
    double update(double measured, bool should_show_whole, double tolerance);

    double recent[2];  ///< the two fits before the present one
    double size = 0;
    /// The fits that have reached the size since it was about `supported_size`.
    double support = 0, supported_size = 0;
    /// The fits that have fallen short since the last of those, and the greatest of them.
    double doubts = 0, rival = 0;
  };

  bool passes_over(const Aligned& fit, Motion& motion);
  void follow_axis(int axis, const Aligned& fit, Motion& motion, const BoxFilterOptions& options);
  void follow_height(const Aligned& fit, Motion& motion, const BoxFilterOptions& options);
  void orient(Vector sensor, Motion& motion, const BoxFilterOptions& options);
  void turn(int quarters, Motion& motion);
  Vector centre_lag() const;
  void glide(double max_shift);

  Side sides_[3] = {};
  /// By axis, how far the steady box's low and high face are inside those of the motion's; negative
  /// if outside.
  double lags_[2][2] = {};
  int corrections_ = 0;  ///< stops counting once the track has settled
  bool is_moving_ = false;
  std::optional<double> rejected_turn_;  ///< of the last fit, if that was passed over
};

}  // namespace yawbox::tracking
