#pragma once

// The axes along which a tree takes its bounds. Along the world's, the bounds of long parallel
// solids that run diagonally would all meet.

#include "kernels/lanes.hpp"

namespace yawbox::kernels {
namespace {

class BoundsFrame {
 public:
  /// The world's axes.
  BoundsFrame() = default;

  /// The axes of whichever of the valid solids `sample(k)` suits them best, if most are thin along
  /// those.
  template <class Sample>
  YAWBOX_INLINE BoundsFrame(int64_t count, const Sample& sample) {
    constexpr Real slender = 16;  // a lorry is not, and usual inputs keep the cheaper bounds
    Real least_waste = infinity;
    for (int64_t k = 0; k < count; ++k) {
      const Solid<Real>& own = sample(k);
      if (!(geometry::min(own.hx, own.hy) * slender < geometry::max(own.hx, own.hy))) continue;
      const Rotation<Real> turn = own.rotation;
      BoundsFrame frame;
      frame.is_turned_ = true;
      frame.origin_ = {own.x, own.y};
      frame.axes_ = own.hx > own.hy ? turn : Rotation<Real>{-turn.sin, turn.cos};
      int64_t thin = 0;
      Real ratios = 0;
      for (int64_t i = 0; i < count; ++i) {
        const Solid<Real> s = frame.turned(sample(i));
        const Vector2<Real> half = half_extents(s.hx, s.hy, s.rotation);
        if (!(half.y * slender < half.x)) continue;
        ++thin;
        ratios += half.y / half.x;
      }
      const Real waste = ratios + static_cast<Real>(count - thin) / slender;
      if (2 * thin <= count || waste >= least_waste) continue;
      least_waste = waste;
      *this = frame;
      squeeze_ = ratios / static_cast<Real>(thin);
    }
  }

  YAWBOX_INLINE bool is_turned() const { return is_turned_; }

  template <class T>
  YAWBOX_INLINE Bounds<T> bounds_of(const Solid<T>& solid) const {
    if (__builtin_expect(is_turned_, false)) return culling_bounds(turned(solid));
    return culling_bounds(solid);
  }

  /// Where a solid lies, at a scale that makes the usual one square.
  YAWBOX_INLINE Vector2<Real> site_of(const Solid<Real>& solid) const {
    const Solid<Real> s = turned(solid);
    return {s.x * squeeze_, s.y};
  }
  /// About half the length and width of a solid together, at that scale.
  YAWBOX_INLINE Real size_of(const Solid<Real>& s) const {
    return is_turned_ ? 2 * geometry::min(s.hx, s.hy) : s.hx + s.hy;
  }

 private:
  /// It grows by what rounding may have moved it. The limit keeps far solids from overflowing.
  template <class T>
  YAWBOX_INLINE Solid<T> turned(const Solid<T>& s) const {
    using geometry::abs;
    const auto limited = [](T x) { return clamp(x, T(-1e30F), T(1e30F)); };
    const Rotation<T> axes{axes_.cos, axes_.sin};
    const Vector2<T> offset{limited(s.x - origin_.x), limited(s.y - origin_.y)};
    const Vector2<T> centre = unrotate(offset, axes);
    const Vector2<T> heading = unrotate<T>({s.rotation.cos, s.rotation.sin}, axes);
    const T error = (abs(offset.x) + abs(offset.y)) * rounding<Real>;
    return {nan_unless(is_valid(s), centre.x),
            centre.y,
            s.z,
            s.hx + error,
            s.hy + error,
            s.hz,
            {heading.x, heading.y}};
  }

  bool is_turned_ = false;
  Vector2<Real> origin_{0, 0};
  Rotation<Real> axes_{1, 0};
  Real squeeze_ = 1;
};

}  // namespace
}  // namespace yawbox::kernels
