#pragma once

#include "core/parallel.hpp"
#include "core/radix_sort.hpp"
#include "kernels/box_grid.hpp"
#include "kernels/index_lists.hpp"
#include "kernels/kernels.hpp"
#include "kernels/loose_boxes.hpp"
#include "kernels/rows.hpp"
#include "kernels/solids.hpp"

namespace yawbox::kernels {
namespace {

/// Takes one thread's points through a `PointQuery`, a run and a stage at a time, so that no loop
/// branches on the data.
class PointSearch {
 public:
  /// Points go through `grid` if there is one, and against `loose`.
  YAWBOX_INLINE PointSearch(const PointQuery<Real>& query, const BoxGrid* grid,
                            const LooseBoxes& loose, int thread)
      : query_(query), grid_(grid), loose_(loose), thread_(thread) {}

  void search(int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += max_run) {
      const int64_t count = least(max_run, end - first);
      if (grid_ != nullptr) add_candidates(*grid_, first, count);
      if (loose_.all().count > 0) test_loose(first, count);
    }
    while (open_ > 0) test_candidates();
    if (crowded_count_ > 0) test_crowded();
  }

 private:
  struct PointInSlot {
    int32_t row;
    uint32_t slot;
  };
  /// Enough points for those of one slot to fill some packs.
  static constexpr int64_t max_crowded = 2 * max_run;

  YAWBOX_INLINE bool has_scenes() const { return query_.point_scenes.rows() != 0; }
  YAWBOX_INLINE bool only_counts() const { return query_.counts != nullptr && !has_scenes(); }
  YAWBOX_INLINE int32_t* counts() const { return query_.counts + thread_ * query_.counts_stride; }
  YAWBOX_INLINE View<const Real> points_from(int64_t first) const {
    return query_.points.middle_rows(first, query_.points.rows() - first);
  }

  void test_loose(int64_t first, int64_t count) const {
    Vector3<Lanes> packs[max_run / width];
    for_each_point_pack(points_from(first), count,
                        [&](int64_t i, const Vector3<Lanes>& pack) { packs[i / width] = pack; });
    if (const BoxSet& all = loose_.all(); all.count <= few_boxes) {
      const auto row_at = [=](int32_t i) { return static_cast<int32_t>(first + i); };
      for (int64_t k = 0; k < all.count; ++k) test_box(all.indices[k], packs, count, row_at);
      return;
    }
    for (int64_t start = 0; start < count; start += stretch_points) {
      const Vector3<Lanes>* own = packs + start / width;
      const int64_t size = least(stretch_points, count - start);
      const auto row_at = [=](int32_t i) { return static_cast<int32_t>(first + start + i); };
      loose_.for_each_near(own, size,
                           [&](int32_t box) YAWBOX_INLINED { test_box(box, own, size, row_at); });
    }
  }

  /// Tests one box against `count` points, of which the i-th has the row `row_at(i)`.
  template <class RowAt>
  YAWBOX_INLINE void test_box(int32_t box, const Vector3<Lanes>* packs, int64_t count,
                              const RowAt& row_at) const {
    const Solid<Lanes> solid = broadcast(loose_.all().solids[box]);
    const auto test = [&](std::size_t i) { return bits(contains(solid, packs[i / width])); };
    if (only_counts()) {
      counts()[box] += count_where(count, test);
      return;
    }
    int32_t inside[max_run + list_padding];
    report(list_where(count, inside, test), [&](int64_t i) {
      return PointInBox{row_at(inside[i]), box};
    });
  }

  /// Groups the points that wait in crowded slots, and tests each group against its slot's boxes.
  /// That needs no gather for each pair.
  void test_crowded() {
    constexpr uint32_t buckets = 512;  // slots that share one only make the groups shorter
    const auto bucket_of = [this](int64_t i) { return crowded_[i].slot % buckets; };
    uint32_t sizes[buckets] = {};
    for (int64_t i = 0; i < crowded_count_; ++i) ++sizes[bucket_of(i)];
    PointInSlot sorted[max_crowded];
    detail::distribute(crowded_, crowded_count_, bucket_of, sizes, buckets, sorted);

    const bool has_quads =
        can_load_point_quads(query_.points, crowded_[crowded_count_ - 1].row + 1);
    for (const PointInSlot *next = sorted, *end = sorted + crowded_count_; next < end;) {
      const uint32_t slot = next->slot;
      int32_t rows[max_run + list_padding];
      int64_t count = 0;
      for (; next < end && next->slot == slot && count < max_run; ++next) rows[count++] = next->row;
      pad_list(rows, count);
      Vector3<Lanes> packs[max_run / width];
      for (int64_t i = 0; i < count; i += width)
        packs[i / width] = gather_points(query_.points, rows + i, has_quads);
      for (int64_t index = slot; index != BoxGrid::no_entry; index = grid_->entry(index).next)
        test_box(grid_->entry(index).box, packs, count, [&](int32_t i) { return rows[i]; });
    }
    crowded_count_ = 0;
  }

