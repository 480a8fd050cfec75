// Whether a scan was taken from where the sensor is said to be.

#include <algorithm>
#include <cmath>

#include "core/interval.hpp"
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

/// A sensor sends about as many rays in each direction that it covers. From elsewhere most points
/// lie towards it.
struct Ways {
  static constexpr int all = 48;

  explicit Ways(const kernels::PlacedPoints& sample) {
    int counts[all] = {};
    for (int i = 0; i < sample.count; ++i) ++counts[sample.cells[i] % sectors * all / sectors];
    covered = all - static_cast<int>(std::count(counts, counts + all, 0));
    crowding = static_cast<float>(*std::max_element(counts, counts + all) * covered) /
               static_cast<float>(sample.count);
  }

  int covered;
  float crowding;  ///< the most in one, over the mean
};

/// As a room does in a map. A single thing that far away has fewer points.
bool lies_to_one_side(const Rays& sample) {
  detail::Interval<float> ranges;
  for (int i = 0; i < sample.count; ++i) ranges.add(range_of(sample, i));
  return ranges.low > std::max(8.0F, ranges.length()) && sample.count > most_in_sample / 2;
}

}  // namespace

bool was_seen_from_elsewhere(const Rays& sample, const kernels::PlacedPoints& placed) {
  constexpr float least_shift = 4;  // a vehicle's frame has its origin nearer to its sensors
  if (lies_to_one_side(sample)) return true;
  const Ways ways(placed);
  if (sample.count / 4 < Spacing::probes || ways.crowding < 1.8F) return false;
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
  // A narrow view tells less.
  return far < near && (ways.covered > Ways::all / 2 ? 1.3F : 1.8F) * far < given;
}

}  // namespace yawbox::scan
