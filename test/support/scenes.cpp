#include "support/scenes.hpp"

#include <limits>
#include <utility>
#include <vector>

#include "support/workloads.hpp"

namespace yawbox::test {

using std::int32_t;
using std::int64_t;

Scene parked_scene(int64_t points, int64_t cars, double side, std::uint64_t seed) {
  std::vector<int32_t> labels(cars);
  for (int32_t car = 0; car < cars; ++car) labels[car] = car % 3;
  const Table<float> scan = uniform_points(points, side, seed);
  Scene scene(scan.view().middle_cols(0, 3), parked_cars(cars, side, seed + 1).view(), labels);
  scene.set_point_column("intensity", scan.view().middle_cols(3, 1));
  return scene;
}

ObjectDatabase stored_cars(int64_t count, int mean_points, double side, std::uint64_t seed) {
  Random random(seed);
  std::vector<int64_t> ends(count);
  int64_t total = 0;
  for (int64_t& end : ends) end = total += 1 + random.below(2 * mean_points - 1);
  Column positions(ValueType::float32, total, 3);
  Column intensity(ValueType::float32, total);
  const View<float> offsets = positions.view<float>();
  const View<float> values = intensity.view<float>();
  for (int64_t row = 0; row < total; ++row) {
    // Within the smallest car, whatever its yaw.
    for (int axis = 0; axis < 3; ++axis) {
      offsets.set(row, axis, static_cast<float>(random.uniform(-0.5, 0.5)));
    }
    values.set(row, static_cast<float>(random.uniform()));
  }
  Scene contents = parked_scene(0, count, side, seed);
  contents.set_points(std::move(positions));
  contents.set_point_column("intensity", std::move(intensity));
  return {std::move(contents), std::move(ends)};
}

Scene segmented_scene(int64_t points, int instances, bool is_shuffled, std::uint64_t seed) {
  Random random(seed);
  const int32_t spacing = std::numeric_limits<int32_t>::max() / instances;
  std::vector<int32_t> id_of(instances);
  for (int k = 0; k < instances; ++k) id_of[k] = k * spacing + random.below(spacing);
  const Table<float> centres = uniform_points(instances, 50, seed);

  Table<float> positions(points, 3);
  std::vector<int32_t> ids(points);
  std::vector<int32_t> classes(points);
  for (int64_t row = 0; row < points; ++row) {
    const int k =
        is_shuffled ? random.below(instances) : static_cast<int>(row * instances / points);
    for (int axis = 0; axis < 3; ++axis) {
      positions[row][axis] = static_cast<float>(centres[k][axis] + random.uniform(-1, 1));
    }
    ids[row] = random.below(20) == 0 ? -1 : id_of[k];
    classes[row] = random.below(10) == 0 ? random.below(20) : k % 20;
  }
  Scene scene(positions.view());
  scene.set_point_column("instance", ids);
  scene.set_point_column("segment", classes);
  return scene;
}

}  // namespace yawbox::test
