#include "planted.hpp"

namespace yawbox::test {
namespace {

constexpr int block_size = planted_threads / 2;

/// With no fault, each thread gets its mirror image's number, by way of its neighbour.
__global__ void planted(Planted fault, std::int32_t* values) {
  __shared__ std::int32_t staged[block_size];
  __shared__ std::int32_t sum;
  const int thread = threadIdx.x;
  std::int32_t* own = values + blockIdx.x * block_size + thread;

  if (fault != Planted::unset_shared) staged[thread] = 0;
  __syncthreads();
  if (thread == 0) sum = 0;
  if (fault != Planted::unset_shared || thread != 9) staged[thread] = *own;
  if (fault == Planted::writes_of_two_threads && thread == 40) sum = 0;
  if (fault != Planted::read_before_barrier) __syncthreads();
  const std::int32_t value = staged[block_size - 1 - (thread ^ 1)];
  if (fault != Planted::write_after_reads) __syncthreads();
  staged[fault == Planted::past_shared_array ? thread + 1 : thread] = value;
  if (fault != Planted::read_within_warp) __syncwarp();
  *own = staged[thread ^ 1];
  if (fault == Planted::write_within_warp) staged[thread] = 0;

  atomicAdd(&sum, 1);
  if (fault == Planted::read_beside_atomics) *own = sum;
  if (fault == Planted::past_allocation && own == values) own[planted_threads] = 0;
  if (fault == Planted::misaligned)
    *reinterpret_cast<std::int32_t*>(reinterpret_cast<char*>(values) + 2) = 0;
  if (fault == Planted::barrier_in_half_a_warp && thread % 2 == 0) __syncthreads();
  if (fault == Planted::barrier_in_one_warp && thread < 32) __syncthreads();
  if (fault == Planted::ballot_in_half_a_warp && thread % 2 == 0) *own = __ballot_sync(~0U, true);
  __syncthreads();
  if (fault == Planted::writes_of_two_blocks && thread == 0) values[0] = 0;
}

__global__ void collectives(std::int32_t* values) {
  const int thread = threadIdx.x;
  int sum = 0;
  for (int i = 0; i < thread % 4; ++i)
    sum += values[thread];  // the lanes part, and must meet again
  values[thread] = __shfl_sync(~0U, sum, 3) + __shfl_up_sync(~0U, thread, 1) * 10 +
                   __popc(__ballot_sync(~0U, sum > 1)) * 1000 +
                   (__syncthreads_or(thread == 40) != 0 ? 100000 : 0);
}

__global__ void approximate_sine(float* values) { *values = __sinf(*values); }

}  // namespace

void run_planted(Planted fault, std::int32_t* values) { planted<<<2, block_size>>>(fault, values); }
void run_collectives(std::int32_t* values) { collectives<<<1, block_size>>>(values); }
void run_approximate_sine(float* values) { approximate_sine<<<1, 32>>>(values); }

}  // namespace yawbox::test
