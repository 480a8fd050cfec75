#include "fitting/headings.hpp"

namespace yawbox::fitting {
namespace {

using kernels::fit_lanes;
using kernels::Outline;
using std::int64_t;

// The smallest rectangle has a side along an edge of the hull (Freeman and Shapira, 1975).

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

// The search of Zhang, Xu, Dong and Dolan (2017): try headings a step apart, and keep the best.

/// A quarter turn at the finest step, in whole packs.
constexpr int max_headings =
    (static_cast<int>(quarter_turn / finest_step) / fit_lanes + 1) * fit_lanes;
/// Scores within this share of the best differ by rounding alone.
constexpr float score_tolerance = 1e-6F;
/// In steps. Keeps a step that divides a range, but for rounding, from gaining or losing a heading.
constexpr double count_slack = 1e-4;
/// Two rounds divide the step by 64, which is finer than a sensor's noise lets a heading be known.
constexpr int refining_rounds = 2;

/// The first and the last of a run of samples. In a ring the last may be past the end.
struct Plateau {
  int first, last;
};

/// The longest run of scores that equal the best up to rounding.
template <class T>
Plateau best_plateau(const T* scores, int count, bool is_ring) {
  T best = -geometry::infinity;
  for (int i = 0; i < count; ++i) best = geometry::max(scores[i], best);
  const T enough = best - std::abs(best) * T{score_tolerance};
  const auto is_best = [&](int i) { return scores[i < count ? i : i - count] >= enough; };

  Plateau longest{0, -1};
  for (int first = 0; first < count; ++first) {
    if (!is_best(first)) continue;
    const int end = is_ring ? first + count : count;
    int last = first;
    while (last + 1 < end && is_best(last + 1)) ++last;
    if (last - first > longest.last - longest.first) longest = {first, last};
    first = last;
  }
  return longest.last < 0 ? Plateau{0, count - 1} : longest;
}

// The default fit. The classic criteria measure from the outermost points, so that one mirror or
// stray return moves a whole side. Here a coarse search measures from sides that leave a few points
// out, and its best outline then settles onto the faces by reweighted least squares.

/// How far the coarse search's heading is taken to be off.
constexpr double coarse_error = 2 * pi / 180;

/// An object is at least this many reaches across, or all its points would be near every side.
constexpr int least_reaches_across = 10;
/// The coarse outline is off by more than a face's noise, so at first it reaches this much farther.
constexpr float wide_reach_factor = 2.5F;

/// When to stop settling: after `max_steps`, or once a step is below `precision`, in radians.
struct Effort {
  int max_steps;
  float precision;
};
/// The wide reach need only bring the faces within the narrow one.
constexpr Effort rough{4, 2e-3F};
/// Far below what a sensor resolves. The cap bounds the time on a cluster with round faces.
constexpr Effort thorough{20, 1e-5F};
/// If the sides then hold less than this share of the points, as on a bush, more steps would only
/// wander. A vehicle's hold more.
constexpr int steps_to_find_faces = 4;
constexpr float least_face_share = 0.2F;

/// A side is the far one if its opposite has over this many times its weight.
constexpr int far_side_ratio = 3;
/// In reaches: a dropped side goes where it is no point's nearest, yet its square stays finite.
constexpr float dropped_distance = 1e12F;
/// A share of the faces' moment. It outweighs the rounding of a spread that cancels to nothing.
constexpr float relative_damping = 1e-4F;
/// A side that is still on its way may yet turn the outline, so a shift by one reach counts as this
/// turn, in radians.
constexpr float turn_per_shift = 0.01F;

template <class T>
class Settler {
 public:
  Settler(const Cluster<T>& cluster, const std::optional<Window>& window, const Outline<T>& start,
          T expected_heading)
      : cluster_(cluster), window_(window), outline_(start), expected_heading_(expected_heading) {}

  void settle(T reach, Effort effort) {
    for (int i = 0; i < effort.max_steps; ++i) {
      join_thin_sides(reach);
      sums_ = cluster_.kernels->sum_faces(cluster_, outline_, reach);
      if (!(step(reach) > effort.precision)) return;
      if (i >= steps_to_find_faces && !has_faces()) return;
    }
  }

  /// A far side rests on the few points that end a face, and would keep them from it.
  void drop_far_sides(T reach) {
    for (int side = 0; side < 4; ++side) {
      if (far_side_ratio * sums_.weight[side] < sums_.weight[side ^ 1]) drop(side, reach);
    }
  }

