// One frame's misses and false alarms, by the benchmark's second pass with every detection let in.

#include <algorithm>

#include "core/arguments.hpp"
#include "evaluation/kitti/pairs.hpp"
#include "evaluation/kitti/rules.hpp"

namespace yawbox::evaluation::kitti {
namespace {

using Objects = std::vector<KittiObject>;

void add_mistakes(const Objects& labels, const Objects& detections, const ClassRule& rule,
                  KittiMetric metric, int difficulty, std::vector<Mistake>& mistakes) {
  struct Candidate {
    Shape shape;
    Mistake mistake;
    bool is_taken;
  };
  std::vector<Candidate> candidates;
  for (std::size_t row = 0; row < detections.size(); ++row) {
    const KittiObject& own = detections[row];
    if (!equal_ignoring_case(own.type, rule.name) || detection_level(own) > difficulty) continue;
    candidates.push_back({Shape(own), {false, static_cast<std::int32_t>(row), 0}, false});
  }

  for (std::size_t row = 0; row < labels.size(); ++row) {
    const bool is_own = equal_ignoring_case(labels[row].type, rule.name);
    if (!is_own && !rule.is_neighbour(labels[row].type)) continue;
    const Shape shape(labels[row]);
    Mistake miss{true, static_cast<std::int32_t>(row), 0};
    Candidate* best = nullptr;
    double best_overlap = rule.official_overlap;
    for (Candidate& candidate : candidates) {
      const double overlap = Intersection(candidate.shape, shape).overlap(metric);
      miss.closest = std::max(miss.closest, overlap);
      candidate.mistake.closest = std::max(candidate.mistake.closest, overlap);
      if (candidate.is_taken || !(overlap > best_overlap)) continue;
      best = &candidate;
      best_overlap = overlap;
    }
    if (best != nullptr) {
      best->is_taken = true;
    } else if (is_own && label_level(labels[row]) <= difficulty) {
      mistakes.push_back(miss);
    }
  }

  for (const Candidate& candidate : candidates) {
    const auto excuses = [&](const KittiObject& label) {
      return label.is_dont_care() &&
             Intersection(candidate.shape, Shape(label)).coverage(metric) > rule.official_overlap;
    };
    if (candidate.is_taken || std::any_of(labels.begin(), labels.end(), excuses)) continue;
    mistakes.push_back(candidate.mistake);
  }
}

}  // namespace
}  // namespace yawbox::evaluation::kitti

namespace yawbox {

std::vector<Mistake> kitti_mistakes(const std::vector<KittiObject>& labels,
                                    const std::vector<KittiObject>& detections, KittiMetric metric,
                                    int difficulty) {
  namespace kitti = evaluation::kitti;
  detail::Arguments("kitti_mistakes")
      .require(difficulty >= 0 && difficulty < kitti::never, "difficulty", "0, 1 or 2", difficulty);
  if (metric == KittiMetric::aos) metric = KittiMetric::bbox;
  std::vector<Mistake> mistakes;
  for (const kitti::ClassRule& rule : kitti::class_rules) {
    kitti::add_mistakes(labels, detections, rule, metric, difficulty, mistakes);
  }
  return mistakes;
}

}  // namespace yawbox
