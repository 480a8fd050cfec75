#include "evaluation/waymo/curves.hpp"

#include <algorithm>
#include <functional>
#include <map>

// All in float32, as in the official tools.

namespace yawbox::evaluation::waymo {
namespace {

/// Precision against recall.
using Curve = std::vector<Vector2<float>>;

float share(float part, std::int64_t whole) {
  return whole == 0 ? 0 : part / static_cast<float>(whole);
}

/// `worth_of(counts)` is what the hits at a cutoff add to the precision.
template <class WorthOf>
Curve trace(const WaymoGroup& group, const WorthOf& worth_of) {
  std::map<float, float, std::greater<>> precisions = {{0, 0}};
  for (const WaymoCounts& at : group.counts) {
    float& precision = precisions[share(static_cast<float>(at.hits), at.hits + at.misses)];
    precision = std::max(precision, share(worth_of(at), at.hits + at.false_alarms));
  }
  if (precisions.size() == 1) return {};

  // A wide gap in recall is filled with the lower precision, so that no slope bridges it.
  constexpr float step = 0.05F;
  constexpr float widest_gap = step + 1e-6F;
  Curve curve;
  float best = 0;
  for (const auto [recall, precision] : precisions) {
    while (!curve.empty() && curve.back().x - recall > widest_gap) {
      curve.push_back({curve.back().x - step, best});
    }
    if (recall > 0) best = std::max(best, precision);
    curve.push_back({recall, best});
  }
  return curve;
}

float area_under(const Curve& curve) {
  float area = 0;
  for (std::size_t k = 1; k < curve.size(); ++k) {
    const float width = curve[k - 1].x - curve[k].x;
    const float heights = curve[k - 1].y + curve[k].y;
    area = static_cast<float>(area + 0.5 * width * heights);
  }
  return area;
}

}  // namespace

void score_group(WaymoGroup& group) {
  group.curve = trace(group, [](const WaymoCounts& at) { return static_cast<float>(at.hits); });
  group.scores = {
      area_under(group.curve),
      area_under(trace(group, [](const WaymoCounts& at) { return at.heading_accuracy; })),
      area_under(trace(group, [](const WaymoCounts& at) { return at.affinity; }))};
}

}  // namespace yawbox::evaluation::waymo
