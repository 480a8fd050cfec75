#pragma once

// The areas of two footprints' intersection and hull. Both are continuous in their inputs, so no
// pose is a special case.

#include "yawbox/geometry/box.hpp"
#include "yawbox/geometry/number.hpp"

namespace yawbox::geometry {

/// Footprint B in the frame of footprint A. Working there, map coordinates cost no accuracy.
template <class T>
struct RelativePose {
  Vector2<T> centre;
  Rotation<T> rotation;
};

template <class T>
YAWBOX_GEOMETRY RelativePose<T> relative_pose(const Solid<T>& a, const Solid<T>& b) {
  // By the difference formulas: subtracting large yaws would lose digits. Equal yaws give a sine of
  // exactly 0, and the clamp keeps their cosine from exceeding 1.
  const Rotation<T>& from = a.rotation;
  const Rotation<T>& to = b.rotation;
  const T cos = min(mul_add(from.cos, to.cos, from.sin * to.sin), T(1.0F));
  const T sin = cross<T>({from.cos, from.sin}, {to.cos, to.sin});
  return {unrotate<T>({b.x - a.x, b.y - a.y}, from), {cos, sin}};
}

/// What the four separating axes tell of two footprints.
template <class T>
struct Contact {
  decltype(T() < T()) overlap;     ///< they do more than touch
  decltype(T() < T()) a_within_b;  ///< true for equal boxes, whatever the rounding
};

template <class T>
YAWBOX_GEOMETRY Contact<T> contact(const Solid<T>& a, const Solid<T>& b,
                                   const RelativePose<T>& pose) {
  const Vector2<T> a_in_b = half_extents(a.hx, a.hy, pose.rotation);
  const Vector2<T> b_in_a = half_extents(b.hx, b.hy, pose.rotation);
  const Vector2<T> offset = unrotate(pose.centre, pose.rotation);
  const T along = abs(offset.x);
  const T across = abs(offset.y);
  return {abs(pose.centre.x) < a.hx + b_in_a.x && abs(pose.centre.y) < a.hy + b_in_a.y &&
              along < b.hx + a_in_b.x && across < b.hy + a_in_b.y,
          along + a_in_b.x <= b.hx && across + a_in_b.y <= b.hy};
}

namespace impl {

/// Two opposite edges of B: the points p + t `direction` with |t| <= `half_length`, for two p.
template <class T>
struct EdgePair {
  Vector2<T> direction;
  Vector2<T> inverse;  ///< of each component of `direction`
  T half_length;
};

/// The integral of clamp(x, -hx, hx) dt over the part of the edge through `p` with |y| <= hy.
template <class T>
YAWBOX_GEOMETRY T clamped_edge_integral(const Vector2<T>& p, const EdgePair<T>& edge, T hx, T hy) {
  const T y_span = hy * abs(edge.inverse.y);
  const T t0 = clamp(mul_add(-p.y, edge.inverse.y, -y_span), -edge.half_length, edge.half_length);
  const T t3 = clamp(mul_add(-p.y, edge.inverse.y, y_span), -edge.half_length, edge.half_length);
  const T x_span = hx * abs(edge.inverse.x);
  const T t1 = clamp(mul_add(-p.x, edge.inverse.x, -x_span), t0, t3);
  const T t2 = clamp(mul_add(-p.x, edge.inverse.x, x_span), t0, t3);
  // The clamped x is constant up to t1, linear up to t2, and constant again.
  const T x1 = clamp(mul_add(t1, edge.direction.x, p.x), -hx, hx);
  const T x2 = clamp(mul_add(t2, edge.direction.x, p.x), -hx, hx);
  const T middle = (t1 + t2) * 0.5F;
  return mul_add(middle - t0, x1, (t3 - middle) * x2);
}

/// The integral of clamp(x) dy along the edge at `centre + offset`, and back along its opposite.
template <class T>
YAWBOX_GEOMETRY T edge_pair_area(const Vector2<T>& centre, const Vector2<T>& offset,
                                 const EdgePair<T>& edges, T hx, T hy) {
  return edges.direction.y * (clamped_edge_integral(centre + offset, edges, hx, hy) -
                              clamped_edge_integral(centre - offset, edges, hx, hy));
}

/// An edge parallel to an axis crosses it far away and not at infinity, which keeps NaN out.
template <class T>
YAWBOX_GEOMETRY T bounded_inverse(T x) {
  constexpr auto limit = static_cast<Scalar<T>>(is_double<T> ? 1e30 : 1e12);
  return clamp(T(1.0F) / x, T(-limit), T(limit));
}

}  // namespace impl

/// The area common to two footprints: exactly 0 for boxes apart, and never above the smaller area.
///
/// Clamping B's outline into A leaves a closed curve that encloses just the overlap. By Green's
/// theorem its area is the integral of x dy around it, taken edge by edge.
template <class T>
YAWBOX_GEOMETRY T common_area(const Solid<T>& a, const Solid<T>& b, const RelativePose<T>& pose) {
  const T cos = pose.rotation.cos;
  const T sin = pose.rotation.sin;
  const T inverse_cos = impl::bounded_inverse(cos);
  const T inverse_sin = impl::bounded_inverse(sin);
  const impl::EdgePair<T> sides{{cos, sin}, {inverse_cos, inverse_sin}, b.hx};
  const impl::EdgePair<T> ends{{-sin, cos}, {-inverse_sin, inverse_cos}, b.hy};
  const T area =
      impl::edge_pair_area<T>(pose.centre, {b.hy * sin, -(b.hy * cos)}, sides, a.hx, a.hy) +
      impl::edge_pair_area<T>(pose.centre, {b.hx * cos, b.hx * sin}, ends, a.hx, a.hy);

  const Contact<T> state = contact(a, b, pose);
  const T smaller = min(footprint_area(a), footprint_area(b));
  return select(state.overlap, select(state.a_within_b, smaller, clamp(area, T(0.0F), smaller)),
                T(0.0F));
}

/// The length common to two intervals, from the offset of their centres and their half lengths.
template <class T>
YAWBOX_GEOMETRY T common_length(T offset, T half_a, T half_b) {
  return max(min(min(half_a, half_b) * 2.0F, (half_a + half_b) - abs(offset)), T(0.0F));
}

/// `common_area` for solids with no rotation.
template <class T>
YAWBOX_GEOMETRY T common_aligned_area(const Solid<T>& a, const Solid<T>& b) {
  return common_length(b.x - a.x, a.hx, b.hx) * common_length(b.y - a.y, a.hy, b.hy);
}

template <class T>
YAWBOX_GEOMETRY T common_height(const Solid<T>& a, const Solid<T>& b) {
  return common_length(b.z - a.z, a.hz, b.hz);
}

/// The area of the convex hull of two footprints.
///
/// Each of the eight edge normals, in order of angle, touches the hull along its own edge or at a
/// corner of the other box. Those contacts, joined, are the hull's outline. Where the two tie they
/// lie on one line, so rounding cannot change the area by choosing wrongly.
template <class T>
YAWBOX_GEOMETRY T hull_area(const Solid<T>& a, const Solid<T>& b, const RelativePose<T>& pose) {
  // The same B, described with a rotation of at most a quarter turn.
  const auto is_turned = pose.rotation.cos * pose.rotation.sin < T(0.0F);
  const T cos = abs(select(is_turned, pose.rotation.sin, pose.rotation.cos));
  const T sin = abs(select(is_turned, pose.rotation.cos, pose.rotation.sin));
  const T hx = select(is_turned, b.hy, b.hx);
  const T hy = select(is_turned, b.hx, b.hy);
  const Vector2<T> front_right = rotate<T>({hx, -hy}, {cos, sin});
  const Vector2<T> front_left = rotate<T>({hx, hy}, {cos, sin});

  // Edge k runs from corner k to corner k + 1.
  const Vector2<T> corners_a[] = {{a.hx, -a.hy}, {a.hx, a.hy}, {-a.hx, a.hy}, {-a.hx, -a.hy}};
  const Vector2<T> corners_b[] = {pose.centre + front_right, pose.centre + front_left,
                                  pose.centre - front_right, pose.centre - front_left};
  const Vector2<T> edges_b[] = {{-sin, cos}, {-cos, -sin}, {sin, -cos}, {cos, sin}};

  const auto pick = [](auto condition, const Vector2<T>& p, const Vector2<T>& q) {
    return Vector2<T>{select(condition, p.x, q.x), select(condition, p.y, q.y)};
  };
  Vector2<T> outline[16];
  for (int k = 0; k < 4; ++k) {
    const int next = (k + 1) % 4;
    const Vector2<T> step = corners_b[k] - corners_a[k];
    const T beyond = k % 2 == 0 ? step.x : step.y;
    const auto a_is_outer = k < 2 ? beyond <= T(0.0F) : beyond >= T(0.0F);
    const auto b_is_outer = cross(corners_a[next] - corners_b[k], edges_b[k]) < T(0.0F);
    outline[4 * k] = pick(a_is_outer, corners_a[k], corners_b[k]);
    outline[4 * k + 1] = pick(a_is_outer, corners_a[next], corners_b[k]);
    outline[4 * k + 2] = pick(b_is_outer, corners_b[k], corners_a[next]);
    outline[4 * k + 3] = pick(b_is_outer, corners_b[next], corners_a[next]);
  }
  T twice_area(0.0F);
  for (int i = 0; i < 16; ++i) {
    twice_area = twice_area + cross(outline[i], outline[(i + 1) % 16] - outline[i]);
  }
  return twice_area * 0.5F;
}

}  // namespace yawbox::geometry