  T heading() const { return outline_.heading; }

 private:
  bool has_faces() const {
    const T weight = sums_.weight[0] + sums_.weight[1] + sums_.weight[2] + sums_.weight[3];
    return weight >= least_face_share * static_cast<T>(cluster_.count);
  }

  /// Two opposite sides within reach of each other would share one face's noise between them.
  void join_thin_sides(T reach) {
    T* const limits = outline_.limits;
    for (const int low : {0, 2}) {
      if (limits[low + 1] - limits[low] > reach) continue;
      limits[low] = (limits[low] + limits[low + 1]) / 2;
      drop(low + 1, reach);
    }
  }

  void drop(int side, T reach) {
    outline_.limits[side] = (side % 2 == 0 ? -reach : reach) * dropped_distance;
  }

  /// The least-squares turn, with each side free to shift.
  T best_turn(T reach) const {
    T weight = 0;
    T spread = sums_.along_squared;
    T tilt = sums_.along_across;
    T scatter = sums_.across_squared;
    for (int side = 0; side < 4; ++side) {
      if (!(sums_.weight[side] > 0)) continue;
      const T mean_along = sums_.along[side] / sums_.weight[side];
      weight += sums_.weight[side];
      spread -= mean_along * sums_.along[side];
      tilt -= mean_along * sums_.across[side];
      scatter -= sums_.across[side] / sums_.weight[side] * sums_.across[side];
    }
    // Short, thick faces say less than the coarse search did, so its heading serves as a prior.
    const T prior = std::max(scatter, T{0}) / weight / static_cast<T>(coarse_error * coarse_error);
    const T damping = reach * reach + sums_.along_squared * relative_damping;
    return (prior * (expected_heading_ - outline_.heading) - tilt) / (spread + prior + damping);
  }

  /// One Gauss-Newton step in the heading and the limits. Returns its size.
  T step(T reach) {
    T heading = outline_.heading + best_turn(reach);
    if (!std::isfinite(heading)) return 0;
    if (window_) heading = static_cast<T>(std::clamp<double>(heading, window_->low, window_->high));
    const T turn = heading - outline_.heading;
    outline_.heading = heading;

    T size = std::abs(turn);
    for (int side = 0; side < 4; ++side) {
      if (!(sums_.weight[side] > 0)) continue;
      const T shift = (sums_.across[side] + turn * sums_.along[side]) / sums_.weight[side];
      outline_.limits[side] += shift;
      size = std::max(size, std::abs(shift) / reach * T{turn_per_shift});
    }
    return size;
  }

