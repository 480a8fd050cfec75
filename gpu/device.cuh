#pragma once

// How kernels are launched. A kernel is a body for each index, or a body for each block. No block
// ever waits for another, so progress is certain, and order between blocks comes only from the
// order of launches.

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "queue.hpp"

namespace yawbox::cuda {

template <class Body>
struct Share {
  std::int64_t count;  ///< of indices or blocks
  Body body;
};

template <class Body, int room>
struct Shares {
  static_assert(room >= 1 && room * sizeof(Share<Body>) <= max_argument_bytes);
  __device__ const Share<Body>& own() const { return of[room == 1 ? 0 : blockIdx.y]; }

  Share<Body> of[room];
};

template <class Body, int room>
__global__ void index_kernel(const Shares<Body, room> shares) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < shares.own().count) shares.own().body(i);
}

template <int threads, class Body, int room>
__global__ void __launch_bounds__(threads, 1) block_kernel(const Shares<Body, room> shares) {
  if (room == 1 || blockIdx.x < shares.own().count) shares.own().body(static_cast<int>(blockIdx.x));
}

/// Work goes to a `Stream`, or to a `Queue`, where it may share its launch.
template <class To, class Body>
inline constexpr int room_for = std::is_same_v<To, Queue&>
                                    ? std::min<int>(max_shares,
                                                    max_argument_bytes / sizeof(Share<Body>))
                                    : 1;

inline void submit(const Launch& launch, void* share, Stream to) { start(launch, share, 1, to); }
inline void submit(const Launch& launch, void* share, Queue& to) { to.add(launch, share); }

/// Queues `body(i)` for each i below `count`.
template <class To, class Body>
void for_each_index(std::int64_t count, To&& to, const Body& body) {
  constexpr int threads = 128;  // four warps, so that a short input still spreads over blocks
  constexpr int room = room_for<To, Body>;
  const auto kernel = reinterpret_cast<const void*>(&index_kernel<Body, room>);
  Share<Body> share{count, body};
  submit({kernel, room, sizeof share, threads, (count + threads - 1) / threads}, &share, to);
}

/// Queues `body(block)`, on `threads` threads, for each block below `count`.
template <int threads, class To, class Body>
void for_each_block(std::int64_t count, To&& to, const Body& body) {
  constexpr int room = room_for<To, Body>;
  const auto kernel = reinterpret_cast<const void*>(&block_kernel<threads, Body, room>);
  Share<Body> share{count, body};
  submit({kernel, room, sizeof share, threads, count}, &share, to);
}

}  // namespace yawbox::cuda
