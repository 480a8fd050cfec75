#pragma once

// What the threads of a warp or a block do together. All of them must make each call.

#include <cstdint>

namespace yawbox::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = ~0U;
/// For work that one block does alone.
inline constexpr int largest_block = 1024;

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int warp_index() { return static_cast<int>(threadIdx.x / warp_size); }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % warp_size); }

/// A bit for each lane that says true.
__device__ inline std::uint32_t ballot(bool vote) { return __ballot_sync(all_lanes, vote); }

/// Clears the lowest set bit, and returns its number.
__device__ inline int take_lowest(std::uint32_t& bits) {
  const int bit = __ffs(static_cast<int>(bits)) - 1;
  bits &= bits - 1;
  return bit;
}

struct Sums {
  int before;  ///< over the threads before this one
  int total;
};

__device__ inline Sums warp_sums(int value) {
  int sum = value;
  for (int step = 1; step < warp_size; step *= 2) {
    const int earlier = __shfl_up_sync(all_lanes, sum, step);
    sum += lane_index() >= step ? earlier : 0;
  }
  return {sum - value, __shfl_sync(all_lanes, sum, warp_size - 1)};
}

/// For the `largest_block`.
__device__ inline Sums block_sums(int value) {
  __shared__ int warp_totals[warp_size];
  const Sums own = warp_sums(value);
  if (lane_index() == 0) warp_totals[warp_index()] = own.total;
  __syncthreads();
  const Sums warps = warp_sums(warp_totals[lane_index()]);
  __syncthreads();
  return {__shfl_sync(all_lanes, warps.before, warp_index()) + own.before, warps.total};
}

/// Gathers a warp's scattered items of costly work, so that it is done with all lanes busy.
template <class Item, int threads>
class WarpQueue {
 public:
  /// While `has_more()` in any lane, those lanes offer an item by `take(item)`, which may return
  /// false. `visit(item)` runs on full warps, and on the rest if this call `is_last`.
  template <class HasMore, class Take, class Visit>
  __device__ __forceinline__ void run(bool is_last, const HasMore& has_more, const Take& take,
                                      const Visit& visit) {
    __shared__ Item all_items[threads / warp_size][2 * warp_size];
    Item* items = all_items[warp_index()];
    while (true) {
      while (size_ < warp_size && ballot(has_more()) != 0) {
        Item item{};
        const bool is_taken = has_more() && take(item);
        const std::uint32_t takers = ballot(is_taken);
        if (is_taken) items[size_ + __popc(takers & ((1U << lane_index()) - 1))] = item;
        size_ += __popc(takers);
      }
      if (size_ < (is_last ? 1 : warp_size)) return;
      const int place = size_ - 1 - lane_index();
      size_ = max(size_ - warp_size, 0);
      __syncwarp();
      if (place >= 0) visit(items[place]);
      __syncwarp();
    }
  }

 private:
  int size_ = 0;
};

}  // namespace yawbox::cuda
