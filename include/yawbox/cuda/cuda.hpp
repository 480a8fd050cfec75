#pragma once

// The GPU back end. Each function takes the arguments of its namesake on the CPU, whose header
// describes it, and gives the same float32 bits. Callers need neither nvcc nor CUDA's headers.
//
// What the host can see to be wrong throws. What only the device can see stays in its row, as noted
// below. Counts stay on the device, in views of one element.

#include <cstdint>
#include <optional>

#include "yawbox/anchors.hpp"
#include "yawbox/cuda/device_array.hpp"
#include "yawbox/cuda/device_view.hpp"
#include "yawbox/cuda/workspace.hpp"
#include "yawbox/geometry/pair.hpp"
#include "yawbox/heads.hpp"
#include "yawbox/nms.hpp"
#include "yawbox/points.hpp"

namespace yawbox::cuda {

// These need no scratch.

YAWBOX_API void boxes_iou_bev(DeviceView<const float> a, DeviceView<const float> b,
                              DeviceView<float> out, const Workspace& workspace);
YAWBOX_API void boxes_iou_bev_aligned(DeviceView<const float> a, DeviceView<const float> b,
                                      DeviceView<float> out, const Workspace& workspace);
YAWBOX_API void boxes_iou3d(DeviceView<const float> a, DeviceView<const float> b,
                            DeviceView<float> out, const Workspace& workspace);
YAWBOX_API void boxes_iou3d_aligned(DeviceView<const float> a, DeviceView<const float> b,
                                    DeviceView<float> out, const Workspace& workspace);
YAWBOX_API void boxes_iou_nearest_bev(DeviceView<const float> a, DeviceView<const float> b,
                                      DeviceView<float> out, const Workspace& workspace);
YAWBOX_API void measure_boxes(DeviceView<const float> a, DeviceView<const float> b, Measure measure,
                              DeviceView<float> out, const Workspace& workspace);
YAWBOX_API void measure_boxes_aligned(DeviceView<const float> a, DeviceView<const float> b,
                                      Measure measure, DeviceView<float> out,
                                      const Workspace& workspace);
YAWBOX_API void measure_gradients(DeviceView<const float> a, DeviceView<const float> b,
                                  Measure measure, DeviceView<float> value, DeviceView<float> by_a,
                                  DeviceView<float> by_b, const Workspace& workspace);
YAWBOX_API void time_to_collision(DeviceView<const float> a, DeviceView<const float> b,
                                  DeviceView<float> out, const Workspace& workspace);
YAWBOX_API void time_to_collision_aligned(DeviceView<const float> a, DeviceView<const float> b,
                                          DeviceView<float> out, const Workspace& workspace);
/// A tilted box is not refused: the face of its first corner counts as its footprint.
YAWBOX_API void box3d_overlap(DeviceView<const float> corners_a, DeviceView<const float> corners_b,
                              DeviceView<float> volume, DeviceView<float> iou,
                              const Workspace& workspace);
YAWBOX_API void box_corners(DeviceView<const float> boxes, DeviceView<float> corners,
                            const Workspace& workspace);
YAWBOX_API void limit_period(DeviceView<const float> values, float offset, float period,
                             DeviceView<float> out, const Workspace& workspace);
YAWBOX_API void angle_to_class(DeviceView<const float> angles, std::int32_t num_heading_bins,
                               DeviceView<std::int32_t> classes, DeviceView<float> residuals,
                               const Workspace& workspace);
YAWBOX_API void class_to_angle(DeviceView<const std::int32_t> classes,
                               DeviceView<const float> residuals, std::int32_t num_heading_bins,
                               DeviceView<float> angles, const Workspace& workspace);
YAWBOX_API void direction_targets(DeviceView<const float> yaws, float offset,
                                  DeviceView<std::int32_t> targets, const Workspace& workspace);
YAWBOX_API void encode_box_residuals(DeviceView<const float> boxes, DeviceView<const float> anchors,
                                     bool angle_by_sincos, DeviceView<float> encodings,
                                     const Workspace& workspace);
YAWBOX_API void decode_box_residuals(DeviceView<const float> encodings,
                                     DeviceView<const float> anchors, bool angle_by_sincos,
                                     DeviceView<float> boxes, const Workspace& workspace);
/// A class out of range gives NaN.
YAWBOX_API void class_to_size(DeviceView<const std::int32_t> classes,
                              DeviceView<const float> residuals, DeviceView<const float> mean_sizes,
                              DeviceView<float> sizes, const Workspace& workspace);
YAWBOX_API void projected_ignore_mask(DeviceView<const float> boxes, DeviceView<const float> calib,
                                      DeviceView<const std::int32_t> image_shape, float min_height,
                                      DeviceView<std::uint8_t> mask, const Workspace& workspace);
YAWBOX_API void generate_anchors(const AnchorGrid& grid, const AnchorShapes& shapes,
                                 DeviceView<float> anchors, const Workspace& workspace);

// These need scratch: see `scratch_bytes`.

struct NmsOptions : BasicNmsOptions<DeviceView> {
  /// Use only this many rows, as an earlier kernel decided. It is limited to the rows that exist.
  std::optional<DeviceView<const std::int32_t>> count;
};

YAWBOX_API void nms3d(DeviceView<const float> boxes, DeviceView<const float> scores,
                      float threshold, const NmsOptions& options, DeviceView<std::int32_t> keep,
                      DeviceView<std::int32_t> kept_count, const Workspace& workspace);

using PointsOptions = BasicPointsOptions<DeviceView>;

// For at most 16,777,216 boxes.
YAWBOX_API void points_in_boxes(DeviceView<const float> points, DeviceView<const float> boxes,
                                DeviceView<std::uint8_t> mask, const Workspace& workspace);
YAWBOX_API void count_points_in_boxes(DeviceView<const float> points, DeviceView<const float> boxes,
                                      const PointsOptions& options, DeviceView<std::int32_t> counts,
                                      const Workspace& workspace);
YAWBOX_API void first_box_of_points(DeviceView<const float> points, DeviceView<const float> boxes,
                                    const PointsOptions& options, DeviceView<std::int32_t> first,
                                    const Workspace& workspace);

using AssignOptions = BasicAssignOptions<DeviceView>;

/// A box with a label below 1, or a scene id out of range, is passed over.
YAWBOX_API void assign_anchor_targets(
    DeviceView<const float> anchors, DeviceView<const float> gt_boxes,
    DeviceView<const std::int32_t> gt_labels, float matched_threshold, float unmatched_threshold,
    const AssignOptions& options, DeviceView<std::int32_t> cls_labels,
    DeviceView<float> box_reg_targets, const Workspace& workspace);

using AnchorTensors = BasicAnchorTensors<DeviceTensor>;
using HeatmapTensors = BasicHeatmapTensors<DeviceTensor>;
using DetectionViews = BasicDetectionViews<DeviceView>;

// A wrong `sigmoid_applied` is not noticed. `every_class` multiplies the scratch that `pre_max`
// needs by the classes.
YAWBOX_API void decode_anchor_head(const AnchorHead& head, const AnchorTensors& tensors,
                                   const DetectionViews& out, DeviceView<std::int32_t> count,
                                   const Workspace& workspace);
YAWBOX_API void decode_heatmap_head(const HeatmapHead& head, const HeatmapTensors& tensors,
                                    const DetectionViews& out, DeviceView<std::int32_t> count,
                                    const Workspace& workspace);
YAWBOX_API void decode_model(const AnchorModel& model, EachHead<AnchorTensors> tensors,
                             const DetectionViews& out, DeviceView<std::int32_t> count,
                             const Workspace& workspace);
YAWBOX_API void decode_model(const HeatmapModel& model, EachHead<HeatmapTensors> tensors,
                             const DetectionViews& out, DeviceView<std::int32_t> count,
                             const Workspace& workspace);

}  // namespace yawbox::cuda
