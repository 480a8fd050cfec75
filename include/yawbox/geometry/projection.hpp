#pragma once

#include "yawbox/geometry/box.hpp"
#include "yawbox/geometry/number.hpp"

namespace yawbox::geometry {

/// The pixel rows that a solid's corners span, within 0 to `last_row`; minus infinity if none lies
/// at positive depth. `row_of` and `depth_of` are the last two rows of a 3 x 4 projection.
template <class T>
YAWBOX_GEOMETRY T projected_height(const Solid<T>& solid, const T (&row_of)[4],
                                   const T (&depth_of)[4], T last_row) {
  T top(infinity);
  T bottom(-infinity);
  T deepest(0.0F);
  for (int k = 0; k < 8; ++k) {
    const Vector3<T> p = corner(solid, k);
    const auto apply = [&](const T(&m)[4]) {
      return mul_add(m[0], p.x, mul_add(m[1], p.y, mul_add(m[2], p.z, m[3])));
    };
    const T depth = apply(depth_of);
    // A corner at depth 0 is left out: as NaN, it loses every minimum and maximum below.
    const T row = nan_unless(abs(depth) > T(0.0F), clamp(apply(row_of) / depth, T(0.0F), last_row));
    top = min(row, top);
    bottom = max(row, bottom);
    deepest = max(depth, deepest);
  }
  return select(deepest > T(0.0F), bottom - top, T(-infinity));
}

}  // namespace yawbox::geometry
