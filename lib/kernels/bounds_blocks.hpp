#pragma once

// Bounds in blocks of 16, which a few packs can test.

#include "kernels/lanes.hpp"
#include "kernels/solids.hpp"

namespace yawbox::kernels {
namespace {

/// The widest tier tests a block with one pack.
inline constexpr int block_size = 16;
inline constexpr Bounds<Real> empty_bounds{infinity, infinity, -infinity, -infinity};
inline constexpr Bounds<Real> no_bounds{not_a_number, not_a_number, not_a_number, not_a_number};

/// For lanes with no NaN.
YAWBOX_INLINE Bounds<Real> around_lanes(const Bounds<Lanes>& b) {
  return {least_lane(b.min_x), least_lane(b.min_y), greatest_lane(b.max_x), greatest_lane(b.max_y)};
}

/// The bounds of 16 solids, or of 16 blocks. NaN marks an unused slot.
struct BoundsBlock {
  Real min_x[block_size], min_y[block_size], max_x[block_size], max_y[block_size];

  YAWBOX_INLINE Bounds<Real> get(int64_t k) const {
    return {min_x[k], min_y[k], max_x[k], max_y[k]};
  }
  YAWBOX_INLINE Bounds<Lanes> pack(int64_t k) const {
    return {load(min_x + k), load(min_y + k), load(max_x + k), load(max_y + k)};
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
    for (int k = 0; k < block_size; k += width) found |= bits(meet(query, pack(k))) << k;
    return found;
  }

  /// The squared distances from `query` to the slots from k on, or NaN for an unused one.
  YAWBOX_INLINE Lanes squared_gaps(int64_t k, const Bounds<Lanes>& query) const {
    const Bounds<Lanes> slots = pack(k);
    const Lanes x = max(Lanes(0), max(query.min_x - slots.max_x, slots.min_x - query.max_x));
    const Lanes y = max(Lanes(0), max(query.min_y - slots.max_y, slots.min_y - query.max_y));
    return x * x + y * y;
  }

  YAWBOX_INLINE Bounds<Real> enclosing() const {
    Bounds<Lanes> all = broadcast(empty_bounds);
    for (int k = 0; k < block_size; k += width) all = enclose(all, pack(k));
    return around_lanes(all);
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

/// The heights that go with a `BoundsBlock`, which alone marks the unused slots.
struct HeightsBlock {
  Real bottom[block_size], top[block_size];

  template <class T>
  YAWBOX_INLINE void set(int64_t k, const Heights<T>& heights) {
    store(bottom + k, heights.bottom);
    store(top + k, heights.top);
  }

  YAWBOX_INLINE Mask meets(int64_t k, const Heights<Lanes>& query) const {
    return query.bottom <= load(top + k) && load(bottom + k) <= query.top;
  }

  YAWBOX_INLINE uint32_t meeting(const Heights<Lanes>& query) const {
    uint32_t found = 0;
    for (int k = 0; k < block_size; k += width) found |= bits(meets(k, query)) << k;
    return found;
  }

  YAWBOX_INLINE Heights<Real> enclosing(const BoundsBlock& bounds) const {
    Heights<Lanes> all{infinity, -infinity};
    for (int k = 0; k < block_size; k += width) {
      const Mask is_used = load(bounds.min_x + k) < Lanes(infinity);
      all = {select(is_used, min(load(bottom + k), all.bottom), all.bottom),
             select(is_used, max(load(top + k), all.top), all.top)};
    }
    return {least_lane(all.bottom), greatest_lane(all.top)};
  }
};

/// Blocks for `count` slots.
inline HeightsBlock* take_heights(int64_t count, Scratch& scratch) {
  const int64_t blocks = most(groups(count, block_size), 1);
  auto* first = scratch.take<HeightsBlock>(blocks);
  first[blocks - 1] = {};
  return first;
}

inline int64_t heights_bytes(int64_t count) {
  return room_for<HeightsBlock>(most(groups(count, block_size), 1));
}

}  // namespace
}  // namespace yawbox::kernels
