#pragma once

#include "core/parallel.hpp"
#include "jobs/overlap.hpp"
#include "kernels/rows.hpp"

namespace yawbox::kernels {
namespace {

inline void overlap_prisms(const jobs::PrismOverlap<Real>& job, Workspace& workspace) {
  const View<const Real> a = job.a;
  const View<const Real> b = job.b;
  Scratch scratch(workspace);
  auto* packs = scratch.take<Prism<Lanes>>(groups(b.rows(), width));
  for (int64_t j = 0; j < b.rows(); j += width) {
    packs[j / width] = prism_of<Lanes>([&](int col) { return load_column(b, j, col); });
  }
  const auto overlap_rows = [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t i = begin; i < end; ++i) {
      const Prism<Lanes> prism = prism_of<Lanes>([&](int col) { return Lanes(a(i, col)); });
      const Bounds<Lanes> bounds = culling_bounds(prism);
      for (int64_t j = 0; j < b.rows(); j += width) {
        const Prism<Lanes>& others = packs[j / width];
        Sizes<Lanes> sizes{Lanes(1), Lanes(1), Lanes(0)};
        if (any(meet(bounds, culling_bounds(others)))) sizes = volumes_of(prism, others);
        store_column(job.volume.transposed(), j, i, sizes.common);
        store_column(job.iou.transposed(), j, i, iou(sizes));
      }
    }
  };
  constexpr int64_t pairs_per_task = 8192;  // enough work to repay waking a thread
  detail::parallel_for(workspace, a.rows(), groups(pairs_per_task, b.rows()), overlap_rows);
}

inline int64_t overlap_prisms_bytes(int64_t boxes) {
  return room_for<Prism<Real>>(boxes + max_width);
}

}  // namespace
}  // namespace yawbox::kernels