  const Cluster<T>& cluster_;
  const std::optional<Window>& window_;
  Outline<T> outline_;
  T expected_heading_;
  kernels::FaceSums<T> sums_{};
};

/// The coarse search's sample. With half as many the mean error on real cars rises by 3%.
constexpr int64_t searched_points = 512;
/// The sample on which the outline settles. A point costs less there, and counts for more.
constexpr int64_t settled_points = 1024;

/// About `wanted` of the points of a cluster that is `size` across, chosen whatever their order.
/// Only its local coordinates hold them, which are `x` and `y` unless it is the whole cluster.
template <class T>
Cluster<T> sample_of(const Cluster<T>& cluster, T size, int64_t wanted, T* x, T* y) {
  constexpr int steps_across = 4096;  // a millimetre on a car, so that few points share a step
  if (cluster.count <= wanted) return cluster;
  const T share = static_cast<T>(wanted) / static_cast<T>(cluster.count);
  Cluster<T> sample = cluster;
  sample.count = cluster.kernels->list_sample(cluster, share, steps_across / size, cluster.lists);
  if (sample.count == 0) return cluster;
  for (int64_t i = 0; i < sample.count; ++i) {
    x[i] = cluster.local_x[cluster.lists[i]];
    y[i] = cluster.local_y[cluster.lists[i]];
  }
  sample.local_x = x;
  sample.local_y = y;
  return sample;
}

/// Where a parabola through the best merit and its neighbours peaks, in steps from the best.
template <class T>
double peak_offset(const T* merits, int best, bool is_ring) {
  if (!is_ring && (best == 0 || best == fit_lanes - 1)) return 0;
  const double before = merits[(best + fit_lanes - 1) % fit_lanes];
  const double after = merits[(best + 1) % fit_lanes];
  const double bend = 2 * merits[best] - before - after;
  return bend > 0 ? (after - before) / (2 * bend) : 0;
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

template <class T>
std::optional<double> search_heading(const Cluster<T>& cluster, kernels::Criterion criterion,
                                     const std::optional<Window>& window,
                                     const FitOptions& options) {
  T scores[max_headings] = {};
  const auto search = [&](int count, bool is_ring, const auto& heading_at) {
    for (int first = 0; first < count; first += fit_lanes) {
      T headings[fit_lanes];
      for (int k = 0; k < fit_lanes; ++k) headings[k] = static_cast<T>(heading_at(first + k));
      cluster.kernels->score_headings(cluster, criterion, static_cast<T>(options.min_distance),
                                      headings, scores + first);
    }
    return best_plateau(scores, count, is_ring);
  };

  // A window's headings lie evenly about its middle; others start at 0.
  double step = options.step;
  int count = static_cast<int>(std::ceil(quarter_turn / step - count_slack));
  double start = 0;
  if (window) {
    const int each_way = static_cast<int>((window->high - window->low) / 2 / step + count_slack);
    count = 2 * each_way + 1;
    start = (window->low + window->high) / 2 - each_way * step;
  }
  const auto coarse = [&](int i) {
    return i < count ? start + i * step : start + quarter_turn + (i - count) * step;
  };
  const Plateau plateau = search(count, !window, coarse);
  if (count > 1 && plateau.last - plateau.first + 1 == count) return std::nullopt;

  // Each round looks outwards from both ends of the best run, eight times as finely.
  Window best{coarse(plateau.first), coarse(plateau.last)};
  constexpr int half = fit_lanes / 2;
  for (int round = 0; options.refine && round < refining_rounds; ++round) {
    step /= half;
    const auto fine = [&](int i) {
      const double heading =
          i < half ? best.low - (half - 1 - i) * step : best.high + (i - half) * step;
      return window ? geometry::clamp(heading, window->low, window->high) : heading;
    };
    const Plateau finer = search(fit_lanes, false, fine);
    best = {fine(finer.first), fine(finer.last)};
  }
  return (best.low + best.high) / 2;
}

template <class T>
double l_shape_heading(const Cluster<T>& cluster, const std::optional<Window>& window,
                       const FitOptions& options) {
  const Window range = window.value_or(Window{0, quarter_turn});
  const double step = (range.high - range.low) / fit_lanes;
  Outline<T> outlines[fit_lanes];
  for (int i = 0; i < fit_lanes; ++i)
    outlines[i].heading = static_cast<T>(range.low + (i + 0.5) * step);

  const T width = cluster.high.x - cluster.low.x;
  const T depth = cluster.high.y - cluster.low.y;
  const T size = std::sqrt(width * width + depth * depth);
  const T reach = std::min(static_cast<T>(options.face_tolerance), size / least_reaches_across);
  // On a long object, half a step takes the ends of a face out of the usual reach.
  const T wide_reach = std::max(reach * T{wide_reach_factor}, size * static_cast<T>(step) / 2);

  T merits[fit_lanes];
  auto* const spare = reinterpret_cast<T*>(cluster.vertices);
  const Cluster<T> few = sample_of(cluster, size, searched_points, spare, spare + cluster.count);
  const auto outliers = static_cast<T>(outliers_among(few.count));
  cluster.kernels->trim_outlines(few, outliers, wide_reach, outlines, merits);
  const auto best = static_cast<int>(std::max_element(merits, merits + fit_lanes) - merits);
  const double expected = outlines[best].heading + step * peak_offset(merits, best, !window);

  const Cluster<T> many =
      sample_of(cluster, size, settled_points, cluster.local_x, cluster.local_y);
  Settler<T> settler(many, window, outlines[best], static_cast<T>(expected));
  settler.settle(wide_reach, rough);
  settler.drop_far_sides(reach);
  settler.settle(reach, thorough);
  return settler.heading();
}

template double min_area_heading(const Cluster<float>&, const FitOptions&);
template double min_area_heading(const Cluster<double>&, const FitOptions&);
template std::optional<double> search_heading(const Cluster<float>&, kernels::Criterion,
                                              const std::optional<Window>&, const FitOptions&);
template std::optional<double> search_heading(const Cluster<double>&, kernels::Criterion,
                                              const std::optional<Window>&, const FitOptions&);
template double l_shape_heading(const Cluster<float>&, const std::optional<Window>&,
                                const FitOptions&);
template double l_shape_heading(const Cluster<double>&, const std::optional<Window>&,
                                const FitOptions&);

}  // namespace yawbox::fitting
