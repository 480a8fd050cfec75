#pragma once

#include <algorithm>

#include "yawbox/anchors.hpp"
#include "yawbox/angles.hpp"
#include "yawbox/codecs.hpp"
#include "yawbox/eigen/arrays.hpp"
#include "yawbox/heads.hpp"
#include "yawbox/presets.hpp"
#include "yawbox/projection.hpp"

namespace yawbox {

template <class T = float>
Array2<T> generate_anchors(const AnchorGrid& grid, const AnchorShapes& shapes,
                           OptionalWorkspace workspace = {}) {
  Array2<T> anchors(anchor_count(grid, shapes), 7);
  generate_anchors(grid, shapes, anchors, *workspace);
  return anchors;
}

template <class T>
struct AnchorTargets {
  Indices cls_labels;
  Array2<T> box_reg_targets;
};

template <class A, class G, class L = View<const std::int32_t>, class T = detail::ScalarOf<A, G>>
AnchorTargets<T> assign_anchor_targets(const A& anchors, const G& gt_boxes, const L& gt_labels,
                                       detail::ScalarOf<A, G> matched_threshold,
                                       detail::ScalarOf<A, G> unmatched_threshold,
                                       const AssignOptions& options = {},
                                       OptionalWorkspace workspace = {}) {
  const detail::Input<T> anchor_rows(anchors), box_rows(gt_boxes);
  const Eigen::Index rows = anchor_rows.rows() * std::max(options.batch_size.value_or(1), 0);
  AnchorTargets<T> out;
  out.cls_labels.resize(rows);
  out.box_reg_targets.resize(rows, std::max<Eigen::Index>(box_rows.cols(), 7));
  assign_anchor_targets(anchor_rows, box_rows, detail::IdsInput(gt_labels), matched_threshold,
                        unmatched_threshold, options, out.cls_labels, out.box_reg_targets,
                        *workspace);
  return out;
}

template <class B, class A, class T = detail::ScalarOf<B, A>>
Array2<T> encode_box_residuals(const B& boxes, const A& anchors, bool angle_by_sincos = false,
                               OptionalWorkspace workspace = {}) {
  const detail::Input<T> anchor_rows(anchors);
  Array2<T> encodings(anchor_rows.rows(), anchor_rows.cols() + (angle_by_sincos ? 1 : 0));
  encode_box_residuals(detail::Input<T>(boxes), anchor_rows, angle_by_sincos, encodings,
                       *workspace);
  return encodings;
}

template <class E, class A, class T = detail::ScalarOf<E, A>>
Array2<T> decode_box_residuals(const E& encodings, const A& anchors, bool angle_by_sincos = false,
                               OptionalWorkspace workspace = {}) {
  const detail::Input<T> anchor_rows(anchors);
  Array2<T> boxes(anchor_rows.rows(), anchor_rows.cols());
  decode_box_residuals(detail::Input<T>(encodings), anchor_rows, angle_by_sincos, boxes,
                       *workspace);
  return boxes;
}

template <class C = View<const std::int32_t>, class R, class M, class T = detail::ScalarOf<R, M>>
Array2<T> class_to_size(const C& classes, const R& residuals, const M& mean_sizes,
                        OptionalWorkspace workspace = {}) {
  const detail::IdsInput ids(classes);
  Array2<T> sizes(ids.size(), 3);
  class_to_size(ids, detail::Input<T>(residuals), detail::Input<T>(mean_sizes), sizes, *workspace);
  return sizes;
}

/// The result of an Eigen argument is of its kind: an array or a matrix.
template <class V, class T = detail::ScalarOf<V>>
auto limit_period(const V& values, detail::ScalarOf<V> offset = 0.5,
                  detail::ScalarOf<V> period = static_cast<T>(pi),
                  OptionalWorkspace workspace = {}) {
  if constexpr (detail::is_eigen<V>) {
    typename V::PlainObject out = values.derived();
    const View<T> in_place(out);
    limit_period(in_place, offset, period, in_place, *workspace);
    return out;
  } else {
    const detail::Input<T> input(values);
    Array2<T> out(input.rows(), input.cols());
    limit_period(input, offset, period, out, *workspace);
    return out;
  }
}

template <class T>
struct HeadingClasses {
  Indices classes;
  Array1<T> residuals;
};

template <class A, class T = detail::ScalarOf<A>>
HeadingClasses<T> angle_to_class(const A& angles, std::int32_t num_heading_bins,
                                 OptionalWorkspace workspace = {}) {
  const detail::Input<T> input(angles);
  HeadingClasses<T> out;
  out.classes.resize(input.size());
  out.residuals.resize(input.size());
  angle_to_class(input, num_heading_bins, out.classes, out.residuals, *workspace);
  return out;
}

template <class C = View<const std::int32_t>, class R, class T = detail::ScalarOf<R>>
Array1<T> class_to_angle(const C& classes, const R& residuals, std::int32_t num_heading_bins,
                         OptionalWorkspace workspace = {}) {
  const detail::IdsInput ids(classes);
  Array1<T> angles(ids.size());
  class_to_angle(ids, detail::Input<T>(residuals), num_heading_bins, angles, *workspace);
  return angles;
}

template <class Y, class T = detail::ScalarOf<Y>>
Indices direction_targets(const Y& yaws, detail::ScalarOf<Y> offset,
                          OptionalWorkspace workspace = {}) {
  const detail::Input<T> input(yaws);
  Indices targets(input.size());
  direction_targets(input, offset, targets, *workspace);
  return targets;
}

template <class B, class C, class S = View<const std::int32_t>, class T = detail::ScalarOf<B, C>>
Array1<std::uint8_t> projected_ignore_mask(const B& boxes, const C& calib, const S& image_shape,
                                           detail::ScalarOf<B, C> min_height = 25,
                                           OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Array1<std::uint8_t> mask(box_rows.rows());
  projected_ignore_mask(box_rows, detail::Input<T>(calib), detail::IdsInput(image_shape),
                        min_height, mask, *workspace);
  return mask;
}

/// Best first; for a model, head after head.
struct Detections {
  Boxes boxes;
  Scores scores;
  Indices labels;
  Indices sources;
};

namespace detail {

/// `decode` takes the views to write to, and returns the number of detections.
template <class Decode>
Detections collect_detections(Eigen::Index room, Eigen::Index cols, const Decode& decode) {
  Detections all{Boxes(room, cols), Scores(room), Indices(room), Indices(room)};
  const Eigen::Index count = decode(DetectionViews{all.boxes, all.scores, all.labels, all.sources});
  return {all.boxes.topRows(count), all.scores.head(count), all.labels.head(count),
          all.sources.head(count)};
}

inline Eigen::Index most_detections(const Selection& selection, const Tensor& logits) {
  return std::clamp<Eigen::Index>(selection.post_max, 0, logits.bytes().size());
}

inline Eigen::Index box_columns(const AnchorHead& head, const AnchorTensors& tensors) {
  const auto& [columns, rows] = head.grid.feature_map_size;
  const auto anchors = Eigen::Index{columns} * rows *
                       static_cast<Eigen::Index>(head.classes.size() * head.rotations.size());
  const Eigen::Index width = tensors.residuals.bytes().size() / std::max<Eigen::Index>(anchors, 1);
  return std::max<Eigen::Index>(head.angle_by_sincos ? width - 1 : width, 7);
}
inline Eigen::Index box_columns(const HeatmapHead& /*head*/, const HeatmapTensors& tensors) {
  return 7 + tensors.velocity.cols();
}

template <class Model, class Tensors>
Detections collect_model(const Model& model, EachHead<Tensors> tensors, Workspace& workspace) {
  const Eigen::Index room = sizes_of(model).max_detections;
  return collect_detections(
      room, tensors.size() == 0 ? 7 : box_columns(model[0], tensors[0]),
      [&](const DetectionViews& out) { return decode_model(model, tensors, out, workspace); });
}

}  // namespace detail

inline Detections decode_anchor_head(const AnchorHead& head, const AnchorTensors& tensors,
                                     OptionalWorkspace workspace = {}) {
  return detail::collect_detections(detail::most_detections(head.selection, tensors.class_logits),
                                    detail::box_columns(head, tensors),
                                    [&](const DetectionViews& out) {
                                      return decode_anchor_head(head, tensors, out, *workspace);
                                    });
}

inline Detections decode_heatmap_head(const HeatmapHead& head, const HeatmapTensors& tensors,
                                      OptionalWorkspace workspace = {}) {
  return detail::collect_detections(detail::most_detections(head.selection, tensors.class_logits),
                                    detail::box_columns(head, tensors),
                                    [&](const DetectionViews& out) {
                                      return decode_heatmap_head(head, tensors, out, *workspace);
                                    });
}

inline Detections decode_model(const AnchorModel& model, EachHead<AnchorTensors> tensors,
                               OptionalWorkspace workspace = {}) {
  return detail::collect_model(model, tensors, *workspace);
}

inline Detections decode_model(const HeatmapModel& model, EachHead<HeatmapTensors> tensors,
                               OptionalWorkspace workspace = {}) {
  return detail::collect_model(model, tensors, *workspace);
}

}  // namespace yawbox
