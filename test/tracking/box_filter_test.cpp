#include "yawbox/box_filter.hpp"

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/traffic.hpp"

namespace yawbox::test {
namespace {

using Solid = Box<double>;

constexpr Solid parked{20, 5, 0, 4.5, 1.8, 1.5, 0};

/// A fit of which every face that is turned to the sensor was seen.
Observation<double> fitted(const Solid& box, Vector2<double> sensor = {0, 0}) {
  const Vector2<double> sight =
      geometry::unrotate(sensor - Vector2<double>{box.x, box.y}, geometry::sincos(box.yaw));
  Observation<double> seen{};
  seen.box = seen.body = box;
  seen.sensor = sensor;
  seen.seen = {sight.x > box.dx / 2, -sight.x > box.dx / 2, sight.y > box.dy / 2,
               -sight.y > box.dy / 2};
  return seen;
}

/// Feeds a filter at 10 frames a second, from a sensor at the origin.
struct Follower {
  /// As a fit.
  Track see(const Solid& box, int frames = 1) {
    for (int i = 0; i < frames; ++i) filter.update(0.1 * frame++, fitted(box));
    return filter.track().value();
  }
  Track detect(const Solid& box, int frames = 1) {
    for (int i = 0; i < frames; ++i) filter.update(0.1 * frame++, box, {0, 0});
    return filter.track().value();
  }

  BoxFilter filter;
  int frame = 0;
};

Solid with(Solid box, double Solid::*member, double value) {
  box.*member = value;
  return box;
}

double angle_between(double a, double b) { return std::abs(std::remainder(a - b, 2 * pi)); }

}  // namespace

TEST_CASE("align_heading describes the same solid, nearest to the reference") {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Solid box = any_car(random);
    const double reference = random.uniform(-20, 20);
    const Solid half = align_heading(box, reference);
    CHECK(std::abs(half.yaw - reference) <= pi / 2);
    CHECK((std::abs(std::sin(half.yaw - box.yaw)) < 1e-12 && half.dx == box.dx));

    const Solid quarter = align_heading(box, reference, Turns::quarter);
    CHECK(std::abs(quarter.yaw - reference) <= pi / 4);
    const bool is_across = std::abs(std::cos(quarter.yaw - box.yaw)) < 1e-12;
    CHECK((is_across || std::abs(std::sin(quarter.yaw - box.yaw)) < 1e-12));
    CHECK((quarter.dx == (is_across ? 1.8 : 4.5) && quarter.dy == (is_across ? 4.5 : 1.8)));
  }
  CHECK(align_heading(Box<float>{0, 0, 0, 2, 1, 1, 0.5F}, NAN).yaw == 0.5F);
}

TEST_CASE("On a drive past, the box neither flips nor jumps, and faces its way") {
  // The manual's figures, by manoeuvre: the yaw's step and error, the centre's step and the speed.
  constexpr double claims[][4] = {{0.4, 0.8, 0.2, 0.8},  {2.3, 6.3, 0.2, 0.8},
                                  {0.5, 0.7, 0.24, 0.2}, {0.5, 0.4, 0.12, 0.2},
                                  {6.9, 4.8, 0.23, 0.2}, {0.5, 0.5, 0.18, 0.2}};
  for (const Manoeuvre manoeuvre : all_manoeuvres) {
    const auto [yaw_step, yaw, centre_step, speed] = claims[static_cast<int>(manoeuvre)];
    for (int seed = 1; seed <= 3; ++seed) {
      const DriveByErrors worst = drive_by(manoeuvre, seed);
      CAPTURE(name_of(manoeuvre), seed);
      CHECK(worst.yaw_step < yaw_step);
      CHECK(worst.yaw < yaw);
      CHECK(worst.centre_step < centre_step);
      CHECK(worst.speed < speed);
      CHECK(worst.raw_centre_step > centre_step);
    }
  }
}

TEST_CASE("A new face is growth, not motion, and the seen face stays") {
  Follower follower;
  CHECK(angle_between(follower.see({17.75, 5, 0, 1.8, 0, 1.5, -pi / 2}, 8).box.yaw, 0) < 1e-9);
  Track last = follower.see(parked);
  CHECK(follower.see(parked).extent.dx == 4.5);
  for (int i = 0; i < 20; ++i) {
    last = follower.filter.track().value();
    const Track track = follower.see(parked);
    CHECK(std::abs(track.box.x - last.box.x) < 0.151);
    CHECK(std::abs(track.box.x - track.box.dx / 2 - 17.75) < 1e-6);
    CHECK(std::abs(track.velocity.x) < 1e-6);
  }
  CHECK((std::abs(last.box.x - 20) < 1e-6 && last.box.dx == 4.5 && !last.knows_front));
}

