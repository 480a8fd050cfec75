#include "yawbox/diagnosis.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "support/catch.hpp"
#include "support/workloads.hpp"
#include "yawbox/kitti.hpp"

namespace yawbox::test::diagnosis_test {
namespace {

using Ids = std::vector<std::int32_t>;
using Kind = MistakeKind;

/// Boxes 4 m long, along x.
struct Side {
  void add(double x, int label, double score = 0, int frame = 0) {
    boxes.push_back({x, 0, 0, 4, 2, 2, 0});
    labels.push_back(label);
    scores.push_back(score);
    frames.push_back(frame);
  }
  Predictions<double> preds() const { return {boxes, scores, labels, frames}; }
  Targets<double> target() const { return {boxes, labels, frames}; }

  std::vector<Box<double>> boxes;
  std::vector<double> scores;
  Ids labels, frames;
};

TEST_CASE("each kind of mistake costs the AP that mending it gives") {
  Side truth, found;
  for (const double x : {0, 10, 20, 30}) truth.add(x, 0);
  truth.add(40, 1);
  found.add(90, 0, 0.9);  // background
  found.add(0, 0, 0.8);   // a hit
  found.add(0, 0, 0.7);   // its duplicate
  found.add(22, 0, 0.6);  // badly placed
  found.add(40, 0, 0.5);  // of the wrong class
  found.add(18, 0, 0.4);  // badly placed again
  found.add(10, 0, 0.3);  // a hit
  for (const bool by_distance : {false, true}) {
    MatchOptions matching;
    AveragePrecisionOptions scoring;
    if (by_distance) matching.max_distance = 3;
    if (by_distance) scoring.distance_threshold = 1.5;
    const auto record = box_matches(found.preds(), truth.target(), matching);
    const BoxEvaluation judged = evaluate_matches(record, scoring);
    const MistakeAnalysis analysis =
        analyse_mistakes(record, judged, found.preds(), truth.target());
    CHECK(analysis.pred_kinds == std::vector{Kind::background, Kind::none, Kind::duplicate,
                                             Kind::placement, Kind::wrong_class, Kind::placement,
                                             Kind::none});
    CHECK(analysis.target_kinds ==
          std::vector{Kind::none, Kind::none, Kind::placement, Kind::missed, Kind::wrong_class});
    CHECK(analysis.classes[0].counts == std::array<std::int64_t, 5>{2, 1, 1, 1, 1});
    const double ap = (1 / 2. + 2 / 7.) / 4;
    const double mended[] = {1.5 / 4, (1 / 2. + 2 / 6.) / 4, (1 / 2. + 2 / 6.) / 4,
                             (1 + 2 / 6.) / 4, ap * 4 / 3};
    for (std::size_t kind = 0; kind < 5; ++kind)
      CHECK(std::abs(analysis.classes[0].costs[kind] - (mended[kind] - ap)) < 1e-15);
    CHECK(analysis.classes[1].costs == std::array<double, 5>{0, 1, 0, 0, 0});
  }
}

TEST_CASE("a class that is wholly missed lacks all its AP for that") {
  Side truth, found;
  truth.add(0, 0);
  const auto record = box_matches(found.preds(), truth.target());
  CHECK(analyse_mistakes(record, evaluate_matches(record), found.preds(), truth.target())
            .classes[0]
            .costs == std::array<double, 5>{0, 0, 0, 0, 1});
}

TEST_CASE("the best F1 counts all that tie with its score") {
  Side truth, found;
  for (const double x : {0, 10}) truth.add(x, 0);
  found.add(0, 0, 0.9);
  for (const double x : {10, 50, 60, 70}) found.add(x, 0, 0.5);
  const ClassEvaluation own =
      evaluate_matches(box_matches(found.preds(), truth.target())).classes[0];
  CHECK(own.best_f1 == 2 / 3.);
  CHECK(own.best_f1_score == 0.9);
}

/// Every resample of three frames must score as some three of them do, and all ten must occur.
template <class ScoreOf>
void check_resamples(const std::vector<double>& resampled, const ScoreOf& score_of) {
  std::vector<double> possible;
  for (int a = 0; a < 3; ++a) {
    for (int b = a; b < 3; ++b) {
      for (int c = b; c < 3; ++c) possible.push_back(score_of(Ids{a, b, c}));
    }
  }
  std::set<std::ptrdiff_t> seen;
  for (const double value : resampled) {
    const auto is_it = [=](double own) { return std::abs(own - value) < 1e-10; };
    const auto twin = std::find_if(possible.begin(), possible.end(), is_it);
    REQUIRE(twin != possible.end());
    seen.insert(twin - possible.begin());
  }
  CHECK(seen.size() == possible.size());
}

TEST_CASE("a resample scores as copies of its frames do") {
  const auto sides_of = [](const Ids& frames) {
    std::pair<Side, Side> sides;
    for (int place = 0; place < 3; ++place) {
      Random random(frames[place]);
      for (int k = 0; k < 20 + 9 * frames[place]; ++k) {
        sides.first.add(10 * k, 0, 0, place);
        for (int n = random.below(3); n > 0; --n)
          sides.second.add(10 * k + random.normal(), 0, random.uniform(), place);
      }
    }
    return sides;
  };
  const auto [truth, found] = sides_of({0, 1, 2});
  const auto record = box_matches(found.preds(), truth.target());
  for (const Interpolation interpolation : {Interpolation::all, Interpolation::r40}) {
    const auto resampled = resample_average_precision(
        record, evaluate_matches(record), {found.frames, truth.frames}, {3, 200, 7}, interpolation);
    check_resamples(resampled.at(0), [&](const Ids& frames) {
      const auto sides = sides_of(frames);
      AveragePrecisionOptions options;
      options.interpolation = interpolation;
      return box_average_precision(box_matches(sides.second.preds(), sides.first.target()), options)
          .mean;
    });
  }
}

TEST_CASE("a resample of KITTI's frames scores as copies of them do") {
  const auto evaluator_of = [](const Ids& frames) {
    KittiEvaluator evaluator;
    for (const int frame : frames) {
      Random random(frame);
      const auto object = [&](const char* type, double place, std::optional<double> score) {
        const ImageBox image{100 * place, 0, 100 * place + 400, random.below(9) == 0 ? 24. : 50};
        return KittiObject{
            type, 0,    random.below(3) * 1., random.uniform(), image, 2, 2, 4, {place, 0, 9},
            0,    score};
      };
      std::vector<KittiObject> labels, found;
      for (int k = 0; k < 60 + 9 * frame; ++k) {
        const double place = 3 * k + random.uniform(0, 3);  // so that some labels compete
        labels.push_back(object(k % 9 == 0 ? "Van" : k % 11 == 0 ? "DontCare" : "Car", place, {}));
        for (int n = random.below(4); n > 0; --n)
          found.push_back(object("Car", place + random.normal(0.5), random.below(30)));
      }
      evaluator.add_frame(labels, found);
    }
    return evaluator;
  };
  const KittiReport report = evaluator_of({0, 1, 2}).report(200, 1);
  for (std::size_t k = 0; k < report.classes[0].scores.size(); ++k) {
    const KittiScore& score = report.classes[0].scores[k];
    for (std::size_t level = 0; score.is_official && level < 3; ++level) {
      CAPTURE(k, level);
      check_resamples(score.curves[level].resampled_r40, [&](const Ids& frames) {
        return evaluator_of(frames).report().classes[0].scores[k].curves[level].r40;
      });
    }
  }
}

TEST_CASE("an interval holds the middle 95% of the paired differences") {
  std::vector<Report> reports(2);
  reports[0].scores = {{"a", 1}, {"b", 2}};
  reports[1].scores = {{"b", 5}, {"a", 4}, {"c", 1}};
  for (int k = 0; k < 1000; ++k) {
    reports[0].scores[0].resampled.push_back(k * k);
    reports[1].scores[1].resampled.push_back(k * k + k * 7 % 1000);
  }
  compare_reports(reports);
  const std::vector<Difference>& own = reports[1].differences;
  CHECK((own[0].value == 3 && std::isnan(own[0].low) && std::isnan(own[2].value)));
  CHECK((own[1].value == 3 && own[1].low == 25 && own[1].high == 974));
  reports[1].resampling.seed = 1;
  compare_reports(reports);
  CHECK(std::isnan(own[1].low));
}

}  // namespace
}  // namespace yawbox::test::diagnosis_test
