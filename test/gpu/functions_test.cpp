// The GPU against the CPU, bit for bit, on the golden inputs, the hard pairs and seeded data. The
// CPU's own tests say whether those bits are right.

#include <numeric>

#include "backends.hpp"
#include "support/golden.hpp"
#include "support/head_trials.hpp"
#include "support/pinned.hpp"
#include "support/reference.hpp"
#include "yawbox/angles.hpp"
#include "yawbox/codecs.hpp"
#include "yawbox/corners.hpp"
#include "yawbox/geometry/elementary.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/presets.hpp"
#include "yawbox/projection.hpp"

namespace yawbox::test {
namespace {

using Ids = std::vector<std::int32_t>;

void check_overlap(const Table<float>& a, const Table<float>& b, bool by_columns = false) {
  check_both(
      {},
      [&](auto& on) {
        const auto first = on.input(a);
        const auto second = on.input(b);
        for (const Measure measure : all_measures) {
          measure_boxes(first, second, measure, on.floats(a.rows, b.rows), on.workspace);
          if (a.rows == b.rows)
            measure_boxes_aligned(first, second, measure, on.floats(a.rows), on.workspace);
        }
        boxes_iou_bev(first, second, on.floats(a.rows, b.rows), on.workspace);
        boxes_iou3d(first, second, on.floats(a.rows, b.rows), on.workspace);
        boxes_iou_nearest_bev(first, second, on.floats(a.rows, b.rows), on.workspace);
        if (a.rows == b.rows) {
          boxes_iou_bev_aligned(first, second, on.floats(a.rows), on.workspace);
          boxes_iou3d_aligned(first, second, on.floats(a.rows), on.workspace);
          run_gradients(on, a, b);
        }
        const auto corners_a = on.floats(a.rows, 24);
        const auto corners_b = on.floats(b.rows, 24);
        box_corners(first, corners_a, on.workspace);
        box_corners(second, corners_b, on.workspace);
        const auto volume = on.floats(a.rows, b.rows);
        box3d_overlap(corners_a, corners_b, volume, on.floats(a.rows, b.rows), on.workspace);
      },
      by_columns);
}

/// Ids are left out where empty.
void check_points(const Table<float>& points, const Table<float>& boxes,
                  const Ids& point_scenes = {}, const Ids& box_scenes = {}) {
  check_both(
      {boxes.rows, points.rows},
      [&](auto& on) {
        YAWBOX_OPTIONS(on, PointsOptions) options;
        if (!point_scenes.empty()) options = {on.input(point_scenes), on.input(box_scenes)};
        points_in_boxes(on.input(points), on.input(boxes), on.flags(points.rows, boxes.rows),
                        on.workspace);
        count_points_in_boxes(on.input(points), on.input(boxes), options, on.integers(boxes.rows),
                              on.workspace);
        first_box_of_points(on.input(points), on.input(boxes), options, on.integers(points.rows),
                            on.workspace);
      },
      points.rows % 2 == 1);
}

/// `values` serve as boxes and, with a column added if need be, as encodings.
void check_residuals(const Table<float>& values, const Table<float>& anchors) {
  check_both({}, [&](auto& on) {
    const auto boxes = on.input(values).middle_cols(0, anchors.cols);
    for (const bool by_sincos : {false, true}) {
      const auto encodings = on.floats(anchors.rows, anchors.cols + (by_sincos ? 1 : 0));
      encode_box_residuals(boxes, on.input(anchors), by_sincos, encodings, on.workspace);
      decode_box_residuals(encodings, on.input(anchors), by_sincos,
                           on.floats(anchors.rows, anchors.cols), on.workspace);
    }
    decode_box_residuals(on.input(values), on.input(anchors), values.cols > anchors.cols,
                         on.floats(anchors.rows, anchors.cols), on.workspace);
  });
}

void check_angles(const std::vector<float>& angles, std::int32_t bins) {
  const auto count = static_cast<std::int64_t>(angles.size());
  check_both({}, [&](auto& on) {
    const auto classes = on.integers(count);
    const auto residuals = on.floats(count);
    angle_to_class(on.input(angles), bins, classes, residuals, on.workspace);
    class_to_angle(classes, on.input(angles), bins, on.floats(count), on.workspace);
    limit_period(on.input(angles), 0.5F, static_cast<float>(bins), on.floats(count), on.workspace);
    direction_targets(on.input(angles), 0.78539F, on.integers(count), on.workspace);
  });
}

void check_assignment(const Table<float>& anchors, const Table<float>& boxes, const Ids& labels,
                      float matched, float unmatched, const Ids& scenes) {
  check_both({boxes.rows}, [&](auto& on) {
    for (const int variant : {0, 1, 2, 3}) {
      YAWBOX_OPTIONS(on, AssignOptions)
      options{variant / 2 == 1, static_cast<ForceMatch>(variant % 2), {}, {}};
      if (!scenes.empty()) options.gt_batch = on.input(scenes), options.batch_size = 4;
      const std::int64_t rows = anchors.rows * options.batch_size.value_or(1);
      const auto cls_labels = on.integers(rows);
      assign_anchor_targets(on.input(anchors), on.input(boxes), on.input(labels), matched,
                            unmatched, options, cls_labels, on.floats(rows, boxes.cols),
                            on.workspace);
    }
  });
}

void* first_byte(View<std::uint8_t> view) { return view.address(0); }
void* first_byte(cuda::DeviceView<std::uint8_t> view) { return first_byte(view.on_device()); }

Ids ids_or_none(const GoldenCase& golden, const char* name) {
  return golden.has(name) ? golden.list<std::int32_t>(name) : Ids();
}

/// The tensors of `head` for the back end `on`, from its tables.
template <class On, class Head, class T>
auto tensors_on(On& on, const Head& /*head*/, const std::vector<Table<T>>& tables) {
  using TensorType = std::conditional_t<std::is_same_v<On, Cpu>, Tensor, cuda::DeviceTensor>;
  std::vector<TensorType> t(tables.size());
  for (std::size_t i = 0; i < t.size(); ++i) t[i] = on.input(tables[i]);
  if constexpr (std::is_same_v<Head, AnchorHead>) {
    return BasicAnchorTensors<TensorType>{t[0], t[1], t[2]};
  } else {
    return BasicHeatmapTensors<TensorType>{t[0], t[1], t[2], t[3], t[4], t[5], t[6]};
  }
}

template <class Outputs>
std::vector<Table<float>> copies_of(Outputs outputs) {
  std::vector<Table<float>> tables;
  for (const Table<float>* table : tables_of(outputs)) tables.push_back(*table);
  return tables;
}

template <class Head, class T>
void check_head(const Head& head, const std::vector<Table<T>>& tables, bool by_columns) {
  const ModelSizes sizes = sizes_of(std::vector{head});
  check_both(
      sizes.gpu,
      [&](auto& on) {
        const auto tensors = tensors_on(on, head, tables);
        const auto out = on.detections(head.selection.post_max, sizes.box_columns);
        on.counted([&](auto&&... rest) {
          if constexpr (std::is_same_v<Head, AnchorHead>) {
            return decode_anchor_head(head, tensors, out, rest...);
          } else {
            return decode_heatmap_head(head, tensors, out, rest...);
          }
        });
      },
      by_columns);
}

}  // namespace

TEST_CASE("The GPU gives the pinned hash") {
  if (!has_gpu()) return;
  Gpu gpu(pinned_limits);
  run_pinned_calls(gpu);
  CHECK(hash_of(gpu.results()) == pinned_hash);
}

TEST_CASE("GPU overlap has the CPU's bits") {
  if (!has_gpu()) return;
  for (const char* function : {"boxes_iou_bev", "boxes_iou3d", "boxes_iou_nearest_bev"}) {
    for_each_golden_file(function, [](const GoldenCase& golden) {
      check_overlap(golden.table<float>("in_boxes_a"), golden.table<float>("in_boxes_b"));
    });
  }
  for_each_golden_file("box_corners", [](const GoldenCase& golden) {
    check_overlap(golden.table<float>("in_boxes"), crowd(3, 1));
  });
  for_each_golden_file("box3d_overlap", [](const GoldenCase& golden) {
    const Table<float> a = golden.table<float>("in_corners1", 2);
    const Table<float> b = golden.table<float>("in_corners2", 2);
    check_both({}, [&](auto& on) {
      const auto volume = on.floats(a.rows, b.rows);
      box3d_overlap(on.input(a), on.input(b), volume, on.floats(a.rows, b.rows), on.workspace);
    });
  });
  const HardPairs hard = hard_pairs();
  check_overlap(hard.a, hard.b);
  check_overlap(hard.b, hard.a);
  for (const PairFamily& family : hard_families(wants_small_cases() ? 20 : 200, 1))
    check_overlap(family.a, family.b);
  for (const int count : {0, 1, 63, 64, 65, 200})
    check_overlap(unruly_boxes(count, 2), unruly_boxes(130, 2), count % 2 == 1);
}

TEST_CASE("GPU IoU fills a matrix of any shape") {
  if (!has_gpu()) return;
  const Table<float> few = crowd(5, 1);
  const Table<float> many = parked_cars(wants_small_cases() ? 13000 : 1300000, 30, 2);
  check_both({}, [&](auto& on) {
    boxes_iou_bev(on.input(few), on.input(many), on.floats(few.rows, many.rows), on.workspace);
    boxes_iou_bev(on.input(many), on.input(few), on.floats(many.rows, few.rows), on.workspace);
    boxes_iou_bev(on.input(crowd(0, 1)), on.input(few), on.floats(0, few.rows), on.workspace);
  });
  // Full tiles, whose rows are aligned for wide stores, or just not.
  const Table<float> cars = street(520, 1);
  check_both({}, [&](auto& on) {
    for (const int margin : {0, 1, 4}) {
      boxes_iou3d(on.input(cars).middle_rows(0, 38), on.input(cars),
                  on.floats(38, 524).middle_cols(margin, 520), on.workspace);
    }
    boxes_iou3d(on.input(cars).middle_rows(0, 38), on.input(cars),
                on.floats(38, 521).middle_cols(0, 520), on.workspace);
  });
}

TEST_CASE("GPU point queries have the CPU's answers") {
  if (!has_gpu()) return;
  for (const char* function : {"points_in_boxes", "count_points_in_boxes"}) {
    for_each_golden_file(function, [](const GoldenCase& golden) {
      check_points(golden.table<float>("in_pos"), golden.table<float>("in_boxes"),
                   ids_or_none(golden, "in_pos_batch"), ids_or_none(golden, "in_box_batch"));
    });
  }
  for (int trial = 0; trial < 12; ++trial) {
    const int count = trial * trial;
    const Table<float> boxes = trial % 3 == 0 ? crowd(count, trial) : unruly_boxes(count, trial);
    const Table<float> points = points_among(boxes, 2000 + trial, ~trial);
    check_points(points, boxes);
    check_points(points, boxes, random_ids(points.rows, 3, 1), random_ids(count, 4, 2));
  }
}

TEST_CASE("The GPU counts runs of points that share a box, and those that share two") {
  if (!has_gpu()) return;
  StreetScan scan = street_scan(1);
  scan.points.rows = 5001;
  scan.points.values.resize(scan.points.rows * scan.points.cols);
  add_box(scan.boxes, 10, 4, 0, 12, 3, 4, 0.3);
  check_both({scan.boxes.rows, scan.points.rows}, [&](auto& on) {
    count_points_in_boxes(on.input(scan.points), on.input(scan.boxes), {},
                          on.integers(scan.boxes.rows), on.workspace);
  });
}

TEST_CASE("A GPU mask is cleared up to its edges and no further") {
  if (!has_gpu()) return;
  const Table<float> boxes = crowd(40, 1);
  const Table<float> points = points_among(boxes, 35, 2);
  for (const bool by_columns : {false, true}) {
    check_both(
        {boxes.rows, points.rows},
        [&](auto& on) {
          const auto fill = [&](auto mask) {
            points_in_boxes(on.input(points), on.input(boxes), mask, on.workspace);
          };
          fill(on.flags(38, 40).middle_rows(1, 35));
          fill(on.flags(35, 45).middle_cols(3, 40));
          using Mask = decltype(on.flags(0));
          fill(Mask(first_byte(on.flags(35, 80)), 35, 40, 80, 2));
        },
        by_columns);
  }
}

TEST_CASE("GPU codecs have the CPU's bits") {
  if (!has_gpu()) return;
  for_each_golden_file("encode_box_residuals", [](const GoldenCase& golden) {
    check_residuals(golden.table<float>("in_boxes"), golden.table<float>("in_anchors"));
  });
  for_each_golden_file("decode_box_residuals", [](const GoldenCase& golden) {
    check_residuals(golden.table<float>("in_encodings"), golden.table<float>("in_anchors"));
  });
  for_each_golden_file("angle_to_class", [](const GoldenCase& golden) {
    check_angles(golden.list<float>("in_angle"),
                 golden.value<std::int32_t>("opt_num_heading_bins"));
  });
  for_each_golden_file("class_to_angle", [](const GoldenCase& golden) {
    check_angles(golden.list<float>("in_residual"),
                 golden.value<std::int32_t>("opt_num_heading_bins"));
  });
  for_each_golden_file("limit_period", [](const GoldenCase& golden) {
    check_angles(golden.list<float>("in_val"), 2);
  });
  for_each_golden_file("class_to_size", [](const GoldenCase& golden) {
    const Table<float> residuals = golden.table<float>("in_residual");
    check_both({}, [&](auto& on) {
      class_to_size(on.input(golden.list<std::int32_t>("in_class")), on.input(residuals),
                    on.input(golden.table<float>("in_mean_sizes")), on.floats(residuals.rows, 3),
                    on.workspace);
    });
  });
  for_each_golden_file("projected_ignore_mask", [](const GoldenCase& golden) {
    const Table<float> boxes = golden.table<float>("in_boxes");
    check_both({}, [&](auto& on) {
      projected_ignore_mask(
          on.input(boxes),
          on.input(golden.table<float>("in_calib", golden.shape("in_calib").size() - 1)),
          on.input(golden.table<std::int32_t>("in_image_shape")),
          golden.value_or("opt_min_height", 25.0F), on.flags(boxes.rows), on.workspace);
    });
  });
  Table<float> wild = normal_table(3000, 10, 0, 30, 1);
  spoil(wild.values, 0.1, 1);
  check_residuals(wild, normal_table(3000, 9, 2, 1, 2));
  check_angles(wild.values, 7);
}

TEST_CASE("GPU anchors and their targets have the CPU's bits") {
  if (!has_gpu()) return;
  const AnchorShapes shapes{{{3.9, 1.6, 1.56}, {0.8, 0.6, 1.73}}, {0, 1.57}, {-1.78, 0}};
  for (const AnchorSpacing spacing : {AnchorSpacing::ends_aligned, AnchorSpacing::cell_centred}) {
    const AnchorGrid grid{{0, -39.68, -3, 69.12, 39.68, 1}, {21, 24}, spacing};
    check_both({}, [&](auto& on) {
      generate_anchors(grid, shapes, on.floats(anchor_count(grid, shapes), 7), on.workspace);
    });
  }
  for_each_golden_file("assign_anchor_targets", [](const GoldenCase& golden) {
    check_assignment(
        golden.table<float>("in_anchors"), golden.table<float>("in_gt_boxes"),
        golden.list<std::int32_t>("in_gt_labels"), golden.value<float>("opt_matched_threshold"),
        golden.value<float>("opt_unmatched_threshold"), ids_or_none(golden, "in_gt_batch"));
  });
  AnchorHead head = pointpillars_kitti();
  head.grid = {{-8, -8, 0, 8, 8, 0}, {15, 12}};
  Random random(1);
  for (int trial = 0; trial < 12; ++trial) {
    const int count = trial == 11 ? 300 : random.below(40);
    Ids labels(count);
    Ids scenes(trial % 2 == 1 ? count : 0);
    for (std::int32_t& label : labels) label = 1 + random.below(3);
    for (std::int32_t& scene : scenes) scene = random.below(3);
    check_assignment(trial % 4 == 0 ? unruly_boxes(100, trial) : class_anchors(head, 0),
                     trial % 3 == 0 ? crowd(count, ~trial) : unruly_boxes(count, ~trial), labels,
                     trial == 8 ? 0 : 0.6F, trial % 5 == 3 ? 0 : 0.45F, scenes);
  }
}

TEST_CASE("Boxes that contend for anchors get the CPU's on the GPU") {
  if (!has_gpu()) return;
  // Few places and sizes make ties, and chains of boxes that displace each other.
  Random random(1);
  const auto boxes_on_a_line = [&](int count) {
    Table<float> boxes(0, 7);
    for (int i = 0; i < count; ++i)
      add_box(boxes, 0.5 * random.below(12), 0, 0, 1 + random.below(3), 1, 1, 0);
    return boxes;
  };
  for (int trial = 0; trial < 16; ++trial) {
    INFO("trial " << trial);
    Ids labels(2 + random.below(14));
    std::iota(labels.begin(), labels.end(), 1);
    const Table<float> anchors = boxes_on_a_line(1 + random.below(16));
    check_assignment(anchors, boxes_on_a_line(static_cast<int>(labels.size())), labels, 0.6F, 0.45F,
                     {});
  }
}

TEMPLATE_TEST_CASE("GPU heads have the CPU's bits", "", AnchorTrial, HeatmapTrial) {
  if (!has_gpu()) return;
  for (int number = 0; number < 48; ++number) {
    INFO("trial " << number);
    TestType trial(number);
    check_head(trial.head, copies_of(trial.outputs), number % 2 == 0);
    if (number >= 24) continue;
    std::vector<Table<Half>> halves;
    for (Table<float>* table : tables_of(trial.outputs)) halves.push_back(round_to_half(*table));
    check_head(trial.head, halves, number % 3 == 0);
  }
}

TEMPLATE_TEST_CASE("GPU heads take outputs that went through their activations", "", AnchorTrial,
                   HeatmapTrial) {
  if (!has_gpu()) return;
  for (const int number : {7, 15, 23}) {
    TestType trial(number);
    Table<float>& scores = trial.outputs.class_logits;
    scores = normal_table(scores.rows, scores.cols, -4, 1, number);
    for (float& score : scores.values) score = geometry::sigmoid(score);
    trial.head.sigmoid_applied = true;
    if constexpr (std::is_same_v<TestType, HeatmapTrial>) {
      for (float& side : trial.outputs.log_sides.values) side = geometry::exp(side);
      trial.head.exp_applied = true;
    }
    check_head(trial.head, copies_of(trial.outputs), false);
  }
}

TEMPLATE_TEST_CASE("GPU models have the CPU's bits", "", AnchorTrial, HeatmapTrial) {
  if (!has_gpu()) return;
  // All heads together, more than a launch holds, and with scratch for only two or one.
  for (const auto& [first, heads, room] :
       {std::array{50, 4, 4}, {110, 9, 9}, {70, 4, 2}, {90, 4, 1}}) {
    const ModelTrial<TestType> trial(first, heads);
    ModelSizes sizes = sizes_of(trial.model);
    sizes.gpu.heads = room;
    check_both(sizes.gpu, [&](auto& on) {
      std::vector<decltype(tensors_on(on, trial.model[0], copies_of(TestType(0).outputs)))> tensors;
      for (const TestType& head : trial.trials)
        tensors.push_back(tensors_on(on, head.head, copies_of(head.outputs)));
      const auto out = on.detections(sizes.max_detections, sizes.box_columns);
      on.counted([&](auto&&... rest) { return decode_model(trial.model, tensors, out, rest...); });
    });
  }
}

TEST_CASE("The thresholds of classes hold across the chunks of the GPU's NMS") {
  if (!has_gpu()) return;
  AnchorHead head = presets::mmdet3d_pointpillars_kitti()[0];
  head.grid.feature_map_size = {20, 20};
  head.selection.pre_max = head.selection.post_max = 2400;
  head.selection.class_nms_thresholds = {0, 0.1F, 0.3F};
  head.selection.class_post_max = {no_cap, 300, no_cap};
  check_head(head, copies_of(random_outputs(head, 0, 1)), false);
}

TEST_CASE("A GPU head takes the best of more predictions than one sort holds, ties included") {
  if (!has_gpu()) return;
  AnchorHead head = presets::openpcdet_pointpillars_kitti()[0];
  head.grid.feature_map_size = {40, 40};
  AnchorOutputs outputs = random_outputs(head, 3, 1);
  for (const int pre_max : {0, 1, 4096, 5000}) {
    head.selection.pre_max = head.selection.post_max = pre_max;
    check_head(head, copies_of(outputs), false);
  }
  // Only the units tell these apart, down to their last digit.
  std::fill(outputs.class_logits.values.begin(), outputs.class_logits.values.end(), 1.0F);
  head.selection.pre_max = head.selection.post_max = 4096;
  head.selection.nms_threshold = 1;
  check_head(head, copies_of(outputs), false);
}

TEST_CASE("A model queues nothing if a later head is wrong") {
  if (!has_gpu()) return;
  HeatmapModel model = presets::openpcdet_centerpoint_nuscenes();
  model.resize(2);
  for (HeatmapHead& head : model) head.feature_map_size = {10, 10};
  Gpu gpu(sizes_of(model).gpu);
  const auto tensors = tensors_on(gpu, model[0], copies_of(street_outputs(model, 4, 1)[0]));
  const auto out = gpu.detections(166, 9);
  CHECK_THROWS_WITH(decode_model(model, {tensors, tensors}, out, gpu.integers(1), gpu.workspace),
                    has_text("head 1: class_logits"));
  CHECK(gpu.results().back() == std::vector<double>{poison});
}

TEST_CASE("What only the GPU can see to be wrong stays in its row") {
  if (!has_gpu()) return;
  Gpu gpu({3});
  class_to_size(gpu.input(Ids{-1, 0, 1}), gpu.input(Table<float>(3, 3)),
                gpu.input(Table<float>(1, 3, 2)), gpu.floats(3, 3), gpu.workspace);
  const Table<float> cars{{0, 0, 0, 4, 2, 1, 0}, {10, 0, 0, 4, 2, 1, 0}, {20, 0, 0, 4, 2, 1, 0}};
  const auto labels = gpu.integers(3);
  assign_anchor_targets(gpu.input(cars), gpu.input(cars), gpu.input(Ids{0, 2, 3}), 0.6F, 0.45F,
                        {false, ForceMatch::one_per_box, gpu.input(Ids{0, 0, 9}), 1}, labels,
                        gpu.floats(3, 7), gpu.workspace);
  check_same_bits({{NAN, NAN, NAN, 2, 2, 2, NAN, NAN, NAN}, {0, 2, 0}, std::vector<double>(21)},
                  gpu.results());
}

}  // namespace yawbox::test