TEST_CASE("One bad frame changes nothing, but a lasting change is followed") {
  const Solid bad_frames[] = {{22, 5, 0, 8.5, 1.8, 4, 0},
                              {20, 5, 0, 4.8, 1.6, 1.5, 0.4},
                              {26, 9, 0, 4.5, 1.8, 1.5, 0},
                              {NAN, 0, 0, 1, 1, 1, 0}};
  for (const Solid& bad : bad_frames) {
    Follower follower;
    follower.see(parked, 10);
    for (const Track& track : {follower.see(bad), follower.see(parked), follower.see(parked)}) {
      CHECK(difference(track.extent, parked) < 1e-6);
    }
    if (std::isnan(bad.x)) continue;
    const Track track = follower.see(bad, 60);
    CHECK(std::hypot(track.box.x - bad.x, track.box.y - bad.y) < 0.2);
    CHECK(angle_between(track.box.yaw, bad.yaw) < 0.01);
  }

  Follower follower;
  follower.see(bad_frames[0]);
  CHECK(follower.see(parked, 2).extent.dx == 4.5);
}

TEST_CASE("Two bad headings that disagree are both passed over") {
  Follower follower;
  follower.see(parked, 10);
  for (const double yaw : {0.4, -0.5})
    CHECK(follower.see({20, 5, 0, 4.5, 1.8, 1.5, yaw}).box.yaw == 0);
}

TEST_CASE("The size of a merged cluster is given up, smoothly and without motion") {
  // A neighbour joins the rear, which the sensor sees; the front; the left; or the top.
  const Solid merged =
      GENERATE(Solid{19.5, 15, 0, 5.5, 1.8, 1.5, 0}, Solid{21, 15, 0, 6.5, 1.8, 1.5, 0},
               Solid{20, 15.5, 0, 4.5, 2.8, 1.5, 0}, Solid{20, 15, 1, 4.5, 1.8, 3.5, 0});
  const Solid car{20, 15, 0, 4.5, 1.8, 1.5, 0};
  Follower follower;
  follower.see(car, 50);
  Track last = follower.see(merged, 8);
  CHECK(difference(last.extent, merged) < 0.6);
  for (int frame = 0; frame < 60; ++frame) {
    const Track track = follower.see(car);
    CHECK(std::hypot(track.box.x - last.box.x, track.box.y - last.box.y) < 0.151);
    CHECK(std::hypot(track.velocity.x, track.velocity.y) < 1e-6);
    last = track;
  }
  CHECK(difference(last.box, car) < 1e-3);
}

TEST_CASE("A size outlasts a shadow, and any time in which it is out of view") {
  Follower follower;
  follower.see({20, 15, 0, 4.5, 1.8, 1.5, 0}, 20);
  CHECK(follower.see({18.75, 15, 0, 2, 1.8, 1.5, 0}, 60).extent.dx == 4.5);

  Follower behind;
  behind.see(parked, 5);
  CHECK(behind.see({17.75, 5, 0, 0, 1.8, 1.5, 0}, 1000).extent.dx == 4.5);
}

TEST_CASE("Motion tells the front, which is kept through a stop") {
  Follower follower;
  Solid car = parked;
  CHECK_FALSE(follower.see(car, 10).knows_front);
  for (int i = 1; i <= 30; ++i) {
    car.x -= 0.02 * std::min(i, 31 - i);
    follower.see(car);
  }
  const Track stopped = follower.see(car, 20);
  CHECK((stopped.knows_front && angle_between(stopped.box.yaw, pi) < 1e-6));
  CHECK(std::abs(stopped.box.x - car.x) < 0.01);
}

TEST_CASE("A hidden car is carried on, in map coordinates and without allocating") {
  BoxFilter filter;
  const Vector2<double> sensor{5e5, 4e6};
  CHECK_FALSE(filter.update(1.7e9 - 1, {NAN, 0, 0, 0, 0, 0, 0}, sensor));
  CHECK(
      allocations_in([&] {
        for (int i = 0; i < 15; ++i) {
          const double time = 0.1 * i + 0.03 * (i % 2);
          const double y = i < 10 ? sensor.y + 30 - 10 * time : NAN;
          filter.update(1.7e9 + time, fitted({sensor.x + 8, y, 0, 4.5, 1.8, 1.5, pi / 2}, sensor));
        }
      }) == 0);
  const Track track = filter.track().value();
  CHECK(std::abs(track.box.y - (sensor.y + 16)) < 0.01);
  CHECK((std::abs(track.velocity.y + 10) < 0.01 && angle_between(track.box.yaw, -pi / 2) < 1e-6));
}

