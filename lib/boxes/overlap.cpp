#include "yawbox/overlap.hpp"

#include <algorithm>

#include "core/arguments.hpp"
#include "jobs/overlap.hpp"
#include "kernels/dispatch.hpp"
#include "reserve.hpp"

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
  jobs::check_sparse(check, measure, threshold);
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

/// Compiled here, and not inline, so that the application's flags cannot change the bits.
template <class T>
T measure_one(const Box<T>& a, const Box<T>& b, Measure measure) {
  return geometry::measure_pair(measure, solid_for(measure, a), solid_for(measure, b));
}

}  // namespace

std::int64_t detail::overlap_bytes(const Limits& limits) {
  const kernels::ScratchNeeds& needs = kernels::scratch_needs();
  return std::max({needs.measure_matrix(limits.boxes), needs.sparse_pairs(limits.boxes),
                   needs.overlap_prisms(limits.boxes)});
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define YAWBOX_OVERLOADS(T)                                                                       \
  void boxes_iou_bev(View<const T> a, View<const T> b, View<T> out, Workspace& workspace) {       \
    all_pairs("boxes_iou_bev", a, b, Measure::iou_bev, out, workspace);                           \
  }                                                                                               \
                                                                                                  \
  void boxes_iou_bev_aligned(View<const T> a, View<const T> b, View<T> out,                       \
                             Workspace& workspace) {                                              \
    row_by_row("boxes_iou_bev_aligned", a, b, Measure::iou_bev, out, workspace);                  \
  }                                                                                               \
                                                                                                  \
  void boxes_iou3d(View<const T> a, View<const T> b, View<T> out, Workspace& workspace) {         \
    all_pairs("boxes_iou3d", a, b, Measure::iou3d, out, workspace);                               \
  }                                                                                               \
                                                                                                  \
  void boxes_iou3d_aligned(View<const T> a, View<const T> b, View<T> out, Workspace& workspace) { \
    row_by_row("boxes_iou3d_aligned", a, b, Measure::iou3d, out, workspace);                      \
  }                                                                                               \
                                                                                                  \
  void boxes_iou_nearest_bev(View<const T> a, View<const T> b, View<T> out,                       \
                             Workspace& workspace) {                                              \
    all_pairs("boxes_iou_nearest_bev", a, b, Measure::iou_nearest_bev, out, workspace);           \
  }                                                                                               \
                                                                                                  \
  void measure_boxes(View<const T> a, View<const T> b, Measure measure, View<T> out,              \
                     Workspace& workspace) {                                                      \
    all_pairs("measure_boxes", a, b, measure, out, workspace);                                    \
  }                                                                                               \
                                                                                                  \
  void measure_boxes_aligned(View<const T> a, View<const T> b, Measure measure, View<T> out,      \
                             Workspace& workspace) {                                              \
    row_by_row("measure_boxes_aligned", a, b, measure, out, workspace);                           \
  }                                                                                               \
                                                                                                  \
  void measure_gradients(View<const T> a, View<const T> b, Measure measure, View<T> value,        \
                         View<T> by_a, View<T> by_b, Workspace& workspace) {                      \
    kernels::run(jobs::measure_gradients(a, b, measure, value, by_a, by_b), workspace);           \
  }                                                                                               \
                                                                                                  \
  void sparse_pairs(View<const T> a, View<const T> b, Measure measure, T threshold,               \
                    std::vector<BoxPair<T>>& out, Workspace& workspace) {                         \
    pairs_above(a, b, measure, threshold, out, workspace);                                        \
  }                                                                                               \
                                                                                                  \
  void box3d_overlap(View<const T> corners_a, View<const T> corners_b, View<T> volume,            \
                     View<T> iou, Workspace& workspace) {                                         \
    overlap_corners(jobs::box3d_overlap(corners_a, corners_b, volume, iou), workspace);           \
  }                                                                                               \
                                                                                                  \
  T measure_boxes(const Box<T>& a, const Box<T>& b, Measure measure) {                            \
    return measure_one(a, b, measure);                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
