// Codecs, assignment and the heads.

#include <algorithm>
#include <cstring>
#include <deque>

#include "harness.hpp"
#include "support/networks.hpp"
#include "support/workloads.hpp"
#include "textbook.hpp"
#include "yawbox/codecs.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/presets.hpp"

namespace yawbox::bench {
namespace {

using test::Table;

void require_near(const Table<float>& ours, const Table<float>& theirs, const char* work) {
  const auto is_near = [](float a, float b) { return std::abs(a - b) <= 1e-5 * (1 + std::abs(b)); };
  require_agreement(
      std::equal(ours.values.begin(), ours.values.end(), theirs.values.begin(), is_near), work);
}

void codecs() {
  const Table<float> boxes = test::parked_cars(100000, 10, 1);
  const Table<float> anchors = test::parked_cars(100000, 10, 2);
  Table<float> encodings = boxes;
  Table<float> ours = boxes;
  Table<float> theirs = boxes;
  Workspace workspace;
  compare(
      "encode, 100,000 boxes",
      [&] { encode_box_residuals(boxes, anchors, false, encodings, workspace); },
      {"scalar loop on libm", [&] { textbook::encode(boxes, anchors, theirs); }}, faster(3));
  require_near(encodings, theirs, "encode");
  compare(
      "decode, 100,000 boxes",
      [&] { decode_box_residuals(encodings, anchors, false, ours, workspace); },
      {"scalar loop on libm", [&] { textbook::decode(encodings, anchors, theirs); }}, faster(3));
  require_near(ours, theirs, "decode");
}

void assignment() {
  const Table<float> anchors = test::class_anchors(pointpillars_kitti(), 0);
  Table<float> boxes = test::parked_cars(32, 64, 1);
  for (int i = 0; i < boxes.rows; ++i) boxes[i][0] += 34;
  const std::vector<std::int32_t> classes(boxes.rows, 1);
  std::vector<std::int32_t> labels(anchors.rows);
  Table<float> targets = anchors;
  Workspace workspace;
  const auto assign = [&] {
    assign_anchor_targets(anchors, boxes, classes, 0.6F, 0.45F, {}, labels, targets, workspace);
  };
  const auto clear = [&] {
    std::memset(targets[0], 0, targets.values.size() * sizeof(float));
    std::memset(labels.data(), 0, labels.size() * sizeof(std::int32_t));
    keep(targets[0]);
  };
  compare("assign targets, 107,136 anchors x 32 boxes", assign, {"memset of the outputs", clear},
          within(4));

  Table<float> iou(anchors.rows, boxes.rows);
  compare("the same", assign,
          {"our IoU matrix alone", [&] { boxes_iou_nearest_bev(anchors, boxes, iou, workspace); }});
  std::int64_t forced = 0;
  for (std::int64_t i = 0; i < anchors.rows; ++i) {
    const float best = *std::max_element(iou[i], iou[i] + iou.cols);
    forced += labels[i] == (best >= 0.6F ? 1 : best < 0.45F ? 0 : -1) ? 0 : 1;
  }
  require_agreement(forced <= boxes.rows, "assignment");
}

Table<float> transposed(const Table<float>& table) {
  Table<float> planes(table.cols, table.rows);
  for (std::int64_t i = 0; i < table.rows; ++i) {
    for (std::int64_t j = 0; j < table.cols; ++j) planes[j][i] = table[i][j];
  }
  return planes;
}

void anchor_head() {
  const AnchorHead head = pointpillars_kitti();
  const Table<float> anchors = test::head_anchors(head);
  test::AnchorOutputs outputs = test::street_outputs(head, 30, 2000, 1);
  const Table<Half> halves[] = {test::round_to_half(outputs.class_logits),
                                test::round_to_half(outputs.residuals),
                                test::round_to_half(outputs.direction_logits)};
  const Table<float> planes[] = {transposed(outputs.class_logits), transposed(outputs.residuals),
                                 transposed(outputs.direction_logits)};
  Workspace workspace;
  const auto measure = [&](const char* work, const AnchorTensors& tensors, const Contender& peer,
                           Target target) {
    test::Found found(head.selection.post_max, 7);
    std::int64_t count = 0;
    compare(
        work, [&] { count = decode_anchor_head(head, tensors, found.views(), workspace); }, peer,
        target);
    found.keep_first(count);
    require_agreement(found == test::plain_anchor_head(head, anchors, outputs), work);
  };
  const Contender read{"one pass over the logits",
                       [&] { textbook::read_all(outputs.class_logits); }};
  const Contender plain{"decode all, then NMS",
                        [&] { test::plain_anchor_head(head, anchors, outputs); }};
  measure("anchor head, 321,408 anchors, 2,000 pass", tensors_of(outputs), read, within(3));
  measure("the same", tensors_of(outputs), plain, {});
  measure(
      "the same, planar",
      {planes[0].view().transposed(), planes[1].view().transposed(), planes[2].view().transposed()},
      read, {});
  measure("the same, float16", {halves[0].view(), halves[1].view(), halves[2].view()}, read, {});
  outputs = test::random_outputs(head, 3, 2);
  measure("the same, all pass", tensors_of(outputs), plain, {});
}

void heatmap_head() {
  HeatmapHead head;
  head.feature_map_size = {180, 180};
  head.cell_size = {0.6F, 0.6F};
  const test::HeatmapOutputs outputs = test::random_outputs(head, 10, -5, 1, 2);
  test::Found found(head.selection.post_max, 9);
  std::int64_t count = 0;
  Workspace workspace;
  compare("heatmap head, 180² cells x 10 classes, 800 pass",
          [&] { count = decode_heatmap_head(head, tensors_of(outputs), found.views(), workspace); },
          {"decode all, then NMS", [&] { test::plain_heatmap_head(head, outputs); }});
  found.keep_first(count);
  require_agreement(found == test::plain_heatmap_head(head, outputs), "heatmap head");
}

/// Six tasks with planar tensors, as TensorRT writes them.
void centerpoint(const char* work, int objects, Target target) {
  const HeatmapModel model = presets::openpcdet_centerpoint_nuscenes();
  const std::vector<test::HeatmapOutputs> outputs = test::street_outputs(model, objects, 1);
  std::deque<Table<float>> planes;
  const auto planar = [&](const Table<float>& table) {
    return planes.emplace_back(transposed(table)).view().transposed();
  };
  std::vector<HeatmapTensors> tensors;
  test::Found expected(0, 9);
  std::int32_t labels = 0;
  for (const test::HeatmapOutputs& o : outputs) {
    expected.append(test::plain_heatmap_head(model[tensors.size()], o), labels);
    labels += static_cast<std::int32_t>(o.class_logits.cols);
    tensors.push_back({planar(o.class_logits), planar(o.offset), planar(o.z), planar(o.log_sides),
                       planar(o.rotation), planar(o.velocity)});
  }
  const ModelSizes sizes = sizes_of(model);
  test::Found found(sizes.max_detections, sizes.box_columns);
  std::int64_t count = 0;
  Workspace workspace;
  const auto read = [&] {
    for (const test::HeatmapOutputs& o : outputs) textbook::read_all(o.class_logits);
  };
  compare(
      work, [&] { count = decode_model(model, tensors, found.views(), workspace); },
      {"one pass over the logits", read}, target);
  found.keep_first(count);
  require_agreement(found == expected, work);
}

}  // namespace

void detectors() {
  codecs();
  assignment();
  anchor_head();
  heatmap_head();
  centerpoint("CenterPoint, six tasks on 180² cells, 60 objects, 540 pass", 60, within(3));
  centerpoint("the same, 240 objects, 2,160 pass", 240, {});
}

}  // namespace yawbox::bench
