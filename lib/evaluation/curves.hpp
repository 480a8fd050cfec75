#pragma once

// The last step of evaluation: a curve of precision against recall becomes a number.

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "yawbox/average_precision.hpp"

namespace yawbox::evaluation {

/// KITTI samples a curve at a recall of 0, and after each of this many equal steps.
inline constexpr int recall_steps = 40;
using Samples = std::array<double, recall_steps + 1>;

/// Which of the ranked hits, counted from 0, are sampled: about one for each fortieth of recall.
std::vector<std::int64_t> sampled_hits(std::int64_t hits, std::int64_t gt_count);

/// Raises each value to the greatest from it onwards.
template <class Values>
void raise_to_envelope(Values& values) {
  for (std::size_t k = values.size(); k > 1; --k) {
    values[k - 2] = std::max(values[k - 2], values[k - 1]);
  }
}

/// The mean of samples 0, 4, ..., 40, and that of samples 1 to 40.
double mean_r11(const Samples& samples);
double mean_r40(const Samples& samples);

/// The average precision of a class whose curve is complete.
double area_under(const ClassEvaluation& scored, Interpolation interpolation);

}  // namespace yawbox::evaluation
