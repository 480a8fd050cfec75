// Compiled once for each tier, with that tier's flags, to define the table `YAWBOX_KERNELS`.

#include "kernels/elementwise.hpp"
#include "kernels/faces.hpp"
#include "kernels/hull_candidates.hpp"
#include "kernels/kernels.hpp"
#include "kernels/nms.hpp"
#include "kernels/pairwise.hpp"
#include "kernels/points.hpp"
#include "kernels/prisms.hpp"
#include "kernels/sparse_pairs.hpp"

namespace yawbox::kernels {

// Built at compile time: no code of a tier may run before the processor has been checked.
constexpr Kernels<Real> YAWBOX_KERNELS = [] {
  Kernels<Real> table{};
  table.measure_matrix = measure_matrix;
  table.measure_aligned = measure_aligned;
  table.sparse_pairs = sparse_pairs;
  table.overlap_prisms = overlap_prisms;
  table.solids_for_nms = solids_for_nms;
  table.suppress = suppress;
  table.find_points = find_points;
  table.fitting.load_cluster = load_cluster;
  table.fitting.turned_bounds = turned_bounds;
  table.fitting.hull_candidates = hull_candidates;
  table.fitting.score_headings = score_headings;
  table.fitting.trim_outlines = trim_outlines;
  table.fitting.sum_faces = sum_faces;
  table.box_corners = box_corners;
  table.limit_periods = limit_periods;
  return table;
}();

}  // namespace yawbox::kernels
