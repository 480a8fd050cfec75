#pragma once

// The last step of evaluation: a curve of precision against recall becomes a number.

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

#include "yawbox/average_precision.hpp"

namespace yawbox::evaluation {

/// KITTI samples a curve at a recall of 0, and after each of this many equal steps.
inline constexpr int recall_steps = 40;
using Samples = std::array<double, recall_steps + 1>;

/// Which of the ranked hits, counted from 0, are sampled: about one for each fortieth of recall.
inline std::vector<std::int64_t> sampled_hits(std::int64_t hits, std::int64_t gt_count) {
  const auto recall = [gt_count](std::int64_t k) {
    return static_cast<double>(k) / static_cast<double>(gt_count);
  };
  std::vector<std::int64_t> sampled;
  // The comparison can be a tie on paper. Only this sum, not k / 40, rounds as the benchmark does.
  double target = 0;
  for (std::int64_t k = 1; k <= hits && sampled.size() < Samples().size(); ++k) {
    k = std::clamp(static_cast<std::int64_t>(target * static_cast<double>(gt_count)) - 1, k, hits);
    if (k < hits && recall(k + 1) - target < target - recall(k)) continue;
    sampled.push_back(k - 1);
    target += 1.0 / recall_steps;
  }
  return sampled;
}

/// Raises each value to the greatest from it onwards.
template <class Values>
void raise_to_envelope(Values& values) {
  for (std::size_t k = values.size(); k > 1; --k) {
    values[k - 2] = std::max(values[k - 2], values[k - 1]);
  }
}

/// As `numpy.interp`: from the last of the points 0 to `count - 1` whose `x_of` is at most `x`.
template <class XOf, class YOf>
double interpolate(double x, std::size_t count, const XOf& x_of, const YOf& y_of) {
  std::size_t after = 0;
  for (std::size_t end = count; after < end;) {
    const std::size_t middle = (after + end) / 2;
    if (x_of(middle) <= x) {
      after = middle + 1;
    } else {
      end = middle;
    }
  }
  if (after == 0) return y_of(0);
  const std::size_t at = after - 1;
  if (after == count || x_of(at) == x) return y_of(at);
  return (y_of(after) - y_of(at)) / (x_of(after) - x_of(at)) * (x - x_of(at)) + y_of(at);
}

inline double mean_of_every(std::size_t step, std::size_t first, const Samples& samples) {
  double sum = 0;
  int count = 0;
  for (std::size_t k = first; k < samples.size(); k += step, ++count) sum += samples[k];
  return sum / count;
}

/// The mean of samples 0, 4, ..., 40, and that of samples 1 to 40.
inline double mean_r11(const Samples& samples) { return mean_of_every(4, 0, samples); }
inline double mean_r40(const Samples& samples) { return mean_of_every(1, 1, samples); }

/// The average precision, from the precision at each hit in rank order. It may change those.
inline double area_under(std::vector<double>& precision, std::int64_t gt_count,
                         Interpolation interpolation) {
  if (precision.empty() || gt_count == 0) return 0;
  if (interpolation == Interpolation::all) {
    raise_to_envelope(precision);
    return std::accumulate(precision.begin(), precision.end(), 0.0) / static_cast<double>(gt_count);
  }
  Samples samples{};
  auto slot = samples.begin();
  for (const std::int64_t hit : sampled_hits(static_cast<std::int64_t>(precision.size()), gt_count))
    *slot++ = precision[hit];
  raise_to_envelope(samples);
  return interpolation == Interpolation::r11 ? mean_r11(samples) : mean_r40(samples);
}

}  // namespace yawbox::evaluation
