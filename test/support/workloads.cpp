#include "support/workloads.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/split_mix.hpp"
#include "yawbox/corners.hpp"
#include "yawbox/geometry/number.hpp"

#include "yawbox/lidar.hpp"

namespace yawbox::test {
namespace {

void add_car(Table<float>& boxes, double x, double y, double z, Random& random) {
  const double length = random.uniform(3.5, 5);
  const double width = random.uniform(1.6, 2);
  const double height = random.uniform(1.4, 1.8);
  add_box(boxes, x, y, z, length, width, height, random.uniform(-pi, pi));
}

}  // namespace

std::uint64_t Random::bits() { return detail::split_mix(state_ += detail::split_mix_step); }

double Random::uniform(double low, double high) {
  return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
}

double Random::log_uniform(double low, double high) {
  return std::exp(uniform(std::log(low), std::log(high)));
}

double Random::normal(double sigma) {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return sigma * radius * std::cos(uniform(0, 2 * pi));
}

int Random::below(std::int64_t count) { return static_cast<int>(bits() % count); }

void add_box(Table<float>& boxes, double x, double y, double z, double dx, double dy, double dz,
             double yaw) {
  const auto f = [](double value) { return static_cast<float>(value); };
  boxes.append({f(x), f(y), f(z), f(dx), f(dy), f(dz), f(yaw)});
}

Table<float> crowd(std::int64_t count, std::uint64_t seed) {
  Random random(seed);
  Table<float> boxes(0, 7);
  while (boxes.rows < count) {
    const double centre[] = {random.normal(0.5), random.normal(0.5), random.normal(0.2)};
    add_car(boxes, centre[0], centre[1], centre[2], random);
  }
  boxes.values.shrink_to_fit();
  return boxes;
}

Table<float> street(std::int64_t count, std::uint64_t seed, std::uint64_t draw) {
  const std::int64_t object_count = std::max<std::int64_t>(count / 64, 1);
  const Table<float> objects =
      parked_cars(object_count, std::sqrt(150.0 * static_cast<double>(object_count)), seed);
  Random random(~seed + draw);
  Table<float> boxes(count, 7);
  for (std::int64_t i = 0; i < count; ++i) {
    float* box = boxes[i];
    std::copy_n(objects[i % object_count], 7, box);
    for (const int axis : {0, 1}) box[axis] += static_cast<float>(random.normal(0.3));
    box[3] = static_cast<float>(random.uniform(3.5, 5));
    box[4] = static_cast<float>(random.uniform(1.6, 2));
    box[5] = static_cast<float>(random.uniform(1.4, 1.8));
    box[6] += static_cast<float>(random.normal(0.1));
    if (const int other = random.below(i + 1); other != i)
      std::swap_ranges(box, box + 7, boxes[other]);
  }
  return boxes;
}

Table<float> parked_cars(std::int64_t count, double side, std::uint64_t seed) {
  Random random(seed);
  Table<float> boxes(0, 7);
  while (boxes.rows < count) {
    const double centre[] = {random.uniform(-side, side) / 2, random.uniform(-side, side) / 2};
    add_car(boxes, centre[0], centre[1], -1, random);
  }
  boxes.values.shrink_to_fit();
  return boxes;
}

StreetScan street_scan(std::uint64_t seed) {
  constexpr double ground = -1.8;
  Random random(seed);
  Table<float> boxes(0, 7);
  for (const double side : {-1, 1}) {
    for (int i = -24; i < 24; ++i) {
      const double x = 6.5 * i + random.uniform(0, 1.5);
      const double y = side * random.uniform(4.5, 5.5);
      add_box(boxes, x, y, ground + 0.8, 4.4, 1.8, 1.6, random.normal(0.05));
    }
    for (int i = -8; i < 8; ++i) {
      const double y = side * random.uniform(14, 18);
      const double length = random.uniform(10, 18);
      add_box(boxes, 20 * i + 10, y, ground + 3, length, 8, 6, random.normal(0.05));
    }
  }
  Lidar lidar;
  lidar.ground_z = ground;
  lidar.seed = seed;
  const LidarScan<float> scan = scan_boxes(boxes, lidar);
  StreetScan street{Table<float>(scan.points().rows(), 4), boxes};
  for (std::int64_t i = 0; i < street.points.rows; ++i)
    std::copy_n(&scan.values[3 * i], 3, street.points[i]);
  // A margin for the noise, as a label has.
  for (std::int64_t i = 0; i < boxes.rows; ++i) {
    for (const int side : {3, 4, 5}) street.boxes[i][side] += 0.1F;
  }
  return street;
}

Table<float> moving_cars(std::int64_t count, double side, std::uint64_t seed) {
  const Table<float> parked = parked_cars(count, side, seed);
  Random random(~seed);
  Table<float> cars(count, 9);
  for (std::int64_t i = 0; i < count; ++i) {
    std::copy_n(parked[i], 7, cars[i]);
    const double speed = random.uniform(0, 10);
    cars[i][7] = static_cast<float>(speed * std::cos(double{parked[i][6]}));
    cars[i][8] = static_cast<float>(speed * std::sin(double{parked[i][6]}));
  }
  return cars;
}

Table<float> arcs(std::int64_t count, const std::vector<double>& times, double turn_rate,
                  std::uint64_t seed) {
  Random random(seed);
  Table<float> boxes(0, 7);
  for (std::int64_t i = 0; i < count; ++i) {
    const double rate = random.uniform(-turn_rate, turn_rate);
    const double radius = random.uniform(0, 15) / rate;
    for (const double time : times) {
      const double yaw = std::remainder(rate * time, 2 * pi);
      add_box(boxes, radius * std::sin(yaw), radius * (1 - std::cos(yaw)), -1, 4.5, 1.8, 1.5, yaw);
    }
  }
  boxes.values.shrink_to_fit();
  return boxes;
}

std::vector<double> even_times(std::int64_t count, double step) {
  std::vector<double> times(count);
  for (std::int64_t i = 0; i < count; ++i) times[i] = step * static_cast<double>(i);
  return times;
}

Table<float> predictions_of(const Table<float>& moving, const std::vector<double>& times) {
  Table<float> boxes(0, 7);
  for (std::int64_t i = 0; i < moving.rows; ++i) {
    const float* box = moving[i];
    for (const double time : times) {
      add_box(boxes, box[0] + box[7] * time, box[1] + box[8] * time, box[2], box[3], box[4], box[5],
              box[6]);
    }
  }
  boxes.values.shrink_to_fit();
  return boxes;
}

Table<float> uniform_points(std::int64_t count, double side, std::uint64_t seed) {
  Random random(seed);
  Table<float> points(count, 4);
  for (std::int64_t i = 0; i < count; ++i) {
    for (const int axis : {0, 1})
      points[i][axis] = static_cast<float>(random.uniform(-side, side) / 2);
    points[i][2] = static_cast<float>(random.uniform(-2, 1));
    points[i][3] = static_cast<float>(random.uniform());
  }
  return points;
}

Table<float> shelves(std::int64_t count, std::uint64_t seed) {
  Random random(seed);
  Table<float> boxes(0, 7);
  for (int i = 0; i < count; ++i) {
    const int level = i / 100;
    add_box(boxes, 1.4 * (i % 10), i / 10 % 10, level, 1.2, 0.8, 0.9, random.uniform(-0.05, 0.05));
    if (const int other = random.below(i + 1); other != i)
      std::swap_ranges(boxes[i], boxes[i] + 7, boxes[other]);
  }
  boxes.values.shrink_to_fit();
  return boxes;
}

Table<float> rails(std::int64_t count, double yaw, double shift, std::uint64_t seed) {
  Random random(seed);
  const double length = static_cast<double>(count) / 2;
  Table<float> boxes(0, 7);
  while (boxes.rows < count) {
    const double along = random.uniform(-length, length) / 10;
    const double across = random.uniform(0, length);
    const int quarters = random.below(4);
    const bool is_swapped = quarters % 2 == 1;
    add_box(boxes, shift + along * std::cos(yaw) - across * std::sin(yaw),
            shift + along * std::sin(yaw) + across * std::cos(yaw), 0, is_swapped ? 0.2 : length,
            is_swapped ? length : 0.2, 1, yaw + quarters * pi / 2);
  }
  return boxes;
}

Table<float> zero_padded(Table<float> boxes) {
  for (std::int64_t i = 0; i < boxes.rows; ++i) {
    if (i % 10 != 0) std::fill_n(boxes[i], 7, 0.0F);
  }
  return boxes;
}

Table<float> points_near(const Table<float>& boxes, std::int64_t count, std::uint64_t seed) {
  Random random(seed);
  Table<float> points(count, 3);
  for (std::int64_t i = 0; i < count; ++i) {
    const float* box = boxes[random.below(boxes.rows)];
    const auto offset = [&](int axis) { return box[3 + axis] * random.uniform(-0.7, 0.7); };
    const double along = offset(0);
    const double across = offset(1);
    const double yaw = box[6];
    points[i][0] = static_cast<float>(box[0] + along * std::cos(yaw) - across * std::sin(yaw));
    points[i][1] = static_cast<float>(box[1] + along * std::sin(yaw) + across * std::cos(yaw));
    points[i][2] = static_cast<float>(box[2] + offset(2));
  }
  return points;
}

Table<float> points_among(const Table<float>& boxes, std::int64_t count, std::uint64_t seed) {
  Workspace workspace;
  Table<float> corners(boxes.rows, 24);
  box_corners(boxes, corners, workspace);
  const Table<float> around = uniform_points(count, 30, seed);
  Table<float> points(count, 3);
  for (std::int64_t i = 0; i < count; ++i) {
    std::copy_n(i % 2 == 0 && i < 16 * boxes.rows ? &corners.values[i / 2 * 3] : around[i], 3,
                points[i]);
  }
  spoil(points.values, 0.01, seed);
  return points;
}

Table<float> with_outliers(Table<float> boxes) {
  boxes[0][3] = boxes[0][4] = 1e5F;
  boxes[1][0] = 1e9F;
  return boxes;
}

Table<float> unruly_boxes(std::int64_t count, std::uint64_t seed) {
  Random random(~seed);
  Table<float> boxes = parked_cars(count, std::sqrt(4.0 * static_cast<double>(count)), seed);
  for (std::int64_t i = 1; i < count; ++i) {
    float* box = boxes[i];
    const int kind = random.below(16);
    const auto scale = static_cast<float>(random.log_uniform(1e-4, 1e2));
    if (kind < 4) box[3] *= scale, box[4] *= scale;
    if (kind == 4) box[random.below(2)] += 1e6F * scale;
    if (kind == 5) box[3 + random.below(3)] = 0;
    if (kind == 6) box[2] += scale;
    if (kind == 7) std::copy_n(boxes[random.below(i)], 7, box);
  }
  spoil(boxes.values, 0.02, seed);
  return boxes;
}

void spoil(std::vector<float>& values, double share, std::uint64_t seed) {
  Random random(seed ^ 0x5bd1e995);
  for (float& value : values) {
    if (random.uniform() >= share) continue;
    value = hostile_magnitudes[random.below(std::size(hostile_magnitudes))];
    if (random.below(2) == 0) value = -value;
  }
}

std::vector<float> uniform_scores(std::int64_t count, std::uint64_t seed) {
  Random random(seed);
  std::vector<float> scores(count);
  for (float& score : scores) score = static_cast<float>(random.uniform());
  return scores;
}

std::vector<std::int32_t> random_ids(std::int64_t count, int kinds, std::uint64_t seed) {
  Random random(seed);
  std::vector<std::int32_t> ids(count);
  for (std::int32_t& id : ids) id = (random.below(kinds) - 1) * 70001;
  return ids;
}

}  // namespace yawbox::test
