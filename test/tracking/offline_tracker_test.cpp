#include "yawbox/offline_tracker.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/workloads.hpp"

namespace yawbox::test::offline_tracker_test {
namespace {

using BoxList = std::vector<Box<double>>;

TEST_CASE("hindsight fills gaps, drops flicker, and gives one size, label and front") {
  Random random(3);
  OfflineTracker tracker;
  constexpr int count = 60;
  double detector_error = 0;
  for (int k = 0; k < count; ++k) {
    BoxList boxes;
    std::vector<double> scores;
    std::vector<std::int32_t> labels;
    // The sensor drives at 5 m/s, and the car at 8. Its first boxes are weak, and point backwards.
    const Box<double> car{10 + 0.3 * k + random.normal(0.1),
                          4 + random.normal(0.1),
                          0,
                          k == 20 ? 8 : 4 + random.normal(0.1),
                          2,
                          1.5,
                          k < 4 || k == 40 ? pi : 0};
    detector_error += std::abs(car.y - 4);
    if (k < 25 || k > 32) {
      boxes.push_back(car);
      scores.push_back(k < 4 ? 0.3 : 0.9);
      labels.push_back(k < 2 ? 1 : 0);
    }
    boxes.push_back({random.uniform(-50, 50), random.uniform(-90, -20), 0, 1, 1, 2, 0});
    scores.push_back(k == 9 ? 0.95 : 0.2);
    labels.push_back(2);
    tracker.add(boxes, {0.1 * k, Pose(0.5 * k, 0, 0, 0, 0, 0), scores, labels});
  }
  const auto frames = tracker.finish();
  REQUIRE(frames.size() == count);
  double error = 0;
  for (int k = 0; k < count; ++k) {
    CAPTURE(k);
    REQUIRE(frames[k].size() == 1);
    const TrackedObject& car = frames[k][0];
    CHECK((car.id == 0 && car.label == 0 && car.knows_front));
    CHECK(car.is_seen == (k < 25 || k > 32));
    CHECK(car.box.dx == frames[0][0].box.dx);
    CHECK(std::abs(car.box.dx - 4) < 0.05);
    CHECK(std::abs(car.box.yaw) < 0.01);
    CHECK(std::abs(car.box.x - (10 + 0.8 * k)) < 0.3);
    CHECK(std::abs(car.velocity.x - 8) < 0.7);
    error += std::abs(car.box.y - 4);
  }
  CHECK(error < 0.6 * detector_error);
}

TEST_CASE("parked cars stay though the detector misses them as often as all else") {
  for (const double recall : {0.7, 0.85}) {
    Random random(1);
    OfflineTracker tracker;
    constexpr int cars = 20;
    for (int k = 0; k < 60; ++k) {
      BoxList boxes;
      std::vector<double> scores;
      for (int car = 0; car < cars; ++car) {
        if (random.uniform() > recall) continue;
        boxes.push_back({7.0 * car + random.normal(0.1), 5 + random.normal(0.1), 0, 4, 2, 1.5, 0});
        scores.push_back(random.uniform(0.5, 0.95));
      }
      for (int stray = 0; stray < 5; ++stray) {
        boxes.push_back({random.uniform(-50, 150), random.uniform(-90, -20), 0, 4, 2, 1.5, 0});
        scores.push_back(random.uniform(0.3, 0.95));
      }
      tracker.add(boxes, {0.1 * k, Pose(), scores, {}});
    }
    CAPTURE(recall);
    const std::vector<TrackedObject> tracks = tracker.finish()[30];
    CHECK(tracks.size() >= cars - 1);  // the strays make the cars' lower scores count for less
    for (const TrackedObject& track : tracks) CHECK((track.box.y > 0 && track.confidence < 1));
  }
}

TEST_CASE("an offline track follows a full turn, at any rate") {
  for (const double period : {0.05, 0.1, 0.5}) {
    OfflineTracker tracker;
    const auto car_at = [](double time) {
      const double yaw = 0.4 * time;
      return Box<double>{15 * std::sin(yaw), -15 * std::cos(yaw), 0, 4, 2, 1.5, yaw};
    };
    const int count = static_cast<int>(20 / period);
    for (int k = 0; k < count; ++k)
      tracker.add(BoxList{car_at(k * period)}, {k * period, Pose(), {}, {}});
    const auto frames = tracker.finish();
    for (int k = 0; k < count; ++k) {
      CAPTURE(period, k);
      REQUIRE(frames[k].size() == 1);
      const Box<double> box = frames[k][0].box, truth = car_at(k * period);
      CHECK(std::hypot(box.x - truth.x, box.y - truth.y) < 0.3);
      CHECK(std::abs(std::remainder(box.yaw - truth.yaw, 2 * pi)) < 0.02);
    }
  }
}

TEST_CASE("a person may turn round at once, but a car may not") {
  for (const double length : {0.8, 4.5}) {
    for (const bool is_hidden : {false, true}) {
      OfflineTracker tracker;
      for (int k = 0; k < 100; ++k) {
        const double yaw = pi * std::clamp((k - 58) / 4., 0., 1.);
        const BoxList boxes(is_hidden && k > 55 && k < 65 ? 0 : 1,
                            {5, 5, 0, length, 0.7, 1.7, yaw});
        tracker.add(boxes, {0.1 * k, Pose(), {}, {}});
      }
      const auto frames = tracker.finish();
      CAPTURE(length, is_hidden);
      CHECK(std::cos(frames[50].at(0).box.yaw) > 0.9);
      CHECK(std::cos(frames[70].at(0).box.yaw) * (length < 1 ? -1 : 1) > 0.9);
    }
  }
}

TEST_CASE("an offline tracker keeps drives apart, however short they are") {
  OfflineTracker tracker;
  CHECK(tracker.finish().empty());
  const BoxList boxes = {{NAN, 0, 0, 1, 1, 1, 0}, {5, 0, 0, 4, 2, 2, 0}};
  for (int drive = 0; drive < 12; ++drive) {
    for (int k = 0; k <= drive; ++k) tracker.add(boxes, {0.1 * k, {}, {}, {}});
    CHECK_THAT(error_of([&] { tracker.add(boxes, {-1, {}, {}, {}}); }), has_text("at least 0"));
    const auto frames = tracker.finish();
    REQUIRE(static_cast<int>(frames.size()) == drive + 1);
    for (const auto& frame : frames) {
      REQUIRE(frame.size() == 1);
      CHECK((frame[0].id == drive && frame[0].row == 1 && frame[0].box.x == 5));
    }
  }
}

}  // namespace
}  // namespace yawbox::test::offline_tracker_test
