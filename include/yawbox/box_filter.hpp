#pragma once

#include <cstddef>
#include <optional>

#include "yawbox/box.hpp"
#include "yawbox/observation.hpp"
#include "yawbox/pose.hpp"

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

/// Metres, seconds and radians. The defaults suit cars, cyclists and people.
struct BoxFilterOptions {
  /// Slower motion does not tell the front.
  double min_speed = 1;
  /// For fits: a longer side than this is the length, and a shorter one may be the width.
  double max_width = 2.6;
  /// For fits: the most that the centre of `Track::box` moves in one update because its size has
  /// changed or, at rest, because of a correction.
  double max_shift = 0.15;

  /// Standard deviations: of a fitted face or the centre of a detected box 1 m long, and of the
  /// object's mean accelerations over a tenth of a second.
  double position_noise = 0.08;
  double acceleration = 3;
  double yaw_acceleration = 2.5;
};

/// A symmetric 2 x 2 matrix.
struct Covariance2 {
  double xx, xy, yy;
};

enum class MotionState {
  unknown,  ///< too little has been seen to tell; it may be moving
  still,
  moving,
};

struct Track {
  /// The estimate. From fits, it is all of the object that has been seen so far, less what later
  /// frames have disproved. Its yaw is in [-pi, pi).
  Box<double> extent;
  /// The steady box: `extent`, but that after fits its faces glide to a new size.
  Box<double> box;
  Vector2<double> velocity;
  double yaw_rate;
  /// Whether the object has clearly moved the way that it points. Until then a track of fits may
  /// point backwards, and one of detections points as most of them do.
  bool knows_front;
  /// The velocity along z.
  double climb_rate;
  /// Of the position in x and y, in square metres. It leaves out what fits have not yet shown.
  Covariance2 position_covariance;
  /// In square metres per square second.
  Covariance2 velocity_covariance{};
  MotionState motion = MotionState::unknown;
};

/// The same track in another frame. Its velocity is turned, but is still that over the ground.
YAWBOX_API Track transform_track(const Track& track, const Pose& pose);

/// Follows one object in a fixed frame, through a detector's boxes or through fits. It allocates
/// nothing, and may be copied. One frame that is far off in size, place or heading is passed over.
///
/// `time` is in seconds, and must rise. An invalid box, as of a hidden object, only moves the
/// track on; there is none until a valid one has come. A track that overflows is dropped.
class YAWBOX_API BoxFilter {
 public:
  explicit BoxFilter(const BoxFilterOptions& options = {});

  /// Takes a fit: the object is at least this large, and ends at the faces that were seen. The box
  /// grows when two of three consecutive fits are that large, and shrinks only after ten or more
  /// smaller ones. Motion tells the front, so a car that reverses points backwards.
  const std::optional<Track>& update(double time, const Observation<float>& observation);
  const std::optional<Track>& update(double time, const Observation<double>& observation);

  /// Takes a detector's box: an estimate of the whole object, with a front. The faces that are
  /// turned to `sensor` count as better placed than the others. Sizes are averaged over about 20
  /// boxes. The boxes vote on the front, so a car that reverses keeps its heading.
  const std::optional<Track>& update(double time, const Box<double>& box,
                                     std::optional<Vector2<double>> sensor = std::nullopt);
  const std::optional<Track>& update(double time, const Box<double>& box, Vector2<double> sensor) {
    return update(time, box, std::optional(sensor));
  }
  template <class T>
  const std::optional<Track>& update(double time, const Box<T>& box) {
    return update(time, box_cast<double>(box));
  }
  template <class T>
  const std::optional<Track>& update(double time, const Box<T>& box, Vector2<double> sensor) {
    return update(time, box_cast<double>(box), sensor);
  }

  const std::optional<Track>& track() const { return track_; }

  /// The track as it is expected at `time`, which must not be before the last update.
  std::optional<Track> predict(double time) const;

 private:
  template <class Measurement>
  const std::optional<Track>& take(double time, const Measurement& measurement);

  static constexpr std::size_t state_bytes = 768;

  BoxFilterOptions options_;
  std::optional<double> time_;
  std::optional<Track> track_;
  alignas(double) std::byte state_[state_bytes]{};  ///< holds a filter while there is a track
};

}  // namespace yawbox
