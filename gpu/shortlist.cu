// Finds where to cut a list of keys by histograms of their digits, from the highest digit down.

#include "sort.cuh"

namespace yawbox::cuda {
namespace {

constexpr int digit_bits = 10;
static_assert(1 << digit_bits == largest_block, "each thread has a digit");

/// The keys whose digits so far are those of the last wanted key.
struct Bucket {
  Word lowest;
  int keys_before;
  int size;
};

/// An order such that from `wanted` to `room` keys have it or a lower one.
__device__ Word cut_of(const SortKey* keys, int count, int wanted, int room) {
  __shared__ int histogram[largest_block];
  __shared__ Bucket found;
  const int thread = thread_index();
  Bucket bucket{0, 0, count};
  // It ends by the last digit, where a bucket has one key.
  for (int shift = 64 - digit_bits;; shift = max(shift - digit_bits, 0)) {
    histogram[thread] = 0;
    __syncthreads();
#pragma unroll 8
    for (unsigned i = thread; i < count; i += largest_block) {
      const Word order = keys[i].order;
      const Word digit = (order - bucket.lowest) >> shift;
      if (order >= bucket.lowest && digit < largest_block) atomicAdd(histogram + digit, 1);
    }
    __syncthreads();
    const int size = histogram[thread];
    const int before = bucket.keys_before + block_sums(size).before;
    if (before < wanted && wanted <= before + size)
      found = {bucket.lowest + (static_cast<Word>(thread) << shift), before, size};
    __syncthreads();
    bucket = found;
    if (bucket.keys_before + bucket.size <= room) return bucket.lowest + ((Word{1} << shift) - 1);
  }
}

__device__ void copy_best(const Unsorted& list, int wanted, int room, int32_t* length) {
  __shared__ int copied;
  const int count = list.count.get();
  if (thread_index() == 0) copied = 0;
  const Word cut = count <= room ? ~Word{0} : cut_of(list.scratch.keys, count, wanted, room);
  __syncthreads();
#pragma unroll 8
  for (unsigned i = thread_index(); i < count; i += largest_block) {
    const SortKey key = list.scratch.keys[i];
    if (key.order <= cut) list.scratch.spare[atomicAdd(&copied, 1)] = key;
  }
  __syncthreads();
  if (thread_index() == 0) *length = copied;
}

}  // namespace

Unsorted shortlist(const Unsorted& list, int64_t wanted, int32_t* length, Queue& queue) {
  // Keys that fill up the last run cost no launch, and let the search end sooner.
  const int64_t room = parts_of(wanted, run_size) * run_size;
  if (list.count.limit <= room) return list;
  for_each_block<largest_block>(wanted > 0 ? 1 : 0, queue, [=] __device__(int /*block*/) {
    copy_best(list, static_cast<int>(wanted), static_cast<int>(room), length);
  });
  return {{list.scratch.spare, list.scratch.keys}, {length, room}, false};
}

}  // namespace yawbox::cuda
