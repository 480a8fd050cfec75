#include "tracking/smoothing.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace yawbox::tracking {
namespace {

using Detections = std::vector<TimedDetection>;

/// In seconds. No vehicle turns far in this time, but a person can turn round.
constexpr double turning_time = 0.35;

/// One of a track's numbers, as a detection has it.
struct Reading {
  double value;
  double noise;
};

/// Gives a filter's estimate what later frames have shown, as Rauch, Tung and Striebel do.
/// `expected` is its prediction for the next frame, and `next` the final estimate there.
void learn_from_next(Trend& own, const Trend& expected, const Trend& next, double elapsed) {
  const double determinant = expected.variance * expected.rate_variance - square(expected.mixed);
  if (!(determinant > 0)) return;
  const Covariance2 inverse{expected.rate_variance / determinant, -expected.mixed / determinant,
                            expected.variance / determinant};
  const Vector value_gain = inverse * Vector{own.variance + elapsed * own.mixed, own.mixed};
  const Vector rate_gain =
      inverse * Vector{own.mixed + elapsed * own.rate_variance, own.rate_variance};
  const Vector surprise{next.value - expected.value, next.rate - expected.rate};
  const Covariance2 change{next.variance - expected.variance, next.mixed - expected.mixed,
                           next.rate_variance - expected.rate_variance};
  own.value += dot(value_gain, surprise);
  own.rate += dot(rate_gain, surprise);
  own.variance = std::max(own.variance + variance_along(value_gain, change), 0.0);
  own.mixed += dot(value_gain, change * rate_gain);
  own.rate_variance = std::max(own.rate_variance + variance_along(rate_gain, change), 0.0);
}

class Smoother {
 public:
  Smoother(const Detections& detections, const std::vector<double>& times,
           const BoxFilterOptions& options)
      : detections_(detections), times_(times), options_(options) {}

  std::vector<Track> tracks() const {
    const Vector3<double> size{side(&Box<double>::dx), side(&Box<double>::dy),
                               side(&Box<double>::dz)};
    const std::vector<Reading> yaws = axes();
    std::vector<Reading> xs, ys, zs;
    for (std::size_t k = 0; k < detections_.size(); ++k) {
      const Detection& own = detections_[k];
      const Motion placed({own.box.x, own.box.y, 0, size.x, size.y, size.z, yaws[k].value}, 0, 0);
      const Offset offset = DetectionModel::offset_of(own, placed, options_);
      const Vector centre = placed.ground.position + placed.to_world(offset.error);
      const double noise = std::sqrt(offset.noise.x * offset.noise.y);
      xs.push_back({centre.x, noise});
      ys.push_back({centre.y, noise});
      zs.push_back({own.box.z, centre_noise(own, size.z, options_)});
    }
    // A filter must be ready for the worst bump and swerve, lest it lag. A smoother does not lag.
    constexpr double calm = 3;
    constexpr double fastest = 100, steepest = 5, sharpest = 2;  // m/s, m/s and rad/s
    const std::vector<Trend> x = smooth(xs, options_.acceleration, fastest);
    const std::vector<Trend> y = smooth(ys, options_.acceleration, fastest);
    const std::vector<Trend> z = smooth(zs, options_.acceleration / calm, steepest);
    const std::vector<bool> is_backwards =
        find_fronts(yaws, x, y, std::max(size.x, size.y) <= options_.max_width);
    const std::vector<Trend> yaw = smooth(yaws, options_.yaw_acceleration / calm, sharpest);

    std::vector<Track> tracks;
    bool knows_front = false;
    for (std::size_t k = 0, nearest = 0; k < x.size(); ++k) {
      if (nearest + 1 < detections_.size() && 2 * k > step_of(nearest) + step_of(nearest + 1))
        ++nearest;
      const Box<double> box{
          x[k].value,
          y[k].value,
          z[k].value,
          size.x,
          size.y,
          size.z,
          fitting::wrapped(yaw[k].value + (is_backwards[nearest] ? pi : 0), 2 * pi)};
      const Vector velocity{x[k].rate, y[k].rate};
      const Covariance2 doubt{x[k].rate_variance, 0, y[k].rate_variance};
      tracks.push_back({box,
                        box,
                        velocity,
                        yaw[k].rate,
                        false,
                        z[k].rate,
                        {x[k].variance, 0, y[k].variance},
                        doubt,
                        state_of(velocity, doubt)});
      knows_front = knows_front || (tracks.back().motion == MotionState::moving &&
                                    speed_along(box.yaw, velocity) > options_.min_speed);
    }
    for (Track& track : tracks) track.knows_front = knows_front;
    return tracks;
  }

 private:
  static double speed_along(double yaw, Vector velocity) {
    const auto [cos, sin] = geometry::sincos(yaw);
    return dot(velocity, {cos, sin});
  }

  double time_of(std::size_t k) const { return times_[detections_[k].frame]; }
  std::size_t step_of(std::size_t k) const { return detections_[k].frame - detections_[0].frame; }

  /// The weighted mean of those that are near the weighted median, which a box of something else
  /// cannot move far.
  double side(double Box<double>::*length) const {
    std::vector<std::pair<double, double>> sides;
    double half = 0;
    for (const Detection& own : detections_)
      half += sides.emplace_back(own.box.*length, weight_of(own)).second / 2;
    std::sort(sides.begin(), sides.end());
    auto middle = sides.begin();
    while ((half -= middle->second) > 0 && middle + 1 != sides.end()) ++middle;
    double excess = 0, total = 0;
    for (const auto& [own, weight] : sides) {
      if (!are_alike_sides(own, middle->first)) continue;
      excess += weight * (own - middle->first);
      total += weight;
    }
    return middle->first + excess / total;
  }

