#pragma once

// The part of NMS that follows the order of visit, on one block. A box is dropped once a rival is
// kept, and kept once all its rivals are dropped.

#include "block.cuh"
#include "chunk.cuh"

namespace yawbox::cuda {

/// It lives in the shared memory of the `largest_block`.
class Verdicts {
 public:
  /// Adds the chunk's kept boxes to `scratch.kept`.
  __device__ __forceinline__ void decide(const Chunk& chunk) {
    const SuppressScratch& s = chunk.job.scratch;
    const int size = chunk.size();
    const int kept_before = chunk.kept_before();
    if (size <= 0 && chunk.first > 0) return;

    open_boxes(chunk, size);
    const int pairs = size > 0 ? *s.pair_count : 0;
    bool is_open = true;
    for (int round = 0; is_open && round < max_rounds && pairs <= max_listed_pairs; ++round)
      is_open = run_round(s.pairs, pairs);
    if (is_open) sweep(chunk, size);

    std::uint32_t bits = thread_index() < words ? kept_[thread_index()] : 0;
    const Sums sums = block_sums(__popc(bits));
    for (int place = kept_before + sums.before; bits != 0; ++place)
      s.kept[place] = chunk.first + thread_index() * warp_size + take_lowest(bits);
    if (thread_index() == 0) *s.kept_count = kept_before + sums.total;
    __syncthreads();
  }

 private:
  static constexpr int words = chunk_size / warp_size;
  static_assert(words <= largest_block, "each word has a thread");
  using Bits = std::uint32_t[words];

  __device__ static bool has(const Bits& bits, unsigned box) {
    return (bits[box / warp_size] >> box % warp_size & 1) != 0;
  }
  __device__ static void set(Bits& bits, unsigned box) {
    atomicOr(bits + box / warp_size, 1U << box % warp_size);
  }

  __device__ void open_boxes(const Chunk& chunk, int size) {
    if (const int w = thread_index(); w < words)
      open_[w] = kept_[w] = dropped_[w] = waiting_[w] = 0;
    __syncthreads();
    for (int first = 0; first < size; first += largest_block) {
      const int box = first + thread_index();
      const std::uint32_t word = ballot(box < size && chunk.has_chance(box));
      if (lane_index() == 0) open_[box / warp_size] = word;
    }
    __syncthreads();
  }

  /// The threads share the pairs evenly. Returns whether a box is still open.
  __device__ bool run_round(const RivalPair* pairs, int count) {
#pragma unroll 4
    for (int i = thread_index(); i < count; i += largest_block) {
      const RivalPair pair = pairs[i];
      if (!has(open_, pair.own)) continue;
      if (has(kept_, pair.better)) set(dropped_, pair.own);
      if (has(open_, pair.better)) set(waiting_, pair.own);
    }
    __syncthreads();
    std::uint32_t open = 0;
    if (const int w = thread_index(); w < words) {
      const std::uint32_t left = open_[w] & ~dropped_[w];
      kept_[w] |= left & ~waiting_[w];
      open_[w] = open = left & waiting_[w];
      dropped_[w] = waiting_[w] = 0;
    }
    return __syncthreads_or(open != 0) != 0;
  }

  __device__ bool has_kept(const PanelBits& rivals, int panel) const {
    std::uint32_t common = 0;
    for (int w = 0; w < panel_words; ++w)
      common |= rivals.words[w] & kept_[panel * panel_words + w];
    return common != 0;
  }

  /// Settles the open boxes in order, with two barriers a panel however they overlap.
  __device__ void sweep(const Chunk& chunk, int size) {
    for (int panel = 0; panel * panel_size < size; ++panel) {
      const int box = panel * panel_size + thread_index() % panel_size;
      if (has(open_, box)) {
        bool is_dropped = false;
        for (int earlier = thread_index() / panel_size; earlier < panel;
             earlier += largest_block / panel_size)
          is_dropped |= has_kept(chunk.rivals(box, earlier), earlier);
        if (is_dropped) set(dropped_, box);
      }
      __syncthreads();
      if (warp_index() == 0) {
        for (int w = 0; w < panel_words; ++w) sweep_word(chunk, panel, w);
      }
      __syncthreads();
    }
  }

  /// One warp settles 32 boxes, whose rivals in earlier panels are all dropped.
  __device__ void sweep_word(const Chunk& chunk, int panel, int w) {
    const int word = panel * panel_words + w;
    const int box = word * warp_size + lane_index();
    const bool is_open = has(open_, box) && !has(dropped_, box);
    const std::uint32_t rivals = is_open ? chunk.rivals(box, panel).words[w] : 0;
    std::uint32_t open = ballot(is_open && !has_kept(chunk.rivals(box, panel), panel));
    std::uint32_t kept = 0;
    while (open != 0) {
      const std::uint32_t best = open & -open;
      kept |= best;
      open &= ~(best | ballot((rivals & best) != 0));
    }
    __syncwarp();
    if (lane_index() == 0) kept_[word] |= kept;
    __syncwarp();
  }

  Bits open_, kept_;
  Bits dropped_, waiting_;  ///< what a round finds
};

}  // namespace yawbox::cuda
