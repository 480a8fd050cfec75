#include <Eigen/Geometry>

#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/workloads.hpp"
#include "yawbox/eigen/boxes.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox::test {
namespace {

constexpr FurtherColumns velocity = FurtherColumns::velocity;

template <class A, class B>
double distance(const A& a, const B& b) {
  REQUIRE((a.rows() == b.rows() && a.cols() == b.cols()));
  return (a - b).abs().template maxCoeff<Eigen::PropagateNaN>();
}

Array2<double> in_double(const Table<float>& table) {
  return as_array(table.view()).cast<double>();
}

Pose random_level_pose(Random& random) {
  const double x = random.uniform(-5e5, 5e5);
  const double y = random.uniform(-5e6, 5e6);
  return Pose::level(x, y, 30, random.uniform(-7, 7));
}

Scene small_scene() {
  Scene scene(Points{{1, 2, 3}}, Boxes{{1, 2, 3, 4, 2, 1, 0.5, 6, 8}}, Indices{{0}});
  scene.set_point_column("normal", Points{{0.6F, 0.8F, 0}});
  scene.set_point_column("intensity", Scores{{0.25}});
  scene.set_box_column("velocity", Array2<double>{{6, 8, 1}});
  return scene;
}

void check_scene(const Scene& scene, const Boxes& box, const Points& normal,
                 double vertical_speed) {
  CHECK(distance(as_array(scene.boxes()), box) < 1e-6);
  CHECK(distance(as_array(scene.positions()), box.leftCols(3)) < 1e-6);
  CHECK(distance(as_array(scene.point_column<float>("normal")), normal) < 1e-6);
  CHECK(distance(as_array(scene.box_column<double>("velocity")),
                 Array2<double>{{box(7), box(8), vertical_speed}}) < 1e-12);
  CHECK(scene.point_column<float>("intensity")(0) == 0.25);
}

}  // namespace

TEST_CASE("A pose moves points, boxes and their velocity") {
  const Pose pose = Pose::level(10, 20, 1, pi / 2);
  CHECK(distance(transform_points(Points{{1, 0, 0, 0.5}}, pose), Points{{10, 21, 1, 0.5}}) == 0);
  const Boxes car{{1, 0, 0, 4, 2, 1, pi, 3, 0, 7}};
  CHECK(distance(transform_boxes(car, pose, velocity),
                 Boxes{{10, 21, 1, 4, 2, 1, -pi / 2, 0, 3, 7}}) < 2e-7);
  CHECK(distance(transform_boxes(car, pose, FurtherColumns::other).rightCols(3),
                 car.rightCols(3)) == 0);
  CHECK(transform_boxes(car.leftCols(8), pose)(7) == 3);
  CHECK(transform_box(box_at(car, 0), pose) == box_at(transform_boxes(car, pose, velocity), 0));
  CHECK_THAT(error_of([&] { transform_boxes(car, pose); }), has_text("further=velocity"));
  CHECK_THAT(error_of([] { mirror_scene(small_scene()); }), has_text("further=other"));
  CHECK(transform_boxes(Boxes(), pose).size() == 0);
}

TEST_CASE("A pose comes from an isometry or from its numbers, and must be rigid") {
  const Eigen::Isometry3d isometry =
      Eigen::Translation3d(1, 2, 3) * Eigen::AngleAxisd(0.7, Eigen::Vector3d(1, 2, 2) / 3);
  const Array2<double> points = in_double(uniform_points(20, 50, 1)).leftCols(3);
  const Array2<double> expected = (isometry * Eigen::Matrix3Xd(points.transpose())).transpose();
  CHECK(distance(transform_points(points, isometry), expected) < 1e-13);
  CHECK(distance(transform_points(points, isometry.cast<float>()), expected) < 1e-5);
  CHECK(distance(transform_points(points, isometry.matrix().topRows(3)), expected) < 1e-13);
  CHECK(distance(transform_points(points, Pose(isometry).matrix()), expected) < 1e-13);

  const auto error_for = [](const auto& numbers) {
    return error_of([&] { return Pose(numbers); });
  };
  CHECK_THAT(error_for(isometry.matrix().transpose()), has_text("row by row"));
  CHECK_THAT(error_for(isometry.matrix().topRows<3>().transpose()), has_text("is 4 x 3"));
  CHECK_THAT(error_for(isometry * Eigen::Scaling(1.1, 1.0, 1.0)), has_text("a rotation"));
  CHECK_THAT(error_for(isometry * Eigen::Scaling(1.0, -1.0, 1.0)), has_text("a rotation"));
  CHECK(transform_points(points, Pose::level(0, 0, NAN, 0)).isNaN().all());
}

