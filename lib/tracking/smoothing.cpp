#include "tracking/smoothing.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace yawbox::tracking {
namespace {

using Detections = std::vector<TimedDetection>;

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
    std::vector<Reading> yaws = axes();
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
    face_front(yaws, x, y);
    const std::vector<Trend> yaw = smooth(yaws, options_.yaw_acceleration / calm, sharpest);

    std::vector<Track> tracks;
    bool knows_front = false;
    for (std::size_t k = 0; k < x.size(); ++k) {
      const Box<double> box{x[k].value,
                            y[k].value,
                            z[k].value,
                            size.x,
                            size.y,
                            size.z,
                            fitting::wrapped(yaw[k].value, 2 * pi)};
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
    constexpr double window = 0.35;    // seconds, in which nothing turns far
    std::vector<Vector> sums{{0, 0}};  // of the doubled yaws, on which half turns have no bearing
    for (const Detection& own : detections_) {
      const auto [cos, sin] = geometry::sincos(2 * own.box.yaw);
      sums.push_back(sums.back() + weight_of(own) * Vector{cos, sin});
    }
    std::vector<Reading> yaws;
    double axis = 0;
    for (std::size_t k = 0, from = 0, to = 0; k < detections_.size(); ++k) {
      while (time_of(from) < time_of(k) - window) ++from;
      while (to < detections_.size() && time_of(to) <= time_of(k) + window) ++to;
      const Vector around = sums[to] - sums[from];
      axis += fitting::wrapped(std::atan2(around.y, around.x) / 2 - axis, pi);
      const double error = fitting::wrapped(detections_[k].box.yaw - axis, pi);
      const bool is_sideways = std::abs(error) > pi / 4;
      yaws.push_back({axis + (is_sideways ? 0 : error), yaw_noise(detections_[k], options_)});
    }
    return yaws;
  }

  /// The detections vote, and motion has half a vote. Where the axis jumps, it is not known which
  /// way it turned, so each stretch between jumps has a vote of its own.
  void face_front(std::vector<Reading>& yaws, const std::vector<Trend>& x,
                  const std::vector<Trend>& y) const {
    for (std::size_t from = 0, to = 0; from < yaws.size(); from = to) {
      double lead = 0;
      do {
        const double yaw = yaws[to].value;
        const double turn = fitting::wrapped(detections_[to].box.yaw - yaw, 2 * pi);
        const double speed = speed_along(yaw, {x[step_of(to)].rate, y[step_of(to)].rate});
        const double course = std::abs(speed) > options_.min_speed ? std::copysign(0.5, speed) : 0;
        lead += weight_of(detections_[to]) * ((std::abs(turn) <= pi / 2 ? 1 : -1) + course);
        ++to;
      } while (to < yaws.size() && std::abs(yaws[to].value - yaws[to - 1].value) < pi / 3);
      for (std::size_t k = from; k < to; ++k) {
        const double before = yaws[k > 0 ? k - 1 : 0].value;
        yaws[k].value =
            before + fitting::wrapped(yaws[k].value + (lead < 0 ? pi : 0) - before, 2 * pi);
      }
    }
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
