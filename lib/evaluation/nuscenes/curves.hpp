#pragma once

// How nuScenes turns a class's ranked predictions into AP and errors.

#include <array>
#include <cstdint>
#include <vector>

namespace yawbox::evaluation::nuscenes {

/// Values at the recalls 0, 0.01, ..., 1.
using Samples = std::array<double, 101>;

/// A prediction that took a box of the truth.
struct Hit {
  std::int32_t rank;  ///< among the predictions of its class, from 0
  std::int32_t prediction;
  std::int32_t truth;
};

struct Curve {
  Samples precision{};
  Samples score{};
};

/// `scores` are those of all predictions of the class, and `hits` some of them, both in rank order.
Curve trace_curve(const std::vector<double>& scores, const std::vector<Hit>& hits,
                  std::int64_t truths);

double average_precision(const Curve& curve);

/// One error of a class, from each hit's score and value in rank order. NaN marks a hit without
/// one.
double mean_error(const Curve& curve, const std::vector<double>& scores,
                  std::vector<double> values);

}  // namespace yawbox::evaluation::nuscenes
