#pragma once

#include <cstdint>

#include "layouts.hpp"

namespace yawbox::cuda {

/// Bits in a block's shared memory. The words have 32 bits because a wider atomic there is a loop
/// that retries.
template <int size>
struct BitSet {
  static constexpr int word_count = size / 32;

  /// Each thread does its own word, if it has one.
  __device__ void clear(int thread) {
    if (thread < word_count) words[thread] = 0;
  }

  __device__ void set(int bit) { atomicOr(words + bit / 32, 1U << bit % 32); }
  __device__ bool has(int bit) const { return (words[bit / 32] >> bit % 32 & 1) != 0; }

  /// The 64 bits from 64 x `index` on.
  __device__ Word wide_word(int64_t index) const {
    return Word{words[2 * index + 1]} << 32 | words[2 * index];
  }

  __device__ int count_before(int bit) const {
    int count = 0;
    for (int word = 0; word < bit / 32; ++word) count += __popc(words[word]);
    return bit % 32 == 0 ? count : count + __popc(words[bit / 32] << (32 - bit % 32));
  }

  std::uint32_t words[word_count];
};

}  // namespace yawbox::cuda
