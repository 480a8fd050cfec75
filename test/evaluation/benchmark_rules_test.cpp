// The rules of KITTI, nuScenes and Waymo on boxes in memory. test/cli/benchmarks_test.cpp compares
// whole sets with the official tools' output.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "support/catch.hpp"
#include "support/workloads.hpp"
#include "yawbox/average_precision.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/kitti.hpp"
#include "yawbox/nuscenes.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/waymo.hpp"

namespace yawbox::test {
namespace {

using Matrix = std::vector<std::vector<int>>;

Box<double> car_at(double x, double y = 0, double yaw = 0) { return {x, y, 0, 4, 2, 2, yaw}; }

bool near(double a, double b) { return std::abs(a - b) < 1e-12; }

/// The official procedure on a padded square, cell by cell. Gives each row's column.
std::vector<int> seat_rows(const Matrix& weights) {
  const int n = static_cast<int>(weights.size());
  std::vector<int> u(n), v(n), column_of(n, -1), row_of(n, -1);
  for (int i = 0; i < n; ++i) u[i] = *std::max_element(weights[i].begin(), weights[i].end());
  for (int first = 0; first < n; ++first) {
    std::vector<int> reached = {first}, queue, finder(n), is_visited(n);
    const auto scan = [&](int i) {
      for (int j = 0; j < n; ++j) {
        if (is_visited[j] || u[i] + v[j] != weights[i][j]) continue;
        if (std::count(queue.begin(), queue.end(), j) != 0) continue;
        queue.push_back(j);
        finder[j] = i;
      }
    };
    scan(first);
    while (column_of[first] < 0) {
      if (queue.empty()) {
        int least = 1 << 30;
        for (const int i : reached) {
          for (int j = 0; j < n; ++j) {
            if (!is_visited[j]) least = std::min(least, u[i] + v[j] - weights[i][j]);
          }
        }
        for (const int i : reached) u[i] -= least;
        for (int j = 0; j < n; ++j) v[j] += is_visited[j] * least;
        for (const int i : reached) scan(i);
      }
      int j = queue.front();
      queue.erase(queue.begin());
      is_visited[j] = 1;
      if (row_of[j] >= 0) {
        scan(reached.emplace_back(row_of[j]));
        continue;
      }
      for (; j >= 0; j = std::exchange(column_of[row_of[j]], j)) row_of[j] = finder[j];
    }
  }
  return column_of;
}

/// The rows of the misses, and then those of the false positives, of pedestrians in one frame.
Matrix official_mistakes(const WaymoObjects& truth, const WaymoObjects& found, float cutoff) {
  std::vector<int> kept;
  for (std::size_t i = 0; i < found.objects.size(); ++i) {
    if (found.objects[i].score >= cutoff) kept.push_back(static_cast<int>(i));
  }
  const std::size_t n = std::max(kept.size(), truth.objects.size());
  Matrix weights(n, std::vector<int>(n));
  for (std::size_t i = 0; i < kept.size(); ++i) {
    for (std::size_t j = 0; j < truth.objects.size(); ++j) {
      const auto iou =
          static_cast<float>(boxes_iou3d(found.objects[kept[i]].box, truth.objects[j].box));
      if (iou >= 0.5F) weights[i][j] = static_cast<int>(std::round(iou * 1e6F));
    }
  }
  const std::vector<int> columns = seat_rows(weights);
  Matrix mistakes = {std::vector<int>(truth.objects.size()), {}};
  std::vector<int>& misses = mistakes[0];
  std::iota(misses.begin(), misses.end(), 0);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (weights[i][columns[i]] == 0) {
      mistakes[1].push_back(kept[i]);
    } else {
      misses.erase(std::find(misses.begin(), misses.end(), columns[i]));
    }
  }
  return mistakes;
}

Matrix rows_of(const std::vector<Mistake>& mistakes) {
  Matrix rows(2);
  for (const Mistake& mistake : mistakes) rows[mistake.is_miss ? 0 : 1].push_back(mistake.row);
  return rows;
}

void add(WaymoObjects& side, const Box<double>& box, float score, int points = 0) {
  side.frames = {{"drive", 1}};
  WaymoObject& object = side.objects.emplace_back();
  object.box = box;
  object.type = 2;
  object.score = score;
  object.points = points;
}

TEST_CASE("Waymo's matches are those of the official procedure, ties included") {
  Random random(5);
  for (int trial = 0; trial < 400; ++trial) {
    // On a coarse grid, many pairs and many totals tie.
    const int places = 1 << (1 + trial % 6);
    const auto box = [&] { return car_at(4.0 * random.below(places) / places); };
    WaymoObjects truth;
    WaymoObjects found;
    for (int k = random.below(7); k >= 0; --k) add(truth, box(), 1, 9);
    for (int k = random.below(9); k >= 0; --k) {
      add(found, random.below(5) == 0 ? car_at(20) : box(),
          0.25F * static_cast<float>(random.below(4)));
    }
    const float cutoff = 0.25F * static_cast<float>(random.below(3));
    CAPTURE(trial);
    REQUIRE(rows_of(evaluate_waymo(truth, found, {WaymoMode::box3d, cutoff}).mistakes) ==
            official_mistakes(truth, found, cutoff));
  }
}

TEST_CASE("Waymo counts a hard hit at both levels, and spares a no-label zone") {
  WaymoObjects truth;
  WaymoObjects found;
  add(truth, car_at(10), 1, 6);
  add(truth, car_at(20), 1, 5);
  add(truth, car_at(40), 1, 5);
  add(truth, car_at(60), 1, 0);
  add(found, car_at(10), 0.9F);
  add(found, car_at(20, 0, pi), 0.8F);
  add(found, car_at(60), 0.1F);
  add(found, car_at(70), 1);
  found.objects.back().in_no_label_zone = true;
  const WaymoReport report = evaluate_waymo(truth, found, {WaymoMode::box3d, 0.0});
  const WaymoGroup& easy = report.groups[2];
  CHECK(easy.name == "OBJECT_TYPE_TYPE_PEDESTRIAN_LEVEL_1");
  CHECK(std::vector{easy.counts[10].hits, easy.counts[10].false_alarms, easy.counts[10].misses,
                    easy.counts[11].false_alarms} == std::vector<std::int64_t>{2, 1, 0, 0});
  CHECK(std::abs(easy.counts[0].heading_accuracy - 1) < 1e-6);
  CHECK(std::abs(easy.scores.ap - 1) < 1e-6);
  CHECK(std::abs(report.groups[3].scores.ap - 2.0 / 3) < 1e-6);
  CHECK(std::abs(report.means[1].scores.ap - 2.0 / 9) < 1e-6);
  CHECK(rows_of(report.mistakes) == Matrix{{2}, {2}});
}

TEST_CASE("Waymo refuses what would score 0 by mistake") {
  WaymoObjects truth;
  WaymoObjects found;
  add(truth, car_at(10), 1, 6);
  add(found, car_at(10), 0.5F);
  const auto error = [&](WaymoMode mode = WaymoMode::box3d) {
    return error_of([&] { evaluate_waymo(truth, found, {mode}); });
  };
  CHECK(evaluate_waymo(truth, {}).groups[2].counts[0].misses == 1);
  CHECK_THAT(error_of([&] { evaluate_waymo(found, truth); }), has_text("swapped"));
  CHECK_THAT(error_of([&] { evaluate_waymo(found, found); }), has_text("num_lidar_points_in_box"));
  CHECK_THAT(error(WaymoMode::let), has_text("most_visible_camera_name"));
  found.objects.resize(max_waymo_frame_boxes + 1, WaymoObject(found.objects[0]));
  CHECK_THAT(error(), has_text("limit of 10000 boxes"));
  found.objects.resize(1);
  found.frames[0].timestamp = 2;
  CHECK_THAT(error(), has_text("share no frame"));
  found.objects[0].score = -2;
  CHECK_THAT(error(), has_text("scores run from 0 to 1"));
  found.objects[0].frame = 1;
  CHECK_THAT(error(), has_text("predictions.objects[0]"));
}

TEST_CASE("nuScenes takes the nearest free box, and the later of equal scores first") {
  NuScenesTruth truth{{{"", {100, 0}}}, {{car_at(110)}, {car_at(111.5)}, {car_at(150)}}};
  std::vector<NuScenesBox> found = {{car_at(110, 0, 0.5)}, {car_at(110.25)}, {car_at(150)}};
  for (NuScenesBox& own : found) own.score = 0.5;
  const NuScenesReport report = evaluate_nuscenes(truth, found, {1.0});
  const NuScenesClassReport& cars = report.classes[0];
  CHECK(cars.truths == 2);
  CHECK(cars.predictions == 2);
  CHECK(rows_of(report.mistakes) == Matrix{{1}, {0}});
  CHECK(report.mistakes[0].closest == 1.25);
  CHECK(near(cars.ap[1], (39 * 0.9 + 0.4) / 81));
  CHECK(near(cars.ap[2], 1));
  CHECK(cars.errors[3] == 1);
  CHECK(std::isnan(report.classes[8].errors[2]));

  CHECK_THAT(error_of([&] { evaluate_nuscenes(truth, found, {3.0}); }), has_text("mistakes_at"));
  found[1].label = 10;
  CHECK_THAT(error_of([&] { evaluate_nuscenes(truth, found); }), has_text("predictions[1]"));
}

TEST_CASE("the splits of nuScenes cover its thousand scenes once") {
  std::vector<std::string> all;
  for (const auto& [name, size] : {std::pair("train", 700U), {"val", 150U}, {"test", 150U}}) {
    const std::vector<std::string> scenes = nuscenes_split(name);
    CHECK(scenes.size() == size);
    all.insert(all.end(), scenes.begin(), scenes.end());
  }
  std::sort(all.begin(), all.end());
  CHECK(std::adjacent_find(all.begin(), all.end()) == all.end());
  CHECK(nuscenes_split("mini_val") == std::vector<std::string>{"scene-0103", "scene-0916"});
}

TEST_CASE("each prediction finds its nearest box in a large scene of any shape") {
  for (const double width : {0.0, 3.0, 60.0, 1200.0}) {
    Random random(1);
    std::vector<Box<double>> truth(600), found(600);
    for (std::vector<Box<double>>* boxes : {&truth, &found}) {
      for (Box<double>& box : *boxes)
        box = {random.uniform(0, width), random.uniform(0, 3600 / (width + 3)), 0, 1, 1, 1, 0};
    }
    const std::vector<double> scores(found.size(), 1);
    MatchOptions options;
    options.max_distance = 2;
    const BoxMatches<double> record = box_matches<double>({found, scores}, {truth}, options);
    for (std::size_t k = 0; k < found.size(); ++k) {
      const auto way = [&](const Box<double>& box) {
        return std::hypot(box.x - found[k].x, box.y - found[k].y);
      };
      const auto nearest =
          std::min_element(truth.begin(), truth.end(),
                           [&](const auto& a, const auto& b) { return way(a) < way(b); });
      REQUIRE((record.pred_iou[k] > 0 ? record.pred_gt[k] : -1) ==
              (way(*nearest) < 2 ? nearest - truth.begin() : -1));
    }
  }
}

TEST_CASE("any boxes can be matched by distance, and their hits measured") {
  const std::vector<Box<double>> truth = {car_at(0), car_at(10), car_at(20)};
  const std::vector<Box<double>> found = {{0, 1.5, 9, 2, 2, 2, 3}, car_at(12), car_at(20.5)};
  const std::vector<double> scores = {3, 2, 1};
  MatchOptions by_distance;
  by_distance.max_distance = 4;
  const BoxMatches<double> record = box_matches<double>({found, scores}, {truth}, by_distance);
  AveragePrecisionOptions options;
  const auto error = [&] { return error_of([&] { evaluate_matches(record, options); }); };
  CHECK_THAT(error(), has_text("give distance_threshold in metres"));
  options.iou_threshold = ClassThresholds{{0, 1}};
  CHECK_THAT(error(), has_text("give distance_threshold in metres"));
  options.distance_threshold = 5.0;
  CHECK_THAT(error(), has_text("but not both"));
  options.iou_threshold = AveragePrecisionOptions().iou_threshold;
  CHECK_THAT(error(), has_text("from 0 to the records' max_distance"));
  options.distance_threshold = 2.0;
  CHECK_THAT(error_of([&] {
               evaluate_matches(box_matches<double>({found, scores}, {truth}), options);
             }),
             has_text("without max_distance"));
  BoxEvaluation evaluation = evaluate_matches(record, options);
  CHECK(rows_of(list_mistakes(record, evaluation)) == Matrix{{1}, {1}});
  CHECK(list_mistakes(record, evaluation)[0].closest == 2);
  measure_hits(record, found, truth, evaluation);
  const auto [position, size, heading] = evaluation.classes[0].errors.value();
  CHECK(std::vector{position, size, heading} == std::vector{1.0, 0.25, 1.5});
  evaluation.verdicts.pop_back();
  CHECK_THAT(error_of([&] { list_mistakes(record, evaluation); }), has_text("one record"));
}

TEST_CASE("mixed-up conventions are named, and a sound detector is left alone") {
  const auto notes = [](const auto& change) {
    Random random(2);
    std::vector<Box<double>> truth;
    std::vector<Box<double>> found;
    for (int k = 0; k < 200; ++k) {
      // Most cars go along the road.
      truth.push_back(
          car_at(6 * k, 0, k % 4 == 0 ? random.uniform(-pi, pi) : pi * random.below(2)));
      found.push_back(car_at(6 * k + random.normal(0.2), 0, truth.back().yaw + random.normal(0.1)));
      change(found.back(), k);
    }
    const std::vector<double> scores(found.size());
    const std::vector<std::string> all =
        convention_notes(Predictions<double>{found, scores}, {truth});
    REQUIRE(all.size() <= 1);
    return all.empty() ? "" : all.front();
  };
  CHECK(notes([](auto&, int) {}).empty());
  CHECK(notes([](auto& box, int k) { box.yaw += k % 2 * pi; }).empty());
  CHECK_THAT(notes([](auto& box, int) { box.z -= 1; }), has_text("z at the bottom"));
  CHECK_THAT(notes([](auto& box, int) { box.z += 1; }), has_text("too high"));
  CHECK_THAT(notes([](auto& box, int) { std::swap(box.dx, box.dy); }), has_text("exchanged"));
  CHECK_THAT(notes([](auto& box, int) { box.yaw += pi; }), has_text("half a turn"));
  CHECK_THAT(notes([](auto& box, int) { box.yaw *= -1; }), has_text("should be -yaw"));
  CHECK_THAT(notes([](auto& box, int) { box.yaw = -box.yaw - pi / 2; }), has_text("-pi/2 - yaw"));
}

TEST_CASE("the KITTI benchmark needs only the core library") {
  KittiObject car{"car", 0, 0, 0, {100, 100, 200, 160}, 1.5, 1.75, 4, {2, 1.5, 20}, 0, 0.9};
  KittiEvaluator evaluator;
  for (int frame = 0; frame < 21; ++frame) evaluator.add_frame({car}, {car});
  car.occlusion = 3;
  evaluator.add_frame({car}, {});
  const KittiClassReport cars = evaluator.report().classes[0];
  CHECK(cars.labels[2] == 21);
  CHECK(cars.all_labels == 22);
  REQUIRE(cars.scores.size() == 6);
  for (const KittiScore& score : cars.scores) CHECK(score.curves[1].r40 == 50);
}

}  // namespace
}  // namespace yawbox::test
