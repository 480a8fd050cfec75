// Floors that can and cannot be trusted, mounts, and what hangs overhead.

#include "scan/made_scans.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace yawbox::test::rooms {
namespace {

const Solids furniture{on_floor(3, 1, 1.2F, 0.8F, 1),
                       on_floor(-2.5F, -1.5F, 0.8F, 1.6F, 1.2F, 0.4F),
                       on_floor(-1, 2, 1.5F, 0.5F, 0.9F), on_floor(1, -2.2F, 2, 0.6F, 1.1F)};

Lidar wide_lidar(double height) {
  Lidar lidar = lidar_over(0);
  lidar.position.z = height;
  lidar.beams = 64;
  lidar.lowest_elevation = -0.78;
  lidar.highest_elevation = 0.78;
  lidar.azimuth_step = 0.012;
  lidar.range_noise = 0.01;
  return lidar;
}

/// Checks that no form calls anything ground or gives a result in silence.
void check_refusal(const Cloud& cloud, FloorStatus cause, const ScanOptions& options = {}) {
  const Found found = detect_anyway(cloud, options);
  CHECK(found.floor.status == cause);
  CHECK((found.point_ids == ground_id).count() == 0);
  CHECK_FALSE(found.objects.empty());
  CHECK_THAT(error_of([&] { detect(cloud, options); }), has_text("mount"));
  CHECK_THAT(error_of([&] { find_ground(view_of(cloud), options); }), has_text("mount"));
}

}  // namespace

TEST_CASE("With its mount, any sensor finds a room's furniture and leaves the floor free") {
  const Cloud level = cloud_of(room(10, 7, 2.6F, furniture), wide_lidar(1.4));
  for (const Pose& mount : {Pose(0, 0, 1.4, 0, 0, 0), Pose(0, 0, 1.4, pi, 0, 1),
                            Pose(0, 0, 1.4, 0.1, 0.8, -2), Pose(0, 0, 1.4, -pi / 2, 0, -pi / 2)}) {
    // As a user measures it.
    const Pose told = Pose(0, 0, 0.03, 0.008, -0.008, 0) * mount;
    const Found found = detect(moved(level, mount.inverse()), mounted(told));
    CHECK(found.floor.status == FloorStatus::mounted);
    CHECK(std::abs(found.floor.plane.d + 0.03) < 0.03);
    int wrong = 0;
    for (int i = 0; i < found.point_ids.size(); ++i) {
      if (level[i].z < 0.1F)
        wrong += found.point_ids[i] > ground_id && std::hypot(level[i].x, level[i].y) < 2 ? 1 : 0;
      if (level[i].z > 0.3F && level[i].z < 2) wrong += found.point_ids[i] < 0 ? 1 : 0;
    }
    CHECK(wrong == 0);
    for (const Point free :
         {Point{0, 0, 1.4F}, {1.5F, 0, 1}, {-3.5F, 1.5F, 0.5F}, {3.5F, -2, 1.7F}})
      CHECK_FALSE(is_boxed(found, free));
    CHECK(is_boxed(found, {3, -2, 2.58F}));  // the ceiling
  }
}

TEST_CASE("Without a mount the floor is found, in the points' frame") {
  const Pose mount(0, 0, 0.6, 0.05, -0.1, 0);
  const Cloud level = cloud_of(room(10, 7, 2.6F, furniture), wide_lidar(0.6));
  const Floor floor = detect(moved(level, mount.inverse())).floor;
  CHECK(floor.status == FloorStatus::found);
  const Vector3<double> up = mount.rotate({floor.plane.a, floor.plane.b, floor.plane.c});
  CHECK(std::hypot(up.x, up.y) < 0.005);
  CHECK(std::abs(floor.plane.d - 0.6) < 0.02);
}

