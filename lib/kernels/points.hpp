#pragma once

#include "kernels/box_grid.hpp"
#include "kernels/kernels.hpp"
#include "kernels/rows.hpp"
#include "kernels/solids.hpp"
#include "parallel.hpp"

namespace yawbox::kernels {
namespace {

/// Points go through each stage this many at a time, so that the stages' loops have no branches.
inline constexpr int64_t point_run = 512;

/// Takes one thread's runs of points through a `PointQuery`.
class PointSearch {
 public:
  YAWBOX_INLINE PointSearch(const PointQuery<Real>& query, const BoxSet& boxes, int thread)
      : query_(query), boxes_(boxes), thread_(thread) {}

  /// Tests every point against every box.
  void test_all(int64_t first, int64_t count) {
    Vector3<Lanes> points[point_run / width];
    for (int64_t i = 0; i < count; i += width)
      points[i / width] = load_points(query_.points, first + i);
    for (int64_t b = 0; b < boxes_.count; ++b) {
      const int32_t box = boxes_.indices[b];
      const Solid<Lanes> solid = broadcast(boxes_.solids[box]);
      int32_t* end = inside_;
      for (int64_t i = 0; i < count; i += width) {
        const uint32_t hits = bits(contains(solid, points[i / width])) & first_lanes(count - i);
        end = append_indices<width>(end, hits, i);
      }
      report(end - inside_, [&](int32_t i) {
        return PointInBox{static_cast<int32_t>(first + i), box};
      });
    }
  }

  /// Tests each point against the boxes in its slot: the first of every list, then the second...
  void test_near(const BoxGrid& grid, int64_t first, int64_t count) {
    int32_t rows[point_run + list_padding];
    int32_t entries[point_run];
    int64_t open = find_occupied(grid, first, count, rows, entries);
    const bool has_quads = can_load_point_quads(query_.points, first + count);
    while (open > 0) {
      int32_t boxes[point_run + list_padding];
      for (int64_t i = 0; i < open; ++i) boxes[i] = grid.entry(entries[i]).box;
      pad_list(rows, open);
      pad_list(boxes, open);
      int32_t* end = inside_;
      for (int64_t i = 0; i < open; i += width) {
        const Mask hits =
            contains(gather_solids(boxes_.solids, boxes + i), gather_points(rows + i, has_quads));
        end = append_indices<width>(end, bits(hits) & first_lanes(open - i), i);
      }
      report(end - inside_, [&](int32_t i) { return PointInBox{rows[i], boxes[i]}; });

      int64_t still_open = 0;
      for (int64_t i = 0; i < open; ++i) {
        const int32_t next = grid.entry(entries[i]).next;
        rows[still_open] = rows[i];
        entries[still_open] = next;
        still_open += next != BoxGrid::no_entry ? 1 : 0;
      }
      open = still_open;
    }
  }

 private:
  YAWBOX_INLINE bool has_scenes() const { return query_.point_scenes.rows() != 0; }

  /// Lists the points whose slot holds a box, each with that slot's first entry.
  YAWBOX_INLINE int64_t find_occupied(const BoxGrid& shared_grid, int64_t first, int64_t count,
                                      int32_t* rows, int32_t* entries) const {
    // Copies, which the stores below cannot alias.
    const BoxGrid grid = shared_grid;
    const View<const Real> points = query_.points;
    uint32_t slots[point_run];
    if (has_scenes()) {
      for (int64_t i = 0; i < groups(count, width) * width; ++i) {
        slots[i] = query_.point_scenes(first + least(i, count - 1));
      }
      for (int64_t i = 0; i < count; i += width) {
        LaneBits scenes;
        __builtin_memcpy(&scenes, slots + i, sizeof scenes);
        store(slots + i, grid.slots_of(load_points(points, first + i), scenes));
      }
    } else {
      for (int64_t i = 0; i < count; i += width) {
        store(slots + i, grid.slots_of(load_points(points, first + i), LaneBits{}));
      }
    }
    int64_t found = 0;
#pragma GCC unroll 8
    for (int32_t i = 0; i < count; ++i) {
      rows[found] = i;
      found += grid.is_occupied(slots[i]);
    }
    for (int64_t i = 0; i < found; ++i) {
      entries[i] = grid.first_entry(slots[rows[i]]);
      rows[i] += static_cast<int32_t>(first);
    }
    return found;
  }

  YAWBOX_INLINE Vector3<Lanes> gather_points(const int32_t* rows, bool has_quads) const {
    const View<const Real>& points = query_.points;
    if (has_quads) {
      const Quad quad = load_quads([&](int k) { return points.address(rows[k]); });
      return {quad.a, quad.b, quad.c};
    }
    const auto column = [&](int col) {
      return make_lanes([&](int k) { return points(rows[k], col); });
    };
    return {column(0), column(1), column(2)};
  }

  /// Hands on `pair_at(i)` for the first `count` values i in `inside_`, less those across scenes.
  template <class PairAt>
  YAWBOX_INLINE void report(int64_t count, const PairAt& pair_at) const {
    PointInBox pairs[point_run];
    int64_t kept = 0;
    for (int64_t i = 0; i < count; ++i) {
      const PointInBox pair = pair_at(inside_[i]);
      if (!has_scenes() || query_.point_scenes(pair.point) == query_.box_scenes(pair.box)) {
        pairs[kept++] = pair;
      }
    }
    if (kept > 0) query_.sink(pairs, kept, thread_);
  }

  const PointQuery<Real>& query_;
  const BoxSet& boxes_;
  int thread_;
  int32_t inside_[point_run + list_padding];
};

/// With no `grid`, tests all pairs.
inline void search_points(const PointQuery<Real>& query, const BoxSet& boxes, const BoxGrid* grid,
                          const Workspace& workspace) {
  const auto search_range = [&](int64_t begin, int64_t end, int thread) {
    PointSearch search(query, boxes, thread);
    for (int64_t first = begin; first < end; first += point_run) {
      const int64_t count = least(point_run, end - first);
      grid != nullptr ? search.test_near(*grid, first, count) : search.test_all(first, count);
    }
  };
  detail::parallel_for(workspace, query.points.rows(), 32 * point_run, search_range);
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

  while (remaining > 0) {
    Real largest = 0;
    const int64_t count = split_off_largest(bounds, indices, remaining, largest);
    remaining -= count;
    const BoxSet boxes{solids, bounds, query.box_scenes, indices + remaining, count};
    if (count <= groups(width, 2) || largest > BoxGrid::max_size) {
      search_points(query, boxes, nullptr, workspace);
    } else {
      Scratch grid_scratch(workspace);
      const BoxGrid grid(boxes, query.points.rows(), grid_scratch);
      search_points(query, boxes, &grid, workspace);
    }
  }
}

}  // namespace
}  // namespace yawbox::kernels
