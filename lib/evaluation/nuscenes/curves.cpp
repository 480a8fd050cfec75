#include "evaluation/nuscenes/curves.hpp"

#include <algorithm>
#include <cmath>

namespace yawbox::evaluation::nuscenes {
namespace {

// Recalls up to a tenth, and a tenth of precision, are too noisy to count.
constexpr std::size_t first_sample = 11;
constexpr double least_precision = 0.1;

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

}  // namespace

Curve trace_curve(const std::vector<double>& scores, const std::vector<Hit>& hits,
                  std::int64_t truths) {
  Curve curve;
  if (hits.empty()) return curve;
  const auto hits_up_to = [&](std::size_t rank) {
    const auto is_in = [=](const Hit& hit) { return static_cast<std::size_t>(hit.rank) <= rank; };
    return static_cast<double>(std::partition_point(hits.begin(), hits.end(), is_in) -
                               hits.begin());
  };
  const auto recall = [&](std::size_t k) { return hits_up_to(k) / static_cast<double>(truths); };
  const auto precision = [&](std::size_t k) { return hits_up_to(k) / static_cast<double>(k + 1); };
  const auto score = [&](std::size_t k) { return scores[k]; };
  for (std::size_t i = 0; i < curve.score.size(); ++i) {
    // A product, as in the devkit: i / 100 can fall on the other side of a recall.
    const double target = static_cast<double>(i) * 0.01;
    if (target > recall(scores.size() - 1)) break;
    curve.precision[i] = interpolate(target, scores.size(), recall, precision);
    curve.score[i] = interpolate(target, scores.size(), recall, score);
  }
  return curve;
}

double average_precision(const Curve& curve) {
  double sum = 0;
  for (std::size_t i = first_sample; i < curve.precision.size(); ++i) {
    sum += std::max(curve.precision[i] - least_precision, 0.0);
  }
  const double mean = sum / static_cast<double>(curve.precision.size() - first_sample);
  return std::min(mean / (1 - least_precision), 1.0);  // rounding can pass 1
}

double mean_error(const Curve& curve, const std::vector<double>& scores,
                  std::vector<double> values) {
  std::size_t end = curve.score.size();
  while (end > 0 && curve.score[end - 1] == 0) --end;

  double sum = 0;
  double known = 0;
  for (double& value : values) {
    if (!std::isnan(value)) {
      sum += value;
      ++known;
    }
    value = known > 0 ? sum / known : 0;
  }
  if (known == 0 || end <= first_sample) return 1;

  const auto rising_score = [&](std::size_t k) { return scores[scores.size() - 1 - k]; };
  const auto running_mean = [&](std::size_t k) { return values[values.size() - 1 - k]; };
  double total = 0;
  for (std::size_t i = first_sample; i < end; ++i) {
    total += interpolate(curve.score[i], scores.size(), rising_score, running_mean);
  }
  return total / static_cast<double>(end - first_sample);
}

}  // namespace yawbox::evaluation::nuscenes
