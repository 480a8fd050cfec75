// Stands in for gpu/device.cuh, so that the kernels' own source runs on the host. Blocks, and the
// threads within a step, run one at a time in an order that changes with every launch and step: a
// kernel that relies on their order gives wrong answers. It cannot show a fault of nvcc or of a
// GPU.
#ifndef YAWBOX_GPU_DEVICE_CUH
#define YAWBOX_GPU_DEVICE_CUH

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "status.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names

#define __device__
#define __forceinline__ inline
// A block's body runs once, so its local variables are shared by its threads.
#define __shared__

template <class T>
T atomicExch(T* address, T value) {
  return std::exchange(*address, value);
}
template <class T>
T atomicAdd(T* address, T value) {
  return std::exchange(*address, *address + value);
}
template <class T>
T atomicOr(T* address, T value) {
  return std::exchange(*address, *address | value);
}
template <class T>
T atomicMax(T* address, T value) {
  return std::exchange(*address, std::max(*address, value));
}
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

// NOLINTEND(readability-identifier-naming)

namespace yawbox::cuda {

inline int emulated_block_size = 0;

/// Visits each index below `count` once, from a start and in steps that change with every call.
template <class Visit>
void in_shuffled_order(std::int64_t count, const Visit& visit) {
  static std::uint64_t state = 1;
  if (count <= 0) return;
  state = state * 6364136223846793005 + 1442695040888963407;
  auto step = static_cast<std::int64_t>(state >> 33) % count;
  while (std::gcd(step, count) != 1) ++step;
  std::int64_t index = static_cast<std::int64_t>(state >> 12) % count;
  for (std::int64_t done = 0; done < count; ++done) {
    visit(index);
    index += index + step < count ? step : step - count;
  }
}

template <class Body>
void for_each_index(std::int64_t count, cudaStream_t stream, const Body& body) {
  require_success(enqueue(stream, [=] { in_shuffled_order(count, body); }), "launching a kernel");
}

template <int threads, class Body>
void for_each_block(std::int64_t count, cudaStream_t stream, const Body& body) {
  static_assert(threads <= 1024);
  for_each_index(count, stream, [=](std::int64_t block) {
    emulated_block_size = threads;
    body(block);
  });
}

template <class Step>
void each_thread(const Step& step) {
  in_shuffled_order(emulated_block_size,
                    [&](std::int64_t thread) { step(static_cast<int>(thread)); });
}

template <class Step>
bool any_thread(const Step& step) {
  bool result = false;
  each_thread([&](int thread) { result |= step(thread); });
  return result;
}

}  // namespace yawbox::cuda

#endif
