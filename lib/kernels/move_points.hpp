#pragma once

// `Similarity::of_point` for packs of points, with the same bits.

#include "kernels/rows.hpp"

namespace yawbox::kernels {
namespace {

inline int64_t move_points(const double* matrix, View<const Real> points, View<Real> out) {
  // Rows move four numbers at a time. Where `out` has three, the fourth is the next row's first:
  // that row writes it again, and in place it is the number that was there.
  const bool takes_quads = out.cols() > 3 || out.row_stride() == 3 * real_size;
  if (!takes_quads || !out.has_packed_rows() || !can_load_point_quads(points, width)) return 0;

  using Narrow = Real __attribute__((vector_size(sizeof(Real) * width)));
  using Wide = double __attribute__((vector_size(sizeof(double) * width)));
  double m[12];  // a copy, which the stores cannot alias
  __builtin_memcpy(m, matrix, sizeof m);
  int64_t row = 0;
  Quad next = load_strided_quads(points.address(0), points.row_stride());
  for (; row + width < points.rows(); row += width) {
    // Loaded a pack ahead. In place, a load that overlaps the last store would have to wait for it.
    const Quad quad = next;
    if (row + width + width < points.rows())
      next = load_strided_quads(points.address(row + width), points.row_stride());
    const Wide x = __builtin_convertvector(bit_cast<Narrow>(quad.a), Wide);
    const Wide y = __builtin_convertvector(bit_cast<Narrow>(quad.b), Wide);
    const Wide z = __builtin_convertvector(bit_cast<Narrow>(quad.c), Wide);
    const auto moved = [&](const double* r) YAWBOX_INLINED {
      const Narrow value = __builtin_convertvector(r[0] * x + r[1] * y + r[2] * z + r[3], Narrow);
      return load(&value);
    };
    char* const first = out.address(row);
    store_quads([=](int k) { return first + k * out.row_stride(); },
                {moved(m), moved(m + 4), moved(m + 8), quad.d});
  }
  return row;
}

}  // namespace
}  // namespace yawbox::kernels
