#include "yawbox/tracker.hpp"

#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/traffic.hpp"

namespace yawbox::test {
namespace {

using Solid = Box<double>;
using Solids = std::vector<Solid>;
using Tracks = std::vector<TrackedObject>;
using Ids = std::vector<std::int64_t>;

Solid car(double x, double y) { return {x, y, 0, 4.5, 1.8, 1.5, 0}; }
Solid person(double x, double y) { return {x, y, 0, 0.8, 0.6, 1.7, 0}; }

TrackerFrame<double> at(double time, std::optional<Pose> pose = {}) { return {time, pose, {}, {}}; }

Ids ids_of(const Tracks& tracks) {
  Ids ids;
  for (const TrackedObject& track : tracks) ids.push_back(track.id);
  return ids;
}

}  // namespace

TEST_CASE("A track keeps its id and finds its velocity, under a turning sensor and at any rate") {
  const double period = GENERATE(0.02, 0.1, 0.5);
  Tracker tracker;
  for (int frame = 0; frame < 40; ++frame) {
    if (frame % 7 == 5) continue;
    const double time = period * (frame + 0.3 * (frame % 2));
    const Pose pose = Pose::level(5e5 + 12 * time, 4e6, 30, 0.3 * time);
    const Solids truth{car(5e5 + 20 * time, 4e6 + 8), person(5e5 + 30, 4e6 - 5 - 1.4 * time)};
    const Solids boxes{transform_box(truth[frame % 2], pose.inverse()),
                       transform_box(truth[1 - frame % 2], pose.inverse())};
    const Tracks& tracks = tracker.update(boxes, at(1.7e9 + time, pose));
    REQUIRE(ids_of(tracks) == Ids{0, 1});
    CHECK(
        (tracks[0].is_seen && tracks[0].row == frame % 2 && std::abs(tracks[0].age - time) < 1e-6));
    if (frame < 20) continue;
    CHECK(difference(tracks[0].box, truth[0]) < 0.01);
    CHECK(std::hypot(tracks[0].velocity.x - 20, tracks[0].velocity.y) < 0.05);
    CHECK(std::hypot(tracks[1].velocity.x, tracks[1].velocity.y + 1.4) < 0.05);
  }
}

TEST_CASE("A hidden object is reported for a moment, and keeps its id for longer") {
  const int hidden = GENERATE(20, 35);
  Tracker tracker;
  int frame = 0;
  const auto see = [&] { return tracker.update(Solids{car(frame, 0)}, at(0.1 * frame)); };
  for (; frame < 30; ++frame) see();
  for (int miss = 1; miss <= hidden; ++miss, ++frame) {
    const Tracks& tracks = tracker.update(Solids{}, at(0.1 * frame));
    REQUIRE(tracks.size() == (miss <= 3 ? 1 : 0));
    if (miss > 3) continue;
    CHECK((!tracks[0].is_seen && tracks[0].row == -1 && std::abs(tracks[0].box.x - frame) < 0.01));
  }
  CHECK(ids_of(see()) == Ids{hidden == 20 ? 0 : 1});
}

TEST_CASE("People who cross in a crowd keep their ids") {
  constexpr int people = 40;
  Random random(1);
  Tracker tracker;
  std::map<int, std::set<std::int64_t>> ids;
  for (int frame = 0; frame < 60; ++frame) {
    // Lanes 0.7 m apart, in turn each way. A tenth of the boxes are missing.
    Solids boxes;
    for (int k = 0; k < people; ++k) {
      const double way = k % 2 == 0 ? 1 : -1;
      const double x = way * (0.14 * frame - 2 - 1.2 * (k % 5));
      boxes.push_back(person(x + random.normal(0.06), 0.7 * (k % 8) + random.normal(0.06)));
      if (frame > 2 && random.below(10) == 0) boxes.back().x = NAN;
    }
    for (const TrackedObject& track : tracker.update(boxes, at(0.1 * frame))) {
      if (track.is_seen) ids[track.row].insert(track.id);
    }
  }
  for (int k = 0; k < people; ++k) CHECK(ids[k] == std::set<std::int64_t>{k});
}

TEST_CASE("False boxes are left out, whatever the scale of the scores") {
  using Scale = std::function<double(double)>;
  const Scale scales[] = {[](double s) { return s; }, [](double s) { return 0.1 + 0.3 * s; },
                          [](double s) { return 100 * s * s; },
                          [](double s) { return std::log(s / (1 - s)) - 5; }};
  for (const Scale& scale : scales) {
    Random random(1);
    Tracker tracker;
    int false_boxes = 0;
    for (int frame = 0; frame < 100; ++frame) {
      Solids boxes;
      std::vector<double> scores;
      for (int k = 0; k < 10; ++k) {
        const bool is_real = k < 5;
        boxes.push_back(is_real ? car(frame, 5 * k)
                                : car(random.uniform(0, 300), random.uniform(40, 300)));
        scores.push_back(scale(is_real ? random.uniform(0.5, 0.95) : random.uniform(0.05, 0.55)));
      }
      TrackerFrame<double> input = at(0.1 * frame);
      input.scores = scores;
      int real = 0;
      for (const TrackedObject& track : tracker.update(boxes, input)) {
        ++(track.box.y < 30 ? real : false_boxes);
      }
      if (frame >= 5) CHECK(real == 5);
    }
    CHECK(false_boxes <= 25);  // of 500
  }
}

TEST_CASE("An object that is always found is believed, however low its score") {
  Tracker tracker;
  const std::vector<double> scores{0.99, 0.1};
  for (int frame = 0; frame < 30; ++frame) {
    TrackerFrame<double> input = at(0.1 * frame);
    input.scores = scores;
    const std::size_t count = tracker.update(Solids{car(0, 0), car(0, 9)}, input).size();
    if (frame == 0) CHECK(count == 1);
    if (frame >= 20) CHECK(count == 2);
  }
}

TEST_CASE("Labels are tracked apart, and an object with two is reported once") {
  const bool has_scores = GENERATE(false, true);
  Tracker tracker;
  const std::vector<double> scores{0.8, 0.9};
  const std::vector<std::int32_t> labels{7, -3};
  TrackerFrame<double> input{0, {}, {}, labels};
  if (has_scores) input.scores = scores;
  for (int frame = 0; frame < 20; ++frame, input.time += 0.1) {
    const Tracks& tracks =
        tracker.update(Solids{person(frame % 2 * 0.1, 0), person(0.1, 0)}, input);
    REQUIRE(tracks.size() == (has_scores ? 1 : 2));
    for (const TrackedObject& track : tracks) CHECK(track.label == labels[track.row]);
    CHECK(tracks.back().label == -3);
  }
}

TEST_CASE("Clusters are followed as they grow, in the fixed frame") {
  Tracker tracker;
  for (int frame = 0; frame < 30; ++frame) {
    // A parked car shows its rear, and then its side too.
    Observation<float> seen{};
    const float length = frame < 10 ? 0.25F : 4.5F;
    seen.body = {40 - static_cast<float>(frame) + length / 2, 4, 0, length, 1.75F, 1.5F, 0};
    seen.seen = {false, true, false, frame >= 10};
    const TrackerFrame<float> input{0.1 * frame, Pose::level(0, frame, 0, pi / 2), {}, {}};
    const Tracks& tracks = tracker.update(std::vector{seen}, input);
    REQUIRE(ids_of(tracks) == Ids{0});
    CHECK(std::hypot(tracks[0].velocity.x, tracks[0].velocity.y) < 1e-6);
  }
  CHECK(difference(tracker.tracks()[0].box, Solid{-4, 42.25, 0, 4.5, 1.75, 1.5, pi / 2}) < 1e-6);
}

TEST_CASE("A full tracker keeps the best boxes, and never allocates") {
  TrackerOptions options;
  options.capacity = 50;
  options.min_confidence = 0;
  options.max_overlap = 1;
  Tracker tracker(options);
  for (int frame = 0; frame < 150; ++frame) {
    const int count = frame * 37 % 80;
    const Table<float> boxes =
        frame % 3 == 0 ? crowd(count, frame) : parked_cars(count, 60, frame / 4);
    std::vector<float> scores(count);
    for (int row = 0; row < count; ++row) scores[row] = static_cast<float>(row);
    const TrackerFrame<float> input{0.1 * frame, {}, scores, {}};
    CHECK(allocations_in([&] { tracker.update(boxes, input); }) == 0);
    const int overflow = std::max(count - 50, 0);
    CHECK(tracker.overflow() == overflow);
    int seen = 0;
    for (const TrackedObject& track : tracker.tracks()) seen += track.row >= overflow ? 1 : 0;
    CHECK((seen == count - overflow && tracker.tracks().size() <= 50));
  }
}

TEST_CASE("Time that runs backwards is an error, and a bad pose a missed frame") {
  Tracker tracker;
  const Solids boxes{car(10, 0)};
  for (int frame = 0; frame <= 10; ++frame) tracker.update(boxes, at(0.1 * frame));
  CHECK(error_of([&] { tracker.update(boxes, at(0.5)); }) ==
        "Tracker::update: the time since the last frame must be at least 0, but is -0.5");
  CHECK(tracker.update(boxes, at(1)).at(0).is_seen);
  const TrackedObject track = tracker.update(boxes, at(1.1, Pose::level(NAN, 0, 0, 0))).at(0);
  CHECK((track.id == 0 && !track.is_seen && track.box == boxes[0]));

  TrackerOptions options;
  options.capacity = 0;
  CHECK_THAT(error_of([&] { Tracker{options}; }), has_text("Tracker: capacity must be"));
}

}  // namespace yawbox::test
