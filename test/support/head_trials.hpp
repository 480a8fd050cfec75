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
  return {&o.class_logits, &o.offset, &o.z, &o.log_sides, &o.rotation, &o.velocity};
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
    outputs = random_outputs(head, -2, trial, random.below(3) == 0 ? 2 : 0);
    if (random.below(4) == 0) outputs.direction_logits = {};
    roughen(outputs, random);
  }
  Found expected() const { return plain_anchor_head(head, head_anchors(head), outputs); }
  std::int64_t box_columns() const {
    return outputs.residuals.cols /
           static_cast<std::int64_t>(head.classes.size() * head.rotations.size());
  }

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
    outputs = random_outputs(head, classes, -2, trial, random.below(2) == 0 ? 2 : 0);
    roughen(outputs, random);
  }
  Found expected() const { return plain_heatmap_head(head, outputs); }
  std::int64_t box_columns() const { return 7 + outputs.velocity.cols; }

  HeatmapHead head;
  HeatmapOutputs outputs;
};

}  // namespace yawbox::test
