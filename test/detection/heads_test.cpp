#include "yawbox/heads.hpp"

#include <deque>

#include "jobs/divisor.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/head_trials.hpp"
#include "yawbox/angles.hpp"
#include "yawbox/eigen/detection.hpp"
#include "yawbox/geometry/codecs.hpp"
#include "yawbox/names.hpp"
#include "yawbox/presets.hpp"

namespace yawbox::test {
namespace {

std::int64_t decode(const AnchorHead& head, const std::vector<Tensor>& t, Found& out,
                    Workspace& workspace) {
  return decode_anchor_head(head, {t[0], t[1], t[2]}, out.views(), workspace);
}
std::int64_t decode(const HeatmapHead& head, const std::vector<Tensor>& t, Found& out,
                    Workspace& workspace) {
  return decode_heatmap_head(head, {t[0], t[1], t[2], t[3], t[4], t[5], t[6]}, out.views(),
                             workspace);
}

template <class Head, class Outputs>
Found detect(const Head& head, Outputs outputs, std::int64_t cols = 7) {
  std::vector<Tensor> tensors;
  for (const Table<float>* table : tables_of(outputs)) tensors.emplace_back(*table);
  Found found(head.selection.post_max, cols);
  Workspace workspace;
  found.keep_first(decode(head, tensors, found, workspace));
  return found;
}

template <class Trial, class T>
void check_every_layout(const Trial& trial, const std::vector<Table<T>>& tables) {
  const Found expected = trial.expected();
  for (const Layout layout : all_layouts) {
    std::deque<LaidOut<T>> memory;
    std::vector<Tensor> tensors(tables.size());
    for (std::size_t i = 0; i < tables.size(); ++i)
      tensors[i] = View<const T>(memory.emplace_back(tables[i], layout));
    for (Workspace& workspace : workspace_per_tier()) {
      INFO(name_of(workspace.tier())
           << ", layout " << static_cast<int>(layout) << ", " << sizeof(T) << " bytes");
      Found found(trial.head.selection.post_max, 7 + *trial.head.extra_columns);
      found.keep_first(decode(trial.head, tensors, found, workspace));
      CHECK((found == expected));
    }
  }
}

bool is_near(const Table<float>& boxes, const std::vector<double>& expected) {
  return std::equal(boxes.values.begin(), boxes.values.end(), expected.begin(), expected.end(),
                    [](double a, double b) { return std::abs(a - b) < 1e-5; });
}

/// One car anchor at each corner of a 20 m square.
AnchorHead four_anchors() {
  AnchorHead head;
  head.grid = {{0, 0, 0, 20, 20, 0}, {2, 2}};
  head.classes = {{{4, 3, 1.5}, -1.75}};
  head.rotations = {0};
  return head;
}

AnchorOutputs background(std::int64_t rows) { return {{rows, 1, -9}, {rows, 7}, {rows, 2}}; }

}  // namespace

TEMPLATE_TEST_CASE("A head equals decoding everything and then NMS", "", AnchorTrial,
                   HeatmapTrial) {
  for (int number = 0; number < 80; ++number) {
    INFO("trial " << number);
    TestType trial(number);
    std::vector<Table<float>> floats;
    for (const Table<float>* table : tables_of(trial.outputs)) floats.push_back(*table);
    check_every_layout(trial, floats);
    std::vector<Table<Half>> halves;
    for (Table<float>* table : tables_of(trial.outputs)) halves.push_back(round_to_half(*table));
    check_every_layout(trial, halves);
  }
}

TEMPLATE_TEST_CASE("A head takes outputs that went through their activations, once it is told", "",
                   AnchorTrial, HeatmapTrial) {
  for (const int number : {7, 15, 23, 31}) {
    TestType trial(number);
    const std::int64_t cols = 7 + *trial.head.extra_columns;
    Table<float>& logits = trial.outputs.class_logits;
    logits = normal_table(logits.rows, logits.cols, -4, 1, number);
    const Found expected = detect(trial.head, trial.outputs, cols);
    const auto error = [&] { return error_of([&] { detect(trial.head, trial.outputs, cols); }); };
    trial.head.sigmoid_applied = true;
    CHECK_THAT(error(), has_text("unset sigmoid_applied"));
    for (float& logit : logits.values) logit = geometry::sigmoid(logit);
    if constexpr (std::is_same_v<TestType, HeatmapTrial>) {
      for (float& side : trial.outputs.log_sides.values)
        side = std::isfinite(side) ? geometry::exp(side) : NAN;
      trial.head.exp_applied = true;
    }
    CHECK((detect(trial.head, trial.outputs, cols) == expected));
    trial.head.sigmoid_applied = false;
    CHECK_THAT(error(), has_text("set the head's sigmoid_applied"));
    std::fill(logits.values.begin(), logits.values.end(), 0);
    CHECK(error() == "no error");
  }
}

TEST_CASE("The anchor head takes a row for each anchor, and tensors joined into one") {
  AnchorHead head = pointpillars_kitti();
  head.grid.feature_map_size = {12, 9};
  AnchorOutputs outputs = random_outputs(head, -3, 1);
  const Found expected = detect(head, outputs);
  REQUIRE(expected.boxes.rows > 10);

  Table<float> joined(108, 72);
  for (int cell = 0; cell < 108; ++cell) {
    float* next = joined[cell];
    for (const Table<float>* table : tables_of(outputs))
      next = std::copy_n((*table)[cell], table->cols, next);
  }
  const Tensor all = Tensor::channel_last(joined[0], 108, 72);
  Found found(500, 7);
  Workspace workspace;
  found.keep_first(
      decode(head, {all.middle_cols(0, 18), all.middle_cols(18, 42), all.middle_cols(60, 12)},
             found, workspace));
  CHECK((found == expected));

  for (Table<float>* table : tables_of(outputs)) table->rows *= 6, table->cols /= 6;
  CHECK((detect(head, outputs) == expected));
}

TEST_CASE("Rows of anchors are read in the order that the head states") {
  AnchorHead head = four_anchors();
  head.rotations = {0, 1};
  AnchorOutputs outputs{{8, 1, -9}, {8, 7}, {}};
  outputs.class_logits[5][0] = 0;
  CHECK(error_of([&] { detect(head, outputs); }) ==
        "decode_anchor_head: the tensors have a row for each anchor, so anchor_order must be set");
  head.anchor_order = AnchorOrder::cell_major;
  CHECK(is_near(detect(head, outputs).boxes, {0, 20, -1, 4, 3, 1.5, 1}));
  head.anchor_order = AnchorOrder::type_major;
  CHECK(is_near(detect(head, outputs).boxes, {20, 0, -1, 4, 3, 1.5, 1}));
  CHECK(detect(head, outputs).sources == std::vector<std::int32_t>{5});

  for (Table<float>* table : tables_of(outputs)) table->rows /= 2, table->cols *= 2;
  CHECK(is_near(detect(head, outputs).boxes, {0, 20, -1, 4, 3, 1.5, 1}));  // rows of cells
}

TEST_CASE("A cosine and a sine are never taken for a yaw and a velocity") {
  AnchorHead head = four_anchors();
  AnchorOutputs outputs{{4, 1, -9}, {4, 10}, {}};
  outputs.class_logits[0][0] = 0;
  std::copy_n(std::array<float, 4>{-1, 1, 5, 6}.data(), 4, outputs.residuals[0] + 6);
  CHECK_THROWS_WITH(detect(head, outputs, 10), has_text("10 residuals: set angle_by_sincos"));
  CHECK_THROWS_WITH(detect(head, AnchorOutputs{{4, 1}, {4, 8}, {}}, 8), has_text("8 residuals"));
  CHECK(detect(head, AnchorOutputs{{4, 1}, {4, 9}, {}}, 9).boxes.rows == 4);
  head.extra_columns = 2;
  CHECK(error_of([&] { detect(head, outputs, 9); }) ==
        "decode_anchor_head: residuals must have 1 x 9 channels, but has 10");
  head.angle_by_sincos = true;
  CHECK(is_near(detect(head, outputs, 9).boxes, {0, 0, -1, 4, 3, 1.5, pi / 2, 5, 6}));
  CHECK(decode_anchor_head(head, tensors_of(outputs)).boxes(0, 8) == 6);
}

TEST_CASE("A rectified score is the weighted geometric mean, also at the ends") {
  for (const float score : {0.0F, 0.1F, 0.73F, 1.0F}) {
    for (const float iou : {-3.0F, -1.0F, -0.4F, 0.9F, 1.0F, 3.0F}) {
      for (const float weight : {0.0F, 0.68F, 1.0F}) {
        const double quality = std::clamp((iou + 1.0) / 2, 0.0, 1.0);
        CHECK(std::abs(geometry::rectified_score(score, iou, weight) -
                       std::pow(score, 1.0 - weight) * std::pow(quality, weight)) < 2e-7);
      }
    }
  }
}

TEST_CASE("Autoware's preset heeds the rotation's norm and the distance") {
  HeatmapHead head = presets::autoware_centerpoint()[0];
  CHECK(
      (head.feature_map_size[1] == 480 && head.cell_size[1] == 0.32F && head.origin[1] == -76.8F));
  head.feature_map_size = {5, 1};
  head.cell_size = {50, 1};  // centres at 0, 50, ..., 200 m
  head.origin = {0, 0};
  HeatmapOutputs o{{5, 5, -9}, {5, 2}, {5, 1}, {5, 3}, {5, 2, 1}, {}};
  for (int cell = 0; cell < 5; ++cell) o.class_logits[cell][0] = 0;
  CHECK(detect(head, o).sources == std::vector<std::int32_t>{0, 1, 2, 3});
  head.distance_bands[1].score_thresholds = {0.6F};
  CHECK(detect(head, o).sources == std::vector<std::int32_t>{0, 2, 3});
  for (const int cell : {2, 3}) std::fill_n(o.rotation[cell], 2, 0.2F);
  o.class_logits[3][4] = 1;  // a pedestrian needs no heading
  CHECK(detect(head, o).sources == std::vector<std::int32_t>{3, 0});
}

TEMPLATE_TEST_CASE("A model joins its heads, within the sizes that it states", "", AnchorTrial,
                   HeatmapTrial) {
  for (int first = 0; first < 100; first += 20) {
    const ModelTrial<TestType> trial(first, 4);
    std::vector<decltype(tensors_of(TestType(0).outputs))> tensors;
    for (const TestType& head : trial.trials) tensors.push_back(tensors_of(head.outputs));
    const ModelSizes sizes = sizes_of(trial.model);
    Found found(sizes.max_detections, sizes.box_columns);
    Workspace workspace;
    workspace.reserve(sizes.cpu);
    std::int64_t count = 0;
    CHECK(allocations_in(
              [&] { count = decode_model(trial.model, tensors, found.views(), workspace); }) == 0);
    found.keep_first(count);
    CHECK((found == trial.expected()));
    const Detections arrays = decode_model(trial.model, tensors);
    CHECK(std::vector<float>(arrays.boxes.data(), arrays.boxes.data() + arrays.boxes.size()) ==
          found.boxes.values);
  }
}

TEST_CASE("A model names the head whose arguments are wrong") {
  HeatmapModel model = presets::nvidia_centerpoint_nuscenes();
  CHECK(class_names(model)[5] == "barrier");
  for (HeatmapHead& head : model) head.feature_map_size = {10, 10};
  const std::vector<HeatmapOutputs> outputs = street_outputs(model, 12, 1);
  std::array<HeatmapTensors, 6> tensors;
  for (std::size_t i = 0; i < 6; ++i) tensors[i] = tensors_of(outputs[i]);
  Found found(std::int64_t{6} * 83, 9);
  Workspace workspace;
  const auto error = [&](EachHead<HeatmapTensors> given) {
    return error_of([&] { decode_model(model, given, found.views(), workspace); });
  };
  CHECK(error(tensors) == "no error");
  CHECK(error({tensors[0], tensors[1]}) ==
        "decode_model: the model has 6 heads, but there are tensors for 2");
  found.keep_first(100);
  CHECK(error(tensors) ==
        "decode_model, head 1: out.boxes must have the shape 166 x 9, but is 100 x 9");
  tensors[1] = tensors[0];
  CHECK(error(tensors) == "decode_model, head 1: class_logits must have 1 x 2 channels, but has 1");
  model[0].iou_rectifiers = {0.5F};
  CHECK(error(tensors) == "decode_model, head 0: iou_rectifiers is given without the tensor iou");
  model[0].selection.class_post_max = {5};
  CHECK(error(tensors) == "decode_model, head 0: class_post_max needs nms_per_class");
  model[0].class_names.clear();
  CHECK(error(tensors) == "decode_model, head 0: class_names is empty");
}

TEST_CASE("The heads give the values worked out on paper") {
  AnchorOutputs outputs = background(4);
  outputs.class_logits[1][0] = 0;
  const std::vector<float> residuals{0.2F, -0.4F, 2, std::log(2.0F), 0, 0, 1};
  std::copy(residuals.begin(), residuals.end(), outputs.residuals[1]);
  outputs.direction_logits[1][1] = 1;
  const Found found = detect(four_anchors(), outputs);
  CHECK(is_near(found.boxes, {21, -2, 2, 8, 3, 1.5, 1 + pi}));
  CHECK((found.scores == std::vector<float>{0.5} && found.sources == std::vector<std::int32_t>{1}));

  HeatmapHead head{{2, 1}, {0.5, 0.25}, {10, 20}, RotationOrder::sin_cos, false, false, {}, {}};
  const HeatmapOutputs cells{{{-9, -9}, {-9, 0}},    {{0, 0}, {0.5, 1}}, {{0}, {-1}},
                             {{0, 0, 0}, {1, 0, 0}}, {{0, 0}, {2, 0}},   {{0, 0}, {7, 8}}};
  CHECK(is_near(detect(head, cells, 9).boxes, {10.75, 20.25, -1, std::exp(1), 1, 1, pi / 2, 7, 8}));
  CHECK(detect(head, cells, 9).labels == std::vector<std::int32_t>{1});
  head.rotation_order = RotationOrder::cos_sin;
  head.legacy_axes = true;
  CHECK(
      is_near(detect(head, cells, 9).boxes, {10.75, 20.25, -1, 1, std::exp(1), 1, -pi / 2, 7, 8}));
}

TEST_CASE("Direction targets bring each yaw back, never turned by pi") {
  AnchorHead head = four_anchors();
  head.direction_offset = static_cast<float>(pi / 4);
  Workspace workspace;
  for (const float yaw : {0.0F, 1.5F, 3.0F, -1.5F, -3.0F}) {
    std::int32_t direction = -7;
    direction_targets({&yaw, 1}, head.direction_offset, {&direction, 1}, workspace);
    for (const double half_turns : {-1, 0, 1}) {  // the regression knows yaw only modulo pi
      AnchorOutputs outputs = background(4);
      outputs.class_logits[0][0] = outputs.direction_logits[0][direction] = 5;
      outputs.residuals[0][6] = static_cast<float>(yaw + half_turns * pi);
      CHECK(std::abs(std::remainder(detect(head, outputs).boxes[0][6] - yaw, 2 * pi)) < 1e-5);
    }
  }
}

TEST_CASE("A number that is not finite costs only its own box, even at the cap") {
  AnchorHead head = four_anchors();
  head.selection.pre_max = 3;
  for (const float bad : {NAN, INFINITY, -INFINITY}) {
    for (int channel = 0; channel < 10; ++channel) {
      AnchorOutputs outputs = background(4);
      outputs.class_logits.values = {4, 3, 2, 1};
      (channel < 7   ? outputs.residuals[0][channel]
       : channel < 9 ? outputs.direction_logits[0][channel - 7]
                     : outputs.class_logits[0][0]) = bad;
      CHECK(detect(head, outputs).sources == std::vector<std::int32_t>{1, 2, 3});
    }
  }
}

TEST_CASE("A score equal to the threshold passes") {
  AnchorHead head = four_anchors();
  for (const float logit : {-80.0F, -2.0F, 0.0F, 0.1F, 15.0F, 40.0F}) {
    AnchorOutputs outputs = background(4);
    outputs.class_logits.values = {-200, logit, -200, -200};
    head.selection.score_thresholds = {0};
    const float score = detect(head, outputs).scores[0];
    head.selection.score_thresholds = {score};
    CHECK(detect(head, outputs).sources == std::vector<std::int32_t>{1});
    head.selection.score_thresholds = {std::nextafter(score, 1.0F)};
    CHECK(detect(head, outputs).sources.size() == (score == 1 ? 1 : 0));
  }
}

TEST_CASE("With every anchor above the threshold, memory follows the caps") {
  AnchorHead head = pointpillars_kitti();
  head.grid.feature_map_size = {100, 100};
  const AnchorOutputs outputs = random_outputs(head, 5, 1);
  Found found(500, 7);
  Workspace workspace;
  workspace.reserve({head.selection.pre_max, 0, 0});
  for (const bool per_class : {false, true}) {
    head.selection.nms_per_class = per_class;
    std::int64_t count = 0;
    CHECK(allocations_in([&] {
            count = decode_anchor_head(head, tensors_of(outputs), found.views(), workspace);
          }) == 0);
    CHECK(count == 500);
  }
}

TEST_CASE("A divisor is exact around its first and last multiples") {
  constexpr std::int32_t most = std::numeric_limits<std::int32_t>::max();
  Random random(1);
  int wrong = 0;
  for (int trial = 1; trial < 20000; ++trial) {
    const std::int32_t value = trial < 5000 ? trial : trial == 5000 ? most : 1 + random.below(most);
    const jobs::Divisor divisor(value);
    const std::int32_t last = most / value * value;
    for (const std::int32_t index : {0, value - 1, value, last - 1, last, most})
      wrong += index / divisor == index / value && index % divisor == index % value ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("Every float16 converts exactly") {
  int wrong = 0;
  for (int bits = 0; bits < 65536; ++bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    float expected = std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : 1024 + fraction),
                                exponent - 25);
    if (exponent == 31) expected = fraction == 0 ? INFINITY : NAN;
    wrong += same_bits<float>({to_float({static_cast<std::uint16_t>(bits)})},
                              {bits < 32768 ? expected : -expected})
                 ? 0
                 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("The heads name what is wrong with their arguments") {
  AnchorHead head = four_anchors();
  CHECK(error_of([&] { detect(head, background(5)); }) ==
        "decode_anchor_head: class_logits must have 4 rows, but is 5 x 1");
  CHECK(error_of([&] {
          detect(head, AnchorOutputs{{4, 1}, {4, 7}, {4, 3}});
        }) == "decode_anchor_head: direction_logits must have 1 x 2 channels, but has 3");
  CHECK(error_of([&] { detect(head, background(4), 9); }) ==
        "decode_anchor_head: out.boxes must have the shape 500 x 7, but is 500 x 9");
  head.selection.score_thresholds = {0.1F, 0.2F};
  CHECK(error_of([&] { detect(head, background(4)); }) ==
        "decode_anchor_head: score_thresholds must have 1 value or 1, but has 2");
  CHECK(error_of([] { detect(HeatmapHead{}, HeatmapOutputs{}); }) ==
        "decode_heatmap_head: feature_map_size must be at least 1, but is 0");
}

}  // namespace yawbox::test
