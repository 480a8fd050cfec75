#pragma once

// One box: its forms, bounds, corners and interior.

#include "yawbox/geometry/angles.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/geometry/sincos.hpp"

namespace yawbox::geometry {

template <class T>
struct Vector2 {
  T x, y;
};

template <class T>
struct Vector3 {
  T x, y, z;
};

template <class T>
YAWBOX_GEOMETRY Vector2<T> operator+(const Vector2<T>& a, const Vector2<T>& b) {
  return {a.x + b.x, a.y + b.y};
}
template <class T>
YAWBOX_GEOMETRY Vector2<T> operator-(const Vector2<T>& a, const Vector2<T>& b) {
  return {a.x - b.x, a.y - b.y};
}

/// `select` for vectors.
template <class T, class Condition>
YAWBOX_GEOMETRY Vector2<T> pick(Condition condition, const Vector2<T>& p, const Vector2<T>& q) {
  return {select(condition, p.x, q.x), select(condition, p.y, q.y)};
}
template <class T, class Condition>
YAWBOX_GEOMETRY Vector2<T> swapped_if(Condition condition, const Vector2<T>& v) {
  return pick<T>(condition, {v.y, v.x}, v);
}

/// Not fused, so that parallel vectors of equal length give exactly 0.
template <class T>
YAWBOX_GEOMETRY T cross(const Vector2<T>& a, const Vector2<T>& b) {
  return a.x * b.y - a.y * b.x;
}

/// `v` turned by `rotation`, and turned back.
template <class T>
YAWBOX_GEOMETRY Vector2<T> rotate(const Vector2<T>& v, const Rotation<T>& rotation) {
  return {mul_add(v.x, rotation.cos, -(v.y * rotation.sin)),
          mul_add(v.y, rotation.cos, v.x * rotation.sin)};
}
template <class T>
YAWBOX_GEOMETRY Vector2<T> unrotate(const Vector2<T>& v, const Rotation<T>& rotation) {
  return rotate(v, {rotation.cos, -rotation.sin});
}

/// A box as callers store it: centre, full sides, and a yaw that turns +x towards +y.
template <class T>
struct Box {
  T x, y, z, dx, dy, dz, yaw;
};

/// Row `row` of anything that is indexed as `table(row, col)`: a view, an Eigen array.
template <class Table>
YAWBOX_GEOMETRY auto box_at(const Table& table, std::int64_t row) {
  return Box<std::decay_t<decltype(table(0, 0))>>{table(row, 0), table(row, 1), table(row, 2),
                                                  table(row, 3), table(row, 4), table(row, 5),
                                                  table(row, 6)};
}

/// A box ready for geometry: centre, half sides and rotation. An invalid one has NaN for `x`, which
/// fails every test that it takes part in.
template <class T>
struct Solid {
  T x, y, z, hx, hy, hz;
  Rotation<T> rotation;
};

/// A world-aligned rectangle, edges included.
template <class T>
struct Bounds {
  T min_x, min_y, max_x, max_y;
};

/// A range of z, ends included.
template <class T>
struct Heights {
  T bottom, top;
};

/// All seven numbers are finite and no side is negative.
template <class T>
YAWBOX_GEOMETRY auto is_valid(const Box<T>& box) {
  const auto is_side = [](T side) { return side >= T(0.0F) && side < T(infinity); };
  return is_finite(box.x) && is_finite(box.y) && is_finite(box.z) && is_finite(box.yaw) &&
         is_side(box.dx) && is_side(box.dy) && is_side(box.dz);
}

template <class T>
YAWBOX_GEOMETRY auto is_valid(const Solid<T>& solid) {
  return is_finite(solid.x);
}

template <class T>
YAWBOX_GEOMETRY Solid<T> solid_of(const Box<T>& box, const Rotation<T>& rotation) {
  return {nan_unless(is_valid(box), box.x),
          box.y,
          box.z,
          box.dx * 0.5F,
          box.dy * 0.5F,
          box.dz * 0.5F,
          rotation};
}

template <class T>
YAWBOX_GEOMETRY Solid<T> solid_of(const Box<T>& box) {
  return solid_of(box, sincos(box.yaw));
}

template <class T>
YAWBOX_GEOMETRY auto is_nearer_x_axis(T yaw) {
  return abs(limit_period(yaw, T(0.5F), T(half_turn<T>))) < T(half_turn<T> / 4);
}

/// The box turned about its centre to the nearest quarter turn, as a world-aligned solid.
template <class T>
YAWBOX_GEOMETRY Solid<T> nearest_aligned_solid(const Box<T>& box) {
  const auto is_along_x = is_nearer_x_axis(box.yaw);
  const Solid<T> solid = solid_of(box, {T(1.0F), T(0.0F)});
  return {solid.x,
          solid.y,
          solid.z,
          select(is_along_x, solid.hx, solid.hy),
          select(is_along_x, solid.hy, solid.hx),
          solid.hz,
          solid.rotation};
}

template <class T>
YAWBOX_GEOMETRY T footprint_area(const Solid<T>& solid) {
  return solid.hx * solid.hy * 4.0F;
}

/// Half the sides of the aligned rectangle around a turned one with half sides `hx` and `hy`.
template <class T>
YAWBOX_GEOMETRY Vector2<T> half_extents(T hx, T hy, const Rotation<T>& rotation) {
  const T cos = abs(rotation.cos);
  const T sin = abs(rotation.sin);
  return {mul_add(hx, cos, hy * sin), mul_add(hy, cos, hx * sin)};
}

/// What culling adds to a length to be sure of covering the rounding in the exact tests.
template <class T>
YAWBOX_GEOMETRY T culling_margin(T length) {
  return length * 1e-5F + 1e-30F;
}

/// Bounds for culling: solids whose bounds do not meet never overlap, and a solid holds no point
/// outside them. Rounding is monotonic, so the margin need not grow with the coordinates.
template <class T>
YAWBOX_GEOMETRY Bounds<T> culling_bounds(const Solid<T>& solid) {
  const Vector2<T> half = half_extents(solid.hx, solid.hy, solid.rotation);
  const T margin = culling_margin(solid.hx + solid.hy);
  const T reach_x = half.x + margin;
  const T reach_y = nan_unless(is_valid(solid), half.y + margin);
  return {solid.x - reach_x, solid.y - reach_y, solid.x + reach_x, solid.y + reach_y};
}

/// The same for z.
template <class T>
YAWBOX_GEOMETRY Heights<T> culling_heights(const Solid<T>& solid) {
  const T reach = solid.hz + culling_margin(solid.hz);
  return {solid.z - reach, solid.z + reach};
}

/// Culling bounds for whatever lies within `reach` of a point, along each axis.
template <class T>
YAWBOX_GEOMETRY Bounds<T> bounds_within(T x, T y, T reach) {
  const T half = reach + culling_margin(reach * 2.0F);
  return {x - half, y - half, x + half, y + half};
}

/// Looser than `culling_bounds`, but with no sine to take.
template <class T>
YAWBOX_GEOMETRY Bounds<T> bounds_at_any_yaw(const Box<T>& box) {
  return bounds_within(box.x, box.y, box.dx * 0.5F + box.dy * 0.5F);
}

template <class T>
YAWBOX_GEOMETRY auto meet(const Bounds<T>& a, const Bounds<T>& b) {
  return a.min_x <= b.max_x && b.min_x <= a.max_x && a.min_y <= b.max_y && b.min_y <= a.max_y;
}

/// `all` grown to hold `part`, unless that is NaN.
template <class T>
YAWBOX_GEOMETRY Bounds<T> enclose(const Bounds<T>& all, const Bounds<T>& part) {
  return {min(part.min_x, all.min_x), min(part.min_y, all.min_y), max(part.max_x, all.max_x),
          max(part.max_y, all.max_y)};
}

/// The surface counts as inside.
template <class T>
YAWBOX_GEOMETRY auto contains(const Solid<T>& solid, const Vector3<T>& point) {
  const Vector2<T> local = unrotate<T>({point.x - solid.x, point.y - solid.y}, solid.rotation);
  return abs(local.x) <= solid.hx && abs(local.y) <= solid.hy && abs(point.z - solid.z) <= solid.hz;
}

/// Corner 0 to 7: the upper face clockwise from the front left, then the lower face likewise.
template <class T>
YAWBOX_GEOMETRY Vector3<T> corner(const Solid<T>& solid, int index) {
  const int around = index % 4;
  const Vector2<T> offset = rotate<T>(
      {around < 2 ? solid.hx : -solid.hx, around % 3 == 0 ? solid.hy : -solid.hy}, solid.rotation);
  const auto valid = is_valid(solid);
  return {solid.x + offset.x, nan_unless(valid, solid.y + offset.y),
          nan_unless(valid, index < 4 ? solid.z + solid.hz : solid.z - solid.hz)};
}

}  // namespace yawbox::geometry
