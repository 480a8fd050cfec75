// The part of NMS that compares boxes, on the whole GPU. A block holds a panel of better boxes, and
// its threads each take an own box through it.

#include <algorithm>

#include "block.cuh"
#include "chunk.cuh"
#include "device.cuh"
#include "sieve.cuh"

namespace yawbox::cuda {
namespace {

/// The blocks that share the kept boxes between them, for each span of own boxes.
constexpr int strike_blocks = 64;
/// Two or three for each multiprocessor of a large GPU.
constexpr int enough_blocks = 320;

/// The own boxes of one block. A longer span pays for its sieve, but leaves fewer blocks.
int span_for(const Chunk& chunk) {
  return chunk.room <= first_chunk_size ? panel_size : 4 * panel_size;
}

struct alignas(8) RankPair {
  int32_t better, own;
};

class Panel {
 public:
  /// Each thread brings a rank, or -1. The ranks rise.
  __device__ void load(const Ranked* ranked, int32_t rank, bool is_in) {
    const float none = geometry::not_a_number;
    Member member{{none, none, none, none}, rank, 0, INT32_MAX, 0};
    if (rank >= 0) member = {ranked[rank].bounds, rank, ranked[rank].label, ranked[rank].scene, 0};
    members_[thread_index()] = member;
    sieve_.build(member.bounds, is_in);
  }

  /// Calls `on_suppress(better, own)` for each box of the panel that would suppress a worse one
  /// with a rank from `begin` to `end`. Each of those is first asked `enters(rank)`, by the same
  /// warp.
  template <class Enters, class OnSuppress>
  __device__ __forceinline__ void compare(const Suppression& job, int32_t begin, int32_t end,
                                          const Enters& enters, const OnSuppress& on_suppress) {
    const Ranked* ranked = job.scratch.ranked;
    const int thread = thread_index();
    [[maybe_unused]] WarpQueue<RankPair, panel_size> queue;  // nvcc 12.2 overlooks its use
    for (int32_t left = end - begin; left > 0; left -= panel_size) {
      Member own{};
      std::uint32_t words_left = 0;
      if (const int32_t rank = end - left + thread; thread < left && enters(rank)) {
        own = {ranked[rank].bounds, rank, ranked[rank].label, ranked[rank].scene, 0};
        // Ranks run scene by scene.
        if (own.scene <= members_[panel_size - 1].scene) words_left = store_near(own.bounds);
      }
      int word = 0;
      std::uint32_t bits = 0;
      queue.run(
          left <= panel_size, [&] { return (bits | words_left) != 0; },
          [&](RankPair& pair) {
            if (bits == 0) bits = near_[word = take_lowest(words_left)][thread];
            const Member better = members_[word * warp_size + take_lowest(bits)];
            if (better.rank >= own.rank) bits = words_left = 0;
            pair = {better.rank, own.rank};
            return (better.rank < own.rank) & (better.label == own.label) &
                   (better.scene == own.scene) & geometry::meet(better.bounds, own.bounds);
          },
          [&](RankPair pair) {
            const Ranked a = ranked[pair.better];
            const Ranked b = ranked[pair.own];
            if (geometry::suppresses(job.mode, a.solid, b.solid, b.threshold))
              on_suppress(pair.better, pair.own);
          });
    }
  }

 private:
  struct alignas(16) Member {
    geometry::Bounds<float> bounds;
    int32_t rank, label, scene;
    int32_t padding;  ///< set, since wide loads read it
  };

  /// Returns a bit for each word that is not 0.
  __device__ std::uint32_t store_near(const geometry::Bounds<float>& bounds) {
    const PanelBits near = sieve_.near(bounds);
    std::uint32_t words = 0;
    for (int word = 0; word < panel_words; ++word) {
      near_[word][thread_index()] = near.words[word];
      words |= near.words[word] != 0 ? 1U << word : 0;
    }
    return words;
  }

