// Boxes are settled a chunk at a time, in three launches: strike those that an earlier chunk's kept
// boxes suppress; find each remaining box's rivals within the chunk; and decide. Memory is a fixed
// mask for one chunk plus a few words a box, however densely the boxes overlap.

#include <algorithm>

#include "bit_set.cuh"
#include "device.cuh"
#include "suppress.cuh"
#include "tiles.cuh"

namespace yawbox::cuda {
namespace {

using Solid = geometry::Solid<float>;
using ChunkBits = BitSet<chunk_size>;

constexpr int chunk_tiles = chunk_size / tile_size;
/// One block decides a chunk, so it is as large as a block can be.
constexpr int decide_threads = 1024;
/// Each tile of a chunk has this many blocks, which share the kept boxes between them.
constexpr int64_t strike_blocks = 16;

/// The boxes in the chunk that starts at rank `first`; 0 if there is nothing more to do.
__device__ int boxes_in_chunk(const Suppression& job, int64_t first) {
  const int64_t rest = job.count.get() - first;
  if (rest <= 0 || *job.scratch.kept_count >= job.enough) return 0;
  return static_cast<int>(rest < chunk_size ? rest : chunk_size);
}

__device__ bool can_interact(const Ranked& a, const Ranked& b) {
  return a.scene == b.scene && a.label == b.label;
}

__device__ void strike_by_kept(const Suppression& job, int64_t first, int64_t block) {
  const SuppressScratch& s = job.scratch;
  const Ranked* chunk = s.ranked + first;
  const Span own = tile_of(block % chunk_tiles, boxes_in_chunk(job, first));
  if (own.size <= 0) return;
  const auto kept = [&](int64_t k) -> const Ranked& { return s.ranked[s.kept[k]]; };
  for (int64_t tile = block / chunk_tiles; tile < tile_count(*s.kept_count);
       tile += strike_blocks) {
    const Span better = tile_of(tile, *s.kept_count);
    if (kept(better.first + better.size - 1).scene < chunk[own.first].scene) continue;
    compare_tile(
        better, own, [&](int64_t k) { return kept(k).solid; },
        [&](int64_t i) { return chunk[i].solid; },
        [&](int64_t k, int64_t i, bool meet) { return meet && can_interact(kept(k), chunk[i]); },
        [&](int64_t /*k*/, int64_t i, const Solid& a, const Solid& b) {
          if (geometry::suppresses(job.mode, a, b, job.threshold_for(chunk[i])))
            s.struck[first + i] = 1;
        });
  }
}

__device__ void find_rivals(const Suppression& job, int64_t first, int64_t block) {
  const SuppressScratch& s = job.scratch;
  const Ranked* chunk = s.ranked + first;
  const int64_t better_tile = block / chunk_tiles;
  const Span better = tile_of(better_tile, boxes_in_chunk(job, first));
  const Span own = tile_of(block % chunk_tiles, boxes_in_chunk(job, first));
  if (own.size <= 0 || better.first > own.first) return;

  __shared__ BitSet<tile_size * tile_size> found;  // a wide word for each own box
  each_thread([&](int thread) { found.clear(thread); });
  const auto load = [&](int64_t i) {
    Solid solid = chunk[i].solid;
    solid.x = geometry::nan_unless(s.struck[first + i] == 0, solid.x);
    return solid;
  };
  compare_tile(
      better, own, load, load,
      [&](int64_t k, int64_t i, bool meet) {
        return meet && k < i && can_interact(chunk[k], chunk[i]);
      },
      [&](int64_t k, int64_t i, const Solid& a, const Solid& b) {
        if (geometry::suppresses(job.mode, a, b, job.threshold_for(chunk[i])))
          found.set(static_cast<int>((i - own.first) * tile_size + k - better.first));
      });
  each_thread([&](int thread) {
    if (thread >= own.size || found.wide_word(thread) == 0) return;
    s.rivals[better_tile * chunk_size + own.first + thread] = found.wide_word(thread);
    atomicOr(s.rival_tiles + first + own.first + thread, Word{1} << better_tile);
  });
}

enum class Verdict { keep, drop, wait };

/// Box `i` is dropped once a rival is kept, and kept once all are dropped. Tiles whose rivals have
/// all been dropped are crossed off, so that no later round reads them again.
__device__ Verdict judge(const SuppressScratch& s, int64_t first, int i, const ChunkBits& kept,
                         const ChunkBits& open) {
  for (Word& tiles = s.rival_tiles[first + i]; tiles != 0; tiles &= tiles - 1) {
    const int tile = __ffsll(static_cast<long long>(tiles)) - 1;
    const Word rivals = s.rivals[tile * chunk_size + i];
    if ((rivals & kept.wide_word(tile)) != 0) return Verdict::drop;
    if ((rivals & open.wide_word(tile)) != 0) return Verdict::wait;
  }
  return Verdict::keep;
}

/// Every round decides at least the best open box, which has no open rival; most decide hundreds.
__device__ void decide(const Suppression& job, int64_t first) {
  const SuppressScratch& s = job.scratch;
  const int size = boxes_in_chunk(job, first);
  if (size == 0) return;
  const int32_t kept_before = *s.kept_count;

  // A round reads `open` and `kept`, and collects its results in the other two.
  __shared__ ChunkBits open;
  __shared__ ChunkBits kept;
  __shared__ ChunkBits open_next;
  __shared__ ChunkBits kept_next;
  each_thread([&](int thread) {
    open_next.clear(thread);
    kept_next.clear(thread);
  });
  each_thread([&](int thread) {
    for (int i = thread; i < size; i += decide_threads) {
      if (s.struck[first + i] == 0 && geometry::is_valid(s.ranked[first + i].solid))
        open_next.set(i);
    }
  });
  const auto start_round = [&](int thread) {
    if (thread >= ChunkBits::word_count) return false;
    kept.words[thread] = kept_next.words[thread];
    open.words[thread] = open_next.words[thread];
    open_next.words[thread] = 0;
    return open.words[thread] != 0;
  };
  while (any_thread(start_round)) {
    each_thread([&](int thread) {
      for (int i = thread; i < size; i += decide_threads) {
        if (!open.has(i)) continue;
        const Verdict verdict = judge(s, first, i, kept, open);
        if (verdict != Verdict::drop) (verdict == Verdict::keep ? kept_next : open_next).set(i);
      }
    });
  }
  each_thread([&](int thread) {
    for (int i = thread; i < size; i += decide_threads) {
      if (kept.has(i)) s.kept[kept_before + kept.count_before(i)] = static_cast<int32_t>(first + i);
    }
    if (thread == 0) *s.kept_count = kept_before + kept.count_before(chunk_size);
  });
}

}  // namespace

void settle(const Suppression& job, Stream stream) {
  for (int64_t first = 0; first < job.count.limit; first += chunk_size) {
    if (first > 0) {
      for_each_block<tile_threads>(
          chunk_tiles * strike_blocks, stream,
          [=] __device__(int64_t block) { strike_by_kept(job, first, block); });
    }
    const int64_t tiles = std::min<int64_t>(tile_count(job.count.limit - first), chunk_tiles);
    for_each_block<tile_threads>(tiles * chunk_tiles, stream,
                                 [=] __device__(int64_t block) { find_rivals(job, first, block); });
    for_each_block<decide_threads>(1, stream,
                                   [=] __device__(int64_t /*block*/) { decide(job, first); });
  }
}

}  // namespace yawbox::cuda
