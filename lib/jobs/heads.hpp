#pragma once

#include <cstdint>

#include "yawbox/geometry/codecs.hpp"
#include "yawbox/heads.hpp"

namespace yawbox::jobs {

/// What the two heads share. A unit is what may become a detection: an anchor, a cell, or one class
/// of a cell. Each row of the tensors holds `units_per_row` of them.
struct Head {
  Tensor logits;
  std::int32_t units_per_row;
  std::int32_t logits_per_unit;
  /// Whether a row's units are its classes. They then share the row's box, and it is their source.
  bool unit_is_class;
  float thresholds[max_head_classes];

  /// The channels that are passed on: for slot s of a row, those from `first + s x step`.
  Tensor extras;
  std::int32_t extras_first, extras_step;

  std::int64_t pre_max, post_max;  ///< at most the number of units, and `pre_max`
  NmsMode nms_mode;
  float nms_threshold;
  bool nms_per_class;
  DetectionViews out;
};

/// A unit that passed its threshold and decoded to a valid box.
struct Candidate {
  geometry::Box<float> box;
  float score;
  std::int32_t label;
  std::int32_t unit;
};

YAWBOX_INLINE void write_detection(const Head& head, std::int64_t row, const Candidate& candidate) {
  const geometry::Box<float>& box = candidate.box;
  const float columns[] = {box.x, box.y, box.z, box.dx, box.dy, box.dz, box.yaw};
  for (int col = 0; col < 7; ++col) head.out.boxes.set(row, col, columns[col]);
  const std::int32_t tensor_row = candidate.unit / head.units_per_row;
  const std::int64_t first =
      head.extras_first + std::int64_t{head.extras_step} * (candidate.unit % head.units_per_row);
  for (std::int64_t col = 7; col < head.out.boxes.cols(); ++col) {
    head.out.boxes.set(row, col, head.extras(tensor_row, first + col - 7));
  }
  head.out.scores.set(row, candidate.score);
  head.out.labels.set(row, candidate.label);
  head.out.sources.set(row, head.unit_is_class ? tensor_row : candidate.unit);
}

/// The arguments of NMS over packed candidates.
struct CandidateViews {
  View<const float> boxes, scores;
  View<const std::int32_t> labels;
};
CandidateViews views_of(const Candidate* candidates, std::int64_t count);

struct DecodeAnchors {
  Head head;
  Tensor residuals, direction_logits;
  float direction_offset;
  geometry::GridAxis x, y;
  std::int32_t shape_count;
  geometry::Box<float> shapes[max_anchors_per_cell];
};

DecodeAnchors decode_anchor_head(const AnchorHead& config, const AnchorTensors& tensors,
                                 const DetectionViews& out);

struct DecodeHeatmap {
  Head head;
  Tensor offset, z, log_sides, rotation;
  std::int32_t columns;
  geometry::Vector2<float> cell_size, origin;
  std::int32_t cos_channel;
  bool legacy_axes;
  geometry::Vector3<float> lowest, highest;  ///< centre
};

DecodeHeatmap decode_heatmap_head(const HeatmapHead& config, const HeatmapTensors& tensors,
                                  const DetectionViews& out);

}  // namespace yawbox::jobs
