#pragma once

// Finds the solids whose bounds meet a query. A tree, unlike a grid, has no cell size for one huge
// or far-away box to spoil.

#include "core/callback.hpp"
#include "core/spatial_sort.hpp"
#include "kernels/bounds_blocks.hpp"
#include "kernels/bounds_frame.hpp"
#include "kernels/index_lists.hpp"
#include "kernels/lanes.hpp"
#include "kernels/solids.hpp"

namespace yawbox::kernels {
namespace {

/// Some of what a search has found, by rising query. Both lists are padded to a whole pack.
struct NearPairs {
  static constexpr int64_t capacity = 256;

  int64_t count = 0;
  int32_t queries[capacity + list_padding];
  int32_t positions[capacity + list_padding];
};
using NearSink = detail::Callback<const NearPairs&>;

/// Holds some solids, at positions that put neighbours side by side. `with_height`, solids that lie
/// above one another are no neighbours.
class BoundsTree {
 public:
  /// `search_around` needs the world's.
  enum Axes { any_axes, world_axes };

  /// Copies the valid ones of the solids `source(i)`, for i below `count`.
  template <class Source>
  YAWBOX_INLINE BoundsTree(int64_t count, const Source& source, bool with_height, Scratch& scratch,
                           Axes axes = any_axes) {
    auto* solids = scratch.take<Solid<Real>>(count + width);
    auto* sites = scratch.take<detail::Site<Real>>(count);
    int64_t size = 0;
    for (int32_t i = 0; i < count; ++i) {
      const Solid<Real>& solid = source(i);
      if (is_valid(solid)) sites[size++] = {solid.x, solid.y, i, solid.z};
    }
    const auto solid_at = [&](int64_t p) -> const Solid<Real>& { return source(sites[p].index); };
    BoundsFrame frame;
    if (!is_flat(size)) {
      const int64_t step = size / sampled_sizes + 1;
      const auto sample = [&](int64_t k) -> const Solid<Real>& { return solid_at(k * step); };
      if (axes == any_axes) frame = BoundsFrame(groups(size, step), sample);
      for (int64_t p = 0; frame.is_turned() && p < size; ++p) {
        const Vector2<Real> site = frame.site_of(solid_at(p));
        sites[p].x = site.x;
        sites[p].y = site.y;
      }
      // Solids this close mostly overlap. A huge one cannot inflate the size, as it would a mean.
      Real resolution = infinity;
      Real z_resolution = infinity;
      for (int64_t p = 0; p < size; p += step) {
        resolution = geometry::min(resolution, frame.size_of(solid_at(p)));
        if (with_height) z_resolution = geometry::min(z_resolution, 2 * solid_at(p).hz);
      }
      detail::spatial_sort(sites, size, resolution, scratch.workspace(), z_resolution);
    }
    for (int64_t p = 0; p < size; ++p) solids[p] = solid_at(p);
    for (int k = 0; k < width; ++k) solids[size + k] = {};
    *this = BoundsTree(solids, sites, size, with_height, frame, scratch);
  }

  /// Over solids that are padded to a whole pack. If there will be too few `searches` to repay
  /// sorting them, they stay where they are.
  static BoundsTree over(const Solid<Real>* solids, int64_t count, int64_t searches,
                         bool with_height, Scratch& scratch, Axes axes = any_axes) {
    if (searches <= few_searches || is_flat(count))
      return {solids, nullptr, count, with_height, BoundsFrame(), scratch};
    return {count, [=](int64_t i) -> const Solid<Real>& { return solids[i]; }, with_height, scratch,
            axes};
  }

  /// The most scratch that a tree over `count` solids takes.
  static int64_t scratch_bytes(int64_t count) {
    const auto level = [](int64_t slots) { return blocks_bytes(slots) + heights_bytes(slots); };
    int64_t levels = level(count);
    for (int64_t slots = count; slots > block_size; slots = groups(slots, block_size))
      levels += level(groups(slots, block_size));
    return solids_bytes(count) + room_for<detail::Site<Real>>(count) +
           most(detail::spatial_sort_bytes(count), levels);
  }

  YAWBOX_INLINE const Solid<Real>* solids() const { return solids_; }
  /// Where in the input the solid at `position` stood.
  YAWBOX_INLINE int32_t index_at(int32_t position) const {
    return sites_ == nullptr ? position : sites_[position].index;
  }
  /// Along the tree's own axes.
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
    return __builtin_isnan(levels_[0][position / block_size].min_x[position % block_size]);
  }

  /// About how many solids a search for this one would find, from a few blocks of them.
  YAWBOX_INLINE int64_t estimate_near(const Solid<Real>& solid) const {
    constexpr int64_t samples = 4;
    const Bounds<Lanes> query = frame_.bounds_of(broadcast(solid));
    const int64_t whole_blocks = size_ / block_size;
    int64_t met = 0;
    for (int64_t k = 0; k < samples; ++k)
      met +=
          __builtin_popcount(levels_[0][(2 * k + 1) * whole_blocks / (2 * samples)].meeting(query));
    return met * most(size_, block_size) / (samples * block_size);
  }

