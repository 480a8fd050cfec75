#include "support/traffic.hpp"

#include <algorithm>
#include <cmath>

#include "yawbox/fitting.hpp"

namespace yawbox::test {
namespace {

constexpr double ground_z = -1.73;
constexpr double degree = pi / 180;

Vector2<double> place_on(const Box<double>& car, double forward, double left) {
  return Vector2<double>{car.x, car.y} +
         geometry::rotate<double>({forward, left}, geometry::sincos(car.yaw));
}

double length_of(Vector2<double> v) { return std::hypot(v.x, v.y); }

Vector2<double> step_between(const Box<double>& from, const Box<double>& to) {
  return {to.x - from.x, to.y - from.y};
}

/// The sensor starts at the origin and drives along x.
struct Drive {
  Box<double> car;
  double speed = 0;
  double yaw_rate = 0;  ///< from the first second on, for a quarter turn
  double sensor_speed = 0;
  std::vector<Box<double>> others{};
};

Drive plan(Manoeuvre manoeuvre, Random& random) {
  const double side = random.below(2) == 0 ? 1 : -1;
  const double gap = random.uniform(3, 7);
  const double skew = random.normal(0.03);
  const double pace = random.uniform(5, 15);
  const double own_pace = random.uniform(5, 14);
  switch (manoeuvre) {
    case Manoeuvre::parked: {
      const double yaw = random.below(2) == 0 ? skew : random.uniform(-pi, pi);
      return {car_at(38, side * (gap + 1), yaw, random), 0, 0, own_pace};
    }
    case Manoeuvre::parked_in_a_row: {
      Drive drive{car_at(38, side * gap, skew, random), 0, 0, own_pace};
      for (const double x : {31.5, 44.5}) drive.others.push_back(car_at(x, side * gap, 0, random));
      return drive;
    }
    case Manoeuvre::oncoming:
      return {car_at(40, gap, pi, random), pace, 0, own_pace};
    case Manoeuvre::crossing:
      return {car_at(15 + 2 * gap, side * 25, skew - side * pi / 2, random), pace, 0, 2};
    case Manoeuvre::turning:
      return {car_at(35, 3.5, pi, random), pace / 2, side * random.uniform(0.3, 0.6), 1};
    case Manoeuvre::overtaken:
      return {car_at(25, side * gap, 0, random), pace / 2, 0, pace / 2 + own_pace};
  }
  return {};
}

}  // namespace

Box<double> car_at(double x, double y, double yaw, Random& random) {
  const double height = random.uniform(1.4, 1.8);
  return {x, y, ground_z + height / 2, random.uniform(3.5, 5), random.uniform(1.6, 2), height, yaw};
}

Table<float> scan_car(const Box<double>& car, Lidar lidar, Random& random,
                      const std::vector<Box<double>>& others, double stray_share) {
  const Vector2<double> mirrors = place_on(car, car.dx / 5, 0);
  std::vector<Box<double>> solids{
      car, {mirrors.x, mirrors.y, ground_z + 1.05, 0.12, car.dy + 0.4, 0.18, car.yaw}};
  solids.insert(solids.end(), others.begin(), others.end());
  lidar.seed = random.bits();
  const LidarScan<double> scan = scan_boxes(
      View<const double>(&solids[0].x, static_cast<std::int64_t>(solids.size()), 7), lidar);

  Table<double> points(0, 3);
  const View<const double> hits = scan.points();
  for (std::int64_t i = 0; i < hits.rows(); ++i) {
    if (scan.ids[i] > 1) continue;
    points.append({hits(i, 0), hits(i, 1), hits(i, 2)});
    if (random.uniform() >= stray_share) continue;
    const double forward = random.uniform(-1, 1) * (car.dx / 2 + 0.5);
    const Vector2<double> stray =
        place_on(car, forward, random.uniform(-1, 1) * (car.dy / 2 + 0.5));
    points.append({stray.x, stray.y, hits(i, 2)});
  }
  return Table<float>(points);
}

Sighting car_with_two_faces(const Lidar& lidar, Random& random) {
  while (true) {
    const double range = random.uniform(5, 40);
    const auto [cos, sin] = geometry::sincos(random.uniform(-pi, pi));
    const Box<double> car = car_at(range * cos, range * sin, random.uniform(-pi, pi), random);
    const Vector2<double> sensor =
        geometry::unrotate<double>({-car.x, -car.y}, geometry::sincos(car.yaw));
    if (std::abs(sensor.x) <= car.dx / 2 || std::abs(sensor.y) <= car.dy / 2) continue;
    Table<float> points = scan_car(car, lidar, random);
    if (points.rows >= 30) return {car, std::move(points)};
  }
}

Lidar sparse_lidar() {
  Lidar lidar;
  lidar.beams /= 4;
  lidar.azimuth_step *= 2;
  return lidar;
}

const char* name_of(Manoeuvre manoeuvre) {
  const char* const names[] = {"parked",   "parked in a row", "oncoming",
                               "crossing", "turning",         "overtaken"};
  return names[static_cast<int>(manoeuvre)];
}

DriveByErrors drive_by(Manoeuvre manoeuvre, std::uint64_t seed) {
  constexpr double period = 0.1;
  Random random(seed);
  Drive drive = plan(manoeuvre, random);
  Box<double>& car = drive.car;
  const double first_yaw = car.yaw;

  Workspace workspace;
  BoxFilter filter;
  Lidar lidar;
  DriveByErrors worst;
  const auto note = [](double& figure, double value) { figure = std::max(figure, value); };
  Box<double> last_fit{};
  int frames_seen = 0;
  for (int frame = 0; frame < 100; ++frame) {
    const Box<double> last_car = car;
    if (frame >= 10 && std::abs(car.yaw - first_yaw) < pi / 2) car.yaw += drive.yaw_rate * period;
    const Vector2<double> place = place_on(car, drive.speed * period, 0);
    car.x = place.x;
    car.y = place.y;
    lidar.position.x += drive.sensor_speed * period;
    ObserveOptions options;
    options.sensor = {lidar.position.x, 0};
    if (length_of(place - options.sensor) > 42) break;

    const Table<float> points = scan_car(car, lidar, random, drive.others, 0);
    if (points.rows < 30 && frames_seen == 0) continue;
    const Box<float> fit =
        fit_box(points, {}, workspace).value_or(Box<float>{NAN, 0, 0, 0, 0, 0, 0});
    const std::optional<Track> last = filter.track();
    const Track track =
        *filter.update(frame * period, observe_box(points, fit, options, workspace));
    if (++frames_seen > 5) {
      const Vector2<double> own = step_between(last_car, car);
      const double period_of_yaw = drive.speed > 0 ? 2 * pi : pi;
      note(worst.yaw_step,
           std::abs(std::remainder(track.box.yaw - last->box.yaw, 2 * pi)) / degree);
      note(worst.yaw, std::abs(std::remainder(track.box.yaw - car.yaw, period_of_yaw)) / degree);
      note(worst.centre_step, length_of(step_between(last->box, track.box) - own));
      note(worst.raw_centre_step, length_of(step_between(last_fit, box_cast<double>(fit)) - own));
      note(worst.speed, std::abs(length_of(track.velocity) - drive.speed));
    }
    last_fit = box_cast<double>(fit);
  }
  return worst;
}

}  // namespace yawbox::test
