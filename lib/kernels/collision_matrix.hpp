#pragma once

// The time to collision of all pairs. Boxes however far apart may meet, so none is passed over.

#include "core/parallel.hpp"
#include "jobs/rowwise.hpp"
#include "kernels/fields.hpp"
#include "kernels/measure_packs.hpp"
#include "kernels/rows.hpp"

namespace yawbox::kernels {
namespace {

inline void collision_matrix(const jobs::CollisionTimes<Real>& job, Workspace& workspace) {
  // Lanes run along the rows of `out`, unless those are too short.
  const bool flip = job.b.rows() < width && job.a.rows() > job.b.rows();
  const View<const Real> singles = flip ? job.b : job.a;
  const View<const Real> packed = flip ? job.a : job.b;
  const View<Real> cells = flip ? job.out : job.out.transposed();
  const auto fill = [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t first = 0; first < packed.rows(); first += batch_size) {
      const int64_t packs = groups(least(batch_size, packed.rows() - first), width);
      MovingSolid<Lanes> many[batch_packs];
      for (int64_t j = 0; j < packs; ++j) many[j] = load_moving_solids(packed, first + j * width);
      MovingSolid<Lanes> some{};
      for (int64_t i = begin; i < end; ++i) {
        const auto k = static_cast<int>((i - begin) % width);
        if (k == 0) some = load_moving_solids(singles, i);
        const MovingSolid<Lanes> one = broadcast_lane(some, k);
        for (int64_t j = 0; j < packs; ++j) {
          store_column(cells, first + j * width, i,
                       time_to_collision(flip ? many[j] : one, flip ? one : many[j]));
        }
      }
    }
  };
  // Each task prepares every column, which takes as long as a few rows do.
  constexpr int64_t least_rows = 64;
  constexpr int64_t pairs_per_task = 16384;  // enough work to repay waking a thread
  detail::parallel_for(workspace, singles.rows(), most(least_rows, pairs_per_task / packed.rows()),
                       fill);
}

}  // namespace
}  // namespace yawbox::kernels
