#pragma once

#include "kernels/bounds_tree.hpp"
#include "kernels/kernels.hpp"
#include "kernels/solids.hpp"

namespace yawbox::kernels {
namespace {

inline const Solid<Real>* solids_for_nms(View<const Real> boxes, NmsMode mode, Real threshold,
                                         Scratch& scratch) {
  return prepare_solids(boxes, scratch, [=](const Box<Lanes>& box) {
    return solid_for(mode, box, Lanes(threshold));
  });
}

/// Each box that is kept strikes out its neighbours, so the work follows the kept boxes, and a box
/// once struck out costs nothing more.
inline int64_t suppress(const NmsGroup<Real>& group, int32_t* kept_ranks, Workspace& workspace) {
  Scratch scratch(workspace);
  const int64_t count = group.count;
  BoundsTree tree(
      count, [&](int64_t rank) -> const Solid<Real>& { return group.solids[group.order[rank]]; },
      scratch);
  const BoundsTree::Lists lists = tree.take_lists(scratch);
  auto* position_of = scratch.take<int32_t>(count);
  for (int32_t p = 0; p < count; ++p) position_of[tree.index_at(p)] = p;

  constexpr int64_t ranks_ahead = 12;  // enough to hide a miss of the cache
  int64_t kept_count = 0;
  for (int32_t rank = 0; rank < count; ++rank) {
    tree.prefetch(position_of[least(rank + ranks_ahead, count - 1)]);
    const uint32_t position = position_of[rank];
    if (tree.is_removed(position)) continue;
    kept_ranks[kept_count++] = rank;
    if (kept_count == group.max_keep) break;
    const Bounds<Real> bounds = tree.bounds_at(position);
    tree.remove(position);

    const Solid<Lanes> kept = broadcast(tree.solids()[position]);
    const auto near = tree.search(broadcast(bounds), lists);
    for (int64_t first = 0; first < near.count; first += max_run) {
      const int32_t* positions = near.positions + first;
      int32_t struck[max_run + list_padding];
      const int64_t struck_count =
          list_where(least(max_run, near.count - first), struck, [&](int64_t i) {
            return bits(suppresses(group.mode, kept, gather_solids(tree.solids(), positions + i),
                                   Lanes(group.threshold)));
          });
      for (int64_t i = 0; i < struck_count; ++i) struck[i] = positions[struck[i]];
      for (int64_t i = 0; i < struck_count; ++i) tree.remove(struck[i]);
    }
  }
  return kept_count;
}

inline int64_t suppress_bytes(int64_t boxes) {
  return BoundsTree::scratch_bytes(boxes) + BoundsTree::lists_bytes(boxes) +
         room_for<int32_t>(boxes);
}

}  // namespace
}  // namespace yawbox::kernels