  /// Finds the solids that may overlap each of `solids[i]`, for i from `begin` to `end`. `sink` may
  /// remove solids.
  YAWBOX_OUT_OF_LINE void search(const Solid<Real>* solids, int64_t begin, int64_t end,
                                 NearSink sink) const {
    Queries queries;
    const BoundsBlock* const top = levels_[top_];
    const int64_t top_blocks = top_blocks_;
    const int64_t step = NearPairs::capacity / top_blocks;
    for (queries.first = begin; queries.first < end; queries.first += step) {
      const int64_t count = least(step, end - queries.first);
      queries.set(frame_, solids + queries.first, count);
      Hit hits[NearPairs::capacity];
      Hit* last = hits;
      for (int32_t i = 0; i < count; ++i) {
        const Bounds<Lanes> query = broadcast(queries.bounds[i]);
        for (int32_t block = 0; block < top_blocks; ++block)
          last = append(last, {i, block, top[block].meeting(query)});
      }
      descend(queries, top_, hits, last, sink);
    }
  }

  /// Calls `visit(index)` for the solids that meet `heights` and may lie within `reach` of
  /// `bounds`. `visit` may lower `reach`, so near ones come early. The tree must have heights.
  template <class Visit>
  YAWBOX_INLINE void search_around(const Bounds<Real>& bounds, const Heights<Real>& heights,
                                   const Real& reach, const Visit& visit) const {
    descend_around(broadcast(bounds), {heights.bottom, heights.top}, reach, visit, top_, 0,
                   top_blocks_);
  }

 private:
  /// Sorting the solids costs about as much as this many searches of unsorted ones.
  static constexpr int64_t few_searches = 64;
  /// Enough solids to find a typical small size among.
  static constexpr int64_t sampled_sizes = 16;
  /// Testing this many blocks is quicker than sorting their solids.
  static constexpr int64_t max_flat_blocks = 16;
  YAWBOX_INLINE static bool is_flat(int64_t count) { return count <= max_flat_blocks * block_size; }

  /// The extents of the queries from `first` on.
  struct Queries {
    YAWBOX_INLINE void set(const BoundsFrame& frame, const Solid<Real>* solids, int64_t count) {
      const auto set_heights = [this](int64_t i, const auto& heights) YAWBOX_INLINED {
        store(bottoms + i, heights.bottom);
        store(tops + i, heights.top);
      };
      int64_t i = 0;
      for (; i + width <= count; i += width) {
        const Solid<Lanes> pack = load_solids([=](int k) { return solids + i + k; });
        const Bounds<Lanes> b = frame.bounds_of(pack);
        store_quads([&](int k) { return bounds + i + k; }, {b.min_x, b.min_y, b.max_x, b.max_y});
        set_heights(i, culling_heights(pack));
      }
      // One by one, as NMS in a crowd asks about a single box and waits for the answer.
      for (; i < count; ++i) {
        bounds[i] = frame.bounds_of(solids[i]);
        set_heights(i, culling_heights(solids[i]));
      }
    }

    int64_t first;
    Bounds<Real> bounds[NearPairs::capacity];
    Real bottoms[NearPairs::capacity];
    Real tops[NearPairs::capacity];
  };

  /// The slots of a block that a query meets.
  struct Hit {
    int32_t query, block;
    uint32_t slots;
  };
  YAWBOX_INLINE static Hit* append(Hit* end, const Hit& hit) {
    *end = hit;
    return end + (hit.slots != 0 ? 1 : 0);
  }

  /// Follows the hits of one level down. Many queries go together, so the loops are long and none
  /// branches on what is found.
  void descend(const Queries& queries, int level, Hit* hit, const Hit* end, NearSink sink) const {
    if (const HeightsBlock* heights = heights_[level]) {
      for (Hit* h = hit; h < end; ++h)
        h->slots &= heights[h->block].meeting({queries.bottoms[h->query], queries.tops[h->query]});
    }
    const auto first = static_cast<int32_t>(level == 0 ? queries.first : 0);
    while (hit < end) {
      NearPairs met;
      int64_t size = 0;
      for (; hit < end && size <= NearPairs::capacity - block_size; ++hit) {
        const auto [query, block, slots] = *hit;
        append_indices<block_size>(met.positions + size, slots, int64_t{block} * block_size);
        for (int k = 0; k < block_size; k += indices_width)
          store(met.queries + size + k, Indices{} + (first + query));
        size += __builtin_popcount(slots);
      }
      if (level > 0) {
        const BoundsBlock* const blocks = levels_[level - 1];
        Hit below[NearPairs::capacity];
        Hit* last = below;
        for (int64_t i = 0; i < size; ++i) {
          const int32_t query = met.queries[i];
          const int32_t block = met.positions[i];
          last =
              append(last, {query, block, blocks[block].meeting(broadcast(queries.bounds[query]))});
        }
        descend(queries, level - 1, below, last, sink);
      } else if (size > 0) {
        met.count = size;
        pad_list(met.queries, size);
        pad_list(met.positions, size);
        sink(met);
      }
    }
  }

