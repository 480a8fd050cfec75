#pragma once

// Boxes that no grid holds. A stretch of consecutive points is tested against those that meet its
// bounds. In a scan, where each point lies beside the last, those are few.

#include "kernels/bounds_blocks.hpp"
#include "kernels/box_grid.hpp"

namespace yawbox::kernels {
namespace {

/// Longer stretches share out the cost of their bounds, but meet more boxes.
inline constexpr int64_t stretch_points = 64;
/// Testing every point against this many boxes is quicker than any search.
inline constexpr int64_t few_boxes = 2;

class LooseBoxes {
 public:
  LooseBoxes(const BoxSet& boxes, Scratch& scratch)
      : boxes_(boxes),
        bounds_(take_blocks(boxes.count, scratch)),
        heights_(take_heights(boxes.count, scratch)) {
    for (int64_t i = 0; i < boxes.count; ++i) {
      bounds_[i / block_size].set(i % block_size, boxes.bounds[boxes.indices[i]]);
      heights_[i / block_size].set(i % block_size, culling_heights(boxes.solids[boxes.indices[i]]));
    }
  }

  static int64_t scratch_bytes(int64_t count) { return blocks_bytes(count) + heights_bytes(count); }

  YAWBOX_INLINE const BoxSet& all() const { return boxes_; }

  /// Calls `visit(box)` for those that may hold one of `count` points, which fill whole packs.
  template <class Visit>
  YAWBOX_INLINE void for_each_near(const Vector3<Lanes>* packs, int64_t count,
                                   const Visit& visit) const {
    Bounds<Lanes> all = broadcast(empty_bounds);
    Heights<Lanes> heights{infinity, -infinity};
    for (const Vector3<Lanes>* p = packs; p < packs + groups(count, width); ++p) {
      all = enclose(all, {p->x, p->y, p->x, p->y});
      heights = {min(p->z, heights.bottom), max(p->z, heights.top)};
    }
    all = broadcast(around_lanes(all));
    heights = {least_lane(heights.bottom), greatest_lane(heights.top)};
    const int64_t blocks = groups(boxes_.count, block_size);
    for (int64_t first = 0; first < blocks; first += blocks_in_word) {
      std::uint64_t near = 0;
      for (int64_t k = 0; k < least(blocks_in_word, blocks - first); ++k) {
        const uint32_t met = bounds_[first + k].meeting(all) & heights_[first + k].meeting(heights);
        near |= std::uint64_t{met} << k * block_size;
      }
      for_each_bit(near,
                   [&](int k) YAWBOX_INLINED { visit(boxes_.indices[first * block_size + k]); });
    }
  }

 private:
  static constexpr int64_t blocks_in_word = 64 / block_size;

  BoxSet boxes_;
  BoundsBlock* bounds_;
  HeightsBlock* heights_;
};

/// Whether a sample of the stretches shows that the boxes are quicker loose than in a grid.
inline bool are_better_loose(const PointQuery<Real>& query, const BoxSet& boxes,
                             Workspace& workspace) {
  constexpr int64_t samples = 16;
  // Costs are for a stretch, in tests of one point against one box. A grid handles hits one by one,
  // which costs more the wider the lanes are, and most if loose boxes need only count them.
  const int64_t grid_cost_of_hit = (query.counts != nullptr ? 20 : 12) * (least(width, 8) + 1) / 9;
  const int64_t most_cost = grid_cost_of_hit * stretch_points;
  const View<const Real> points = query.points;
  if (boxes.count > most_cost / 2 || points.rows() < 4 * samples * stretch_points) return false;
  Scratch scratch(workspace);
  const LooseBoxes loose(boxes, scratch);
  int64_t gain = 0;
  for (int64_t k = 0; k < samples && gain > -4 * most_cost; ++k) {
    const int64_t first = (2 * k + 1) * points.rows() / (2 * samples);
    Vector3<Lanes> packs[stretch_points / width];
    for_each_point_pack(points.middle_rows(first, points.rows() - first), stretch_points,
                        [&](int64_t i, const Vector3<Lanes>& pack) { packs[i / width] = pack; });
    gain += stretch_points - boxes.count;
    int64_t hits = 0;
    loose.for_each_near(packs, stretch_points, [&](int32_t box) {
      const Solid<Lanes> solid = broadcast(boxes.solids[box]);
      const auto test = [&](int64_t i) { return bits(contains(solid, packs[i / width])); };
      hits += count_where(stretch_points, test);
      gain -= stretch_points;
    });
    // The grid too is quick where many boxes hold the same points.
    gain += grid_cost_of_hit * least(hits, stretch_points);
  }
  return gain > 0;
}

}  // namespace
}  // namespace yawbox::kernels
