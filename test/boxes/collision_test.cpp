#include "yawbox/eigen/collision.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/reference.hpp"
#include "support/workloads.hpp"
#include "yawbox/names.hpp"
#include "yawbox/scan_tracker.hpp"

namespace yawbox::test::collision {
namespace {

using std::int64_t;
using Row = std::array<double, 7>;
using Times = std::vector<double>;

constexpr double never = HUGE_VAL;

double vertical_gap(const Row& a, const Row& b) {
  return std::abs(a[2] - b[2]) - (a[5] + b[5]) / 2;
}

double level_gap(const Row& a, const Row& b) {
  return static_cast<double>(exact_measure(Measure::distance_bev, a.data(), b.data()));
}

/// At most the level gap, and much quicker to find.
double circles_gap(const Row& a, const Row& b) {
  return std::hypot(a[0] - b[0], a[1] - b[1]) -
         (std::hypot(a[3], a[4]) + std::hypot(b[3], b[4])) / 2;
}

bool overlap(const Row& a, const Row& b) {
  return vertical_gap(a, b) < 0 && circles_gap(a, b) < 0 && level_gap(a, b) < 0;
}

Row moved(const float* box, int64_t cols, double time) {
  Row row{};
  std::copy_n(box, 7, row.begin());
  for (int axis = 0; axis < 2 && cols == 9; ++axis) row[axis] += box[7 + axis] * time;
  return row;
}

/// The arguments of `check_paths`, and where its boxes are at any time.
struct Case {
  template <class T>
  PathChecks<T> check(OptionalWorkspace workspace = {}) const {
    return check_paths(Table<T>(paths).view(), Table<T>(obstacles).view(), times, options,
                       *workspace);
  }

  int64_t steps() const { return static_cast<int64_t>(times.size()); }
  int64_t obstacle_count() const { return obstacles.rows / (options.predicted ? steps() : 1); }

  /// NaN where the box is absent.
  Row between_samples(const Table<float>& boxes, int64_t index, double time) const {
    const auto step = std::upper_bound(times.begin(), times.end(), time) - times.begin() - 1;
    const auto next = time == times[step] ? step : step + 1;
    const double share = next == step ? 0 : (time - times[step]) / (times[next] - times[step]);
    const Row from = moved(boxes[index * steps() + step], 7, 0);
    const Row to = moved(boxes[index * steps() + next], 7, 0);
    Row row{};
    for (int i = 0; i < 6; ++i) row[i] = from[i] + share * (to[i] - from[i]);
    row[6] = from[6] + share * std::remainder(to[6] - from[6], 2 * pi);
    if (from == Row{} || to == Row{}) row.fill(NAN);
    return row;
  }
  Row robot(int64_t path, double time) const {
    Row row = between_samples(paths, path, time);
    for (const int side : {3, 4}) row[side] += 2 * options.margin;
    return row;
  }
  Row obstacle(int64_t index, double time) const {
    if (options.predicted) return between_samples(obstacles, index, time);
    return moved(obstacles[index], obstacles.cols, time);
  }

  /// The first of many times at which the path overlaps an obstacle.
  double sampled_contact(int64_t path) const {
    constexpr int parts = 16;
    for (int64_t i = 0; i <= (steps() - 1) * parts; ++i) {
      const double start = times[i / parts];
      const double end = times[(i + parts - 1) / parts];
      const double time = start + (end - start) * static_cast<double>(i % parts) / parts;
      const Row own = robot(path, time);
      for (int64_t index = 0; index < obstacle_count(); ++index) {
        if (overlap(own, obstacle(index, time))) return time;
      }
    }
    return never;
  }

  double clearance(int64_t path) const {
    double least = never;
    for (const double time : times) {
      const Row own = robot(path, time);
      for (int64_t index = 0; index < obstacle_count(); ++index) {
        const Row other = obstacle(index, time);
        if (vertical_gap(own, other) < 0 && circles_gap(own, other) < least)
          least = std::min(least, level_gap(own, other));
      }
    }
    return least;
  }

