#pragma once

// A measure for all pairs, or row by row.

#include "core/fill.hpp"
#include "core/parallel.hpp"
#include "jobs/overlap.hpp"
#include "kernels/bounds_tree.hpp"
#include "kernels/measure_packs.hpp"
#include "kernels/rows.hpp"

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

/// A matrix whose rows have lanes along them. It is the caller's, or `is_flipped` its transpose.
struct Matrix {
  Measure measure;
  bool is_flipped;
  View<Real> cells;
  const Solid<Real>* row_solids;
  const Solid<Lanes>* column_packs;
};

/// Every pair of one row.
inline void measure_whole_row(const Matrix& matrix, int64_t row) {
  const OneToMany against(matrix.measure, matrix.row_solids[row], !matrix.is_flipped);
  const View<Real> cells = matrix.cells.middle_rows(row, 1).transposed();
  // Whole packs go straight to a packed row.
  const int64_t direct = cells.row_stride() == real_size ? cells.rows() / width : 0;
  against.measure(matrix.column_packs, direct, cells.address(0));
  Real values[max_run];
  for (int64_t first = direct * width; first < cells.rows(); first += max_run) {
    const int64_t count = least(max_run, cells.rows() - first);
    against.measure(matrix.column_packs + first / width, groups(count, width), values);
    write_column(values, cells.middle_rows(first, count));
  }
}

/// Measures some pairs of a row and a column, and writes their cells.
inline void measure_cells(const Matrix& matrix, const BoundsTree& columns, const NearPairs& pairs) {
  const View<Real> cells = matrix.cells;
  const int64_t count = pairs.count;
  char* addresses[NearPairs::capacity];  // first, for the reason given in index_lists.hpp
  for (int64_t i = 0; i < count; ++i) {
    addresses[i] = cells.address(pairs.queries[i], columns.index_at(pairs.positions[i]));
    __builtin_prefetch(addresses[i]);
  }
  const PairPacks packs(matrix.row_solids, columns, pairs);
  const SolidPacks of_rows{packs.queries, 1};
  const SolidPacks of_columns{packs.found, 1};
  Real values[NearPairs::capacity];
  measure_packs(matrix.measure, matrix.is_flipped ? of_columns : of_rows,
                matrix.is_flipped ? of_rows : of_columns, packs.count, values);
  for (int64_t i = 0; i < count; ++i) store(addresses[i], values[i]);
}

/// Packed rows are cleared here, so there should be few enough to stay in the cache.
inline void measure_near_pairs(const Matrix& matrix, const BoundsTree& columns, int64_t begin,
                               int64_t end) {
  constexpr int64_t rows_per_estimate = 64;
  const auto measure = [&](const NearPairs& pairs) { measure_cells(matrix, columns, pairs); };
  for (int64_t row = begin; row < end;) {
    // A gathered pair costs about twice as much as one in a whole row.
    if (2 * columns.estimate_near(matrix.row_solids[row]) > matrix.cells.cols()) {
      measure_whole_row(matrix, row++);
      continue;
    }
    const int64_t rows = least(rows_per_estimate, end - row);
    if (matrix.cells.has_packed_rows()) detail::fill(matrix.cells.middle_rows(row, rows), 0);
    columns.search(matrix.row_solids, row, row + rows, measure);
    row += rows;
  }
}

inline void measure_matrix(const jobs::Measures<Real>& job, Workspace& workspace) {
  // Lanes run along the rows of `out`, unless those are too short or lie scattered in memory.
  const bool is_column_major = job.out.row_stride() == real_size && job.a.rows() >= block_size;
  const bool flip = is_column_major || (job.b.rows() < block_size && job.a.rows() > job.b.rows());
  const View<Real> cells = flip ? job.out.transposed() : job.out;
  Scratch scratch(workspace);
  const bool needs_all = !is_zero_apart(job.measure);
  const Solid<Real>* row_solids =
      solids_for_measure(flip ? job.b : job.a, job.measure, needs_all, scratch);
  const Solid<Real>* solids =
      solids_for_measure(flip ? job.a : job.b, job.measure, needs_all, scratch);
  auto* packs = scratch.take<Solid<Lanes>>(groups(cells.cols(), width));
  for (int64_t j = 0; j < cells.cols(); j += width)
    packs[j / width] = load_solids([=](int k) { return solids + j + k; });

  const Matrix matrix{job.measure, flip, cells, row_solids, packs};
  constexpr int64_t cells_per_task = 65536;  // once cleared, they stay in the second-level cache
  const int64_t step = groups(cells_per_task, cells.cols());
  if (needs_all) {
    const auto measure_rows = [&](int64_t begin, int64_t end, int /*thread*/) {
      for (int64_t row = begin; row < end; ++row) measure_whole_row(matrix, row);
    };
    return detail::parallel_for(workspace, cells.rows(), step, measure_rows);
  }

  const auto columns =
      BoundsTree::over(solids, cells.cols(), cells.rows(), uses_height(job.measure), scratch);
  if (!cells.has_packed_rows()) detail::fill(cells, 0);  // interleaved rows clear best together
  detail::parallel_for(workspace, cells.rows(), step,
                       [&](int64_t begin, int64_t end, int /*thread*/) {
                         for (int64_t row = begin; row < end; row += step)
                           measure_near_pairs(matrix, columns, row, least(row + step, end));
                       });
}

inline int64_t measure_matrix_bytes(int64_t boxes) {
  // The rows' solids, and the columns' both as records and as packs.
  return 3 * solids_bytes(boxes) + BoundsTree::scratch_bytes(boxes);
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
  constexpr int64_t pairs_per_task = 8192;  // enough work to repay waking a thread
  detail::parallel_for(workspace, job.out.rows(), pairs_per_task, measure_rows);
}

}  // namespace
}  // namespace yawbox::kernels
