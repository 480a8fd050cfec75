// Ground, clusters and the call that joins them.

#include "yawbox/eigen/scan.hpp"

#include <algorithm>

#include "scan/made_scans.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/workloads.hpp"
#include "yawbox/eigen/fitting.hpp"

namespace yawbox::test {
namespace {

bool are_same(const Found& a, const Found& b) {
  return std::equal(a.objects.begin(), a.objects.end(), b.objects.begin(), b.objects.end(),
                    [](const Observation<float>& p, const Observation<float>& q) {
                      return p.box == q.box && p.top == q.top && p.points == q.points;
                    });
}

}  // namespace

TEST_CASE("Cars are found on any ground, with their heights above it") {
  using Shape = float (*)(float x, float y);
  const std::pair<const char*, Shape> grounds[] = {
      {"level", [](float, float) { return 0.0F; }},
      {"the frame's origin on the road", [](float, float) { return -road; }},
      {"a tilted sensor", [](float x, float y) { return 0.15F * x - 0.05F * y; }},
      {"a hill ahead", [](float x, float) { return std::max(0.12F * (x - 14), 0.0F); }},
      {"a crest", [](float x, float) { return -0.001F * x * x; }},
      {"a kerb", [](float, float y) { return y > 9 ? 0.15F : 0.0F; }}};
  for (const auto& [name, shape] : grounds) {
    INFO(name);
    Cloud cloud = cloud_of(three_cars);
    for (Point& point : cloud) point.z += shape(point.x, point.y);
    const Found found = detect(cloud);
    REQUIRE(found.objects.size() == 3);
    for (const Observation<float>& car : found.objects) {
      CHECK(std::abs(car.top - 1.5F) < 0.2F);
      CHECK(car.clearance < 0.3F);
      CHECK(std::abs(car.box.dx - 4.4F) < 0.4F);
    }
  }
}

TEST_CASE("The road on an embankment is ground, and so is the field below") {
  Cloud cloud = cloud_of(three_cars);
  for (Point& point : cloud) {
    if (point.y > 9) point = {3 * point.x, 3 * point.y, 3 * point.z};  // farther along its ray
  }
  CHECK(detect(cloud).objects.size() == 3);
}

TEST_CASE("Reflections below the road do not pull the ground down") {
  Cloud cloud = cloud_of(three_cars);
  const Found clean = detect(cloud);
  for (int i = 0; i < 200; ++i) {
    const float step = static_cast<float>(i);
    cloud.push_back({15 + step / 100, -3 + step / 80, road - 1.5F});  // a patch
    if (i % 20 == 0) cloud.push_back({-6 - step / 10, -step / 12, road - 0.5F});
  }
  const Found found = detect(cloud);
  CHECK(found.objects.size() == 3);
  CHECK((found.point_ids.head(clean.point_ids.size()) != clean.point_ids).count() < 10);
}

TEST_CASE("One point just under the road is a reflection, also where the grid's sectors wrap") {
  Cloud cloud = cloud_of({});
  cloud.emplace_back();
  for (int degrees = -5; degrees <= 5; degrees += 2) {
    const auto angle = static_cast<float>(degrees * pi / 180);
    const float range = std::hypot(cloud[cloud.size() / 3].x, cloud[cloud.size() / 3].y);
    cloud.back() = {range * std::cos(angle), range * std::sin(angle), road - 0.11F};
    CHECK(find_ground(view_of(cloud)).heights.minCoeff() < -0.1F);
  }
}

TEST_CASE("Gaps part a branch from a car, a car from the next, and a person from a wall") {
  Lidar lidar = lidar_over(road);
  lidar.beams = 64;
  lidar.highest_elevation = 0.2;
  const Found under = detect(cloud_of({three_cars[0], {10, 4, 1.3F, 3, 3, 0.6F, 0}}, lidar));
  REQUIRE(under.objects.size() == 2);
  CHECK(under.objects[0].is_overhang(2.5) != under.objects[1].is_overhang(2.5));

  const Solids row{standing(-2.4F, 8, 4.5F, 1.8F, 1.5F), standing(2.4F, 8, 4.5F, 1.8F, 1.5F)};
  CHECK(detect(cloud_of(row, lidar)).objects.size() == 2);
  const Solids beside{standing(8, 0, 0.5F, 0.5F, 1.8F, 0.8F), standing(8, 2.15F, 0.5F, 3, 2)};
  CHECK(detect(cloud_of(beside, lidar)).objects.size() == 2);
  const Solids hand_in_hand{standing(8, -0.35F, 0.3F, 0.45F, 1.8F),
                            standing(8, 0.35F, 0.3F, 0.45F, 1.7F),
                            {8, 0, -0.9F, 0.1F, 0.3F, 0.1F, 0}};
  CHECK(detect(cloud_of(hand_in_hand, lidar)).objects.size() == 2);
}

TEST_CASE("No box takes the free space before a wall, but a bus stays whole") {
  const Solids corner{standing(0, 3.25F, 35, 0.2F, 2), standing(12, 2.2F, 0.2F, 2.1F, 2)};
  CHECK(room_around(detect(cloud_of(corner)), 0, 0) > 3);

  const Solids room{standing(0, 5, 12, 0.2F, 3), standing(0, -5, 12, 0.2F, 3),
                    standing(6, 0, 0.2F, 10, 3), standing(-6, 0, 0.2F, 10, 3)};
  const Found walls = detect(cloud_of(room));
  for (const float x : {-4.0F, 0.0F, 4.0F}) {
    for (const float y : {-3.0F, 0.0F, 3.0F}) CHECK(room_around(walls, x, y) > 0.5F);
  }

  for (const float yaw : {-0.3F, 0.6F, 2.0F, 2.4F})
    CHECK(detect(cloud_of({standing(3, 12, 12, 2.5F, 3, yaw)})).objects.size() == 1);
}

TEST_CASE("A small robot finds low things under a ceiling") {
  Lidar lidar = lidar_over(-0.3);
  lidar.lowest_elevation = -0.12;
  lidar.highest_elevation = 0.9;
  lidar.beams = 64;
  const Solids solids{{4, 0, -0.1F, 0.4F, 0.4F, 0.4F, 0}, {0, 0, 2.2F, 30, 30, 0.1F, 0}};
  const Found found = detect(cloud_of(solids, lidar));
  const auto is_low = [](const Observation<float>& object) { return !object.is_overhang(2); };
  REQUIRE(std::count_if(found.objects.begin(), found.objects.end(), is_low) == 1);
  CHECK(std::abs(std::find_if(found.objects.begin(), found.objects.end(), is_low)->top - 0.4F) <
        0.1F);
}

TEST_CASE("With no ground in view, nothing is lost to it") {
  Lidar planar = lidar_over(std::nullopt);
  planar.beams = 1;
  planar.lowest_elevation = planar.highest_elevation = 0;
  const Solids walls{standing(6, 0, 0.2F, 8, 3), standing(0, 7, 5, 0.2F, 3, 0.4F)};
  for (const Lidar& lidar : {planar, lidar_over(std::nullopt)}) {
    const Found found = detect(cloud_of(walls, lidar));
    CHECK((found.point_ids == ground_id).count() == 0);
    CHECK(found.floor.status == FloorStatus::absent);
    REQUIRE(found.objects.size() == 2);
    CHECK(std::isnan(found.objects[0].top));
  }
}

TEST_CASE("The steps give what the one call gives, on every tier and in any order") {
  Random random(1);
  Solids solids;
  for (int k = 0; k < 40; ++k) {
    const auto any = [&](double low, double high) {
      return static_cast<float>(random.uniform(low, high));
    };
    solids.push_back(
        standing(any(-30, 30), any(-30, 30), any(0.3, 12), any(0.3, 2), any(0.3, 3), any(0, 3)));
  }
  const Cloud cloud = cloud_of(solids);
  const Found found = detect(cloud);
  REQUIRE(found.objects.size() > 15);

  const Ground<float> ground = find_ground(view_of(cloud));
  Eigen::Array<float, Eigen::Dynamic, 2, Eigen::RowMajor> pairs(cloud.size(), 2);
  std::vector<std::uint8_t> flags(cloud.size());
  Workspace spare;
  find_ground(view_of(cloud), {}, flags, View<float>(pairs).middle_cols(1, 1), spare);
  CHECK((pairs.col(1) == ground.heights).all());
  ClusterOptions options;
  options.is_ground = ground.is_ground;
  const Indices ids = cluster_points(view_of(cloud), options);
  CHECK((ids == found.point_ids).all());
  const Boxes boxes = fit_boxes(view_of(cloud), ids);
  for (int k = 0; k < boxes.rows(); ++k) CHECK(box_at(boxes, k) == found.objects[k].box);

  for (const Tier tier : available_tiers()) {
    Workspace workspace;
    workspace.set_tier(tier);
    CHECK(are_same(detect_objects(view_of(cloud), {}, workspace), found));
    CHECK((find_ground(view_of(cloud), {}, workspace).heights == ground.heights).all());
  }

  Cloud shuffled = cloud;
  Indices expected = ids;
  for (int i = 1; i < ids.size(); ++i) {
    const auto other = static_cast<int>(random.below(i + 1));
    std::swap(shuffled[i], shuffled[other]);
    std::swap(expected[i], expected[other]);
  }
  CHECK((detect(shuffled).point_ids == expected).all());
}

TEST_CASE("Bad numbers, rays with no return and the robot's own points change nothing") {
  Cloud cloud = cloud_of(three_cars);
  const Found clean = detect(cloud);
  cloud.insert(cloud.end(), 30000, {0, 0, 0});
  cloud.insert(cloud.end(), 20, {0.8F, 0.3F, -0.5F});
  for (const float bad : {NAN, INFINITY, 1e9F, -3e38F, 250.0F}) {
    for (const Point point : {Point{bad, 1, 1}, {1, bad, 1}, {1, 1, bad}})
      cloud.insert(cloud.end(), 6, point);
  }
  ScanOptions options;
  options.robot = {0, 0, -1, 2, 1, 2, 0};
  const auto [objects, point_ids] = detect(cloud, options);
  const Found found{objects, point_ids};
  CHECK(are_same(found, clean));
  CHECK((found.point_ids.tail(found.point_ids.size() - clean.point_ids.size()) == stray_id).all());

  CHECK(detect({}).objects.empty());
  CHECK(detect({{1e9F, 0, 0}}).point_ids[0] == stray_id);
  CHECK(detect(Cloud(30000, {0, 0, 0})).objects.empty());
  options.reach = NAN;
  CHECK(error_of([&] { detect(cloud, options); }).find("detect_objects: reach must be") == 0);
}

TEST_CASE("A scan in a map's frame needs the sensor's position") {
  const Cloud cloud = cloud_of(three_cars);
  ScanOptions options;
  options.sensor = {500000, 4100000, 300};
  std::vector<Vector3<double>> map;
  for (const Point& point : cloud)
    map.push_back(
        {point.x + options.sensor.x, point.y + options.sensor.y, point.z + options.sensor.z});
  const View<const double> points(&map[0].x, static_cast<std::int64_t>(map.size()), 3);
  CHECK_THAT(error_of([&] { detect_objects(points); }), has_text("give sensor"));
  CHECK((detect_objects(points, options).point_ids == detect(cloud).point_ids).all());
}

TEST_CASE("Within reserved limits no scan makes the call allocate") {
  // Scattered points have a voxel each, and copies of one point make the largest cluster.
  constexpr std::int64_t count = 20000;
  Table<double> pile(0, 3);
  for (int i = 0; i < count; ++i) pile.append({5, 0, 1});
  for (const Table<double>& points : {Table<double>(uniform_points(count, 100, 1)), pile}) {
    Workspace workspace;
    workspace.reserve({4000, count});
    std::vector<Observation<double>> objects;
    objects.reserve(4000);
    std::vector<std::int32_t> ids(count);
    ScanOptions mounted;
    mounted.mount = Pose(0, 0, 60, 0.1, 0, 0);
    CHECK(allocations_in(
              [&] { detect_objects(points.view(), mounted, objects, ids, workspace); }) == 0);
    CHECK(allocations_in([&] { detect_objects(points.view(), {}, objects, ids, workspace); }) == 0);
    CHECK_FALSE(objects.empty());
  }
}

}  // namespace yawbox::test
