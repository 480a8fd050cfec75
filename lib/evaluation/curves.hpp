#pragma once

// The last step of evaluation: a curve of precision against recall becomes a number.

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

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

inline double mean_of_every(std::size_t step, std::size_t first, const Samples& samples) {
  double sum = 0;
  int count = 0;
  for (std::size_t k = first; k < samples.size(); k += step, ++count) sum += samples[k];
  return sum / count;
}

/// The mean of samples 0, 4, ..., 40, and that of samples 1 to 40.
inline double mean_r11(const Samples& samples) { return mean_of_every(4, 0, samples); }
inline double mean_r40(const Samples& samples) { return mean_of_every(1, 1, samples); }

}  // namespace yawbox::evaluation
