#pragma once

#include "device.cuh"
#include "layouts.hpp"
#include "sort.cuh"
#include "yawbox/measure.hpp"

namespace yawbox::cuda {

/// Greedy suppression of boxes that are already in their order of visit.
struct Suppression {
  SuppressScratch scratch;
  Count count;
  NmsMode mode;
  float threshold;
  int64_t enough;                           ///< once this many are kept, the rest may go unvisited
  const float* label_thresholds = nullptr;  ///< on the device; if given, in place of `threshold`

  __device__ float threshold_for(const Ranked& box) const {
    return label_thresholds == nullptr ? threshold : label_thresholds[box.label];
  }
};

/// The part of `suppress` that follows the entry of the boxes.
void settle(const Suppression& job, Stream stream);

/// Queues the work that fills `scratch.kept` and `scratch.kept_count`. `ranked_at(rank)` runs on
/// the device, and gives the `Ranked` box for each rank below `job.count`.
template <class RankedAt>
void suppress(const Suppression& job, Stream stream, const RankedAt& ranked_at) {
  for_each_index(job.count.limit + 1, stream, [=] __device__(int64_t rank) {
    if (rank == 0) *job.scratch.kept_count = 0;
    if (rank >= job.count.get()) return;
    job.scratch.ranked[rank] = ranked_at(rank);
    job.scratch.struck[rank] = 0;
    job.scratch.rival_tiles[rank] = 0;
  });
  settle(job, stream);
}

}  // namespace yawbox::cuda
