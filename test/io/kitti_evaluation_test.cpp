#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/reference.hpp"
#include "support/workloads.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::kitti_evaluation_test {
namespace {

using Objects = std::vector<KittiObject>;
using Samples = std::array<double, 41>;

struct Frame {
  Objects labels;
  Objects detections;
};

KittiReport report_of(const std::vector<Frame>& frames) {
  KittiEvaluator evaluator;
  for (const Frame& frame : frames) evaluator.add_frame(frame.labels, frame.detections);
  return evaluator.report();
}

/// The benchmark as its rules read, matching everything afresh at each threshold.
class PlainKitti {
 public:
  PlainKitti(const std::vector<Frame>& frames, std::string type, const KittiScore& score)
      : frames_(frames), type_(std::move(type)), metric_(score.metric), limit_(score.min_overlap) {
    for (const Frame& frame : frames) {
      auto& table = shares_.emplace_back(frame.labels.size(), frame.detections.size());
      for (int i = 0; i < table.rows; ++i) {
        for (int j = 0; j < table.cols; ++j) {
          table[i][j] = share(frame.detections[j], frame.labels[i]);
        }
      }
    }
  }

  Samples curve(int difficulty) {
    difficulty_ = difficulty;
    Totals first = match_all(std::nullopt);
    std::sort(first.scores.begin(), first.scores.end(), std::greater());
    Samples samples{};
    double target = 0;
    for (std::size_t i = 1, k = 0; i <= first.scores.size(); ++i) {
      const auto rank = static_cast<double>(i);
      const double n = first.counted;
      if (i < first.scores.size() && (rank + 1) / n - target < target - rank / n) continue;
      target += 1.0 / 40;
      const Totals totals = match_all(first.scores[i - 1]);
      const auto hits = static_cast<double>(totals.scores.size());
      const double good = metric_ == KittiMetric::aos ? totals.similarity : hits;
      samples.at(k++) = good / std::max(hits + totals.false_positives, 1.0);
    }
    for (int k = 39; k >= 0; --k) samples[k] = std::max(samples[k], samples[k + 1]);
    return samples;
  }

 private:
  struct Totals {
    std::vector<double> scores;
    int counted = 0;
    int false_positives = 0;
    double similarity = 0;
  };

  /// The overlap, or for DontCare the coverage.
  double share(const KittiObject& detection, const KittiObject& label) const {
    const bool is_image = metric_ == KittiMetric::bbox || metric_ == KittiMetric::aos;
    if (!is_image) {
      if (label.height < 0) return 0;
      const auto box_of = [](const KittiObject& object) {
        const auto b = box_cast<float>(io::to_lidar_box(object, io::KittiCalibration::axes_only()));
        return std::vector{b.x, b.y, b.z, b.dx, b.dy, b.dz, b.yaw};
      };
      const bool is_bev = metric_ == KittiMetric::bev;
      const Measure iou = is_bev ? Measure::iou_bev : Measure::iou3d;
      const Measure coverage = is_bev ? Measure::coverage_bev : Measure::coverage3d;
      return static_cast<double>(exact_measure(label.is_dont_care() ? coverage : iou,
                                               box_of(detection).data(), box_of(label).data()));
    }
    const auto area = [](const ImageBox& p, const ImageBox& q) {
      return std::max(std::min(p.right, q.right) - std::max(p.left, q.left), 0.0) *
             std::max(std::min(p.bottom, q.bottom) - std::max(p.top, q.top), 0.0);
    };
    const ImageBox& a = detection.image_box;
    const ImageBox& b = label.image_box;
    return area(a, b) / (label.is_dont_care() ? area(a, a) : area(a, a) + area(b, b) - area(a, b));
  }

  /// The image box's height above the difficulty's limit.
  double spare_height(const KittiObject& object) const {
    return object.image_box.bottom - object.image_box.top - (difficulty_ == 0 ? 40 : 25);
  }
  bool is_active(const KittiObject& o) const { return o.type == type_ && spare_height(o) >= 0; }
  bool is_counted(const KittiObject& o) const {
    constexpr double truncations[] = {0.15, 0.3, 0.5};
    return o.type == type_ && spare_height(o) > 0 && o.occlusion <= difficulty_ &&
           o.truncation <= truncations[difficulty_];
  }
  bool takes_part(const KittiObject& o) const {
    return o.type == type_ || (type_ == "Car" && o.type == "Van") ||
           (type_ == "Pedestrian" && o.type == "Person_sitting");
  }

  /// Without a threshold, the first pass.
  Totals match_all(std::optional<double> threshold) const {
    Totals totals;
    for (std::size_t f = 0; f < frames_.size(); ++f)
      match(frames_[f], shares_[f], threshold, totals);
    return totals;
  }

