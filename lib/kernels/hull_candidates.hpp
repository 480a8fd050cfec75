#pragma once

// Thins a cluster before its exact hull is built, by the first steps of Quickhull. A point is
// dropped only if it lies inside a triangle of other points whatever the rounding, so tiers may
// differ in what they keep but never in the hull.

#include "kernels/fitting.hpp"
#include "kernels/index_lists.hpp"

namespace yawbox::kernels {
namespace {

/// The point of the greatest measure so far, in each lane.
struct Farthest {
  YAWBOX_INLINE void add(Lanes measure, const Vector2<Lanes>& candidate) {
    const Mask is_farther = measure > best;
    best = max(measure, best);
    point = {select(is_farther, candidate.x, point.x), select(is_farther, candidate.y, point.y)};
  }
  YAWBOX_INLINE Vector2<Real> result() const {
    // The last lane serves if a measure has overflowed to NaN.
    const int winner = __builtin_ctz(bits(best == Lanes(greatest_lane(best))) | 1U << (width - 1));
    return {lane(point.x, winner), lane(point.y, winner)};
  }

  Vector2<Lanes> point;
  Lanes best = -infinity;
};

/// Where points lie from an edge of a counter-clockwise polygon. Some are too near to tell.
struct EdgeSide {
  YAWBOX_INLINE EdgeSide(Vector2<Real> from, Vector2<Real> to, const Vector2<Lanes>& point) {
    const Lanes right = (point.x - from.x) * (to.y - from.y);
    const Lanes left = (point.y - from.y) * (to.x - from.x);
    constexpr float rounding = 3e-7F;    // above the four roundings, of 2^-24 each, in a height
    constexpr float underflow = 1e-30F;  // above what a product loses near zero
    const Lanes error = mul_add(abs(right) + abs(left), Lanes(rounding), Lanes(underflow));
    height = right - left;
    outside = bits(height > error);
    inside = bits(-height > error);
  }

  Lanes height;
  uint32_t outside;
  uint32_t inside;
};

class HullThinner {
 public:
  HullThinner(const Cluster<Real>& cluster, int32_t* lists)
      : cluster_(cluster),
        kept_(lists),
        pending_(lists + (cluster.count + list_padding)),
        first_(lists + 2 * (cluster.count + list_padding)),
        second_(lists + 3 * (cluster.count + list_padding)) {}

  /// Returns the end of the kept points.
  int32_t* run() {
    const bool is_wide = cluster_.high.x - cluster_.low.x > cluster_.high.y - cluster_.low.y;
    Farthest start{{cluster_.x[0], cluster_.y[0]}};
    Farthest end = start;
    for (int64_t i = 0; i < cluster_.count; i += width) {
      const Vector2<Lanes> point{load(cluster_.x + i), load(cluster_.y + i)};
      start.add(is_wide ? -point.x : -point.y, point);
      end.add(is_wide ? point.x : point.y, point);
    }
    for (int64_t i = 0; i < cluster_.count; i += width)
      append_indices<width>(pending_ + i, first_lanes(width), i);
    split(start.result(), end.result(), start.result(), pending_, cluster_.count, 0);
    return kept_;
  }

 private:
  /// The listed points lie outside the edge from `a` to `b`. Those that also lie outside one of the
  /// two edges by way of `apex` go on to be split there.
  void split(Vector2<Real> a, Vector2<Real> apex, Vector2<Real> b, int32_t* list, int64_t count,
             int depth) {
    const Real* const xs = cluster_.x;
    const Real* const ys = cluster_.y;
    Farthest first_apex{{apex.x, apex.y}};
    Farthest second_apex = first_apex;
    int32_t* first_end = first_;
    int32_t* second_end = second_;
    int32_t* kept = kept_;
    const auto point_at = [&](int64_t i) YAWBOX_INLINED -> Vector2<Lanes> {
      if (depth == 0) return {load(xs + i), load(ys + i)};
      const ListPack pack(list, i, count);
      return {make_lanes([&](int k) { return xs[pack.entries[k]]; }),
              make_lanes([&](int k) { return ys[pack.entries[k]]; })};
    };
    for (int64_t base = 0; base < count; base += 64) {
      const int64_t size = least(64, count - base);
      std::uint64_t beyond_first = 0;
      std::uint64_t beyond_second = 0;
      std::uint64_t inside = 0;
      for (int k = 0; k < size; k += width) {
        const Vector2<Lanes> point = point_at(base + k);
        const EdgeSide first(a, apex, point);
        const EdgeSide second(apex, b, point);
        first_apex.add(first.height, point);
        second_apex.add(second.height, point);
        beyond_first |= std::uint64_t{first.outside} << k;
        beyond_second |= std::uint64_t{second.outside} << k;
        inside |= std::uint64_t{first.inside & second.inside} << k;
      }
      const std::uint64_t present = ~std::uint64_t{0} >> (64 - size);
      first_end = append_indices<64>(first_end, beyond_first & present, base);
      second_end = append_indices<64>(second_end, beyond_second & ~beyond_first & present, base);
      for_each_bit(~(beyond_first | beyond_second | inside) & present,
                   [&](int k) { *kept++ = list[base + k]; });
    }
    kept_ = kept;

    const int64_t first_count = first_end - first_;
    const int64_t second_count = second_end - second_;
    if (depth > 0) {  // the first list is 0, 1, 2, ...
      for (int64_t i = 0; i < first_count; ++i) first_[i] = list[first_[i]];
      for (int64_t i = 0; i < second_count; ++i) second_[i] = list[second_[i]];
    }
    __builtin_memcpy(list, first_, first_count * sizeof(int32_t));
    __builtin_memcpy(list + first_count, second_, second_count * sizeof(int32_t));

    const int64_t dropped = count - first_count - second_count;
    const bool is_paying = depth < free_splits || points_per_drop * dropped > count;
    const auto go_on = [&](Vector2<Real> from, const Farthest& next, Vector2<Real> to,
                           int32_t* part, int64_t size) {
      if (is_paying && size > few) return split(from, next.result(), to, part, size, depth + 1);
      for (int64_t i = 0; i < size; ++i) *kept_++ = part[i];
    };
    go_on(a, first_apex, apex, list, first_count);
    go_on(apex, second_apex, b, list + first_count, second_count);
  }

  /// The first splits enclose no area, or little, so they need not drop anything.
  static constexpr int free_splits = 3;
  /// Later ones must drop one point in this many. That keeps the work linear, even on a circle.
  static constexpr int64_t points_per_drop = 8;
  /// Sorting this many costs less than splitting them.
  static constexpr int64_t few = 4;

  const Cluster<Real>& cluster_;
  int32_t* kept_;
  int32_t* pending_;
  int32_t* first_;
  int32_t* second_;
};

inline int64_t hull_candidates(const Cluster<Real>& cluster, int32_t* lists) {
  static_assert(list_padding <= fit_lanes);
  return HullThinner(cluster, lists).run() - lists;
}

}  // namespace
}  // namespace yawbox::kernels
