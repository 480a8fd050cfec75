#pragma once

// The derivatives of the IoUs, the GIoUs and the distance.
//
// An area changes by what its outline sweeps, so its derivatives are lengths and moments of edges,
// and no vertex of an intersection is differentiated. Where two edges coincide an area has a kink.
// Each then counts half, which gives 0 for equal boxes, and for the common area the mean of the
// slopes on either side.

#include "yawbox/geometry/box.hpp"
#include "yawbox/geometry/distance.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/geometry/overlap.hpp"
#include "yawbox/geometry/pair.hpp"

namespace yawbox::geometry {

/// A measure, and its derivatives by each number of A and of B.
template <class T>
struct PairGradient {
  T value;
  Box<T> a, b;
};

YAWBOX_GEOMETRY bool has_gradient(Measure measure) {
  return measure == Measure::iou_bev || measure == Measure::iou3d ||
         measure == Measure::iou_nearest_bev || is_giou(measure) ||
         measure == Measure::distance_bev;
}

namespace impl {

/// Derivatives by B's `RelativePose`, and by the half sides of both footprints.
template <class T>
struct Slopes {
  Vector2<T> centre;
  T turn;
  Vector2<T> a_half, b_half;
};

/// The same by B's height above A, and by their half heights.
template <class T>
struct HeightSlopes {
  T rise, a_half, b_half;
};

template <class T>
struct Differentiated {
  T value;
  Slopes<T> level;
  HeightSlopes<T> upright;
};

/// `sum + v x weight`
template <class T>
YAWBOX_GEOMETRY Vector2<T> add_scaled(const Vector2<T>& sum, const Vector2<T>& v, T weight) {
  return {mul_add(v.x, weight, sum.x), mul_add(v.y, weight, sum.y)};
}
template <class T>
YAWBOX_GEOMETRY Slopes<T> add_scaled(const Slopes<T>& sum, const Slopes<T>& v, T weight) {
  return {add_scaled(sum.centre, v.centre, weight), mul_add(v.turn, weight, sum.turn),
          add_scaled(sum.a_half, v.a_half, weight), add_scaled(sum.b_half, v.b_half, weight)};
}

/// 1 for a positive `lead`, 0 for a negative one, and a half within `tie` of 0.
template <class T>
YAWBOX_GEOMETRY T share_of_lead(T lead, T tie) {
  return select(lead > tie, T(1.0F), select(lead < -tie, T(0.0F), T(0.5F)));
}

/// What lies within one footprint of the other's outline.
template <class T>
struct InnerOutline {
  Vector2<T> balance;  ///< the front's length less the rear's, and the left's less the right's
  Vector2<T> total;    ///< their sums
  T moment;            ///< of all four about their middles, counter-clockwise
};

template <class T>
YAWBOX_GEOMETRY InnerOutline<T> inner_outline(const Solid<T>& own, const Solid<T>& other,
                                              const RelativePose<T>& pose, T tie) {
  const T cos = pose.rotation.cos;
  const T sin = pose.rotation.sin;
  const Vector2<T> normals[] = {{cos, sin}, {-sin, cos}, {-cos, -sin}, {sin, -cos}};
  T lengths[4];
  T moment(0.0F);
  for (int k = 0; k < 4; ++k) {
    const Vector2<T> middle = add_scaled(pose.centre, normals[k], k % 2 == 0 ? other.hx : other.hy);
    T last = k % 2 == 0 ? other.hy : other.hx;
    T first = -last;
    T weight(1.0F);
    const auto clip = [&](T place, T rate, T half) __attribute__((always_inline)) {
      const auto is_parallel = abs(rate) <= T(rounding<T>);
      const T ahead = flip_sign(place, rate);
      const T inverse = T(1.0F) / abs(rate);
      first = select(is_parallel, first, max((-half - ahead) * inverse, first));
      last = select(is_parallel, last, min((half - ahead) * inverse, last));
      weight = select(is_parallel, share_of_lead(half - abs(place), tie), weight);
    };
    clip(middle.x, -normals[k].y, own.hx);
    clip(middle.y, normals[k].x, own.hy);
    lengths[k] = max(last - first, T(0.0F)) * weight;
    moment = mul_add(lengths[k], first + last, moment);
  }
  return {{lengths[0] - lengths[2], lengths[1] - lengths[3]},
          {lengths[0] + lengths[2], lengths[1] + lengths[3]},
          moment * 0.5F};
}

template <class T>
YAWBOX_GEOMETRY Slopes<T> common_area_slopes(const Solid<T>& a, const Solid<T>& b,
                                             const RelativePose<T>& pose, T tie) {
  const InnerOutline<T> of_b = inner_outline(a, b, pose, tie);
  return {rotate(of_b.balance, pose.rotation), -of_b.moment,
          inner_outline(b, a, inverse(pose), tie).total, of_b.total};
}

/// Twice the hull's area is a sum of cross products of corners: along each edge that is outermost,
/// and along a bridge wherever the lead passes from one footprint to the other.
template <class T>
YAWBOX_GEOMETRY Slopes<T> hull_area_slopes(const Solid<T>& a, const Solid<T>& b,
                                           const RelativePose<T>& pose, T tie) {
  const HullParts<T> parts = hull_parts(a, b, pose);
  T a_outer[4];
  T b_outer[4];
  for (int k = 0; k < 4; ++k) {
    a_outer[k] = share_of_lead(parts.a_lead[k], tie);
    b_outer[k] = share_of_lead(parts.b_lead[k], tie);
  }
  // A corner that moves by d adds half of cross(d, chord) to the area.
  Vector2<T> a_chords[4]{};
  Vector2<T> b_chords[4]{};
  const auto join = [](const Vector2<T>& from, Vector2<T>& from_chord, const Vector2<T>& to,
                       Vector2<T>& to_chord, T weight) __attribute__((always_inline)) {
    from_chord = add_scaled(from_chord, to, weight);
    to_chord = add_scaled(to_chord, from, -weight);
  };
  for (int k = 0; k < 4; ++k) {
    const int next = (k + 1) % 4;
    const T b_inner = T(1.0F) - b_outer[k];
    join(parts.a[k], a_chords[k], parts.a[next], a_chords[next], a_outer[k]);
    join(parts.b[k], b_chords[k], parts.b[next], b_chords[next], b_outer[k]);
    join(parts.a[next], a_chords[next], parts.b[k], b_chords[k], a_outer[k] - b_inner);
    join(parts.a[next], a_chords[next], parts.b[next], b_chords[next], b_inner - a_outer[next]);
  }

  const auto by_half_sides =
      [](const Vector2<T>(&chords)[4], const Rotation<T>& rotation) __attribute__((always_inline)) {
    const Vector2<T> front = (chords[0] + chords[1]) - (chords[2] + chords[3]);
    const Vector2<T> left = (chords[1] + chords[2]) - (chords[0] + chords[3]);
    return Vector2<T>{unrotate(front, rotation).y * 0.5F, unrotate(left, rotation).x * -0.5F};
  };
  Vector2<T> all{};
  T turn(0.0F);
  for (int k = 0; k < 4; ++k) {
    const Vector2<T> arm = parts.b[k] - pose.centre;
    all = all + b_chords[k];
    turn = mul_add(arm.x, b_chords[k].x, mul_add(arm.y, b_chords[k].y, turn));
  }
  return {{all.y * 0.5F, all.x * -0.5F},
          turn * -0.5F,
          by_half_sides(a_chords, {T(1.0F), T(0.0F)}),
          swapped_if(parts.is_turned, by_half_sides(b_chords, parts.rotation))};
}

/// Of the lower top less the higher bottom, which is negative for solids above one another.
template <class T>
YAWBOX_GEOMETRY HeightSlopes<T> shared_span_slopes(const Solid<T>& a, const Solid<T>& b, T tie) {
  const T b_has_top = share_of_lead((a.hz - b.hz) - (b.z - a.z), tie);
  const T b_has_bottom = share_of_lead((a.hz - b.hz) + (b.z - a.z), tie);
  return {b_has_top - b_has_bottom, T(2.0F) - (b_has_top + b_has_bottom), b_has_top + b_has_bottom};
}

/// An IoU or a GIoU.
template <class T>
YAWBOX_GEOMETRY Differentiated<T> differentiate_overlap(Measure measure, const Solid<T>& a,
                                                        const Solid<T>& b,
                                                        const RelativePose<T>& pose) {
  const bool with_height = uses_height(measure);
  const T area =
      measure == Measure::iou_nearest_bev ? common_aligned_area(a, b) : common_area(a, b, pose);
  const Sizes<T> sizes = sizes_of(a, b, area, with_height);
  const T tie = ((a.hx + a.hy) + (b.hx + b.hy)) * rounding<T>;

  // The value's derivatives by the common size, by each box's own, and by the hull's.
  Differentiated<T> result{iou(sizes), {}, {}};
  T by_common = (T(1.0F) + result.value) / union_of(sizes);
  T by_own = -result.value / union_of(sizes);
  T by_joint_height(0.0F);
  if (is_giou(measure)) {
    const T hull = hull_area(a, b, pose);
    const T height = with_height ? joint_height(a, b) : T(1.0F);
    const T inverse = T(1.0F) / (hull * height);
    const T by_hull = -(union_of(sizes) * inverse) * inverse;
    result.value = giou(a, b, pose, sizes, with_height);
    result.level = add_scaled(result.level, hull_area_slopes(a, b, pose, tie), by_hull * height);
    by_common = by_common - inverse;
    by_own = by_own + inverse;
    by_joint_height = by_hull * hull;
  }

  Sizes<T> by_areas{by_own, by_own, by_common};
  if (with_height) {
    by_areas = {by_own * (a.hz * 2.0F), by_own * (b.hz * 2.0F), by_common * common_height(a, b)};
    // The joint height is the sum of both heights less the shared span.
    const T height_tie = (a.hz + b.hz) * rounding<T>;
    const T is_shared = share_of_lead((a.hz + b.hz) - abs(b.z - a.z), height_tie);
    const T by_span = by_common * area * is_shared - by_joint_height;
    const HeightSlopes<T> span = shared_span_slopes(a, b, height_tie);
    result.upright = {
        by_span * span.rise,
        mul_add(by_span, span.a_half, mul_add(by_own, footprint_area(a), by_joint_height) * 2.0F),
        mul_add(by_span, span.b_half, mul_add(by_own, footprint_area(b), by_joint_height) * 2.0F)};
  }
  Slopes<T>& level = result.level;
  level = add_scaled(level, common_area_slopes(a, b, pose, tie), by_areas.common);
  level.a_half = add_scaled<T>(level.a_half, {a.hy, a.hx}, by_areas.a * 4.0F);
  level.b_half = add_scaled<T>(level.b_half, {b.hy, b.hx}, by_areas.b * 4.0F);
  return result;
}

/// Where a side and a corner come nearest, in the frame of the side's footprint.
template <class T>
struct Approach {
  T rank;            ///< the highest gives the distance
  Vector2<T> point;  ///< of that footprint; beside a parallel side the corner may overhang it
  Vector2<T> away;   ///< the unit vector along which the corner leaves fastest
};

template <class T, class Mask>
YAWBOX_GEOMETRY Approach<T> nearest_approach(const Solid<T>& own, const Facings<T>& sides,
                                             const Vector2<T>& centre, Mask is_apart) {
  const T rank_x = select(is_apart, -squared_distance(sides.x), sides.x.gap);
  const T rank_y = select(is_apart, -squared_distance(sides.y), sides.y.gap);
  const auto is_y = rank_y > rank_x;
  const Vector2<T> corner = pick(is_y, sides.y.corner, sides.x.corner);
  const T gap = max(select(is_y, sides.y.gap, sides.x.gap), T(0.0F));
  const T overhang = select(is_y, sides.y.overhang, sides.x.overhang);
  const T length = sqrt(mul_add(gap, gap, overhang * overhang));
  const auto is_past_end = is_apart && length > T(0.0F);
  const T out = select(is_past_end, gap / length, T(1.0F));
  const T aside = select(is_past_end, overhang / length, T(0.0F));
  return {select(is_y, rank_y, rank_x),
          {clamp(corner.x, -own.hx, own.hx), clamp(corner.y, -own.hy, own.hy)},
          pick<T>(is_y, {flip_sign(aside, corner.x), flip_sign(out, centre.y)},
                  {flip_sign(out, centre.x), flip_sign(aside, corner.y)})};
}

/// Where several corners are equally near, the slopes are those of one of them.
template <class T>
YAWBOX_GEOMETRY Differentiated<T> differentiate_distance(const Solid<T>& a, const Solid<T>& b,
                                                         const RelativePose<T>& pose) {
  const RelativePose<T> back = inverse(pose);
  const Facings<T> sides_a = facings(a, b, pose);
  const Facings<T> sides_b = facings(b, a, back);
  const auto is_apart = widest_gap(sides_a, sides_b) > T(0.0F);
  const Approach<T> to_a = nearest_approach(a, sides_a, pose.centre, is_apart);
  const Approach<T> to_b = nearest_approach(b, sides_b, back.centre, is_apart);
  const auto is_to_b = to_b.rank > to_a.rank;
  const Vector2<T> away =
      pick(is_to_b, rotate<T>({-to_b.away.x, -to_b.away.y}, pose.rotation), to_a.away);
  const Vector2<T> in_b = unrotate(away, pose.rotation);
  const T turn =
      select(is_to_b, cross(to_b.away, to_b.point), cross(to_a.point - pose.centre, to_a.away));
  return {signed_distance(a, b),
          {away, turn, {-abs(away.x), -abs(away.y)}, {-abs(in_b.x), -abs(in_b.y)}},
          {}};
}

}  // namespace impl

/// For a measure that `has_gradient`. The value is that of `measure_pair`. The derivatives are
/// always finite: they are 0 if a box is invalid, or if neither has any size.
template <class T>
YAWBOX_GEOMETRY PairGradient<T> pair_gradient(Measure measure, const Box<T>& box_a,
                                              const Box<T>& box_b) {
  const Solid<T> a = solid_for(measure, box_a);
  const Solid<T> b = solid_for(measure, box_b);
  const RelativePose<T> pose = relative_pose(a, b);
  impl::Differentiated<T> found = measure == Measure::distance_bev
                                      ? impl::differentiate_distance(a, b, pose)
                                      : impl::differentiate_overlap(measure, a, b, pose);
  impl::Slopes<T>& level = found.level;
  // Turning both boxes about A's centre changes nothing.
  T a_turn = -(level.turn + cross(pose.centre, level.centre));
  if (measure == Measure::iou_nearest_bev) {
    a_turn = level.turn = T(0.0F);
    level.a_half = swapped_if(!is_nearer_x_axis(box_a.yaw), level.a_half);
    level.b_half = swapped_if(!is_nearer_x_axis(box_b.yaw), level.b_half);
  }
  const Vector2<T> shift = rotate(level.centre, a.rotation);
  const impl::HeightSlopes<T>& upright = found.upright;

  const auto is_defined = is_finite(pose.centre.x) && is_finite(pose.centre.y);
  const auto slope = [&](T x) __attribute__((always_inline)) {
    return select(is_defined && is_finite(x), x, T(0.0F));
  };
  return {found.value,
          {slope(-shift.x), slope(-shift.y), slope(-upright.rise), slope(level.a_half.x * 0.5F),
           slope(level.a_half.y * 0.5F), slope(upright.a_half * 0.5F), slope(a_turn)},
          {slope(shift.x), slope(shift.y), slope(upright.rise), slope(level.b_half.x * 0.5F),
           slope(level.b_half.y * 0.5F), slope(upright.b_half * 0.5F), slope(level.turn)}};
}

}  // namespace yawbox::geometry
