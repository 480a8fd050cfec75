#pragma once

// Stand-ins for a network's outputs, and plain references for the heads.

#include <cstdint>
#include <vector>

#include "support/table.hpp"
#include "yawbox/heads.hpp"

namespace yawbox::test {

/// A head's result, or room for one.
struct Found {
  Found(std::int64_t rows, std::int64_t cols)
      : boxes(rows, cols, -7), scores(rows, -7), labels(rows, -7), sources(rows, -7) {}

  DetectionViews views() { return {boxes, scores, labels, sources}; }
  void keep_first(std::int64_t count);
  void append(const Found& more, std::int32_t first_label);
  /// To the last bit.
  bool operator==(const Found& other) const;

  Table<float> boxes;
  std::vector<float> scores;
  std::vector<std::int32_t> labels;
  std::vector<std::int32_t> sources;
};

/// Channel-last, a row for each cell.
using AnchorOutputs = BasicAnchorTensors<Table<float>>;
using HeatmapOutputs = BasicHeatmapTensors<Table<float>>;

inline AnchorTensors tensors_of(const AnchorOutputs& o) {
  return {o.class_logits, o.residuals, o.direction_logits};
}
inline HeatmapTensors tensors_of(const HeatmapOutputs& o) {
  return {o.class_logits, o.offset, o.z, o.log_sides, o.rotation, o.velocity, o.iou};
}

/// One value for all classes, one for each, or none.
template <class T>
T for_class(const std::vector<T>& values, std::int32_t label, T otherwise = {}) {
  return values.empty() ? otherwise : values[values.size() == 1 ? 0 : label];
}

Table<float> normal_table(std::int64_t rows, std::int64_t cols, double mean, double sigma,
                          std::uint64_t seed);

/// Small residuals, and class logits spread around `mean_logit`.
AnchorOutputs random_outputs(const AnchorHead& head, double mean_logit, std::uint64_t seed,
                             std::int64_t extra_columns = 0);
HeatmapOutputs random_outputs(const HeatmapHead& head, std::int64_t classes, double mean_logit,
                              std::uint64_t seed, std::int64_t extra_columns = 0);

/// Background everywhere, but for `above` anchors that pass a threshold of 0.1, around `objects`.
AnchorOutputs street_outputs(const AnchorHead& head, int objects, int above, std::uint64_t seed);

/// For each head, background but for 3 x 3 cells that point at each of its share of `objects`.
std::vector<HeatmapOutputs> street_outputs(const HeatmapModel& model, int objects,
                                           std::uint64_t seed);

/// The anchors of one class, and of all in the head's order.
Table<float> class_anchors(const AnchorHead& head, std::size_t label);
Table<float> head_anchors(const AnchorHead& head);

/// Score and decode everything, then NMS.
Found plain_anchor_head(const AnchorHead& head, const Table<float>& anchors,
                        const AnchorOutputs& outputs);
Found plain_heatmap_head(const HeatmapHead& head, const HeatmapOutputs& outputs);

/// Rounds each value to a float16 near it, in place, and returns those.
Table<Half> round_to_half(Table<float>& table);

}  // namespace yawbox::test
