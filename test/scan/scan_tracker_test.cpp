#include "yawbox/scan_tracker.hpp"

#include <limits>
#include <set>

#include "scan/made_scans.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace yawbox::test::scan_tracker_test {
namespace {

using Tracks = std::vector<ScanTrack>;

struct Mover {
  Box<float> start;
  Vector2<double> velocity;
};

Mover walker(float x, float y, double vx, double vy) {
  return {on_floor(x, y, 0.3F, 0.5F, 1.7F, static_cast<float>(std::atan2(vy, vx))), {vx, vy}};
}

/// A world with its floor at z = 0, and a robot that drives an arc from its origin.
struct Scene {
  Pose pose_at(double time) const {
    const double half_turn = turn_rate * time / 2;
    const double chord = speed * time * (half_turn == 0 ? 1 : std::sin(half_turn) / half_turn);
    return Pose::level(chord * std::cos(half_turn), chord * std::sin(half_turn), 0, 2 * half_turn);
  }

  Box<float> box_at(const Mover& mover, double time) const {
    const Pose shift = Pose::level(time * mover.velocity.x, time * mover.velocity.y, 0, 0);
    return transform_box(mover.start, pose_at(time).inverse() * shift);
  }

  /// In the sensor's frame.
  Cloud scan_at(double time) const {
    Solids solids;
    for (const Box<float>& box : standing) solids.push_back(box_at({box, {0, 0}}, time));
    for (const Mover& mover : movers) solids.push_back(box_at(mover, time));
    Lidar own = lidar;
    own.position.z = height;
    own.seed = std::llround(1000 * time);
    return moved(cloud_of(solids, own), Pose::level(0, 0, -height, 0));
  }

  ScanOptions options() const { return mounted(Pose::level(0, 0, height, 0)); }

