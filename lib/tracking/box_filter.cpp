// The filter keeps a box of the size seen so far, and asks of each fit how that box must move: by
// as much as a seen face has moved, or else by no more than it takes to cover the fit. What still
// sticks out is growth, which moves the centre but is not motion.

#include "yawbox/box_filter.hpp"

#include <algorithm>

#include "fitting/boxes.hpp"
#include "yawbox/geometry/elementary.hpp"

namespace yawbox {
namespace {

using namespace fitting;

/// The updates in which the heading may still turn over freely.
constexpr int settling_updates = 5;
/// Standard deviations of what a new track knows nothing about.
constexpr double any_speed = 20;
constexpr double any_yaw_rate = 0.5;
/// The tangent of 15 degrees. A face that is nearer to edge-on returns too few points to be whole.
constexpr double least_incidence = 0.27;

double length_of(Vector2<double> v) { return std::sqrt(square(v.x) + square(v.y)); }

/// The share of `way` that is left after going at most `step` along it.
double share_left(Vector2<double> way, double step) {
  const double length = length_of(way);
  return length > step ? 1 - step / length : 0;
}

/// From 0 to 3: the quarter turns nearest to `angle`.
int quarters_in(double angle) {
  return static_cast<int>(std::lround(wrapped(angle, 2 * pi) / quarter_turn) + 4) % 4;
}

/// Sizes that differ by less are the same size.
double size_tolerance(const BoxFilterOptions& options) { return 4 * options.position_noise; }

double& side_of(Box<double>& box, int axis) { return axis == 0 ? box.dx : box.dy; }

Vector2<double> on_axis(const Frame& frame, int axis, double length) {
  return geometry::rotate<double>({axis == 0 ? length : 0, axis == 0 ? 0 : length}, frame.rotation);
}

void move(Box<double>& box, Vector2<double> offset) {
  box.x += offset.x;
  box.y += offset.y;
}

}  // namespace

/// A measurement, described with the yaw nearest to the track's.
struct BoxFilter::Fit {
  /// How far the low and the high face lie from those of `extent`.
  Vector2<double> offsets(int axis, const Box<double>& extent) const {
    const double centre = along(axis, Frame(extent).to_local({box.x, box.y}));
    const double excess = along(axis, {box.dx - extent.dx, box.dy - extent.dy}) / 2;
    return {centre - excess, centre + excess};
  }

  /// The least move after which one of the two boxes covers the other.
  double least_move(int axis, const Box<double>& extent) const {
    const auto [low, high] = offsets(axis, extent);
    return median(low, high, 0);
  }

  /// Whether a face that runs along the axis is turned well towards the sensor.
  bool spans(int axis) const {
    const double before_face =
        std::abs(along(1 - axis, sight)) - along(1 - axis, {box.dx, box.dy}) / 2;
    return before_face > least_incidence * std::abs(along(axis, sight));
  }

