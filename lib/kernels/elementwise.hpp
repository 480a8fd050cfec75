#pragma once

// Kernels in which each row's result depends on that row alone.

#include "kernels/rows.hpp"

namespace yawbox::kernels {
namespace {

inline void box_corners(View<const Real> boxes, View<Real> corners) {
  for (int64_t row = 0; row < boxes.rows(); row += width) {
    const Solid<Lanes> solid = solid_of(load_boxes(boxes, row));
    Lanes columns[8][3];
    for (int k = 0; k < 8; ++k) {
      const Vector3<Lanes> point = corner(solid, k);
      columns[k][0] = point.x;
      columns[k][1] = point.y;
      columns[k][2] = point.z;
    }
    const auto at = [&](int col) { return columns[col / 3][col % 3]; };
    for (int col = 0; col < 24; col += 4) {
      store_columns(corners, row, col, {at(col), at(col + 1), at(col + 2), at(col + 3)});
    }
  }
}

inline void limit_periods(View<const Real> values, Real offset, Real period, View<Real> out) {
  for (int64_t row = 0; row < values.rows(); row += width) {
    store_column(out, row, 0, limit_period<Lanes>(load_column(values, row), offset, period));
  }
}

}  // namespace
}  // namespace yawbox::kernels
