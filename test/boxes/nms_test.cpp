#include "yawbox/nms.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/workloads.hpp"
#include "yawbox/geometry.hpp"
#include "yawbox/names.hpp"

namespace yawbox::test {
namespace {

using Kept = std::vector<std::int32_t>;

NmsOptions with_mode(NmsMode mode) {
  NmsOptions options;
  options.mode = mode;
  return options;
}

template <class T>
Kept run_nms(View<const T> boxes, View<const T> scores, T threshold, const NmsOptions& options,
             Workspace& workspace) {
  Kept keep(boxes.rows(), -7);
  keep.resize(nms3d(boxes, scores, threshold, options, keep, workspace));
  return keep;
}

/// Checks that every tier and both precisions keep `expected`.
void check_kept(const Table<float>& boxes, const std::vector<float>& scores, float threshold,
                const NmsOptions& options, const Kept& expected) {
  for (Workspace& workspace : workspace_per_tier()) {
    CHECK(run_nms<float>(boxes, scores, threshold, options, workspace) == expected);
    CHECK(run_nms<double>(Table<double>(boxes), std::vector<double>(scores.begin(), scores.end()),
                          threshold, options, workspace) == expected);
  }
}

void check_pair(const Table<float>& boxes, float threshold, const NmsOptions& options,
                const Kept& expected) {
  check_kept(boxes, {0.875, 0.75}, threshold, options, expected);
}

/// The definition: every box against every kept one.
template <class T>
Kept plain_nms(const Table<T>& boxes, const std::vector<T>& scores, T threshold,
               const NmsOptions& options) {
  std::vector<geometry::Solid<T>> solids;
  std::map<std::int32_t, Kept> scenes;
  for (int i = 0; i < boxes.rows; ++i) {
    const geometry::Box<T> box = geometry::box_at(boxes.view(), i);
    solids.push_back(geometry::solid_for(options.mode, box, threshold));
    if (geometry::is_valid(box) && !std::isnan(scores[i]))
      scenes[options.batch ? (*options.batch)(i) : 0].push_back(i);
  }
  Kept all;
  for (auto& scene : scenes) {
    Kept& order = scene.second;
    std::stable_sort(order.begin(), order.end(),
                     [&](int i, int j) { return scores[i] > scores[j]; });
    order.resize(std::min<std::size_t>(order.size(), options.pre_max_keep.value_or(boxes.rows)));
    Kept kept;
    for (const int i : order) {
      const auto suppresses = [&](int k) {
        return (!options.labels || (*options.labels)(i) == (*options.labels)(k)) &&
               geometry::suppresses(options.mode, solids[k], solids[i], threshold);
      };
      if (std::none_of(kept.begin(), kept.end(), suppresses)) kept.push_back(i);
    }
    kept.resize(std::min<std::size_t>(kept.size(), options.max_keep.value_or(boxes.rows)));
    all.insert(all.end(), kept.begin(), kept.end());
  }
  return all;
}

const NmsOptions bev = with_mode(NmsMode::bev);

}  // namespace

TEMPLATE_TEST_CASE("NMS matches the golden cases", "", float, double) {
  using T = TestType;
  for_each_golden("nms3d", [](const GoldenCase& golden, Workspace& workspace) {
    NmsOptions options = with_mode(NmsMode::aabb);
    options.rotated = golden.value_or("opt_rotated", false);
    options.labels = golden.ids("in_labels");
    options.batch = golden.ids("in_batch");
    if (golden.has("opt_max_keep")) options.max_keep = golden.value<int>("opt_max_keep");
    golden.expect("out_keep", run_nms<T>(golden.table<T>("in_boxes"), golden.table<T>("in_scores"),
                                         golden.value<T>("opt_iou_threshold"), options, workspace));
  });
}

TEST_CASE("NMS gives equal scores to the lower index") {
  for (const int count : {40, 3000}) {
    Table<float> boxes;
    while (boxes.rows < count) boxes.append({0, 0, 0, 4, 2, 1, 0});
    check_kept(boxes, std::vector<float>(count, 0.5), 0.5, bev, {0});
  }
  check_kept({{0, 0, 0, 4, 2, 1, 0}, {0, 0, 0, 4, 2, 1, 0}}, {-0.0F, 0.0F}, 0.5, bev, {0});
}

TEST_CASE("NMS suppresses only above the threshold") {
  for (const NmsMode mode : {NmsMode::aabb, NmsMode::bev, NmsMode::iou3d}) {
    check_pair({{0, 0, 0, 3, 2, 1, 0}, {1, 0, 0, 3, 2, 1, 0}}, 0.5, with_mode(mode), {0, 1});
    check_pair({{0, 0, 0, 4, 2, 1, 0}, {50, 0, 0, 4, 2, 1, 0}}, 0, with_mode(mode), {0, 1});
  }
}

TEST_CASE("NMS on no boxes shows nothing of the call before") {
  Workspace workspace;
  CHECK(run_nms<float>(crowd(2, 1), uniform_scores(2, 1), 1, bev, workspace).size() == 2);
  CHECK(run_nms<float>({}, {}, 0.5, bev, workspace).empty());
  CHECK(run_nms<float>(crowd(1, 1), std::vector<float>{NAN}, 0.5, bev, workspace).empty());
}

TEST_CASE("A suppressed box suppresses nothing") {
  check_kept({{2, 0, 0, 4, 2, 1, 0}, {0, 0, 0, 4, 2, 1, 0}, {1, 0, 0, 4, 2, 1, 0}},
             {0.625, 0.875, 0.75}, 0.5, bev, {1, 0});
}

TEST_CASE("NMS heeds labels only when given them") {
  const Table<float> twins{{0, 0, 0, 4, 2, 1, 0}, {0, 0, 0, 4, 2, 1, 0}};
  const std::vector<std::int32_t> labels{0, 1};
  NmsOptions per_class = bev;
  per_class.labels = labels;
  check_pair(twins, 0.5, per_class, {0, 1});
  check_pair(twins, 0.5, bev, {0});
}

TEST_CASE("NMS keeps specks, small boxes and crossed boxes") {
  check_pair({{903.340027F, 1034.40002F, 0, 1.81e-7F, 1e-7F, 1, -0.312F},
              {215.25, 75.75, 0, 33.204F, 12.649F, 1, 0.32175F}},
             0.5, bev, {0, 1});
  check_pair({{0.125, 0.125, 0, 0.25, 0.25, 1, 0}, {0.5, 0.5, 0, 0.25, 0.25, 1, 0}}, 0.5, bev,
             {0, 1});
  const Table<float> crossed{{0, 0, 0, 8, 1, 1, 0.75}, {0, 0, 0, 8, 1, 1, -0.75}};
  check_pair(crossed, 0.5, bev, {0, 1});
  check_pair(crossed, 0.5, with_mode(NmsMode::iou3d), {0, 1});
  check_pair(crossed, 0.5, with_mode(NmsMode::aabb), {0});
}

TEST_CASE("By default NMS compares the solids themselves") {
  // Side by side at 45 degrees, 0.46 m apart.
  const Table<float> slanted{{0, 0, 0, 4.5, 1.8F, 1.5, pi / 4},
                             {-1.6F, 1.6F, 0, 4.5, 1.8F, 1.5, pi / 4}};
  check_pair(slanted, 0.1F, {}, {0, 1});
  check_pair(slanted, 0.1F, with_mode(NmsMode::aabb), {0});

  const Table<float> stacked{{0, 0, 0, 4, 2, 1.5, 0}, {0, 0, 5, 4, 2, 1.5, 0}};
  NmsOptions options;
  check_pair(stacked, 0.1F, options, {0, 1});
  options.rotated = true;
  check_pair(stacked, 0.1F, options, {0});
}

TEST_CASE("Small and thin solids count as they are, and flat duplicates remove each other") {
  for (const NmsMode mode : {NmsMode::aabb, NmsMode::bev, NmsMode::iou3d}) {
    const auto check_moved = [&](const geometry::Vector3<float>& sides, float step,
                                 const Kept& expected) {
      const auto [dx, dy, dz] = sides;
      check_pair({{0, 0, 0, dx, dy, dz, 0}, {step, 0, 0, dx, dy, dz, 0}}, 0.1F, with_mode(mode),
                 expected);
    };
    check_moved({0.004F, 0.004F, 0.004F}, 0.005F, {0, 1});
    check_moved({0.004F, 0.004F, 0.004F}, 0.001F, {0});
    check_moved({0.004F, 2, 2}, 0.005F, {0, 1});
    check_moved({0, 0.004F, 0.004F}, 0.001F, {0, 1});
    check_moved({0, 0.004F, 0.004F}, 0, {0});
    check_moved({0, 2, 2}, 0.001F, {0});
    check_moved({1e-7F, 2, 2}, 0.001F, {0});
    check_moved({0, 0, 0}, 0, {0});
  }
}

TEST_CASE("Only the 3D modes see height") {
  const Table<float> stacked{{0, 0, 0, 4, 2, 1.5, 0}, {0, 0, 5, 4, 2, 1.5, 0}};
  check_pair(stacked, 0.5, with_mode(NmsMode::iou3d), {0, 1});
  check_pair(stacked, 0.5, with_mode(NmsMode::aabb), {0, 1});
  check_pair(stacked, 0.5, bev, {0});
  check_pair({{0, 0, 0, 4, 2, 0, 0}, {0, 0, 0, 4, 2, 0, 0}}, 0.5, with_mode(NmsMode::iou3d), {0});
}

TEST_CASE("Circle NMS takes a length, not its square") {
  const Table<float> boxes{{0, 0, 0, 1, 1, 1, 0}, {3, 0, 9, 1, 1, 1, 0}};
  check_pair(boxes, 4, with_mode(NmsMode::circle), {0});
  check_pair(boxes, 3, with_mode(NmsMode::circle), {0});
  check_pair(boxes, 2.99F, with_mode(NmsMode::circle), {0, 1});
}

TEST_CASE("NMS keeps any number of separate boxes") {
  for (const int count : {63, 64, 65, 4097, 70000}) {
    Table<float> boxes;
    for (int i = 0; i < count; ++i) add_box(boxes, 2 * i, 0, 0, 1, 1, 1, 0);
    Kept all(count);
    std::iota(all.begin(), all.end(), 0);
    check_kept(boxes, std::vector<float>(count, 0.5), 0.5, bev, all);
  }
}

TEMPLATE_TEST_CASE("NMS equals the plain greedy loop", "", float, double) {
  using T = TestType;
  Random random(1);
  for (int trial = 0; trial < 120; ++trial) {
    const int count = trial < 40        ? trial
                      : trial % 40 == 0 ? 2500
                                        : random.below(trial % 3 == 0 ? 1200 : 500);
    const Table<T> boxes(trial % 5 == 0   ? street(count, trial)
                         : trial % 5 == 1 ? crowd(count, trial)
                                          : unruly_boxes(count, trial));
    std::vector<float> drawn = uniform_scores(count, ~trial);
    spoil(drawn, 0.1, trial + 1);
    const std::vector<T> scores(drawn.begin(), drawn.end());
    const std::vector<std::int32_t> labels = random_ids(count, 3, random.bits());
    const std::vector<std::int32_t> batch = random_ids(count, 4, random.bits());

    NmsOptions options = with_mode(static_cast<NmsMode>(random.below(4)));
    if (random.below(3) == 0) options.labels = labels;
    if (random.below(3) == 0) options.batch = batch;
    if (random.below(4) == 0) options.max_keep = random.below(30);
    if (random.below(4) == 0) options.pre_max_keep = random.below(count + 2);
    const auto threshold =
        static_cast<T>(random.below(8) * (options.mode == NmsMode::circle ? 0.5 : 0.1));

    const Kept expected = plain_nms(boxes, scores, threshold, options);
    for (Workspace& workspace : workspace_per_tier()) {
      INFO("trial " << trial << " on " << name_of(workspace.tier()));
      CHECK(run_nms<T>(LaidOut(boxes, all_layouts[random.below(5)]), scores, threshold, options,
                       workspace) == expected);
    }
  }
}

TEMPLATE_TEST_CASE("NMS on shelves equals the plain greedy loop", "", float, double) {
  using T = TestType;
  Table<T> boxes(shelves(1500, 1));
  Random random(1);
  for (int i = 0; i < boxes.rows; ++i) boxes[i][2] += static_cast<T>(random.uniform(0, 0.9));
  const std::vector<float> drawn = uniform_scores(boxes.rows, 2);
  const std::vector<T> scores(drawn.begin(), drawn.end());
  for (const NmsMode mode : {NmsMode::aabb, NmsMode::iou3d}) {
    const Kept expected = plain_nms(boxes, scores, T{0}, with_mode(mode));
    for (Workspace& workspace : workspace_per_tier())
      CHECK(run_nms<T>(boxes, scores, 0, with_mode(mode), workspace) == expected);
  }
}

TEMPLATE_TEST_CASE("NMS of long diagonal boxes equals the plain greedy loop", "", float, double) {
  using T = TestType;
  const Table<T> boxes(with_outliers(rails(700, 0.7, 1e4, 1)));
  std::vector<float> drawn = uniform_scores(boxes.rows, 2);
  drawn[0] = 0;
  const std::vector<T> scores(drawn.begin(), drawn.end());
  const Kept expected = plain_nms(boxes, scores, T{0}, with_mode(NmsMode::bev));
  CHECK((expected.size() > 300 && expected.size() < 600));
  for (Workspace& workspace : workspace_per_tier())
    CHECK(run_nms<T>(boxes, scores, 0, with_mode(NmsMode::bev), workspace) == expected);
}

TEST_CASE("NMS names what is wrong with its arguments") {
  Workspace workspace;
  const Table<float> boxes = crowd(3, 1);
  const std::vector<float> scores(3);
  Kept keep(2);
  NmsOptions options;
  const auto error = [&](View<const float> given_scores, float threshold) {
    return error_of([&] { nms3d(boxes, given_scores, threshold, options, keep, workspace); });
  };
  CHECK(error(std::vector<float>(2), 0.5) ==
        "nms3d: scores must have 3 values in one row or column, but is 2 x 1");
  CHECK(error(scores, NAN) == "nms3d: threshold must be finite and at least 0, but is nan");
  CHECK(error(scores, 0.5) == "nms3d: keep must have 3 values in one row or column, but is 2 x 1");
  options.max_keep = 2;
  CHECK(error(scores, 0.5) == "no error");
  options.max_keep = -1;
  CHECK(error(scores, 0.5) == "nms3d: max_keep must be at least 0, but is -1");
}

}  // namespace yawbox::test
