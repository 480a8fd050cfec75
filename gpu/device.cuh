#pragma once

// How kernels are launched. A kernel is a body for each index, or a body for each block. No block
// ever waits for another, so progress is certain, and order between blocks comes only from the
// order of launches.

#include <cuda_runtime.h>

#include <cstdint>

#include "status.hpp"

namespace yawbox::cuda {

template <class Body>
__global__ void index_kernel(std::int64_t count, const Body body) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) body(i);
}

template <int threads, class Body>
__global__ void __launch_bounds__(threads, 1) block_kernel(const Body body) {
  body(static_cast<int>(blockIdx.x));
}

/// `<<<...>>>` reports only through `cudaGetLastError`, which may hold an error of the application.
template <class... Arguments>
void launch(void (*kernel)(Arguments...), std::int64_t blocks, int threads, cudaStream_t stream,
            Arguments... arguments) {
  static_assert((sizeof(Arguments) + ...) <= 4096, "before CUDA 12.1, arguments have 4 KB at most");
  if (blocks <= 0) return;
  if (blocks > INT32_MAX) require_success(cudaErrorInvalidConfiguration, "launching a kernel");
  void* addresses[] = {&arguments...};
  require_success(cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(blocks)), dim3(threads),
                                   addresses, 0, stream),
                  "launching a kernel");
}

/// Queues `body(i)` for each i below `count`.
template <class Body>
void for_each_index(std::int64_t count, cudaStream_t stream, const Body& body) {
  constexpr int threads = 128;  // four warps, so that a short input still spreads over blocks
  launch(index_kernel<Body>, (count + threads - 1) / threads, threads, stream, count, body);
}

/// Queues `body(block)`, on `threads` threads, for each block below `count`.
template <int threads, class Body>
void for_each_block(std::int64_t count, cudaStream_t stream, const Body& body) {
  launch(block_kernel<threads, Body>, count, threads, stream, body);
}

}  // namespace yawbox::cuda
