#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "core/arguments.hpp"
#include "jobs/ids.hpp"
#include "jobs/rowwise.hpp"
#include "yawbox/anchors.hpp"
#include "yawbox/geometry/pair.hpp"

namespace yawbox::jobs {

/// Axis 0 is x, and 1 is y.
inline geometry::GridAxis grid_axis(const Arguments& check, const AnchorGrid& grid, int axis) {
  const double first = grid.point_cloud_range[axis];
  const double last = grid.point_cloud_range[3 + axis];
  const int32_t count = grid.feature_map_size[axis];
  const bool centred = grid.spacing == AnchorSpacing::cell_centred;
  check.require(last > first && std::isfinite(last - first), axis == 0 ? "x1 - x0" : "y1 - y0",
                "finite and above 0", last - first);
  check.require(count >= (centred ? 1 : 2), "feature_map_size",
                centred ? "at least 1" : "at least 2 on an ends-aligned grid", count);
  return {first, last, count, centred};
}

template <class T>
geometry::Box<T> anchor_shape(const Arguments& check, const std::array<double, 3>& size,
                              double bottom_height, double rotation) {
  for (const double side : size) check.not_negative("an anchor's side", side);
  check.finite("an anchor's bottom height", bottom_height);
  check.finite("an anchor's rotation", rotation);
  const auto round = [](double value) { return static_cast<T>(value); };
  return {0,
          0,
          round(bottom_height + size[2] / 2),
          round(size[0]),
          round(size[1]),
          round(size[2]),
          round(rotation)};
}

/// `per_cell` times the grid's cells.
inline int64_t total_anchors(const Arguments& check, const geometry::GridAxis& x,
                             const geometry::GridAxis& y, std::size_t per_cell) {
  const double total = static_cast<double>(x.count) * y.count * static_cast<double>(per_cell);
  check.require(total <= Arguments::max_rows, "the number of anchors", "at most 2e9", total);
  return static_cast<int64_t>(total);
}

inline int64_t total_anchors(const Arguments& check, const AnchorGrid& grid,
                             const AnchorShapes& shapes) {
  return total_anchors(
      check, grid_axis(check, grid, 0), grid_axis(check, grid, 1),
      shapes.bottom_heights.size() * shapes.sizes.size() * shapes.rotations.size());
}

/// Calls `run` with an `AnchorLayer` for each height, size and rotation.
template <class T, class Run>
void generate_anchors(const AnchorGrid& grid, const AnchorShapes& shapes, View<T> anchors,
                      const Run& run) {
  const Arguments check("generate_anchors");
  check.shape("anchors", anchors, total_anchors(check, grid, shapes), 7);
  const geometry::GridAxis x = grid_axis(check, grid, 0);
  const geometry::GridAxis y = grid_axis(check, grid, 1);
  const int64_t cells = int64_t{x.count} * y.count;
  const auto per_cell = static_cast<int64_t>(shapes.sizes.size() * shapes.rotations.size());
  const auto for_each_layer = [&](const auto& visit) {
    int64_t first = 0;
    for (const double height : shapes.bottom_heights) {
      int64_t row = first;
      for (const std::array<double, 3>& size : shapes.sizes) {
        for (const double rotation : shapes.rotations) {
          const View<T> layer(anchors.address(row++), cells, 7, per_cell * anchors.row_stride(),
                              anchors.col_stride());
          visit(AnchorLayer<T>{cells, x, y, anchor_shape<T>(check, size, height, rotation), layer});
        }
      }
      first += cells * per_cell;
    }
  };
  for_each_layer([](const AnchorLayer<T>&) {});  // a bad shape throws before anything is written
  for_each_layer(run);
}

template <class T>
struct Assign {
  View<const T> anchors, boxes;
  View<const int32_t> labels;
  View<const int32_t> scenes;  ///< empty for one scene
  int64_t scene_count;
  T matched, unmatched;
  Measure measure;
  ForceMatch force_match;
  View<int32_t> cls_labels;
  View<T> targets;

  YAWBOX_INLINE int32_t scene_of(int64_t box) const { return id_at(scenes, box); }

  /// The label of an anchor whose own box has this label and IoU, unless a match is forced.
  YAWBOX_INLINE int32_t label_for(int32_t box_label, T iou) const {
    if (iou < unmatched) return 0;
    return iou >= matched ? box_label : -1;
  }

  /// Writes a positive anchor's label and targets, at `row` of the results. An invalid anchor
  /// matches nothing, whatever the thresholds.
  YAWBOX_INLINE void write_positive(int64_t row, int64_t anchor, int64_t box) const {
    const geometry::Box<T> base = geometry::box_at(anchors, anchor);
    if (!geometry::is_valid(base)) return cls_labels.set(row, 0);
    cls_labels.set(row, labels(box));
    const geometry::Residuals<T> r = geometry::encode_residuals(geometry::box_at(boxes, box), base);
    const T columns[] = {r.x, r.y, r.z, r.dx, r.dy, r.dz, r.yaw};
    for (int col = 0; col < 7; ++col) targets.set(row, col, columns[col]);
    for (int64_t col = 7; col < targets.cols(); ++col) targets.set(row, col, boxes(box, col));
  }
};

template <class T>
Assign<T> assign_anchor_targets(View<const T> anchors, View<const T> gt_boxes,
                                View<const int32_t> gt_labels, T matched, T unmatched,
                                const AssignOptions& options, View<int32_t> cls_labels,
                                View<T> targets) {
  const Arguments check("assign_anchor_targets");
  check.boxes("anchors", anchors);
  check.boxes("gt_boxes", gt_boxes);
  check.finite("matched_threshold", matched);
  check.require(matched <= 1, "matched_threshold", "at most 1", matched);
  check.require(unmatched <= matched, "unmatched_threshold", "at most matched_threshold",
                unmatched);
  check.together("gt_batch", options.gt_batch.has_value(), "batch_size",
                 options.batch_size.has_value());
  const int64_t scene_count = options.batch_size.value_or(1);
  check.count("batch_size", scene_count);
  const int64_t rows = scene_count * anchors.rows();
  if (gt_boxes.rows() == 0) check.boxes("box_reg_targets", targets);
  check.shape("box_reg_targets", targets, rows,
              gt_boxes.rows() == 0 ? targets.cols() : gt_boxes.cols());
  return {anchors,
          gt_boxes,
          check.list("gt_labels", gt_labels, gt_boxes.rows()),
          check.list_or_empty("gt_batch", options.gt_batch, gt_boxes.rows()),
          scene_count,
          matched,
          unmatched,
          options.match_height ? Measure::iou3d : Measure::iou_nearest_bev,
          options.force_match,
          check.list("cls_labels", cls_labels, rows),
          targets};
}

}  // namespace yawbox::jobs
