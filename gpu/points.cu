// Boxes go into the lists of a grid whose cells wrap around a table, and each thread takes one
// point through its cell's list. The few boxes too large for the grid are tested by every point.

#include "block.cuh"
#include "device.cuh"
#include "jobs/points.hpp"
#include "layouts.hpp"
#include "views.hpp"
#include "yawbox/cuda/cuda.hpp"
#include "yawbox/geometry.hpp"

namespace yawbox::cuda {
namespace {

using PointsJob = jobs::Points<float>;
using std::uint32_t;

/// A positive float's bits are nearly its logarithm, so their mean gives the geometric mean of the
/// boxes' sizes. One huge box hardly moves it, and sums of integers have no order to depend on.
__device__ float cells_per_metre(const GridTotals& totals) {
  if (totals.valid_count == 0) return 1;
  return 1 /
         geometry::bit_cast<float>(static_cast<uint32_t>(totals.size_bits / totals.valid_count));
}

/// Never decreases with `coordinate`, so a box's cells cover all the points within its bounds.
__device__ int32_t cell_at(float coordinate, float scale) {
  constexpr float last_cell = 0x1p29F;  // the difference of two cells fits 32 bits
  return static_cast<int32_t>(
      geometry::floor(geometry::clamp(coordinate * scale, -last_cell, last_cell)));
}

/// The row step is 8 modulo 64, so no two of one box's cells share a slot.
__device__ uint32_t slot_at(const GridScratch& grid, uint32_t column, uint32_t row,
                            uint32_t scene) {
  static_assert(cells_across == 8);
  // Near the bits of the golden ratio and of sqrt(2), which spread rows and scenes evenly.
  constexpr uint32_t row_step = 0x9e3779c8U;
  constexpr uint32_t scene_step = 0x6a09e667U;
  return (column + row * row_step + scene * scene_step) &
         static_cast<uint32_t>(grid.slot_count - 1);
}

__device__ void add_size(const PointsJob& job, const GridScratch& grid, int64_t box) {
  const geometry::Solid<float> solid = geometry::solid_of(geometry::box_at(job.boxes, box));
  grid.solids[box] = solid;
  if (!geometry::is_valid(solid) || solid.hx + solid.hy == 0) return;
  // Within these, a cell's size and its inverse are both finite.
  constexpr float least_size = 1e-30F;
  constexpr float greatest_size = 1e30F;
  const float size = geometry::clamp(solid.hx + solid.hy, least_size, greatest_size);
  atomicAdd(&grid.totals->size_bits, Word{geometry::bit_cast<uint32_t>(size)});
  atomicAdd(&grid.totals->valid_count, 1);
}

__device__ void insert_entry(const PointsJob& job, const GridScratch& grid, int32_t entry) {
  const float scale = cells_per_metre(*grid.totals);
  if (entry == 0) grid.totals->cells_per_metre = scale;
  const int32_t box = entry / entries_per_box;
  if (!geometry::is_valid(grid.solids[box])) return;
  const geometry::Bounds<float> bounds = geometry::culling_bounds(grid.solids[box]);
  const int32_t first_column = cell_at(bounds.min_x, scale);
  const int32_t first_row = cell_at(bounds.min_y, scale);
  const int32_t columns = cell_at(bounds.max_x, scale) - first_column + 1;
  const int32_t rows = cell_at(bounds.max_y, scale) - first_row + 1;
  const int32_t column = entry % cells_across;
  const int32_t row = entry % entries_per_box / cells_across;
  if (columns > cells_across || rows > cells_across) {
    if (entry % entries_per_box == 0) grid.loose[atomicAdd(&grid.totals->loose_count, 1)] = box;
  } else if (column < columns && row < rows) {
    const uint32_t slot =
        slot_at(grid, first_column + column, first_row + row, jobs::id_at(job.box_scenes, box));
    grid.next[entry] = atomicExch(grid.heads + slot, entry);
  }
}

GridScratch build_grid(const char* function, const PointsJob& job, const Workspace& workspace) {
  const int64_t boxes = job.boxes.rows();
  detail::Arguments(function).require(boxes <= max_grid_boxes, "the number of boxes",
                                      "at most 16777216", static_cast<double>(boxes));
  const auto grid = lay_out<GridScratch>(function, workspace, boxes);
  for_each_index(grid.slot_count, workspace.stream, [=] __device__(int64_t slot) {
    grid.heads[slot] = -1;
    if (slot == 0) *grid.totals = {};
  });
  for_each_index(boxes, workspace.stream,
                 [=] __device__(int64_t box) { add_size(job, grid, box); });
  for_each_index(boxes * entries_per_box, workspace.stream, [=] __device__(int64_t entry) {
    insert_entry(job, grid, static_cast<int32_t>(entry));
  });
  return grid;
}

/// Calls `visit(box)` once for each box that holds the point, in no fixed order.
template <class Visit>
__device__ void for_each_box_of(const PointsJob& job, const GridScratch& grid, int64_t row,
                                const Visit& visit) {
  const geometry::Vector3<float> point{job.points(row, 0), job.points(row, 1), job.points(row, 2)};
  const int32_t scene = jobs::id_at(job.point_scenes, row);
  const auto test = [&](int32_t box) {
    if (geometry::contains(grid.solids[box], point) && jobs::id_at(job.box_scenes, box) == scene)
      visit(box);
  };
  const float scale = grid.totals->cells_per_metre;
  const uint32_t slot = slot_at(grid, cell_at(point.x, scale), cell_at(point.y, scale), scene);
  for (int32_t entry = grid.heads[slot]; entry >= 0; entry = grid.next[entry])
    test(entry / entries_per_box);
  for (int32_t i = 0; i < grid.totals->loose_count; ++i) test(grid.loose[i]);
}

/// Adds each point of a warp to the counts of its boxes. Points of a scan come in runs that lie in
/// one box, and a run takes one atomic addition: those to one address wait for each other.
__device__ void count_point(const PointsJob& job, const GridScratch& grid, int64_t row,
                            View<int32_t> counts) {
  const auto add = [&](int32_t box, int32_t points) {
    if (box >= 0) atomicAdd(reinterpret_cast<int32_t*>(counts.address(box)), points);
  };
  int32_t last = -1;
  if (row < job.points.rows()) {
    for_each_box_of(job, grid, row, [&](int32_t box) {
      add(last, 1);
      last = box;
    });
  }
  const bool starts_run = __shfl_up_sync(all_lanes, last, 1) != last || lane_index() == 0;
  const uint32_t later_starts = ballot(starts_run) >> lane_index() >> 1;
  if (starts_run)
    add(last, later_starts != 0 ? __ffs(static_cast<int>(later_starts)) : warp_size - lane_index());
}

/// A thread clears 16 elements, with one store where they lie side by side.
void clear(View<std::uint8_t> mask, Stream stream) {
  constexpr int64_t width = sizeof(uint4);
  if (!mask.has_packed_rows()) mask = mask.transposed();
  if (mask.has_packed_rows() && mask.row_stride() == mask.cols())
    mask = {mask.address(0), 1, mask.size(), mask.size(), 1};
  // Pieces are aligned, so a row may begin within its first.
  const int64_t pieces = parts_of(mask.cols() + width - 1, width);
  for_each_index(mask.rows() * pieces, stream, [=] __device__(int64_t i) {
    const int64_t row = mask.rows() == 1 ? 0 : i / pieces;
    const auto lead = static_cast<int64_t>(reinterpret_cast<Word>(mask.address(row)) % width);
    const int64_t begin = (i - row * pieces) * width - lead;
    if (mask.has_packed_rows() && begin >= 0 && begin + width <= mask.cols()) {
      *reinterpret_cast<uint4*>(mask.address(row, begin)) = {};
      return;
    }
    const int64_t end = min(begin + width, mask.cols());
    for (int64_t col = max(begin, int64_t{0}); col < end; ++col) mask.set(row, col, 0);
  });
}

PointsJob checked(const char* function, DeviceView<const float> points,
                  DeviceView<const float> boxes, const PointsOptions& options) {
  return jobs::points_and_boxes(detail::Arguments(function), points.on_device(), boxes.on_device(),
                                {on_device(options.pos_batch), on_device(options.box_batch)});
}

}  // namespace

void points_in_boxes(DeviceView<const float> points, DeviceView<const float> boxes,
                     DeviceView<std::uint8_t> mask, const Workspace& workspace) {
  const char* function = "points_in_boxes";
  const PointsJob job = checked(function, points, boxes, {});
  const View<std::uint8_t> out = mask.on_device();
  detail::Arguments(function).shape("mask", out, points.rows(), boxes.rows());
  if (out.size() == 0) return;
  const GridScratch grid = build_grid(function, job, workspace);
  clear(out, workspace.stream);
  for_each_index(out.rows(), workspace.stream, [=] __device__(int64_t row) {
    for_each_box_of(job, grid, row, [&](int32_t box) { out.set(row, box, 1); });
  });
}

void count_points_in_boxes(DeviceView<const float> points, DeviceView<const float> boxes,
                           const PointsOptions& options, DeviceView<int32_t> counts,
                           const Workspace& workspace) {
  const char* function = "count_points_in_boxes";
  const PointsJob job = checked(function, points, boxes, options);
  const View<int32_t> out =
      detail::Arguments(function).list("counts", counts.on_device(), boxes.rows());
  const bool has_pairs = points.rows() > 0 && boxes.rows() > 0;
  const GridScratch grid = has_pairs ? build_grid(function, job, workspace) : GridScratch();
  for_each_index(boxes.rows(), workspace.stream, [=] __device__(int64_t box) { out.set(box, 0); });
  constexpr int threads = 128;
  const int64_t blocks = has_pairs ? parts_of(points.rows(), threads) : 0;
  for_each_block<threads>(blocks, workspace.stream, [=] __device__(int block) {
    count_point(job, grid, int64_t{block} * threads + thread_index(), out);
  });
}

void first_box_of_points(DeviceView<const float> points, DeviceView<const float> boxes,
                         const PointsOptions& options, DeviceView<int32_t> first,
                         const Workspace& workspace) {
  const char* function = "first_box_of_points";
  const PointsJob job = checked(function, points, boxes, options);
  const View<int32_t> out =
      detail::Arguments(function).list("first", first.on_device(), points.rows());
  if (points.rows() == 0) return;
  const GridScratch grid = build_grid(function, job, workspace);
  for_each_index(points.rows(), workspace.stream, [=] __device__(int64_t row) {
    int32_t lowest = -1;
    for_each_box_of(job, grid, row,
                    [&](int32_t box) { lowest = lowest < 0 || box < lowest ? box : lowest; });
    out.set(row, lowest);
  });
}

}  // namespace yawbox::cuda