TEST_CASE("A parked car that first shows one end turns lengthwise once its side shows") {
  Follower follower;
  // 2 m of its side pass for its rear.
  CHECK(angle_between(follower.see({0, 20, 0, 2, 0.3, 1.5, 0}, 20).box.yaw, pi / 2) < 1e-9);
  const Track track = follower.see({1.25, 20.75, 0, 4.5, 1.8, 1.5, 0}, 30);
  CHECK((std::abs(std::sin(track.box.yaw)) < 1e-9 && track.box.dx == 4.5 && !track.knows_front));
}

TEST_CASE("A detector's cyclists and people keep their headings") {
  const Solid cyclist{20, 0, 0, 1.8, 0.6, 1.7, pi / 2};
  CHECK(difference(Follower().detect(cyclist, 100).box, cyclist) < 1e-9);

  Follower follower;
  Solid person{20, -7, 0, 0.9, 0.6, 1.7, pi / 2};
  for (int i = 0; i < 100; ++i) {
    person.y += 0.14;
    // Every tenth box is turned sideways.
    const Track track = follower.detect(with(person, &Solid::yaw, i % 10 == 9 ? 0 : pi / 2));
    CHECK(angle_between(track.box.yaw, pi / 2) < 1e-9);
  }
  const Track track = follower.filter.track().value();
  CHECK((difference(track.box, person) < 1e-6 && track.knows_front));
  CHECK(std::abs(track.velocity.y - 1.4) < 1e-6);
}

TEST_CASE("A detector's boxes vote on the front") {
  const Solid flipped = with(parked, &Solid::yaw, pi);
  Follower follower;
  follower.detect(flipped);
  CHECK(angle_between(follower.detect(parked, 2).box.yaw, 0) < 1e-9);
  follower.detect(parked, 97);
  CHECK(angle_between(follower.detect(flipped, 5).box.yaw, 0) < 1e-9);
  CHECK(angle_between(follower.detect(flipped, 10).box.yaw, pi) < 1e-9);
}

TEST_CASE("Motion settles the front where the detector cannot, but a car may reverse") {
  Follower undecided;
  Follower reversing;
  for (int i = 0; i < 50; ++i) {
    const Solid car = with(parked, &Solid::x, 20 - 0.3 * i);
    const Track track = undecided.detect(with(car, &Solid::yaw, i % 2 * pi));
    if (i >= 15) CHECK((angle_between(track.box.yaw, pi) < 1e-9 && track.knows_front));
    CHECK(angle_between(reversing.detect(car).box.yaw, 0) < 1e-9);
  }
}

TEST_CASE("A box that jumps or settles tells no front") {
  const auto take = GENERATE(&Follower::see, &Follower::detect);
  using Way = std::vector<Vector2<double>>;
  const Way settling{{0.76, 0}, {0.63, 0}, {0.48, 0}, {0.18, 0}, {0.11, 0}, {-0.07, 0}};
  for (Way way : {Way{{0.25, 0}}, Way{{0, 0.25}}, Way{{2, 0}}, settling}) {
    way.resize(100);
    Follower follower;
    for (const auto [x, y] : way) {
      const Track track = (follower.*take)({20 + x, 5 + y, 0, 4.5, 1.8, 1.5, 0}, 1);
      CHECK((angle_between(track.box.yaw, 0) < 1e-9 && !track.knows_front));
    }
    CHECK(difference(follower.filter.track()->box, parked) < 1e-6);
  }
}

TEST_CASE("A detector's sizes are averaged") {
  Follower follower;
  follower.detect(parked, 3);
  CHECK(std::abs(follower.detect(with(parked, &Solid::dx, 4.8), 2).box.dx - 4.62) < 1e-9);
  CHECK(std::abs(follower.detect(parked, 95).box.dx - 4.5) < 0.001);
}

TEST_CASE("One wild detection changes nothing, but a lasting change is followed") {
  for (const Solid& bad : {with(parked, &Solid::dz, 4), with(parked, &Solid::yaw, 1),
                           with(parked, &Solid::y, 9), with(parked, &Solid::z, 3)}) {
    Follower follower;
    follower.detect(parked, 10);
    CHECK(difference(follower.detect(bad).box, parked) < 1e-9);
    CHECK(difference(follower.detect(parked, 2).box, parked) < 1e-9);
    const Track track = follower.detect(bad, 12);
    CHECK(difference(track.box, bad) < 1e-6);
    CHECK(std::hypot(track.velocity.x, track.velocity.y) < 1e-6);
  }
}

TEST_CASE("A hidden car keeps climbing") {
  const auto take = GENERATE(&Follower::see, &Follower::detect);
  Follower follower;
  for (int i = 0; i < 30; ++i) (follower.*take)({10.0 + i, 3, 0.1 * i, 4, 1.7, 1.5, 0}, 1);
  const Track track = (follower.*take)({NAN, 0, 0, 0, 0, 0, 0}, 5);
  CHECK(std::abs(track.box.z - 3.4) < 0.02);
  CHECK(std::abs(track.climb_rate - 1) < 0.02);
}

