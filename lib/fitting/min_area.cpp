// The smallest rectangle has a side along an edge of the hull (Freeman and Shapira, 1975).

#include "fitting/headings.hpp"
#include "fitting/hull.hpp"

namespace yawbox::fitting {
namespace {

using kernels::fit_lanes;
using std::int64_t;

/// The greatest share by which areas that tie may differ. Far from the origin float32 is so coarse
/// that all would tie otherwise.
constexpr double max_area_tolerance = 5e-5;
/// Closeness scores within this share of the best differ by the rounding of their sums alone.
constexpr double closeness_tolerance = 1e-5;

struct Rectangle {
  Vector2<double> edge;
  double length;
  double depth;

  double area() const { return length * depth; }
  double half_perimeter() const { return length + depth; }
};

/// The smallest rectangles so far, in order. A circle ties on every edge, so their number is
/// capped.
struct Smallest {
  void add(const Rectangle& rectangle) {
    if (size == fit_lanes && !(rectangle.area() < items[size - 1].area())) return;
    int slot = size < fit_lanes ? size++ : size - 1;
    for (; slot > 0 && rectangle.area() < items[slot - 1].area(); --slot)
      items[slot] = items[slot - 1];
    items[slot] = rectangle;
  }

  Rectangle items[fit_lanes];
  int size = 0;
};

/// Rotating calipers.
template <class T>
Smallest smallest_rectangles(const Hull<T>& hull) {
  const auto between = [&](int64_t from, int64_t to) {
    return Vector2<double>{double{hull[to].x} - hull[from].x, double{hull[to].y} - hull[from].y};
  };
  const auto dot = [](Vector2<double> a, Vector2<double> b) { return a.x * b.x + a.y * b.y; };
  // Each caliper stops at the first edge that no longer leads in its direction. Edges are measured
  // themselves, as a short one would be lost in the rounding of its ends' projections.
  const auto advance = [&](int64_t& vertex, int64_t limit, Vector2<double> direction) {
    const auto wrap = [&](int64_t i) { return i < hull.size ? i : i - hull.size; };
    while (vertex < limit && dot(between(wrap(vertex), wrap(vertex) + 1), direction) > 0) ++vertex;
    return wrap(vertex);
  };

  Smallest smallest;
  int64_t ahead = 0;
  int64_t across = 0;
  int64_t behind = 0;
  for (int64_t i = 0; i < hull.size; ++i) {
    const Vector2<double> edge = between(i, i + 1);
    const Vector2<double> inwards{-edge.y, edge.x};
    const int64_t lap = i + hull.size;
    const int64_t front = advance(ahead = std::max(ahead, i + 1), lap, edge);
    const int64_t top = advance(across = std::max(across, ahead), lap, inwards);
    const int64_t back = advance(behind = std::max(behind, across), lap, {-edge.x, -edge.y});
    const double scale = 1 / std::sqrt(dot(edge, edge));
    smallest.add(
        {edge, dot(between(back, front), edge) * scale, dot(between(i, top), inwards) * scale});
  }
  return smallest;
}

}  // namespace

template <class T>
double min_area_heading(const Cluster<T>& cluster, const FitOptions& options) {
  const Hull<T> hull = hull_of(cluster);
  if (hull.size < 2) return 0;
  const Smallest smallest = smallest_rectangles(hull);
  const Rectangle* const rectangles = smallest.items;

  const double slack = std::min(2 * rounding_of(cluster) * rectangles[0].half_perimeter(),
                                max_area_tolerance * rectangles[0].area());
  int ties = 1;
  while (ties < smallest.size && rectangles[ties].area() <= rectangles[0].area() + slack) ++ties;
  T headings[fit_lanes] = {};
  for (int k = 0; k < ties; ++k)
    headings[k] = heading_along<T>(rectangles[k].edge.x, rectangles[k].edge.y);
  if (ties == 1) return headings[0];

  T closeness[fit_lanes];
  cluster.kernels->score_headings(cluster, kernels::Criterion::closeness,
                                  static_cast<T>(options.min_distance), headings, closeness);
  // Where that ties too, as on a bare triangle, the shortest outline does not depend on the pose.
  const auto best = std::max_element(closeness, closeness + ties) - closeness;
  auto winner = best;
  for (int k = 0; k < ties; ++k) {
    if (closeness[k] >= closeness[best] * (1 - closeness_tolerance) &&
        rectangles[k].half_perimeter() < rectangles[winner].half_perimeter()) {
      winner = k;
    }
  }
  return headings[winner];
}

template double min_area_heading(const Cluster<float>&, const FitOptions&);
template double min_area_heading(const Cluster<double>&, const FitOptions&);

}  // namespace yawbox::fitting
