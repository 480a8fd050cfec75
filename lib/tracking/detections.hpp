#pragma once

#include <optional>

#include "tracking/motion.hpp"

namespace yawbox::tracking {

class DetectionModel;

/// A detector's estimate of a whole object, in the fixed frame.
struct Detection {
  using Model = DetectionModel;

  Box<double> box;
  std::optional<Vector> sensor;
  /// 1 for the detector's best boxes, and down to 0 for those that it never finds again.
  double reliability = 1;
};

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

}  // namespace yawbox::tracking
