// Compiled once for each tier, with that tier's flags, to define the table `YAWBOX_KERNELS`.

#include "core/parallel.hpp"
#include "kernels/anchor_overlaps.hpp"
#include "kernels/collision_matrix.hpp"
#include "kernels/faces.hpp"
#include "kernels/hull_candidates.hpp"
#include "kernels/kernels.hpp"
#include "kernels/move_points.hpp"
#include "kernels/nms.hpp"
#include "kernels/pairwise.hpp"
#include "kernels/paths.hpp"
#include "kernels/points.hpp"
#include "kernels/prisms.hpp"
#include "kernels/rowwise.hpp"
#include "kernels/sides.hpp"
#include "kernels/sparse_pairs.hpp"

#ifdef YAWBOX_DOUBLE
#include "kernels/rows_in_double.hpp"
#else
#include "kernels/compare_scans.hpp"
#include "kernels/heads.hpp"
#include "kernels/place_points.hpp"
#endif

namespace yawbox::kernels {
namespace {

template <class Job>
void compute_all_rows(const Job& shared_job, const Workspace& workspace) {
  constexpr int64_t rows_per_task = 16384;  // enough work to repay waking a thread
  detail::parallel_for(workspace, shared_job.rows, rows_per_task,
                       [&](int64_t begin, int64_t end, int /*thread*/) {
                         const Job job = shared_job;  // a copy, which the stores cannot alias
                         for (int64_t row = begin; row < end; row += width) compute_rows(job, row);
                       });
}

template <class... Jobs>
constexpr void set_row_kernels(RowKernels<Jobs...>& kernels) {
  kernels = {{compute_all_rows<Jobs>}...};
}

}  // namespace

// Built at compile time: no code of a tier may run before the processor has been checked.
constexpr Kernels<Real> YAWBOX_KERNELS = [] {
  Kernels<Real> table{};
  table.measure_matrix = measure_matrix;
  table.measure_aligned = measure_aligned;
  table.sparse_pairs = sparse_pairs;
  table.overlap_prisms = overlap_prisms;
  table.collision_matrix = collision_matrix;
  table.check_paths = check_paths;
  table.solids_for_nms = solids_for_nms;
  table.suppress = suppress;
  table.find_points = find_points;
  table.move_points = move_points;
  table.fitting.load_cluster = load_cluster;
  table.fitting.turned_bounds = turned_bounds<false>;
  table.fitting.hull_candidates = hull_candidates;
  table.fitting.score_headings = score_headings;
  table.fitting.list_sample = list_sample;
  table.fitting.trim_outlines = trim_outlines;
  table.fitting.sum_faces = sum_faces;
  table.fitting.least_squared_distance = least_squared_distance;
  table.fitting.turn_points = turned_bounds<true>;
  table.fitting.measure_band = measure_band;
  table.fitting.trim_values = trim_values;
  table.needs.measure_matrix = measure_matrix_bytes;
  table.needs.sparse_pairs = sparse_pairs_bytes;
  table.needs.overlap_prisms = overlap_prisms_bytes;
  table.needs.check_paths = check_paths_bytes;
  table.needs.solids = solids_bytes;
  table.needs.suppress = suppress_bytes;
  table.needs.find_points = find_points_bytes;
  table.needs.index_anchors = index_anchors_bytes;
  set_row_kernels(table.rowwise);
  table.index_anchors = index_anchors;
  table.overlap_anchors = overlap_anchors;
#ifdef YAWBOX_DOUBLE
  set_row_kernels(table.in_double);
#else
  table.list_units = list_units;
  table.admit_anchors = admit_units;
  table.admit_cells = admit_units;
  table.rescore = rescore;
  table.make_rays = make_rays;
  table.place_points = place_points;
  table.motion = &motion_kernels;
#endif
  return table;
}();

}  // namespace yawbox::kernels
