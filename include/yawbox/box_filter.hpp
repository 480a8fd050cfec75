#pragma once

#include <optional>

#include "yawbox/box.hpp"
#include "yawbox/observation.hpp"

namespace yawbox {

enum class Turns {
  half,
  quarter,  ///< exchanges dx and dy where needed
};

/// The same solid, described with the yaw nearest to `reference`; that yaw is not wrapped. An
/// invalid box, or a reference that is not finite, leaves the box as it is.
YAWBOX_API Box<float> align_heading(const Box<float>& box, double reference,
                                    Turns turns = Turns::half);
YAWBOX_API Box<double> align_heading(const Box<double>& box, double reference,
                                     Turns turns = Turns::half);

/// Metres, seconds and radians. The defaults suit road vehicles.
struct BoxFilterOptions {
  /// Above this speed the direction of motion tells the front.
  double min_speed = 1.5;
  /// Until then a longer side than this is taken for the length, and a shorter one may be the
  /// width.
  double max_width = 2.6;
  /// The most that the centre of `Track::box` moves in one update because its size has changed.
  double max_shift = 0.15;

  /// Standard deviations: of a fitted face's position, and of the object's accelerations.
  double position_noise = 0.08;
  double acceleration = 4;
  double yaw_acceleration = 2.5;
};

struct Track {
  /// All of the object that has been seen so far, less what later frames have disproved. Its yaw is
  /// in [-pi, pi).
  Box<double> extent;
  /// The steady box: `extent`, but that its faces glide to a new size.
  Box<double> box;
  Vector2<double> velocity;
  double yaw_rate;
  /// Whether motion has told the front from the back. Until then the yaw may point backwards.
  bool knows_front;
};

/// Follows one object through fits in a fixed frame. It allocates nothing.
///
/// After five updates the heading turns over only if the object is then seen to move another way.
/// One frame that is far off in size, place or heading is passed over.
class YAWBOX_API BoxFilter {
 public:
  explicit BoxFilter(const BoxFilterOptions& options = {});

  /// `time` must rise from call to call. An invalid box, as of a hidden object, only moves the
  /// track on; there is none until a valid one has come. A track that overflows is dropped.
  const std::optional<Track>& update(double time, const Observation<float>& observation);
  const std::optional<Track>& update(double time, const Observation<double>& observation);
  /// For a fit without its points. Each face turned to the sensor then counts as seen, so that
  /// stray points and occlusion disturb it more.
  const std::optional<Track>& update(double time, const Box<double>& box, Vector2<double> sensor);
  template <class T>
  const std::optional<Track>& update(double time, const Box<T>& box, Vector2<double> sensor) {
    return update(time, box_cast<double>(box), sensor);
  }

  const std::optional<Track>& track() const { return track_; }

 private:
  /// The uncertainty of a value and its rate of change, as a Kalman filter keeps it.
  struct Covariance {
    void predict(double elapsed, double acceleration);
    bool admits(double innovation, double noise) const;
    /// Returns the gains for the value and the rate.
    Vector2<double> correct(double noise);

    double value, mixed, rate;
  };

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

  /// What is known along the length or the width.
  struct Axis {
    Covariance covariance;
    /// How far the steady box's low and high face are inside those of the extent; negative if
    /// outside.
    double lag[2];
  };
  struct Fit;

  const std::optional<Track>& take(double time, const Box<double>& box, const Faces& seen,
                                   Vector2<double> sensor);
  Fit fit_of(const Box<double>& box, const Faces& seen, Vector2<double> sensor) const;
  void start(const Fit& fit);
  void predict(double elapsed);
  void correct(const Fit& fit);
  void follow_axis(int axis, const Fit& fit);
  void orient(Vector2<double> sensor);
  void turn(int quarters);
  void publish(const Box<double>& last, double elapsed);

  BoxFilterOptions options_;
  std::optional<Track> track_;
  std::optional<double> time_;
  Axis axes_[2] = {};
  Covariance yaw_covariance_{};
  Side sides_[3] = {};
  int updates_ = 0;                      ///< stops counting once the track has settled
  std::optional<double> rejected_turn_;  ///< of the last fit, if that was passed over
  int moving_quarters_ = 0;  ///< from the heading to the motion, in the last `moving_updates_`
  int moving_updates_ = 0;
};

}  // namespace yawbox