TEST_CASE("Roll, pitch and yaw turn about the fixed axes, in radians") {
  using Eigen::AngleAxisd, Eigen::Vector3d;
  Random random(3);
  for (int trial = 0; trial < 20; ++trial) {
    const double roll = random.uniform(-2 * pi, 2 * pi);
    const double pitch = random.uniform(-2 * pi, 2 * pi);
    const double yaw = random.uniform(-2 * pi, 2 * pi);
    const Pose expected = Eigen::Translation3d(1, -2, 3) * AngleAxisd(yaw, Vector3d::UnitZ()) *
                          AngleAxisd(pitch, Vector3d::UnitY()) *
                          AngleAxisd(roll, Vector3d::UnitX());
    const Pose pose(1, -2, 3, roll, pitch, yaw);
    for (int i = 0; i < 12; ++i) CHECK(std::abs(pose.matrix()[i] - expected.matrix()[i]) < 1e-15);
  }
  CHECK(Pose(1, 2, 3, 0, 0, 0.5).matrix() == Pose::level(1, 2, 3, 0.5).matrix());
  CHECK(distance(transform_points(Points{{1, 2, 3}}, {0, 0, 5, pi, 0, 0}), Points{{1, -2, 2}}) ==
        0);
  CHECK(transform_points(Points{{1, 2, 3}}, Pose(0, 0, 0, 0, NAN, 0)).isNaN().all());

  CHECK(error_of([] { return Pose(0, 0, 1, 180, 0, 0); }) ==
        "Pose: an angle must be in radians, but is 180");
  CHECK_THAT(error_of([] { return Pose(0, 0, 1, 0, -15, 0); }), has_text("in radians"));
  CHECK_THAT(error_of([] { return Pose(0, 0, 1, 0, 0, 90); }), has_text("in radians"));
}

TEMPLATE_TEST_CASE("Points move as a single one does, in every layout and on any tier and threads",
                   "", float, double) {
  using T = TestType;
  const Pose pose(1, -2, 3, 0.1, 0.2, 0.3);
  Random random(4);
  for (const int rows : {0, 1, 16, 17, 50, 16400}) {
    // The columns in the view, and those of the input's and the output's memory.
    for (const auto [cols, wide_in, wide_out] :
         {std::array{3, 3, 3}, {3, 4, 3}, {3, 3, 4}, {3, 4, 4}, {4, 4, 4}, {6, 6, 7}}) {
      CAPTURE(rows, cols, wide_in, wide_out);
      Table<T> points(rows, wide_in);
      for (T& value : points.values) value = static_cast<T>(random.uniform(-50, 50));
      const auto moved_into = [&, cols = cols](Table<T> out) {
        for (std::int64_t i = 0; i < rows; ++i) {
          const Vector3<double> point =
              pose * Vector3<double>{points[i][0], points[i][1], points[i][2]};
          std::copy_n(points[i], cols, out[i]);
          out[i][0] = static_cast<T>(point.x);
          out[i][1] = static_cast<T>(point.y);
          out[i][2] = static_cast<T>(point.z);
        }
        return out.values;
      };
      for (Workspace& workspace : workspace_per_tier()) {
        workspace.set_threads(2);
        Table<T> out(rows, wide_out, 7);
        transform_points(points.view().middle_cols(0, cols), pose,
                         View<T>(out).middle_cols(0, cols), workspace);
        CHECK(same_bits(out.values, moved_into(Table<T>(rows, wide_out, 7))));
        Table<T> in_place = points;
        const View<T> both = View<T>(in_place).middle_cols(0, cols);
        transform_points(both, pose, both, workspace);
        CHECK(same_bits(in_place.values, moved_into(points)));
      }
    }
  }
}

TEMPLATE_TEST_CASE("Boxes move as a single one does, in every layout and on any tier", "", float,
                   double) {
  using T = TestType;
  const Pose pose(3, -40, 1, 0.02, -0.03, 2);
  const Table<T> boxes(unruly_boxes(601, 1));
  Table<T> expected = boxes;
  for (int row = 0; row < boxes.rows; ++row)
    set_box<T>(expected, row, transform_box(box_at(boxes.view(), row), pose));
  for (Workspace& workspace : workspace_per_tier()) {
    for (const Layout layout : all_layouts) {
      LaidOut<T> out(Table<T>(boxes.rows, 7), layout);
      transform_boxes(LaidOut(boxes, layout), pose, {}, out, workspace);
      CHECK(same_bits(out.values(), expected.values));
    }
  }
}

TEST_CASE("float32 is not moved to UTM coordinates, but may cross a square of MGRS") {
  const Pose utm = Pose::level(5e5, 5e6, 0, 0);
  const Boxes car{{0.1F, 0.1F, 0, 4, 2, 1, 0}};
  CHECK_THAT(error_of([&] { transform_points(car, utm); }), has_text("float64"));
  CHECK_THAT(error_of([&] { transform_boxes(car, utm); }), has_text("float64"));
  CHECK_THAT(error_of([&] { transform_box(box_at(car, 0), utm); }), has_text("float64"));
  CHECK_THAT(error_of([&] { transform_scene(Scene(), utm); }), has_text("float64"));
  CHECK(transform_boxes(car.cast<double>(), utm)(1) == 5e6 + car(1));
  CHECK(std::abs(transform_points(car, Pose::level(1e5, 1e5, 0, 0))(1) - 100000.1) < 0.004);
}

