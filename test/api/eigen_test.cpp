// The forms that take and return Eigen arrays.

#include "support/catch.hpp"
#include "yawbox/yawbox.hpp"

namespace yawbox::test {
namespace {

/// The first two have an IoU of 0.6 from above and 1/3 in 3D. Two columns of velocity follow.
Boxes three_cars() {
  return Boxes{{0, 0, 0, 4, 2, 1.5, 0, 9, 9},
               {1, 0, 0.5, 4, 2, 1.5, 0, 9, 9},
               {20, 0, 0, 4, 2, 1.5, 1, 9, 9}};
}

template <class A, class B>
bool equal(const A& a, const B& b) {
  return a.rows() == b.rows() && a.cols() == b.cols() && (a == b).all();
}

}  // namespace

TEST_CASE("Any Eigen layout or expression gives the same IoU") {
  const Boxes cars = three_cars();
  const Array2<float> iou = boxes_iou_bev(cars, cars);
  CHECK(equal(iou, Array2<float>{{1, 0.6F, 0}, {0.6F, 1, 0}, {0, 0, 1}}));

  const Eigen::MatrixXf column_major = cars;
  const Eigen::MatrixXf box_per_column = cars.transpose();
  CHECK(equal(boxes_iou_bev(column_major, box_per_column.transpose()), iou));
  CHECK(equal(boxes_iou_bev(cars.leftCols<7>(), cars + 0.0F), iou));
  CHECK(equal(boxes_iou_bev(column_major.row(1), Eigen::Map<const Boxes>(cars.data(), 3, 9)),
              iou.row(1)));
  CHECK(boxes_iou_bev(cars.cast<double>(), cars.cast<double>())(0, 1) == 0.6);
  CHECK(boxes_iou_bev(Boxes(), cars).cols() == 3);

  Workspace workspace;
  Eigen::ArrayXXf wide = Eigen::ArrayXXf::Constant(5, 5, 7);
  boxes_iou_bev(cars, column_major, wide.block(1, 1, 3, 3), workspace);
  CHECK(equal(wide.block(1, 1, 3, 3), iou));
  CHECK((wide == 7).count() == 16);
}

TEST_CASE("Each overlap function has a form that returns arrays") {
  const Boxes cars = three_cars();
  CHECK(boxes_iou3d(cars, cars)(0, 1) == 1.0F / 3);
  CHECK(boxes_iou_nearest_bev(cars, cars)(0, 1) == 0.6F);
  CHECK(boxes_iou_bev_aligned(cars.topRows(2), cars.bottomRows(2))(0) == 0.6F);
  CHECK(boxes_iou3d_aligned(cars.topRows(2), cars.bottomRows(2))(0) == 1.0F / 3);
  CHECK(measure_boxes(cars, cars, Measure::intersection_area)(1, 0) == 6);
  CHECK(measure_boxes_aligned(cars, cars, Measure::intersection_volume)(2) == 12);
  CHECK(sparse_pairs(cars, cars, Measure::iou3d).size() == 5);
  CHECK(sparse_pairs(cars, cars, Measure::iou3d, 0.5).size() == 3);
  const auto [volume, iou] = box3d_overlap(box_corners(cars), box_corners(cars));
  CHECK(std::abs(volume(0, 1) - 6) < 1e-5);
  CHECK(std::abs(iou(0, 1) - 1.0 / 3) < 1e-6);
}

TEST_CASE("NMS, point queries and limit_period have forms that return arrays") {
  const Boxes cars = three_cars();
  const Scores scores{{0.5, 0.75, 0.25}};
  NmsOptions options;
  options.rotated = true;
  CHECK(equal(nms3d(cars, scores, 0.5, options), Indices{{1, 2}}));
  const Indices labels{{0, 1, 0}};
  options.labels = labels;
  CHECK(equal(nms3d(cars, scores.transpose(), 0.5, options), Indices{{1, 0, 2}}));

  const Points points{{0, 0, 0}, {2.5, 0, 0}, {9, 9, 9}};
  CHECK(equal(count_points_in_boxes(points, cars), Indices{{1, 2, 0}}));
  CHECK(equal(first_box_of_points(points, cars), Indices{{0, 1, -1}}));
  CHECK(points_in_boxes(points, cars).cast<int>().sum() == 3);
  CHECK(equal(points_in_oriented_box(points, box_at(cars, 0)), Array1<std::uint8_t>{{1, 0, 0}}));
  CHECK(equal(limit_period(cars.col(0), 0, 3), Scores{{0, 1, 2}}));
}

TEST_CASE("The codecs have forms that return arrays") {
  const Boxes cars = three_cars();
  const Array2<float> encodings = encode_box_residuals(cars, cars, true);
  CHECK(equal(encodings, Array2<float>::Zero(3, 10)));
  CHECK(decode_box_residuals(encodings, cars, true).isApprox(cars));
  const auto [classes, residuals] = angle_to_class(cars.col(6), 12);
  CHECK(equal(classes, Indices{{0, 0, 2}}));
  CHECK(class_to_angle(classes, residuals, 12).isApprox(cars.col(6)));
  CHECK(equal(direction_targets(cars.col(6), 0.5), Indices{{1, 1, 0}}));
  CHECK(equal(class_to_size(classes, cars.leftCols(3), cars.middleCols(3, 3)).col(0),
              Scores{{4, 5, 24}}));
  const Eigen::Matrix<float, 3, 4> calib{{50, -100, 0, 0}, {50, 0, -100, 0}, {1, 0, 0, 0}};
  CHECK(equal(projected_ignore_mask(cars, calib, Eigen::Vector2i(100, 200)),
              Array1<std::uint8_t>{{0, 0, 1}}));
}

TEST_CASE("Anchors and heads have forms that return arrays") {
  const AnchorGrid grid{{0, 0, 0, 20, 20, 0}, {2, 2}};
  const Boxes anchors = generate_anchors(grid, {{{4, 2, 1.5}}, {0}, {-0.75}});
  const auto [labels, targets] =
      assign_anchor_targets(anchors, three_cars().bottomRows(1), Indices{{2}}, 0.6F, 0.45F);
  CHECK(equal(labels, Indices{{0, 2, 0, 0}}));

  const Scores logits = labels.cast<float>() * 5 - 5;
  const Detections from_anchors =
      decode_anchor_head({grid, {{{4, 2, 1.5}, -0.75}}, {0}, 0, {}}, {logits, targets, {}});
  CHECK(equal(from_anchors.boxes, three_cars().bottomRows(1)));

  HeatmapHead head;
  head.feature_map_size = {2, 2};
  head.cell_size = {20, 20};
  const Array2<float> zeros = Array2<float>::Zero(4, 3);
  const Detections from_cells = decode_heatmap_head(
      head, {logits, zeros.leftCols(2), zeros.col(0), zeros, zeros.leftCols(2), {}});
  CHECK(equal(from_cells.boxes, Boxes{{20, 0, 0, 1, 1, 1, 0}}));
}

TEST_CASE("Clusters in Eigen arrays are fitted, observed and measured") {
  const Points points{{4, 0, 0}, {8, 0, 0}, {8, 2, 1}, {4, 2, 0}, {5, 1, 0}};
  CHECK(equal(convex_hull(points), Indices{{0, 1, 2, 3}}));
  const Box<float> box = fit_box(points.topRows(4), {FitMethod::min_area, {}, {}}).value();
  CHECK((box.x == 6 && box.y == 1 && box.dx == 4 && box.dy == 2 && box.yaw == 0));
  CHECK(observe_box(points, box).range == 4);
  CHECK_FALSE(fit_box(Points()));

  const Indices ids{{1, 1, -1, -1, 0}};
  const Boxes boxes = fit_boxes(points, ids);
  CHECK(equal(boxes, Boxes{{5, 1, 0, 0, 0, 0, 0}, {6, 0, 0, 4, 0, 0, 0}}));
  CHECK(observe_boxes(points, ids, boxes)[1].points == 2);
  CHECK(equal(distances_to_point(boxes, Eigen::Vector2f(5, 3)), Scores{{2, 3}}));
  CHECK(equal(distances_to_box(boxes, box), Scores{{0, 0}}));
  CHECK(equal(distances_to_footprint(boxes, Points{{1, -1}, {1, 1}, {0, 0}}), Scores{{4, 3}}));
}

}  // namespace yawbox::test