  void match(const Frame& frame, const Table<double>& shares, std::optional<double> threshold,
             Totals& totals) const {
    std::vector<char> is_free;
    for (const KittiObject& d : frame.detections) {
      const bool is_first_pass_entry = is_active(d) || spare_height(d) < 0;
      is_free.push_back(threshold ? is_active(d) && *d.score >= *threshold : is_first_pass_entry);
    }
    for (int i = 0; i < shares.rows; ++i) {
      const KittiObject& label = frame.labels[i];
      if (!takes_part(label)) continue;
      totals.counted += is_counted(label);
      const auto merit = [&](int j) {
        return threshold ? shares[i][j] : *frame.detections[j].score;
      };
      int best = -1;
      for (int j = 0; j < shares.cols; ++j) {
        if (is_free[j] && shares[i][j] > limit_ && (best < 0 || merit(j) > merit(best))) best = j;
      }
      if (best < 0) continue;
      is_free[best] = 0;
      const KittiObject& taken = frame.detections[best];
      if (!is_counted(label) || !is_active(taken)) continue;
      totals.scores.push_back(*taken.score);
      totals.similarity += (1 + std::cos(label.alpha - taken.alpha)) / 2;
    }
    for (int j = 0; j < shares.cols; ++j) {
      for (int i = 0; i < shares.rows && is_free[j]; ++i) {
        if (shares[i][j] > limit_ && frame.labels[i].is_dont_care()) is_free[j] = 0;
      }
      totals.false_positives += is_free[j];
    }
  }

