// Overlap, suppression, points in boxes, distances, collisions and poses.

#include "yawbox/eigen/boxes.hpp"
#include "binding/def.hpp"
#include "core/arguments.hpp"
#include "yawbox/eigen/collision.hpp"
#include "yawbox/points.hpp"
#include "yawbox/scene_pairs.hpp"

namespace yawbox::python {

YAWBOX_OPTIONS(NmsOptions, "", labels, batch, rotated, max_keep, mode, pre_max_keep);
YAWBOX_OPTIONS(FusionOptions, "", threshold, mode, sources, weights, labels, batch);
YAWBOX_BOTH(YAWBOX_RECORD, FusedBoxes,
            "Each cluster's box, its score, and the row of its best box.", boxes, scores,
            best_rows);
YAWBOX_OPTIONS(PointsOptions, "", pos_batch, box_batch);

constexpr const char* pairs_doc =
    "For each pair, its row of the first set, its row of the second, and its measure.";
YAWBOX_COLUMNS(BoxPair<float>, "BoxPairs", pairs_doc, a, b, value);
YAWBOX_COLUMNS(BoxPair<double>, "BoxPairs", pairs_doc, a, b, value);
YAWBOX_COLUMNS(PointInBox, "PointsInBoxes",
               "For each pair, the row of a point and of a box that holds it.", point, box);

// As in C++, but with the leading axes of the arguments.
template <class T>
struct MeasureGradients {
  Array<T> value, a, b;
};
YAWBOX_BOTH(YAWBOX_RECORD, MeasureGradients,
            "Each pair's measure, and its derivatives by the seven numbers of either box.", value,
            a, b);
template <class T>
struct PathChecks {
  Array<double> time;
  Array<std::int32_t> obstacle;
  Array<T> clearance;
};
YAWBOX_BOTH(YAWBOX_RECORD, PathChecks,
            "For each path: the time of its first contact, or infinity; the obstacle that it "
            "touches then, or -1, or -2 if the path is invalid; and the least 'distance_bev' at "
            "the samples to an obstacle that shares some height with it.",
            time, obstacle, clearance);

/// A pose that arrays are moved by.
struct Motion : Pose {};
template <>
struct Convert<Motion> : Convert<Pose> {
  static Motion from(nb::handle value, Call& call) {
    const Motion motion{Convert<Pose>::from(value, call)};
    widen_if_far(motion.translation(), call);
    return motion;
  }
};

namespace {

/// The shape of a result for all pairs of two arguments, or for their aligned rows.
Shape pairs_shape(const char* function, const Shape& a, const Shape& b, bool aligned) {
  if (aligned) {
    require_same_axes(function, a, b);
    if (a.size() != b.size() && std::max(a.size(), b.size()) > 1)
      throw Error::misuse(function, "aligned boxes must have the same leading axes");
    return a;
  }
  if (a.size() <= 1 && b.size() <= 1) return a + b;
  throw Error::misuse(function, "boxes of the shape (B, N, 7) need " + Error::mention("aligned"));
}

/// Raises each box by that share of its height.
template <class T>
Array<T> raised_boxes(const char* function, const Stack<T>& boxes, T share) {
  detail::Arguments(function).boxes("boxes", boxes);
  Array2<T> rows(boxes.rows(), boxes.cols());
  detail::pack(detail::bytes_in(boxes.view()), sizeof(T), reinterpret_cast<char*>(rows.data()));
  for (std::int64_t row = 0; row < boxes.rows(); ++row) rows(row, 2) += share * rows(row, 5);
  return with_lead(std::move(rows), boxes.lead);
}

template <class T>
void bind_overlap() {
  def("boxes_iou_bev(boxes_a, boxes_b, *, aligned=False)",
      "The exact IoU of the rotated footprints: (N, M), or with `aligned` row against row, for any "
      "leading axes.",
      [](const Stack<T>& a, const Stack<T>& b, bool aligned, Workspace& workspace) {
        Shape shape = pairs_shape("boxes_iou_bev", a.lead, b.lead, aligned);
        if (aligned)
          return shaped(boxes_iou_bev_aligned(a.view(), b.view(), workspace), std::move(shape));
        return shaped(boxes_iou_bev(a.view(), b.view(), workspace), std::move(shape));
      });
  def("boxes_iou3d(boxes_a, boxes_b, *, aligned=False)",
      "The exact 3D IoU: (N, M), or with `aligned` row against row, for any leading "
      "axes.",
      [](const Stack<T>& a, const Stack<T>& b, bool aligned, Workspace& workspace) {
        Shape shape = pairs_shape("boxes_iou3d", a.lead, b.lead, aligned);
        if (aligned)
          return shaped(boxes_iou3d_aligned(a.view(), b.view(), workspace), std::move(shape));
        return shaped(boxes_iou3d(a.view(), b.view(), workspace), std::move(shape));
      });
  def("boxes_iou_nearest_bev(boxes_a, boxes_b)",
      "The IoU of the footprints after turning each to its nearest quarter turn: (N, M).",
      [](const Rows<T>& a, const Rows<T>& b, Workspace& workspace) {
        return shaped(boxes_iou_nearest_bev(a.view(), b.view(), workspace), a.lead + b.lead);
      });
  def("measure_boxes(boxes_a, boxes_b, measure, *, aligned=False)",
      "IoU, GIoU, the common part, the share of A that lies in B, whether the boxes overlap at "
      "all, or their signed distance: (N, M), or with `aligned` row against row, for any leading "
      "axes.",
      [](const Stack<T>& a, const Stack<T>& b, Measure measure, bool aligned,
         Workspace& workspace) {
        const Shape shape = pairs_shape("measure_boxes", a.lead, b.lead, aligned);
        if (aligned) {
          return shaped(measure_boxes_aligned(a.view(), b.view(), measure, workspace), shape);
        }
        return shaped(measure_boxes(a.view(), b.view(), measure, workspace), shape);
      });
  def("broadcast measure_gradients(boxes_a, boxes_b, measure)",
      "An IoU, a GIoU or the distance of (..., 7) boxes, row against row, with its exact "
      "derivatives. They are always finite, and 0 for a pair with an invalid box.",
      [](const Stack<T>& a, const Stack<T>& b, Measure measure, Workspace& workspace) {
        auto found = measure_gradients(a.view(), b.view(), measure, workspace);
        return MeasureGradients<T>{shaped(std::move(found.value), a.lead),
                                   with_lead(std::move(found.a), a.lead),
                                   with_lead(std::move(found.b), a.lead)};
      });
  def("sparse_pairs(boxes_a, boxes_b, measure, threshold=0.0)",
      "The entries of `measure_boxes` above the threshold, in row order. Time and memory follow "
      "the near pairs, not N x M.",
      [](const Rows<T>& a, const Rows<T>& b, Measure measure, T threshold, Workspace& workspace) {
        return sparse_pairs(a.view(), b.view(), measure, threshold, workspace);
      });
  def("pairs_within_scenes(boxes_a, a_batch, boxes_b, b_batch, measure, threshold=0.0)",
      "`sparse_pairs` within each scene. The batches give each box's scene id, in any order.",
      [](const Rows<T>& a, Ids a_batch, const Rows<T>& b, Ids b_batch, Measure measure,
         T threshold) { return pairs_within_scenes(a, a_batch, b, b_batch, measure, threshold); });
  def("box_corners(boxes)",
      "The corners of (..., 7) boxes, as (..., 8, 3). The upper face comes first, clockwise from "
      "the front left. An invalid box gives NaN.",
      [](const Stack<T>& boxes, Workspace& workspace) {
        return shaped(box_corners(boxes.view(), workspace), boxes.lead + Shape{8, 3});
      });
  def("box3d_overlap(boxes1, boxes2)",
      "The common volume and the IoU, each (M, N), of upright boxes given by their corners "
      "in any order, (M, 8, 3) and (N, 8, 3). A tilted solid is an error.",
      [](const Matrices<T, Content::corners>& a, const Matrices<T, Content::corners>& b,
         Workspace& workspace) {
        auto [volume, iou] = box3d_overlap(a.view(), b.view(), workspace);
        return std::tuple(shaped(std::move(volume), a.lead + b.lead),
                          shaped(std::move(iou), a.lead + b.lead));
      });
  def("nms3d(boxes, scores, iou_threshold, **options)",
      "Greedy non-maximum suppression. Returns the kept rows, by scene and then best first.\n\n"
      "A box goes if its overlap with a kept one is above the threshold. `mode` says what is "
      "compared, and `rotated=True` means 'bev'; under 'circle' the threshold is a radius. Only "
      "boxes of equal `labels` and `batch` affect each other. Of each scene, the best "
      "`pre_max_keep` are looked at and at most `max_keep` kept.",
      [](const Rows<T>& boxes, View<const T> scores, T threshold, const NmsOptions& options,
         Workspace& workspace) {
        return nms3d(boxes.view(), scores, threshold, options, workspace);
      });
  def("fuse_boxes(boxes, scores, **options)",
      "Weighted box fusion of the concatenated boxes of several models.\n\n"
      "`sources` has each box's model, from 0, and `weights` a number for each model. Boxes of "
      "equal `labels` and `batch` that overlap by more than `threshold` become their mean. That "
      "scores the mean of the models' best scores, with 0 for a model that missed it.",
      [](const Rows<T>& boxes, View<const T> scores, const FusionOptions& options,
         Workspace& workspace) { return fuse_boxes(boxes.view(), scores, options, workspace); });
}

template <class T>
void bind_points_and_distances() {
  def("points_in_boxes(pos, boxes)",
      "The (N, K) mask of N points in K boxes, or (N,) for one box. The surface counts as inside.",
      [](const PointRows<T>& points, const Rows<T>& boxes, Workspace& workspace) {
        return shaped(points_in_boxes(points.view(), boxes.view(), workspace),
                      points.lead + boxes.lead);
      });
  def("sparse_points_in_boxes(pos, boxes)",
      "The entries that `points_in_boxes` would set, by point and then by box.",
      [](const PointRows<T>& points, const Rows<T>& boxes, Workspace& workspace) {
        std::vector<PointInBox> pairs;
        sparse_points_in_boxes(points, boxes, pairs, workspace);
        return pairs;
      });
  def("count_points_in_boxes(pos, boxes, **options)",
      "The number of points in each box. With scene ids, a box holds only its own scene's.",
      [](const PointRows<T>& points, const Rows<T>& boxes, const PointsOptions& options,
         Workspace& workspace) {
        return shaped(count_points_in_boxes(points.view(), boxes.view(), options, workspace),
                      boxes.lead);
      });
  def("first_box_of_points(pos, boxes, **options)",
      "For each point the lowest index of a box that holds it, or -1.",
      [](const PointRows<T>& points, const Rows<T>& boxes, const PointsOptions& options,
         Workspace& workspace) {
        return shaped(first_box_of_points(points.view(), boxes.view(), options, workspace),
                      points.lead);
      });
  def("points_in_oriented_box(pos, box)",
      "Takes HALF lengths, which is torch-pointcloud's contract, and masks the points inside.\n\n"
      "For an ordinary box, use `points_in_boxes`.",
      [](const PointRows<T>& points, const Box<T>& box, Workspace& workspace) {
        const HalfLengthBox<T> halves{box.x, box.y, box.z, box.dx, box.dy, box.dz, box.yaw};
        return shaped(points_in_oriented_box(points.view(), halves, workspace), points.lead);
      });

  def("distances_to_point(boxes, point)",
      "The distance in x and y from each footprint to a point. An invalid box gives NaN.",
      [](const Rows<T>& boxes, const Argument<T, Axes::table, Content::point>& point,
         Workspace& workspace) {
        return shaped(distances_to_point(boxes.view(), point.view(), workspace), boxes.lead);
      });
  def("distances_to_box(boxes, box)",
      "The distance from each footprint to that of one box: 0 where they touch or overlap.",
      [](const Rows<T>& boxes, const Box<T>& box, Workspace& workspace) {
        return shaped(distances_to_box(boxes.view(), box, workspace), boxes.lead);
      });
  def("distances_to_footprint(boxes, footprint)",
      "The distance from each footprint to the convex hull of some rows of (x, y).",
      [](const Rows<T>& boxes, const PointRows<T>& footprint, Workspace& workspace) {
        return shaped(distances_to_footprint(boxes.view(), footprint.view(), workspace),
                      boxes.lead);
      });
}

template <class T>
void bind_collisions() {
  def("time_to_collision(boxes_a, boxes_b, *, aligned=False)",
      "When tracks, or boxes of nine columns that end in (vx, vy), first overlap: (N, M), or with "
      "`aligned` (N,). It is 0 if they do now, infinity if they never will, and NaN if one is "
      "invalid.",
      [](const Rows<T, Content::moving_box>& a, const Rows<T, Content::moving_box>& b, bool aligned,
         Workspace& workspace) {
        if (aligned)
          return shaped(time_to_collision_aligned(a.view(), b.view(), workspace), a.lead);
        return shaped(time_to_collision(a.view(), b.view(), workspace), a.lead + b.lead);
      });
  def("check_paths(paths, obstacles, times, margin=0.0)",
      "Checks (K, T, 7) paths at and between T rising times. No contact is missed, and one is "
      "reported only where the gap is under 1 cm. `margin` moves the robot's sides outwards.\n\n"
      "`obstacles` are (N, 7) boxes that stand; or (N, 9) boxes or tracks, which move on from time "
      "0; or (N, T, 7) boxes, or a list of the tracks at each time. A row of zeros is absent. What "
      "is not finite never comes out as clear.",
      [](const Stack<T>& paths, const Stack<T, Content::moving_box>& obstacles,
         View<const double> times, double margin, Workspace& workspace) {
        const auto require_steps = [&](const std::string& name, const Shape& lead) {
          if (!lead.empty() && lead.back() == times.size()) return;
          throw Error("check_paths: " + name + " must each have a row for each of the " +
                      std::to_string(times.size()) + " times, but have " +
                      (lead.empty() ? "no axis for them" : std::to_string(lead.back())));
        };
        if (obstacles.lead.size() > 2) throw Error("check_paths: obstacles have too many axes");
        const PathOptions options{margin, obstacles.lead.size() == 2};
        require_steps("paths", paths.lead);
        if (options.predicted) require_steps("obstacles", obstacles.lead);
        auto found = check_paths(paths.view(), obstacles.view(), times, options, workspace);
        const Shape lead(paths.lead.begin(), paths.lead.end() - 1);
        return PathChecks<T>{shaped(std::move(found.time), lead),
                             shaped(std::move(found.obstacle), lead),
                             shaped(std::move(found.clearance), lead)};
      });
}

template <class T>
void bind_poses() {
  def("transform_points(points, pose)",
      "Moves (..., 3) points by a rigid 3 x 4 or 4 x 4 matrix. Further columns are copied. A shift "
      "of over 1 km gives float64.",
      [](const Stack<T, Content::point>& points, const Motion& pose, Workspace& workspace) {
        return with_lead(transform_points(points.view(), pose, workspace), points.lead);
      });
  def("transform_boxes(boxes, pose, further=None)",
      "Moves (..., 7) boxes, which stay upright, by a rigid 3 x 4 or 4 x 4 matrix. A shift of over "
      "1 km gives float64.\n\n"
      "With nine or more columns, `further` must say whether the two after the yaw are a "
      "'velocity', which turns with the box, or 'other'.",
      [](const Stack<T>& boxes, const Motion& pose, std::optional<FurtherColumns> further,
         Workspace& workspace) {
        return with_lead(transform_boxes(boxes.view(), pose, further, workspace), boxes.lead);
      });
  def("from_bottom_centred(boxes)",
      "Takes (..., 7) boxes whose z is that of the bottom face, as in mmdetection3d, to ours.",
      [](const Stack<T>& boxes) { return raised_boxes("from_bottom_centred", boxes, T{0.5}); });
  def("to_bottom_centred(boxes)", "Undoes `from_bottom_centred`.",
      [](const Stack<T>& boxes) { return raised_boxes("to_bottom_centred", boxes, T{-0.5}); });
  def("enlarge_boxes(boxes, margin, vertical=None)",
      "Moves each face outwards by the margin, or the top and bottom by `vertical`.",
      [](const Stack<T>& boxes, double margin, std::optional<double> vertical,
         Workspace& workspace) {
        const Margin both(margin, vertical.value_or(margin));
        return with_lead(enlarge_boxes(boxes.view(), both, workspace), boxes.lead);
      });
}

}  // namespace

void bind_boxes() {
  bind_overlap<float>();
  bind_overlap<double>();
  bind_points_and_distances<float>();
  bind_points_and_distances<double>();
  bind_collisions<float>();
  bind_collisions<double>();
  bind_poses<float>();
  bind_poses<double>();
  def("level_pose(x, y, z, yaw)",
      "The 4 x 4 matrix that turns about the vertical by `yaw`, and then shifts.", Pose::level);
}

}  // namespace yawbox::python