  Table<float> paths, obstacles;
  Times times;
  PathOptions options{};
};

/// Cars in both forms of motion and at rest; and ones that spin, grow, climb and vanish.
std::vector<Case> traffic(int64_t paths, int64_t obstacles, int64_t steps, std::uint64_t seed) {
  Random random(seed);
  Times times{0.25};
  while (static_cast<int64_t>(times.size()) < steps)
    times.push_back(times.back() + random.uniform(0.05, 0.4));
  const double side = 22 * std::sqrt(obstacles);
  Table<float> cars = moving_cars(obstacles, side, seed);
  for (int64_t i = 0; i < obstacles; i += 5) cars[i][2] += 2;
  Table<float> wild = predictions_of(cars, times);
  for (int64_t row = 0; row < wild.rows; ++row) {
    for (int col = 2; col < 7; ++col)
      wild[row][col] += static_cast<float>(random.uniform(0, col == 6 ? 9 : 2));
    if (random.below(6) == 0) std::fill_n(wild[row], 7, 0.0F);
  }
  const Table<float> fan = arcs(paths, times, 1.5, seed);
  return {{fan, cars, times, {0, false}},
          {fan, parked_cars(obstacles, side, seed), times, {0.25, false}},
          {fan, predictions_of(cars, times), times, {0.5, true}},
          {fan, wild, times, {0, true}}};
}

template <class T>
std::vector<double> all_of(const PathChecks<T>& found) {
  std::vector<double> all(found.time.begin(), found.time.end());
  all.insert(all.end(), found.obstacle.begin(), found.obstacle.end());
  all.insert(all.end(), found.clearance.begin(), found.clearance.end());
  return all;
}

/// A cube of 1 m that covers 100 m along x in one second.
Case dash_past(Table<float> obstacles, PathOptions options = {}) {
  return {{{0, 0, 0, 1, 1, 1, 0}, {100, 0, 0, 1, 1, 1, 0}}, std::move(obstacles), {0, 1}, options};
}

}  // namespace

TEMPLATE_TEST_CASE("The time to collision has the values worked out on paper", "", float, double) {
  const auto from_car = [](std::initializer_list<TestType> other) {
    const Table<TestType> car{{0, 0, 0, 4, 2, 2, 0, 10, 0}};
    return time_to_collision(car.view(), Table<TestType>({other}).view())(0, 0);
  };
  CHECK(from_car({24, 0, 0, 4, 2, 2, 0, 0, 0}) == 2);
  CHECK(from_car({24, 1, 1, 4, 2, 2, 0, -10, 0}) == 1);
  CHECK(from_car({30, 8, 0, 4, 2, 2, 0, 0, -2}) == 3);
  CHECK(from_car({3, 0, 0, 4, 2, 2, 0, 50, 0}) == 0);
  CHECK(from_car({4, 0, 0, 4, 2, 2, 0, 0, 0}) == 0);
  CHECK(from_car({22, 0, 1, 0, 0, 0, 0, 0, 0}) == 2);  // a point, level with the roof
  CHECK(from_car({4, 0, 0, 4, 2, 2, 0, 10, 0}) == never);
  CHECK(from_car({24, 2, 0, 4, 2, 2, 0, 0, 0}) == never);
  CHECK(from_car({24, 0, 2, 4, 2, 2, 0, 0, 0}) == never);
  CHECK(from_car({-24, 0, 0, 4, 2, 2, 0, 0, 0}) == never);
  CHECK(from_car({0, 0, 0, 0, 0, 0, 0, 0, 0}) == never);
  CHECK(std::isnan(from_car({24, 0, 0, 4, 2, 2, 0, INFINITY, 0})));
  CHECK(std::isnan(from_car({24, 0, 0, -4, 2, 2, 0, 0, 0})));
}

TEMPLATE_TEST_CASE("A point meets a wall of no thickness, at any heading", "", float, double) {
  using T = TestType;
  for (int i = 0; i < 200; ++i) {
    const double yaw = 0.0317 * i;
    const auto cos = static_cast<T>(std::cos(yaw)), sin = static_cast<T>(std::sin(yaw));
    const Table<T> point{{0, 0, 0, 0, 0, 1, static_cast<T>(yaw), 10 * cos, 10 * sin}};
    const auto across = static_cast<T>(yaw + pi / 2);
    const Table<T> walls{{50 * cos, 50 * sin, 0, 2, 0, 1, across, 0, 0},
                         {0, 0, 0, 2, 0, 1, across, 0, 0},
                         {50 * cos - 2 * sin, 50 * sin + 2 * cos, 0, 2, 0, 1, across, 0, 0}};
    const Array2<T> times = time_to_collision(point.view(), walls.view());
    CHECK(std::abs(times(0, 0) - 5) < 1e-5);
    CHECK(times(0, 1) == 0);
    CHECK(times(0, 2) == never);
  }
}

TEMPLATE_TEST_CASE("At the time to collision the boxes touch, and before it they are apart", "",
                   float, double) {
  const double tolerance = sizeof(TestType) == sizeof(float) ? 2e-5 : 1e-12;
  const Table<float> a = moving_cars(25, 30, 1), b = moving_cars(40, 30, 2);
  const Table<TestType> first(a), second(b);
  const Array2<TestType> times = time_to_collision(first.view(), second.view());
  CHECK((times == time_to_collision(second.view(), first.view()).transpose()).all());
  CHECK((times > 0 && times < never).count() > 50);
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < b.rows; ++j) {
      CAPTURE(i, j);
      const double found = times(i, j);
      const auto gap = [&](double t) { return level_gap(moved(a[i], 9, t), moved(b[j], 9, t)); };
      if (found == 0) CHECK(gap(0) < tolerance);
      if (found > 0 && found < never) CHECK(std::abs(gap(found)) < tolerance * (1 + found));
      bool is_apart = true;
      for (int k = 0; k < 500 && 0.02 * k < found; ++k)
        is_apart = is_apart && !overlap(moved(a[i], 9, 0.02 * k), moved(b[j], 9, 0.02 * k));
      CHECK(is_apart);
    }
  }
}

