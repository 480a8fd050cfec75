#pragma once

#include "kernels/box_grid.hpp"
#include "kernels/index_lists.hpp"
#include "kernels/kernels.hpp"
#include "kernels/rows.hpp"
#include "kernels/solids.hpp"
#include "parallel.hpp"

namespace yawbox::kernels {
namespace {

/// Takes a run of at most `max_run` points through a `PointQuery`, a stage at a time, so that no
/// loop branches on the data.
class PointRun {
 public:
  YAWBOX_INLINE PointRun(const PointQuery<Real>& query, const Solid<Real>* solids, int64_t first,
                         int64_t count, int thread)
      : query_(query),
        solids_(solids),
        points_(query.points.middle_rows(first, query.points.rows() - first)),
        first_(first),
        count_(count),
        thread_(thread) {}

  /// Tests every point against one box.
  void test_all(int32_t box) const {
    const Solid<Lanes> solid = broadcast(solids_[box]);
    std::uint16_t hits[max_run / width];
    for_each_point_pack(points_, count_, [&](int64_t i, const Vector3<Lanes>& pack) {
      hits[i / width] = bits(contains(solid, pack));
    });
    if (query_.counts.rows() != 0 && !has_scenes()) {
      int32_t count = 0;
      for (int64_t i = 0; i < count_; i += width)
        count += __builtin_popcount(hits[i / width] & first_lanes(count_ - i));
      return tally(box, count);
    }
    int32_t inside[max_run + list_padding];
    const int64_t count = list_where(count_, inside, [&](int64_t i) { return hits[i / width]; });
    report(count, [&](int64_t i) { return PointInBox{inside[i], box}; });
  }

  /// Tests each point against the boxes in its slot: the first of every list, then the second...
  void test_near(const BoxGrid& grid) const {
    int32_t rows[max_run + list_padding];
    int32_t entries[max_run];
    int32_t boxes[max_run + list_padding];
    int32_t chosen[max_run + list_padding];
    const bool has_quads = can_load_point_quads(points_, count_);
    for (int64_t open = list_candidates(grid, rows, entries); open > 0;) {
      for (int64_t i = 0; i < open; ++i) {
        const BoxGrid::Entry entry = grid.entry(entries[i]);
        boxes[i] = entry.box;
        entries[i] = entry.next;
      }
      pad_list(rows, open);
      pad_list(boxes, open);
      const int64_t inside = list_where(open, chosen, [&](int64_t i) {
        return bits(
            contains(gather_solids(solids_, boxes + i), gather_points(rows + i, has_quads)));
      });
      report(inside, [&](int64_t i) { return PointInBox{rows[chosen[i]], boxes[chosen[i]]}; });

      static_assert(BoxGrid::no_entry < 0);
      open = list_where(open, chosen,
                        [&](int64_t i) { return bits(top_bit(~load<LaneBits>(entries + i))); });
      for (int64_t i = 0; i < open; ++i) {
        rows[i] = rows[chosen[i]];
        entries[i] = entries[chosen[i]];
      }
    }
  }

 private:
  YAWBOX_INLINE bool has_scenes() const { return query_.point_scenes.rows() != 0; }

  /// Lists the points whose slot holds a box, each with that slot's first entry.
  YAWBOX_INLINE int64_t list_candidates(const BoxGrid grid, int32_t* rows, int32_t* entries) const {
    uint32_t slots[max_run];  // at first, the scene ids
    const bool with_scenes = has_scenes();
    for (int64_t i = 0; with_scenes && i < groups(count_, width) * width; ++i) {
      slots[i] = query_.point_scenes(first_ + least(i, count_ - 1));
    }
    std::uint16_t in_range[max_run / width];
    for_each_point_pack(points_, count_, [&](int64_t i, const Vector3<Lanes>& pack) {
      store(slots + i, grid.slots_of(pack, with_scenes ? load<LaneBits>(slots + i) : LaneBits{}));
      in_range[i / width] = bits(grid.spans(pack.z));
    });
    const int64_t found = list_where(count_, rows, [&](int64_t i) {
      return grid.occupied(slots + i) & in_range[static_cast<std::size_t>(i) / width];
    });
    for (int64_t i = 0; i < found; ++i) entries[i] = grid.first_entry(slots[rows[i]]);
    return found;
  }

