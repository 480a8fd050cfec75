#pragma once

// Published models, with the settings of their own configurations. Each is named for its library,
// network and data set. The result is a plain value: change whatever your training changed.

#include "yawbox/heads.hpp"

namespace yawbox::presets {

/// kitti_models/pointpillar, which NVIDIA's PointPillars runs too.
YAWBOX_API AnchorModel openpcdet_pointpillars_kitti();
/// kitti_models/second
YAWBOX_API AnchorModel openpcdet_second_kitti();
/// kitti_models/second_multihead: three heads.
YAWBOX_API AnchorModel openpcdet_second_multihead_kitti();
/// nuscenes_models/cbgs_pp_multihead: six heads, with ten residuals and no direction logits.
YAWBOX_API AnchorModel openpcdet_pointpillars_multihead_nuscenes();
/// nuscenes_models/cbgs_voxel0075_res3d_centerpoint: six heads.
YAWBOX_API HeatmapModel openpcdet_centerpoint_nuscenes();
/// waymo_models/centerpoint
YAWBOX_API HeatmapModel openpcdet_centerpoint_waymo();
/// waymo_models/dsvt_pillar, which has the tensor `iou`.
YAWBOX_API HeatmapModel openpcdet_dsvt_pillar_waymo();

/// pointpillars_hv_secfpn for three classes, in mmdetection3d 1.x.
YAWBOX_API AnchorModel mmdet3d_pointpillars_kitti();
/// second_hv_secfpn for three classes.
YAWBOX_API AnchorModel mmdet3d_second_kitti();
/// pointpillars_hv_secfpn_sbn-all: ten classes on seven sizes of anchor, and nine residuals.
YAWBOX_API AnchorModel mmdet3d_pointpillars_nuscenes();
/// centerpoint_pillar02_second_secfpn: six heads.
YAWBOX_API HeatmapModel mmdet3d_centerpoint_nuscenes();
/// The same with circle NMS.
YAWBOX_API HeatmapModel mmdet3d_centerpoint_circle_nuscenes();

/// The authors' nusc_centerpoint_voxelnet_0075voxel_fix_bn_z: six heads.
YAWBOX_API HeatmapModel original_centerpoint_nuscenes();
/// CUDA-CenterPoint in Lidar_AI_Solution, which deploys that model.
YAWBOX_API HeatmapModel nvidia_centerpoint_nuscenes();
/// autoware_lidar_centerpoint's model `centerpoint`, up to and including its circle NMS. For a
/// model with `has_twist`, set `extra_columns` to 2.
YAWBOX_API HeatmapModel autoware_centerpoint();

}  // namespace yawbox::presets
