#pragma once

// Scores headings, with one in each lane. Every lane adds up the points in their own order, so the
// sums do not depend on the number of lanes.

#include "kernels/cluster.hpp"

namespace yawbox::kernels {
namespace {

YAWBOX_INLINE Vector2<Lanes> turned_point(const Cluster<Real>& cluster, int64_t i,
                                          const Rotation<Lanes>& rotation) {
  const Lanes x = cluster.local_x[i];
  const Lanes y = cluster.local_y[i];
  return {mul_add(x, rotation.cos, y * rotation.sin), mul_add(y, rotation.cos, x * -rotation.sin)};
}

/// The rectangles around a cluster at a pack of headings.
struct Rectangles {
  YAWBOX_INLINE Rectangles(const Cluster<Real>& cluster, Lanes headings)
      : rotation(sincos(headings)) {
    for (int64_t i = 0; i < cluster.count; ++i) {
      const Vector2<Lanes> point = turned_point(cluster, i, rotation);
      u.add(point.x);
      v.add(point.y);
    }
  }

  /// Calls `visit(a, b)` with the distances of the points in [begin, end) inwards from the nearer
  /// limit of u and of v.
  template <class Visit>
  YAWBOX_INLINE void for_each_depth(const Cluster<Real>& cluster, int64_t begin, int64_t end,
                                    const Visit& visit) const {
    for (int64_t i = begin; i < end; ++i) {
      const Vector2<Lanes> point = turned_point(cluster, i, rotation);
      visit(u.depth_of(point.x), v.depth_of(point.y));
    }
  }

  Rotation<Lanes> rotation;
  Span u;
  Span v;
};

template <int size>
struct Sums {
  Lanes of[size];
};

/// What `add(sums, a, b)` gathers over all points. Adding in runs keeps float32 accurate.
template <int size, class Add>
YAWBOX_INLINE Sums<size> sum_depths(const Cluster<Real>& cluster, const Rectangles& rectangles,
                                    const Add& add) {
  constexpr int64_t run_length = 256;  // costs a sum 8 of its 24 bits at most
  Sums<size> total{};
  for (int64_t begin = 0; begin < cluster.count; begin += run_length) {
    Sums<size> run{};
    rectangles.for_each_depth(cluster, begin, least(begin + run_length, cluster.count),
                              [&](Lanes a, Lanes b) { add(run.of, a, b); });
    for (int k = 0; k < size; ++k) total.of[k] = total.of[k] + run.of[k];
  }
  return total;
}

YAWBOX_INLINE Lanes closeness(const Cluster<Real>& cluster, const Rectangles& rectangles,
                              Lanes min_distance) {
  const auto add = [&](Lanes* sums, Lanes a, Lanes b) {
    sums[0] = sums[0] + Lanes(1.0F) / max(min(a, b), min_distance);
  };
  return sum_depths<1>(cluster, rectangles, add).of[0];
}

/// Adds a point to five sums: of the depths and their squares, then of those nearer a limit of u
/// with their count.
YAWBOX_INLINE void add_moments(Lanes* sums, Lanes a, Lanes b) {
  const Lanes depth = min(a, b);
  const Lanes share = keep_if(a < b, Lanes(1.0F));
  const Lanes own = depth * share;
  sums[0] = sums[0] + depth;
  sums[1] = mul_add(depth, depth, sums[1]);
  sums[2] = sums[2] + own;
  sums[3] = mul_add(own, own, sums[3]);
  sums[4] = sums[4] + share;
}

YAWBOX_INLINE Lanes variance_from(const Lanes* sums, int64_t count) {
  const auto variance = [](Lanes sum, Lanes squares, Lanes size) {
    const Lanes mean = sum / size;
    return keep_if(size > Lanes(0.0F), squares / size - mean * mean);
  };
  return variance(sums[2], sums[3], sums[4]) +
         variance(sums[0] - sums[2], sums[1] - sums[3], Lanes(static_cast<Real>(count)) - sums[4]);
}

YAWBOX_INLINE Lanes depth_variance(const Cluster<Real>& cluster, const Rectangles& rectangles) {
  const auto add = [](Lanes* sums, Lanes a, Lanes b) { add_moments(sums, a, b); };
  return variance_from(sum_depths<5>(cluster, rectangles, add).of, cluster.count);
}

inline void score_headings(const Cluster<Real>& cluster, Criterion criterion, Real min_distance,
                           const Real* headings, Real* scores) {
  for (int first = 0; first < fit_lanes; first += width) {
    const Rectangles rectangles(cluster, load(headings + first));
    if (criterion == Criterion::area) {
      store(scores + first, rectangles.u.half() * rectangles.v.half() * -4.0F);
    } else if (criterion == Criterion::closeness) {
      store(scores + first, closeness(cluster, rectangles, min_distance));
    } else {
      store(scores + first, -depth_variance(cluster, rectangles));
    }
  }
}

}  // namespace
}  // namespace yawbox::kernels
