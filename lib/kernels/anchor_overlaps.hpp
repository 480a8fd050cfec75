#pragma once

// Finds the anchors that a box overlaps. Anchors come in grid order, so the bounds of short runs of
// them are index enough; in any other order the result is the same, only slower.

#include "kernels/bounds_blocks.hpp"
#include "kernels/kernels.hpp"
#include "kernels/measure_packs.hpp"

namespace yawbox::kernels {
namespace {

/// Anchors that share their bounds. An `AnchorSink` has a bit for each.
inline constexpr int64_t anchor_run = 32;

inline const void* index_anchors(View<const Real> anchors, Measure measure, Scratch& scratch) {
  const int64_t runs = groups(anchors.rows(), anchor_run);
  BoundsBlock* blocks = take_blocks(runs, scratch);
  for (int64_t run = 0; run < runs; ++run) {
    Bounds<Lanes> lanes = broadcast(empty_bounds);
    for (int64_t row = run * anchor_run; row < least((run + 1) * anchor_run, anchors.rows());
         row += width) {
      const Box<Lanes> box = load_boxes(anchors, row);
      lanes = enclose(lanes, measure == Measure::iou_nearest_bev
                                 ? bounds_within(box.x, box.y, max(box.dx, box.dy) * 0.5F)
                                 : bounds_at_any_yaw(box));
    }
    blocks[run / block_size].set(run % block_size, around_lanes(lanes));
  }
  return blocks;
}

inline int64_t index_anchors_bytes(int64_t anchors) {
  return blocks_bytes(groups(anchors, anchor_run));
}

inline void overlap_anchors(const AnchorIndex<Real>& index, const Box<Real>& box,
                            AnchorSink<Real> sink) {
  const View<const Real> anchors = index.anchors;
  const Solid<Real> solid = solid_for(index.measure, box);
  const Bounds<Lanes> bounds = broadcast(culling_bounds(solid));
  const OneToMany against(index.measure, solid, false);
  const auto* blocks = static_cast<const BoundsBlock*>(index.run_bounds);

  const auto visit_run = [&](int64_t first) {
    const int64_t count = least(anchor_run, anchors.rows() - first);
    Solid<Lanes> packs[anchor_run / width];
    for (int64_t i = 0; i < count; i += width)
      packs[i / width] = solid_for(index.measure, load_boxes(anchors, first + i));
    Real ious[anchor_run];
    against.measure(packs, groups(count, width), ious);
    uint32_t overlapping = 0;
    for (int64_t i = 0; i < count; i += width)
      overlapping |= (bits(load(ious + i) > Lanes(0)) & first_lanes(count - i)) << i;
    if (overlapping != 0) sink(static_cast<int32_t>(first), overlapping, ious);
  };
  for (int64_t block = 0; block < groups(anchors.rows(), anchor_run * block_size); ++block) {
    for_each_bit(blocks[block].meeting(bounds),
                 [&](int k) { visit_run((block * block_size + k) * anchor_run); });
  }
}

}  // namespace
}  // namespace yawbox::kernels
