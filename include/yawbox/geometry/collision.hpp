#pragma once

// When moving boxes meet.

#include "yawbox/geometry/angles.hpp"
#include "yawbox/geometry/box.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/geometry/overlap.hpp"

namespace yawbox::geometry {

/// The times between `enter` and `leave`: none unless the first is the earlier.
template <class T>
struct Period {
  T enter, leave;
};

/// The part of `period` in which |offset + rate x time| is below `reach`.
template <class T>
YAWBOX_GEOMETRY Period<T> while_within(const Period<T>& period, T offset, T rate, T reach) {
  const T ahead = flip_sign(offset, rate);
  const T speed = abs(rate);
  // At rest the quotients are infinite, or at the very edge NaN.
  const T leave =
      select(speed > T(0.0F) || abs(offset) < reach, (reach - ahead) / speed, T(-infinity));
  return {max((-reach - ahead) / speed, period.enter), min(leave, period.leave)};
}

/// The part of `period` in which no separating axis parts two footprints by `slack` or more, while
/// B moves at `velocity` relative to A and neither turns.
template <class T>
YAWBOX_GEOMETRY Period<T> while_overlapping(Period<T> period, const Solid<T>& a, const Solid<T>& b,
                                            const Vector2<T>& velocity, T slack) {
  const Rotation<T> between = relative_pose(a, b).rotation;
  // Footprints too thin to show in the rounding of their offset would pass through each other.
  const T thinnest = mul_add(abs(b.x - a.x) + abs(b.y - a.y), T(rounding<T>), T(1e-30F));
  const auto on_axes_of = [&](const Solid<T>& own, const Solid<T>& other)
      __attribute__((always_inline)) {
    const Vector2<T> offset = unrotate<T>({b.x - a.x, b.y - a.y}, own.rotation);
    const Vector2<T> rate = unrotate(velocity, own.rotation);
    const Vector2<T> reach = half_extents(other.hx, other.hy, between);
    period = while_within(period, offset.x, rate.x, max(own.hx + reach.x, thinnest) + slack);
    period = while_within(period, offset.y, rate.y, max(own.hy + reach.y, thinnest) + slack);
  };
  on_axes_of(a, b);
  on_axes_of(b, a);
  return period;
}

/// Whether two solids' ranges of z overlap. A flat one need only touch, so that boxes drawn in a
/// plane can collide.
template <class T>
YAWBOX_GEOMETRY auto share_height(const Solid<T>& a, const Solid<T>& b) {
  const T gap = abs(b.z - a.z) - (a.hz + b.hz);
  return gap < T(0.0F) || (gap == T(0.0F) && min(a.hz, b.hz) == T(0.0F));
}

/// The sum of the seven numbers' magnitudes. It is 0 for a row of zeros, which stands for no box.
template <class T>
YAWBOX_GEOMETRY T magnitude(const Box<T>& box) {
  return ((abs(box.x) + abs(box.y)) + (abs(box.z) + abs(box.yaw))) +
         ((abs(box.dx) + abs(box.dy)) + abs(box.dz));
}

/// A solid at constant velocity.
template <class T>
struct MovingSolid : Solid<T> {
  Vector2<T> velocity;
};

/// It is invalid if its velocity is not finite. A row of zeros shares height with nothing.
template <class T>
YAWBOX_GEOMETRY MovingSolid<T> moving_solid_of(const Box<T>& box, const Vector2<T>& velocity) {
  Solid<T> solid = solid_of(box);
  solid.x = nan_unless(is_finite(velocity.x) && is_finite(velocity.y), solid.x);
  const auto is_absent = magnitude(box) + (abs(velocity.x) + abs(velocity.y)) == T(0.0F);
  solid.hz = select(is_absent, T(-infinity), solid.hz);
  return {solid, velocity};
}

/// From when on two solids overlap: 0 if they do now, infinity if they never will, and NaN if
/// either is invalid.
template <class T>
YAWBOX_GEOMETRY T time_to_collision(const MovingSolid<T>& a, const MovingSolid<T>& b) {
  const Period<T> period =
      while_overlapping<T>({T(0.0F), T(infinity)}, a, b, b.velocity - a.velocity, T(0.0F));
  const auto collides = period.enter < period.leave && share_height<T>(a, b);
  return nan_unless(is_finite(a.x) && is_finite(b.x), select(collides, period.enter, T(infinity)));
}

/// A solid's way from one sample to the next, along which every number changes evenly.
template <class T>
struct Step {
  Solid<T> start;
  Vector3<T> shift;
  Vector3<T> growth;  ///< of the half sides
  T turn;
  T end = T(1.0F);  ///< the share of the step after which the solid is gone
};

/// The yaw turns the shorter way.
template <class T>
YAWBOX_GEOMETRY Step<T> step_between(const Box<T>& from, const Box<T>& to) {
  return {solid_of(from),
          {to.x - from.x, to.y - from.y, to.z - from.z},
          {(to.dx - from.dx) * 0.5F, (to.dy - from.dy) * 0.5F, (to.dz - from.dz) * 0.5F},
          limit_period(to.yaw - from.yaw, T(0.5F), T(2 * half_turn<T>))};
}

/// The solid after a `share` of the step.
template <class T>
YAWBOX_GEOMETRY Solid<T> solid_at(const Step<T>& step, T share) {
  const Solid<T>& start = step.start;
  const Vector2<T> heading =
      rotate<T>({start.rotation.cos, start.rotation.sin}, sincos(step.turn * share));
  return {mul_add(step.shift.x, share, start.x),
          mul_add(step.shift.y, share, start.y),
          mul_add(step.shift.z, share, start.z),
          mul_add(step.growth.x, share, start.hx),
          mul_add(step.growth.y, share, start.hy),
          mul_add(step.growth.z, share, start.hz),
          {heading.x, heading.y}};
}

/// No point of the footprint travels farther than this about the centre, by turning and growing.
template <class T>
YAWBOX_GEOMETRY T sway(const Step<T>& step) {
  const T growth = abs(step.growth.x) + abs(step.growth.y);
  return mul_add(abs(step.turn), (step.start.hx + step.start.hy) + growth, growth);
}

/// A world-aligned solid that holds all of a step, with room for the rounding of its centre.
template <class T>
YAWBOX_GEOMETRY Solid<T> solid_around(const Step<T>& step) {
  const Solid<T>& start = step.start;
  const Vector3<T> half{step.shift.x * 0.5F, step.shift.y * 0.5F, step.shift.z * 0.5F};
  const Vector2<T> reach = half_extents(start.hx, start.hy, start.rotation);
  const T slack = mul_add(abs(start.x) + abs(start.y), T(rounding<T>), sway(step));
  const T vertical_slack = mul_add(abs(start.z), T(rounding<T>), abs(step.growth.z));
  return {start.x + half.x,
          start.y + half.y,
          start.z + half.z,
          (reach.x + abs(half.x)) + slack,
          (reach.y + abs(half.y)) + slack,
          (start.hz + abs(half.z)) + vertical_slack,
          {T(1.0F), T(0.0F)}};
}

/// A share of two simultaneous steps, within the piece from `from` to `from + length`, before which
/// the solids do not touch in that piece; infinity if they do not at all. The shift is followed
/// exactly and the rest is bounded, so the footprints are then within 1.21 x `length` times their
/// sways of each other, and the heights within `length` times their growths, apart from rounding.
template <class T>
YAWBOX_GEOMETRY T earliest_touch(const Step<T>& a, const Step<T>& b, T from, T length) {
  // In metres: a position that was worked out from a velocity has the rounding of all its way.
  constexpr float usual_way = 256;
  const T half = length * 0.5F;
  const T middle = from + half;
  const Solid<T> first = solid_at(a, middle);
  const Solid<T> second = solid_at(b, middle);
  const Vector3<T> shift{b.shift.x - a.shift.x, b.shift.y - a.shift.y, b.shift.z - a.shift.z};
  const T sides = (first.hx + first.hy) + (second.hx + second.hy);
  const T error = ((abs(shift.x) + abs(shift.y)) + (sides + usual_way)) * rounding<T>;

  Period<T> period{-half, min(min(a.end, b.end) - middle, half)};
  period = while_overlapping<T>(period, first, second, {shift.x, shift.y},
                                mul_add(sway(a) + sway(b), half, error));
  const T vertical_slack = mul_add(abs(a.growth.z) + abs(b.growth.z), half, error);
  period = while_within(period, (b.start.z - a.start.z) + shift.z * middle, shift.z,
                        (first.hz + second.hz) + vertical_slack);
  return select(period.enter <= period.leave && is_valid(first) && is_valid(second),
                middle + period.enter, T(infinity));
}

}  // namespace yawbox::geometry