  Sieve sieve_;
  Member members_[panel_size];
  std::uint32_t near_[panel_words][panel_size];  ///< registers cannot be indexed
};

__device__ void strike(const Chunk& chunk, int span, int block) {
  __shared__ Panel panel;
  const SuppressScratch& s = chunk.job.scratch;
  const int begin = block / strike_blocks * span;
  const int end = min(begin + span, chunk.size());
  if (begin >= end) return;
  const unsigned kept = chunk.kept_before();
  for (unsigned first = block % strike_blocks * panel_size; first < kept;
       first += strike_blocks * panel_size) {
    const int32_t last = s.kept[min(first + panel_size, kept) - 1];
    if (s.ranked[last].scene < s.ranked[chunk.first + begin].scene) continue;
    const unsigned k = first + thread_index();
    panel.load(s.ranked, k < kept ? s.kept[k] : -1, k < kept);
    panel.compare(
        chunk.job, chunk.first + begin, chunk.first + end, [](int32_t /*rank*/) { return true; },
        [&](int32_t /*better*/, int32_t own) { atomicOr(s.struck + own, 1); });
    __syncthreads();
  }
}

/// The blocks that it takes to compare each span with the panels up to its end.
YAWBOX_INLINE int tile_count(int size, int span) {
  const int spans = (size + span - 1) / span;
  return static_cast<int>(triangle(spans)) * (span / panel_size);
}

__device__ void mark_rivals(const Chunk& chunk, int span, int block) {
  __shared__ Panel panel;
  if (block == 0 && thread_index() == 0) *chunk.job.scratch.pair_count = 0;
  const int size = chunk.size();
  if (size <= 0) return;
  // With few boxes, several blocks share the words of a panel, or one dense cluster would keep a
  // few warps busy while the rest of the GPU waits.
  int shares = panel_words;
  while (shares > 1 && shares * tile_count(size, span) > enough_blocks) shares /= 2;
  const int share = block % shares;
  int index = block / shares;
  int end = span;
  for (; index >= end / panel_size; end += span) index -= end / panel_size;
  const int begin = max(end - span, index * panel_size);
  end = min(end, size);
  if (begin >= end) return;

  const int box = index * panel_size + thread_index();
  panel.load(chunk.job.scratch.ranked, box < size ? chunk.first + box : -1,
             box < size && warp_index() % shares == share && !chunk.is_struck(box));
  panel.compare(
      chunk.job, chunk.first + begin, chunk.first + end,
      [&](int32_t rank) {
        if (chunk.is_struck(rank - chunk.first)) return false;
        PanelBits& rivals = chunk.rivals(rank - chunk.first, index);
        if (shares == 1) {
          rivals = {};
        } else {
          for (int word = share; word < panel_words; word += shares) rivals.words[word] = 0;
        }
        return true;
      },
      [&](int32_t better_rank, int32_t own_rank) {
        const unsigned better = better_rank - chunk.first;
        const int own = own_rank - chunk.first;
        atomicOr(chunk.rivals(own, index).words + better % panel_size / warp_size,
                 1U << better % warp_size);
        atomicMin(&chunk.best_rival(own), static_cast<int32_t>(better));
      });
}

/// The count goes on where the list ends.
__device__ void list_pairs(const Chunk& chunk, int panels, int block) {
  __shared__ PanelBits with_chance;
  const SuppressScratch& s = chunk.job.scratch;
  const int index = block % panels;
  const int own_index = block / panels;
  const int size = chunk.size();
  if (index > own_index || own_index * panel_size >= size) return;
  const int box = index * panel_size + thread_index();
  const int own = own_index * panel_size + thread_index();
  const std::uint32_t word = ballot(box < size && chunk.has_chance(box));
  if (lane_index() == 0) with_chance.words[warp_index()] = word;
  PanelBits rivals{};
  if (own < size && chunk.has_chance(own)) rivals = chunk.rivals(own, index);
  __syncthreads();

  int count = 0;
  for (int w = 0; w < panel_words; ++w) count += __popc(rivals.words[w] &= with_chance.words[w]);
  if (ballot(count > 0) == 0) return;
  const Sums sums = warp_sums(count);
  int place = lane_index() == 0 ? atomicAdd(s.pair_count, sums.total) : 0;
  place = __shfl_sync(all_lanes, place, 0) + sums.before;
  if (place + count > max_listed_pairs) return;
#pragma unroll
  for (int w = 0; w < panel_words; ++w) {
    while (rivals.words[w] != 0) {
      const int better = index * panel_size + w * warp_size + take_lowest(rivals.words[w]);
      s.pairs[place++] = {static_cast<std::uint16_t>(better), static_cast<std::uint16_t>(own)};
    }
  }
}

}  // namespace

template <class To>
void find_rivals(const Chunk& chunk, To& queue) {
  const int span = span_for(chunk);
  const int64_t spans = parts_of(chunk.room, span);
  const auto panels = static_cast<int>(parts_of(chunk.room, panel_size));
  for_each_block<panel_size>(chunk.first == 0 ? 0 : spans * strike_blocks, queue,
                             [=] __device__(int block) { strike(chunk, span, block); });
  const int tiles = tile_count(chunk.room, span);
  for_each_block<panel_size>(std::max(tiles, std::min(tiles * panel_words, enough_blocks)), queue,
                             [=] __device__(int block) { mark_rivals(chunk, span, block); });
  for_each_block<panel_size>(int64_t{panels} * panels, queue,
                             [=] __device__(int block) { list_pairs(chunk, panels, block); });
}

template void find_rivals(const Chunk&, Stream&);
template void find_rivals(const Chunk&, Queue&);

}  // namespace yawbox::cuda
