#pragma once

#include <algorithm>

#include "chunk.cuh"
#include "decide.cuh"
#include "device.cuh"
#include "yawbox/geometry.hpp"

namespace yawbox::cuda {

/// Each rank below `job.count` must be entered before `suppress`. A box that takes no part has an
/// invalid solid.
__device__ inline void enter(const Suppression& job, int32_t rank, Ranked box) {
  box.bounds = geometry::culling_bounds(box.solid);
  job.scratch.ranked[rank] = box;
  job.scratch.struck[rank] = geometry::is_valid(box.solid) ? 0 : 1;
  job.scratch.best_rival[rank] = no_rival;
}

/// Queues the work that fills `scratch.kept` and `scratch.kept_count`. The last launch ends with
/// `finish()` on all threads of the `largest_block`, which saves a launch.
template <class To, class Finish>
void suppress(const Suppression& job, To& queue, const Finish& finish) {
  int64_t first = 0;
  do {
    const int64_t room =
        std::min<int64_t>(job.count.limit - first, first == 0 ? first_chunk_size : chunk_size);
    const Chunk chunk{job, static_cast<int32_t>(first), static_cast<int32_t>(room)};
    find_rivals(chunk, queue);
    for_each_block<largest_block>(1, queue, [=] __device__(int /*block*/) {
      __shared__ Verdicts verdicts;
      verdicts.decide(chunk);
      if (chunk.first + chunk.room == chunk.job.count.limit) finish();
    });
    first += room;
  } while (first < job.count.limit);
}

}  // namespace yawbox::cuda
