#pragma once

// Upright solids over any convex quadrilateral.

#include "yawbox/geometry/box.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/geometry/pair.hpp"

namespace yawbox::geometry {

/// The footprint runs counter-clockwise. An invalid prism has NaN for `area`.
template <class T>
struct Prism {
  Vector2<T> footprint[4];
  T area, bottom, top;
};

/// From eight corners, whose x, y and z are `coordinate(0)` to `coordinate(23)`. They come in
/// any order, and the face of the first gives the footprint.
template <class T, class Coordinate>
YAWBOX_GEOMETRY Prism<T> prism_of(const Coordinate& coordinate) {
  Vector3<T> corners[8];
  for (int k = 0; k < 8; ++k)
    corners[k] = {coordinate(3 * k), coordinate(3 * k + 1), coordinate(3 * k + 2)};
  Prism<T> prism{{}, T(0.0F), corners[0].z, corners[0].z};
  auto valid = is_finite(corners[0].z);
  for (const Vector3<T>& p : corners) {
    valid = valid && is_finite(p.x) && is_finite(p.y) && is_finite(p.z);
    prism.bottom = min(prism.bottom, p.z);
    prism.top = max(prism.top, p.z);
  }
  const T half_height = (prism.top - prism.bottom) * 0.5F;
  Vector2<T> face[4] = {};
  for (int k = 7; k >= 0; --k) {
    const auto is_on_face = abs(corners[k].z - corners[0].z) <= half_height;
    for (int place = 3; place >= 0; --place) {
      const Vector2<T> next = place > 0 ? face[place - 1] : Vector2<T>{corners[k].x, corners[k].y};
      face[place] = {select(is_on_face, next.x, face[place].x),
                     select(is_on_face, next.y, face[place].y)};
    }
  }
  // Of the six ways round from corner 0, the right one encloses the greatest signed area.
  const int orders[6][4] = {{0, 1, 2, 3}, {0, 3, 2, 1}, {0, 1, 3, 2},
                            {0, 2, 3, 1}, {0, 2, 1, 3}, {0, 3, 1, 2}};
  for (const auto& order : orders) {
    Vector2<T> p[4];
    for (int k = 0; k < 4; ++k) p[k] = face[order[k]];
    const T area = cross(p[2] - p[0], p[3] - p[1]) * 0.5F;
    const auto is_better = area >= prism.area;
    prism.area = select(is_better, area, prism.area);
    for (int k = 0; k < 4; ++k) {
      prism.footprint[k] = {select(is_better, p[k].x, prism.footprint[k].x),
                            select(is_better, p[k].y, prism.footprint[k].y)};
    }
  }
  prism.area = nan_unless(valid, prism.area);
  return prism;
}

/// Prisms whose bounds do not meet never overlap.
template <class T>
YAWBOX_GEOMETRY Bounds<T> culling_bounds(const Prism<T>& prism) {
  const Vector2<T>* p = prism.footprint;
  return {
      min(min(p[0].x, p[1].x), min(p[2].x, p[3].x)), min(min(p[0].y, p[1].y), min(p[2].y, p[3].y)),
      max(max(p[0].x, p[1].x), max(p[2].x, p[3].x)), max(max(p[0].y, p[1].y), max(p[2].y, p[3].y))};
}

namespace impl {

/// Whether all of `q` lies on or beyond one edge of `p`.
template <class T>
YAWBOX_GEOMETRY auto has_separating_edge(const Vector2<T> (&p)[4], const Vector2<T> (&q)[4]) {
  const auto separates = [&](int k) {
    const Vector2<T> edge = p[(k + 1) % 4] - p[k];
    T deepest(-infinity);
    for (const Vector2<T>& point : q) deepest = max(deepest, cross(edge, point - p[k]));
    return deepest <= T(0.0F) && abs(edge.x) + abs(edge.y) > T(0.0F);
  };
  return separates(0) || separates(1) || separates(2) || separates(3);
}

/// The integral of the lower of two edges over the x that both cover; negative if they run
/// opposite ways.
template <class T>
YAWBOX_GEOMETRY T area_under_both(const Vector2<T>& p0, const Vector2<T>& p1, const Vector2<T>& q0,
                                  const Vector2<T>& q1) {
  const T left = max(min(p0.x, p1.x), min(q0.x, q1.x));
  const T right = min(max(p0.x, p1.x), max(q0.x, q1.x));
  const auto y_at = [](T x, const Vector2<T>& from, const Vector2<T>& to) {
    return mul_add(share(x - from.x, to.x - from.x), to.y - from.y, from.y);
  };
  const T p_left = y_at(left, p0, p1);
  const T q_left = y_at(left, q0, q1);
  const T p_right = y_at(right, p0, p1);
  const T q_right = y_at(right, q0, q1);
  // Where the edges cross, the lower one bends and adds a triangle to the trapezium.
  const T gap_left = p_left - q_left;
  const T gap_right = p_right - q_right;
  const T bend = select(gap_left * gap_right < T(0.0F),
                        abs(gap_left) * share(gap_right, gap_right - gap_left), T(0.0F));
  const T area = max(right - left, T(0.0F)) * (min(p_left, q_left) + min(p_right, q_right) + bend);
  return select((p0.x < p1.x && q0.x < q1.x) || (p0.x > p1.x && q0.x > q1.x), area, -area) * 0.5F;
}

}  // namespace impl

/// The prisms' volumes and their common part.
///
/// A polygon is the signed sum of the regions under its edges, so an intersection is the signed sum
/// over pairs of edges. Like the routine for boxes, this is continuous and has no special cases.
template <class T>
YAWBOX_GEOMETRY Sizes<T> volumes_of(const Prism<T>& a, const Prism<T>& b) {
  // Rounding grows with the spread in y, so x is laid along a diagonal of A.
  const Vector2<T> origin = a.footprint[0];
  const Vector2<T> diagonal = a.footprint[2] - origin;
  const T length = sqrt(mul_add(diagonal.x, diagonal.x, diagonal.y * diagonal.y));
  const Rotation<T> along{diagonal.x / length, diagonal.y / length};
  Vector2<T> p[4];
  Vector2<T> q[4];
  T difference(0.0F);
  for (int k = 0; k < 4; ++k) {
    p[k] = unrotate(a.footprint[k] - origin, along);
    q[k] = unrotate(b.footprint[k] - origin, along);
    difference = difference + abs(p[k].x - q[k].x) + abs(p[k].y - q[k].y);
  }
  T area(0.0F);
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      area = area + impl::area_under_both(p[i], p[(i + 1) % 4], q[j], q[(j + 1) % 4]);
    }
  }
  const T smaller = min(a.area, b.area);
  area = select(difference == T(0.0F), smaller, clamp(area, T(0.0F), smaller));

  const auto overlap = a.area > T(0.0F) && b.area > T(0.0F) &&
                       meet(culling_bounds(a), culling_bounds(b)) &&
                       !impl::has_separating_edge(a.footprint, b.footprint) &&
                       !impl::has_separating_edge(b.footprint, a.footprint);
  const T height = min(a.top, b.top) - max(a.bottom, b.bottom);
  return {a.area * (a.top - a.bottom), b.area * (b.top - b.bottom),
          select(overlap, max(area * height, T(0.0F)), T(0.0F))};
}

}  // namespace yawbox::geometry
