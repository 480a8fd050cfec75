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
  const T cos = at_most(mul_add(from.cos, to.cos, from.sin * to.sin), T(1.0F));
  const T sin = cross<T>({from.cos, from.sin}, {to.cos, to.sin});
  return {unrotate<T>({b.x - a.x, b.y - a.y}, from), {cos, sin}};
}

/// Footprint A in the frame of footprint B.
template <class T>
YAWBOX_GEOMETRY RelativePose<T> inverse(const RelativePose<T>& pose) {
  const Vector2<T> offset = unrotate(pose.centre, pose.rotation);
  return {{-offset.x, -offset.y}, {pose.rotation.cos, -pose.rotation.sin}};
}

/// A pose with the same overlap and a rotation of at most a quarter turn. Its divisions are slow,
/// so a loop gains by working out several of these ahead.
template <class T>
struct OverlapPose : RelativePose<T> {
  T inverse_cos, inverse_sin;
};

template <class T>
YAWBOX_GEOMETRY OverlapPose<T> overlap_pose(const RelativePose<T>& pose) {
  // An edge parallel to a side crosses it far away and not at infinity, which keeps NaN out. A
  // power of two keeps the results for aligned boxes exact.
  const T limit(is_double<T> ? 0x1p100F : 0x1p40F);
  // A half turn leaves B as it is, and a mirror in A's x axis leaves A as it is.
  const T cos = abs(pose.rotation.cos);
  const T sin = abs(pose.rotation.sin);
  const T y = flip_sign(pose.centre.y, pose.rotation.cos * pose.rotation.sin);
  return {{{pose.centre.x, y}, {cos, sin}},
          at_most(T(1.0F) / cos, limit),
          at_most(T(1.0F) / sin, limit)};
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

/// A's extent along one of its axes, and how an edge of B crosses it: at `rate`, which is not
/// negative, for each unit of the edge's length.
template <class T>
struct Crossing {
  T rate;
  T inverse;
  T length;  ///< of edge that it takes to cross
};

/// An edge of B, as the points at t from `-half_length` to `half_length`, enters A's extent in x
/// after `gap.x` and that in y after `gap.y`. This is the integral of its depth into the first,
/// clamped to `width`, over the part of the edge that lies within the second.
template <class T>
YAWBOX_GEOMETRY T depth_integral(const Vector2<T>& gap, const Crossing<T>& x, const Crossing<T>& y,
                                 T half_length, T width) {
  const T enters_y = gap.y * y.inverse;
  const T t0 = at_least(enters_y, -half_length);
  const T t3 = at_most(enters_y + y.length, half_length);
  const T enters_x = gap.x * x.inverse;
  const T t1 = at_most(at_least(enters_x, t0), t3);
  const T t2 = at_most(at_least(enters_x + x.length, t0), t3);
  // The clamped depth is 0 up to t1, linear up to t2, and then `width`.
  const T mean_depth = mul_add(t1 + t2, x.rate * 0.5F, -gap.x);
  return mul_add(t2 - t1, mean_depth, (t3 - t2) * width);
}

}  // namespace impl

