// A crowded frame is searched in another way than a small one, and must score the same.

#include "support/catch.hpp"
#include "support/workloads.hpp"
#include "yawbox/kitti.hpp"
#include "yawbox/matches.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox::test {

TEST_CASE("A crowded KITTI frame scores as its separate parts do") {
  using Objects = std::vector<KittiObject>;
  Random random(1);
  KittiEvaluator in_parts;
  Objects all_labels;
  Objects all_detections;
  for (int part = 0; part < 60; ++part) {
    // Image boxes and solids are drawn apart, so that many pairs match in only one of them.
    const auto draw = [&](const char* type) {
      KittiObject object;
      object.type = type;
      object.truncation = object.occlusion = 0;
      object.alpha = random.uniform(-1, 1);
      const double left = 1000 * part + random.uniform(0, 40);
      object.image_box = {left, 0, left + random.uniform(50, 90), random.uniform(45, 50)};
      object.height = 1.5;
      object.width = 2;
      object.length = 4;
      object.location = {100 * part + random.uniform(0, 1.5), 1, 10.0 + 9 * random.below(2)};
      object.score = random.uniform();
      return object;
    };
    const Objects labels{draw("Car"), draw("Cyclist"), draw("DontCare"), draw("Van"), draw("Car")};
    const Objects detections{draw("Cyclist"), draw("Car"), draw("Car"), draw("Cyclist")};
    in_parts.add_frame(labels, detections);
    all_labels.insert(all_labels.end(), labels.begin(), labels.end());
    all_detections.insert(all_detections.end(), detections.begin(), detections.end());
  }
  KittiEvaluator at_once;
  at_once.add_frame(all_labels, all_detections);

  const KittiReport expected = in_parts.report();
  const KittiReport actual = at_once.report();
  for (const int kind : {0, 2}) {
    const std::vector<KittiScore>& scores = expected.classes[kind].scores;
    REQUIRE(scores.size() == 6);
    REQUIRE(actual.classes[kind].scores.size() == 6);
    for (std::size_t k = 0; k < scores.size(); ++k) {
      CHECK(scores[k].curves[0].r40 > 0);
      CHECK(actual.classes[kind].scores[k].curves[0].r40 == scores[k].curves[0].r40);
    }
  }
}

TEST_CASE("Each of many classes on one spot matches its own best box") {
  const Table<float> found = crowd(150, 1);
  const Table<float> truth = crowd(120, 2);
  const std::vector<float> scores = uniform_scores(found.rows, 3);
  const std::vector<std::int32_t> found_labels = random_ids(found.rows, 40, 4);
  const std::vector<std::int32_t> true_labels = random_ids(truth.rows, 40, 5);
  const BoxMatches<float> matches = box_matches(Predictions<float>{found, scores, found_labels},
                                                Targets<float>{truth, true_labels});
  Workspace workspace;
  Table<float> iou(found.rows, truth.rows);
  boxes_iou3d(found, truth, iou, workspace);
  for (int i = 0; i < found.rows; ++i) {
    int best = -1;
    for (int j = 0; j < truth.rows; ++j) {
      if (true_labels[j] == found_labels[i] && (best < 0 || iou[i][j] > iou[i][best])) best = j;
    }
    CHECK(matches.pred_gt[i] == best);
    CHECK(matches.pred_iou[i] == (best < 0 ? -1 : iou[i][best]));
  }
}

}  // namespace yawbox::test