  template <class Visit>
  void descend_around(const Bounds<Lanes>& bounds, const Heights<Lanes>& heights, const Real& reach,
                      const Visit& visit, int level, int64_t first_block, int64_t blocks) const {
    Real squared_gaps[max_flat_blocks * block_size];
    const int64_t slots = blocks * block_size;
    Lanes least_gaps = infinity;
    for (int64_t i = 0; i < slots; i += width) {
      const int64_t block = first_block + i / block_size;
      const Lanes gaps = nan_unless(heights_[level][block].meets(i % block_size, heights),
                                    levels_[level][block].squared_gaps(i % block_size, bounds));
      store(squared_gaps + i, gaps);
      least_gaps = min(gaps, least_gaps);
    }
    // First the nearest slots, and then the rest of those that are still within reach.
    const Real nearest = least_lane(least_gaps);
    for (int round = 0; round < 2; ++round) {
      int32_t chosen[max_flat_blocks * block_size + list_padding];
      const Real most_gap = round == 0 ? nearest : reach * reach;
      const Real least_gap = round == 0 ? -1 : nearest;
      const int64_t count = list_where(slots, chosen, [&](int64_t i) YAWBOX_INLINED {
        const Lanes gaps = load(squared_gaps + i);
        return bits(gaps > Lanes(least_gap) && gaps <= Lanes(most_gap));
      });
      for (int64_t i = 0; i < count; ++i) {
        if (squared_gaps[chosen[i]] > reach * reach) continue;
        const auto slot = static_cast<int32_t>(first_block * block_size + chosen[i]);
        if (level == 0) {
          visit(index_at(slot));
        } else {
          descend_around(bounds, heights, reach, visit, level - 1, slot, 1);
        }
      }
    }
  }

  BoundsTree(const Solid<Real>* solids, const detail::Site<Real>* sites, int64_t size,
             bool with_height, const BoundsFrame& frame, Scratch& scratch)
      : solids_(solids), sites_(sites), size_(size), frame_(frame) {
    const auto add_level = [&](int level, int64_t slots) {
      levels_[level] = take_blocks(slots, scratch);
      if (with_height) heights_[level] = take_heights(slots, scratch);
    };
    add_level(0, size);
    BoundsBlock* const leaves = levels_[0];
    for (int64_t i = 0; i < size; i += width) {
      const Solid<Lanes> pack = load_solids([=](int k) { return solids + i + k; });
      leaves[i / block_size].set(i % block_size, frame.bounds_of(pack));
      if (with_height) heights_[0][i / block_size].set(i % block_size, culling_heights(pack));
    }
    for (int64_t i = size; i % width != 0; ++i)
      leaves[i / block_size].set(i % block_size, no_bounds);

    int64_t blocks = most(groups(size_, block_size), 1);
    for (; blocks > 1 && !is_flat(size); blocks = groups(blocks, block_size), ++top_) {
      add_level(top_ + 1, blocks);
      for (int64_t i = 0; i < blocks; ++i) {
        const BoundsBlock& child = levels_[top_][i];
        levels_[top_ + 1][i / block_size].set(i % block_size, child.enclosing());
        if (!with_height) continue;
        heights_[top_ + 1][i / block_size].set(i % block_size, heights_[top_][i].enclosing(child));
      }
    }
    top_blocks_ = blocks;
  }

  const Solid<Real>* solids_ = nullptr;
  const detail::Site<Real>* sites_ = nullptr;  ///< none for solids left in their order
  int64_t size_ = 0;
  BoundsFrame frame_;
  BoundsBlock* levels_[8] = {};    // 16^8 solids
  HeightsBlock* heights_[8] = {};  ///< none if height does not count
  int top_ = 0;
  int64_t top_blocks_ = 0;
};

/// Both sides of some near pairs, in lanes.
struct PairPacks {
  YAWBOX_OUT_OF_LINE PairPacks(const Solid<Real>* query_solids, const BoundsTree& tree,
                               const NearPairs& pairs)
      : count(groups(pairs.count, width)) {
    for (int64_t i = 0; i < count; ++i) {
      const int32_t* own = pairs.queries + i * width;
      queries[i] = own[0] == own[width - 1] ? broadcast(query_solids[own[0]])
                                            : gather_solids(query_solids, own);
      found[i] = gather_solids(tree.solids(), pairs.positions + i * width);
    }
  }

  int64_t count;
  Solid<Lanes> queries[NearPairs::capacity / width];
  Solid<Lanes> found[NearPairs::capacity / width];
};

}  // namespace
}  // namespace yawbox::kernels