  Solids standing;
  std::vector<Mover> movers;
  double speed = 0;
  double turn_rate = 0;
  double height = 1.75;
  Lidar lidar = lidar_over(0);
};

Scene street() {
  return {{on_floor(0, 13, 24, 2, 5), on_floor(24, -13, 20, 2, 5), on_floor(-14, -13, 14, 4, 5),
           on_floor(30, 12, 12, 4, 5), on_floor(14, -6.5F, 4.5F, 1.8F, 1.5F),
           on_floor(-8, 7, 4.5F, 1.8F, 1.5F), on_floor(9, 9, 0.3F, 0.3F, 4)},
          {{on_floor(22, 3, 4.5F, 1.8F, 1.5F), {-8, 0}},
           {on_floor(-12, -3, 4.5F, 1.8F, 1.5F), {11, 0}},
           walker(8, -9, -1, 0.8)},
          7,
          0.1};
}

/// Two people in the open, and one who brushes along a wall.
Scene office(double speed, double turn_rate) {
  Scene scene{
      room(14, 9, 2.7F, {on_floor(4, 2.8F, 1.6F, 0.8F, 1), on_floor(-4, -3, 0.8F, 1.6F, 1.8F)}),
      {walker(3, -2.5F, 0.6, 1), walker(-2, 1.5F, -1.2, 0), walker(-1, -4.1F, 1.1, 0)},
      speed,
      turn_rate,
      0.6};
  scene.lidar.beams = 16;
  scene.lidar.lowest_elevation = -15 * pi / 180;
  scene.lidar.highest_elevation = 15 * pi / 180;
  scene.lidar.azimuth_step = 0.4 * pi / 180;
  return scene;
}

/// Checks that each mover has a track with its velocity, and nothing else. Returns their ids.
std::vector<std::int64_t> check_movers(const Scene& scene, double time, const Tracks& tracks) {
  INFO("at " << time << " s");
  std::vector<std::int64_t> ids(scene.movers.size(), -1);
  for (const ScanTrack& track : tracks) {
    if (track.motion != MotionState::moving) {
      CHECK((track.velocity.x == 0 && track.velocity.y == 0));
      continue;
    }
    INFO("the track at " << track.box.x << ", " << track.box.y);
    const auto is_own = [&](const Mover& mover) {
      const Box<float> box = scene.box_at(mover, time);
      return std::hypot(box.x - track.box.x, box.y - track.box.y) < box.dx / 2 + 0.5;
    };
    const auto mover = std::find_if(scene.movers.begin(), scene.movers.end(), is_own);
    REQUIRE(mover != scene.movers.end());
    const auto [vx, vy] = transform_track(track, scene.pose_at(time)).velocity;
    const Vector2<double> truth = mover->velocity;
    CHECK(std::hypot(vx - truth.x, vy - truth.y) < 0.4 + 0.05 * std::hypot(truth.x, truth.y));
    ids[mover - scene.movers.begin()] = track.id;
  }
  CHECK_THAT(ids, !Catch::Matchers::VectorContains(std::int64_t{-1}));
  return ids;
}

/// Drives for 1.5 s, and checks the last third.
void check_drive(const Scene& scene, bool has_poses, int rate = 10) {
  ScanTracker tracker(scene.options());
  std::set<std::vector<std::int64_t>> ids;
  for (int k = 0; 2 * k <= 3 * rate; ++k) {
    const double time = static_cast<double>(k) / rate;
    // Given poses are a little off, as odometry's are.
    const Pose rough = scene.pose_at(time) * Pose::level(0.05 * (k % 3), 0, 0, 0.003 * (k % 2));
    tracker.update(view_of(scene.scan_at(time)), time,
                   has_poses ? std::optional(rough) : std::nullopt);
    if (time < 1) continue;
    ids.insert(check_movers(scene, time, tracker.tracks()));
    const Pose error = scene.pose_at(time).inverse() * tracker.pose().value();
    CHECK(std::hypot(error.translation().x, error.translation().y, error.translation().z) < 0.1);
  }
  CHECK(ids.size() == 1);
}

std::int64_t count_of(MotionState motion, const Tracks& tracks) {
  return std::count_if(tracks.begin(), tracks.end(),
                       [&](const Track& track) { return track.motion == motion; });
}

/// All that a caller can read.
std::vector<double> numbers_of(const ScanTracker& tracker) {
  std::vector<double> numbers(tracker.point_ids().begin(), tracker.point_ids().end());
  const std::array<double, 12> pose = tracker.pose().value_or(Pose()).matrix();
  numbers.insert(numbers.end(), pose.begin(), pose.end());
  for (const ScanTrack& t : tracker.tracks()) {
    numbers.insert(numbers.end(),
                   {static_cast<double>(t.id), static_cast<double>(t.motion), t.box.x, t.box.y,
                    t.box.dx, t.box.yaw, t.velocity.x, t.velocity.y, t.velocity_covariance.xy,
                    t.top, t.footprint(0, 0)});
  }
  return numbers;
}

}  // namespace

TEST_CASE("In a street, traffic gets its velocity with rough poses or none, at any rate") {
  check_drive(street(), /*has_poses=*/true);
  for (const int rate : {5, 10, 20}) check_drive(street(), /*has_poses=*/false, rate);
}

TEST_CASE("In a room, people are followed from a parked robot and from one that drives") {
  check_drive(office(0, 0), /*has_poses=*/false);
  check_drive(office(0.8, 0.4), /*has_poses=*/false);
  check_drive(office(0.8, -0.4), /*has_poses=*/true);
}

TEST_CASE("A sensor that turns by less than a ray from scan to scan keeps its heading") {
  Scene scene = street();
  scene.speed = 0.2;
  scene.turn_rate = 0.03;
  ScanTracker tracker(scene.options());
  for (int k = 0; k <= 40; ++k) tracker.update(view_of(scene.scan_at(0.05 * k)), 0.05 * k);
  CHECK(std::abs(tracker.pose().value().matrix()[4] - std::sin(0.06)) < 0.002);
}

