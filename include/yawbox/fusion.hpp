#pragma once

#include <cstdint>

#include "yawbox/geometry/pair.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

inline constexpr int max_fusion_sources = 256;

struct FusionOptions {
  /// Boxes are of one object if they overlap by more than this, or for `circle` are within it.
  double threshold = 0.4;
  NmsMode mode = NmsMode::iou3d;
  /// One per box: the model or the pass that it came from, from 0. By default all are of one.
  OptionalView<const std::int32_t> sources;
  /// One for each source, above 0. By default they count alike, and are as many as the greatest
  /// source shows: so give weights if the last may have no box in a call.
  OptionalView<const double> weights;
  /// One per box. Only boxes of equal label, and of equal scene id, are fused.
  OptionalView<const std::int32_t> labels;
  OptionalView<const std::int32_t> batch;
};

/// Weighted box fusion. The boxes that `nms3d` would keep each take in those that they suppress.
/// Such a cluster becomes the mean of its boxes, weighted by score and source, after each is
/// described with the yaw nearest to that of the best. They vote on the front. Its score is the
/// weighted mean, over all sources, of each one's best score in it, or 0 for one that missed it.
///
/// Scores must be finite and at least 0, as probabilities are and logits are not. Invalid boxes,
/// rows of zeros and boxes scored NaN are dropped.
///
/// Writes each cluster's box, its score and the row of its best box to the front of the outputs, by
/// increasing scene id and then falling score, and returns their number. Each needs a row per box,
/// and `fused` must not share memory with `boxes`.
YAWBOX_API std::int64_t fuse_boxes(View<const float> boxes, View<const float> scores,
                                   const FusionOptions& options, View<float> fused,
                                   View<float> fused_scores, View<std::int32_t> best_rows,
                                   Workspace& workspace);
YAWBOX_API std::int64_t fuse_boxes(View<const double> boxes, View<const double> scores,
                                   const FusionOptions& options, View<double> fused,
                                   View<double> fused_scores, View<std::int32_t> best_rows,
                                   Workspace& workspace);

}  // namespace yawbox
