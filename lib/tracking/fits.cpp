#include "tracking/filter.hpp"

#include <algorithm>
#include <utility>

namespace yawbox::tracking {
namespace {

using fitting::along;
using fitting::median;

/// The first fits of a track change its size at once, as nobody relies on it yet.
constexpr int settling_corrections = 4;

/// Sizes that differ by less are the same size.
double size_tolerance(const BoxFilterOptions& options) {
  return gate_sigmas * options.position_noise;
}

/// A fragment's heading is vaguer than its length suggests, as it may be a round corner.
double fit_yaw_noise(const Fit& fit, double known_length, const BoxFilterOptions& options) {
  const double noise = FitModel::noise_of(fit, options);
  const double length = std::max({fit.box.dx, fit.box.dy, noise});
  return yaw_noise_of(length, noise) * std::max(known_length / length, 1.0);
}

/// Whether dx is the length, as far as the sides and the line of sight tell.
bool is_lengthwise(const Box<double>& box, Vector sensor, const BoxFilterOptions& options) {
  return fitting::is_lengthwise(box, sensor, options.max_width / 2, options.max_width);
}

}  // namespace

/// A fit, described with the yaw nearest to the track's.
struct FitModel::Aligned {
  Aligned(const Fit& fit, const Motion& motion, const BoxFilterOptions& options)
      : box(align_heading(fit.box, motion.yaw().value, Turns::quarter)),
        yaw_error(box.yaw - motion.yaw().value),
        sensor(fit.sensor),
        noise(noise_of(fit, options)),
        yaw_noise(fit_yaw_noise(fit, std::max(motion.sides[0], motion.sides[1]), options)) {
    const bool around[] = {fit.seen.front, fit.seen.left, fit.seen.rear, fit.seen.right};
    const int quarters = quarters_in(box.yaw - fit.box.yaw);
    for (const int axis : {0, 1}) {
      seen[axis][0] = around[(axis + 2 + quarters) & 3];
      seen[axis][1] = around[(axis + quarters) & 3];
    }
  }

  double side(int axis) const { return axis == 0 ? box.dx : box.dy; }

  /// How far the low and the high face lie from those of the track.
  Vector offsets(int axis, const Motion& motion) const {
    const double centre = along(axis, motion.to_local({box.x, box.y}));
    const double excess = (side(axis) - motion.sides[axis]) / 2;
    return {centre - excess, centre + excess};
  }

  /// The least move after which one of the two boxes covers the other.
  Offset least_move(const Motion& motion) const {
    const auto [rear, front] = offsets(0, motion);
    const auto [right, left] = offsets(1, motion);
    return {{median(rear, front, 0), median(right, left, 0)}, {noise, noise}};
  }

  /// Whether a face that runs along the axis is turned well towards the sensor.
  bool spans(int axis, const Motion& motion) const {
    // The tangent of 15 degrees. A face nearer to edge-on returns too few points to be whole.
    constexpr double least_incidence = 0.27;
    const Vector sight = motion.to_local(sensor) - motion.to_local({box.x, box.y});
    const double before_face = std::abs(along(1 - axis, sight)) - side(1 - axis) / 2;
    return before_face > least_incidence * std::abs(along(axis, sight));
  }

