#pragma once

// A sort in which each key finds its own place, by counting the keys before it: one by one within a
// run, and then by searches in the runs that are merged. Unlike CUB's sorts, it takes its length
// from the device.

#include <utility>

#include "block.cuh"
#include "device.cuh"
#include "layouts.hpp"

namespace yawbox::cuda {

/// A number of items that only the device may know. Launches are sized for `limit`.
struct Count {
  const int32_t* on_device;  ///< null for `limit` itself
  int64_t limit;

  __device__ int32_t get() const {
    const auto most = static_cast<int32_t>(limit);
    return on_device == nullptr ? most : max(min(*on_device, most), 0);
  }
};

/// Keys in `scratch.keys`, in any order.
struct Unsorted {
  SortScratch scratch;
  Count count;
  bool has_ties;  ///< in `SortKey::order`; without them, comparisons are shorter
};

/// Up to this many keys take one launch, which is the usual `pre_max` of a head.
inline constexpr int run_size = 4096;
/// Runs merged in one pass. More of them save launches, but cost each key more searches.
inline constexpr int merge_ways = 32;

/// Without branches, which would part the lanes.
__device__ inline bool operator<(const SortKey& a, const SortKey& b) {
  return (a.order < b.order) | ((a.order == b.order) & (a.index < b.index));
}

/// A block places 32 keys within their run: each of its warps counts in a slice of the run. Returns
/// the place of key `first + lane`, in the first warp.
__device__ inline int place_in_run(const SortKey* keys, int count, bool has_ties, int first) {
  constexpr int warps = largest_block / warp_size;
  constexpr int batches = run_size / largest_block;
  __shared__ __align__(16) Word orders[warps][warp_size];
  __shared__ __align__(16) int32_t indices[warps][warp_size];
  __shared__ int counts[warps][warp_size];
  const int warp = warp_index();
  const int lane = lane_index();
  const int run = first / run_size * run_size;
  const int size = count - run;

  // All loads are under way before the first is needed.
  const SortKey own = keys[min(first + lane, count - 1)];
  SortKey others[batches];
  for (int batch = 0; batch < batches; ++batch) {
    const int i = batch * largest_block + thread_index();
    others[batch] = i < size ? keys[run + i] : SortKey{~Word{0}, INT32_MAX};
  }
  int before = 0;
#pragma unroll
  for (int batch = 0; batch < batches; ++batch) {
    if (batch * largest_block + warp * warp_size >= size) break;
    orders[warp][lane] = others[batch].order;
    indices[warp][lane] = others[batch].index;
    __syncwarp();
    if (has_ties) {
      for (int k = 0; k < warp_size; ++k)
        before += SortKey{orders[warp][k], indices[warp][k]} < own;
    } else {
      for (int k = 0; k < warp_size; ++k) before += orders[warp][k] < own.order;
    }
    __syncwarp();
  }
  counts[warp][lane] = before;
  __syncthreads();
  int place = run;
  if (warp == 0) {
    for (const auto& of_warp : counts) place += of_warp[lane];
  }
  return place;
}

/// The place of key `i` once its sorted run, whose `size` is a power of 2, is merged with those
/// around it.
__device__ inline int merged_place(const SortKey* keys, int count, int size, int i) {
  constexpr int together = 8;  // runs that are searched side by side, so that their loads overlap
  const SortKey key = keys[i];
  const int64_t span = int64_t{merge_ways} * size;
  const auto begin = static_cast<unsigned>(i & -span);
  const auto end = static_cast<unsigned>(min(begin + span, int64_t{count}));
  auto place = static_cast<int>(begin);
  for (unsigned first = begin; first < end; first += together * size) {
    // Each run's first key that is not yet known to come before.
    unsigned next[together];
    for (int run = 0; run < together; ++run) next[run] = first + run * size;
    const auto advance = [&](int step) {
      for (unsigned& at : next) {
        const unsigned last = at + step - 1;
        at += keys[last < end ? last : i] < key ? step : 0;
      }
    };
    for (int step = size / 2; step > 0; step /= 2) advance(step);
    // Those steps add up to one less than a run.
    advance(1);
    for (int run = 0; run < together; ++run)
      place += static_cast<int>(next[run] - (first + run * size));
  }
  return place;
}

/// Queues the sort, and returns the one of the two arrays that will hold its result. The last
/// launch also calls `on_placed(rank, key)` for each key, which saves the caller a launch.
template <class To, class OnPlaced>
SortKey* sort_keys(const Unsorted& list, To& queue, const OnPlaced& on_placed) {
  const Count count = list.count;
  const bool has_ties = list.has_ties;
  SortKey* from = list.scratch.keys;
  SortKey* to = list.scratch.spare;
  for_each_block<largest_block>(parts_of(count.limit, warp_size), queue, [=] __device__(int block) {
    const int first = block * warp_size;
    const int size = count.get();
    if (first >= size) return;
    const int place = place_in_run(from, size, has_ties, first);
    if (thread_index() >= min(warp_size, size - first)) return;
    const SortKey key = from[first + thread_index()];
    to[place] = key;
    if (count.limit <= run_size) on_placed(place, key);
  });
  for (int64_t size = run_size; size < count.limit; size *= merge_ways) {
    std::swap(from, to);
    for_each_index(count.limit, queue, [=] __device__(int64_t i) {
      if (i >= count.get()) return;
      const SortKey key = from[i];
      const int place =
          merged_place(from, count.get(), static_cast<int>(size), static_cast<int>(i));
      to[place] = key;
      if (count.limit <= size * merge_ways) on_placed(place, key);
    });
  }
  return to;
}

/// Queues the choice of some keys that include the first `wanted` of the sorted list, so that the
/// sort need not be sized for all. The list has no ties. `length` is room for the new one's.
Unsorted shortlist(const Unsorted& list, int64_t wanted, int32_t* length, Queue& queue);

}  // namespace yawbox::cuda
