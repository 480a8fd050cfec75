#pragma once

// How each family of kernels divides the caller's scratch. The size query and the calls use the
// same constructors, so they cannot disagree.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "core/arguments.hpp"
#include "jobs/heads.hpp"
#include "yawbox/cuda/workspace.hpp"
#include "yawbox/geometry/box.hpp"

namespace yawbox::cuda {

using std::int32_t;
using std::int64_t;

/// The type of CUDA's 64-bit atomics.
using Word = unsigned long long;

/// Hands out pieces of a block of memory; with no block, only adds up their sizes.
class Arena {
 public:
  explicit Arena(void* memory = nullptr) : memory_(static_cast<char*>(memory)) {
    if (memory != nullptr) used_ = -reinterpret_cast<std::uintptr_t>(memory) % alignment;
  }

  template <class T>
  T* take(int64_t count) {
    return static_cast<T*>(take_bytes(static_cast<std::size_t>(count) * sizeof(T)));
  }

  /// Wherever the block begins.
  std::size_t needed() const { return used_ + alignment; }

  /// If set, gives the address to use for each piece. Tests thus make pieces into allocations.
  static void* (*address_of_piece)(void* piece, std::size_t bytes);

 private:
  void* take_bytes(std::size_t bytes);

  static constexpr std::size_t alignment = 256;  // as `cudaMalloc` gives
  char* memory_;
  std::size_t used_ = 0;
};

template <class Layout, class... Sizes>
std::size_t bytes_of(Sizes... sizes) {
  Arena arena;
  static_cast<void>(Layout(arena, sizes...));
  return arena.needed();
}

/// Lays `Layout` over the workspace's scratch. Throws if that is too small.
template <class Layout, class... Sizes>
Layout lay_out(const char* function, const Workspace& workspace, Sizes... sizes) {
  const std::size_t needed = bytes_of<Layout>(sizes...);
  const std::size_t given = workspace.scratch == nullptr ? 0 : workspace.scratch_bytes;
  if (given < needed) {
    detail::Arguments(function).fail("needs " + std::to_string(needed) +
                                     " bytes of scratch, but has " + std::to_string(given));
  }
  Arena arena(workspace.scratch);
  return Layout(arena, sizes...);
}

/// The parts of `size` that it takes to hold `count` items.
constexpr int64_t parts_of(int64_t count, int64_t size) { return (count + size - 1) / size; }

YAWBOX_INLINE Word joined(std::uint32_t high, std::uint32_t low) { return Word{high} << 32 | low; }

/// Sorts by `order`, then by `index`. No two are equal.
struct alignas(16) SortKey {
  Word order;
  int32_t index;
};

struct SortScratch {
  SortScratch(SortKey* first, SortKey* second) : keys(first), spare(second) {}
  SortScratch(Arena& arena, int64_t count)
      : keys(arena.take<SortKey>(count)), spare(arena.take<SortKey>(count)) {}
  SortKey* keys;
  SortKey* spare;
};

/// A box at its place in the order of visit.
struct alignas(16) Ranked {
  geometry::Solid<float> solid;
  float threshold;
  int32_t label, scene, row;
  geometry::Bounds<float> bounds{};
};

/// NMS settles this many boxes at a time. The first chunk is small, because all its pairs that are
/// near get measured, while its kept boxes strike most of the later ones beforehand.
inline constexpr int first_chunk_size = 4096;
inline constexpr int chunk_size = 16384;

/// A block compares boxes with a panel of this many others.
inline constexpr int panel_size = 256;
inline constexpr int panel_words = panel_size / 32;
struct alignas(16) PanelBits {
  std::uint32_t words[panel_words];
};

YAWBOX_INLINE unsigned triangle(unsigned rows) { return rows * (rows + 1) / 2; }

/// Two boxes of a chunk.
struct alignas(4) RivalPair {
  std::uint16_t better, own;
};

/// With more pairs or rounds than these, a sweep through the chunk is the quicker way.
inline constexpr int max_listed_pairs = 32768;
inline constexpr int max_rounds = 32;

struct SuppressScratch {
  SuppressScratch(Arena& arena, int64_t count)
      : ranked(arena.take<Ranked>(count)),
        struck(arena.take<int32_t>(count)),
        best_rival(arena.take<int32_t>(count)),
        rivals(arena.take<PanelBits>(int64_t{triangle(panels_for(count))} * panel_size)),
        pairs(arena.take<RivalPair>(max_listed_pairs)),
        pair_count(arena.take<int32_t>(1)),
        kept(arena.take<int32_t>(count)),
        kept_count(arena.take<int32_t>(1)) {}

