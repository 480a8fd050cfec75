#pragma once

#include <algorithm>

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/heads.hpp"

namespace yawbox {

/// Best first.
struct Detections {
  Boxes boxes;
  Scores scores;
  Indices labels;
  Indices sources;
};

namespace detail {

/// `decode` takes the views to write to, and returns the number of detections.
template <class Decode>
Detections collect_detections(const Selection& selection, const Tensor& logits, Eigen::Index cols,
                              const Decode& decode) {
  const Eigen::Index room = std::clamp<Eigen::Index>(selection.post_max, 0, logits.bytes().size());
  Detections all{Boxes(room, cols), Scores(room), Indices(room), Indices(room)};
  const Eigen::Index count = decode(DetectionViews{all.boxes, all.scores, all.labels, all.sources});
  return {all.boxes.topRows(count), all.scores.head(count), all.labels.head(count),
          all.sources.head(count)};
}

}  // namespace detail

inline Detections decode_anchor_head(const AnchorHead& head, const AnchorTensors& tensors,
                                     OptionalWorkspace workspace = {}) {
  const auto& [columns, rows] = head.grid.feature_map_size;
  const auto anchors = Eigen::Index{columns} * rows *
                       static_cast<Eigen::Index>(head.classes.size() * head.rotations.size());
  const Eigen::Index cols = tensors.residuals.bytes().size() / std::max<Eigen::Index>(anchors, 1);
  return detail::collect_detections(head.selection, tensors.class_logits, cols,
                                    [&](const DetectionViews& out) {
                                      return decode_anchor_head(head, tensors, out, *workspace);
                                    });
}

inline Detections decode_heatmap_head(const HeatmapHead& head, const HeatmapTensors& tensors,
                                      OptionalWorkspace workspace = {}) {
  return detail::collect_detections(head.selection, tensors.class_logits,
                                    7 + tensors.velocity.cols(), [&](const DetectionViews& out) {
                                      return decode_heatmap_head(head, tensors, out, *workspace);
                                    });
}

}  // namespace yawbox
