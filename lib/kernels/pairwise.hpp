#pragma once

// A measure for all pairs, or row by row.

#include "jobs/overlap.hpp"
#include "kernels/bounds_tree.hpp"
#include "kernels/measure_packs.hpp"
#include "kernels/rows.hpp"
#include "parallel.hpp"

namespace yawbox::kernels {
namespace {

/// Copies `out.rows()` values into one column.
inline void write_column(const Real* values, View<Real> out) {
  if (out.row_stride() == real_size) {
    __builtin_memcpy(out.address(0), values, out.rows() * real_size);
    return;
  }
  for (int64_t i = 0; i < out.rows(); ++i) out.set(i, values[i]);
}

/// The boxes along a row of the matrix: as records for gathering, as packs, and as bounds.
struct Columns {
  const Solid<Real>* solids;
  const Solid<Lanes>* packs;
  const BoundsBlock* bounds;
};

inline Columns prepare_columns(View<const Real> boxes, Measure measure, Scratch& scratch) {
  const Solid<Real>* solids = solids_for_measure(boxes, measure, scratch);
  auto* packs = scratch.take<Solid<Lanes>>(groups(boxes.rows(), width));
  for (int64_t i = 0; i < boxes.rows(); i += width) {
    packs[i / width] = load_solids([=](int k) { return solids + i + k; });
  }
  return {solids, packs, bounds_of(solids, boxes.rows(), scratch)};
}

/// Lists the boxes of a stretch that meet `bounds`, and clears `out`. Done in one loop, the stores
/// to memory hide behind the comparisons.
YAWBOX_INLINE int64_t list_near_and_clear(const Bounds<Lanes> bounds, const BoundsBlock* blocks,
                                          View<Real> out, int32_t* near) {
  const int64_t packed = out.row_stride() == real_size ? out.rows() / block_size * block_size : 0;
  for (int64_t j = packed; j < out.rows(); ++j) out.set(j, 0);
  char* cells = out.address(0);
  return list_where<block_size>(out.rows(), near, [&](int64_t j) {
    if (j < packed) {
      __builtin_prefetch(cells + j * real_size + prefetch_distance, 1);
      for (int k = 0; k < block_size; k += width) store(cells + (j + k) * real_size, Lanes(0));
    }
    return blocks[j / block_size].meeting(bounds);
  });
}

/// Fills a stretch of one row, which starts at column `first`. Where few boxes are near, they are
/// gathered into full lanes; otherwise, and with no `bounds`, every pair is computed.
inline void measure_stretch(const OneToMany& row, const Bounds<Lanes>* bounds,
                            const Columns& columns, int64_t first, View<Real> out) {
  Real values[max_run];
  if (bounds != nullptr) {
    int32_t near[max_run + list_padding];
    const int64_t count =
        list_near_and_clear(*bounds, columns.bounds + first / block_size, out, near);
    if (4 * count < 3 * out.rows()) {
      row.measure(columns.solids + first, near, count, values);
      for (int64_t i = 0; i < count; ++i) out.set(near[i], values[i]);
      return;
    }
  }
  row.measure(columns.packs + first / width, groups(out.rows(), width), values);
  write_column(values, out);
}

inline void measure_matrix(const jobs::Measures<Real>& job, Workspace& workspace) {
  // Lanes run along the rows of `out`, unless those are too short or lie scattered in memory.
  const bool is_column_major = job.out.row_stride() == real_size && job.a.rows() >= block_size;
  const bool flip = is_column_major || (job.b.rows() < block_size && job.a.rows() > job.b.rows());
  const View<Real> rows = flip ? job.out.transposed() : job.out;
  Scratch scratch(workspace);
  const Solid<Real>* solids = solids_for_measure(flip ? job.b : job.a, job.measure, scratch);
  const Columns columns = prepare_columns(flip ? job.a : job.b, job.measure, scratch);

  const auto measure_rows = [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t i = begin; i < end; ++i) {
      const OneToMany row(job.measure, solids[i], !flip);
      const Bounds<Lanes> bounds = culling_bounds(broadcast(solids[i]));
      const View<Real> cells = rows.middle_rows(i, 1).transposed();
      for (int64_t first = 0; first < cells.rows(); first += max_run) {
        // GIoU is not 0 for boxes apart.
        measure_stretch(row, is_giou(job.measure) ? nullptr : &bounds, columns, first,
                        cells.middle_rows(first, least(max_run, cells.rows() - first)));
      }
    }
  };
  detail::parallel_for(workspace, rows.rows(), groups(32768, rows.cols()), measure_rows);
}

inline void measure_aligned(const jobs::Measures<Real>& job, Workspace& workspace) {
  const auto measure_rows = [&](int64_t begin, int64_t end, int /*thread*/) {
    Solid<Lanes> solids_a[batch_packs];
    Solid<Lanes> solids_b[batch_packs];
    Real values[batch_size];
    for (int64_t first = begin; first < end; first += batch_size) {
      const int64_t count = least(batch_size, end - first);
      const int64_t packs = groups(count, width);
      for (int64_t i = 0; i < packs; ++i) {
        solids_a[i] = solid_for(job.measure, load_boxes(job.a, first + i * width));
        solids_b[i] = solid_for(job.measure, load_boxes(job.b, first + i * width));
      }
      measure_packs(job.measure, {solids_a, 1}, {solids_b, 1}, packs, values);
      write_column(values, job.out.middle_rows(first, count));
    }
  };
  detail::parallel_for(workspace, job.out.rows(), 8192, measure_rows);
}

}  // namespace
}  // namespace yawbox::kernels
