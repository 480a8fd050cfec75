#pragma once

// Finds the solids whose bounds meet a query. A tree, unlike a grid, has no cell size for one huge
// or far-away box to spoil.

#include "core/spatial_sort.hpp"
#include "kernels/index_lists.hpp"
#include "kernels/lanes.hpp"
#include "kernels/solids.hpp"

namespace yawbox::kernels {
namespace {

/// The tree's fan-out: the widest tier tests a block with one pack.
inline constexpr int block_size = 16;
inline constexpr Bounds<Real> empty_bounds{infinity, infinity, -infinity, -infinity};
inline constexpr Bounds<Real> no_bounds{not_a_number, not_a_number, not_a_number, not_a_number};

/// The bounds of 16 solids, or of 16 blocks. NaN marks an unused slot.
struct BoundsBlock {
  Real min_x[block_size], min_y[block_size], max_x[block_size], max_y[block_size];

  YAWBOX_INLINE Bounds<Real> get(int64_t k) const {
    return {min_x[k], min_y[k], max_x[k], max_y[k]};
  }

  /// Sets slot k, or with lanes the slots from k on.
  template <class T>
  YAWBOX_INLINE void set(int64_t k, const Bounds<T>& bounds) {
    store(min_x + k, bounds.min_x);
    store(min_y + k, bounds.min_y);
    store(max_x + k, bounds.max_x);
    store(max_y + k, bounds.max_y);
  }

  /// A bit for each slot that meets `query`.
  YAWBOX_INLINE uint32_t meeting(const Bounds<Lanes>& query) const {
    uint32_t found = 0;
    for (int k = 0; k < block_size; k += width) {
      found |=
          bits(meet(query, {load(min_x + k), load(min_y + k), load(max_x + k), load(max_y + k)}))
          << k;
    }
    return found;
  }

  YAWBOX_INLINE Bounds<Real> enclosing() const {
    Bounds<Real> all = empty_bounds;
    for (int k = 0; k < block_size; ++k) all = enclose(all, get(k));
    return all;
  }
};

/// Blocks for `count` slots, with the slots after those marked unused.
inline BoundsBlock* take_blocks(int64_t count, Scratch& scratch) {
  const int64_t blocks = most(groups(count, block_size), 1);
  auto* first = scratch.take<BoundsBlock>(blocks);
  for (int k = 0; k < block_size; k += width) first[blocks - 1].set(k, broadcast(no_bounds));
  return first;
}

/// The scratch that `take_blocks` takes.
inline int64_t blocks_bytes(int64_t count) {
  return room_for<BoundsBlock>(most(groups(count, block_size), 1));
}

/// The bounds of `count` solids, in their order. `solids` is padded to a whole pack.
inline BoundsBlock* bounds_of(const Solid<Real>* solids, int64_t count, Scratch& scratch) {
  BoundsBlock* blocks = take_blocks(count, scratch);
  for (int64_t i = 0; i < count; i += width) {
    const Solid<Lanes> pack = load_solids([=](int k) { return solids + i + k; });
    blocks[i / block_size].set(i % block_size, culling_bounds(pack));
  }
  for (int64_t i = count; i % width != 0; ++i)
    blocks[i / block_size].set(i % block_size, no_bounds);
  return blocks;
}

/// Holds some solids, at positions that put neighbours side by side.
class BoundsTree {
 public:
  /// Copies the valid ones of the solids `source(i)`, for i below `count`.
  template <class Source>
  YAWBOX_INLINE BoundsTree(int64_t count, const Source& source, Scratch& scratch) {
    auto* solids = scratch.take<Solid<Real>>(count + width);
    auto* sites = scratch.take<detail::Site<Real>>(count);
    int64_t size = 0;
    for (int32_t i = 0; i < count; ++i) {
      if (is_valid(source(i))) sites[size++] = {source(i).x, source(i).y, i};
    }
    const auto solid_at = [&](int64_t p) -> const Solid<Real>& { return source(sites[p].index); };
    if (!is_flat(size)) {
      // Solids this close mostly overlap. A huge one cannot inflate the size, as it would a mean.
      Real resolution = infinity;
      for (int64_t p = 0; p < size; p += size / sampled_sizes + 1)
        resolution = geometry::min(resolution, solid_at(p).hx + solid_at(p).hy);
      detail::spatial_sort(sites, size, resolution, scratch.workspace());
    }
    for (int64_t p = 0; p < size; ++p) solids[p] = solid_at(p);
    for (int k = 0; k < width; ++k) solids[size + k] = {};
    *this = BoundsTree(solids, sites, size, scratch);
  }

  /// Over solids that are padded to a whole pack. If there will be too few `searches` to repay
  /// sorting them, they stay where they are.
  static BoundsTree over(const Solid<Real>* solids, int64_t count, int64_t searches,
                         Scratch& scratch) {
    if (searches <= few_searches || is_flat(count)) return {solids, nullptr, count, scratch};
    return {count, [=](int64_t i) -> const Solid<Real>& { return solids[i]; }, scratch};
  }

