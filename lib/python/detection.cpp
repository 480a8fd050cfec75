// Around a detector: angles, codecs, anchors and their targets, and from raw tensors to boxes.

#include "yawbox/eigen/detection.hpp"
#include "binding/def.hpp"
#include "yawbox/detail/strings.hpp"

namespace yawbox::python {

YAWBOX_OPTIONS(AssignOptions, "", match_height, gt_batch, batch_size, force_match);

template <class T>
struct ShapedTargets {
  Array<std::int32_t> cls_labels;
  Array<T> box_reg_targets;
};
constexpr const char* targets_doc = "A label and a row of regression targets for each anchor.";
YAWBOX_FIELDS(ShapedTargets<float>, "AnchorTargets", Kind::record, targets_doc, cls_labels,
              box_reg_targets);
YAWBOX_FIELDS(ShapedTargets<double>, "AnchorTargets", Kind::record, targets_doc, cls_labels,
              box_reg_targets);

/// (..., channels), of float32 or float16.
struct ShapedTensor {
  Tensor tensor;
  Shape lead;
};
template <>
struct Convert<ShapedTensor> {
  static ShapedTensor from(nb::handle value, Call& call) {
    if (value.is_none()) return {};
    const nb::object array = as_array(value, call);
    const auto read = [&](auto zero) {
      auto given = Convert<Stack<decltype(zero), Content::other>>::from(array, call);
      return ShapedTensor{given.view(), std::move(given.lead)};
    };
    return letter_in(array) == 'e' ? read(Half{}) : read(float{});
  }
  static nb::object to(const ShapedTensor&) { return nb::none(); }
  static std::string annotation(Flow) { return "ArrayLike | None"; }
};
using AnchorOutputs = BasicAnchorTensors<ShapedTensor>;
using HeatmapOutputs = BasicHeatmapTensors<ShapedTensor>;
constexpr const char* outputs_doc =
    "One frame's outputs, each of the shape (rows, columns, channels).";

YAWBOX_OPTIONS(Selection, "Which predictions become detections.", score_thresholds, pre_max,
               nms_mode, nms_threshold, nms_per_class, post_max, class_nms_thresholds,
               class_pre_max, class_post_max);
YAWBOX_OPTIONS(AnchorGrid, "The range (x0, y0, z0, x1, y1, z1), and the size (columns, rows).",
               point_cloud_range, feature_map_size, spacing);
YAWBOX_OPTIONS(AnchorClass, "One size of anchor.", size, bottom_height, matched_threshold,
               unmatched_threshold);
YAWBOX_OPTIONS(AnchorHead, "The head of SECOND and PointPillars.", grid, classes, rotations,
               direction_offset, selection, angle_by_sincos, extra_columns, anchor_order,
               every_class, class_names, sigmoid_applied);
YAWBOX_FIELDS(AnchorOutputs, "AnchorTensors", Kind::options, outputs_doc, class_logits, residuals,
              direction_logits);
YAWBOX_OPTIONS(DistanceBand, "Score thresholds up to a distance.", max_distance, score_thresholds);
YAWBOX_OPTIONS(HeatmapHead, "The head of CenterPoint.", feature_map_size, cell_size, origin,
               rotation_order, legacy_axes, best_class_only, centre_range, selection,
               range_after_pre_max, extra_columns, iou_rectifiers, min_rotation_norms,
               distance_bands, class_names, sigmoid_applied, exp_applied);
YAWBOX_FIELDS(HeatmapOutputs, "HeatmapTensors", Kind::options, outputs_doc, class_logits, offset, z,
              log_sides, rotation, velocity, iou);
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
using AnyTensors = EitherKind<AnchorOutputs, HeatmapOutputs>;

template <class A, class H>
struct Convert<EitherKind<A, H>> {
  static EitherKind<A, H> from(nb::handle value, Call& call) {
    const nb::object list = as_list(value, call);
    if (nb::len(list) > 0 && is_of_anchors(nb::object(list[0])))
      return {Convert<std::vector<A>>::from(list, call), {}};
    return {{}, Convert<std::vector<H>>::from(list, call)};
  }
  /// A dict must show that by a field that only they have.
  static bool is_of_anchors(nb::handle item) {
    if (!is_mapping(item)) return nb::isinstance(item, class_of<A>().type());
    const auto &own = class_of<A>().fields, &others = class_of<H>().fields;
    return std::any_of(own.begin(), own.end(), [&](std::string_view name) {
      return std::count(others.begin(), others.end(), name) == 0 &&
             PySequence_Contains(item.ptr(), Convert<std::string>::to(name).ptr()) == 1;
    });
  }
  static std::string annotation(Flow flow) {
    return Convert<std::vector<A>>::annotation(flow) + " | " +
           Convert<std::vector<H>>::annotation(flow);
  }
};

namespace {

/// The library sees only a row for each cell, so this is the last place that can tell a grid from
/// its transpose. `size` is (columns, rows).
Tensor on_grid(const ShapedTensor& given, const std::array<std::int32_t, 2>& size) {
  const auto has_axes = [&](auto first, auto last) {
    return std::search(given.lead.begin(), given.lead.end(), first, last) != given.lead.end();
  };
  if (has_axes(size.rbegin(), size.rend()) || !has_axes(size.begin(), size.end()))
    return given.tensor;
  throw Error(detail::concat("a tensor has the shape (", detail::join(given.lead),
                             ", C), but the grid has ", size[1], " rows (y) of ", size[0],
                             " columns (x): swap those axes"));
}

AnchorTensors tensors_for(const AnchorHead& head, const AnchorOutputs& o) {
  const auto on = [&](const ShapedTensor& x) { return on_grid(x, head.grid.feature_map_size); };
  return {on(o.class_logits), on(o.residuals), on(o.direction_logits)};
}

HeatmapTensors tensors_for(const HeatmapHead& head, const HeatmapOutputs& o) {
  const auto on = [&](const ShapedTensor& x) { return on_grid(x, head.feature_map_size); };
  return {on(o.class_logits), on(o.offset),   on(o.z),  on(o.log_sides),
          on(o.rotation),     on(o.velocity), on(o.iou)};
}

template <class Head, class Outputs>
Detections decode_heads(const std::vector<Head>& model, const std::vector<Outputs>& outputs,
                        Workspace& workspace) {
  std::vector<decltype(tensors_for(model[0], outputs[0]))> tensors(outputs.size());
  for (std::size_t k = 0; k < std::min(model.size(), outputs.size()); ++k)
    tensors[k] = tensors_for(model[k], outputs[k]);
  return decode_model(model, tensors, workspace);
}

template <class T>
void bind_angles() {
  def("limit_period(val, offset=0.5, period=pi)",
      "Wraps each value into [-offset x period, (1 - offset) x period).",
      [](const Numbers<T>& values, T offset, T period, Workspace& workspace) {
        return shaped(limit_period(values.view(), offset, period, workspace), values.lead);
      });
  def("angle_to_class(angle, num_heading_bins)",
      "Each angle's bin, of which bin k is centred on k x 2 pi / N, and its residual from there.",
      [](const Numbers<T>& angles, std::int32_t bins, Workspace& workspace) {
        auto [classes, residuals] = angle_to_class(angles.view(), bins, workspace);
        return std::tuple(shaped(std::move(classes), angles.lead),
                          shaped(std::move(residuals), angles.lead));
      });
  def("class_to_angle(heading_class, heading_residual, num_heading_bins)",
      "Undoes `angle_to_class`, without wrapping. One bin stands for no headings, and gives 0.",
      [](const Numbers<std::int32_t>& classes, const Numbers<T>& residuals, std::int32_t bins,
         Workspace& workspace) {
        require_same_axes("class_to_angle", classes.lead, residuals.lead);
        return shaped(class_to_angle(classes.view(), residuals.view(), bins, workspace),
                      classes.lead);
      });
  def("direction_targets(yaws, offset)",
      "An anchor head's direction class: floor(((yaw - offset) mod 2 pi) / pi).",
      [](const Numbers<T>& yaws, T offset, Workspace& workspace) {
        return shaped(direction_targets(yaws.view(), offset, workspace), yaws.lead);
      });
}

template <class T>
void bind_codecs() {
  def("broadcast encode_box_residuals(boxes, anchors, *, angle_by_sincos=False)",
      "Expresses (..., 7 + C) boxes relative to their anchors, as OpenPCDet's ResidualCoder does. "
      "With `angle_by_sincos` the yaw takes two columns.",
      [](const Stack<T>& boxes, const Stack<T>& anchors, bool sincos, Workspace& workspace) {
        return with_lead(encode_box_residuals(boxes.view(), anchors.view(), sincos, workspace),
                         anchors.lead);
      });
  def("broadcast decode_box_residuals(encodings, anchors, *, angle_by_sincos=False)",
      "Undoes `encode_box_residuals`.",
      [](const Stack<T>& encodings, const Stack<T>& anchors, bool sincos, Workspace& workspace) {
        return with_lead(decode_box_residuals(encodings.view(), anchors.view(), sincos, workspace),
                         anchors.lead);
      });
  def("class_to_size(size_class, size_residual, mean_sizes)",
      "The row of `mean_sizes` that each class names, plus its residuals.",
      [](const Numbers<std::int32_t>& classes, const Stack<T, Content::other>& residuals,
         const Rows<T, Content::other>& sizes, Workspace& workspace) {
        require_same_axes("class_to_size", classes.lead, residuals.lead);
        return with_lead(class_to_size(classes.view(), residuals.view(), sizes.view(), workspace),
                         classes.lead);
      });
  def("projected_ignore_mask(boxes, calib, image_shape, *, min_height=25.0)",
      "Marks the boxes that span fewer than `min_height` rows of a camera image, or lie behind it. "
      "`calib` is (3, 4) or (N, 3, 4), and `image_shape` is (height, width) or (N, 2).",
      [](const Rows<T>& boxes, const Matrices<T, Content::projection>& calib, Ids image_shape,
         T min_height, Workspace& workspace) {
        View<const T> matrix = calib;
        if (calib.lead.empty() && calib.cols() == 12) {
          matrix = {calib.address(0), 3, 4, 4 * calib.col_stride(), calib.col_stride()};
        }
        return shaped(
            projected_ignore_mask(boxes.view(), matrix, image_shape, min_height, workspace),
            boxes.lead);
      });
}

template <class T>
void bind_anchors() {
  def("generate_anchors(point_cloud_range, feature_map_size, anchor_sizes, anchor_rotations, "
      "anchor_bottom_heights, *, dtype=np.float32, spacing='ends_aligned')",
      "A grid of boxes of the shape (heights, rows, columns, sizes, rotations, 7). The range is "
      "(x0, y0, z0, x1, y1, z1), and the feature map's size (columns, rows).",
      [](const std::array<double, 6>& range, const std::array<std::int32_t, 2>& size,
         const std::vector<std::array<double, 3>>& sizes, const std::vector<double>& rotations,
         const std::vector<double>& heights, Precision<T>, AnchorSpacing spacing,
         Workspace& workspace) {
        const auto count = [](const auto& list) { return static_cast<std::int64_t>(list.size()); };
        return with_lead(
            generate_anchors<T>({range, size, spacing}, {sizes, rotations, heights}, workspace),
            {count(heights), size[1], size[0], count(sizes), count(rotations)});
      });
  def("assign_anchor_targets(anchors, gt_boxes, gt_labels, *, matched_threshold, "
      "unmatched_threshold, **options)",
      "Training targets: (A,) labels and (A, 7 + C) residuals, or with `gt_batch` and `batch_size` "
      "(B, A) and (B, A, 7 + C).\n\n"
      "An anchor gets the label of its best box (labels start at 1) from `matched_threshold` up, 0 "
      "below `unmatched_threshold`, and -1 between. `force_match='all_tied'` gives the targets of "
      "OpenPCDet and torch-pointcloud.",
      [](const Stack<T>& anchors, const Rows<T>& boxes, Ids labels, T matched, T unmatched,
         const AssignOptions& options, Workspace& workspace) {
        auto [classes, targets] = assign_anchor_targets(anchors.view(), boxes.view(), labels,
                                                        matched, unmatched, options, workspace);
        const Shape lead =
            (options.batch_size ? Shape{*options.batch_size} : Shape{}) + anchors.lead;
        return ShapedTargets<T>{shaped(std::move(classes), lead),
                                with_lead(std::move(targets), lead)};
      });
}

void bind_heads() {
  def("decode_anchor_head(head, tensors)",
      "Scores, thresholds, decodes and suppresses in one call.\n\n"
      "The tensors are float32 or float16, of the shape (rows, columns, channels). For one "
      "with its channels first, pass tensor.movedim(-3, -1), or numpy.moveaxis(array, -3, -1).",
      [](const AnchorHead& head, const AnchorOutputs& tensors, Workspace& workspace) {
        return decode_anchor_head(head, tensors_for(head, tensors), workspace);
      });
  def("decode_heatmap_head(head, tensors)", "As `decode_anchor_head`, for CenterPoint.",
      [](const HeatmapHead& head, const HeatmapOutputs& tensors, Workspace& workspace) {
        return decode_heatmap_head(head, tensors_for(head, tensors), workspace);
      });
  def("decode_model(model, tensors)",
      "Decodes a list of heads, such as one of `presets`, given the tensors of each as "
      "`decode_anchor_head` takes them. Each head's labels follow those of the heads before it.",
      [](const AnyModel& model, const AnyTensors& tensors, Workspace& workspace) {
        if (model.of_anchors.empty()) {
          return decode_heads(model.of_heatmaps, tensors.of_heatmaps, workspace);
        }
        return decode_heads(model.of_anchors, tensors.of_anchors, workspace);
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

}  // namespace

void bind_detection() {
  bind_angles<float>();
  bind_angles<double>();
  bind_codecs<float>();
  bind_codecs<double>();
  bind_anchors<float>();
  bind_anchors<double>();
  bind_heads();
}

}  // namespace yawbox::python