  Box<double> box;
  bool seen[2][2];        ///< by axis, the low and the high face
  Vector2<double> sight;  ///< the sensor, in the box's frame
  double noise;
  double yaw_noise;
};

BoxFilter::BoxFilter(const BoxFilterOptions& options) : options_(options) {
  const detail::Arguments check("BoxFilter");
  check_positive(check, "min_speed", options.min_speed);
  check_positive(check, "max_width", options.max_width);
  check_positive(check, "max_shift", options.max_shift);
  check_positive(check, "position_noise", options.position_noise);
  check_positive(check, "acceleration", options.acceleration);
  check_positive(check, "yaw_acceleration", options.yaw_acceleration);
}

const std::optional<Track>& BoxFilter::update(double time, const Observation<float>& observation) {
  return take(time, box_cast<double>(observation.body), observation.seen, observation.sensor);
}
const std::optional<Track>& BoxFilter::update(double time, const Observation<double>& observation) {
  return take(time, observation.body, observation.seen, observation.sensor);
}
const std::optional<Track>& BoxFilter::update(double time, const Box<double>& box,
                                              Vector2<double> sensor) {
  return take(time, box, faces_towards(box, sensor), sensor);
}

const std::optional<Track>& BoxFilter::take(double time, const Box<double>& box, const Faces& seen,
                                            Vector2<double> sensor) {
  const detail::Arguments check("BoxFilter::update");
  check.finite("time", time);
  const double elapsed = time - time_.value_or(time);
  if (time_) check.require(elapsed > 0, "the time since the last update", "above 0", elapsed);
  time_ = time;

  const std::optional<Track> last = track_;
  if (track_) predict(elapsed);
  if (geometry::is_valid(box) && is_finite(sensor)) {
    const Fit fit = fit_of(box, seen, sensor);
    track_ ? correct(fit) : start(fit);
    orient(sensor);
  }
  if (track_) publish(last.value_or(*track_).box, elapsed);
  // A wild fit or time can overflow the state, which would then be NaN for ever.
  if (track_ && !geometry::is_valid(track_->box)) {
    *this = BoxFilter(options_);
    time_ = time;
  }
  return track_;
}

BoxFilter::Fit BoxFilter::fit_of(const Box<double>& box, const Faces& seen,
                                 Vector2<double> sensor) const {
  const Box<double> known = track_ ? track_->extent : box;
  const Box<double> turned = align_heading(box, known.yaw, Turns::quarter);
  const bool around[] = {seen.front, seen.left, seen.rear, seen.right};
  const int quarters = quarters_in(turned.yaw - box.yaw);
  const auto is_seen = [&](int face) { return around[(face + quarters) % 4]; };

  // A cluster with no flat face is vague, and a fragment's heading more so.
  const bool has_face = seen.front || seen.rear || seen.left || seen.right;
  const double noise = options_.position_noise * (has_face ? 1 : 3);
  const double length = std::max({box.dx, box.dy, noise});
  const double whole = std::max({known.dx, known.dy, length});
  return {turned,
          {{is_seen(2), is_seen(0)}, {is_seen(3), is_seen(1)}},
          Frame(turned).to_local(sensor),
          noise,
          noise * whole / square(length)};
}

void BoxFilter::start(const Fit& fit) {
  track_ = Track{fit.box, fit.box, {0, 0}, 0, false};
  for (Axis& axis : axes_) axis = {{square(fit.noise), 0, square(any_speed)}, {0, 0}};
  yaw_covariance_ = {square(fit.yaw_noise), 0, square(any_yaw_rate)};
  const double sides[] = {fit.box.dx, fit.box.dy, fit.box.dz};
  for (int axis = 0; axis < 3; ++axis) sides_[axis] = {{sides[axis], 0}};
  updates_ = 1;
}

void BoxFilter::predict(double elapsed) {
  Track& track = *track_;
  // A vehicle's velocity turns with it.
  const double turned = track.yaw_rate * elapsed;
  const geometry::Rotation<double> half_way = geometry::sincos(turned / 2);
  const Vector2<double> mean = geometry::rotate(track.velocity, half_way);
  move(track.extent, {mean.x * elapsed, mean.y * elapsed});
  track.velocity = geometry::rotate(mean, half_way);
  track.extent.yaw += turned;
  for (Axis& axis : axes_) axis.covariance.predict(elapsed, options_.acceleration);
  // Few things turn on the spot.
  const double agility =
      geometry::clamp(length_of(track.velocity) / (2 * options_.min_speed), 0.1, 1.0);
  yaw_covariance_.predict(elapsed, agility * options_.yaw_acceleration);
}

void BoxFilter::correct(const Fit& fit) {
  Track& track = *track_;
  Box<double>& extent = track.extent;
  const double yaw_error = fit.box.yaw - extent.yaw;
  const bool is_turned = !yaw_covariance_.admits(yaw_error, fit.yaw_noise);
  const auto is_off = [&](int axis) {
    return !axes_[axis].covariance.admits(fit.least_move(axis, extent), fit.noise);
  };
  if (is_turned || is_off(0) || is_off(1)) {
    // A second such frame shows that the track is wrong, unless it turns the other way.
    const std::optional<double> before = std::exchange(rejected_turn_, is_turned ? yaw_error : 0);
    if (!before || *before * *rejected_turn_ < 0) return;
    // Take the fit as it is, without reading the jump as a rate.
    constexpr double lost = 1e3;
    if (is_turned) yaw_covariance_ = {lost, 0, square(any_yaw_rate)};
    for (const int axis : {0, 1}) {
      if (is_off(axis)) axes_[axis].covariance = {lost, 0, square(any_speed)};
    }
  }
  rejected_turn_.reset();

  const Vector2<double> gains = yaw_covariance_.correct(fit.yaw_noise);
  extent.yaw += gains.x * yaw_error;
  track.yaw_rate += gains.y * yaw_error;
  for (const int axis : {0, 1}) follow_axis(axis, fit);

  // The height follows the least move too, half way at a time.
  const double height = sides_[2].update(fit.box.dz, true, size_tolerance(options_));
  const double slack = std::abs(height - fit.box.dz) / 2;
  const double rise = fit.box.z - extent.z;
  extent.z += median(rise - slack, rise + slack, 0) / 2;
  extent.dz = height;
  updates_ = std::min(updates_ + 1, settling_updates + 1);
}

void BoxFilter::follow_axis(int axis, const Fit& fit) {
  Track& track = *track_;
  Axis& state = axes_[axis];
  const Frame frame(track.extent);
  const double noise = fit.noise;
  const auto [low, high] = fit.offsets(axis, track.extent);
  const auto [is_low_seen, is_high_seen] = fit.seen[axis];

  const bool has_face = is_low_seen != is_high_seen;
  const double near = is_low_seen ? low : high;
  const double far = is_low_seen ? high : low;

  double shift = median(low, high, 0);
  bool is_measured = true;
  bool should_show_whole = fit.spans(axis);
  if (has_face && state.covariance.admits(near, noise)) {
    shift = near;
  } else if (std::abs(high - low) < 4 * noise) {
    shift = (low + high) / 2;
  } else if (has_face && state.covariance.admits(far, noise)) {
    // The seen face alone has jumped, as when a neighbour joins or leaves the cluster.
    shift = far;
    should_show_whole = true;
  } else {
    is_measured = shift != 0 || high > low;
  }
  if (is_measured) {
    const Vector2<double> gains = state.covariance.correct(noise);
    move(track.extent, on_axis(frame, axis, gains.x * shift));
    track.velocity = track.velocity + on_axis(frame, axis, gains.y * shift);
  }

  // Each face takes its share of the growth by how far the fit sticks out, or falls short, there.
  double& side = side_of(track.extent, axis);
  const double measured = along(axis, {fit.box.dx, fit.box.dy});
  const double growth =
      sides_[axis].update(measured, should_show_whole, size_tolerance(options_)) - side;
  const double high_share =
      high == low ? 0.5 : geometry::clamp((high - shift) / (high - low), 0.0, 1.0);
  side += growth;
  move(track.extent, on_axis(frame, axis, growth * (high_share - 0.5)));
  if (updates_ < settling_updates) return;
  state.lag[0] += growth * (1 - high_share);
  state.lag[1] += growth * high_share;
}

void BoxFilter::orient(Vector2<double> sensor) {
  Track& track = *track_;
  const bool is_settling = updates_ <= settling_updates;
  const Vector2<double> velocity = geometry::unrotate(track.velocity, Frame(track.extent).rotation);
  const int quarters = quarters_in(geometry::atan2(velocity.y, velocity.x));
  const double speed = std::abs(along(quarters % 2, velocity));
  const bool is_moving =
      speed > options_.min_speed && square(speed) > 4 * axes_[quarters % 2].covariance.rate;
  const int streak = quarters == moving_quarters_ ? std::min(moving_updates_, settling_updates) : 0;
  moving_updates_ = is_moving ? streak + 1 : 0;
  moving_quarters_ = quarters;

  if (moving_updates_ >= (is_settling ? 1 : settling_updates)) {
    turn(quarters);
    moving_quarters_ = 0;
    track.knows_front = true;
  } else if (is_settling) {
    track.knows_front = false;
    const double most = options_.max_width;
    if (!is_lengthwise(track.extent, sensor, most / 2, most)) turn(1);
  }
}

/// Describes the same state with the yaw some quarter turns on.
void BoxFilter::turn(int quarters) {
  for (int i = 0; i < quarters; ++i) {
    track_->extent = quarter_turned(track_->extent);
    std::swap(axes_[0], axes_[1]);
    std::swap(axes_[1].lag[0], axes_[1].lag[1]);
    std::swap(sides_[0], sides_[1]);
  }
}

void BoxFilter::publish(const Box<double>& last, double elapsed) {
  Track& track = *track_;
  Box<double>& extent = track.extent;
  extent.yaw = wrapped(extent.yaw, 2 * pi);

  // Opposite faces that catch up together leave the centre where it is.
  const auto imbalance = [](const Axis& axis) { return axis.lag[0] - axis.lag[1]; };
  const double left =
      share_left({imbalance(axes_[0]) / 2, imbalance(axes_[1]) / 2}, options_.max_shift);
  for (Axis& axis : axes_) {
    const double shared = median(axis.lag[0], axis.lag[1], 0);
    for (double& lag : axis.lag) lag = (lag - shared) * left;
  }
  track.box =
      with_limits(extent, {axes_[0].lag[0] - extent.dx / 2, axes_[1].lag[0] - extent.dy / 2,
                           extent.dx / 2 - axes_[0].lag[1], extent.dy / 2 - axes_[1].lag[1]});
  if (updates_ <= settling_updates || moving_updates_ >= settling_updates) return;

  // Until the object is known to move, its box is not thrown about by one frame's correction.
  const Vector2<double> back{last.x - track.box.x, last.y - track.box.y};
  const double held =
      share_left(back, std::max(options_.max_shift, length_of(track.velocity) * elapsed));
  move(track.box, {back.x * held, back.y * held});
}

}  // namespace yawbox
