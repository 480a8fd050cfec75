#include "support/clusters.hpp"

#include <algorithm>
#include <cmath>

namespace yawbox::test {
namespace {

void add_point(Table<float>& points, double x, double y, double z) {
  points.append({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
}

}  // namespace

Box<double> any_car(Random& random) {
  return {random.uniform(-28, 28), random.uniform(-28, 28), -1, 4.5, 1.8, 1.5,
          random.uniform(-pi, pi)};
}

Table<float> l_shape(const Box<double>& box, std::int64_t count, double noise, Random& random) {
  Table<float> points(0, 3);
  while (points.rows < count) {
    const double along = random.uniform(-box.dy, box.dx);
    const Vector2<double> local{std::max(along, 0.0) - box.dx / 2 + random.normal(noise),
                                std::max(-along, 0.0) - box.dy / 2 + random.normal(noise)};
    const Vector2<double> offset = geometry::rotate(local, geometry::sincos(box.yaw));
    add_point(points, box.x + offset.x, box.y + offset.y,
              box.z + random.uniform(-0.5, 0.5) * box.dz);
  }
  points.values.shrink_to_fit();
  return points;
}

Table<float> circle(std::int64_t count, Random& random) {
  Table<float> points(0, 3);
  while (points.rows < count) {
    const double angle = random.uniform(-pi, pi);
    add_point(points, 2 * std::cos(angle), 2 * std::sin(angle), 0);
  }
  points.values.shrink_to_fit();
  return points;
}

Table<double> crate_corner() {
  return {{5, 0, 0},       {5.14, 0.14, 0},  {5.28, 0.28, 0},  {5.42, 0.42, 0},  {5.57, 0.57, 0},
          {5.71, 0.71, 0}, {5.14, -0.14, 0}, {5.28, -0.28, 0}, {5.42, -0.42, 0}, {5.57, -0.57, 0}};
}

double difference(const Box<double>& a, const Box<double>& b) {
  double greatest = 0;
  for (int col = 0; col < 7; ++col) {
    const double gap = std::abs(row_of(a)(0, col) - row_of(b)(0, col));
    if (gap > greatest || std::isnan(gap)) greatest = gap;
  }
  return greatest;
}

double heading_error(double yaw, double truth) {
  return std::abs(std::remainder(yaw - truth, pi / 2)) * 180 / pi;
}

double quantile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  const double rank = std::ceil(share * static_cast<double>(values.size()));
  return values.at(static_cast<std::size_t>(std::max(rank, 1.0)) - 1);
}

}  // namespace yawbox::test