  YAWBOX_INLINE Vector3<Lanes> gather_points(const int32_t* rows, bool has_quads) const {
    if (has_quads) {
      const Quad quad = load_quads([&](int k) { return points_.address(rows[k]); });
      return {quad.a, quad.b, quad.c};
    }
    const auto column = [&](int col) {
      return make_lanes([&](int k) { return points_(rows[k], col); });
    };
    return {column(0), column(1), column(2)};
  }

  YAWBOX_INLINE void tally(int32_t box, int32_t count) const {
    query_.counts.set(thread_, box, query_.counts(thread_, box) + count);
  }

  /// Hands on `pair_at(i)`, whose point counts from the start of the run, for i below `count`.
  /// Pairs across scenes are dropped.
  template <class PairAt>
  YAWBOX_INLINE void report(int64_t count, const PairAt& pair_at) const {
    PointInBox pairs[max_run];
    int64_t kept = 0;
    for (int64_t i = 0; i < count; ++i) {
      PointInBox pair = pair_at(i);
      pair.point += static_cast<int32_t>(first_);
      if (!has_scenes() || query_.point_scenes(pair.point) == query_.box_scenes(pair.box))
        pairs[kept++] = pair;
    }
    if (query_.counts.rows() == 0) return query_.sink(pairs, kept);
    for (int64_t i = 0; i < kept; ++i) tally(pairs[i].box, 1);
  }

  const PointQuery<Real>& query_;
  const Solid<Real>* solids_;
  View<const Real> points_;  ///< from the run's first point on
  int64_t first_;
  int64_t count_;
  int thread_;
};

/// One pass over the points: through `grid` if there is one, and against each of `loose`.
inline void search_points(const PointQuery<Real>& query, const BoxGrid* grid, const BoxSet& loose,
                          const Workspace& workspace) {
  const auto search_range = [&](int64_t begin, int64_t end, int thread) {
    for (int64_t first = begin; first < end; first += max_run) {
      const PointRun run(query, loose.solids, first, least(max_run, end - first), thread);
      if (grid != nullptr) run.test_near(*grid);
      for (int64_t i = 0; i < loose.count; ++i) run.test_all(loose.indices[i]);
    }
  };
  detail::parallel_for(workspace, query.points.rows(), 16 * max_run, search_range);
}

/// Moves the largest boxes, and those within a factor of 16 of them, to the end of `indices`.
inline int64_t split_off_largest(const Bounds<Real>* bounds, int32_t* indices, int64_t count,
                                 Real& largest) {
  largest = 0;
  for (int64_t i = 0; i < count; ++i)
    largest = geometry::max(largest, grid_size(bounds[indices[i]]));
  int64_t rest = count;
  for (int64_t i = count - 1; i >= 0 && count - rest < BoxGrid::max_boxes; --i) {
    const int32_t box = indices[i];
    if (grid_size(bounds[box]) < largest / 16) continue;
    indices[i] = indices[--rest];
    indices[rest] = box;
  }
  return count - rest;
}

/// One pass over the points for each class of size, so that a huge box cannot coarsen the grid of
/// the others. Most inputs have one class.
inline void find_points(const PointQuery<Real>& query, Workspace& workspace) {
  Scratch scratch(workspace);
  const Solid<Real>* solids = prepare_solids(query.boxes, scratch, [&](const Box<Lanes>& box) {
    const Solid<Lanes> s = solid_of(box);
    return query.has_half_sides ? Solid<Lanes>{s.x, s.y, s.z, box.dx, box.dy, box.dz, s.rotation}
                                : s;
  });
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
    if (count <= 2 || largest > BoxGrid::max_size) continue;
    Scratch grid_scratch(workspace);
    const BoxGrid grid(set_of(remaining, remaining + count), query.points.rows(), grid_scratch);
    search_points(query, &grid, set_of(remaining + count, loose_end), workspace);
    loose_end = remaining;
  }
  if (loose_end > 0) search_points(query, nullptr, set_of(0, loose_end), workspace);
}

}  // namespace
}  // namespace yawbox::kernels
