#pragma once

#include <cstdint>
#include <variant>

#include "yawbox/geometry/pair.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// Between the centres of two boxes, in metres.
enum class CentreDistance { bev, xyz };

enum class MatchMethod {
  /// The pairs with the greatest sum of values. For distances, and for GIoU with a negative gate, a
  /// pair is worth its margin to the gate.
  optimal,
  /// The best pair, then the best of the rest, and so on. Ties go to the lower row of `a`, and then
  /// to that of `b`.
  greedy,
};

struct MatchBoxesOptions {
  std::variant<Measure, CentreDistance> by = Measure::iou3d;
  /// A pair's measure must be above this, or its distance, such as `Measure::distance_bev`, below.
  /// It is from 0 to 1e9, and at most 1 for a ratio; for GIoU it may be as low as -1. A
  /// `CentreDistance` needs one above 0.
  double gate = 0;
  MatchMethod method = MatchMethod::optimal;
  /// Both or neither, with one for each box. Only boxes of equal label match.
  OptionalView<const std::int32_t> labels_a;
  OptionalView<const std::int32_t> labels_b;
};

/// Matches boxes one to one. Writes for each row of `a` its row of `b`, or -1, and returns the
/// number of pairs. An invalid box matches nothing. Time follows the boxes and the pairs that are
/// near enough to pass the gate. A reserved workspace keeps few of those pairs, and measures the
/// rest again when they are needed; any other keeps up to 8 million (64 MiB in float32), which is
/// quicker in a crowd.
YAWBOX_API std::int64_t match_boxes(View<const float> a, View<const float> b,
                                    const MatchBoxesOptions& options, View<std::int32_t> partners,
                                    Workspace& workspace);
YAWBOX_API std::int64_t match_boxes(View<const double> a, View<const double> b,
                                    const MatchBoxesOptions& options, View<std::int32_t> partners,
                                    Workspace& workspace);

}  // namespace yawbox
