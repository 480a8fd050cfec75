#include "yawbox/overlap.hpp"

#include <algorithm>

#include "boxes/scratch.hpp"
#include "core/arguments.hpp"
#include "jobs/overlap.hpp"
#include "kernels/dispatch.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using kernels::kernels_for;

template <class T>
void all_pairs(const char* function, View<const T> a, View<const T> b, Measure measure, View<T> out,
               Workspace& workspace) {
  const jobs::Measures<T> job = jobs::all_pairs(function, a, b, measure, out);
  if (out.size() > 0) kernels_for<T>(workspace).measure_matrix(job, workspace);
}

template <class T>
void row_by_row(const char* function, View<const T> a, View<const T> b, Measure measure,
                View<T> out, Workspace& workspace) {
  kernels_for<T>(workspace).measure_aligned(jobs::row_by_row(function, a, b, measure, out),
                                            workspace);
}

template <class T>
void pairs_above(View<const T> a, View<const T> b, Measure measure, T threshold,
                 std::vector<BoxPair<T>>& out, Workspace& workspace) {
  const Arguments check("sparse_pairs");
  check.boxes("a", a);
  check.boxes("b", b);
  check.require(threshold >= 0, "threshold", "at least 0", threshold);
  out.clear();
  if (a.rows() == 0 || b.rows() == 0) return;
  const auto append = [&](const BoxPair<T>* pairs, std::int64_t count) {
    out.insert(out.end(), pairs, pairs + count);
  };
  kernels_for<T>(workspace).sparse_pairs(a, b, measure, threshold, append, workspace);
}

template <class T>
void overlap_corners(const jobs::PrismOverlap<T>& job, Workspace& workspace) {
  if (job.iou.size() > 0) kernels_for<T>(workspace).overlap_prisms(job, workspace);
}

}  // namespace

std::int64_t detail::overlap_bytes(const Limits& limits, int /*threads*/) {
  const kernels::ScratchNeeds& needs = kernels::scratch_needs();
  return std::max({needs.measure_matrix(limits.boxes), needs.sparse_pairs(limits.boxes),
                   needs.overlap_prisms(limits.boxes), matching_bytes(limits.boxes)});
}

void boxes_iou_bev(View<const float> a, View<const float> b, View<float> out,
                   Workspace& workspace) {
  all_pairs("boxes_iou_bev", a, b, Measure::iou_bev, out, workspace);
}
void boxes_iou_bev(View<const double> a, View<const double> b, View<double> out,
                   Workspace& workspace) {
  all_pairs("boxes_iou_bev", a, b, Measure::iou_bev, out, workspace);
}

void boxes_iou_bev_aligned(View<const float> a, View<const float> b, View<float> out,
                           Workspace& workspace) {
  row_by_row("boxes_iou_bev_aligned", a, b, Measure::iou_bev, out, workspace);
}
void boxes_iou_bev_aligned(View<const double> a, View<const double> b, View<double> out,
                           Workspace& workspace) {
  row_by_row("boxes_iou_bev_aligned", a, b, Measure::iou_bev, out, workspace);
}

void boxes_iou3d(View<const float> a, View<const float> b, View<float> out, Workspace& workspace) {
  all_pairs("boxes_iou3d", a, b, Measure::iou3d, out, workspace);
}
void boxes_iou3d(View<const double> a, View<const double> b, View<double> out,
                 Workspace& workspace) {
  all_pairs("boxes_iou3d", a, b, Measure::iou3d, out, workspace);
}

void boxes_iou3d_aligned(View<const float> a, View<const float> b, View<float> out,
                         Workspace& workspace) {
  row_by_row("boxes_iou3d_aligned", a, b, Measure::iou3d, out, workspace);
}
void boxes_iou3d_aligned(View<const double> a, View<const double> b, View<double> out,
                         Workspace& workspace) {
  row_by_row("boxes_iou3d_aligned", a, b, Measure::iou3d, out, workspace);
}

void boxes_iou_nearest_bev(View<const float> a, View<const float> b, View<float> out,
                           Workspace& workspace) {
  all_pairs("boxes_iou_nearest_bev", a, b, Measure::iou_nearest_bev, out, workspace);
}
void boxes_iou_nearest_bev(View<const double> a, View<const double> b, View<double> out,
                           Workspace& workspace) {
  all_pairs("boxes_iou_nearest_bev", a, b, Measure::iou_nearest_bev, out, workspace);
}

void measure_boxes(View<const float> a, View<const float> b, Measure measure, View<float> out,
                   Workspace& workspace) {
  all_pairs("measure_boxes", a, b, measure, out, workspace);
}
void measure_boxes(View<const double> a, View<const double> b, Measure measure, View<double> out,
                   Workspace& workspace) {
  all_pairs("measure_boxes", a, b, measure, out, workspace);
}

void measure_boxes_aligned(View<const float> a, View<const float> b, Measure measure,
                           View<float> out, Workspace& workspace) {
  row_by_row("measure_boxes_aligned", a, b, measure, out, workspace);
}
void measure_boxes_aligned(View<const double> a, View<const double> b, Measure measure,
                           View<double> out, Workspace& workspace) {
  row_by_row("measure_boxes_aligned", a, b, measure, out, workspace);
}

void sparse_pairs(View<const float> a, View<const float> b, Measure measure, float threshold,
                  std::vector<BoxPair<float>>& out, Workspace& workspace) {
  pairs_above(a, b, measure, threshold, out, workspace);
}
void sparse_pairs(View<const double> a, View<const double> b, Measure measure, double threshold,
                  std::vector<BoxPair<double>>& out, Workspace& workspace) {
  pairs_above(a, b, measure, threshold, out, workspace);
}

void box3d_overlap(View<const float> corners_a, View<const float> corners_b, View<float> volume,
                   View<float> iou, Workspace& workspace) {
  overlap_corners(jobs::box3d_overlap(corners_a, corners_b, volume, iou), workspace);
}
void box3d_overlap(View<const double> corners_a, View<const double> corners_b, View<double> volume,
                   View<double> iou, Workspace& workspace) {
  overlap_corners(jobs::box3d_overlap(corners_a, corners_b, volume, iou), workspace);
}

}  // namespace yawbox