/// The area common to two footprints: exactly 0 for boxes apart, and never above the smaller area.
///
/// Clamping B's outline into A leaves a closed curve that encloses just the overlap. By Green's
/// theorem its area is the integral of x dy around it, taken edge by edge.
template <class T>
YAWBOX_GEOMETRY T common_area(const Solid<T>& a, const Solid<T>& b, const OverlapPose<T>& pose) {
  const T cos = pose.rotation.cos;
  const T sin = pose.rotation.sin;
  const T width = a.hx * 2.0F;
  const T height = a.hy * 2.0F;
  // The difference between the edge at `offset` from B's centre and its opposite.
  const auto edge_pair = [&](const Vector2<T>& gap, const Vector2<T>& offset,
                             const Vector2<T>& rate, const Vector2<T>& inverse, T half_length)
      __attribute__((always_inline)) {
    const impl::Crossing<T> x{rate.x, inverse.x, width * inverse.x};
    const impl::Crossing<T> y{rate.y, inverse.y, height * inverse.y};
    return impl::depth_integral(gap - offset, x, y, half_length, width) -
           impl::depth_integral(gap + offset, x, y, half_length, width);
  };
  // Towards +x, B's ends run towards -y, so they are taken in a mirror.
  const T gap_x = -a.hx - pose.centre.x;
  const T sides = edge_pair({gap_x, -a.hy - pose.centre.y}, {b.hy * sin, -(b.hy * cos)}, {cos, sin},
                            {pose.inverse_cos, pose.inverse_sin}, b.hx);
  const T ends = edge_pair({gap_x, pose.centre.y - a.hy}, {b.hx * cos, -(b.hx * sin)}, {sin, cos},
                           {pose.inverse_sin, pose.inverse_cos}, b.hy);
  const T area = mul_add(sides, sin, ends * cos);

  const Contact<T> state = contact(a, b, pose);
  const T smaller = min(footprint_area(a), footprint_area(b));
  return select(state.overlap, select(state.a_within_b, smaller, clamp(area, T(0.0F), smaller)),
                T(0.0F));
}
template <class T>
YAWBOX_GEOMETRY T common_area(const Solid<T>& a, const Solid<T>& b, const RelativePose<T>& pose) {
  return common_area(a, b, overlap_pose(pose));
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

/// From the lower bottom to the higher top.
template <class T>
YAWBOX_GEOMETRY T joint_height(const Solid<T>& a, const Solid<T>& b) {
  return max(max(a.hz, b.hz) * 2.0F, (a.hz + b.hz) + abs(b.z - a.z));
}

namespace impl {

/// Two footprints in A's frame, with B described by a rotation of at most a quarter turn. Edge k
/// runs from corner k to corner k + 1.
template <class T>
struct HullParts {
  decltype(T() < T()) is_turned;  ///< that description exchanges B's sides
  Rotation<T> rotation;
  Vector2<T> a[4], b[4];
  T a_lead[4], b_lead[4];  ///< how far each edge lies beyond all of the other footprint
};

template <class T>
YAWBOX_GEOMETRY HullParts<T> hull_parts(const Solid<T>& a, const Solid<T>& b,
                                        const RelativePose<T>& pose) {
  const auto is_turned = pose.rotation.cos * pose.rotation.sin < T(0.0F);
  const T cos = abs(select(is_turned, pose.rotation.sin, pose.rotation.cos));
  const T sin = abs(select(is_turned, pose.rotation.cos, pose.rotation.sin));
  const Vector2<T> half = swapped_if<T>(is_turned, {b.hx, b.hy});
  const Vector2<T> front_right = rotate<T>({half.x, -half.y}, {cos, sin});
  const Vector2<T> front_left = rotate<T>(half, {cos, sin});
  HullParts<T> parts{is_turned,
                     {cos, sin},
                     {{a.hx, -a.hy}, {a.hx, a.hy}, {-a.hx, a.hy}, {-a.hx, -a.hy}},
                     {pose.centre + front_right, pose.centre + front_left,
                      pose.centre - front_right, pose.centre - front_left},
                     {},
                     {}};
  const Vector2<T> edges_b[] = {{-sin, cos}, {-cos, -sin}, {sin, -cos}, {cos, sin}};
  for (int k = 0; k < 4; ++k) {
    const Vector2<T> step = k < 2 ? parts.a[k] - parts.b[k] : parts.b[k] - parts.a[k];
    parts.a_lead[k] = k % 2 == 0 ? step.x : step.y;
    parts.b_lead[k] = cross(edges_b[k], parts.a[(k + 1) % 4] - parts.b[k]);
  }
  return parts;
}

}  // namespace impl

/// The area of the convex hull of two footprints.
///
/// Each of the eight edge normals, in order of angle, touches the hull along its own edge or at a
/// corner of the other box. Those contacts, joined, are the hull's outline. Where the two tie they
/// lie on one line, so rounding cannot change the area by choosing wrongly.
template <class T>
YAWBOX_GEOMETRY T hull_area(const Solid<T>& a, const Solid<T>& b, const RelativePose<T>& pose) {
  const impl::HullParts<T> parts = impl::hull_parts(a, b, pose);
  Vector2<T> outline[16];
  for (int k = 0; k < 4; ++k) {
    const int next = (k + 1) % 4;
    const auto a_is_outer = parts.a_lead[k] >= T(0.0F);
    const auto b_is_outer = parts.b_lead[k] > T(0.0F);
    outline[4 * k] = pick(a_is_outer, parts.a[k], parts.b[k]);
    outline[4 * k + 1] = pick(a_is_outer, parts.a[next], parts.b[k]);
    outline[4 * k + 2] = pick(b_is_outer, parts.b[k], parts.a[next]);
    outline[4 * k + 3] = pick(b_is_outer, parts.b[next], parts.a[next]);
  }
  T twice_area(0.0F);
  for (int i = 0; i < 16; ++i) {
    twice_area = twice_area + cross(outline[i], outline[(i + 1) % 16] - outline[i]);
  }
  return twice_area * 0.5F;
}

}  // namespace yawbox::geometry
