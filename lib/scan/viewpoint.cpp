// Whether a scan was taken from where the sensor is said to be.

#include <algorithm>
#include <cmath>

#include "scan/floor.hpp"

namespace yawbox::scan {
namespace {

using kernels::Rays;

/// Within 0.09 of the binary logarithm, and the same on every machine.
float rough_log(float value) {
  return static_cast<float>(detail::read<std::int32_t>(&value)) * 0x1p-23F;
}

/// Points lie farther apart in proportion to their range. That shows roughly where they were seen
/// from.
class Spacing {
 public:
  static constexpr int probes = 128;
  static constexpr int neighbours = 1024;
  /// A probe's spacing is the mean over these, which is steadier than one distance.
  static constexpr int groups = 8;

  explicit Spacing(const Rays& sample) : sample_(sample) {
    const int end = std::min(static_cast<int>(sample.count), probes + neighbours);
    float nearest[groups][probes];
    std::fill_n(nearest[0], groups * probes, none);
    for (int j = probes; j < end; ++j) {
      const Vector3<float> other{sample.x[j], sample.y[j], sample.z[j]};
      float* const own = nearest[j % groups];
      for (int i = 0; i < probes; ++i) own[i] = std::min(own[i], squared_distance(i, other));
    }
    for (const auto& group : nearest) {
      for (int i = 0; i < probes; ++i) logs_[i] += rough_log(group[i] + 1e-4F) / groups;
    }
  }

  /// The variance in the spacing that a sensor there leaves unexplained.
  float misfit(const Vector3<float>& sensor) const {
    constexpr float blur = 1.5F;  // so that a place near the sensor is nearly as good
    float errors[probes];
    for (int i = 0; i < probes; ++i)
      errors[i] = logs_[i] - rough_log(squared_distance(i, sensor) + blur * blur);
    float sum = 0;
    float squares = 0;
    for (const float error : errors) {
      sum += error;
      squares += error * error;
    }
    return squares - sum * sum / probes;
  }

 private:
  float squared_distance(int i, const Vector3<float>& to) const {
    const Vector3<float> d{sample_.x[i] - to.x, sample_.y[i] - to.y, sample_.z[i] - to.z};
    return d.x * d.x + d.y * d.y + d.z * d.z;
  }

  Rays sample_;
  float logs_[probes] = {};
};

template <class Value>
float median_of(const Rays& sample, const Value& value) {
  constexpr int most = 256;
  const int count = std::min(static_cast<int>(sample.count), most);
  float values[most] = {};
  for (int i = 0; i < count; ++i) values[i] = value(i);
  std::nth_element(values, values + count / 2, values + count);
  return values[count / 2];
}

}  // namespace

bool was_seen_from_elsewhere(const Rays& sample) {
  constexpr float least_shift = 4;  // a vehicle's frame has its origin nearer to its sensors
  if (sample.count / 4 < Spacing::probes) return false;

  // Half of a scan lies close round its sensor, so from far away it looks small.
  const float x = median_of(sample, [&](int i) { return sample.x[i]; });
  const float y = median_of(sample, [&](int i) { return sample.y[i]; });
  const float radius = std::sqrt(median_of(sample, [&](int i) {
    return (sample.x[i] - x) * (sample.x[i] - x) + (sample.y[i] - y) * (sample.y[i] - y);
  }));
  const float distance = std::sqrt(x * x + y * y);
  if (distance < least_shift || radius > 0.7F * distance) return false;
  // A single thing that looks so small has fewer points than a room.
  if (radius < 0.2F * distance && distance > 12 && sample.count > most_in_sample * 3 / 4)
    return true;

  const Spacing spacing(sample);
  // From very far all ranges are alike, as the gaps in a map or a thinned scan are.
  const float given = std::min(
      {spacing.misfit({0, 0, 0}), spacing.misfit({0, 0, 1.5F}), spacing.misfit({1e4F, 0, 0})});
  float near = given;
  float far = none;
  for (int i = 0; i < Spacing::probes; ++i) {
    float& best = range_of(sample, i) < least_shift ? near : far;
    best = std::min(best, spacing.misfit({sample.x[i], sample.y[i], sample.z[i]}));
  }
  // A sensor with a narrow view sees a scan that looks nearly as small, so that needs more proof.
  return far < near && (radius < 0.33F * distance ? 1.15F : 1.8F) * far < given;
}

}  // namespace yawbox::scan
