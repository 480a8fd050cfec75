#include "yawbox/overlap.hpp"

#include <algorithm>
#include <cmath>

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

/// Whether corners 4 to 7 repeat a level face of corners 0 to 3, as in `box_corners`. It is a
/// quick proof that a solid is upright.
template <class T>
bool has_equal_faces(View<const T> corners, std::int64_t row) {
  for (int col = 0; col < 12; col += 3) {
    if (corners(row, col) != corners(row, col + 12) ||
        corners(row, col + 1) != corners(row, col + 13) ||
        corners(row, col + 2) != corners(row, 2) || corners(row, col + 14) != corners(row, 14)) {
      return false;
    }
  }
  return true;
}

/// Whether each corner is at the top or the bottom, with another straight below or above it. A
/// solid with a number that is not finite passes, as it overlaps nothing.
template <class T>
bool is_upright(View<const T> corners, std::int64_t row) {
  T x[8], y[8], z[8];
  T size = 0;
  for (int k = 0; k < 8; ++k) {
    x[k] = corners(row, 3 * k);
    y[k] = corners(row, 3 * k + 1);
    z[k] = corners(row, 3 * k + 2);
    const T way = std::abs(x[k] - x[0]) + std::abs(y[k] - y[0]) + std::abs(z[k] - z[0]);
    if (!std::isfinite(way)) return true;
    size = std::max(size, way);
  }
  constexpr T slack = 1e-4F;  // of the size: above the noise of float32 turns, far below any tilt
  const auto is_near = [=](T a, T b) {
    return std::abs(a - b) <= slack * size + geometry::rounding<T> * std::abs(a);
  };
  const T bottom = *std::min_element(z, z + 8);
  const T top = *std::max_element(z, z + 8);
  for (int k = 0; k < 8; ++k) {
    const bool is_high = top - z[k] < z[k] - bottom;
    if (!is_near(z[k], is_high ? top : bottom)) return false;
    const auto is_opposite = [&](int other) {
      return is_near(x[k], x[other]) && is_near(y[k], y[other]) &&
             is_near(z[other], is_high ? bottom : top);
    };
    int other = 0;
    while (other < 8 && !is_opposite(other)) ++other;
    if (other == 8) return false;
  }
  return true;
}

template <class T>
void overlap_corners(const jobs::PrismOverlap<T>& job, Workspace& workspace) {
  for (const auto& [name, corners] : {std::pair("first", job.a), {"second", job.b}}) {
    for (std::int64_t row = 0; row < corners.rows(); ++row) {
      if (has_equal_faces(corners, row) || is_upright(corners, row)) continue;
      Arguments("box3d_overlap")
          .fail("solid ", row, " of the ", name,
                " set is not upright; give corners in a level frame with z up, or drop the boxes' "
                "roll and pitch");
    }
  }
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