TEST_CASE("Times to collision do not depend on the frame") {
  const Table<double> cars(moving_cars(60, 30, 1));
  Table<double> elsewhere = cars;
  Workspace workspace;
  transform_boxes(cars, Pose::level(5e5, 4e6, 30, 2), FurtherColumns::velocity, elsewhere,
                  workspace);
  const Array2<double> here = time_to_collision(cars.view(), cars.view());
  const Array2<double> there = time_to_collision(elsewhere.view(), elsewhere.view());
  CHECK((here == there || (here - there).abs() < 1e-6).all());
}

TEMPLATE_TEST_CASE("Times to collision are the same on every tier, thread count and layout", "",
                   float, double) {
  using T = TestType;
  for (const auto& [rows, cols] : {std::pair(0, 3), {1, 1}, {40, 3}, {3, 300}, {150, 290}}) {
    Table<float> spoilt = moving_cars(cols, 30, 2);
    spoil(spoilt.values, 0.02, 1);
    const Table<T> a(moving_cars(rows, 30, 1)), b(spoilt);
    Table<T> expected(rows, cols);
    for (int i = 0; i < rows; ++i) {
      const Array1<T> row =
          time_to_collision_aligned(View<const T>(a[i], cols, 9, 0, sizeof(T)), b.view());
      std::copy(row.begin(), row.end(), expected[i]);
    }
    for (Workspace& workspace : workspace_per_tier()) {
      workspace.set_threads(2);
      for (const Layout layout : all_layouts) {
        LaidOut<T> out(Table<T>(rows, cols, -7), layout);
        time_to_collision(LaidOut(a, layout), LaidOut(b, layout), out, workspace);
        CHECK(same_bits(out.values(), expected.values));
      }
    }
  }
}

TEST_CASE("Checked paths agree with dense sampling") {
  int hit = 0, clear = 0;
  for (const auto& [obstacles, steps] : {std::pair(12, 19), {6, 34}, {20, 2}, {300, 4}}) {
    for (const Case& one : traffic(16, obstacles, steps, steps)) {
      const PathChecks<float> narrow = one.check<float>();
      const PathChecks<double> wide = one.check<double>();
      for (int64_t path = 0; path < wide.time.size(); ++path) {
        CAPTURE(obstacles, one.obstacles.cols, one.options.margin, path);
        const double sampled = one.sampled_contact(path);
        const double clearance = one.clearance(path);
        ++(sampled < never ? hit : clear);
        const auto agrees = [&](const auto& found, double tolerance) {
          const double time = found.time(path);
          CHECK(time <= sampled);
          CHECK(std::abs(found.clearance(path) - clearance) < tolerance);
          REQUIRE((time == never) == (found.obstacle(path) == no_obstacle));
          if (time == never) return;
          const Row own = one.robot(path, time), other = one.obstacle(found.obstacle(path), time);
          CHECK(level_gap(own, other) < contact_tolerance);
          CHECK(vertical_gap(own, other) < contact_tolerance);
        };
        agrees(narrow, 2e-5);
        agrees(wide, 1e-12);
      }
    }
  }
  CHECK(std::min(hit, clear) > 40);
}