TEST_CASE("Every point of a cluster lies in its track, and what stands becomes still") {
  const Scene scene = street();
  ScanTracker tracker(scene.options());
  for (int k = 0; k < 8; ++k) {
    const Cloud scan = scene.scan_at(0.1 * k);
    const Tracks& tracks = tracker.update(view_of(scan), 0.1 * k);
    if (k == 0) CHECK(count_of(MotionState::unknown, tracks) == static_cast<int>(tracks.size()));
    const Found found = detect(scan, scene.options());
    int faults = 0;
    for (std::size_t i = 0; i < scan.size(); ++i) {
      const std::int32_t row = tracker.point_ids()[i];
      faults += std::min(row, 0) != std::min(found.point_ids[static_cast<int>(i)], 0) ? 1 : 0;
      if (row < 0) continue;
      Box<double> box = tracks.at(row).box;
      for (double* side : {&box.dx, &box.dy, &box.dz})
        *side += 1e-4;  // the mount rounds the points
      const Vector3<double> point{scan[i].x, scan[i].y, scan[i].z + scene.height};
      faults +=
          tracks[row].row == row && geometry::contains(geometry::solid_of(box), point) ? 0 : 1;
    }
    CHECK(faults == 0);
  }
  CHECK(count_of(MotionState::still, tracker.tracks()) >= 7);
}

TEST_CASE("In a bare tunnel nothing is known without poses") {
  Scene tunnel{{on_floor(0, 5, 400, 0.2F, 6), on_floor(0, -5, 400, 0.2F, 6)},
               {{on_floor(12, 0, 4.5F, 1.8F, 1.5F), {20, 0}}},
               15};
  for (const bool has_poses : {false, true}) {
    ScanTracker tracker(tunnel.options());
    for (int k = 0; k < 10; ++k) {
      const Tracks& tracks =
          tracker.update(view_of(tunnel.scan_at(0.1 * k)), 0.1 * k,
                         has_poses ? std::optional(tunnel.pose_at(0.1 * k)) : std::nullopt);
      if (has_poses && k > 5) check_movers(tunnel, 0.1 * k, tracks);
      if (has_poses || k == 0) continue;
      CHECK_FALSE(tracker.pose());
      CHECK(count_of(MotionState::unknown, tracks) == static_cast<int>(tracks.size()));
    }
  }
}

TEST_CASE("Traffic that keeps pace does not pass for the fixed world") {
  Scene jam{{on_floor(0, 7, 400, 0.2F, 6), on_floor(0, -7, 400, 0.2F, 6)}, {}, 20};
  for (const float x : {-24.0F, -11.0F, 11.0F, 24.0F}) {
    for (const float y : {-1.0F, 1.0F})
      jam.movers.push_back({on_floor(x, y * (5.7F - std::abs(x) / 6), 4.5F, 1.8F, 1.5F), {20, 0}});
  }
  for (const bool has_poses : {false, true}) {
    ScanTracker tracker(jam.options());
    for (int k = 0; k < 10; ++k) {
      tracker.update(view_of(jam.scan_at(0.1 * k)), 0.1 * k,
                     has_poses ? std::optional(jam.pose_at(0.1 * k)) : std::nullopt);
    }
    CHECK(tracker.pose().has_value() == has_poses);
    if (has_poses) check_movers(jam, 0.9, tracker.tracks());
  }
}

TEST_CASE("A tram whose flank slides past is never still") {
  Scene scene = street();
  scene.speed = scene.turn_rate = 0;
  scene.movers = {{on_floor(-22, 4, 30, 2.4F, 3.3F), {8, 0}}};
  ScanTracker tracker(scene.options());
  for (int k = 0; k < 35; ++k) {
    for (const ScanTrack& track : tracker.update(view_of(scene.scan_at(0.1 * k)), 0.1 * k)) {
      INFO(k << ": " << track.box.x << ", " << track.box.dx);
      if (std::abs(track.box.y - 4) < 1.5 && track.box.dx + track.box.dy > 8)
        CHECK(track.motion != MotionState::still);
    }
  }
}

