#pragma once

// Loads a cluster and measures its extent, with a point in each lane.

#include "kernels/fitting.hpp"
#include "kernels/index_lists.hpp"
#include "kernels/rows.hpp"

namespace yawbox::kernels {
namespace {

/// The least and the greatest value that each lane has seen.
struct Span {
  YAWBOX_INLINE void add(Lanes x) {
    low = min(low, x);
    high = max(high, x);
  }
  YAWBOX_INLINE void add_unless_nan(Lanes x) {
    low = min(x, low);
    high = max(x, high);
  }
  YAWBOX_INLINE Lanes depth_of(Lanes x) const { return min(x - low, high - x); }
  YAWBOX_INLINE Lanes half() const { return (high - low) * 0.5F; }

  // Adding zero hides which lane's zero won.
  YAWBOX_INLINE Real lowest() const { return least_lane(low) + 0; }
  YAWBOX_INLINE Real highest() const { return greatest_lane(high) + 0; }

  Lanes low = infinity;
  Lanes high = -infinity;
};

/// Sums over points are kept in `fit_lanes` parts, so that every tier adds in the same order.
inline constexpr int sum_packs = fit_lanes / width;

/// In every lane.
template <int half = width / 2>
YAWBOX_INLINE Lanes sum_of_lanes(Lanes x) {
  if constexpr (half == 0) {
    return x;
  } else {
    return sum_of_lanes<half / 2>(x + make_lanes([=](int k) { return lane(x, k ^ half); }));
  }
}

/// Adds up `part(k)` for each k below `sum_packs`, by halves.
template <class Part>
YAWBOX_INLINE Real sum_of_parts(const Part& part) {
  Lanes parts[sum_packs];
  for (int k = 0; k < sum_packs; ++k) parts[k] = part(k);
  for (int half = sum_packs / 2; half > 0; half /= 2) {
    for (int k = 0; k < half; ++k) parts[k] = parts[k] + parts[k + half];
  }
  return lane(sum_of_lanes(parts[0]), 0);
}

inline void load_cluster(View<const Real> points, const int32_t* rows, int64_t size,
                         Cluster<Real>& cluster) {
  Real* const xs = cluster.x;
  Real* const ys = cluster.y;
  Real* const zs = cluster.z;
  Span x_span;
  Span y_span;
  Span z_span;
  int64_t count = 0;
  const auto add = [&](const Vector3<Lanes>& point, int64_t points_in_it) YAWBOX_INLINED {
    store(xs + count, point.x);
    store(ys + count, point.y);
    store(zs + count, point.z);
    count += points_in_it;
    x_span.add(point.x);
    y_span.add(point.y);
    z_span.add(point.z);
  };
  const auto load_each = [&](int64_t begin, int64_t end) YAWBOX_INLINED {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = rows != nullptr ? rows[i] : i;
      const Real x = points(row, 0);
      const Real y = points(row, 1);
      const Real z = points.cols() > 2 ? points(row, 2) : 0;
      if (is_finite(x) && is_finite(y) && is_finite(z)) add({x, y, z}, 1);
    }
  };
  const auto load_pack = [&](int64_t i, const Vector3<Lanes>& point) YAWBOX_INLINED {
    const int64_t end = least(i + width, size);
    if (any(!(is_finite(point.x) && is_finite(point.y) && is_finite(point.z))))
      return load_each(i, end);
    add(point, end - i);
  };
  if (points.cols() < 3) {
    load_each(0, size);
  } else if (rows == nullptr || size == 0) {
    for_each_point_pack(points, size, load_pack);
  } else {
    const bool has_quads = can_load_point_quads(points, rows[size - 1] + 1);
    for (int64_t i = 0; i < size; i += width) {
      // A cluster's rows lie in short runs, which the processor does not foresee.
      constexpr int ahead = 64;
      for (int k = 0; k < width; k += 4)
        __builtin_prefetch(points.address(rows[least(i + ahead + k, size - 1)]));
      load_pack(i, gather_points(points, ListPack(rows, i, size).entries, has_quads));
    }
  }
  cluster.count = count;
  if (count == 0) return;

  const Vector3<Real> low{x_span.lowest(), y_span.lowest(), z_span.lowest()};
  const Vector3<Real> high{x_span.highest(), y_span.highest(), z_span.highest()};
  const Vector3<Real> middle{low.x / 2 + high.x / 2, low.y / 2 + high.y / 2,
                             low.z / 2 + high.z / 2};
  cluster.low = low;
  cluster.high = high;
  cluster.middle = middle;
  Real* const columns[] = {xs, ys, zs};
  for (Real* const values : columns) {
    for (int k = 0; k < fit_lanes; k += width) store(values + count + k, Lanes(values[count - 1]));
  }
  for (int64_t i = 0; i < groups(count, fit_lanes) * fit_lanes; i += width) {
    store(cluster.local_x + i, load(xs + i) - middle.x);
    store(cluster.local_y + i, load(ys + i) - middle.y);
  }
}

template <bool keeps_points>
Bounds<Real> turned_bounds(const Cluster<Real>& shared, Vector2<Real> origin,
                           Rotation<Real> rotation) {
  const Cluster<Real> cluster = shared;  // a copy, which the stores cannot alias
  Span u;
  Span v;
  for (int64_t i = 0; i < cluster.count; i += width) {
    const Vector2<Lanes> turned =
        unrotate<Lanes>({load(cluster.x + i) - origin.x, load(cluster.y + i) - origin.y},
                        {rotation.cos, rotation.sin});
    u.add(turned.x);
    v.add(turned.y);
    if (!keeps_points) continue;
    store(cluster.local_x + i, turned.x);
    store(cluster.local_y + i, turned.y);
  }
  if (keeps_points) {
    store(cluster.local_x + cluster.count, Lanes(not_a_number));
    store(cluster.local_y + cluster.count, Lanes(not_a_number));
  }
  return {u.lowest(), v.lowest(), u.highest(), v.highest()};
}

}  // namespace
}  // namespace yawbox::kernels
