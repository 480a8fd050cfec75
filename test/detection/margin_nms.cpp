#include "margin_nms.hpp"

#include <algorithm>
#include <complex>
#include <numeric>

namespace yawbox::test {
namespace {

using Point = std::complex<double>;

double cross(Point a, Point b) { return (std::conj(a) * b).imag(); }

struct Footprint {
  explicit Footprint(const float* box)
      : centre(box[0], box[1]), half(box[3] / 2, box[4] / 2), turn(std::polar<double>(1, box[6])) {}

  /// They go round, and repeat after the fourth.
  Point corner(int k) const {
    const Point own = k % 2 == 0 ? half : -std::conj(half);
    return centre + turn * (k % 4 < 2 ? own : -own);
  }
  bool holds(Point point, double margin) const {
    const Point own = (point - centre) / turn;
    return std::abs(own.real()) <= half.real() + margin &&
           std::abs(own.imag()) <= half.imag() + margin;
  }
  double area() const { return 4 * half.real() * half.imag(); }

  Point centre, half, turn;
};

double iou_with_margin(const Footprint& a, const Footprint& b, double margin) {
  if (std::abs(a.centre - b.centre) > std::abs(a.half) + std::abs(b.half)) return 0;
  std::vector<Point> ring;
  for (int i = 0; i < 4; ++i) {
    if (b.holds(a.corner(i), margin)) ring.push_back(a.corner(i));
    if (a.holds(b.corner(i), margin)) ring.push_back(b.corner(i));
    const Point side = a.corner(i + 1) - a.corner(i);
    for (int j = 0; j < 4; ++j) {
      const Point other = b.corner(j + 1) - b.corner(j);
      const Point gap = b.corner(j) - a.corner(i);
      const double s = cross(gap, other) / cross(side, other);
      const double t = cross(gap, side) / cross(side, other);
      if (s > 0 && s < 1 && t > 0 && t < 1) ring.push_back(a.corner(i) + s * side);
    }
  }
  const Point middle =
      std::accumulate(ring.begin(), ring.end(), Point()) / static_cast<double>(ring.size());
  for (Point& point : ring) point -= middle;
  std::sort(ring.begin(), ring.end(), [](Point p, Point q) { return std::arg(p) < std::arg(q); });
  double common = 0;
  for (std::size_t i = 0; i < ring.size(); ++i)
    common += cross(ring[i], ring[(i + 1) % ring.size()]) / 2;
  return common / (a.area() + b.area() - common);
}

}  // namespace

Found suppress_with_margin(const Found& candidates, const Selection& selection, double margin) {
  Found kept = candidates;
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < candidates.boxes.rows && count < selection.post_max; ++row) {
    const std::int32_t label = candidates.labels[row];
    const Footprint own(candidates.boxes[row]);
    const float threshold =
        for_class(selection.class_nms_thresholds, label, selection.nms_threshold);
    bool is_kept = std::count(kept.labels.begin(), kept.labels.begin() + count, label) <
                   for_class(selection.class_post_max, label, no_cap);
    for (std::int64_t k = 0; k < count && is_kept; ++k) {
      is_kept = (selection.nms_per_class && kept.labels[k] != label) ||
                iou_with_margin(Footprint(kept.boxes[k]), own, margin) <= threshold;
    }
    if (!is_kept) continue;
    std::copy_n(candidates.boxes[row], kept.boxes.cols, kept.boxes[count]);
    kept.scores[count] = candidates.scores[row];
    kept.labels[count] = label;
    kept.sources[count++] = candidates.sources[row];
  }
  kept.keep_first(count);
  return kept;
}

}  // namespace yawbox::test
