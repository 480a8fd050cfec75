#include "evaluation/curves.hpp"

#include <numeric>

namespace yawbox::evaluation {
namespace {

double mean_of_every(std::size_t step, std::size_t first, const Samples& samples) {
  double sum = 0;
  int count = 0;
  for (std::size_t k = first; k < samples.size(); k += step, ++count) sum += samples[k];
  return sum / count;
}

}  // namespace

std::vector<std::int64_t> sampled_hits(std::int64_t hits, std::int64_t gt_count) {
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

double mean_r11(const Samples& samples) { return mean_of_every(4, 0, samples); }
double mean_r40(const Samples& samples) { return mean_of_every(1, 1, samples); }

double area_under(const ClassEvaluation& scored, Interpolation interpolation) {
  if (scored.hits() == 0 || scored.gt_count == 0) return 0;
  if (interpolation == Interpolation::all) {
    std::vector<double> envelope = scored.precision;
    raise_to_envelope(envelope);
    return std::accumulate(envelope.begin(), envelope.end(), 0.0) /
           static_cast<double>(scored.gt_count);
  }
  Samples samples{};
  auto slot = samples.begin();
  for (const std::int64_t hit : sampled_hits(scored.hits(), scored.gt_count)) {
    *slot++ = scored.precision[hit];
  }
  raise_to_envelope(samples);
  return interpolation == Interpolation::r11 ? mean_r11(samples) : mean_r40(samples);
}

}  // namespace yawbox::evaluation