  /// Takes the points in crowded slots out of `near`, and returns how many are left.
  int64_t set_crowded_aside(int64_t first, const uint32_t* slots, int32_t* near, int64_t count) {
    if (crowded_count_ + count > max_crowded) test_crowded();
    int64_t aside = crowded_count_;
    int64_t left = 0;
    for (int64_t i = 0; i < count; ++i) {
      const int32_t point = near[i];
      const int is_crowded = grid_->is_crowded(slots[point]) ? 1 : 0;
      crowded_[aside] = {static_cast<int32_t>(first + point), slots[point]};
      near[left] = point;
      aside += is_crowded;
      left += 1 - is_crowded;
    }
    crowded_count_ = aside;
    return left;
  }

  /// Pairs each point whose slot is occupied with the first box there.
  void add_candidates(const BoxGrid grid, int64_t first, int64_t count) {
    uint32_t slots[max_run];  // at first, where the points' scenes start
    const bool with_scenes = has_scenes();
    for (int64_t i = 0; with_scenes && i < count; i += width)
      store(slots + i, BoxGrid::scene_start(load_ids(query_.point_scenes, first + i)));
    const View<const Real> points = points_from(first);
    for_each_point_pack(points, count, [&](std::size_t i, const Vector3<Lanes>& pack) {
      store(slots + i, grid.slots_of(pack, with_scenes ? load<LaneBits>(slots + i) : LaneBits{}));
    });
    int32_t near[max_run + list_padding];
    int64_t found =
        grid.list_occupied(slots, count, near, points.address(max_run), points.row_stride());
    if (grid.has_crowds()) found = set_crowded_aside(first, slots, near, found);

    while (open_ + found > max_run) test_candidates();
    const int64_t start = open_;
    for (int64_t i = 0; i < found; ++i)
      set_candidate(start + i, static_cast<int32_t>(first + near[i]), grid.entry(slots[near[i]]));
    open_ += found;
  }

  /// Tests each candidate, and keeps those whose slot has another box, now paired with that.
  void test_candidates() {
    pad_list(rows_, open_);
    pad_list(boxes_, open_);
    const View<const Real> points = query_.points;
    const Solid<Real>* solids = loose_.all().solids;
    const bool has_quads = can_load_point_quads(points, rows_[open_ - 1] + 1);
    int32_t chosen[max_run + list_padding];
    const int64_t inside = list_where(open_, chosen, [&](int64_t i) {
      return bits(
          contains(gather_solids(solids, boxes_ + i), gather_points(points, rows_ + i, has_quads)));
    });
    report(inside, [&](int64_t i) { return PointInBox{rows_[chosen[i]], boxes_[chosen[i]]}; });

    static_assert(BoxGrid::no_entry < 0);
    const int64_t rest = list_where(
        open_, chosen, [&](int64_t i) { return top_bits(~load<LaneBits>(next_entries_ + i)); });
    for (int64_t i = 0; i < rest; ++i)
      set_candidate(i, rows_[chosen[i]], grid_->entry(next_entries_[chosen[i]]));
    open_ = rest;
  }

  YAWBOX_INLINE void set_candidate(int64_t place, int32_t row, BoxGrid::Entry entry) {
    rows_[place] = row;
    boxes_[place] = entry.box;
    next_entries_[place] = entry.next;
  }

  /// Hands on `pair_at(i)` for i below `count`. Pairs across scenes are dropped.
  template <class PairAt>
  YAWBOX_INLINE void report(int64_t count, const PairAt& pair_at) const {
    if (only_counts()) {
      int32_t* const tallies = counts();
      for (int64_t i = 0; i < count; ++i) ++tallies[pair_at(i).box];
      return;
    }
    PointInBox pairs[max_run];
    const View<const int32_t> point_scenes = query_.point_scenes;
    const View<const int32_t> box_scenes = query_.box_scenes;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; ++i) {
      const PointInBox pair = pair_at(i);
      if (point_scenes.rows() == 0 || point_scenes(pair.point) == box_scenes(pair.box))
        pairs[kept++] = pair;
    }
    if (query_.counts == nullptr) return query_.sink(pairs, kept);
    int32_t* const tallies = counts();
    for (int64_t i = 0; i < kept; ++i) ++tallies[pairs[i].box];
  }

