#include "yawbox/box_filter.hpp"

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/traffic.hpp"

namespace yawbox::test {
namespace {

using Solid = Box<double>;

constexpr Solid parked{20, 5, 0, 4.5, 1.8, 1.5, 0};

/// Feeds a filter at 10 frames a second, from a sensor at the origin.
struct Follower {
  Track see(const Solid& box, int frames = 1) {
    for (int i = 0; i < frames; ++i) filter.update(0.1 * frame++, box, {0, 0});
    return filter.track().value();
  }

  BoxFilter filter;
  int frame = 0;
};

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
  for (const Manoeuvre manoeuvre : all_manoeuvres) {
    for (int seed = 1; seed <= 3; ++seed) {
      const DriveByErrors worst = drive_by(manoeuvre, seed);
      CAPTURE(name_of(manoeuvre), seed);
      CHECK(worst.yaw_step < 10);
      CHECK(worst.yaw < 10);
      CHECK(worst.centre_step < 0.2);
      CHECK(worst.raw_centre_step > 0.2);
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
  CHECK(allocations_in([&] {
          for (int i = 0; i < 15; ++i) {
            const double time = 0.1 * i + 0.03 * (i % 2);
            const double y = i < 10 ? sensor.y + 30 - 10 * time : NAN;
            filter.update(1.7e9 + time, {sensor.x + 8, y, 0, 4.5, 1.8, 1.5, pi / 2}, sensor);
          }
        }) == 0);
  const Track track = filter.track().value();
  CHECK(std::abs(track.box.y - (sensor.y + 16)) < 0.01);
  CHECK((std::abs(track.velocity.y + 10) < 0.01 && angle_between(track.box.yaw, -pi / 2) < 1e-6));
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
