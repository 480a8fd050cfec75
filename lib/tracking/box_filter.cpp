#include "yawbox/box_filter.hpp"

#include <new>
#include <type_traits>

#include "tracking/filter.hpp"

namespace yawbox {
namespace tracking {

void check_options(const detail::Arguments& check, const BoxFilterOptions& options) {
  fitting::check_positive(check, "min_speed", options.min_speed);
  fitting::check_positive(check, "max_width", options.max_width);
  fitting::check_positive(check, "max_shift", options.max_shift);
  fitting::check_positive(check, "position_noise", options.position_noise);
  fitting::check_positive(check, "acceleration", options.acceleration);
  fitting::check_positive(check, "yaw_acceleration", options.yaw_acceleration);
}

void check_seconds(const detail::Arguments& check, double time) {
  constexpr double latest = 1e11;  // from 1970, the year 5138 in seconds and 1973 in milliseconds
  check.finite("time", time);
  check.require(time < latest, "time", "in seconds, not in ms, us or ns", time);
}

void Filter::correct(const Detection& detection, const BoxFilterOptions& options) {
  if (!std::holds_alternative<DetectionModel>(model_)) {
    DetectionModel::take_over(detection, motion_);
    model_ = DetectionModel(detection);
  }
  std::get<DetectionModel>(model_).correct(detection, motion_, options);
}

void Filter::correct(const Fit& fit, const BoxFilterOptions& options) {
  if (!std::holds_alternative<FitModel>(model_)) model_ = FitModel(motion_, /*is_whole=*/true);
  if (fit.flow != nullptr) return follow_points(fit, options);
  std::get<FitModel>(model_).correct(fit, motion_, options);
  witness_.see(fit.box, motion_.ground.velocity);
}

/// Only what has moved is known to be one object, whose views add up. The clusters of anything else
/// join and part, so it starts anew from each fit.
void Filter::follow_points(const Fit& fit, const BoxFilterOptions& options) {
  const bool is_object =
      motion_.knows_front || (flow_state_ == MotionState::moving && fit.flow->evidence > 0);
  if (is_object) {
    steer(*fit.flow);
    constexpr double farthest = 0.5;  // metres
    const Offset offset = FitModel::offset_of(fit, motion_, options);
    const bool has_joined =
        fit.flow->evidence == 0 &&
        fit.box.dx + fit.box.dy > motion_.sides[0] + motion_.sides[1] + farthest;
    if (length_of(offset.error) < farthest && !has_joined) {
      std::get<FitModel>(model_).correct(fit, motion_, options);
      return steer(*fit.flow);
    }
  }
  const double yaw = motion_.yaw().value;
  *this = Filter(fit, options);
  motion_.turn(quarters_in(yaw - motion_.yaw().value));
  model_ = FitModel(motion_, /*is_whole=*/false);
}

/// Points show a velocity far better than boxes do, whose outlines change.
void Filter::steer(const Flow& flow) {
  flow_state_ = flow.state;
  constexpr Covariance2 at_rest{0.04, 0, 0.04};
  PlanarTrend& ground = motion_.ground;
  ground.position =
      ground.position + motion_.uncorrected_time() * (flow.velocity() - ground.velocity);
  ground.velocity = flow.velocity();
  if (flow.evidence > 0) {
    ground.velocity_covariance = flow.pace.covariance;
  } else if (flow.state == MotionState::still) {
    ground.velocity_covariance = at_rest;
  }
  ground.with_vx = ground.with_vy = {0, 0};
}

MotionState Filter::state() const {
  if (std::holds_alternative<FitModel>(model_)) return flow_state_.value_or(witness_.state());
  return state_of(motion_.ground.velocity, motion_.ground.velocity_covariance);
}

Track Filter::track() const {
  const auto* fits = std::get_if<FitModel>(&model_);
  return {motion_.box(),
          fits != nullptr ? fits->steady_box(motion_) : motion_.box(),
          motion_.ground.velocity,
          motion_.yaw().rate,
          motion_.knows_front,
          motion_.z.rate,
          motion_.ground.covariance,
          motion_.ground.velocity_covariance,
          state()};
}

Track Filter::proven_track() const {
  Track result = track();
  if (std::holds_alternative<DetectionModel>(model_) || result.motion == MotionState::moving)
    return result;
  const double time = motion_.uncorrected_time();
  for (Box<double>* box : {&result.box, &result.extent}) {
    box->x -= time * result.velocity.x;
    box->y -= time * result.velocity.y;
    box->z -= time * result.climb_rate;
    box->yaw = fitting::wrapped(box->yaw - time * result.yaw_rate, 2 * pi);
  }
  // The speed that is withheld may be true.
  const auto [vx, vy] = std::exchange(result.velocity, {0, 0});
  Covariance2& c = result.velocity_covariance;
  c = {c.xx + vx * vx, c.xy + vx * vy, c.yy + vy * vy};
  result.yaw_rate = result.climb_rate = 0;
  return result;
}

bool Filter::has_overflowed() const {
  const PlanarTrend& ground = motion_.ground;
  const double rest = ground.covariance.xx + ground.covariance.yy + ground.velocity.x +
                      ground.velocity.y + motion_.z.rate + motion_.yaw().rate;
  return !geometry::is_valid(motion_.box()) || !std::isfinite(rest);
}

}  // namespace tracking

using tracking::Filter;

Track transform_track(const Track& track, const Pose& pose) {
  Track moved = track;
  moved.box = transform_box(track.box, pose);
  moved.extent = track.extent == track.box ? moved.box : transform_box(track.extent, pose);
  const Vector3<double> velocity =
      pose.rotate({track.velocity.x, track.velocity.y, track.climb_rate});
  moved.velocity = {velocity.x, velocity.y};
  moved.climb_rate = velocity.z;

  using namespace tracking;
  const Vector new_x{pose.matrix()[0], pose.matrix()[1]};
  const Vector new_y{pose.matrix()[4], pose.matrix()[5]};
  moved.position_covariance = seen_along(new_x, new_y, track.position_covariance);
  moved.velocity_covariance = seen_along(new_x, new_y, track.velocity_covariance);
  return moved;
}

BoxFilter::BoxFilter(const BoxFilterOptions& options) : options_(options) {
  static_assert(sizeof(Filter) <= state_bytes && alignof(Filter) <= alignof(double));
  static_assert(std::is_trivially_copyable_v<Filter>, "a BoxFilter copies it as bytes");
  tracking::check_options(detail::Arguments("BoxFilter"), options);
}

template <class Measurement>
const std::optional<Track>& BoxFilter::take(double time, const Measurement& measurement) {
  const detail::Arguments check("BoxFilter::update");
  tracking::check_seconds(check, time);
  const double elapsed = time - time_.value_or(time);
  if (time_) check.require(elapsed > 0, "the time since the last update", "above 0", elapsed);
  time_ = time;

  Filter* filter = nullptr;
  if (track_) {
    filter = std::launder(reinterpret_cast<Filter*>(state_));
    filter->predict(elapsed, options_);
    if (is_valid(measurement)) filter->correct(measurement, options_);
  } else if (is_valid(measurement)) {
    filter = new (state_) Filter(measurement, options_);
  }
  track_.reset();
  if (filter != nullptr && !filter->has_overflowed()) track_ = filter->track();
  return track_;
}

const std::optional<Track>& BoxFilter::update(double time, const Observation<float>& observation) {
  return take(time, tracking::fit_of(observation));
}
const std::optional<Track>& BoxFilter::update(double time, const Observation<double>& observation) {
  return take(time, tracking::fit_of(observation));
}
const std::optional<Track>& BoxFilter::update(double time, const Box<double>& box,
                                              std::optional<Vector2<double>> sensor) {
  if (sensor && !fitting::is_finite(*sensor)) sensor.reset();
  return take(time, tracking::Detection{box, sensor});
}

std::optional<Track> BoxFilter::predict(double time) const {
  const detail::Arguments check("BoxFilter::predict");
  tracking::check_seconds(check, time);
  const double elapsed = time - time_.value_or(time);
  check.require(elapsed >= 0, "the time since the last update", "at least 0", elapsed);
  if (!track_) return std::nullopt;
  Filter filter = *std::launder(reinterpret_cast<const Filter*>(state_));
  filter.predict(elapsed, options_);
  if (filter.has_overflowed()) return std::nullopt;
  return filter.track();
}

}  // namespace yawbox
