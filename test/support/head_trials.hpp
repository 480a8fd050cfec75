#pragma once

// Seeded heads with every option, and tensors with every fault, for the CPU's and the GPU's tests.

#include <cstdint>
#include <vector>

#include "support/networks.hpp"
#include "support/workloads.hpp"

namespace yawbox::test {

inline std::vector<Table<float>*> tables_of(AnchorOutputs& o) {
  return {&o.class_logits, &o.residuals, &o.direction_logits};
}
inline std::vector<Table<float>*> tables_of(HeatmapOutputs& o) {
  return {&o.class_logits, &o.offset, &o.z, &o.log_sides, &o.rotation, &o.velocity, &o.iou};
}

/// Empty half of the time; otherwise one draw for all classes, or one for each.
template <class T>
std::vector<T> random_list(int classes, std::initializer_list<T> choices, Random& random) {
  std::vector<T> list(random.below(2) == 0 ? 0 : random.below(3) == 0 ? 1 : classes);
  for (T& value : list) value = choices.begin()[random.below(static_cast<int>(choices.size()))];
  return list;
}

inline Selection random_selection(int classes, Random& random) {
  Selection selection;
  const float thresholds[] = {0, 0.05F, 0.1F, 0.3F, 0.6F};
  selection.score_thresholds.resize(random.below(2) == 0 ? 1 : classes);
  for (float& threshold : selection.score_thresholds) threshold = thresholds[random.below(5)];
  selection.pre_max = random.below(3) == 0 ? 4096 : random.below(200);
  selection.post_max = random.below(3) == 0 ? random.below(20) : 500;
  selection.nms_mode = static_cast<NmsMode>(random.below(4));
  selection.nms_threshold = static_cast<float>(random.uniform(0, 0.8));
  selection.nms_per_class = random.below(2) == 0;
  if (selection.nms_per_class) {
    selection.class_nms_thresholds = random_list(classes, {0.0F, 0.2F, 0.7F}, random);
    selection.class_pre_max = random_list<std::int64_t>(classes, {0, 7, 60, no_cap}, random);
    selection.class_post_max = random_list<std::int64_t>(classes, {0, 3, 20, no_cap}, random);
  }
  return selection;
}

/// Some trials get values that are not finite, and some logits that tie or saturate.
template <class Outputs>
void roughen(Outputs& outputs, Random& random) {
  const int kind = random.below(4);
  for (Table<float>* table : tables_of(outputs)) {
    if (kind == 0) spoil(table->values, 0.05, random.bits());
  }
  for (float& logit : outputs.class_logits.values) {
    if (kind == 1) logit = std::round(logit);
    if (kind == 2) logit = (logit + 1) * 30;
  }
}

/// Every eighth trial spans several stretches of the scan.
inline std::array<std::int32_t, 2> random_map_size(int trial, Random& random) {
  if (trial % 8 == 7) return {101, 90};
  return {2 + random.below(20), 2 + random.below(20)};
}

struct AnchorTrial {
  explicit AnchorTrial(int trial) {
    Random random(trial);
    head.grid = {{0, -20, -3, 30, 20, 1},
                 random_map_size(trial, random),
                 static_cast<AnchorSpacing>(random.below(2))};
    head.classes.resize(1 + random.below(3));
    head.rotations.resize(1 + random.below(2));
    head.selection = random_selection(static_cast<int>(head.classes.size()), random);
    head.every_class = head.selection.nms_per_class && random.below(3) != 0;
    head.angle_by_sincos = random.below(3) == 0;
    head.extra_columns = random.below(4);
    head.class_names.resize(head.classes.size());
    outputs = random_outputs(head, -2, trial, *head.extra_columns);
    if (random.below(4) == 0) outputs.direction_logits = {};
    if (random.below(2) == 0) {  // a row for each anchor
      head.anchor_order = static_cast<AnchorOrder>(random.below(2));
      const auto types = static_cast<std::int64_t>(head.classes.size() * head.rotations.size());
      for (Table<float>* table : tables_of(outputs)) table->rows *= types, table->cols /= types;
    }
    roughen(outputs, random);
  }
  Found expected() const { return plain_anchor_head(head, head_anchors(head), outputs); }

  AnchorHead head = pointpillars_kitti();
  AnchorOutputs outputs;
};

struct HeatmapTrial {
  explicit HeatmapTrial(int trial) {
    Random random(trial);
    const int classes = 1 + random.below(trial % 4 == 0 ? 20 : 3);
    head = {random_map_size(trial, random),
            {0.32F, 0.4F},
            {-3, -5},
            static_cast<RotationOrder>(random.below(2)),
            random.below(2) == 0,
            random.below(2) == 0,
            {},
            random_selection(classes, random)};
    if (random.below(2) == 0) head.centre_range = {-2, -4, -1.5, 20, 20, 0};
    head.range_after_pre_max = trial % 3 != 0;
    head.extra_columns = 2 * random.below(2);
    head.iou_rectifiers = random_list(classes, {0.0F, 0.5F, 0.68F, 1.0F}, random);
    head.min_rotation_norms = random_list(classes, {0.0F, 0.3F, 1.0F}, random);
    for (const float end : {3.0F, 6.0F, 25.0F}) {
      const std::vector<float> thresholds = random_list(classes, {0.0F, 0.2F, 0.4F}, random);
      if (trial % 2 == 0 && !thresholds.empty()) head.distance_bands.push_back({end, thresholds});
    }
    head.class_names.resize(classes);
    outputs = random_outputs(head, classes, -2, trial, *head.extra_columns);
    roughen(outputs, random);
  }
  Found expected() const { return plain_heatmap_head(head, outputs); }

  HeatmapHead head;
  HeatmapOutputs outputs;
};

/// The next `count` trials that are small and have no further columns, as the heads of one model.
template <class Trial>
struct ModelTrial {
  ModelTrial(int first, std::size_t count) {
    for (int number = first; model.size() < count; ++number) {
      if (number % 8 == 7) continue;
      const Trial trial(number);
      if (trial.head.extra_columns != 0) continue;
      trials.push_back(trial);
      model.push_back(trial.head);
    }
  }
  Found expected() const {
    Found all(0, 7);
    std::size_t labels = 0;
    for (const Trial& trial : trials) {
      all.append(trial.expected(), static_cast<std::int32_t>(labels));
      labels += trial.head.class_names.size();
    }
    return all;
  }

  std::vector<Trial> trials;
  std::vector<decltype(Trial::head)> model;
};

}  // namespace yawbox::test