  /// In the largest chunk.
  static unsigned panels_for(int64_t count) {
    const int64_t later = std::min<int64_t>(count - first_chunk_size, chunk_size);
    return parts_of(std::max(std::min<int64_t>(count, first_chunk_size), later), panel_size);
  }

  Ranked* ranked;
  int32_t* struck;  ///< not 0 if it takes no part, or a kept box of an earlier chunk suppresses it
  int32_t* best_rival;
  PanelBits* rivals;
  RivalPair* pairs;
  int32_t* pair_count;
  int32_t* kept;  ///< ranks, rising
  int32_t* kept_count;
};

struct NmsScratch {
  NmsScratch(Arena& arena, int64_t boxes) : sort(arena, boxes), suppress(arena, boxes) {}
  SortScratch sort;
  SuppressScratch suppress;
};

/// A head passes its predictions through this many lists at most.
inline constexpr int max_head_lists = 7;

/// The bytes of either kind of head's job. Launches that heads share have no room for them.
struct JobWords {
  static constexpr int count =
      std::max(sizeof(jobs::DecodeAnchors), sizeof(jobs::DecodeHeatmap)) / sizeof(Word);
  Word of[count];
};

struct HeadScratch {
  HeadScratch(Arena& arena, int64_t keys, int64_t nms_max)
      : job(arena.take<JobWords>(1)),
        sort(arena, keys),
        list_lengths(arena.take<int32_t>(max_head_lists)),
        first_row(arena.take<int32_t>(1)),
        nms_thresholds(arena.take<float>(max_head_classes)),
        suppress(arena, nms_max) {}
  JobWords* job;
  SortScratch sort;
  int32_t* list_lengths;
  int32_t* first_row;  ///< of the output, after the detections of the heads that ran before
  float* nms_thresholds;
  SuppressScratch suppress;
};

/// A box enters at most `cells_across` x `cells_across` cells of the point queries' grid.
inline constexpr int cells_across = 8;
inline constexpr int entries_per_box = cells_across * cells_across;
/// More boxes could outrun 32-bit entries.
inline constexpr int64_t max_grid_boxes = int64_t{1} << 24;

struct GridTotals {
  Word size_bits;  ///< the sum of the valid boxes' sizes, as float bit patterns
  int32_t valid_count;
  int32_t loose_count;
  float cells_per_metre;
};

struct GridScratch {
  GridScratch() = default;
  GridScratch(Arena& arena, int64_t boxes) {
    constexpr int64_t slots_per_box = entries_per_box / 2;  // most boxes use few of their entries
    while (slot_count < slots_per_box * boxes) slot_count *= 2;
    solids = arena.take<geometry::Solid<float>>(boxes);
    totals = arena.take<GridTotals>(1);
    heads = arena.take<int32_t>(slot_count);
    next = arena.take<int32_t>(boxes * entries_per_box);
    loose = arena.take<int32_t>(boxes);
  }

  int64_t slot_count = 1024;  ///< a power of two, and sparse for a handful of boxes
  geometry::Solid<float>* solids = nullptr;
  GridTotals* totals = nullptr;
  int32_t* heads =
      nullptr;  ///< each slot's first entry, or -1; entry e belongs to box e / `entries_per_box`
  int32_t* next = nullptr;
  int32_t* loose = nullptr;  ///< the boxes too large for the grid
};

/// A box's search for the anchor that is forced to match it.
struct Claim {
  Word best;            ///< its best open anchor with their IoU, or 0 if there is none
  int32_t first, last;  ///< of the anchors that it overlaps
  int32_t granted;      ///< its anchor, or -1
  int32_t waiting;      ///< the box that goes on once this one is settled, or -1
};

struct AssignScratch {
  AssignScratch(Arena& arena, int64_t boxes)
      : solids(arena.take<geometry::Solid<float>>(boxes)),
        bounds(arena.take<geometry::Bounds<float>>(boxes)),
        claims(arena.take<Claim>(boxes)) {}
  geometry::Solid<float>* solids;
  geometry::Bounds<float>* bounds;
  Claim* claims;
};

}  // namespace yawbox::cuda
