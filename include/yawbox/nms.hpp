#pragma once

#include <cstdint>
#include <optional>

#include "yawbox/geometry/pair.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

template <template <class> class ViewOf>
struct BasicNmsOptions {
  NmsMode mode = NmsMode::iou3d;
  /// torch-pointcloud's spelling of `NmsMode::bev`. It overrides the other IoU modes.
  bool rotated = false;
  /// One per box. Only boxes of equal label affect each other.
  OptionalView<const std::int32_t, ViewOf> labels;
  /// One scene id per box, in any order. Scenes never affect each other.
  OptionalView<const std::int32_t, ViewOf> batch;
  /// Look only at this many of each scene's best-scored valid boxes.
  std::optional<std::int64_t> pre_max_keep;
  /// Keep at most this many boxes of each scene, all labels together.
  std::optional<std::int64_t> max_keep;
};
using NmsOptions = BasicNmsOptions<View>;

/// Greedy non-maximum suppression. Visits each scene's boxes from the highest score down, equal
/// scores in input order, and keeps a box unless its overlap with a kept one is strictly greater
/// than `threshold` (at least 0). Invalid boxes and boxes scored NaN are dropped.
///
/// Writes the kept rows' indices to the front of `keep`, by increasing scene id and then in the
/// order visited, and returns their number. `keep` needs a slot per box; without `batch`,
/// `max_keep` or `pre_max_keep` slots are enough.
YAWBOX_API std::int64_t nms3d(View<const float> boxes, View<const float> scores, float threshold,
                              const NmsOptions& options, View<std::int32_t> keep,
                              Workspace& workspace);
YAWBOX_API std::int64_t nms3d(View<const double> boxes, View<const double> scores, double threshold,
                              const NmsOptions& options, View<std::int32_t> keep,
                              Workspace& workspace);

}  // namespace yawbox
