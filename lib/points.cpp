#include "yawbox/points.hpp"

#include <algorithm>

#include "arguments.hpp"
#include "fill.hpp"
#include "kernels/dispatch.hpp"
#include "scratch.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using kernels::PointInBox;
using std::int32_t;
using std::int64_t;
using std::uint8_t;

/// Checked points, boxes and scene ids.
template <class T>
class PointsAndBoxes {
 public:
  PointsAndBoxes(const Arguments& check, View<const T> points, View<const T> boxes,
                 const PointsOptions& options = {})
      : points_(points), boxes_(boxes) {
    check.points("points", points);
    check.boxes("boxes", boxes);
    check.together("pos_batch", options.pos_batch.has_value(), "box_batch",
                   options.box_batch.has_value());
    if (!options.pos_batch) return;
    point_scenes_ = check.list("pos_batch", *options.pos_batch, points.rows());
    box_scenes_ = check.list("box_batch", *options.box_batch, boxes.rows());
  }

  /// Calls `visit(pair)` for every point in every box.
  template <class Visit>
  void for_each_pair(Workspace& workspace, const Visit& visit, bool has_half_sides = false) const {
    const auto sink = [&](const PointInBox* pairs, int64_t count) {
      std::for_each(pairs, pairs + count, visit);
    };
    search(has_half_sides, sink, {}, workspace);
  }

  /// Adds to `counts`, which has a row for each thread.
  void count(View<int32_t> counts, Workspace& workspace) const {
    search(
        false, [](const PointInBox*, int64_t) {}, counts, workspace);
  }

 private:
  void search(bool has_half_sides, kernels::PointSink sink, View<int32_t> counts,
              Workspace& workspace) const {
    if (points_.rows() == 0 || boxes_.rows() == 0) return;
    kernels::kernels_for<T>(workspace).find_points(
        {points_, boxes_, point_scenes_, box_scenes_, has_half_sides, sink, counts}, workspace);
  }

  View<const T> points_;
  View<const T> boxes_;
  View<const int32_t> point_scenes_;
  View<const int32_t> box_scenes_;
};

template <class T>
void mark_all(View<const T> points, View<const T> boxes, View<uint8_t> mask, Workspace& workspace) {
  const Arguments check("points_in_boxes");
  const PointsAndBoxes<T> input(check, points, boxes);
  check.shape("mask", mask, points.rows(), boxes.rows());
  detail::fill(mask, 0);
  input.for_each_pair(workspace, [&](PointInBox pair) { mask.set(pair.point, pair.box, 1); });
}

template <class T>
void mark_one(View<const T> points, View<const T> box, View<uint8_t> mask, Workspace& workspace) {
  const Arguments check("points_in_oriented_box");
  const PointsAndBoxes<T> input(check, points, check.list("box", box, 7).transposed());
  mask = check.list("mask", mask, points.rows());
  detail::fill(mask, 0);
  input.for_each_pair(
      workspace, [&](PointInBox pair) { mask.set(pair.point, 1); },
      /*has_half_sides=*/true);
}

template <class T>
void count_points(View<const T> points, View<const T> boxes, const PointsOptions& options,
                  View<int32_t> counts, Workspace& workspace) {
  const Arguments check("count_points_in_boxes");
  const PointsAndBoxes<T> input(check, points, boxes, options);
  counts = check.list("counts", counts, boxes.rows());

  detail::Scratch scratch(workspace);
  const int64_t stride = boxes.rows() + 16;  // no two threads share a cache line
  const int64_t size = workspace.threads() * stride;
  auto* partial = scratch.take<int32_t>(size);
  std::fill_n(partial, size, 0);
  input.count({partial, workspace.threads(), stride}, workspace);
  for (int64_t box = 0; box < boxes.rows(); ++box) {
    int32_t total = 0;
    for (int64_t i = box; i < size; i += stride) total += partial[i];
    counts.set(box, total);
  }
}

template <class T>
void find_first(View<const T> points, View<const T> boxes, const PointsOptions& options,
                View<int32_t> first, Workspace& workspace) {
  const Arguments check("first_box_of_points");
  const PointsAndBoxes<T> input(check, points, boxes, options);
  first = check.list("first", first, points.rows());
  detail::fill(first, -1);
  input.for_each_pair(workspace, [&](PointInBox pair) {
    const int32_t known = first(pair.point);
    first.set(pair.point, known < 0 ? pair.box : std::min(known, pair.box));
  });
}

}  // namespace

void points_in_boxes(View<const float> points, View<const float> boxes, View<uint8_t> mask,
                     Workspace& workspace) {
  mark_all(points, boxes, mask, workspace);
}
void points_in_boxes(View<const double> points, View<const double> boxes, View<uint8_t> mask,
                     Workspace& workspace) {
  mark_all(points, boxes, mask, workspace);
}

void count_points_in_boxes(View<const float> points, View<const float> boxes,
                           const PointsOptions& options, View<int32_t> counts,
                           Workspace& workspace) {
  count_points(points, boxes, options, counts, workspace);
}
void count_points_in_boxes(View<const double> points, View<const double> boxes,
                           const PointsOptions& options, View<int32_t> counts,
                           Workspace& workspace) {
  count_points(points, boxes, options, counts, workspace);
}

void first_box_of_points(View<const float> points, View<const float> boxes,
                         const PointsOptions& options, View<int32_t> first, Workspace& workspace) {
  find_first(points, boxes, options, first, workspace);
}
void first_box_of_points(View<const double> points, View<const double> boxes,
                         const PointsOptions& options, View<int32_t> first, Workspace& workspace) {
  find_first(points, boxes, options, first, workspace);
}

void points_in_oriented_box(View<const float> points, View<const float> box, View<uint8_t> mask,
                            Workspace& workspace) {
  mark_one(points, box, mask, workspace);
}
void points_in_oriented_box(View<const double> points, View<const double> box, View<uint8_t> mask,
                            Workspace& workspace) {
  mark_one(points, box, mask, workspace);
}

}  // namespace yawbox
