#pragma once

// The signed distance of two footprints.
//
// The offsets at which two rectangles overlap fill an octagon, each of whose edges is a corner of
// one sliding along a side of the other. Four of those edges face the actual offset. From outside
// the nearest of them gives the gap, and from inside the nearest of their lines gives the push.

#include "yawbox/geometry/box.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/geometry/overlap.hpp"

namespace yawbox::geometry {

namespace impl {

/// A side of one footprint, and the corner of the other that reaches farthest towards it.
template <class T>
struct Facing {
  Vector2<T> corner;  ///< in the frame of the side's footprint
  T gap;              ///< from the side's line; negative behind it
  T overhang;         ///< past the side's nearer end, or 0
};

template <class T>
YAWBOX_GEOMETRY T squared_distance(const Facing<T>& facing) {
  return mul_add(facing.gap, facing.gap, facing.overhang * facing.overhang);
}

/// The sides of one footprint that face the other along its x and along its y.
template <class T>
struct Facings {
  Facing<T> x, y;
};

template <class T>
YAWBOX_GEOMETRY Facings<T> facings(const Solid<T>& own, const Solid<T>& other,
                                   const RelativePose<T>& pose) {
  const Vector2<T> centre = pose.centre;
  const Vector2<T> reach = half_extents(other.hx, other.hy, pose.rotation);
  const T cos = abs(pose.rotation.cos);
  const T sin = abs(pose.rotation.sin);
  // Even a zero has a sign, so parallel footprints choose their corners as if slightly turned.
  const T slant = pose.rotation.cos * pose.rotation.sin;
  const T aside_y = flip_sign(mul_add(other.hx, sin, -(other.hy * cos)), slant);
  const T aside_x = flip_sign(mul_add(other.hx, cos, -(other.hy * sin)), slant);
  const Vector2<T> by_x{centre.x - flip_sign(reach.x, centre.x),
                        centre.y - flip_sign(aside_y, centre.x)};
  const Vector2<T> by_y{centre.x - flip_sign(aside_x, centre.y),
                        centre.y - flip_sign(reach.y, centre.y)};
  return {{by_x, abs(centre.x) - (own.hx + reach.x), max(abs(by_x.y) - own.hy, T(0.0F))},
          {by_y, abs(centre.y) - (own.hy + reach.y), max(abs(by_y.x) - own.hx, T(0.0F))}};
}

template <class T>
YAWBOX_GEOMETRY T widest_gap(const Facings<T>& of_a, const Facings<T>& of_b) {
  return max(max(of_a.x.gap, of_a.y.gap), max(of_b.x.gap, of_b.y.gap));
}

}  // namespace impl

/// The gap between two footprints or, where they overlap, minus the least push that parts them.
/// NaN if either solid is invalid.
template <class T>
YAWBOX_GEOMETRY T signed_distance(const Solid<T>& a, const Solid<T>& b) {
  using impl::squared_distance;
  const RelativePose<T> pose = relative_pose(a, b);
  const impl::Facings<T> of_a = impl::facings(a, b, pose);
  const impl::Facings<T> of_b = impl::facings(b, a, inverse(pose));
  const T widest = impl::widest_gap(of_a, of_b);
  const T nearest = sqrt(min(min(squared_distance(of_a.x), squared_distance(of_a.y)),
                             min(squared_distance(of_b.x), squared_distance(of_b.y))));
  return nan_unless(is_valid(a) && is_valid(b), select(widest > T(0.0F), nearest, widest));
}

/// From a footprint to a point, or 0 if it holds the point. NaN if either x is NaN.
template <class T>
YAWBOX_GEOMETRY T distance_to_point(const Solid<T>& solid, const Vector2<T>& point) {
  const Vector2<T> local = unrotate<T>({point.x - solid.x, point.y - solid.y}, solid.rotation);
  const T x = max(T(0.0F), abs(local.x) - solid.hx);
  const T y = max(T(0.0F), abs(local.y) - solid.hy);
  return sqrt(mul_add(x, x, y * y));
}

}  // namespace yawbox::geometry
