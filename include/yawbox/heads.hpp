#pragma once

// From a detector's raw tensors to final boxes in one call: score, threshold, keep the best
// `pre_max`, suppress, keep `post_max`. Only predictions that pass the threshold are decoded.
//
// Arithmetic is float32, and equal scores go to the lower source index. A prediction is dropped,
// and takes no place under a cap, if a class logit is NaN, its best logit is infinite, or another
// of its numbers is not finite or decodes to an invalid box.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "yawbox/anchors.hpp"
#include "yawbox/measure.hpp"
#include "yawbox/tensor.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

inline constexpr int max_head_classes = 128;
inline constexpr int max_anchors_per_cell = 64;

/// Which predictions become detections. The defaults are those of KITTI PointPillars.
struct Selection {
  /// One for all classes, or one for each. A score passes if it is at least the threshold.
  std::vector<float> score_thresholds = {0.1F};
  std::int64_t pre_max = 4096;
  NmsMode nms_mode = NmsMode::bev;
  float nms_threshold = 0.01F;
  bool nms_per_class = false;
  std::int64_t post_max = 500;
};

/// Where a head writes, best first. Each needs room for `post_max` rows.
template <template <class> class ViewOf>
struct BasicDetectionViews {
  ViewOf<float> boxes;  ///< 7 columns, then those of the velocity if the head has one
  ViewOf<float> scores;
  ViewOf<std::int32_t> labels;   ///< the class's channel, from 0
  ViewOf<std::int32_t> sources;  ///< the anchor's index, or the cell's
};
using DetectionViews = BasicDetectionViews<Borrowed>;

struct AnchorClass {
  std::array<double, 3> size{};
  double bottom_height = 0;
  /// For `assign_anchor_targets`; decoding does not use them.
  float matched_threshold = 0.6F;
  float unmatched_threshold = 0.45F;
};

/// The head of SECOND and PointPillars. An anchor's index is
/// ((row x columns + column) x classes + class) x rotations + rotation.
struct AnchorHead {
  AnchorGrid grid;
  std::vector<AnchorClass> classes;
  std::vector<double> rotations;
  float direction_offset = 0.78539F;
  Selection selection;
};

/// OpenPCDet's and NVIDIA's PointPillars for KITTI: Car, Pedestrian and Cyclist.
YAWBOX_API AnchorHead pointpillars_kitti();

/// All three have a row for each cell, which holds its anchors' numbers one anchor after another,
/// or all have a row for each anchor.
template <class TensorType>
struct BasicAnchorTensors {
  TensorType class_logits;      ///< one for each class
  TensorType residuals;         ///< seven; any more, such as a velocity, are passed on
  TensorType direction_logits;  ///< two; absent for a model that has none
};
using AnchorTensors = BasicAnchorTensors<Tensor>;

/// An anchor's score is the sigmoid of its best class's logit. Returns the number of detections.
YAWBOX_API std::int64_t decode_anchor_head(const AnchorHead& head, const AnchorTensors& tensors,
                                           const DetectionViews& out, Workspace& workspace);

enum class RotationOrder {
  sin_cos,  ///< mmdetection3d, Autoware and NVIDIA
  cos_sin,  ///< OpenPCDet
};

/// The head of CenterPoint. A cell's index is row x columns + column.
struct HeatmapHead {
  std::array<std::int32_t, 2> feature_map_size{};  ///< columns, rows
  std::array<float, 2> cell_size{};                ///< in metres: the voxel size times the stride
  std::array<float, 2> origin{};                   ///< the least x and y of the point cloud range
  RotationOrder rotation_order = RotationOrder::sin_cos;
  /// For older weights: exchange the first two sides, and take -yaw - pi/2.
  bool legacy_axes = false;
  /// Let each cell put forward its best class alone, and not every class.
  bool best_class_only = false;
  /// (x0, y0, z0, x1, y1, z1), ends included. A box centred outside is dropped.
  std::optional<std::array<float, 6>> centre_range;
  Selection selection;
};

/// Each has a row for each cell.
template <class TensorType>
struct BasicHeatmapTensors {
  TensorType class_logits;  ///< before the sigmoid
  TensorType offset;        ///< x and y, in cells
  TensorType z;             ///< of the centre
  TensorType log_sides;     ///< three
  TensorType rotation;      ///< two
  TensorType velocity;      ///< passed on; absent for a model that has none
};
using HeatmapTensors = BasicHeatmapTensors<Tensor>;

/// Returns the number of detections.
YAWBOX_API std::int64_t decode_heatmap_head(const HeatmapHead& head, const HeatmapTensors& tensors,
                                            const DetectionViews& out, Workspace& workspace);

}  // namespace yawbox
