#pragma once

// A box in another frame, in double.

#include "yawbox/geometry/box.hpp"
#include "yawbox/geometry/elementary.hpp"

namespace yawbox::geometry {

/// `atan2` of a vector other than zero, within 3 ulp and with no call to the C library: a rough
/// angle, and then the small one that is left between it and the vector.
template <class T>
YAWBOX_GEOMETRY T angle_of(const Vector2<T>& vector) {
  const T rough = impl::rough_atan2(vector.y, vector.x);
  const Vector2<T> rest = unrotate(vector, sincos(rough));
  const T angle = rough + select(rest.x > T(0.0), rest.y / rest.x, T(0.0));
  return min(T(pi), max(T(-pi), angle));
}

/// By a 3 x 4 matrix, row by row, that multiplies lengths by `scale`.
template <class T>
YAWBOX_GEOMETRY Box<T> moved_box(const Box<T>& box, const double* matrix, double scale) {
  const Rotation<T> heading = sincos(box.yaw);
  const auto moved = [&](const double* m) {
    return box.x * m[0] + box.y * m[1] + box.z * m[2] + m[3];
  };
  const auto turned = [&](const double* m) { return heading.cos * m[0] + heading.sin * m[1]; };
  return {moved(matrix),
          moved(matrix + 4),
          moved(matrix + 8),
          box.dx * scale,
          box.dy * scale,
          box.dz * scale,
          angle_of<T>({turned(matrix), turned(matrix + 4)})};
}

}  // namespace yawbox::geometry
