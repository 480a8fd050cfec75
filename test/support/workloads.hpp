#pragma once

// Seeded inputs for the tests and the benchmarks.

#include <cstdint>
#include <limits>
#include <vector>

#include "support/table.hpp"

namespace yawbox::test {

/// Gives the same draws with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits();
  double uniform(double low = 0, double high = 1);
  double log_uniform(double low, double high);
  double normal(double sigma = 1);
  /// From 0 to `count - 1`.
  int below(std::int64_t count);

 private:
  std::uint64_t state_;
};

/// Appends a box, rounded to float32.
void add_box(Table<float>& boxes, double x, double y, double z, double dx, double dy, double dz,
             double yaw);

/// Cars whose centres lie within about a metre, at any yaw: all pairs overlap.
Table<float> crowd(std::int64_t count, std::uint64_t seed);

/// Shuffled proposals, 64 to an object, with one object per 150 square metres. Equal seeds and
/// counts give the same objects; `draw` picks the proposals.
Table<float> street(std::int64_t count, std::uint64_t seed, std::uint64_t draw = 0);

/// Cars on the ground, and (x, y, z, intensity) points, in a square with the given side.
Table<float> parked_cars(std::int64_t count, double side, std::uint64_t seed);
Table<float> uniform_points(std::int64_t count, double side, std::uint64_t seed);

struct StreetScan {
  Table<float> points;  ///< x, y, z and intensity, in the order of firing
  Table<float> boxes;
};

/// A turn of 64 beams between two rows of parked cars and two of houses: 128 boxes in all. As in a
/// real scan, about half of the points lie in the boxes, most of them in the nearest few.
StreetScan street_scan(std::uint64_t seed);

/// Parked cars with a velocity after the yaw, of up to 10 m/s along their headings.
Table<float> moving_cars(std::int64_t count, double side, std::uint64_t seed);

/// A planner's candidates, path by path: a car leaves the origin along x at up to 15 m/s, on arcs
/// that turn by up to `turn_rate` radians a second.
Table<float> arcs(std::int64_t count, const std::vector<double>& times, double turn_rate,
                  std::uint64_t seed);

/// `count` times, `step` seconds apart, from 0.
std::vector<double> even_times(std::int64_t count, double step);

/// Where moving boxes are at each of the times, box by box.
Table<float> predictions_of(const Table<float>& moving, const std::vector<double>& times);

/// Pallets in a rack, 10 by 10 and as high as it takes, in no order. None touches another.
Table<float> shelves(std::int64_t count, std::uint64_t seed);

/// Long, thin boxes side by side, at one `yaw` give or take a half turn; some have their sides
/// swapped. A few of them overlap. They start `shift` metres from the origin along each axis.
Table<float> rails(std::int64_t count, double yaw, double shift, std::uint64_t seed);

/// The same boxes, but nine rows in ten are zeros, as in a padded batch.
Table<float> zero_padded(Table<float> boxes);

/// Points in and just around the boxes, in no order.
Table<float> points_near(const Table<float>& boxes, std::int64_t count, std::uint64_t seed);

/// Points all around, and on the corners of the boxes, where rounding decides.
Table<float> points_among(const Table<float>& boxes, std::int64_t count, std::uint64_t seed);

/// The same boxes, but the first is 100 km wide and the second a billion metres away.
Table<float> with_outliers(Table<float> boxes);

/// Sizes over six orders of magnitude, with far-away, flat, repeated and invalid boxes.
Table<float> unruly_boxes(std::int64_t count, std::uint64_t seed);

inline constexpr float hostile_magnitudes[] = {std::numeric_limits<float>::quiet_NaN(),
                                               std::numeric_limits<float>::infinity(),
                                               std::numeric_limits<float>::max(),
                                               1e30F,
                                               1e19F,
                                               3e9F,
                                               1,
                                               1e-19F,
                                               std::numeric_limits<float>::min(),
                                               std::numeric_limits<float>::denorm_min(),
                                               0};

/// Replaces about `share` of the values with NaN, infinities, denormals, huge and negative values.
void spoil(std::vector<float>& values, double share, std::uint64_t seed);

std::vector<float> uniform_scores(std::int64_t count, std::uint64_t seed);

/// `kinds` distinct ids with gaps, some negative.
std::vector<std::int32_t> random_ids(std::int64_t count, int kinds, std::uint64_t seed);

}  // namespace yawbox::test
