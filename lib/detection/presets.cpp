#include "yawbox/presets.hpp"

#include <cmath>
#include <cstddef>

#include "yawbox/geometry/number.hpp"

namespace yawbox {

AnchorHead pointpillars_kitti() {
  AnchorHead head;
  head.grid = {{0, -39.68, -3, 69.12, 39.68, 1}, {216, 248}};
  head.classes = {{{3.9, 1.6, 1.56}, -1.78, 0.6F, 0.45F},
                  {{0.8, 0.6, 1.73}, -0.6, 0.5F, 0.35F},
                  {{1.76, 0.6, 1.73}, -0.6, 0.5F, 0.35F}};
  head.rotations = {0, 1.57};  // as trained: not pi/2
  head.anchor_order = AnchorOrder::cell_major;
  return head;
}

namespace presets {
namespace {

using Names = std::vector<std::string>;

std::vector<Names> nuscenes_tasks() {
  return {{"car"},     {"truck", "construction_vehicle"}, {"bus", "trailer"},
          {"barrier"}, {"motorcycle", "bicycle"},         {"pedestrian", "traffic_cone"}};
}

Selection rotated_nms(std::int64_t pre_max, float threshold, std::int64_t post_max) {
  Selection selection;
  selection.pre_max = pre_max;
  selection.nms_threshold = threshold;
  selection.post_max = post_max;
  return selection;
}

/// OpenPCDet's multi-head models share out the classes of `whole`, and apply its caps to each.
AnchorModel split_into_heads(const AnchorHead& whole, const std::vector<Names>& tasks) {
  AnchorModel model;
  auto next = whole.classes.begin();
  for (const Names& names : tasks) {
    AnchorHead& head = model.emplace_back(whole);
    const auto count = static_cast<std::int64_t>(names.size());
    head.classes.assign(next, next + count);
    next += count;
    head.class_names = names;
    head.anchor_order = AnchorOrder::type_major;
    head.every_class = head.selection.nms_per_class = true;
    head.selection.class_pre_max = {whole.selection.pre_max};
    head.selection.class_post_max = {whole.selection.post_max};
    head.selection.pre_max = no_cap;
    head.selection.post_max *= count;
  }
  return model;
}

/// A square map centred on the sensor, which keeps centres within `reach` and 10 m of height.
HeatmapHead square_map(std::int32_t cells, double cell_size, float reach) {
  HeatmapHead head;
  head.feature_map_size = {cells, cells};
  head.cell_size.fill(static_cast<float>(cell_size));
  head.origin.fill(static_cast<float>(-cells * cell_size / 2));
  head.centre_range = {-reach, -reach, -10, reach, reach, 10};
  head.range_after_pre_max = true;
  head.extra_columns = 0;
  return head;
}

HeatmapModel nuscenes_centerpoint(std::int32_t cells, double cell_size, std::int64_t pre_max) {
  HeatmapModel model;
  for (const Names& names : nuscenes_tasks()) {
    HeatmapHead& head = model.emplace_back(square_map(cells, cell_size, 61.2F));
    head.selection = rotated_nms(pre_max, 0.2F, 83);
    head.extra_columns = 2;
    head.class_names = names;
  }
  return model;
}

HeatmapHead waymo_centre_head(std::int32_t cells, double cell_size) {
  HeatmapHead head = square_map(cells, cell_size, 80);
  head.rotation_order = RotationOrder::cos_sin;
  head.selection = rotated_nms(500, 0.7F, 500);
  head.class_names = {"Vehicle", "Pedestrian", "Cyclist"};
  return head;
}

}  // namespace

AnchorModel openpcdet_pointpillars_kitti() {
  AnchorHead head = pointpillars_kitti();
  head.extra_columns = 0;
  head.class_names = {"Car", "Pedestrian", "Cyclist"};
  return {head};
}

AnchorModel openpcdet_second_kitti() {
  AnchorModel model = openpcdet_pointpillars_kitti();
  model[0].grid = {{0, -40, -3, 70.4, 40, 1}, {176, 200}};
  return model;
}

AnchorModel openpcdet_second_multihead_kitti() {
  AnchorHead whole = openpcdet_second_kitti()[0];
  for (AnchorClass& kind : whole.classes) kind.bottom_height = -1.6;
  whole.selection = rotated_nms(4096, 0.1F, 500);
  return split_into_heads(whole, {{"Car"}, {"Pedestrian"}, {"Cyclist"}});
}

AnchorModel openpcdet_pointpillars_multihead_nuscenes() {
  AnchorHead whole;
  whole.grid = {{-51.2, -51.2, -5, 51.2, 51.2, 3}, {128, 128}};
  whole.classes = {
      {{4.63, 1.97, 1.74}, -0.95, 0.6F, 0.45F},  {{6.93, 2.51, 2.84}, -0.6, 0.55F, 0.4F},
      {{6.37, 2.85, 3.19}, -0.225, 0.5F, 0.35F}, {{10.5, 2.94, 3.47}, -0.085, 0.55F, 0.4F},
      {{12.29, 2.9, 3.87}, 0.115, 0.5F, 0.35F},  {{0.5, 2.53, 0.98}, -1.33, 0.55F, 0.4F},
      {{2.11, 0.77, 1.47}, -1.085, 0.5F, 0.3F},  {{1.7, 0.6, 1.28}, -1.18, 0.5F, 0.35F},
      {{0.73, 0.67, 1.77}, -0.935, 0.6F, 0.4F},  {{0.41, 0.41, 1.07}, -1.285, 0.6F, 0.4F}};
  whole.rotations = {0, 1.57};
  whole.selection = rotated_nms(1000, 0.2F, 83);
  whole.angle_by_sincos = true;
  whole.extra_columns = 2;
  return split_into_heads(whole, nuscenes_tasks());
}

HeatmapModel openpcdet_centerpoint_nuscenes() {
  HeatmapModel model = nuscenes_centerpoint(180, 0.6, 500);
  for (HeatmapHead& head : model) head.rotation_order = RotationOrder::cos_sin;
  return model;
}

HeatmapModel openpcdet_centerpoint_waymo() {
  HeatmapHead head = waymo_centre_head(188, 0.8);
  head.centre_range = {-75.2F, -75.2F, -2, 75.2F, 75.2F, 4};
  return {head};
}

HeatmapModel openpcdet_dsvt_pillar_waymo() {
  HeatmapHead head = waymo_centre_head(468, 0.32);
  head.iou_rectifiers = {0.68F, 0.71F, 0.65F};
  head.selection.nms_per_class = true;
  head.selection.class_nms_thresholds = {0.75F, 0.6F, 0.55F};
  return {head};
}

AnchorModel mmdet3d_pointpillars_kitti() {
  AnchorHead head = openpcdet_pointpillars_kitti()[0];
  head.grid.spacing = AnchorSpacing::cell_centred;
  head.classes = {head.classes[1], head.classes[2], head.classes[0]};
  head.class_names = {"Pedestrian", "Cyclist", "Car"};
  head.direction_offset = static_cast<float>(-pi / 2);
  head.selection = rotated_nms(100, 0.01F, 50);
  head.every_class = head.selection.nms_per_class = true;
  return {head};
}

AnchorModel mmdet3d_second_kitti() {
  AnchorHead head = mmdet3d_pointpillars_kitti()[0];
  head.grid = openpcdet_second_kitti()[0].grid;
  for (const int small : {0, 1}) {
    head.classes[small].matched_threshold = 0.35F;
    head.classes[small].unmatched_threshold = 0.2F;
  }
  return {head};
}

AnchorModel mmdet3d_pointpillars_nuscenes() {
  AnchorHead head = mmdet3d_pointpillars_kitti()[0];
  head.grid = {{-49.6, -49.6, -5, 49.6, 49.6, 3}, {200, 200}, AnchorSpacing::cell_centred};
  head.classes = {{{4.60718145, 1.95017717, 1.72270761}, -1.80032795, 0.6F, 0.3F},
                  {{6.73778078, 2.4560939, 2.73004906}, -1.74440365, 0.6F, 0.3F},
                  {{12.01320693, 2.87427237, 3.81509561}, -1.68526504, 0.6F, 0.3F},
                  {{1.68452161, 0.60058911, 1.27192197}, -1.67339111, 0.6F, 0.3F},
                  {{0.7256437, 0.66344886, 1.75748069}, -1.61785072, 0.6F, 0.3F},
                  {{0.40359262, 0.39694519, 1.06232151}, -1.80984986, 0.6F, 0.3F},
                  {{0.48578221, 2.49008838, 0.98297065}, -1.763965, 0.6F, 0.3F}};
  head.class_names = {"car",     "truck",      "trailer",    "bus",          "construction_vehicle",
                      "bicycle", "motorcycle", "pedestrian", "traffic_cone", "barrier"};
  head.direction_offset = -0.7854F;
  head.extra_columns = 2;
  head.selection = rotated_nms(1000, 0.2F, 500);
  head.selection.score_thresholds = {0.05F};
  head.selection.nms_per_class = true;
  return {head};
}

HeatmapModel mmdet3d_centerpoint_nuscenes() { return nuscenes_centerpoint(128, 0.8, 500); }

HeatmapModel mmdet3d_centerpoint_circle_nuscenes() {
  HeatmapModel model = mmdet3d_centerpoint_nuscenes();
  const double squared_radii[] = {4, 12, 10, 1, 0.85, 0.175};  // its `min_radius`
  for (std::size_t task = 0; task < model.size(); ++task) {
    model[task].selection.nms_mode = NmsMode::circle;
    model[task].selection.nms_threshold = static_cast<float>(std::sqrt(squared_radii[task]));
  }
  return model;
}

HeatmapModel original_centerpoint_nuscenes() {
  HeatmapModel model = nuscenes_centerpoint(180, 0.6, 1000);
  for (HeatmapHead& head : model) {
    head.legacy_axes = head.best_class_only = true;
    head.range_after_pre_max = false;
  }
  return model;
}

HeatmapModel nvidia_centerpoint_nuscenes() { return original_centerpoint_nuscenes(); }

HeatmapModel autoware_centerpoint() {
  HeatmapHead head;
  head.feature_map_size = {480, 480};
  head.cell_size = {0.32F, 0.32F};
  head.origin = {-76.8F, -76.8F};
  head.extra_columns = 0;
  head.legacy_axes = head.best_class_only = true;
  head.class_names = {"CAR", "TRUCK", "BUS", "BICYCLE", "PEDESTRIAN"};
  head.min_rotation_norms = {0.3F, 0.3F, 0.3F, 0.3F, 0};
  head.distance_bands = {{50, {0.35F}}, {90, {0.35F}}, {121, {0.35F}}, {200, {0.35F}}};
  head.selection.score_thresholds = {0};  // the bands decide
  head.selection.nms_mode = NmsMode::circle;
  head.selection.nms_threshold = 0.5F;
  // Autoware has no caps. These bound the memory, and leave room for a thousand objects.
  head.selection.pre_max = 16384;
  head.selection.post_max = 4096;
  return {head};
}

}  // namespace presets
}  // namespace yawbox
