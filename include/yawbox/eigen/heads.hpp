#pragma once

#include <algorithm>

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/heads.hpp"
#include "yawbox/models.hpp"
#include "yawbox/presets.hpp"

namespace yawbox {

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
