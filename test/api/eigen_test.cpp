// The forms that take and return Eigen arrays.

#include <sstream>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/workloads.hpp"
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

TEST_CASE("The library's own types, and vectors, go into the forms that return arrays") {
  const std::vector<Box<float>> cars{{0, 0, 0, 4, 2, 1.5, 0}, {1, 0, 0.5, 4, 2, 1.5, 0}};
  const std::vector<Eigen::Vector3f> points{{0, 0, 0}, {2.5, 0, 0}, {9, 9, 9}};
  const std::vector<float> scores{0.5, 0.75};
  Scene scene(points, cars, std::vector<std::int32_t>{0, 0});
  Workspace workspace;

  CHECK(boxes_iou3d(cars, scene.boxes())(0, 1) == 1.0F / 3);
  CHECK(equal(boxes_iou_bev(cars[1], cars, workspace), Array2<float>{{0.6F, 1}}));
  CHECK(equal(nms3d(std::as_const(scene).boxes(), scores, 0.1F, {}, workspace), Indices{{1}}));
  CHECK(equal(count_points_in_boxes(points, cars), Indices{{1, 2}}));
  CHECK(equal(first_box_of_points(scene.positions(), cars, {}, workspace), Indices{{0, 1, -1}}));
  CHECK(sparse_points_in_boxes(points, cars).size() == 3);
  CHECK(box_corners(cars)(1, 0) == 3);
  CHECK_FALSE(scan_boxes(three_cars().row(2) * 1).values.empty());
  CHECK(equal(distances_to_point(cars, std::array<float, 2>{0, 4}), Scores{{3, 3}}));
  CHECK(equal(limit_period(scores, 0, 0.5), Array2<float>{{0}, {0.25}}));
  CHECK(fit_box(points, {}, workspace) == fit_box(scene.positions()));
  CHECK(observe_box(points, cars[0], {}, workspace).points == 3);

  const Boxes fitted = fit_boxes(points, std::vector<int>{1, 1, 0});
  CHECK(equal(fitted, Boxes{{9, 9, 9, 0, 0, 0, 0}, {1.25, 0, 0, 2.5, 0, 0, 0}}));
  CHECK(equal(fit_boxes(points, std::vector<std::size_t>{1, 1, 0}, {}, workspace), fitted));
  CHECK_THAT(error_of([&] {
               fit_boxes(points, std::vector<std::int64_t>{0, 0, 1LL << 32});
             }),
             has_text("4294967296 does not fit"));
}

TEST_CASE("Float and double meet in double") {
  // Rounded to float32, the box would move by 0.1 m and lose the point.
  const std::vector<Box<double>> box{{0, 5400000.1, 0, 1, 0.84, 1, 0}};
  CHECK(count_points_in_boxes(Points{{0, 5400000.5, 0}}, box)(0) == 1);
  STATIC_REQUIRE(std::is_same_v<decltype(boxes_iou3d(Boxes(), box)), Array2<double>>);
}

TEST_CASE("Indexed views go into the forms that return arrays") {
  const Points points{{0, 0, 0}, {2.5, 0, 0}, {9, 9, 9}, {0, 0.5, 0}};
  const Eigen::Matrix3Xf columns = points.transpose();
  const auto every_column = Eigen::seqN(0, 3);
  const Boxes cars = three_cars();
  const Indices of_odd{{1, 2, 0}};
  CHECK(equal(count_points_in_boxes(points(Eigen::seq(1, 3, 2), every_column), cars), of_odd));
  CHECK(equal(count_points_in_boxes(points(std::vector<int>{3, 1}, every_column), cars), of_odd));
  CHECK(equal(count_points_in_boxes(columns(every_column, Eigen::seq(1, 3, 2)).transpose(), cars),
              of_odd));
  CHECK(equal(count_points_in_boxes(points.topRows<3>(), cars.topRows<3>()), of_odd));
}

TEST_CASE("An array with a column for each point or box is refused") {
  const Eigen::MatrixXf cube = Eigen::MatrixXf::Random(3, max_plain_columns + 1);
  CHECK_THAT(error_of([&] { fit_box(cube); }), has_text(".transpose()"));
  CHECK_THAT(error_of([&] { convex_hull(cube); }), has_text(".transpose()"));
  CHECK_THAT(error_of([] { box_corners(Boxes::Ones(7, 100)); }), has_text("boxes is 7 x 100"));
  for (const int rows : {4, 5, 6, 18})
    CHECK_THAT(error_of([&] { fit_box(Points::Ones(rows, 100)); }), has_text(".transpose()"));
  CHECK_THAT(error_of([] { box_corners(Boxes::Ones(9, 100)); }), has_text(".transpose()"));
  CHECK(fit_box(cube.transpose()).value().dz <= 2);
  CHECK(fit_box(cube.leftCols(4)));
  CHECK(box_corners(Boxes::Ones(7, 9)).rows() == 7);
}

