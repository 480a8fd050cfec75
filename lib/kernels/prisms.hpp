#pragma once

#include "kernels/rows.hpp"
#include "parallel.hpp"

namespace yawbox::kernels {
namespace {

/// `coordinate(col)` gives one of the 24 columns of a row of corners.
template <class Coordinate>
YAWBOX_INLINE Prism<Lanes> load_prisms(const Coordinate& coordinate) {
  Vector3<Lanes> corners[8];
  for (int k = 0; k < 8; ++k) {
    corners[k] = {coordinate(3 * k), coordinate(3 * k + 1), coordinate(3 * k + 2)};
  }
  return prism_of(corners);
}

inline void overlap_prisms(View<const Real> a, View<const Real> b, View<Real> volume,
                           View<Real> iou_out, Workspace& workspace) {
  Scratch scratch(workspace);
  auto* packs = scratch.take<Prism<Lanes>>(groups(b.rows(), width));
  for (int64_t j = 0; j < b.rows(); j += width) {
    packs[j / width] = load_prisms([&](int col) { return load_column(b, j, col); });
  }
  const auto overlap_rows = [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t i = begin; i < end; ++i) {
      const Prism<Lanes> prism = load_prisms([&](int col) { return Lanes(a(i, col)); });
      const Bounds<Lanes> bounds = culling_bounds(prism);
      for (int64_t j = 0; j < b.rows(); j += width) {
        const Prism<Lanes>& others = packs[j / width];
        Sizes<Lanes> sizes{Lanes(1), Lanes(1), Lanes(0)};
        if (any(meet(bounds, culling_bounds(others)))) sizes = volumes_of(prism, others);
        store_column(volume.transposed(), j, i, sizes.common);
        store_column(iou_out.transposed(), j, i, iou(sizes));
      }
    }
  };
  detail::parallel_for(workspace, a.rows(), groups(8192, b.rows()), overlap_rows);
}

}  // namespace
}  // namespace yawbox::kernels
