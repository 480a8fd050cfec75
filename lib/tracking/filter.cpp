#include "tracking/filter.hpp"

namespace yawbox::tracking {

void check_options(const detail::Arguments& check, const BoxFilterOptions& options) {
  fitting::check_positive(check, "min_speed", options.min_speed);
  fitting::check_positive(check, "max_width", options.max_width);
  fitting::check_positive(check, "max_shift", options.max_shift);
  fitting::check_positive(check, "position_noise", options.position_noise);
  fitting::check_positive(check, "acceleration", options.acceleration);
  fitting::check_positive(check, "yaw_acceleration", options.yaw_acceleration);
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
  std::get<FitModel>(model_).correct(fit, motion_, options);
}

Track Filter::track() const {
  const auto* fits = std::get_if<FitModel>(&model_);
  return {motion_.box(),
          fits != nullptr ? fits->steady_box(motion_) : motion_.box(),
          motion_.ground.velocity,
          motion_.yaw().rate,
          motion_.knows_front,
          motion_.z.rate,
          motion_.ground.covariance};
}

bool Filter::has_overflowed() const {
  const PlanarTrend& ground = motion_.ground;
  const double rest = ground.covariance.xx + ground.covariance.yy + ground.velocity.x +
                      ground.velocity.y + motion_.z.rate + motion_.yaw().rate;
  return !geometry::is_valid(motion_.box()) || !std::isfinite(rest);
}

}  // namespace yawbox::tracking
