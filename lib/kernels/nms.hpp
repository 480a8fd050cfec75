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
  const BoundsTree tree(
      count, [&](int64_t rank) -> const Solid<Real>& { return group.solids[group.order[rank]]; },
      scratch);
  auto* position_of = scratch.take<int32_t>(count);
  for (int32_t p = 0; p < count; ++p) position_of[tree.index_at(p)] = p;

  // A bit for each position that is neither kept nor struck out yet.
  const int64_t blocks = groups(count, block_size);
  auto* undecided = scratch.take<uint32_t>(blocks);
  for (int64_t block = 0; block < blocks; ++block) undecided[block] = ~0U;
  const auto decide = [=](uint32_t p) { undecided[p / block_size] &= ~(1U << p % block_size); };

  int64_t kept_count = 0;
  for (int32_t rank = 0; rank < count; ++rank) {
    const uint32_t position = position_of[rank];
    if ((undecided[position / block_size] >> position % block_size & 1) == 0) continue;
    kept_ranks[kept_count++] = rank;
    if (kept_count == group.max_keep) break;
    decide(position);

    const Solid<Lanes> kept = broadcast(tree.solids()[position]);
    const auto near =
        tree.search(tree.bounds_at(position), [=](int64_t block) { return undecided[block]; });
    for (int64_t i = 0; i < near.count; i += width) {
      const Solid<Lanes> others = gather_solids(tree.solids(), near.positions + i);
      for_each_bit(bits(suppresses(group.mode, kept, others, Lanes(group.threshold))),
                   [&](int k) { decide(near.positions[i + k]); });
    }
  }
  return kept_count;
}

}  // namespace
}  // namespace yawbox::kernels