  const PointQuery<Real>& query_;
  const BoxGrid* grid_;
  const LooseBoxes& loose_;
  int thread_;
  /// The candidates, by rising row.
  int64_t open_ = 0;
  int32_t rows_[max_run + list_padding];
  int32_t boxes_[max_run + list_padding];
  int32_t next_entries_[max_run];
  /// The points in crowded slots, by rising row.
  int64_t crowded_count_ = 0;
  PointInSlot crowded_[max_crowded];
};

/// One pass over the points.
inline void search_points(const PointQuery<Real>& query, const BoxGrid* grid,
                          const LooseBoxes& loose, const Workspace& workspace) {
  constexpr int64_t points_per_task = 16 * max_run;  // enough work to repay waking a thread
  detail::parallel_for(workspace, query.points.rows(), points_per_task,
                       [&](int64_t begin, int64_t end, int thread) {
                         PointSearch(query, grid, loose, thread).search(begin, end);
                       });
}

/// Sizes within this factor share a grid: a car and a pedestrian do, but not a building.
inline constexpr Real size_class_ratio = 16;

/// Moves the largest boxes, and the others of their size class, to the end of `indices`.
inline int64_t split_off_largest(const Bounds<Real>* bounds, int32_t* indices, int64_t count,
                                 Real& largest) {
  largest = 0;
  for (int64_t i = 0; i < count; ++i)
    largest = geometry::max(largest, grid_size(bounds[indices[i]]));
  int64_t rest = count;
  for (int64_t i = count - 1; i >= 0 && count - rest < BoxGrid::max_boxes; --i) {
    const int32_t box = indices[i];
    if (grid_size(bounds[box]) < largest / size_class_ratio) continue;
    indices[i] = indices[--rest];
    indices[rest] = box;
  }
  return count - rest;
}

/// Unless the points come in order, one pass over them for each class of size, so that a huge box
/// cannot coarsen the grid of the others. Most inputs have one class.
inline void find_points(const PointQuery<Real>& query, Workspace& workspace) {
  Scratch scratch(workspace);
  const Solid<Real>* solids =
      prepare_solids(query.boxes, scratch, [](const Box<Lanes>& box) { return solid_of(box); });
  auto* bounds = scratch.take<Bounds<Real>>(query.boxes.rows() + width);
  for (int64_t i = 0; i < query.boxes.rows(); i += width) {
    const Bounds<Lanes> b = culling_bounds(load_solids([=](int k) { return solids + i + k; }));
    store_quads([=](int k) { return bounds + i + k; }, {b.min_x, b.min_y, b.max_x, b.max_y});
  }
  auto* indices = scratch.take<int32_t>(query.boxes.rows());
  int64_t remaining = 0;
  for (int32_t i = 0; i < query.boxes.rows(); ++i) {
    if (is_valid(solids[i])) indices[remaining++] = i;
  }

  const auto set_of = [&](int64_t begin, int64_t end) {
    return BoxSet{solids, bounds, query.box_scenes, indices + begin, end - begin};
  };
  // Boxes too few, or too large, for a grid lie loose from `remaining` on, until the next pass.
  int64_t loose_end = remaining;
  while (remaining > 0) {
    Real largest = 0;
    const int64_t count = split_off_largest(bounds, indices, remaining, largest);
    remaining -= count;
    if (count <= few_boxes || largest > BoxGrid::max_size) continue;
    if (are_better_loose(query, set_of(0, remaining + count), workspace)) break;
    Scratch grid_scratch(workspace);
    const BoxGrid grid(set_of(remaining, remaining + count), query.points.rows(), grid_scratch);
    const LooseBoxes loose(set_of(remaining + count, loose_end), grid_scratch);
    search_points(query, &grid, loose, workspace);
    loose_end = remaining;
  }
  if (loose_end > 0) search_points(query, nullptr, {set_of(0, loose_end), scratch}, workspace);
}

inline int64_t find_points_bytes(int64_t points, int64_t boxes) {
  return solids_bytes(boxes) + room_for<Bounds<Real>>(boxes + max_width) +
         room_for<int32_t>(boxes) + BoxGrid::scratch_bytes(points, boxes) +
         LooseBoxes::scratch_bytes(boxes);
}

}  // namespace
}  // namespace yawbox::kernels