TEST_CASE("A floor that was found carries the tracker through a doubtful scan") {
  const Scene scene = street();
  ScanTracker tracker;
  tracker.update(view_of(scene.scan_at(0)), 0);
  Cloud scan = scene.scan_at(0.1);
  const auto is_hidden = [](const Point& p) {
    return p.z < road + 0.1F && !(p.x > 0 && p.x < 5 && std::abs(p.y) < 1);
  };
  scan.erase(std::remove_if(scan.begin(), scan.end(), is_hidden), scan.end());
  REQUIRE(detect_anyway(scan).floor.status != FloorStatus::found);
  tracker.update(view_of(scan), 0.1);
  CHECK(tracker.floor().status == FloorStatus::carried);
  CHECK(tracker.pose());
}

TEST_CASE("A scan tracker passes over bad numbers, and refuses other units") {
  constexpr double huge = std::numeric_limits<float>::max();
  const Scene scene = street();
  ScanTracker tracker(scene.options());
  for (int k = 0; k < 10; ++k) {
    Cloud scan = scene.scan_at(0.1 * k);
    for (const double bad : {double{NAN}, double{INFINITY}, huge, -huge}) {
      const auto value = static_cast<float>(bad);
      scan.insert(scan.end(), {{value, 1, 1}, {5, 5, value}, {value, value, value}});
    }
    if (k == 4) {
      const Tracks& tracks = tracker.update(view_of(scan), NAN);
      CHECK(count_of(MotionState::unknown, tracks) == static_cast<int>(tracks.size()));
      CHECK(tracker.update(View<const float>(nullptr, 0, 3), 0.35).empty());
      CHECK_FALSE(tracker.floor().is_trusted());
      CHECK_THAT(error_of([&] { tracker.update(view_of(scan), 1.7e12); }), has_text("seconds"));
    }
    tracker.update(view_of(scan), 0.1 * k, Pose::level(k % 2 == 0 ? NAN : INFINITY, 0, 0, 0));
    CHECK(tracker.pose());
  }
  check_movers(scene, 0.9, tracker.tracks());

  // A time that falls starts a new drive.
  const std::int64_t old_id = tracker.tracks()[0].id;
  for (const ScanTrack& track : tracker.update(view_of(scene.scan_at(0)), 0))
    CHECK((track.id > old_id && track.motion == MotionState::unknown));

  for (int k = 1; k < 4; ++k) {
    tracker.update(view_of(scene.scan_at(0.1 * k)), 1e-310 * k);
    CHECK_FALSE(tracker.pose());
  }

  ScanTrackerOptions options;
  options.memory = -1;
  CHECK_THAT(error_of([&] { ScanTracker{options}; }), has_text("memory"));
}

TEST_CASE("A scan tracker allocates nothing, and has the same bits on every tier") {
  for (const Scene& scene : {street(), office(0.8, 0.4)}) {
    std::vector<Cloud> scans(8);
    ScanTrackerOptions options = scene.options();
    options.max_points = 0;
    for (int k = 0; k < 8; ++k) {
      scans[k] = scene.scan_at(0.1 * k);
      options.max_points = std::max(options.max_points, view_of(scans[k]).rows());
    }
    ScanTrackerOptions cramped = options;
    cramped.max_points = 1;
    ScanTracker growing(cramped);
    for (int k = 0; k < 8; ++k) growing.update(view_of(scans[k]), 0.1 * k);
    for (const Tier tier : available_tiers()) {
      ScanTracker tracker(options);
      tracker.workspace().set_tier(tier);
      CHECK(allocations_in([&] {
              for (int k = 0; k < 8; ++k) tracker.update(view_of(scans[k]), 0.1 * k);
            }) == 0);
      CHECK(numbers_of(tracker) == numbers_of(growing));
    }
  }
}

}  // namespace yawbox::test::scan_tracker_test
