#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>

#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/workloads.hpp"
#include "yawbox/average_precision.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/scene_pairs.hpp"

namespace yawbox::test {
namespace {

using Ids = std::vector<std::int32_t>;
using Mask = std::vector<std::uint8_t>;

const std::pair<std::string, Interpolation> interpolations[] = {
    {"all", Interpolation::all}, {"r11", Interpolation::r11}, {"r40", Interpolation::r40}};

template <class T>
void check_golden_matches(const GoldenCase& golden, Workspace& workspace) {
  const auto pred_boxes = golden.table<T>("in_pred_boxes");
  const auto scores = golden.list<T>("in_pred_scores");
  const auto gt_boxes = golden.table<T>("in_gt_boxes");
  Predictions<T> preds{pred_boxes, scores, golden.ids("in_pred_labels"),
                       golden.ids("in_pred_batch")};
  Targets<T> target{gt_boxes, golden.ids("in_gt_labels"), golden.ids("in_gt_batch")};
  Mask pred_mask;
  Mask gt_mask;
  if (golden.has("in_pred_ignore_mask")) {
    preds.ignore_mask = pred_mask = golden.list<std::uint8_t>("in_pred_ignore_mask");
  }
  if (golden.has("in_gt_ignore_mask")) {
    target.ignore_mask = gt_mask = golden.list<std::uint8_t>("in_gt_ignore_mask");
  }

  const BoxMatches<T> record = box_matches(preds, target, {}, workspace);
  golden.expect("out_pred_index", record.pred_index);
  golden.expect("out_pred_scores", record.pred_scores);
  golden.expect("out_pred_labels", record.pred_labels);
  golden.expect("out_pred_iou", record.pred_iou);
  golden.expect("out_pred_gt", record.pred_gt);
  golden.expect("out_pred_ignore_iou", record.pred_ignore_iou);
  golden.expect("out_gt_labels", record.gt_labels);

  AveragePrecisionOptions options;
  options.iou_threshold = golden.value<double>("opt_iou_threshold");
  for (const auto& [name, interpolation] : interpolations) {
    options.interpolation = interpolation;
    golden.expect("out_map_" + name, std::vector{box_average_precision(record, options).mean});
  }
}

template <class T>
std::vector<BoxMatches<T>> golden_records(const GoldenCase& golden) {
  std::vector<BoxMatches<T>> records(golden.list<int>("in_pred_offsets").size() - 1);
  const auto deal = [&](const char* name, const char* offsets_name, auto member) {
    const auto offsets = golden.list<int>(offsets_name);
    const auto values = golden.list<double>(name);
    for (std::size_t r = 0; r < records.size(); ++r) {
      (records[r].*member).assign(values.begin() + offsets[r], values.begin() + offsets[r + 1]);
    }
  };
  deal("in_pred_scores", "in_pred_offsets", &BoxMatches<T>::pred_scores);
  deal("in_pred_labels", "in_pred_offsets", &BoxMatches<T>::pred_labels);
  deal("in_pred_iou", "in_pred_offsets", &BoxMatches<T>::pred_iou);
  deal("in_pred_gt", "in_pred_offsets", &BoxMatches<T>::pred_gt);
  deal("in_pred_ignore_iou", "in_pred_offsets", &BoxMatches<T>::pred_ignore_iou);
  deal("in_gt_labels", "in_gt_offsets", &BoxMatches<T>::gt_labels);
  return records;
}

template <class T>
void check_golden_precision(const GoldenCase& golden, Workspace& /*workspace*/) {
  const auto records = golden_records<T>(golden);
  AveragePrecisionOptions options;
  if (golden.has("opt_num_classes")) options.num_classes = golden.value<int>("opt_num_classes");
  options.iou_threshold = golden.value_or("opt_iou_threshold", 0.5);
  if (golden.has("opt_threshold_classes")) {
    const auto labels = golden.list<int>("opt_threshold_classes");
    const auto values = golden.list<double>("opt_threshold_values");
    ClassThresholds table;
    for (std::size_t k = 0; k < labels.size(); ++k) table[labels[k]] = values[k];
    options.iou_threshold = table;
  }
  for (const auto& [name, interpolation] : interpolations) {
    options.interpolation = interpolation;
    options.average = Average::macro;
    golden.expect("out_map_" + name, std::vector{box_average_precision(records, options).mean});
    options.average = Average::none;
    std::vector<double> values = box_average_precision(records, options).per_class;
    Ids scored;
    for (double& value : values) {
      scored.push_back(std::isnan(value) ? 0 : 1);
      if (std::isnan(value)) value = -1;
    }
    golden.expect("out_scored", scored);
    golden.expect("out_ap_" + name, values);
  }
}

TEST_CASE("golden matches and average precision") {
  for_each_golden("box_matches", check_golden_matches<float>);
  for_each_golden("box_matches", check_golden_matches<double>);
  for_each_golden("box_average_precision", check_golden_precision<float>);
  for_each_golden("box_average_precision", check_golden_precision<double>);
}

/// Boxes in five scenes and three classes, a fifth of them masked.
struct Side {
  Side(Table<float> table, std::uint64_t seed) : boxes(std::move(table)) {
    Random random(seed);
    for (int i = 0; i < boxes.rows; ++i) {
      scores.push_back(static_cast<float>(random.below(20) - 5));
      labels.push_back(random.below(3));
      batch.push_back(7 * random.below(5) - 10);
      mask.push_back(random.below(5) == 0);
    }
  }

