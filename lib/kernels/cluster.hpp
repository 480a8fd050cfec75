#pragma once

// Loads a cluster and measures its extent, with a point in each lane.

#include "kernels/fitting.hpp"
#include "kernels/rows.hpp"

namespace yawbox::kernels {
namespace {

/// The least and the greatest value that each lane has seen.
struct Span {
  YAWBOX_INLINE void add(Lanes x) {
    low = min(low, x);
    high = max(high, x);
  }
  YAWBOX_INLINE Lanes depth_of(Lanes x) const { return min(x - low, high - x); }
  YAWBOX_INLINE Lanes half() const { return (high - low) * 0.5F; }

  // Adding zero hides which lane's zero won.
  YAWBOX_INLINE Real lowest() const { return least_lane(low) + 0; }
  YAWBOX_INLINE Real highest() const { return greatest_lane(high) + 0; }

  Lanes low = infinity;
  Lanes high = -infinity;
};

inline void load_cluster(View<const Real> points, Cluster<Real>& cluster) {
  Real* const xs = cluster.x;
  Real* const ys = cluster.y;
  Span x_span;
  Span y_span;
  Span z_span;
  const auto add = [&](const Vector3<Lanes>& point) {
    x_span.add(point.x);
    y_span.add(point.y);
    z_span.add(point.z);
  };

  int64_t count = 0;
  const auto load_each = [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const Real x = points(row, 0);
      const Real y = points(row, 1);
      const Real z = points.cols() > 2 ? points(row, 2) : 0;
      if (!is_finite(x) || !is_finite(y) || !is_finite(z)) continue;
      xs[count] = x;
      ys[count++] = y;
      add({x, y, z});
    }
  };
  if (points.cols() < 3) {
    load_each(0, points.rows());
  } else {
    for_each_point_pack(points, points.rows(), [&](int64_t row, const Vector3<Lanes>& point) {
      const int64_t size = least(width, points.rows() - row);
      if (any(!(is_finite(point.x) && is_finite(point.y) && is_finite(point.z))))
        return load_each(row, row + size);
      store(xs + count, point.x);
      store(ys + count, point.y);
      count += size;
      add(point);
    });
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
  for (int64_t i = count; i < count + fit_lanes; ++i) {
    xs[i] = xs[count - 1];
    ys[i] = ys[count - 1];
  }
  for (int64_t i = 0; i < groups(count, fit_lanes) * fit_lanes; i += width) {
    store(cluster.local_x + i, load(xs + i) - middle.x);
    store(cluster.local_y + i, load(ys + i) - middle.y);
  }
}

inline Bounds<Real> turned_bounds(const Cluster<Real>& cluster, Vector2<Real> origin,
                                  Rotation<Real> rotation) {
  Span u;
  Span v;
  for (int64_t i = 0; i < cluster.count; i += width) {
    const Vector2<Lanes> turned =
        unrotate<Lanes>({load(cluster.x + i) - origin.x, load(cluster.y + i) - origin.y},
                        {rotation.cos, rotation.sin});
    u.add(turned.x);
    v.add(turned.y);
  }
  return {u.lowest(), v.lowest(), u.highest(), v.highest()};
}

}  // namespace
}  // namespace yawbox::kernels
