#pragma once

#include "core/radix_sort.hpp"
#include "kernels/bounds_tree.hpp"
#include "kernels/kernels.hpp"
#include "kernels/measure_packs.hpp"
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
/// once struck out costs nothing more. Kept boxes wait until the fate of another may hang on them,
/// and then search together, which fills the lanes.
class Suppressor {
 public:
  YAWBOX_INLINE Suppressor(const NmsGroup<Real>& group, BoundsTree& tree)
      : group_(group), tree_(tree) {}

  /// Takes the boxes best first, and tells whether each is kept.
  YAWBOX_INLINE bool admit(uint32_t position) {
    if (tree_.is_removed(position)) return false;
    const Bounds<Real> bounds = tree_.bounds_at(position);
    const uint32_t met = waiting_bounds_.meeting(broadcast(bounds)) & ((1U << waiting_count_) - 1);
    if (met != 0 || waiting_count_ == block_size) {
      settle();
      if (tree_.is_removed(position)) return false;
    }
    tree_.remove(position);
    waiting_bounds_.set(waiting_count_, bounds);
    waiting_positions_[waiting_count_] = static_cast<int32_t>(position);
    waiting_[waiting_count_++] = tree_.solids()[position];
    return true;
  }

  /// Lets the waiting boxes strike.
  void settle() {
    const auto strike_near = [this](const NearPairs& pairs) { strike(pairs); };
    tree_.search(waiting_, 0, waiting_count_, strike_near);
    waiting_count_ = 0;
  }

 private:
  void strike(const NearPairs& pairs) {
    const PairPacks packs(waiting_, tree_, pairs);
    const NmsMode mode = group_.mode;
    const Lanes threshold = group_.threshold;
    // The rotated modes share the loop of their measure.
    const bool is_rotated = mode == NmsMode::bev || mode == NmsMode::iou3d;
    Lanes ious[NearPairs::capacity / width];
    if (is_rotated) {
      measure_packs(mode == NmsMode::bev ? Measure::iou_bev : Measure::iou3d, {packs.queries, 1},
                    {packs.found, 1}, packs.count, ious);
    }
    int32_t struck[NearPairs::capacity + list_padding];
    const int64_t count = list_where(pairs.count, struck, [&](std::size_t i) YAWBOX_INLINED {
      if (is_rotated) return bits(ious[i / width] > threshold);
      return bits(suppresses(mode, packs.queries[i / width], packs.found[i / width], threshold));
    });
    if (group_.suppressors != nullptr) return strike_and_tell(pairs, struck, count);
    for (int64_t i = 0; i < count; ++i) tree_.remove(pairs.positions[struck[i]]);
  }

  /// The pairs come by rising query, so the first to strike a box is the best that does.
  void strike_and_tell(const NearPairs& pairs, const int32_t* struck, int64_t count) {
    const auto row_at = [&](int32_t position) { return group_.rows[tree_.index_at(position)]; };
    for (int64_t i = 0; i < count; ++i) {
      const int32_t position = pairs.positions[struck[i]];
      if (tree_.is_removed(position)) continue;
      tree_.remove(position);
      group_.suppressors[row_at(position)] = row_at(waiting_positions_[pairs.queries[struck[i]]]);
    }
  }

  const NmsGroup<Real>& group_;
  BoundsTree& tree_;
  int waiting_count_ = 0;
  Solid<Real> waiting_[block_size];
  int32_t waiting_positions_[block_size];
  BoundsBlock waiting_bounds_{};
};

using Key = detail::ScoreKey<Real>;

/// A key that about the best eighth of the boxes reach. Few boxes are not worth parting.
inline Key leading_key(const NmsGroup<Real>& group, Workspace& workspace) {
  constexpr int64_t few_boxes = 512;
  constexpr int64_t samples = 32;
  if (group.count <= few_boxes) return ~Key{0};
  detail::Keyed<Key> sample[samples];
  for (int64_t k = 0; k < samples; ++k)
    sample[k] = {group.keys[group.rows[k * group.count / samples]], 0};
  detail::radix_sort(sample, samples, workspace);
  return sample[samples / 8].key;
}

/// The best boxes go first. They often strike out most of the rest, which then need no sorting.
inline int64_t suppress(const NmsGroup<Real>& shared_group, int32_t* kept_places,
                        Workspace& workspace) {
  const NmsGroup<Real> group = shared_group;  // a copy, which the stores cannot alias
  const int64_t count = group.count;
  Scratch scratch(workspace);
  BoundsTree tree(
      count, [=](int64_t place) -> const Solid<Real>& { return group.solids[group.rows[place]]; },
      group.mode == NmsMode::iou3d || group.mode == NmsMode::aabb, scratch);
  auto* position_of = scratch.take<int32_t>(count);
  for (int32_t p = 0; p < count; ++p) position_of[tree.index_at(p)] = p;

  Suppressor suppressor(shared_group, tree);
  auto* items = scratch.take<detail::Keyed<Key>>(count);
  int64_t kept_count = 0;
  const auto take = [&](const auto& is_chosen) {
    int64_t size = 0;
    for (int32_t place = 0; place < count; ++place) {
      const Key key = group.keys[group.rows[place]];
      items[size] = {key, position_of[place]};
      size += is_chosen(items[size]) ? 1 : 0;
    }
    detail::radix_sort(items, size, workspace);
    constexpr int64_t items_ahead = 12;  // enough to hide a miss of the cache
    for (int64_t i = 0; i < size && kept_count < group.max_keep; ++i) {
      tree.prefetch(items[least(i + items_ahead, size - 1)].index);
      if (suppressor.admit(items[i].index))
        kept_places[kept_count++] = tree.index_at(items[i].index);
    }
    return size;
  };
  const Key last = leading_key(group, workspace);
  const int64_t leaders = take([=](detail::Keyed<Key> item) { return item.key <= last; });
  if (leaders == count || kept_count == group.max_keep) return kept_count;
  suppressor.settle();
  take([&](detail::Keyed<Key> item) { return !tree.is_removed(item.index); });
  return kept_count;
}

inline int64_t suppress_bytes(int64_t boxes) {
  return BoundsTree::scratch_bytes(boxes) + room_for<int32_t>(boxes) +
         room_for<detail::Keyed<Key>>(boxes) + detail::radix_sort_bytes<Key>(boxes);
}

}  // namespace
}  // namespace yawbox::kernels