  /// The yaws but for half turns, each near the one before. One that is sideways to its neighbours
  /// gives way to them.
  std::vector<Reading> axes() const {
    std::vector<Vector> sums{{0, 0}};  // of the doubled yaws, on which half turns have no bearing
    for (const Detection& own : detections_) {
      const auto [cos, sin] = geometry::sincos(2 * own.box.yaw);
      sums.push_back(sums.back() + weight_of(own) * Vector{cos, sin});
    }
    std::vector<Reading> yaws;
    double axis = 0;
    for (std::size_t k = 0, from = 0, to = 0; k < detections_.size(); ++k) {
      while (time_of(from) < time_of(k) - turning_time) ++from;
      while (to < detections_.size() && time_of(to) <= time_of(k) + turning_time) ++to;
      const Vector around = sums[to] - sums[from];
      axis += fitting::wrapped(std::atan2(around.y, around.x) / 2 - axis, pi);
      const double error = fitting::wrapped(detections_[k].box.yaw - axis, pi);
      const bool is_sideways = std::abs(error) > pi / 4;
      yaws.push_back({axis + (is_sideways ? 0 : error), yaw_noise(detections_[k], options_)});
    }
    return yaws;
  }

  /// By detection: whether the front is opposite to its axis. The detections vote, and motion has
  /// half a vote. The choice may change only where the object could have turned without its axis
  /// showing which way, and there the Viterbi algorithm finds the changes that gain most votes.
  std::vector<bool> find_fronts(const std::vector<Reading>& yaws, const std::vector<Trend>& x,
                                const std::vector<Trend>& y, bool is_agile) const {
    constexpr double votes_for_a_turn = 5;
    double turn_cost = 0;
    for (const Detection& own : detections_)
      turn_cost += votes_for_a_turn * weight_of(own) / static_cast<double>(detections_.size());

    // By how much the best choices so far that end forwards outweigh those that end backwards.
    double lead = 0;
    std::vector<std::pair<double, double>> leads_and_costs;
    for (std::size_t k = 0; k < yaws.size(); ++k) {
      const double turn =
          std::abs(fitting::wrapped(detections_[k].box.yaw - yaws[k].value, 2 * pi));
      const bool jumps = k > 0 && std::abs(yaws[k].value - yaws[k - 1].value) > pi / 3;
      const bool is_unseen_or_sideways =
          std::abs(turn - pi / 2) < pi / 4 || (k > 0 && time_of(k) - time_of(k - 1) > turning_time);
      const double cost = jumps ? 0 : is_agile && is_unseen_or_sideways ? turn_cost : HUGE_VAL;
      leads_and_costs.emplace_back(lead, cost);
      const double speed = speed_along(yaws[k].value, {x[step_of(k)].rate, y[step_of(k)].rate});
      const double course = std::abs(speed) > options_.min_speed ? std::copysign(0.5, speed) : 0;
      lead = std::clamp(lead, -cost, cost) +
             weight_of(detections_[k]) * ((turn <= pi / 2 ? 1 : -1) + course);
    }
    std::vector<bool> is_backwards(yaws.size(), lead < 0);
    for (std::size_t k = yaws.size() - 1; k > 0; --k) {
      const auto [before, cost] = leads_and_costs[k];
      is_backwards[k - 1] =
          std::abs(before) > cost ? before < 0 : static_cast<bool>(is_backwards[k]);
    }
    return is_backwards;
  }

  /// A second pass trusts each reading the less, the further it lies from the first.
  std::vector<Trend> smooth(std::vector<Reading> readings, double acceleration,
                            double rate_noise) const {
    const std::vector<Trend> first = pass(readings, acceleration, rate_noise);
    for (std::size_t k = 0; k < readings.size(); ++k) {
      const double error = readings[k].value - first[step_of(k)].value;
      readings[k].noise = std::sqrt(square(readings[k].noise) + 2 * square(error));
    }
    return pass(readings, acceleration, rate_noise);
  }

  std::vector<Trend> pass(const std::vector<Reading>& readings, double acceleration,
                          double rate_noise) const {
    const double* const times = &times_[detections_[0].frame];
    std::vector<Trend> trends{Trend(readings[0].value, readings[0].noise, rate_noise)};
    const auto predicted = [&](std::size_t step) {
      Trend trend = trends[step - 1];
      trend.predict(times[step] - times[step - 1], acceleration);
      return trend;
    };
    for (std::size_t k = 1; k < readings.size(); ++k) {
      while (trends.size() <= step_of(k)) trends.push_back(predicted(trends.size()));
      trends.back().correct(readings[k].value - trends.back().value, readings[k].noise);
    }
    for (std::size_t step = trends.size() - 1; step > 0; --step) {
      learn_from_next(trends[step - 1], predicted(step), trends[step],
                      times[step] - times[step - 1]);
    }
    return trends;
  }

  const Detections& detections_;
  const std::vector<double>& times_;
  const BoxFilterOptions& options_;
};

}  // namespace

std::vector<Track> smooth_track(const Detections& detections, const std::vector<double>& times,
                                const BoxFilterOptions& options) {
  return Smoother(detections, times, options).tracks();
}

}  // namespace yawbox::tracking
