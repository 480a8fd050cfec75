// From a detector's raw tensors to boxes.

#include "yawbox/eigen/detection.hpp"

#include "binding/def.hpp"

namespace yawbox::python {

/// (..., channels), of float32 or float16.
template <>
struct Convert<Tensor> {
  static Tensor from(nb::handle value, Call& call) {
    if (value.is_none()) return {};
    const nb::object array = support("as_array")(value);
    if (array.attr("dtype").equal(nb::str("float16"))) {
      return Convert<Stack<Half>>::from(array, call).view();
    }
    return Convert<Stack<float>>::from(array, call).view();
  }
  static nb::object to(const Tensor&) { return nb::none(); }
  static std::string annotation(Flow) { return "ArrayLike | None"; }
};

YAWBOX_OPTIONS(Selection, "Which predictions become detections.", score_thresholds, pre_max,
               nms_mode, nms_threshold, nms_per_class, post_max, class_nms_thresholds,
               class_pre_max, class_post_max);
YAWBOX_OPTIONS(AnchorGrid, "The range (x0, y0, z0, x1, y1, z1), and the size (columns, rows).",
               point_cloud_range, feature_map_size, spacing);
YAWBOX_OPTIONS(AnchorClass, "One size of anchor.", size, bottom_height, matched_threshold,
               unmatched_threshold);
YAWBOX_OPTIONS(AnchorHead, "The head of SECOND and PointPillars.", grid, classes, rotations,
               direction_offset, selection, angle_by_sincos, extra_columns, anchor_order,
               every_class, class_names);
YAWBOX_OPTIONS(AnchorTensors, "One frame's outputs, each of the shape (..., channels).",
               class_logits, residuals, direction_logits);
YAWBOX_OPTIONS(DistanceBand, "Score thresholds up to a distance.", max_distance, score_thresholds);
YAWBOX_OPTIONS(HeatmapHead, "The head of CenterPoint.", feature_map_size, cell_size, origin,
               rotation_order, legacy_axes, best_class_only, centre_range, selection,
               range_after_pre_max, extra_columns, iou_rectifiers, min_rotation_norms,
               distance_bands, class_names);
YAWBOX_OPTIONS(HeatmapTensors, "One frame's outputs, each of the shape (..., channels).",
               class_logits, offset, z, log_sides, rotation, velocity, iou);
YAWBOX_RECORD(Detections,
              "Best first, head after head. A source is an anchor's index, or a cell's.", boxes,
              scores, labels, sources);

/// A model's heads or their tensors, which are all of one kind.
template <class OfAnchors, class OfHeatmaps>
struct EitherKind {
  std::vector<OfAnchors> of_anchors;
  std::vector<OfHeatmaps> of_heatmaps;
};
using AnyModel = EitherKind<AnchorHead, HeatmapHead>;
using AnyTensors = EitherKind<AnchorTensors, HeatmapTensors>;

template <class A, class H>
struct Convert<EitherKind<A, H>> {
  static EitherKind<A, H> from(nb::handle value, Call& call) {
    const nb::object list = support("as_list")(value);
    if (support("is_of_anchors")(list).ptr() == Py_True) {
      return {Convert<std::vector<A>>::from(list, call), {}};
    }
    return {{}, Convert<std::vector<H>>::from(list, call)};
  }
  static std::string annotation(Flow flow) {
    return Convert<std::vector<A>>::annotation(flow) + " | " +
           Convert<std::vector<H>>::annotation(flow);
  }
};

void bind_heads() {
  def("decode_anchor_head(head, tensors)",
      "Scores, thresholds, decodes and suppresses in one call.\n\n"
      "The tensors are float32 or float16, with their channels last. For one of the shape "
      "(channels, height, width), pass numpy.moveaxis(tensor, -3, -1), which copies nothing.",
      [](const AnchorHead& head, const AnchorTensors& tensors, Workspace& workspace) {
        return decode_anchor_head(head, tensors, workspace);
      });
  def("decode_heatmap_head(head, tensors)", "As `decode_anchor_head`, for CenterPoint.",
      [](const HeatmapHead& head, const HeatmapTensors& tensors, Workspace& workspace) {
        return decode_heatmap_head(head, tensors, workspace);
      });
  def("decode_model(model, tensors)",
      "Decodes a list of heads, such as one of `presets`, given the tensors of each as "
      "`decode_anchor_head` takes them. Each head's labels follow those of the heads before it.",
      [](const AnyModel& model, const AnyTensors& tensors, Workspace& workspace) {
        if (model.of_anchors.empty()) {
          return decode_model(model.of_heatmaps, tensors.of_heatmaps, workspace);
        }
        return decode_model(model.of_anchors, tensors.of_anchors, workspace);
      });
  def("class_names(model)", "The name of each label.", [](const AnyModel& model) {
    return model.of_anchors.empty() ? class_names(model.of_heatmaps)
                                    : class_names(model.of_anchors);
  });
  def("pointpillars_kitti()", "The head of OpenPCDet's and NVIDIA's PointPillars for KITTI.",
      pointpillars_kitti);

#define YAWBOX_PRESET(name)                                                            \
  def("presets." #name "()", "The model's heads, as its own configuration sets them.", \
      presets::name)
  YAWBOX_PRESET(openpcdet_pointpillars_kitti);
  YAWBOX_PRESET(openpcdet_second_kitti);
  YAWBOX_PRESET(openpcdet_second_multihead_kitti);
  YAWBOX_PRESET(openpcdet_pointpillars_multihead_nuscenes);
  YAWBOX_PRESET(openpcdet_centerpoint_nuscenes);
  YAWBOX_PRESET(openpcdet_centerpoint_waymo);
  YAWBOX_PRESET(openpcdet_dsvt_pillar_waymo);
  YAWBOX_PRESET(mmdet3d_pointpillars_kitti);
  YAWBOX_PRESET(mmdet3d_second_kitti);
  YAWBOX_PRESET(mmdet3d_pointpillars_nuscenes);
  YAWBOX_PRESET(mmdet3d_centerpoint_nuscenes);
  YAWBOX_PRESET(mmdet3d_centerpoint_circle_nuscenes);
  YAWBOX_PRESET(original_centerpoint_nuscenes);
  YAWBOX_PRESET(nvidia_centerpoint_nuscenes);
  YAWBOX_PRESET(autoware_centerpoint);
}

}  // namespace yawbox::python
