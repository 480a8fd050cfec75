#pragma once

// The two kinds of measurement, and the filter of one object that takes either.

#include <optional>
#include <variant>

#include "core/arguments.hpp"
#include "tracking/witness.hpp"

namespace yawbox::tracking {

class DetectionModel;

/// A detector's estimate of a whole object, in the fixed frame.
struct Detection {
  using Model = DetectionModel;
  /// The share of its length and width by which its centre may be off without counting as error.
  static constexpr double play = 0.25;

  Box<double> box;
  std::optional<Vector> sensor;
  /// 1 for the detector's best boxes, and down to 0 for those that it never finds again.
  double reliability = 1;
};

/// If they are not, one of them is the side of something else.
inline bool are_alike_sides(double a, double b) {
  constexpr double most_ratio = 1.5;
  constexpr double slack = 0.3;
  return std::max(a, b) <= most_ratio * std::min(a, b) + slack;
}

/// What it counts for in a mean: 1 for the best.
double weight_of(const Detection& detection);
/// Of the centre, along a side. It grows with the root of the side, as from people to cars.
double centre_noise(const Detection& detection, double side, const BoxFilterOptions& options);
double yaw_noise(const Detection& detection, const BoxFilterOptions& options);
/// A detector's boxes are of the whole object, so their filter's own doubt can be trusted.
MotionState state_of(Vector velocity, const Covariance2& doubt);

/// Corrects a `Motion` with detections: it averages their sizes, and lets them vote on the front.
class DetectionModel {
 public:
  static Motion start(const Detection& first, const BoxFilterOptions& options);
  /// Gives a motion that fits have made the size and the front of the whole object.
  static void take_over(const Detection& first, Motion& motion);
  static double noise_of(const Detection& detection, const BoxFilterOptions& options);
  static Offset offset_of(const Detection& detection, const Motion& motion,
                          const BoxFilterOptions& options);

  explicit DetectionModel(const Detection& first);

  void correct(const Detection& detection, Motion& motion, const BoxFilterOptions& options);

 private:
  /// By how much the detections that agree with an estimate outweigh the others.
  struct Majority {
    /// Whether this vote overturns the estimate. The lead is capped, so that a lasting change wins.
    bool is_overturned_by(bool agrees, double weight, double most);

    double lead;
  };

  /// Whether the vote turns the heading over.
  bool vote_on_front(bool agrees, double weight, Motion& motion);
  void correct_yaw(const Detection& detection, Motion& motion, const BoxFilterOptions& options);
  void correct_size(const Detection& detection, Motion& motion);
  void correct_position(const Detection& detection, Motion& motion,
                        const BoxFilterOptions& options);

  Majority front_, axis_, size_;
  Majority place_{0};  ///< a first box is no likelier to be in place than a second
  double size_weight_;
};

class FitModel;

/// The box around a cluster, in the fixed frame. The object is at least this large, and ends at the
/// faces that were seen.
struct Fit {
  using Model = FitModel;
  static constexpr double play = 0.5;  ///< it may be any part of the object

  Box<double> box;
  Faces seen;
  Vector sensor;
  double reliability = 1;      ///< as for a `Detection`
  const Flow* flow = nullptr;  ///< if its points are at hand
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

void check_options(const detail::Arguments& check, const BoxFilterOptions& options);

/// Refuses a time that is not finite, or too great to be in seconds.
void check_seconds(const detail::Arguments& check, double time);

inline const Flow* flow_of(const Detection& /*detection*/) { return nullptr; }
inline const Flow* flow_of(const Fit& fit) { return fit.flow; }

inline bool is_valid(const Detection& detection) { return geometry::is_valid(detection.box); }
inline bool is_valid(const Fit& fit) {
  return geometry::is_valid(fit.box) && fitting::is_finite(fit.sensor);
}

template <class T>
Fit fit_of(const Observation<T>& observation) {
  return {box_cast<double>(observation.body), observation.seen, observation.sensor};
}

/// One object's motion, and the model of whatever measured it last. Measurements must be valid.
class Filter {
 public:
  Filter(const Detection& first, const BoxFilterOptions& options)
      : motion_(DetectionModel::start(first, options)),
        model_(DetectionModel(first)),
        witness_(first.box) {}
  Filter(const Fit& first, const BoxFilterOptions& options)
      : motion_(FitModel::start(first, options)),
        model_(FitModel(motion_, /*is_whole=*/false)),
        witness_(first.box) {
    if (first.flow != nullptr) steer(*first.flow);
  }

  void predict(double elapsed, const BoxFilterOptions& options) {
    motion_.predict(elapsed, options);
    witness_.wait(elapsed);
  }
  void correct(const Detection& detection, const BoxFilterOptions& options);
  void correct(const Fit& fit, const BoxFilterOptions& options);

  /// Before a correction: takes the object to have come here at this velocity, however fast that
  /// is.
  template <class Measurement>
  void leap(const Measurement& measurement, Vector velocity, const BoxFilterOptions& options) {
    PlanarTrend& ground = motion_.ground;
    const Offset offset = Measurement::Model::offset_of(measurement, motion_, options);
    ground.position = ground.position + motion_.to_world(offset.error);
    ground.velocity = velocity;
  }

  const Motion& motion() const { return motion_; }
  Track track() const;
  /// The same, but from fits it stands where it was last seen, unless it is known to move.
  Track proven_track() const;

  /// A wild box or time can overflow the state, which would then be NaN for ever.
  bool has_overflowed() const;

 private:
  void follow_points(const Fit& fit, const BoxFilterOptions& options);
  void steer(const Flow& flow);
  MotionState state() const;

  Motion motion_;
  std::variant<DetectionModel, FitModel> model_;
  Witness witness_;
  /// What points have shown, if they are at hand.
  std::optional<MotionState> flow_state_;
};

}  // namespace yawbox::tracking
