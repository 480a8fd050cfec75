// The ray caster, and all that follows from a fitted box within one frame.

#include "yawbox/observation.hpp"

#include <algorithm>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/traffic.hpp"
#include "yawbox/distance.hpp"
#include "yawbox/fitting.hpp"
#include "yawbox/names.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/points.hpp"

namespace yawbox::test {
namespace {

using Solid = Box<double>;
using Point = Vector2<double>;

template <class T>
Observation<T> observe(View<const T> points, const ObserveOptions& options = {}) {
  Workspace workspace;
  return observe_box(points, fit_box(points, {}, workspace).value(), options, workspace);
}

std::string names_of(const Faces& faces) {
  return std::string(faces.front ? "front " : "") + (faces.rear ? "rear " : "") +
         (faces.left ? "left " : "") + (faces.right ? "right " : "");
}

bool is_near(const Solid& box, const Solid& expected, double tolerance = 1e-9) {
  return difference(box, expected) <= tolerance;
}

template <class T>
std::int64_t count_inside(View<const T> points, const Box<T>& box) {
  Workspace workspace;
  std::vector<std::int32_t> count(1);
  count_points_in_boxes(points, row_of(box), {}, count, workspace);
  return count[0];
}

std::vector<Point> corners_of(const Solid& box) {
  std::vector<Point> corners(4);
  for (int k = 0; k < 4; ++k) {
    const Vector3<double> corner = geometry::corner(geometry::solid_of(box), k);
    corners[k] = {corner.x, corner.y};
  }
  return corners;
}

/// From any corner of `a` to the outline of `b`, by a ternary search along each edge.
double corner_distance(const Solid& a, const Solid& b) {
  const std::vector<Point> outline = corners_of(b);
  double nearest = INFINITY;
  for (const Point corner : corners_of(a)) {
    for (int k = 0; k < 4; ++k) {
      const Point from = outline[k] - corner;
      const Point edge = outline[(k + 1) % 4] - outline[k];
      const auto at = [&](double t) {
        return std::hypot(from.x + t * edge.x, from.y + t * edge.y);
      };
      double low = 0;
      for (double third = 1.0 / 3; third > 1e-11; third *= 2.0 / 3) {
        if (at(low + third) > at(low + 2 * third)) low += third;
      }
      nearest = std::min(nearest, at(low));
    }
  }
  return nearest;
}

}  // namespace

TEST_CASE("A ray returns the first surface that it meets") {
  const Table<double> boxes{{10, 0, 0, 2, 4, 2, 0},  {20, 0, 0, 2, 4, 2, 0},
                            {0, 0, 0, 1, 1, 1, 0},   {0, 8, 0, 4, 2, 2, pi / 2},
                            {-5, 0, 0, -1, 2, 2, 0}, {0, -200, 0, 9, 9, 9, 0}};
  Lidar lidar;
  lidar.beams = 1;
  lidar.lowest_elevation = lidar.highest_elevation = lidar.range_noise = 0;
  lidar.azimuth_step = pi / 2;
  const LidarScan<double> level = scan_boxes(boxes, lidar);
  REQUIRE(level.ids == std::vector<std::int32_t>{0, 3});
  CHECK(std::abs(level.points()(0, 0) - 9) < 1e-12);
  CHECK(std::abs(level.points()(1, 1) - 6) < 1e-12);

  // From above, a beam at 45 degrees meets the first box's roof, and elsewhere the ground.
  lidar.position = {7, 0, 4};
  lidar.lowest_elevation = lidar.highest_elevation = -pi / 4;
  lidar.azimuth_step = pi;
  lidar.ground_z = -1;
  const LidarScan<double> down = scan_boxes(boxes, lidar);
  REQUIRE(down.ids == std::vector<std::int32_t>{0, -1});
  const double expected[] = {10, 0, 1, 2, 0, -1};
  for (int i = 0; i < 6; ++i) CHECK(std::abs(down.values[i] - expected[i]) < 1e-12);
}

TEST_CASE("Range noise is normal, and set by the seed") {
  const Box<float> wall{10.5, 0, 0, 1, 4, 4, 0};
  Lidar lidar;
  const LidarScan<float> scan = scan_boxes(row_of(wall), lidar);
  const View<const float> points = scan.points();
  REQUIRE(points.rows() > 3000);
  std::vector<double> errors(points.rows());
  for (std::int64_t i = 0; i < points.rows(); ++i)
    errors[i] = std::hypot(points(i, 0), points(i, 1), points(i, 2)) * (1 - 10 / points(i, 0));
  CHECK(std::abs(quantile(errors, 0.159) + 0.02) < 0.002);
  CHECK(std::abs(quantile(errors, 0.977) - 0.04) < 0.003);
  CHECK(scan_boxes(row_of(wall), lidar).values == scan.values);
  lidar.seed = 1;
  CHECK(scan_boxes(row_of(wall), lidar).values != scan.values);

  lidar.azimuth_step = 1e-7;
  CHECK(error_of([&] { scan_boxes(row_of(wall), lidar); }).find("scan_boxes: the number of rays") ==
        0);
}

TEMPLATE_TEST_CASE("The corner of a crate is an L-shape 5 m away", "", float, double) {
  const Table<TestType> points(crate_corner());
  const Observation<TestType> seen = observe(points.view());
  CHECK(seen.range == 5);
  CHECK(seen.points == 10);
  CHECK(seen.visibility == Visibility::l_shape);
  CHECK(names_of(seen.seen) == "rear left ");
  CHECK_FALSE(seen.is_overhang(0));

  ObserveOptions behind;
  behind.sensor = {20, 0};
  CHECK(observe(points.view(), behind).visibility == Visibility::unknown);
}

TEST_CASE("Visibility counts the flat faces in view") {
  const Table<float> line{{10, -1, 0}, {10, -0.5, 0}, {10, 0, 0}, {10, 0.5, 0}, {10, 1, 0}};
  CHECK(observe(line.view()).visibility == Visibility::single_face);
  CHECK(observe(line.view().middle_rows(0, 2)).visibility == Visibility::unknown);

  Random random(1);
  for (int trial = 0; trial < 20; ++trial) {
    CAPTURE(trial);
    const double range = random.uniform(10, 30);
    const auto seen = [&](double yaw) {
      return observe(scan_car(car_at(range, 0, yaw, random), {}, random).view()).visibility;
    };
    CHECK(seen(0) == Visibility::single_face);
    CHECK(seen(pi / 2) == Visibility::single_face);
    CHECK(seen(random.uniform(0.5, 1.1)) == Visibility::l_shape);

    ObserveOptions outside;
    outside.sensor = {range, random.uniform(-20, 20)};
    CHECK(observe(circle(300, random).view(), outside).visibility == Visibility::unknown);
  }
}

TEST_CASE("The body leaves out a mirror, and nothing that is larger") {
  // A flank 4 m from the sensor, and something on it that stands out towards the sensor.
  const auto left_out = [](double flank, double reach, double length) {
    Table<double> points(0, 3);
    for (int i = 0; i < 2000; ++i) points.append({flank * (i / 2000.0 - 0.5), 4, i % 10 * 0.2});
    for (int i = 0; i < 60; ++i) points.append({length * (i % 6) / 5, 4 - reach * (i + 1) / 60, 1});
    const Observation<double> seen = observe(points.view());
    CHECK(std::abs(seen.box.dy - reach) < 1e-3);
    CHECK(seen.body.dx == seen.box.dx);
    return seen.box.dy - seen.body.dy;
  };
  CHECK(std::abs(left_out(4.5, 0.2, 0.15) - 0.2) < 1e-3);
  CHECK(left_out(20, 2, 0) == 0);     // a gate on a wall
  CHECK(left_out(4.5, 0.5, 0) == 0);  // an open door
  CHECK(left_out(20, 0.3, 2) == 0);   // a bench
  CHECK(left_out(1, 0.2, 0.1) == 0);  // a person's arm
}

TEST_CASE("Every set of faces has a name that gives it back") {
  CHECK(faces_name({}) == std::string("none"));
  for (const char* name : {"none", "front", "rear+left", "front+right", "front+rear+left+right"})
    CHECK(faces_name(faces_named(name).value()) == std::string(name));
  CHECK(names_of(faces_named("rear+left").value()) == "rear left ");
  CHECK_FALSE(faces_named("top"));
}

TEST_CASE("Heights are distances from the ground plane, however it is written") {
  const Table<double> branch{{4, 0, 5}, {4, 1, 5.5}, {8, 0, 10}, {NAN, 0, 0}};
  for (const double scale : {1.0, -7.0}) {
    ObserveOptions options;
    options.ground = Plane{-3 * scale, 0, 4 * scale, 2 * scale};
    const Observation<double> seen = observe(branch.view(), options);
    CHECK(std::abs(seen.clearance - 2) < 1e-12);
    CHECK(std::abs(seen.top - 3.6) < 1e-12);
    CHECK((seen.is_overhang(1.9) && !seen.is_overhang(2.1)));
  }
  CHECK(std::isnan(observe(branch.view(), {{0, 0}, Plane{1, 0, 0, 0}}).top));
}

TEST_CASE("A batch observes each cluster as it would alone on any threads, and never allocates") {
  Table<float> cars = parked_cars(30, 60, 3);
  cars[4][0] = 1e4;
  const LidarScan<float> scan = scan_boxes(cars, sparse_lidar());
  Workspace workspace;
  workspace.set_threads(2);
  workspace.reserve({cars.rows, scan.points().rows()});
  Table<float> boxes(cars.rows, 7);
  std::vector<Observation<float>> all(cars.rows);
  CHECK(allocations_in([&] {
          fit_boxes(scan.points(), scan.ids, {}, boxes, workspace);
          observe_boxes(scan.points(), scan.ids, boxes, {}, all, workspace);
        }) == 0);
  CHECK(
      (all[4].points == 0 && std::isnan(all[4].range) && all[4].visibility == Visibility::unknown));
  for (int id = 0; id < cars.rows; ++id) {
    Table<float> own(0, 3);
    for (std::size_t i = 0; i < scan.ids.size(); ++i) {
      const float* point = &scan.values[3 * i];
      if (scan.ids[i] == id) own.append({point[0], point[1], point[2]});
    }
    REQUIRE(all[id].points == own.rows);
    if (own.rows == 0) continue;
    const Observation<float> alone = observe(own.view());
    CHECK((all[id].range == alone.range && all[id].body.dx == alone.body.dx));
    CHECK(names_of(all[id].seen) == names_of(alone.seen));
  }
}

TEST_CASE("Completion grows a box away from the sensor") {
  const Completion<double> corner = complete_box(Solid{11.5, 5.5, 0, 3, 1, 1, 0});
  CHECK(is_near(corner.completed, {12.25, 5.9, 0, 4.5, 1.8, 1, 0}));
  CHECK(is_near(corner.measured, {11.5, 5.5, 0, 3, 1, 1, 0}, 0));
  CHECK((corner.length == Source::prior && corner.width == Source::prior));
  CHECK((corner.height == Source::measured && corner.fits_prior));

  CompletionOptions options;
  options.sensor = {12, 9};  // abeam
  options.ground = Plane::level(-1);
  CHECK(is_near(complete_box(corner.measured, options).completed,
                {11.5, 5.1, -0.25, 4.5, 1.8, 1.5, 0}));
  options.prior.height = 2;
  CHECK(is_near(complete_box(corner.measured, options).completed, {11.5, 5.1, 0, 4.5, 1.8, 2, 0}));

  const Completion<double> bus = complete_box(Solid{20, 5, 0, 12, 2.5, 3, 0.3});
  CHECK(is_near(bus.completed, bus.measured, 0));
  CHECK((!bus.fits_prior && bus.length == Source::measured && bus.width == Source::measured));
  CHECK_FALSE(complete_box(Solid{NAN, 0, 0, 1, 1, 1, 0}).fits_prior);
}

TEST_CASE("What cannot be a view of the prior stays as measured, and says why") {
  CompletionOptions options;
  options.ground = Plane::level(0);
  const std::pair<Solid, Mismatch> cases[] = {
      {{10, 0, 1, 0.05, 0.05, 2, 0}, Mismatch::too_small},    // a pole
      {{10, 0, 0.9, 0.6, 0.4, 1.7, 1}, Mismatch::too_small},  // a pedestrian
      {{7, 0, 1.5, 1.7, 0.2, 0, 1}, Mismatch::too_small},     // a line across a roof
      {{10, 0, 2.5, 2, 1, 5, 1}, Mismatch::too_tall},         // a tree
      {{10, 0, 3.5, 2, 1, 1, 1}, Mismatch::too_tall},         // a branch
      {{10, 0, 0.25, 3, 0.2, 0.1, 1}, Mismatch::too_low},     // a kerb
      {{10, 0, 1, 20, 0.2, 2, 1}, Mismatch::too_large},       // a wall
      {{80, 0, 0.7, 0.9, 0.1, 0, pi / 2}, Mismatch::none}};   // one beam on a distant car
  for (const auto& [box, mismatch] : cases) {
    const Completion<double> result = complete_box(box, options);
    CHECK(name_of(result.mismatch) == std::string(name_of(mismatch)));
    CHECK(result.fits_prior == (mismatch == Mismatch::none));
    CHECK((result.completed == box) == !result.fits_prior);
  }
}

TEST_CASE("Of several priors the first that fits is taken, and what hides an object counts") {
  // A car's rear, of which the wall before it leaves 0.8 m; a person in the open; and a bus.
  const Table<double> boxes{{22, 0.1, -1, 4, 1.8, 1.5, 0},
                            {10, -1.9, -0.75, 0.2, 4, 2, 0},
                            {0, 12, -0.9, 0.8, 0.4, 1.7, 0},
                            {-20, 0, -0.25, 12, 2.5, 3, 1}};
  const LidarScan<double> scan = scan_boxes(boxes);
  Workspace workspace;
  Table<double> fits(4, 7);
  std::vector<Observation<double>> seen(4);
  fit_boxes(scan.points(), scan.ids, {}, fits, workspace);
  observe_boxes(scan.points(), scan.ids, fits, {}, seen, workspace);
  CHECK(seen[0].hidden_width > 4);
  CHECK(seen[2].hidden_width == 0);
  CHECK(complete_box(seen[0]).fits_prior);
  CHECK(complete_box(seen[0].box).mismatch == Mismatch::too_small);
  CHECK(complete_box(seen[2]).mismatch == Mismatch::too_small);

  CompletionOptions options;
  options.priors = {{4.5, 1.8, 1.5}, {0.8, 0.7, 1.75}, {12, 2.5, 3}};
  CHECK(complete_box(seen[2], options).prior == 1);
  CHECK(complete_box(seen[3], options).prior == 2);
  options.priors.pop_back();
  CHECK(complete_box(seen[3], options).prior == -1);
}

TEST_CASE("The measured sides, and then a hint, choose the length") {
  const Solid face{10, 0, 0, 2, 0, 1, -pi / 2};
  CompletionOptions options;
  CHECK(is_near(complete_box(face).completed, {12.25, 0, 0, 4.5, 2, 1, 0}));
  options.heading = 3;
  CHECK(is_near(complete_box(face, options).completed, {12.25, 0, 0, 4.5, 2, 1, pi}));
  options.heading = 1.4;
  CHECK(is_near(complete_box(face, options).completed, {10.9, 0, 0, 4.5, 1.8, 1, pi / 2}));
  options.heading = 0.1;  // 4 m is no car's width
  CHECK(is_near(complete_box(Solid{10, 0, 0, 4, 0, 1, -pi / 2}, options).completed,
                {10.9, 0, 0, 4.5, 1.8, 1, pi / 2}));

  options.prior = {1.8, 4.5};
  CHECK(error_of([&] { complete_box(face, options); }) ==
        "complete_box: prior.width must be at most prior.length, but is 4.5");
}

TEST_CASE("A completed box still holds the points, and is the car") {
  Random random(4);
  for (int trial = 0; trial < 100; ++trial) {
    const Solid car = any_car(random);
    if (std::hypot(car.x, car.y) < 6) continue;
    const LidarScan<float> scan = scan_boxes(row_of(box_cast<float>(car)), sparse_lidar());
    CompletionOptions options;
    options.ground = Plane::level(-1.75);
    const Box<float> box = complete_box(observe(scan.points()).box, options).completed;
    CAPTURE(trial);
    CHECK(count_inside(scan.points(), box) == scan.points().rows());
    CHECK(std::hypot(box.x - car.x, box.y - car.y) < 0.3);
  }
}

TEST_CASE("Distances are between footprints") {
  Workspace workspace;
  const Table<float> boxes{{10, 0, 0, 4, 2, 1, 0},
                           {5, 4, 50, 4, 2, 1, 0},
                           {0, 0, 0, 0.2, 0.2, 1, 1},
                           {0, 0, 0, -1, 1, 1, 0}};
  std::vector<float> out(4);
  distances_to_point(boxes, std::vector<float>{0, -1}, out, workspace);
  CHECK((out[0] == 8 && out[1] == 5 && std::isnan(out[3])));
  distances_to_point(boxes, std::vector<float>{12, 1, 99}, out, workspace);
  CHECK(out[0] == 0);

  // A concave robot, clockwise, around the third box.
  Table<float> robot{{-1, -1}, {-1, 1}, {2, 1}, {0, 0}, {2, -1}};
  distances_to_footprint(boxes, robot, out, workspace);
  CHECK((out[0] == 6 && out[1] == std::sqrt(5.0F) && out[2] == 0));
  robot[1][0] = NAN;
  distances_to_footprint(boxes, robot, out, workspace);
  CHECK(std::isnan(out[0]));
}

TEST_CASE("A round robot on a map is as far from many boxes as its radius says") {
  const Vector2<double> centre{4e5, 5e6};
  Table<double> robot;
  for (int k = 0; k < 100; ++k)
    robot.append({centre.x + 9 * std::cos(k * pi / 50), centre.y + 9 * std::sin(k * pi / 50)});
  Table<double> boxes(parked_cars(601, 60, 1));
  for (int row = 0; row < boxes.rows; ++row) {
    boxes[row][0] += centre.x;
    boxes[row][1] += centre.y;
  }
  std::vector<double> to_centre(boxes.rows);
  std::vector<double> to_robot(boxes.rows);
  for (Workspace& workspace : workspace_per_tier()) {
    distances_to_point(boxes, std::vector{centre.x, centre.y}, to_centre, workspace);
    distances_to_footprint(boxes, robot, to_robot, workspace);
    const double sagitta = 9 * (1 - std::cos(pi / 100));
    for (int row = 0; row < boxes.rows; ++row) {
      const double excess = to_robot[row] - std::max(to_centre[row] - 9, 0.0);
      REQUIRE((excess > -1e-8 && excess < sagitta + 1e-8));
    }
  }
}

TEST_CASE("Distances between boxes agree with a search along their edges") {
  const Table<double> boxes(parked_cars(40, 14, 5));
  Workspace workspace;
  Table<double> ious(boxes.rows, boxes.rows);
  boxes_iou_bev(boxes, boxes, ious, workspace);
  std::vector<double> to_box(boxes.rows);
  std::vector<double> to_footprint(boxes.rows);
  for (int i = 0; i < 15; ++i) {
    const Solid a = box_at(boxes.view(), i);
    distances_to_box(boxes, a, to_box, workspace);
    distances_to_footprint(boxes, View<const double>(&corners_of(a)[0].x, 4, 2), to_footprint,
                           workspace);
    for (int k = 0; k < boxes.rows; ++k) {
      const Solid b = box_at(boxes.view(), k);
      const double expected =
          ious[i][k] > 0 ? 0 : std::min(corner_distance(a, b), corner_distance(b, a));
      REQUIRE(std::abs(to_box[k] - expected) < 1e-7);
      REQUIRE(std::abs(to_footprint[k] - expected) < 1e-7);
    }
  }
}

}  // namespace yawbox::test
