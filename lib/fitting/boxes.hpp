#pragma once

// Small operations on single boxes, and the checks that their callers share.

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/arguments.hpp"
#include "yawbox/observation.hpp"

namespace yawbox::fitting {

inline constexpr double quarter_turn = pi / 2;
/// In metres. Nothing shorter has mirrors.
inline constexpr double shortest_flank = 2;

template <class T>
inline constexpr Box<T> invalid_box{NAN, NAN, NAN, NAN, NAN, NAN, NAN};

inline double square(double x) { return x * x; }

inline double median(double a, double b, double c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

/// `angle` less the nearest multiple of `period`.
inline double wrapped(double angle, double period) {
  return geometry::limit_period(angle, 0.5, period);
}

/// A box's own axes. It works in double on the rotation that `T` gives, and so on the very solid
/// that the other functions see.
struct Frame {
  template <class T>
  explicit Frame(const Box<T>& box) : origin{box.x, box.y} {
    const geometry::Rotation<T> own = geometry::sincos(box.yaw);
    rotation = {own.cos, own.sin};
  }

  Vector2<double> to_local(Vector2<double> point) const {
    return geometry::unrotate(point - origin, rotation);
  }
  Vector2<double> to_world(Vector2<double> point) const {
    return origin + geometry::rotate(point, rotation);
  }

  Vector2<double> origin;
  geometry::Rotation<double> rotation;
};

/// Axis 0 is x, and 1 is y.
inline double along(int axis, Vector2<double> vector) { return axis == 0 ? vector.x : vector.y; }

/// The faces whose outside the sensor looks at.
template <class T>
Faces faces_towards(const Box<T>& box, Vector2<double> sensor) {
  const Vector2<double> local = Frame(box).to_local(sensor);
  return {local.x > box.dx / 2, -local.x > box.dx / 2, local.y > box.dy / 2, -local.y > box.dy / 2};
}

/// Moves the sides of `box` to limits in its own frame.
template <class T>
Box<T> with_limits(Box<T> box, const geometry::Bounds<double>& limits) {
  const Vector2<double> centre =
      Frame(box).to_world({(limits.min_x + limits.max_x) / 2, (limits.min_y + limits.max_y) / 2});
  box.x = static_cast<T>(centre.x);
  box.y = static_cast<T>(centre.y);
  box.dx = static_cast<T>(limits.max_x - limits.min_x);
  box.dy = static_cast<T>(limits.max_y - limits.min_y);
  return box;
}

/// The same solid with its yaw a quarter turn on.
inline Box<double> quarter_turned(Box<double> box) {
  std::swap(box.dx, box.dy);
  box.yaw += quarter_turn;
  return box;
}

/// Whether dx, rather than dy, is the length of an object whose width is from `least` to `most`.
inline bool is_lengthwise(const Box<double>& box, Vector2<double> sensor, double least,
                          double most) {
  if (box.dx > most || box.dy > most) return box.dx >= box.dy;
  if ((box.dx >= least) != (box.dy >= least)) return box.dy >= least;
  // The side across the line of sight is the one that shows whole.
  const Vector2<double> sight = Frame(box).to_local(sensor);
  return std::abs(sight.x) >= std::abs(sight.y);
}

inline void check_positive(const detail::Arguments& check, const char* name, double value) {
  check.require(value >= 1e-9 && value <= 1e9, name, "from 1e-9 to 1e9", value);
}

inline bool is_finite(Vector2<double> point) {
  return std::isfinite(point.x) && std::isfinite(point.y);
}

/// The plane scaled so that it gives a point's distance above it. What a failed estimate leaves, a
/// plane that is vertical or not finite, counts as none.
inline std::optional<Plane> normalised(const std::optional<Plane>& ground) {
  if (!ground) return std::nullopt;
  const auto [a, b, c, d] = *ground;
  const double norm = std::copysign(std::sqrt(a * a + b * b + c * c), c);
  const Plane unit{a / norm, b / norm, c / norm, d / norm};
  if (!(unit.c > 0) || !std::isfinite(unit.a + unit.b + unit.c + unit.d)) return std::nullopt;
  return unit;
}

}  // namespace yawbox::fitting
