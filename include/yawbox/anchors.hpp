#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

enum class AnchorSpacing {
  ends_aligned,  ///< the outermost anchors sit on the limits of the range (OpenPCDet)
  cell_centred,  ///< each sits in the middle of its cell (mmdetection3d)
};

struct AnchorGrid {
  std::array<double, 6> point_cloud_range{};       ///< x0, y0, z0, x1, y1, z1; z is unused
  std::array<std::int32_t, 2> feature_map_size{};  ///< columns (along x), rows (along y)
  AnchorSpacing spacing = AnchorSpacing::ends_aligned;
};

struct AnchorShapes {
  std::vector<std::array<double, 3>> sizes;
  std::vector<double> rotations;
  std::vector<double> bottom_heights;
};

/// The number of rows that `generate_anchors` writes.
YAWBOX_API std::int64_t anchor_count(const AnchorGrid& grid, const AnchorShapes& shapes);

/// Writes a box for each bottom height, grid row, grid column, size and rotation, the last of these
/// running fastest.
YAWBOX_API void generate_anchors(const AnchorGrid& grid, const AnchorShapes& shapes,
                                 View<float> anchors, Workspace& workspace);
YAWBOX_API void generate_anchors(const AnchorGrid& grid, const AnchorShapes& shapes,
                                 View<double> anchors, Workspace& workspace);

/// How a box gets a positive anchor when none reaches the threshold.
enum class ForceMatch {
  /// Each box takes its best anchor, or its next best where a better match has taken that.
  one_per_box,
  /// OpenPCDet's rule: every anchor that ties for a box's greatest IoU becomes positive, but for
  /// its own best box, which may be another. A box can be left with no positive.
  all_tied,
};

template <template <class> class ViewOf>
struct BasicAssignOptions {
  /// Match by `boxes_iou3d`, and not by `boxes_iou_nearest_bev`.
  bool match_height = false;
  ForceMatch force_match = ForceMatch::one_per_box;
  /// Each box's scene, from 0 to `batch_size` - 1. Give both or neither.
  OptionalView<const std::int32_t, ViewOf> gt_batch;
  std::optional<std::int32_t> batch_size;
};
using AssignOptions = BasicAssignOptions<View>;

/// Training targets for one set of A anchors. An anchor's own box is the one of greatest IoU, the
/// earliest on a tie. Its label is that box's (labels start at 1) from `matched_threshold` up, 0
/// for background below `unmatched_threshold`, and -1 between, to leave it out of the loss. Forced
/// matches override that.
///
/// A positive anchor's targets are `encode_box_residuals` and then the box's further columns; all
/// other rows are 0. Both results have A rows for each scene, one scene after another.
YAWBOX_API void assign_anchor_targets(View<const float> anchors, View<const float> gt_boxes,
                                      View<const std::int32_t> gt_labels, float matched_threshold,
                                      float unmatched_threshold, const AssignOptions& options,
                                      View<std::int32_t> cls_labels, View<float> box_reg_targets,
                                      Workspace& workspace);
YAWBOX_API void assign_anchor_targets(View<const double> anchors, View<const double> gt_boxes,
                                      View<const std::int32_t> gt_labels, double matched_threshold,
                                      double unmatched_threshold, const AssignOptions& options,
                                      View<std::int32_t> cls_labels, View<double> box_reg_targets,
                                      Workspace& workspace);

}  // namespace yawbox
