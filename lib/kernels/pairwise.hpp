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
  Real values[max_run];
  for (int64_t first = 0; first < cells.rows(); first += max_run) {
    const int64_t count = least(max_run, cells.rows() - first);
    against.measure(matrix.column_packs + first / width, groups(count, width), values);
    write_column(values, cells.middle_rows(first, count));
  }
}

/// Collects the near pairs of several rows, so that a row with one or two still fills its lanes.
class NearPairs {
 public:
  YAWBOX_INLINE NearPairs(const Matrix& matrix, const BoundsTree& columns)
      : matrix_(matrix), columns_(columns) {}

  YAWBOX_INLINE void add(int64_t row, BoundsTree::Found near) {
    for (int64_t i = 0; i < near.count; i += width) {
      store(rows_ + count_, LaneBits{} + static_cast<uint32_t>(row));
      store(positions_ + count_, load<LaneBits>(near.positions + i));
      count_ += least(width, near.count - i);
      if (count_ > batch_size - width) flush();
    }
  }

  /// Measures the pairs, and writes their cells.
  void flush() {
    pad_list(rows_, count_);
    pad_list(positions_, count_);
    const int64_t packs = groups(count_, width);
    Solid<Lanes> solids[2][batch_packs];
    for (int64_t i = 0; i < packs; ++i) {
      const int32_t* rows = rows_ + i * width;
      solids[0][i] = rows[0] == rows[width - 1] ? broadcast(matrix_.row_solids[rows[0]])
                                                : gather_solids(matrix_.row_solids, rows);
      solids[1][i] = gather_solids(columns_.solids(), positions_ + i * width);
    }
    Real values[batch_size];
    const int first = matrix_.is_flipped ? 1 : 0;
    measure_packs(matrix_.measure, {solids[first], 1}, {solids[1 - first], 1}, packs, values);
    const View<Real> cells = matrix_.cells;
    const int64_t count = count_;
    char* addresses[batch_size];  // first, for the reason given in index_lists.hpp
    for (int64_t i = 0; i < count; ++i)
      addresses[i] = cells.address(rows_[i], columns_.index_at(positions_[i]));
    for (int64_t i = 0; i < count; ++i) store(addresses[i], values[i]);
    count_ = 0;
  }

 private:
  const Matrix& matrix_;
  const BoundsTree& columns_;
  int64_t count_ = 0;
  int32_t rows_[batch_size + list_padding];
  int32_t positions_[batch_size + list_padding];
};

/// Packed rows are cleared here, so there should be few enough to stay in the cache.
inline void measure_near_pairs(const Matrix& matrix, const BoundsTree& columns, int64_t begin,
                               int64_t end, BoundsTree::Lists lists) {
  if (matrix.cells.has_packed_rows()) detail::fill(matrix.cells.middle_rows(begin, end - begin), 0);
  NearPairs pairs(matrix, columns);
  for (int64_t row = begin; row < end; ++row) {
    const auto near = columns.search(culling_bounds(broadcast(matrix.row_solids[row])), lists);
    // A gathered pair costs about twice as much as one in a whole row.
    if (2 * near.count > matrix.cells.cols()) {
      measure_whole_row(matrix, row);
    } else {
      pairs.add(row, near);
    }
  }
  pairs.flush();
}

inline void measure_matrix(const jobs::Measures<Real>& job, Workspace& workspace) {
  // Lanes run along the rows of `out`, unless those are too short or lie scattered in memory.
  const bool is_column_major = job.out.row_stride() == real_size && job.a.rows() >= block_size;
  const bool flip = is_column_major || (job.b.rows() < block_size && job.a.rows() > job.b.rows());
  const View<Real> cells = flip ? job.out.transposed() : job.out;
  Scratch scratch(workspace);
  const Solid<Real>* row_solids = solids_for_measure(flip ? job.b : job.a, job.measure, scratch);
  const Solid<Real>* solids = solids_for_measure(flip ? job.a : job.b, job.measure, scratch);
  auto* packs = scratch.take<Solid<Lanes>>(groups(cells.cols(), width));
  for (int64_t j = 0; j < cells.cols(); j += width)
    packs[j / width] = load_solids([=](int k) { return solids + j + k; });

  const Matrix matrix{job.measure, flip, cells, row_solids, packs};
  constexpr int64_t cells_per_task = 65536;  // once cleared, they stay in the second-level cache
  const int64_t step = groups(cells_per_task, cells.cols());
  if (is_giou(job.measure)) {  // which is not 0 for boxes apart
    const auto measure_rows = [&](int64_t begin, int64_t end, int /*thread*/) {
      for (int64_t row = begin; row < end; ++row) measure_whole_row(matrix, row);
    };
    return detail::parallel_for(workspace, cells.rows(), step, measure_rows);
  }

  const auto columns = BoundsTree::over(solids, cells.cols(), cells.rows(), scratch);
  auto* lists = scratch.take<BoundsTree::Lists>(workspace.threads());
  for (int thread = 0; thread < workspace.threads(); ++thread)
    lists[thread] = columns.take_lists(scratch);
  if (!cells.has_packed_rows()) detail::fill(cells, 0);  // interleaved rows clear best together
  detail::parallel_for(workspace, cells.rows(), step, [&](int64_t begin, int64_t end, int thread) {
    for (int64_t row = begin; row < end; row += step)
      measure_near_pairs(matrix, columns, row, least(row + step, end), lists[thread]);
  });
}

inline int64_t measure_matrix_bytes(int64_t boxes, int threads) {
  // The rows' solids, and the columns' both as records and as packs.
  return 3 * solids_bytes(boxes) + BoundsTree::scratch_bytes(boxes) +
         room_for<BoundsTree::Lists>(threads) + threads * BoundsTree::lists_bytes(boxes);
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