TEST_CASE("A tilted pose keeps a box upright, heading along its turned x axis") {
  const Eigen::Isometry3d pitch(Eigen::AngleAxisd(pi / 3, Eigen::Vector3d::UnitY()));
  const Array2<double> moved = transform_boxes(Box<double>{2, 0, 0, 4, 2, 1, pi / 4}, pitch);
  CHECK(distance(moved, Array2<double>{{1, 0, -std::sqrt(3), 4, 2, 1, std::atan(2)}}) < 1e-14);
}

TEST_CASE("A pose and its inverse cancel, and a level one keeps IoU and point counts") {
  Random random(1);
  const Array2<double> cars = in_double(parked_cars(40, 20, 1));
  const Array2<double> points = in_double(uniform_points(2000, 20, 2));
  for (int trial = 0; trial < 10; ++trial) {
    const Pose pose = random_level_pose(random);
    const Array2<double> moved = transform_boxes(cars, pose);
    CHECK(distance(box_corners(transform_boxes(moved, pose.inverse())), box_corners(cars)) < 1e-8);
    CHECK(distance(boxes_iou3d(moved, moved), boxes_iou3d(cars, cars)) < 1e-8);
    CHECK(distance(count_points_in_boxes(transform_points(points, pose), moved),
                   count_points_in_boxes(points, cars)) == 0);
    const Pose next = random_level_pose(random);
    CHECK(distance(transform_points(points, next * pose),
                   transform_points(transform_points(points, pose), next)) < 1e-8);
  }
  const Pose typed(std::vector<double>{0.71, -0.71, 0, 5e5, 0.71, 0.71, 0, 5e6, 0, 0, 1, 0});
  CHECK(distance(transform_points(transform_points(points, typed), typed.inverse()), points) <
        1e-8);
}

TEST_CASE("Moving and enlarging work in place, on threads too, and keep invalid boxes invalid") {
  const Table<float> unruly = unruly_boxes(20000, 1);
  const Boxes boxes = as_array(unruly.view());
  const Pose pose = Pose::level(1, 2, 3, 4);
  const Boxes expected = enlarge_boxes(transform_boxes(boxes, pose), 1);
  Boxes in_place = boxes;
  Workspace workspace;
  workspace.set_threads(2);
  transform_boxes(in_place, pose, FurtherColumns::velocity, in_place, workspace);
  enlarge_boxes(in_place, 1, in_place, workspace);
  CHECK((in_place == expected || (in_place.isNaN() && expected.isNaN())).all());
  int revived = 0;
  for (int row = 0; row < boxes.rows(); ++row) {
    revived += !is_valid(box_at(boxes, row)) && is_valid(box_at(expected, row)) ? 1 : 0;
  }
  CHECK(revived == 0);
}

TEST_CASE("A margin moves every face") {
  const Boxes car{{1, 2, 3, 4, 2, 1, 0.5, 9}};
  CHECK(distance(enlarge_boxes(car, 0.25), Boxes{{1, 2, 3, 4.5, 2.5, 1.5, 0.5, 9}}) == 0);
  CHECK(distance(enlarge_boxes(car, {0.5, 0}), Boxes{{1, 2, 3, 5, 3, 1, 0.5, 9}}) == 0);
  CHECK(distance(enlarge_boxes(car, -0.75), Boxes{{1, 2, 3, 2.5, 0.5, 0, 0.5, 9}}) == 0);
}

TEST_CASE("A scene is moved, mirrored and scaled with its velocities and normals") {
  check_scene(transform_scene(small_scene(), Pose::level(10, 0, 0, pi / 2), velocity),
              Boxes{{8, 1, 3, 4, 2, 1, 0.5 + pi / 2, -8, 6}}, Points{{-0.8F, 0.6F, 0}}, 1);
  const auto mirrored = [](const Scene& scene) {
    return mirror_scene(scene, Mirror::left_right, velocity);
  };
  check_scene(mirrored(small_scene()), Boxes{{1, -2, 3, 4, 2, 1, -0.5, 6, -8}},
              Points{{0.6F, -0.8F, 0}}, 1);
  check_scene(mirror_scene(small_scene(), Mirror::front_back, velocity),
              Boxes{{-1, 2, 3, 4, 2, 1, pi - 0.5, -6, 8}}, Points{{-0.6F, 0.8F, 0}}, 1);
  check_scene(scale_scene(small_scene(), 2, velocity), Boxes{{2, 4, 6, 8, 4, 2, 0.5, 12, 16}},
              Points{{0.6F, 0.8F, 0}}, 2);
  CHECK(mirrored(mirrored(small_scene())) == small_scene());
  CHECK(scale_scene(Scene(), 2) == Scene());
  CHECK_THAT(error_of([] { scale_scene(small_scene(), 0); }), has_text("factor"));

  Scene with_speed = small_scene();
  with_speed.set_box_column("velocity", Scores{{10}});
  CHECK_THAT(error_of([&] { mirrored(with_speed); }), has_text("two or three reals"));
}

}  // namespace yawbox::test
