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

/// The ids that each row was seen as.
class IdsByRow {
 public:
  const Tracks& note(const Tracks& tracks) {
    for (const TrackedObject& track : tracks) {
      if (track.is_seen) ids_[track.row].insert(track.id);
    }
    return tracks;
  }

  /// Whether each of so many rows had one id, which no other had.
  bool are_steady(std::size_t rows) const {
    std::set<std::int64_t> all;
    for (const auto& [row, ids] : ids_) {
      if (ids.size() != 1) return false;
      all.insert(*ids.begin());
    }
    return all.size() == rows;
  }

 private:
  std::map<int, std::set<std::int64_t>> ids_;
};

Solid blurred(Solid box, Random& random) {
  box.x += random.normal(0.05);
  box.y += random.normal(0.05);
  return box;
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

TEST_CASE("An object is followed at up to 100 m/s, at any rate and whichever way it points") {
  const double rate = GENERATE(2, 5, 10, 20, 30, 50, 100);
  const double speed = GENERATE(30, 44, -50, 70, 100);
  const int kind = GENERATE(0, 1, 2);
  CAPTURE(rate, speed, kind);
  Random random(1);
  Tracker tracker;
  for (int frame = 0; frame < 2 * rate; ++frame) {
    const double way = speed * frame / rate;
    const Solid box = kind == 0 ? car(way, 3) : kind == 1 ? car(3, way) : person(way, 3);
    const Tracks& tracks = tracker.update(Solids{blurred(box, random)}, at(frame / rate));
    REQUIRE(ids_of(tracks) == Ids{0});
    REQUIRE(tracks[0].is_seen);
  }
  const Vector2<double> velocity = tracker.tracks()[0].velocity;
  CHECK(std::abs((kind == 1 ? velocity.y : velocity.x) - speed) < 1.5);
}

TEST_CASE("Fast cars keep their ids among other traffic, and beside a parked row") {
  const double rate = GENERATE(10, 20);
  const int seed = GENERATE(range(1, 11));
  CAPTURE(rate, seed);
  constexpr double lane_speeds[] = {0, 95, 44, 25, -50, -70};
  Random random(seed);
  Solids starts;
  for (int k = 0; k < 36; ++k) {
    const int lane = k % 6;
    const int place = k / 6;
    starts.push_back(
        car(lane == 0 ? 30 + 5.5 * place : 40 * place + random.uniform(0, 15), 3.5 * lane));
  }
  Tracker tracker;
  IdsByRow ids;
  for (int frame = 0; frame < 15; ++frame) {
    Solids boxes;
    for (int k = 0; k < 36; ++k) {
      boxes.push_back(blurred(starts[k], random));
      boxes[k].x += lane_speeds[k % 6] * frame / rate;
    }
    ids.note(tracker.update(boxes, at(frame / rate, Pose())));
  }
  CHECK(ids.are_steady(36));
}

TEST_CASE("A parked car that is missed does not leap to a neighbour that appears") {
  Tracker tracker;
  IdsByRow ids;
  for (int frame = 0; frame < 10; ++frame) {
    Solids boxes;
    for (int k = 0; k < 6; ++k) boxes.push_back(car(5.5 * k, 4));
    if (frame < 2) boxes[3 - frame].x = NAN;
    ids.note(tracker.update(boxes, at(0.1 * frame)));
  }
  CHECK(ids.are_steady(6));
}

TEST_CASE("Two boxes alone give no object a high speed") {
  // A false box, and then a parked car; or two parked cars, of which two sensors see one each.
  const bool take_turns = GENERATE(false, true);
  Tracker tracker;
  for (int frame = 0; frame < 10; ++frame) {
    const bool is_first = take_turns ? frame % 2 == 0 : frame == 0;
    const Solids boxes{car(is_first ? 0 : 8, 0)};
    for (const TrackedObject& track : tracker.update(boxes, at(0.1 * frame)))
      CHECK(std::abs(track.velocity.x) < 0.01);
  }
  CHECK(ids_of(tracker.tracks()) == (take_turns ? Ids{0, 1} : Ids{0}));
}

TEST_CASE("A fast car is followed past a parked row that could explain its first leap") {
  const double speed = GENERATE(70, 100);
  Tracker tracker;
  IdsByRow ids;
  for (int frame = 0; frame < 12; ++frame) {
    Solids boxes{car(0.2 * speed * frame, 0)};
    for (int k = 0; k < 50; ++k) boxes.push_back(car(6 * k - 20, 3.2));
    const Tracks& tracks = tracker.update(boxes, at(0.2 * frame, Pose()));
    if (frame > 0) ids.note(tracks);
  }
  CHECK(ids.are_steady(51));
}

TEST_CASE("Sensors that see different objects may take turns") {
  const auto [period, stagger] = GENERATE(table<double, double>(
      {{0.1, 0.025}, {0.1, 0.005}, {0.1, 0}, {0.05, 0.0125}, {0.2, 0.05}, {0.2, 0}, {0.4, 0.1}}));
  const bool has_scores = GENERATE(false, true);
  const double speed = GENERATE(5, 60);
  CAPTURE(period, stagger, has_scores, speed);
  const std::vector<double> scores{0.9};
  Tracker tracker;
  Ids expected;
  for (int frame = 0; frame < 80; ++frame) {
    const int sensor = frame % 4;
    const int round = frame / 4;
    TrackerFrame<double> input = at(period * round + stagger * sensor);
    if (has_scores) input.scores = scores;
    if (round == 0) expected.push_back(sensor);
    const Solids boxes{car(sensor == 2 ? speed * input.time : 0, 30 * sensor)};
    const Tracks& tracks = tracker.update(boxes, input);
    REQUIRE(ids_of(tracks) == expected);
    for (const TrackedObject& track : tracks) CHECK(track.is_seen == (track.id == sensor));
  }
  CHECK(std::abs(tracker.tracks()[2].velocity.x - speed) < 0.1);
}

TEST_CASE("A vehicle whose class flickers keeps its id, and has the label of most boxes") {
  const int run = GENERATE(1, 4);
  const double speed = GENERATE(8, 50);
  Tracker tracker;
  std::map<std::int32_t, int> counts;
  for (int frame = 0; frame < 40; ++frame) {
    std::vector<std::int32_t> labels{frame < 20 ? frame / run % 3 : 1};
    Solids boxes{car(0.1 * speed * frame, 0)};
    if (frame > 3 && labels[0] == 1) boxes[0].dz = 2.5;
    ++counts[labels[0]];
    if (frame == 12) {  // once, it is found as both
      boxes.push_back(boxes[0]);
      labels.push_back(labels[0] == 0 ? 1 : 0);
    }
    const std::vector<double> scores(boxes.size(), 0.9);
    const Tracks& tracks = tracker.update(boxes, {0.1 * frame, {}, scores, labels});
    REQUIRE(ids_of(tracks) == Ids{0});
    CHECK(tracks[0].is_seen);
    for (const auto& [label, count] : counts) CHECK(counts.at(tracks[0].label) >= count);
  }
}

TEST_CASE("A pedestrian who is hidden does not become the cyclist beside them") {
  Tracker tracker;
  for (int frame = 0; frame < 20; ++frame) {
    const std::vector<std::int32_t> labels{frame / 10};
    const Solids boxes{frame < 10 ? person(0, 0) : Solid{0, 0.3, 0, 1.8, 0.6, 1.7, 0}};
    tracker.update(boxes, {0.1 * frame, {}, {}, labels});
  }
  CHECK(ids_of(tracker.tracks()) == Ids{1});
}

TEST_CASE("A new car that is missed does not become the truck in the next lane") {
  Tracker tracker;
  for (const std::int32_t frame : {0, 1}) {
    const std::vector<std::int32_t> labels{frame};
    tracker.update(Solids{car(0, 2.7 * frame)}, {0.1 * frame, {}, {}, labels});
  }
  CHECK(tracker.tracks().back().id == 1);
}

TEST_CASE("A crowd keeps its ids over a gap") {
  Tracker tracker;
  IdsByRow ids;
  Random random(1);
  for (int frame = 0; frame < 40; frame += frame == 15 ? 20 : 1) {
    Solids boxes;
    for (int x = 0; x < 20; ++x) {
      for (int y = 0; y < 20; ++y)
        boxes.push_back(blurred(person(2.5 * x + 0.1 * frame, 2.5 * y), random));
    }
    const TrackerFrame<double> input = at(0.1 * frame, Pose());
    CHECK(allocations_in([&] { tracker.update(boxes, input); }) == 0);
    ids.note(tracker.tracks());
  }
  CHECK(ids.are_steady(400));
}

TEST_CASE("Cars keep their ids with few boxes in reach, and with many") {
  const double gap = GENERATE(0.1, 6.0);
  Tracker tracker;
  IdsByRow ids;
  for (int frame = 0; frame < 30; frame += frame == 15 ? 4 : 1) {
    Solids boxes;
    for (int x = 0; x < 8; ++x) {
      for (int y = 0; y < 8; ++y) boxes.push_back(car((4.5 + gap) * x, (1.8 + gap) * y));
    }
    ids.note(tracker.update(boxes, at(0.1 * frame)));
    for (const TrackedObject& track : tracker.tracks()) CHECK(track.is_seen);
  }
  CHECK(ids.are_steady(64));
}

TEST_CASE("predict looks ahead and changes nothing, and reset starts afresh with new ids") {
  Tracker tracker;
  CHECK(tracker.predict(-5).empty());
  for (int frame = 0; frame <= 20; ++frame) tracker.update(Solids{car(frame, 0)}, at(0.1 * frame));
  CHECK(allocations_in([&] { tracker.predict(3); }) == 0);
  const TrackedObject ahead = tracker.predict(2.5).at(0);
  CHECK((ahead.id == 0 && ahead.age == 2.5 && std::abs(ahead.box.x - 25) < 0.01));
  CHECK(tracker.predict(2).at(0).box == tracker.tracks().at(0).box);
  CHECK_THAT(error_of([&] { tracker.predict(1); }), has_text("must be at least 0"));

  CHECK(allocations_in([&] { tracker.reset(); }) == 0);
  CHECK(tracker.tracks().empty());
  const TrackedObject fresh = tracker.update(Solids{car(20, 0)}, at(0)).at(0);
  CHECK((fresh.id == 1 && fresh.age == 0 && fresh.velocity.x == 0));
}

TEST_CASE("One stamp from the future is undone by the next frame") {
  const auto [wrong_frame, lead] =
      GENERATE(table<int, double>({{9, 1e5}, {9, 2}, {9, 0.35}, {1, 1e5}, {0, 1e5}}));
  Tracker tracker;
  for (int frame = 0; frame < 30; ++frame) {
    const double time = 100 + 0.1 * frame + (frame == wrong_frame ? lead : 0);
    const Tracks& tracks = tracker.update(Solids{car(frame, 0)}, at(time));
    if (frame > wrong_frame) REQUIRE(ids_of(tracks) == Ids{wrong_frame == 0 ? 1 : 0});
  }
  CHECK(std::abs(tracker.tracks()[0].velocity.x - 10) < 0.01);
}

TEST_CASE("A stamp from the future does not hide the next one") {
  Tracker tracker;
  for (const double time : {0.0, 0.1, 0.2, 100.0, 0.4, 2.0, 0.6})
    tracker.update(Solids{car(0, 0)}, at(time));
  CHECK(ids_of(tracker.tracks()) == Ids{0});
}

TEST_CASE("Stamps in ms, us or ns are an error, but long pauses are not") {
  const double unit = GENERATE(1e3, 1e6, 1e9);
  const double start = GENERATE(0, 1.7e9);
  const auto error_at = [](const std::vector<double>& times, double first = 0, double factor = 1) {
    Tracker tracker;
    std::string error;
    for (const double time : times)
      error = error_of([&] { tracker.update(Solids{car(0, 0)}, at(factor * (first + time))); });
    return error;
  };
  const auto names_units = has_text("must be in seconds, not in ms, us or ns");
  CHECK_THAT(error_at({0, 0.1, 0.2, 0.3}, start, unit), names_units);
  CHECK_THAT(error_at({0, 0.1, 0.3, 0.4}, start, unit), names_units);
  CHECK_THAT(error_at({0, 0.1, 0.2, 0.3, 0.3}, start, unit), names_units);
  const std::string no_error = error_at({0});
  CHECK(error_at({0, 0.1, 100, 200, 300, 400}) == no_error);
  CHECK(error_at({0, 10, 100, 120, 500}) == no_error);
  CHECK(error_at({0, 100, 200, 300, 300.1}) == no_error);

  BoxFilter filter;  // it has no `memory`, and follows an object at any rate
  for (int k = 0; k < 6; ++k) filter.update(10.0 * k, car(10 * k, 0));
  CHECK(std::abs(filter.predict(50).value().velocity.x - 1) < 0.01);
  CHECK_THAT(error_of([&] { filter.update(1.7e9 * unit, car(0, 0)); }), names_units);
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

TEST_CASE("Fits have no velocity until they prove motion") {
  Tracker tracker;
  for (int k = 0; k < 12; ++k) {
    const double ragged = k * 7 % 5;
    std::vector<Observation<double>> fits(3);
    fits[0].body = {10 + 0.8 * k, 3, 0, 4.5, 1.8, 1.5, 0};
    fits[1].body = {10, -9, 0, 4.5, 1.8, 1.5, 0};
    fits[2].body = {20 + 0.4 * ragged + 0.3 * k, 12, 0, 3 + ragged, 1, 1.5, 0};  // a hedge
    for (Observation<double>& fit : fits) fit.seen.rear = true;
    const std::vector<TrackedObject>& tracks = tracker.update(fits, {0.1 * k, Pose(), {}, {}});
    for (const TrackedObject& track : tracks) {
      if (track.row == 0 && k >= 4) {
        CHECK(track.motion == MotionState::moving);
        CHECK(std::abs(track.velocity.x - 8) < 0.2);
      } else {
        CHECK((track.motion != MotionState::moving && track.velocity.x == 0));
      }
      if (track.row == 1) CHECK((track.motion == MotionState::still) == (k >= 4));
    }
  }
  const std::vector<TrackedObject>& later = tracker.predict(2);
  for (std::size_t i = 0; i < later.size(); ++i) {
    const double way = later[i].box.x - tracker.tracks()[i].box.x;
    CHECK(std::abs(way - 0.9 * later[i].velocity.x) < 1e-9);
  }
}

}  // namespace yawbox::test