  Predictions<float> as_predictions() const { return {boxes, scores, labels, batch, mask}; }
  Targets<float> as_targets() const { return {boxes, labels, batch, mask}; }

  Side scene(std::int32_t id) const {
    Side part({}, 0);
    for (int i = 0; i < boxes.rows; ++i) {
      if (batch[i] != id) continue;
      const float* v = boxes[i];
      part.boxes.append({v[0], v[1], v[2], v[3], v[4], v[5], v[6]});
      part.scores.push_back(scores[i]);
      part.labels.push_back(labels[i]);
      part.batch.push_back(id);
      part.mask.push_back(mask[i]);
    }
    return part;
  }

  Table<float> boxes;
  std::vector<float> scores;
  Ids labels;
  Ids batch;
  Mask mask;
};

/// The definition: each of the record's predictions against every box.
BoxMatches<float> plain_matches(const Side& preds, const Side& target, const Ids& rows,
                                Measure measure) {
  Table<float> iou(preds.boxes.rows, target.boxes.rows);
  Workspace workspace;
  measure_boxes(preds.boxes, target.boxes, measure, iou, workspace);
  BoxMatches<float> plain;
  for (const std::int32_t i : rows) {
    float& best = plain.pred_iou.emplace_back(-1);
    float& region = plain.pred_ignore_iou.emplace_back(-1);
    std::int32_t& best_gt = plain.pred_gt.emplace_back(-1);
    for (int j = 0, gt = 0; j < target.boxes.rows; gt += 1 - target.mask[j++]) {
      if (preds.labels[i] != target.labels[j] || preds.batch[i] != target.batch[j]) continue;
      if (target.mask[j] != 0) {
        region = std::max(region, iou[i][j]);
      } else if (iou[i][j] > best) {
        best = iou[i][j];
        best_gt = gt;
      }
    }
  }
  return plain;
}

TEST_CASE("matches agree with the full IoU matrix, on every tier") {
  const std::pair<Side, Side> inputs[] = {
      {{street(640, 1, 1), 1}, {street(640, 1, 2), 2}},
      {{unruly_boxes(300, 3), 3}, {unruly_boxes(300, 3), 4}},
      {{unruly_boxes(700, 7), 7}, {unruly_boxes(700, 7), 8}},
      {{street(256, 1, 1), 9}, {street(256, 1, 2), 10}},
      {{crowd(200, 5), 5}, {crowd(12, 6), 6}},
  };
  for (const auto& [preds, target] : inputs) {
    for (const Measure measure : {Measure::iou3d, Measure::iou_bev, Measure::iou_nearest_bev}) {
      for (Workspace& workspace : workspace_per_tier()) {
        const auto record =
            box_matches(preds.as_predictions(), target.as_targets(), {measure, {}}, workspace);
        const auto plain = plain_matches(preds, target, record.pred_index, measure);
        CHECK(record.pred_iou == plain.pred_iou);
        CHECK(record.pred_gt == plain.pred_gt);
        CHECK(record.pred_ignore_iou == plain.pred_ignore_iou);
      }
    }
  }
}

TEST_CASE("a record for each scene scores as one for all does") {
  const Side preds(street(640, 1, 1), 1);
  const Side target(street(640, 1, 2), 2);
  std::vector<BoxMatches<float>> parts;
  for (const std::int32_t id : std::set(preds.batch.begin(), preds.batch.end())) {
    parts.push_back(box_matches(preds.scene(id).as_predictions(), target.scene(id).as_targets()));
  }
  const auto whole = box_matches(preds.as_predictions(), target.as_targets());
  AveragePrecisionOptions options;
  options.average = Average::none;
  const AveragePrecision joined = box_average_precision(parts, options);
  CHECK(joined.per_class == box_average_precision(whole, options).per_class);
  CHECK((joined.mean > 0.1 && joined.mean < 0.9));
}

TEST_CASE("matching reads any layout, and needs neither labels nor scenes") {
  const Table<float> found = street(64, 1, 1);
  const Table<float> truth = street(64, 1, 2);
  const std::vector<float> scores = uniform_scores(64, 1);
  const Ids zeros(64);
  const auto expected = box_matches<float>({found, scores, zeros, zeros}, {truth, zeros, zeros});
  for (const Layout layout : all_layouts) {
    const LaidOut<float> a(found, layout);
    const LaidOut<float> b(truth, layout);
    const auto record = box_matches<float>({a, View<const float>(scores).transposed()}, {b});
    CHECK(record.pred_iou == expected.pred_iou);
    CHECK(record.pred_scores == scores);
  }
}

/// Three boxes of class 1, of which the last is never found.
BoxMatches<float> small_record() {
  BoxMatches<float> record;
  record.gt_labels = {1, 1, 1};
  record.pred_labels = {1, 1, 1, 1, 1, 0};
  record.pred_scores = {NAN, 0.5, 0.75, 0.625, -0.25, 1};
  record.pred_gt = {1, 0, 0, 2, 1, -1};
  record.pred_iou = {0.875, 0.875, 0.75, 0, 0.6F, -1};
  record.pred_ignore_iou = {-1, -1, 0.875, 0.75, -1, -1};
  return record;
}

TEST_CASE("each prediction gets its verdict, and a NaN score ranks last") {
  const BoxEvaluation result = evaluate_matches(small_record());
  CHECK(result.verdicts == std::vector{Verdict::false_alarm, Verdict::false_alarm, Verdict::hit,
                                       Verdict::pardoned, Verdict::hit, Verdict::unscored});
  CHECK(result.found == Mask{1, 1, 0});
  REQUIRE(result.classes.size() == 1);
  const ClassEvaluation& own = result.classes.front();
  CHECK(own.scores == std::vector{0.75, -0.25});
  CHECK(own.precision == std::vector{1.0, 2.0 / 3});
  CHECK(own.false_alarms == 2);
  CHECK(own.pardoned == 1);
  CHECK(own.average_precision == (1 + 2.0 / 3) / 3);
}

TEST_CASE("a threshold is rounded to the record's precision") {
  AveragePrecisionOptions options;
  options.iou_threshold = 0.6;
  CHECK(evaluate_matches(small_record(), options).verdicts[4] == Verdict::false_alarm);
}

TEST_CASE("classes go by name, and a large label costs nothing") {
  AveragePrecisionOptions options;
  options.average = Average::none;
  options.class_names = {{"Van"}, {"Car"}, {"Bus"}};
  const AveragePrecision result = box_average_precision(small_record(), options);
  CHECK(result.at("Car") == result.mean);
  CHECK(std::isnan(result.at("Bus")));
  CHECK(error_of([&] { result.at("car"); }) == "AveragePrecision::at: no class is named \"car\"");

  BoxMatches<float> record = small_record();
  record.pred_labels.back() = INT32_MAX;
  CHECK(box_average_precision(record).mean == result.mean);
  options.class_names.reset();
  CHECK_THAT(error_of([&] { box_average_precision(record, options); }),
             Catch::Matchers::EndsWith("classes, but there are 2147483648"));
  CHECK(box_average_precision(std::vector<BoxMatches<double>>()).mean == 0);
}

TEST_CASE("thresholds go by the records' class names, which must agree") {
  std::vector records(2, small_record());
  records[0].class_names = records[1].class_names = {"Van", "Car"};
  AveragePrecisionOptions options;
  options.iou_threshold = NamedThresholds{{"Car", 0.8}};
  const std::vector<ClassEvaluation> classes = evaluate_matches(records, options).classes;
  REQUIRE(classes.size() == 1);
  CHECK((classes[0].label == 1 && classes[0].iou_threshold == 0.8));
  const auto error = [&] { return error_of([&] { evaluate_matches(records, options); }); };
  records[1].class_names = {"Bus", "Van"};
  CHECK_THAT(error(), has_text("the same class_names"));
  records.erase(records.begin());
  CHECK_THAT(error(), has_text("\"Car\", which is not among the class_names (Bus, Van)"));
  records[0].class_names = {"Car"};
  CHECK_THAT(error(), has_text("seem to count from 1"));
}

TEST_CASE("rows of zeros are padding, and neither misses nor false positives") {
  const Table<float> boxes{{0, 0, 0, 0, 0, 0, 0}, {0.5, 0, 0, 4, 2, 1, 0}, {0, 0, 0, 0, 0, 0, 0}};
  const std::vector<float> scores = {3, 2, 1};
  for (const std::optional<double> reach : {std::optional<double>(), std::optional(2.0)}) {
    const auto record = box_matches<float>({boxes, scores}, {boxes}, {Measure::iou3d, {}, reach});
    CHECK((record.gt_index == Ids{1} && record.pred_index == Ids{1}));
    CHECK((record.pred_iou[0] == 1 && record.pred_ignore_iou[0] == -1));
  }
}

TEST_CASE("misuse of the evaluation is named") {
  const auto error_with = [](const auto& change) {
    BoxMatches<float> record = small_record();
    AveragePrecisionOptions options;
    change(record, options);
    const std::string message = error_of([&] { box_average_precision(record, options); });
    return message.substr(message.find(' ') + 1);
  };
  CHECK(error_with([](auto&, auto& o) { o.iou_threshold = 50.0; }) ==
        "iou_threshold must be from 0 to 1, but is 50");
  CHECK(error_with([](auto&, auto& o) {
          o.iou_threshold = ClassThresholds{{-1, 0.5}};
        }) == "iou_threshold lists the class -1, but there are 2 classes, from 0");
  CHECK(error_with([](auto&, auto& o) {
          o.num_classes = 2;
          o.iou_threshold = ClassThresholds{{2, 0.5}};
        }) == "iou_threshold lists the class 2, but there are 2 classes, from 0");
  CHECK(error_with([](auto&, auto& o) {
          o.num_classes = 2;
          o.class_names.emplace(3);
        }) == "num_classes is 2, but there are 3 class_names");
  CHECK(error_with([](auto&, auto& o) { o.average = Average{2}; }) ==
        "average must be macro or none, but is 2");
  CHECK(error_with([](auto&, auto& o) { o.interpolation = Interpolation{3}; }) ==
        "interpolation must be all, r11 or r40, but is 3");
  CHECK(error_with([](auto& r, auto&) { r.pred_iou.pop_back(); }) ==
        "record 0: pred_iou has 5 entries, but pred_scores has 6");
  for (const int gt : {-1, 3}) {
    CHECK_THAT(error_with([gt](auto& r, auto&) { r.pred_gt[1] = gt; }),
               Catch::Matchers::StartsWith("record 0: pred_gt[1] is " + std::to_string(gt)));
  }

  const Side side(crowd(3, 1), 1);
  const auto match_error = [&](const Predictions<float>& preds, Measure measure) {
    return error_of([&] { box_matches(preds, side.as_targets(), {measure, {}}); });
  };
  CHECK(match_error({side.boxes, {}}, Measure::iou3d) ==
        "box_matches: preds.scores must have 3 values in one row or column, but is 0 x 0");
  CHECK(match_error({side.boxes, side.scores, side.labels}, Measure::iou3d) ==
        "box_matches: target.batch is given without preds.batch");
  CHECK(match_error(side.as_predictions(), Measure::giou3d) ==
        "box_matches: measure must be iou3d, iou_bev or iou_nearest_bev");
}

/// Whether a member takes a named vector, but not a temporary one.
template <class Member, class Value>
constexpr bool cannot_dangle = std::is_assignable_v<Member&, std::vector<Value>&> &&
                               !std::is_assignable_v<Member&, std::vector<Value>> &&
                               !std::is_convertible_v<std::vector<Value>, Member>;

TEST_CASE("predictions and targets take no temporary array") {
  STATIC_REQUIRE(cannot_dangle<decltype(Predictions<float>::boxes), float>);
  STATIC_REQUIRE(cannot_dangle<decltype(Predictions<float>::scores), float>);
  STATIC_REQUIRE(cannot_dangle<decltype(Predictions<float>::labels), std::int32_t>);
  STATIC_REQUIRE(cannot_dangle<decltype(Predictions<float>::batch), std::int32_t>);
  STATIC_REQUIRE(cannot_dangle<decltype(Predictions<float>::ignore_mask), std::uint8_t>);
  STATIC_REQUIRE(cannot_dangle<decltype(Targets<float>::boxes), float>);
  STATIC_REQUIRE(cannot_dangle<decltype(Targets<float>::labels), std::int32_t>);
  STATIC_REQUIRE(cannot_dangle<decltype(Targets<float>::batch), std::int32_t>);
  STATIC_REQUIRE(cannot_dangle<decltype(Targets<float>::ignore_mask), std::uint8_t>);
}

using PairList = std::vector<std::tuple<int, int, float>>;

PairList listed(const std::vector<BoxPair<float>>& pairs) {
  PairList list;
  for (const auto& [a, b, value] : pairs) list.emplace_back(a, b, value);
  return list;
}

TEST_CASE("pairs within scenes are the matrix's entries whose scene ids agree") {
  Side a(crowd(90, 1), 1);
  Side b(crowd(70, 2), 2);
  // Scenes that only one side has: first, in between and last.
  a.batch[5] = INT32_MIN;
  a.batch[6] = 1;
  b.batch[7] = 2;
  b.batch[8] = INT32_MAX;
  Table<float> iou(90, 70);
  Workspace workspace;
  boxes_iou_bev(a.boxes.view(), b.boxes.view(), iou, workspace);
  for (const float threshold : {0.0F, 0.1F}) {
    PairList expected;
    for (int i = 0; i < iou.rows; ++i) {
      for (int j = 0; j < iou.cols; ++j) {
        if (a.batch[i] == b.batch[j] && iou[i][j] > threshold)
          expected.emplace_back(i, j, iou[i][j]);
      }
    }
    REQUIRE(!expected.empty());
    CHECK(listed(pairs_within_scenes(a.boxes.view(), a.batch, b.boxes.view(), b.batch,
                                     Measure::iou_bev, threshold)) == expected);
    // The second round has each scene's rows side by side.
    std::sort(a.batch.begin(), a.batch.end());
  }
}

TEST_CASE("a rule of one's own sees one scene at a time") {
  const Table<float> boxes = {{1, 0, 0, 1, 1, 1, 0}, {2, 0, 0, 1, 1, 1, 0}, {4, 0, 0, 1, 1, 1, 0}};
  const auto pairs_of = [&](const Ids& a_batch, const PairFinder<float>& find) {
    return listed(pairs_within_scenes(boxes.view(), a_batch, boxes.view(), Ids{3, 9, 9}, find));
  };
  const auto last_with_last = [](View<const float> a, View<const float> b) {
    const auto i = static_cast<std::int32_t>(a.rows() - 1);
    const auto j = static_cast<std::int32_t>(b.rows() - 1);
    return std::vector<BoxPair<float>>{{i, j, a(i, 0) - b(j, 0)}};
  };
  CHECK(pairs_of({9, 5, 3}, last_with_last) == PairList{{0, 2, -3}, {2, 0, 3}});

  const auto out_of_range = [](auto, auto) { return std::vector<BoxPair<float>>{{1, 0, 0}}; };
  CHECK_THAT(error_of([&] { pairs_of({9, 5, 3}, out_of_range); }), has_text("not in its scene"));
  CHECK_THAT(error_of([&] { pairs_of({9, 5}, last_with_last); }), has_text("a_batch must have 3"));
}

TEST_CASE("a hit goes into the range band of its box of the truth") {
  constexpr std::int32_t car = 2'000'000'000;  // times the bands, it would overflow
  const Table<float> truth = {
      {29.9F, 0, 0, 4, 2, 2, 0}, {0, 30, 0, 4, 2, 2, 0}, {9, 9, 0, 4, 2, 2, 0}};
  const Table<float> found = {
      {30.1F, 0, 0, 4, 2, 2, 0}, {-30, 40, 0, 4, 2, 2, 0}, {9, 9, 0, 4, 2, 2, 0}};
  const std::vector<float> scores = {0.5F, 0.9F, 0.7F};
  const Ids labels = {car, car, -1};
  auto record = box_matches<float>({found, scores, labels}, {truth, labels});
  const auto bands_at = [&](const std::vector<double>& edges) {
    return evaluate_range_bands(record, found.view(), truth.view(), edges);
  };

  using Row = std::tuple<double, double, int, int, int, std::optional<double>>;
  std::vector<Row> rows;
  for (const RangeBand& band : bands_at({30, 50})) {
    REQUIRE(band.classes.size() == 1);
    const ClassEvaluation& own = band.classes[0];
    CHECK(own.label == car);
    rows.emplace_back(band.from, band.to, own.gt_count, own.hits(), own.false_alarms,
                      mean_average_precision(band.classes));
  }
  CHECK(rows == std::vector<Row>{{0, 30, 1, 1, 0, 1},
                                 {30, 50, 1, 0, 0, 0},
                                 {50, HUGE_VAL, 0, 0, 1, std::nullopt}});
  CHECK(bands_at({}).at(0).classes.at(0).average_precision == 0.25);

  for (const double edge : {30.0, 0.0, HUGE_VAL, double{NAN}}) {
    CHECK_THAT(error_of([&] { bands_at({30, edge}); }), has_text("edges[1] must be finite"));
  }
  record.pred_index.clear();
  CHECK_THAT(error_of([&] { bands_at({30}); }), has_text("pred_index must hold the rows"));
}

}  // namespace
}  // namespace yawbox::test