TEST_CASE("A view in a struct cannot be made from a temporary that owns its memory") {
  const auto check = [](auto member, auto number) {
    using Member = decltype(member);
    using Array = Array1<decltype(number)>;
    using Vector = std::vector<decltype(number)>;
    STATIC_REQUIRE(std::is_assignable_v<Member&, Array&>);
    STATIC_REQUIRE(std::is_assignable_v<Member&, Vector&>);
    STATIC_REQUIRE(std::is_assignable_v<Member&, decltype(std::declval<Array&>().head(1))>);
    STATIC_REQUIRE_FALSE(std::is_assignable_v<Member&, Array>);
    STATIC_REQUIRE_FALSE(std::is_assignable_v<Member&, const Array>);
    STATIC_REQUIRE_FALSE(std::is_assignable_v<Member&, Vector>);
    STATIC_REQUIRE_FALSE(std::is_assignable_v<Member&, std::optional<Vector>>);
    STATIC_REQUIRE_FALSE(std::is_convertible_v<Vector, Member>);
  };
  check(NmsOptions().labels, 0);
  check(NmsOptions().batch, 0);
  check(PointsOptions().pos_batch, 0);
  check(PointsOptions().box_batch, 0);
  check(AssignOptions().gt_batch, 0);
  check(BatchFitOptions().headings, 0.0);
  check(DetectionViews().scores, 0.0F);
  check(AnchorTensors().class_logits, 0.0F);
}

TEST_CASE("Half lengths come only through their own type") {
  const Points points{{1.5, 0, 0}, {3, 0, 0}};
  const Array1<std::uint8_t> first_only{{1, 0}};
  CHECK(equal(points_in_oriented_box(points, Box<float>{0, 0, 0, 4, 2, 2, 0}), first_only));
  CHECK(
      equal(points_in_oriented_box(points, HalfLengthBox<float>{0, 0, 0, 2, 1, 1, 0}), first_only));
}

TEST_CASE("Two boxes give a number, which is their matrix's entry") {
  const Table<float> boxes = unruly_boxes(60, 1);
  for (const Measure measure : all_measures) {
    const Array2<float> matrix = measure_boxes(boxes.view(), boxes.view(), measure);
    Array2<float> singly = matrix;
    for (int i = 0; i < matrix.size(); ++i) {
      singly(i) =
          measure_boxes(box_at(boxes.view(), i / 60), box_at(boxes.view(), i % 60), measure);
    }
    CHECK((singly == matrix || (singly.isNaN() && matrix.isNaN())).all());
  }
  const Box<double> a{0, 0, 0, 4, 2, 1.5, 0};
  const Box<double> b{1, 0, 0.5, 4, 2, 1.5, 0};
  CHECK(boxes_iou3d(a, b) == 1.0 / 3);
  CHECK(boxes_iou_bev(a, b) == 0.6);
  CHECK(boxes_iou_nearest_bev(a, b) == 0.6);
  CHECK((std::ostringstream() << b).str() == "(1, 0, 0.5, 4, 2, 1.5, 0)");
}

TEST_CASE("A frame's bad numbers never throw") {
  const Points points{{10, -0.9, 0}, {10, 0, 0.5}, {10, 0.9, 1}};
  const Box<float> box = fit_box(points).value();
  const Box<float> plain = complete_box(box).completed;
  for (const double bad : {double{NAN}, HUGE_VAL}) {
    CompletionOptions completion;
    completion.heading = bad;
    completion.ground = Plane::level(bad);
    CHECK(complete_box(box, completion).completed == plain);
    completion.ground = Plane{0, 0, 0, 0};
    CHECK(complete_box(box, completion).completed == plain);
    completion.sensor.y = bad;
    CHECK(complete_box(box, completion).completed == box);
    CHECK_FALSE(complete_box(box, completion).fits_prior);

    const Observation<float> seen = observe_box(points, box, {{bad, 0}, Plane::level(bad)});
    CHECK(seen.visibility == Visibility::unknown);
    CHECK((seen.body == box && std::isnan(seen.range) && std::isnan(seen.top)));

    CHECK(fit_box(points, {FitMethod::l_shape, bad, 0.1}) == box);
    CHECK_FALSE(fit_box(points, {FitMethod::given_heading, bad, {}}));
  }
}

}  // namespace yawbox::test
