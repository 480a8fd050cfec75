#pragma once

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
  int64_t enough;  ///< once this many are kept, the rest may go unvisited

  /// Sets the box at `rank`. Every rank below `count` must be entered before `suppress`.
  __device__ void enter(int64_t rank, const Ranked& box) const {
    scratch.ranked[rank] = box;
    scratch.struck[rank] = 0;
    scratch.rival_tiles[rank] = 0;
  }
};

/// Queues the work that fills `scratch.kept` and `scratch.kept_count`.
void suppress(const Suppression& job, Stream stream);

/// The set bits before bit `bit` of an array of words.
__device__ inline int bits_before(const Word* words, int bit) {
  int count = 0;
  for (int word = 0; word < bit / 64; ++word) count += __popcll(words[word]);
  return bit % 64 == 0 ? count : count + __popcll(words[bit / 64] << (64 - bit % 64));
}

__device__ inline bool has_bit(const Word* words, int bit) {
  return (words[bit / 64] >> bit % 64 & 1) != 0;
}
__device__ inline void set_bit(Word* words, int bit) {
  atomicOr(words + bit / 64, Word{1} << bit % 64);
}

}  // namespace yawbox::cuda
