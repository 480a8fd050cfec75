#include "support/pinned.hpp"

#include <algorithm>

#include "support/catch.hpp"
#include "support/golden.hpp"
#include "yawbox/fitting.hpp"
#include "yawbox/names.hpp"

namespace yawbox::test {

TEST_CASE("Every tier gives the pinned hash") {
  for (const Tier tier : available_tiers()) {
    Cpu cpu(false);
    cpu.workspace.set_tier(tier);
    run_pinned_calls(cpu);
    INFO(name_of(tier));
    CHECK(hash_of(cpu.results()) == pinned_hash);
  }
}

TEST_CASE("Every tier gives the pinned hash of what runs on the CPU alone") {
  // Thirty clusters: the points that fall in each of thirty cars.
  const Table<float> points = uniform_points(20000, 40, 1);
  const Table<float> cars = parked_cars(30, 40, 2);
  for (const Tier tier : available_tiers()) {
    Cpu cpu(false);
    cpu.workspace.set_tier(tier);
    const View<std::int32_t> ids = cpu.integers(points.rows);
    first_box_of_points(points, cars, {}, ids, cpu.workspace);
    for (const FitMethod method : {FitMethod::l_shape, FitMethod::closeness, FitMethod::variance,
                                   FitMethod::area, FitMethod::min_area, FitMethod::axis_aligned}) {
      BatchFitOptions options;
      options.method = method;
      fit_boxes(points, ids, options, cpu.floats(cars.rows, 7), cpu.workspace);
    }
    std::vector<BoxPair<float>> pairs;
    sparse_pairs(pinned_boxes(41), pinned_boxes(301), Measure::iou3d, 0.1F, pairs, cpu.workspace);
    Results results = cpu.results();
    for (const BoxPair<float>& pair : pairs)
      results.push_back({1.0 * pair.a, 1.0 * pair.b, pair.value});
    INFO(name_of(tier));
    CHECK(hash_of(results) == 0xc177783248c1fe19);
  }
}

TEST_CASE("Every tier gives the pinned hash of checked paths") {
  // Walks at random, which need no maths library.
  const auto walks = [](std::int64_t count, double side) {
    const Table<float> starts = parked_cars(count, side, count);
    Random random(count);
    Table<float> boxes(count * 20, 7);
    for (std::int64_t row = 0; row < boxes.rows; ++row) {
      std::copy_n(row % 20 == 0 ? starts[row / 20] : boxes[row - 1], 7, boxes[row]);
      for (const int col : {0, 1, 6}) boxes[row][col] += static_cast<float>(random.uniform(-1, 1));
    }
    return boxes;
  };
  for (Workspace& workspace : workspace_per_tier()) {
    std::vector<double> time(50);
    std::vector<std::int32_t> obstacle(50);
    std::vector<float> clearance(50);
    check_paths(walks(50, 60), walks(30, 60), even_times(20, 0.25), {0.125, true},
                {time, obstacle, clearance}, workspace);
    INFO(name_of(workspace.tier()));
    CHECK(
        hash_of({time, {obstacle.begin(), obstacle.end()}, {clearance.begin(), clearance.end()}}) ==
        0x7aae71842d64f49e);
  }
}

}  // namespace yawbox::test