TEST_CASE("Detections and fits may take turns") {
  Follower follower;
  for (int i = 0; i < 30; ++i) {
    const double x = 20.0 + i;
    const Track track = i % 2 == 0 ? follower.detect(with(parked, &Solid::x, x))
                                   : follower.see({x - 2, 5, 0, 1.8, 0.5, 1.5, -pi / 2});
    if (i < 5) continue;
    CHECK(difference(track.box, with(parked, &Solid::x, x)) < 0.01);
    CHECK(std::abs(track.velocity.x - 10) < 0.05);
  }
}

TEST_CASE("predict gives what a missed frame would, and changes nothing") {
  Follower follower;
  CHECK_FALSE(follower.filter.predict(0));
  for (int i = 0; i < 20; ++i) follower.detect(with(parked, &Solid::x, 20.0 + i));
  const Track now = follower.filter.track().value();
  CHECK(follower.filter.predict(0.1 * 19)->box == now.box);
  const Track later = follower.filter.predict(2.9).value();
  CHECK(std::abs(later.box.x - 49) < 0.01);
  CHECK(later.position_covariance.xx > 10 * now.position_covariance.xx);

  Follower copy = follower;
  const Track missed = copy.detect({NAN, 0, 0, 0, 0, 0, 0}, 10);
  CHECK(difference(missed.box, later.box) < 1e-9);
  CHECK(std::abs(missed.position_covariance.xx - later.position_covariance.xx) < 1e-9);
  CHECK(std::abs(follower.detect(with(parked, &Solid::x, 40)).box.x - 40) < 0.001);
  CHECK_THAT(error_of([&] { follower.filter.predict(1); }), has_text("must be at least 0"));
}

TEST_CASE("The covariance covers the error of the position") {
  Random random(1);
  const Solid car{20, 5, 0, 4, 1, 1.5, 0.6};
  const geometry::Rotation<double> heading = geometry::sincos(car.yaw);
  constexpr int trials = 400;
  double squared_sigmas = 0;
  for (int trial = 0; trial < trials; ++trial) {
    // The defaults' noise, and their acceleration.
    BoxFilter filter;
    Vector2<double> place{0, 0};
    Vector2<double> velocity{1, 1};
    for (int frame = 0; frame < 10; ++frame) {
      const Vector2<double> before = velocity;
      velocity = velocity + Vector2<double>{random.normal(0.3), random.normal(0.3)};
      place = place + Vector2<double>{(before.x + velocity.x) / 20, (before.y + velocity.y) / 20};
      const auto [x, y] =
          place + geometry::rotate({random.normal(0.16), random.normal(0.08)}, heading);
      filter.update(0.1 * frame, with(with(car, &Solid::x, x), &Solid::y, y));
    }
    const Track track = filter.track().value();
    const auto [xx, xy, yy] = track.position_covariance;
    const auto [x, y] = Vector2<double>{track.box.x, track.box.y} - place;
    squared_sigmas += (yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy);
  }
  CHECK(std::abs(squared_sigmas / trials - 2) < 0.3);
}

TEST_CASE("transform_track turns the velocity and the covariance") {
  const Track track{parked, parked, {3, 1}, 0.5, true, 0.25, {4, 0.5, 1}};
  const Track moved = transform_track(track, Pose::level(1, 0, 2, pi / 2));
  CHECK(difference(moved.box, Solid{-4, 20, 2, 4.5, 1.8, 1.5, pi / 2}) < 1e-12);
  CHECK((moved.extent == moved.box && moved.yaw_rate == 0.5 && moved.climb_rate == 0.25));
  CHECK(std::hypot(moved.velocity.x + 1, moved.velocity.y - 3) < 1e-12);
  const auto [xx, xy, yy] = moved.position_covariance;
  CHECK(std::hypot(xx - 1, xy + 0.5, yy - 4) < 1e-12);
}

TEST_CASE("BoxFilter starts afresh once its state has overflowed") {
  BoxFilter filter;
  filter.update(-1e300, parked, {0, 0});
  CHECK_FALSE(filter.update(0, parked, {0, 0}));
  CHECK(filter.update(0.1, box_cast<float>(parked), {0, 0}).value().box.x == parked.x);
}

TEST_CASE("BoxFilter refuses a time that does not rise, and is then as it was") {
  Follower follower;
  follower.see(parked, 3);
  CHECK(error_of([&] {
          follower.filter.update(0.2, parked, {0, 0});
        }) == "BoxFilter::update: the time since the last update must be above 0, but is 0");
  CHECK(follower.see(parked).box.x == 20);
  CHECK(error_of([] { BoxFilter({-1}); }).find("BoxFilter: min_speed must be") == 0);
}

}  // namespace yawbox::test
