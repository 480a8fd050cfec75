// All that the kernels ask of CUDA, besides atomics.
//
// A kernel is either a body for each index, or a body for each block. A block's body runs in step:
// outside `each_thread` and `any_thread`, all its threads do the same and write nothing, and those
// two have a barrier on either side. No block ever waits for another, so progress is certain, and
// order between blocks comes only from the order of launches.
//
// The tests replace this file, by its guard, with one that runs the same bodies on the host.
#ifndef YAWBOX_GPU_DEVICE_CUH
#define YAWBOX_GPU_DEVICE_CUH

#include <cuda_runtime.h>

#include <cstdint>

#include "status.hpp"

namespace yawbox::cuda {

template <class Body>
__global__ void index_kernel(std::int64_t count, const Body body) {
  const std::int64_t step = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += step)
    body(i);
}

template <int threads, class Body>
__global__ void __launch_bounds__(threads) block_kernel(std::int64_t count, const Body body) {
  for (std::int64_t block = blockIdx.x; block < count; block += gridDim.x) body(block);
}

inline unsigned grid_size(std::int64_t blocks) {
  constexpr std::int64_t most = 1 << 20;  // fills any device; the kernels loop over the rest
  return static_cast<unsigned>(blocks < most ? blocks : most);
}

/// Queues `body(i)` for each i below `count`.
template <class Body>
void for_each_index(std::int64_t count, cudaStream_t stream, const Body& body) {
  if (count <= 0) return;
  constexpr int threads = 128;  // four warps, so that a short input still spreads over blocks
  index_kernel<<<grid_size((count + threads - 1) / threads), threads, 0, stream>>>(count, body);
  require_success(cudaGetLastError(), "launching a kernel");
}

/// Queues `body(block)`, on `threads` threads, for each block below `count`.
template <int threads, class Body>
void for_each_block(std::int64_t count, cudaStream_t stream, const Body& body) {
  if (count <= 0) return;
  block_kernel<threads><<<grid_size(count), threads, 0, stream>>>(count, body);
  require_success(cudaGetLastError(), "launching a kernel");
}

/// One step of a block: `step(thread)` on each of its threads.
template <class Step>
__device__ __forceinline__ void each_thread(const Step& step) {
  __syncthreads();
  step(static_cast<int>(threadIdx.x));
  __syncthreads();
}

/// The same, and tells all threads whether any returned true.
template <class Step>
__device__ __forceinline__ bool any_thread(const Step& step) {
  __syncthreads();
  return __syncthreads_or(step(static_cast<int>(threadIdx.x))) != 0;
}

}  // namespace yawbox::cuda

#endif