  Box<double> box;
  double yaw_error;
  Vector sensor;
  double noise;
  double yaw_noise;
  bool seen[2][2]{};  ///< by axis, the low and the high face
};

double FitModel::Side::update(double measured, bool should_show_whole, double tolerance) {
  const auto restart = [this](double new_size) {
    size = supported_size = new_size;
    support = doubts = rival = 0;
  };
  const double confirmed = median(measured, recent[0], recent[1]);
  recent[1] = std::exchange(recent[0], measured);
  size = std::max(size, confirmed);
  if (size > supported_size + tolerance) restart(size);
  if (measured >= size - tolerance) {
    ++support;
    doubts = rival = 0;
  } else if (should_show_whole) {
    ++doubts;
    rival = std::max(rival, std::min(measured, confirmed));
  }

  // A shadow also makes a side short, and too small a box is the worse mistake. So a side shrinks
  // only after a second of doubts at 10 Hz, and longer for each frame that bore its size out.
  constexpr int tolerated_doubts = 10;
  constexpr int doubts_per_support = 3;
  if (doubts > tolerated_doubts + doubts_per_support * support) restart(rival);
  return size;
}

double FitModel::noise_of(const Fit& fit, const BoxFilterOptions& options) {
  constexpr double faceless_factor = 3;  // a cluster with no flat face is vague
  const bool has_face = fit.seen.front || fit.seen.rear || fit.seen.left || fit.seen.right;
  return options.position_noise * (has_face ? 1 : faceless_factor);
}

Motion FitModel::start(const Fit& first, const BoxFilterOptions& options) {
  Motion motion(first.box, noise_of(first, options), fit_yaw_noise(first, 0, options));
  if (!is_lengthwise(first.box, first.sensor, options)) motion.turn(1);
  return motion;
}

FitModel::FitModel(const Motion& motion, bool is_whole)
    : corrections_(is_whole ? settling_corrections : 0) {
  for (int axis = 0; axis < 3; ++axis) {
    sides_[axis] = {{motion.sides[axis], is_whole ? motion.sides[axis] : 0}};
  }
}

Offset FitModel::offset_of(const Fit& fit, const Motion& motion, const BoxFilterOptions& options) {
  return Aligned(fit, motion, options).least_move(motion);
}

void FitModel::correct(const Fit& fit, Motion& motion, const BoxFilterOptions& options) {
  const Aligned aligned(fit, motion, options);
  if (!passes_over(aligned, motion)) {
    motion.correct_yaw(fitting::wrapped(aligned.box.yaw - motion.yaw().value, 2 * pi),
                       aligned.yaw_noise);
    for (const int axis : {0, 1}) follow_axis(axis, aligned, motion, options);
    follow_height(aligned, motion, options);
    corrections_ = std::min(corrections_ + 1, settling_corrections);
    orient(fit.sensor, motion, options);
  }
  glide(options.max_shift);
}

/// One fit that is far off is passed over. A second shows that the track is wrong, unless it turns
/// the other way.
bool FitModel::passes_over(const Aligned& fit, Motion& motion) {
  const bool is_turned = !motion.yaw().admits(fit.yaw_error, fit.yaw_noise);
  const Offset move = fit.least_move(motion);
  const bool is_moved = !motion.admits(move);
  if (is_turned || is_moved) {
    const std::optional<double> before =
        std::exchange(rejected_turn_, is_turned ? fit.yaw_error : 0);
    // Until three fits have agreed, the track's velocity is as likely wrong as this fit.
    const bool is_young = corrections_ < 2;
    if (!is_young && (!before || *before * *rejected_turn_ < 0)) return true;
    if (is_moved) {
      motion.restart_position(motion.ground.position + motion.to_world(move.error), fit.noise);
    }
    if (is_turned) motion.restart_yaw(fit.box.yaw, fit.yaw_noise);
  }
  rejected_turn_.reset();
  return false;
}

void FitModel::follow_axis(int axis, const Aligned& fit, Motion& motion,
                           const BoxFilterOptions& options) {
  const Vector direction = motion.direction(axis);
  const auto admits = [&](double error) {
    return motion.ground.admits(direction, error, fit.noise);
  };
  const auto [low, high] = fit.offsets(axis, motion);
  const auto [is_low_seen, is_high_seen] = fit.seen[axis];
  const bool has_face = is_low_seen != is_high_seen;
  const double near = is_low_seen ? low : high;
  const double far = is_low_seen ? high : low;

  double shift = median(low, high, 0);
  bool is_measured = true;
  bool should_show_whole = fit.spans(axis, motion);
  if (has_face && admits(near)) {
    shift = near;
  } else if (std::abs(high - low) < size_tolerance(options)) {
    shift = (low + high) / 2;
  } else if (has_face && admits(far)) {
    // The seen face alone has jumped, as when a neighbour joins or leaves the cluster.
    shift = far;
    should_show_whole = true;
  } else {
    is_measured = shift != 0 || high > low;
  }
  const Vector before = motion.ground.position;
  if (is_measured) motion.ground.correct(direction, shift, fit.noise);
  // The steady box of what stands still glides after a correction too.
  const double held = is_moving_ ? 0 : dot(motion.ground.position - before, direction);

  // Each face takes its share of the growth by how far the fit sticks out, or falls short, there.
  const double size =
      sides_[axis].update(fit.side(axis), should_show_whole, size_tolerance(options));
  const double growth = size - std::exchange(motion.sides[axis], size);
  const double high_share =
      high == low ? 0.5 : geometry::clamp((high - shift) / (high - low), 0.0, 1.0);
  motion.ground.position = motion.ground.position + growth * (high_share - 0.5) * direction;
  if (corrections_ < settling_corrections) return;
  lags_[axis][0] += growth * (1 - high_share) - held;
  lags_[axis][1] += growth * high_share + held;
}

void FitModel::follow_height(const Aligned& fit, Motion& motion, const BoxFilterOptions& options) {
  const double height = sides_[2].update(fit.box.dz, true, size_tolerance(options));
  const double slack = std::abs(height - fit.box.dz) / 2;
  const double rise = fit.box.z - motion.z.value;
  // Growth moves the centre too, but is not motion.
  const double grown = std::abs(height - std::exchange(motion.sides[2], height)) / 2;
  const double needed = median(rise - slack, rise + slack, 0);
  const double by_growth = median(-grown, grown, needed);
  motion.z.value += by_growth;
  motion.correct_z(needed - by_growth, fit.noise);
}

void FitModel::orient(Vector sensor, Motion& motion, const BoxFilterOptions& options) {
  const auto is_length = [&](int axis) {
    return motion.sides[axis] > options.max_width && motion.sides[1 - axis] <= options.max_width;
  };
  const std::optional<int> course = motion.watch_course(options.min_speed);
  is_moving_ = course.has_value();
  // What is plainly a vehicle does not drive sideways: its cluster is changing.
  if (course && !is_length(1 - *course % 2)) {
    turn(*course, motion);
    motion.knows_front = true;
  } else if (is_length(1) || (!motion.knows_front && corrections_ < settling_corrections &&
                              !is_lengthwise(motion.box(), sensor, options))) {
    turn(1, motion);
    motion.knows_front = false;
  }
}

void FitModel::turn(int quarters, Motion& motion) {
  if (quarters != 0) motion.turn(quarters);
  for (int i = 0; i < quarters; ++i) {
    std::swap(sides_[0], sides_[1]);
    std::swap(lags_[0], lags_[1]);
    std::swap(lags_[1][0], lags_[1][1]);
  }
}

Vector FitModel::centre_lag() const {
  return {(lags_[0][0] - lags_[0][1]) / 2, (lags_[1][0] - lags_[1][1]) / 2};
}

void FitModel::glide(double max_shift) {
  // Opposite faces that catch up together leave the centre where it is.
  const double way = length_of(centre_lag());
  const double left = way > max_shift ? 1 - max_shift / way : 0;
  for (auto& lags : lags_) {
    const double shared = median(lags[0], lags[1], 0);
    for (double& lag : lags) lag = (lag - shared) * left;
  }
}

Box<double> FitModel::steady_box(const Motion& motion) const {
  Box<double> box = motion.box();
  const Vector shift = motion.to_world(centre_lag());
  box.x += shift.x;
  box.y += shift.y;
  box.dx = std::max(box.dx - lags_[0][0] - lags_[0][1], 0.0);
  box.dy = std::max(box.dy - lags_[1][0] - lags_[1][1], 0.0);
  return box;
}

}  // namespace yawbox::tracking