TEMPLATE_TEST_CASE("A contact between two samples is found", "", float, double) {
  const auto first_contact = [](const Case& one) { return one.check<TestType>().time(0); };
  const auto is_just_before = [](double time, double exact) {
    return time <= exact && time > exact - 1e-4;
  };
  CHECK(is_just_before(first_contact(dash_past({{50.5, 0, 0, 0, 9, 9, 0}})), 0.5));
  CHECK(is_just_before(first_contact(dash_past({{51, -50, 0, 1, 1, 1, 0, 0, 100}})), 0.5));
  CHECK(is_just_before(first_contact(dash_past({{51, 1.2F, 0, 1, 1, 1, 0}}, {0.25})), 0.4975));
  CHECK(first_contact(dash_past({{51, 0.9999F, 0, 1, 1, 1, 0}})) < never);
  CHECK(first_contact(dash_past({{51, 1.011F, 0, 1, 1, 1, 0}})) == never);
  CHECK(first_contact(dash_past({{51, 0, 1.011F, 1, 1, 1, 0}}, {0.25})) == never);

  // A beam that turns on the spot, from 170 to 190 degrees, and a post within its reach.
  const auto beam_and = [](float x, float y) {
    return Case{{{0, 0, 0, 20, 0.1F, 1, 2.967F}, {0, 0, 0, 20, 0.1F, 1, -2.967F}},
                {{x, y, 0, 0.01F, 0.01F, 1, 0}},
                {0, 1}};
  };
  CHECK(std::abs(first_contact(beam_and(9.99F, 0)) - 0.484) < 0.003);
  CHECK(first_contact(beam_and(10.02F, 0)) == never);
  CHECK(first_contact(beam_and(0, 5)) == never);
}

TEST_CASE("A floor is touched from upon it, and passed over from just above") {
  CHECK(dash_past({{50, 0, -1, 200, 9, 1, 0}}).check<float>().time(0) == 0);
  // Rounding would make this a contact if the search had not left it out.
  CHECK(dash_past({{50, 0, -1.00005F, 200, 9, 1, 0}}).check<float>().time(0) == never);
}

TEST_CASE("A row of zeros is an obstacle that is absent") {
  const std::vector<double> clear = {never, no_obstacle, never};
  CHECK(all_of(dash_past({}).check<float>()) == clear);
  CHECK(all_of(dash_past(Table<float>(3, 7)).check<float>()) == clear);
  CHECK(all_of(dash_past(Table<float>(3, 9)).check<float>()) == clear);
  // It neither waits for the robot nor flies to the origin, but counts at its own sample.
  const Case leaves = dash_past({{50, 0, 0, 1, 1, 1, 0}, {0, 0, 0, 0, 0, 0, 0}}, {0, true});
  CHECK(all_of(leaves.check<float>()) == std::vector<double>{never, no_obstacle, 49});
  const Case comes = dash_past({{0, 0, 0, 0, 0, 0, 0}, {99.5, 0, 0, 1, 1, 1, 0}}, {0, true});
  CHECK(all_of(comes.check<float>()) == std::vector<double>{1, 0, -0.5});
}

TEMPLATE_TEST_CASE("What is not finite never comes out as clear", "", float, double) {
  Random random(1);
  for (const Case& good : traffic(3, 20, 35, 1)) {
    const PathChecks<TestType> before = good.check<TestType>();
    for (int col = 0; col < good.obstacles.cols; ++col) {
      for (const float value : {NAN, -INFINITY, 1e30F}) {
        CAPTURE(col, value);
        Case bad = good;
        const int row = random.below(bad.obstacles.rows);
        bad.obstacles[row][col] = value;
        PathChecks<TestType> found = bad.check<TestType>();
        CHECK((found.time == 0.25 && found.clearance == -INFINITY).all());
        CHECK((found.obstacle == (good.options.predicted ? row / 35 : row)).all());

        bad = good;
        bad.paths[35 + random.below(35)][col % 7] = value;
        found = before;
        found.time(1) = 0.25, found.obstacle(1) = invalid_path, found.clearance(1) = -INFINITY;
        CHECK(all_of(bad.check<TestType>()) == all_of(found));
      }
    }
  }
}

