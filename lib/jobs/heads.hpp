#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/arguments.hpp"
#include "jobs/divisor.hpp"
#include "yawbox/geometry/codecs.hpp"
#include "yawbox/heads.hpp"

namespace yawbox::jobs {

template <class T>
struct PerClass {
  T of[max_head_classes];
};

/// What the two heads share. A unit is what takes a place under `pre_max`: an anchor, a cell, or
/// one class of a cell. Each row of the tensors holds `units_per_row` of them.
struct Head {
  Tensor logits;
  std::int32_t classes;
  Divisor units_per_row;
  Divisor logits_per_unit;
  /// Whether a row's units are its classes. They then share the row's box, and it is their source.
  bool unit_is_class;
  /// Whether a unit goes on to NMS under each of its classes that passes.
  bool every_class;
  bool sigmoid_applied;
  float least_threshold;
  PerClass<float> thresholds;

  Tensor iou;  ///< absent unless scores are rectified
  PerClass<float> rectifiers;

  /// The channels that are passed on: for slot s of a row, those from `first + s x step`.
  Tensor extras;
  std::int32_t extras_first, extras_step;

  std::int32_t first_label;
  DetectionViews out;
};

/// Whether NMS may go by other scores than those that chose the best `pre_max` units.
YAWBOX_INLINE bool rescores(const Head& head) { return head.every_class || head.iou.cols() != 0; }

/// The caps and the NMS of a head. They stand apart from `Head` because the arguments of a GPU's
/// kernel have no room for both.
struct Thinning {
  std::int64_t units;
  std::int64_t pre_max;   ///< at most `units`
  std::int64_t entries;   ///< the most pairs of a unit and a class that pass `pre_max`
  std::int64_t nms_max;   ///< the most of those that NMS sees
  std::int64_t post_max;  ///< at most `nms_max`
  NmsMode nms_mode;
  bool nms_per_class;
  /// Which of the three lists were given. The others hold `nms_threshold`, or let all through.
  bool has_class_thresholds, has_class_pre_max, has_class_post_max;
  PerClass<float> nms_thresholds;
  PerClass<std::int32_t> class_pre_max, class_post_max;
};

/// Both check what they read. `classes` is the number of logits of an anchor or a cell.
Thinning thinning_of(const detail::Arguments& check, const AnchorHead& config,
                     std::int32_t classes);
Thinning thinning_of(const detail::Arguments& check, const HeatmapHead& config,
                     std::int32_t classes);

/// A unit that takes a place under `pre_max`. Its box is invalid if it is to go no further.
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
  head.out.labels.set(row, head.first_label + candidate.label);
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
  bool angle_by_sincos;
  float direction_offset;
  geometry::GridAxis x, y;
  /// A unit is `major x minor_count + minor`. One of the two is its cell, and the other its shape.
  Divisor minor_count;
  bool is_type_major;
  geometry::Box<float> shapes[max_anchors_per_cell];
};

struct DecodeHeatmap {
  Head head;
  Tensor offset, z, log_sides, rotation;
  Divisor columns;
  geometry::Vector2<float> cell_size, origin;
  std::int32_t cos_channel;
  bool legacy_axes;
  bool exp_applied;
  geometry::Vector3<float> lowest, highest;  ///< centre
  bool range_after_pre_max;
  bool has_min_rotation_norms;
  PerClass<float> min_rotation_norms;
  std::int32_t band_count;
  float band_ends[max_distance_bands];
  float band_thresholds[max_band_thresholds];  ///< band x classes + class
};

template <class Decode>
struct HeadJob {
  Decode decode;
  Thinning thinning;
};

/// What the earlier heads of a model have used up.
struct Taken {
  std::int32_t labels = 0;
  std::int64_t rows = 0;  ///< of the output, at most
};

HeadJob<DecodeAnchors> decode_head(const detail::Arguments& check, const AnchorHead& config,
                                   const AnchorTensors& tensors, const DetectionViews& out,
                                   Taken taken = {});
HeadJob<DecodeHeatmap> decode_head(const detail::Arguments& check, const HeatmapHead& config,
                                   const HeatmapTensors& tensors, const DetectionViews& out,
                                   Taken taken = {});

/// As "decode_model, head 2". It is no string, since a call that succeeds allocates nothing.
std::array<char, 64> name_of_head(const char* function, std::size_t index);

/// Calls `visit(check, head, index)` for each head, with a `check` that names it.
template <class Config, class Visit>
void for_each_head(const char* function, const std::vector<Config>& model, const Visit& visit) {
  if (model.empty()) detail::Arguments(function).fail("the model has no head");
  for (std::size_t index = 0; index < model.size(); ++index) {
    const auto name = name_of_head(function, index);
    const detail::Arguments check(name.data());
    if (model[index].class_names.empty()) check.fail("class_names is empty");
    visit(check, model[index], index);
  }
}

/// Calls `visit(job, index)` for each head of a model. `tensors_at(index)` gives a head's tensors.
template <class Config, class TensorsAt, class Visit>
void decode_model(const std::vector<Config>& model, std::size_t tensor_sets,
                  const TensorsAt& tensors_at, const DetectionViews& out, const Visit& visit) {
  if (tensor_sets != model.size()) {
    detail::Arguments("decode_model")
        .fail("the model has " + std::to_string(model.size()) +
              " heads, but there are tensors for " + std::to_string(tensor_sets));
  }
  Taken taken;
  for_each_head("decode_model", model,
                [&](const detail::Arguments& check, const Config& config, std::size_t index) {
                  const auto job = decode_head(check, config, tensors_at(index), out, taken);
                  taken.labels += job.decode.head.classes;
                  taken.rows += job.thinning.post_max;
                  visit(job, index);
                });
}

}  // namespace yawbox::jobs