TEST_CASE("A floor that is in doubt is refused, with its cause") {
  const Cloud street = cloud_of(three_cars);
  const auto turned = [&](double roll, double pitch) {
    return moved(street, Pose(0, 0, 0, roll, pitch, 0));
  };
  check_refusal(turned(pi, 0), FloorStatus::too_little);
  Solids parked;
  for (int k = -3; k < 3; ++k) {
    for (const float y : {-4.0F, 4.0F})
      parked.push_back(standing(8 + 5.5F * static_cast<float>(k), y, 4.3F, 1.8F, 1.5F));
  }
  check_refusal(moved(cloud_of(parked), Pose(0, 0, 0, pi, 0, 0)), FloorStatus::too_little);
  check_refusal(turned(pi / 2, 0), FloorStatus::too_little);
  check_refusal(turned(0, 0.7), FloorStatus::tilted);
  CHECK_THAT(error_of([&] { detect(turned(0, 0.7)); }), has_text("tilted by 40 degrees"));

  const Cloud in_odometry = moved(street, Pose::level(-24, 18, 0, 1));
  check_refusal(in_odometry, FloorStatus::far_sensor);
  check_refusal(in_odometry, FloorStatus::far_sensor, mounted(Pose::level(24, -18, -road, 0)));
  ScanOptions options;
  options.sensor = {-24, 18, 0};
  CHECK(detect(in_odometry, options).objects.size() == 3);

  Cloud in_feet = street;
  for (Point& point : in_feet) point = {point.x / 0.3048F, point.y / 0.3048F, point.z / 0.3048F};
  check_refusal(in_feet, FloorStatus::too_deep);

  const Cloud indoors = cloud_of(room(10, 7, 2.8F, furniture), wide_lidar(1.5));
  check_refusal(moved(indoors, Pose(0, 0, 1.5, pi, 0, 0).inverse()), FloorStatus::upside_down);
  // The pitch has the wrong sign.
  check_refusal(turned(0, -0.5), FloorStatus::seen_through, mounted(Pose(0, 0, -road, 0, -0.5, 0)));
}

TEST_CASE("A mount that lifts the floor is refused, and a catwalk's is not") {
  const Cloud street = cloud_of(three_cars);
  for (const double height : {3.0, 17.5, 175.0})
    check_refusal(street, FloorStatus::too_little, mounted(Pose::level(0, 0, height, 0)));

  Lidar lidar = wide_lidar(1);
  lidar.ground_z = -6;
  const Cloud catwalk =
      moved(cloud_of({{0, 0, -0.1F, 20, 1.2F, 0.2F, 0}}, lidar), Pose::level(0, 0, -1, 0));
  CHECK(detect(catwalk, mounted(Pose::level(0, 0, 1, 0))).floor.status == FloorStatus::mounted);
}

TEST_CASE("A camera that looks down sees nothing but floor") {
  Lidar lidar = wide_lidar(0.5);
  lidar.lowest_elevation = -1.4;
  lidar.highest_elevation = -0.7;
  const Pose mount = Pose::level(0, 0, 0.5, 0);
  CHECK(detect(moved(cloud_of({}, lidar), mount.inverse()), mounted(mount)).objects.empty());
}

TEST_CASE("A platform whose edge is too near to be seen is no ground") {
  Lidar lidar = wide_lidar(1.8);
  lidar.lowest_elevation = -0.3;
  const Pose mount = Pose::level(0, 0, 1.8, 0);
  const Cloud cloud = moved(cloud_of({on_floor(13, 0, 20, 30, 0.7F)}, lidar), mount.inverse());
  CHECK(room_around(detect(cloud, mounted(mount)), 4.5F, 0) < 0.1F);
}

TEST_CASE("A doorway stays open, and its lintel does not turn the room upside down") {
  const Solids wall{on_floor(2, 2, 0.15F, 3, 2.9F),
                    on_floor(2, -2, 0.15F, 3, 2.9F),
                    {2, 0, 2.5F, 0.15F, 1, 0.8F, 0}};
  const Pose mount = Pose::level(0, 0, 0.5, 0);
  Lidar lidar = wide_lidar(0.5);
  lidar.highest_elevation = 0.9;
  const Cloud cloud = moved(cloud_of(room(10, 7, 2.9F, wall), lidar), mount.inverse());
  CHECK_FALSE(is_boxed(detect(cloud, mounted(mount)), {2, 0, 1}));
  CHECK_FALSE(is_boxed(detect(cloud), {2, 0, 0.5F}));
}

TEST_CASE("Beams that lie far apart on a bus are not taken for ground") {
  Lidar lidar = lidar_over(road);
  lidar.beams = 16;
  lidar.lowest_elevation = -15 * pi / 180;
  lidar.highest_elevation = 15 * pi / 180;
  const Found found = detect(cloud_of({standing(40, 0, 2.5F, 12, 3.2F)}, lidar));
  REQUIRE(found.objects.size() == 1);
  CHECK(found.objects[0].box.dz > 1);
}