  const std::vector<Frame>& frames_;
  std::string type_;
  KittiMetric metric_;
  double limit_;
  int difficulty_ = 0;
  std::vector<Table<double>> shares_;
};

/// One of a heap of objects that compete for each other, often on a limit or in a tie.
KittiObject crowded_object(Random& random, const std::vector<const char*>& types) {
  constexpr double heights[] = {24, 25, 30, 39, 40, 41, 45, 50, 50, 50};
  constexpr double truncations[] = {0, 0, 0, 0.15, 0.3, 0.5, 0.6};
  const int spot = random.below(2);
  KittiObject object;
  object.type = types[random.below(static_cast<int>(types.size()))];
  object.truncation = truncations[random.below(7)];
  object.occlusion = std::max(random.below(7) - 3, 0);
  object.alpha = random.uniform(-3, 3);
  const double left = 300.0 * spot + 10 * random.below(3);
  object.image_box = {left, 100, left + 90 + 10 * random.below(2), 100 + heights[random.below(10)]};
  object.height = 1.5;
  object.width = 2;
  object.length = 4;
  object.location = {10.0 * spot + random.normal(0.3), random.normal(0.1), random.normal(0.2)};
  object.rotation_y = 0.5 + random.normal(0.1);
  return object;
}

TEST_CASE("the KITTI evaluator equals a plain reading of the rules on crowded frames") {
  Random random(7);
  std::vector<Frame> frames(70);
  for (Frame& frame : frames) {
    for (int k = random.below(10); k > 0; --k) {
      frame.labels.push_back(crowded_object(random, {"Car", "Car", "Car", "Van", "Pedestrian",
                                                     "Person_sitting", "Cyclist", "DontCare"}));
    }
    for (int k = random.below(10); k > 0; --k) {
      frame.detections.push_back(
          crowded_object(random, {"Car", "Car", "Car", "Pedestrian", "Cyclist", "Tram"}));
      frame.detections.back().score = random.below(30) - 10;
    }
  }
  for (const KittiClassReport& own : report_of(frames).classes) {
    REQUIRE(own.scores.size() == 6);
    for (const KittiScore& score : own.scores) {
      PlainKitti plain(frames, own.name, score);
      for (int level = 0; level < 3; ++level) {
        CAPTURE(own.name, metric_name(score.metric), score.min_overlap, level);
        const Samples expected = plain.curve(level);
        const Samples& actual = score.curves[level].precision;
        CHECK(std::equal(actual.begin(), actual.end(), expected.begin(),
                         [](double a, double b) { return std::abs(a - b) < 1e-12; }));
      }
      CHECK(score.curves[2].r40 > 0);
    }
  }
}

Objects objects(const std::string& text) { return io::parse_kitti_labels(text, "text"); }

const std::string car = "Car 0 0 0 100 100 200 160 1.5 1.75 4 2 1.5 20 0";
const std::string no_solid = " -1 -1 -1 -1000 -1000 -1000 -10";

std::string metrics_of(const std::string& detections) {
  const KittiReport report = report_of({{objects(car), objects(detections)}});
  std::string names;
  for (const KittiScore& score : report.classes[0].scores) {
    if (score.is_official) names += metric_name(score.metric) + std::string(" ");
  }
  return names + "| " + report.notes.front();
}

TEST_CASE("a KITTI metric that no detection supports is absent, with the reason") {
  using Catch::Matchers::StartsWith;
  CHECK_THAT(metrics_of(car + " 1"), StartsWith("bbox aos bev 3d | Car: fewer than 41 labels"));
  CHECK_THAT(metrics_of(""), StartsWith("| Car: no AP, since the results hold no detection"));
  CHECK_THAT(metrics_of("Car 0 0 0 100 100 200 160" + no_solid + " 1"),
             StartsWith("bbox aos | Car: no bev or 3d, since"));
  CHECK_THAT(metrics_of("Car 0 0 0 -1 100 200 160 1.5 1.75 4 2 1.5 20 0 1"),
             StartsWith("bev 3d | Car: no bbox or aos, since"));
  CHECK_THAT(metrics_of("Car 0 0 0 100 100 200 160 -1 1.75 4 2 -1000 20 0 1"),
             StartsWith("bbox aos bev | Car: no 3d, since"));
  CHECK_THAT(metrics_of(car + " 1\nTram 0 0 -10 0 0 1 1" + no_solid + " 1"),
             StartsWith("bbox bev 3d |"));
}

TEST_CASE("DontCare excuses a placeholder from above, but not as a solid") {
  const Frame frame{objects(car + "\nDontCare -1 -1 -10 0 0 9 9" + no_solid),
                    objects(car + " 1\nCar 0 0 0 500 100 600 160" + no_solid + " 2")};
  const std::vector<KittiScore> scores = report_of({frame}).classes[0].scores;
  REQUIRE(scores.size() == 6);
  for (const KittiScore& score : scores) {
    CHECK(score.curves[0].precision[0] == (score.metric == KittiMetric::bev ? 1 : 0.5));
  }
}

TEST_CASE("a KITTI threshold at which nothing is judged gives 0, not NaN") {
  // By score the Van takes the small detection, but by overlap it takes the Car's.
  const Frame frame{objects("Van 0 0 0 100 100 200 141 1.5 1.75 4 2 1.5 20 0\n" + car),
                    objects(car + " 1\nCar 0 0 0 100 100 200 139 1.5 1.75 4 2 1.5 20 0 2")};
  const KittiScore solid = report_of({frame}).classes[0].scores.back();
  CHECK(solid.curves[0].r11 == 0);
  CHECK(solid.curves[1].r11 > 0);
}

TEST_CASE("viewing angles whose difference is not finite agree in nothing") {
  Frame frame{objects(car), objects(car + " 1")};
  frame.labels[0].alpha = 1.7e308;
  frame.detections[0].alpha = -1.7e308;
  const KittiScore aos = report_of({frame}).classes[0].scores.at(1);
  REQUIRE(aos.metric == KittiMetric::aos);
  CHECK(aos.curves[0].r11 == 0);
}

TEST_CASE("a detection in memory needs a score") {
  KittiEvaluator evaluator;
  CHECK(error_of([&] { evaluator.add_frame({}, objects(car)); }) ==
        "KittiEvaluator::add_frame: detection 0 has no score");
  CHECK(evaluator.report().frames == 0);
}

TEST_CASE_METHOD(TemporaryFolder, "a record survives a file exactly") {
  const Table<float> found = street(128, 1, 1);
  const Table<float> truth = street(128, 1, 2);
  std::vector<float> scores = uniform_scores(128, 1);
  scores[3] = NAN;
  const auto labels = random_ids(128, 4, 1);
  auto record = box_matches<float>({found, scores, labels}, {truth, labels});
  record.max_distance = 0.1;
  record.class_names = {"Car", "a, \"b\"", "label", " Van "};
  io::Output output(path("record.csv"));
  io::write_box_matches(record, output);
  output.commit();

  const auto back = io::read_box_matches<float>(path("record.csv"));
  CHECK(same_bits(back.pred_scores, record.pred_scores));
  CHECK(back.pred_labels == record.pred_labels);
  CHECK(back.pred_iou == record.pred_iou);
  CHECK(back.pred_gt == record.pred_gt);
  CHECK(back.pred_ignore_iou == record.pred_ignore_iou);
  CHECK(back.gt_labels == record.gt_labels);
  CHECK((back.max_distance == 0.1 && back.class_names == record.class_names));

  const auto error_in = [](const std::string& row) {
    return error_of(
        [&] { io::parse_box_matches<double>("is_gt,label,score,iou,gt,ignore_iou\n" + row, "r"); });
  };
  CHECK(error_in("0,1.5,1,-1,-1,-1") ==
        "r: line 2: label is 1.5, but must be a 32-bit whole number");
  CHECK_THAT(error_in("0,1,1,0.9,0,-1"), Catch::Matchers::StartsWith("r: pred_gt[0] is 0"));
}

}  // namespace
}  // namespace yawbox::test::kitti_evaluation_test