  /// The most scratch that a tree over `count` solids takes, without its lists.
  static int64_t scratch_bytes(int64_t count) {
    int64_t levels = blocks_bytes(count);
    for (int64_t slots = count; !is_flat(slots); slots = groups(slots, block_size))
      levels += blocks_bytes(groups(slots, block_size));
    return solids_bytes(count) + room_for<detail::Site<Real>>(count) +
           most(detail::spatial_sort_bytes(count), levels);
  }

  YAWBOX_INLINE const Solid<Real>* solids() const { return solids_; }
  /// Where in the input the solid at `position` stood.
  YAWBOX_INLINE int32_t index_at(int32_t position) const {
    return sites_ == nullptr ? position : sites_[position].index;
  }
  YAWBOX_INLINE Bounds<Real> bounds_at(uint32_t position) const {
    return levels_[0][position / block_size].get(position % block_size);
  }

  /// Asks for the memory that `is_removed` will read.
  YAWBOX_INLINE void prefetch(uint32_t position) const {
    __builtin_prefetch(levels_[0] + position / block_size);
  }

  /// No later search finds this solid.
  YAWBOX_INLINE void remove(uint32_t position) {
    levels_[0][position / block_size].min_x[position % block_size] = not_a_number;
  }
  YAWBOX_INLINE bool is_removed(uint32_t position) const {
    return __builtin_isnan(bounds_at(position).min_x);
  }

  /// Room for one search at a time.
  struct Lists {
    int32_t* found;
    int32_t* open;
    uint32_t* hits;
  };
  Lists take_lists(Scratch& scratch) const {
    const int64_t blocks = groups(size_, block_size) + list_padding;
    return {scratch.take<int32_t>(size_ + list_padding), scratch.take<int32_t>(blocks),
            scratch.take<uint32_t>(blocks)};
  }
  static int64_t lists_bytes(int64_t count) {
    const int64_t blocks = groups(count, block_size) + list_padding;
    return room_for<int32_t>(count + list_padding) + room_for<int32_t>(blocks) +
           room_for<uint32_t>(blocks);
  }

  /// Positions, padded to a whole pack, and valid until the next search with the same lists.
  struct Found {
    const int32_t* positions;
    int64_t count;
  };

  /// The solids that meet `bounds`.
  Found search(const Bounds<Lanes>& bounds, Lists lists) const {
    const Bounds<Lanes> query = bounds;  // a copy, which the stores cannot alias
    // Level by level, with no branch on what is found. The lists alternate so that the last, which
    // may be the longest, lands in `found`.
    int32_t* from = top_ % 2 == 0 ? lists.found : lists.open;
    int32_t* to = top_ % 2 == 0 ? lists.open : lists.found;
    const auto descend = [&](int level, int64_t count, const auto& block_at, int32_t* list) {
      const BoundsBlock* blocks = levels_[level];
      for (int64_t i = 0; i < count; ++i) lists.hits[i] = blocks[block_at(i)].meeting(query);
      int32_t* end = list;
      for (int64_t i = 0; i < count; ++i)
        end = append_indices<block_size>(end, lists.hits[i], int64_t{block_at(i)} * block_size);
      return end - list;
    };
    int64_t count = descend(
        top_, top_blocks_, [](int64_t i) { return i; }, from);
    for (int level = top_ - 1; level >= 0; --level) {
      count = descend(
          level, count, [=](int64_t i) { return from[i]; }, to);
      int32_t* const filled = to;
      to = from;
      from = filled;
    }
    pad_list(lists.found, count);
    return {lists.found, count};
  }

 private:
  /// Sorting the solids costs about as much as this many searches of unsorted ones.
  static constexpr int64_t few_searches = 64;
  /// Enough solids to find a typical small size among.
  static constexpr int64_t sampled_sizes = 16;
  /// Testing this many blocks is quicker than waiting for a level above them.
  static constexpr int64_t max_top_blocks = 16;
  YAWBOX_INLINE static bool is_flat(int64_t count) { return count <= max_top_blocks * block_size; }

  BoundsTree(const Solid<Real>* solids, const detail::Site<Real>* sites, int64_t size,
             Scratch& scratch)
      : solids_(solids), sites_(sites), size_(size) {
    levels_[0] = bounds_of(solids_, size_, scratch);
    int64_t blocks = groups(size_, block_size);
    for (; blocks > max_top_blocks; blocks = groups(blocks, block_size), ++top_) {
      BoundsBlock* parents = take_blocks(blocks, scratch);
      for (int64_t i = 0; i < blocks; ++i) {
        parents[i / block_size].set(i % block_size, levels_[top_][i].enclosing());
      }
      levels_[top_ + 1] = parents;
    }
    top_blocks_ = blocks;
  }

  const Solid<Real>* solids_ = nullptr;
  const detail::Site<Real>* sites_ = nullptr;  ///< none for solids left in their order
  int64_t size_ = 0;
  BoundsBlock* levels_[8] = {};  // 16^8 solids
  int top_ = 0;
  int64_t top_blocks_ = 0;
};

}  // namespace
}  // namespace yawbox::kernels
