#pragma once

namespace yawbox {

/// What to compute for a pair of boxes A and B. The `bev` forms look at the footprints alone.
/// A pair with an invalid box gives 0, or -1 for GIoU.
enum class Measure {
  iou_bev,              ///< intersection over union, in [0, 1]
  iou3d,                ///< the same for volumes
  iou_nearest_bev,      ///< `iou_bev` after turning each box to its nearest quarter turn
  giou_bev,             ///< IoU less the share of the convex hull that is empty, in [-1, 1]
  giou3d,               ///< the same, with the hull extruded over the joint height span
  intersection_area,    ///< in square metres
  intersection_volume,  ///< in cubic metres
  coverage_bev,         ///< the share of A that lies in B, in [0, 1]
  coverage3d,           ///< the same for volumes
  overlaps_bev,         ///< 1 if the boxes do more than touch, else 0; computes no area
  overlaps3d,           ///< the same for volumes
};

/// What NMS compares with its threshold. The IoU modes give a flat box a thickness, a hundredth of
/// its longest side and at most 0.01, so that its duplicates remove each other.
enum class NmsMode {
  aabb,    ///< 3D IoU of the world-aligned bounding boxes
  bev,     ///< IoU of the rotated footprints
  iou3d,   ///< IoU of the rotated solids
  circle,  ///< the threshold is a radius in metres; centres at most that far apart in x, y conflict
};

}  // namespace yawbox