TEST_CASE("A table is not the floor") {
  Lidar lidar = wide_lidar(1.1);
  lidar.lowest_elevation = -0.35;
  lidar.highest_elevation = 0.1;
  const Pose mount = Pose::level(0, 0, 1.1, 0);
  const Solids table{{1.7F, 0, 0.72F, 1.6F, 1.6F, 0.06F, 0}};
  const Cloud small = moved(cloud_of(room(5.2F, 3, 2.5F, table), lidar), mount.inverse());
  CHECK((detect_anyway(small).point_ids == ground_id).count() == 0);
  CHECK(is_boxed(detect(small, mounted(mount)), {1.7F, 0, 0.745F}));
  const Cloud large = moved(cloud_of(room(14, 10, 2.5F, table), lidar), mount.inverse());
  CHECK(is_boxed(detect(large), {1.7F, 0, 0.745F - 1.1F}));
}

TEST_CASE("A mounted planar scanner sees no ground, however low or tilted it is") {
  Lidar planar = lidar_over(std::nullopt);
  planar.beams = 1;
  planar.lowest_elevation = planar.highest_elevation = 0;
  const Cloud cloud = cloud_of({standing(6, 0, 0.2F, 8, 3), standing(0, 7, 5, 0.2F, 3)}, planar);
  for (const auto& [height, pitch] :
       {std::pair(0.1, 0.01), {0.3, 0.01}, {0.3, -0.05}, {0.3, 0.09}}) {
    const Found found = detect(cloud, mounted(Pose(0, 0, height, pi, pitch, 0)));
    CHECK(found.floor.status == FloorStatus::absent);
    CHECK(found.objects.size() == 2);
  }
}

TEST_CASE("A person who lies 20 m away gets a box") {
  for (int step = 0; step < 10; ++step) {
    const float x = 19 + 0.2F * static_cast<float>(step);  // the beams meet it at other heights
    Lidar lidar;
    lidar.ground_z = road;
    lidar.azimuth_step = 0.004;
    lidar.lowest_elevation = -0.2;
    lidar.beams = 32;
    const Found found = detect(cloud_of({standing(x, 3, 0.5F, 1.8F, 0.33F)}, lidar));
    REQUIRE(found.objects.size() == 1);
    CHECK(room_around(found, x, 3) < 0.3F);
  }
}

TEST_CASE("A ramp is ground, and its ceiling takes none of the space over it") {
  Cloud cloud = cloud_of(room(50, 12, 2.8F, {on_floor(12, 3, 0.5F, 0.5F, 1.7F)}), wide_lidar(1.5));
  const auto floor_at = [](float x) { return 0.15F * std::clamp(x - 5, 0.0F, 12.0F); };
  for (Point& point : cloud) point.z += floor_at(point.x);
  ScanOptions options = mounted(Pose());
  options.sensor = {0, 0, 1.5};
  const Found found = detect(cloud, options);
  for (int x = -10; x <= 15; ++x) {
    const auto place = static_cast<float>(x);
    for (const float up : {0.0F, 0.3F, 1.5F})
      CHECK_FALSE(is_boxed(found, {place, 0, floor_at(place) + up}));
  }
  CHECK(room_around(found, 12, 3) < 0.3F);
}

TEST_CASE("A crown is kept from its trunk, and what is above the greatest height is left out") {
  const Solids tree{on_floor(8, 0, 0.3F, 0.3F, 3), {8, 0, 3.2F, 5, 5, 1, 0}};
  const Solids with_bridge{tree[0], tree[1], {-8, 0, 5.5F, 3, 20, 1, 0}};
  const Cloud cloud = moved(cloud_of(with_bridge, wide_lidar(1.8)), Pose::level(0, 0, -1.8, 0));
  ScanOptions options;
  const Found found = detect(cloud, options);
  CHECK_FALSE(is_boxed(found, {6.5F, 1.5F, 0}));
  CHECK(is_boxed(found, {5.51F, 1.5F, 1.2F}));
  CHECK(room_around(found, -8, 0) > 10);
  options.max_height = INFINITY;
  CHECK(room_around(detect(cloud, options), -8, 0) == 0);
}

TEST_CASE("The few points on a barrier's arm are one obstacle") {
  Cloud cloud = cloud_of({});
  for (int k = 0; k < 6; ++k) cloud.push_back({4, 0.5F * static_cast<float>(k), road + 1});
  CHECK((detect(cloud).point_ids.tail(6) >= 0).count() >= 5);
}

TEST_CASE("Judging a room allocates nothing") {
  const Cloud cloud =
      moved(cloud_of(room(10, 7, 2.6F, furniture), wide_lidar(1)), Pose::level(0, 0, -1, 0));
  Found found = detect_anyway(cloud);
  Workspace workspace;
  workspace.reserve({100, static_cast<std::int64_t>(cloud.size())});
  CHECK(allocations_in([&] {
          detect_objects(view_of(cloud), {}, found.objects, found.point_ids, workspace);
        }) == 0);
}

}  // namespace yawbox::test::rooms