TEMPLATE_TEST_CASE("Checked paths are the same on every tier, thread count and layout", "", float,
                   double) {
  using T = TestType;
  for (const auto& [paths, obstacles, steps] : {std::array{260, 300, 17}, {5, 9, 1}, {9, 5, 32}}) {
    for (const Case& one : traffic(paths, obstacles, steps, 1)) {
      const std::vector<double> expected = all_of(one.check<T>());
      for (Workspace& workspace : workspace_per_tier()) {
        INFO(name_of(workspace.tier()) << ", " << paths << " paths");
        CHECK(same_bits(all_of(one.check<T>(workspace)), expected));
        workspace.set_threads(2);
        const LaidOut<T> odd_paths(Table<T>(one.paths), Layout::odd_bytes);
        const LaidOut<T> odd_obstacles(Table<T>(one.obstacles), Layout::column_major);
        const auto found = check_paths(View<const T>(odd_paths), View<const T>(odd_obstacles),
                                       one.times, one.options, workspace);
        CHECK(same_bits(all_of(found), expected));
      }
    }
  }
}

TEST_CASE("Culling changes no path's result") {
  for (const Case& whole : traffic(70, 400, 18, 2)) {
    const int64_t rows_each = whole.obstacles.rows / 400;
    Array1<double> time = Array1<double>::Constant(70, never);
    Array1<float> clearance = Array1<float>::Constant(70, INFINITY);
    for (int64_t i = 0; i < 400; ++i) {
      const View<const float> one = whole.obstacles.view().middle_rows(i * rows_each, rows_each);
      const auto alone = check_paths(whole.paths.view(), one, whole.times, whole.options);
      time = time.min(alone.time);
      clearance = clearance.min(alone.clearance);
    }
    const PathChecks<float> found = whole.check<float>();
    CHECK((found.time == time).all());
    CHECK((found.clearance == clearance).all());
  }
}

TEST_CASE("Tracks and their predictions are obstacles as they are") {
  Tracker tracker;
  TrackerFrame<double> frame;
  for (int k = 0; k <= 20; ++k) {
    frame.time = 1e9 + 0.1 * k;
    tracker.update(Table<double>{{9, 30, 0, 4, 2, 2, 0}, {44.0 - k, 0, 0, 4, 2, 2, pi}}, frame);
  }
  const std::vector<TrackedObject>& tracks = tracker.tracks();
  const std::vector<Box<float>> waiting(4, {0, 0, 0, 4, 2, 2, 0});
  const PathChecks<double> steady = check_paths(waiting, tracks, even_times(4, 1));
  CHECK(steady.obstacle(0) == 1);
  CHECK(std::abs(steady.time(0) - 2) < 0.05);

  std::vector<ScanTrack> robot(2);
  robot[1].box = {0, 0, 0, 4, 2, 2, 0};
  CHECK(std::abs(time_to_collision(robot, tracks)(1, 1) - steady.time(0)) < 1e-3);

  Times clock = even_times(4, 1);
  std::vector<std::vector<TrackedObject>> predictions(4);
  for (int k = 0; k < 4; ++k) predictions[k] = tracker.predict(clock[k] += frame.time);
  CHECK(std::abs(check_paths(waiting, predictions, clock).time(0) - frame.time - 2) < 0.05);
  CHECK_THAT(error_of([&] { check_paths(waiting, tracks, clock); }), has_text("at most 3600"));
  predictions[2].pop_back();
  CHECK_THAT(error_of([&] { check_paths(waiting, predictions, clock); }), has_text("same tracks"));
}

TEST_CASE("Collision checks name what is wrong with their arguments") {
  const Table<float> three = crowd(3, 1);
  const auto error = [&](const Times& times, PathOptions options = {}) {
    return error_of([&] { check_paths(crowd(4, 1).view(), three.view(), times, options); });
  };
  CHECK(error({}) == "check_paths: times must have at least one value");
  CHECK(error({1, 1}) == "check_paths: times[1] must be above the one before, but is 1");
  CHECK_THAT(error({0, NAN}), has_text("times[1] must be finite"));
  CHECK_THAT(error({0, 1, 2}), has_text("paths must each have a row for each of the 3 times"));
  CHECK_THAT(error({0, 1}, {0, true}), has_text("obstacles must each have a row for each"));
  CHECK_THAT(error({0, 1}, {-1}), has_text("margin must be from 0"));
  CHECK(error_of([&] { time_to_collision(three.view(), three.view()); }) ==
        "time_to_collision: a must have at least 9 columns, but is 3 x 7");
}

}  // namespace yawbox::test::collision
