#include "jobs/heads.hpp"

#include <algorithm>
#include <cstddef>
#include <string>

#include "core/arguments.hpp"
#include "jobs/anchors.hpp"

namespace yawbox::jobs {
namespace {

/// How many channels of `tensor` belong to each of a row's units: from `least` to `most`.
int32_t channels_each(const Arguments& check, const char* name, const Tensor& tensor, int64_t rows,
                      int64_t units, int64_t least, int64_t most) {
  check.rows(name, tensor, rows);
  const int64_t each = tensor.cols() / units;
  if (tensor.cols() % units == 0 && each >= least && each <= most)
    return static_cast<int32_t>(each);
  using std::to_string;
  check.fail(name + (" must have " + to_string(units) + " x ") +
             (least == most ? "" : "from " + to_string(least) + " to ") + to_string(most) +
             " channels, but has " + to_string(tensor.cols()));
}

/// Fills in the selection and the outputs, once the tensors' part is set.
void select_from(const Arguments& check, const Selection& selection, int64_t classes,
                 int64_t extra_columns, const DetectionViews& out, Head& head) {
  const auto given = static_cast<int64_t>(selection.score_thresholds.size());
  if (given != 1 && given != classes) {
    check.fail("score_thresholds must have 1 value or " + std::to_string(classes) + ", but has " +
               std::to_string(given));
  }
  for (int64_t label = 0; label < max_head_classes; ++label) {
    const float threshold = selection.score_thresholds[std::min(label, given - 1)];
    check.require(threshold >= 0 && threshold <= 1, "a score threshold", "from 0 to 1", threshold);
    head.thresholds[label] = threshold;
  }
  const int64_t units = head.logits.rows() * head.units_per_row;
  check.count("the number of predictions", units);
  head.pre_max = check.cap("pre_max", selection.pre_max, units);
  head.post_max = check.cap("post_max", selection.post_max, head.pre_max);
  check.not_negative("nms_threshold", selection.nms_threshold);
  head.nms_mode = selection.nms_mode;
  head.nms_threshold = selection.nms_threshold;
  head.nms_per_class = selection.nms_per_class;

  check.shape("out.boxes", out.boxes, std::max(out.boxes.rows(), head.post_max), 7 + extra_columns);

  head.out = {out.boxes, check.room("out.scores", out.scores, head.post_max),
              check.room("out.labels", out.labels, head.post_max),
              check.room("out.sources", out.sources, head.post_max)};
}

constexpr int64_t max_extra_columns = 1000;

}  // namespace

CandidateViews views_of(const Candidate* candidates, int64_t count) {
  const auto* bytes = reinterpret_cast<const char*>(candidates);
  constexpr int64_t stride = sizeof(Candidate);
  return {{bytes + offsetof(Candidate, box), count, 7, stride, sizeof(float)},
          {bytes + offsetof(Candidate, score), count, 1, stride, 0},
          {bytes + offsetof(Candidate, label), count, 1, stride, 0}};
}

DecodeAnchors decode_anchor_head(const AnchorHead& config, const AnchorTensors& tensors,
                                 const DetectionViews& out) {
  const Arguments check("decode_anchor_head");
  DecodeAnchors job{};
  job.x = grid_axis(check, config.grid, 0);
  job.y = grid_axis(check, config.grid, 1);
  const std::size_t per_cell = config.classes.size() * config.rotations.size();
  check.require(per_cell >= 1 && per_cell <= max_anchors_per_cell, "classes x rotations",
                "from 1 to 64", static_cast<double>(per_cell));
  for (const AnchorClass& kind : config.classes) {
    for (const double rotation : config.rotations) {
      job.shapes[job.shape_count++] =
          anchor_shape<float>(check, kind.size, kind.bottom_height, rotation);
    }
  }
  check.finite("direction_offset", config.direction_offset);
  job.direction_offset = config.direction_offset;

  const int64_t anchors = total_anchors(check, job.x, job.y, per_cell);
  const int32_t per_row = tensors.class_logits.rows() == anchors ? 1 : job.shape_count;
  const int64_t rows = anchors / per_row;
  const int32_t classes = channels_each(check, "class_logits", tensors.class_logits, rows, per_row,
                                        1, max_head_classes);
  const int32_t code_size =
      channels_each(check, "residuals", tensors.residuals, rows, per_row, 7, 7 + max_extra_columns);
  if (tensors.direction_logits.cols() != 0)
    channels_each(check, "direction_logits", tensors.direction_logits, rows, per_row, 2, 2);
  job.residuals = tensors.residuals;
  job.direction_logits = tensors.direction_logits;

  Head& head = job.head;
  head.logits = tensors.class_logits;
  head.units_per_row = per_row;
  head.logits_per_unit = classes;
  head.extras = tensors.residuals;
  head.extras_first = 7;
  head.extras_step = code_size;
  select_from(check, config.selection, classes, code_size - 7, out, head);
  return job;
}

DecodeHeatmap decode_heatmap_head(const HeatmapHead& config, const HeatmapTensors& tensors,
                                  const DetectionViews& out) {
  const Arguments check("decode_heatmap_head");
  for (const int axis : {0, 1}) {
    check.require(config.feature_map_size[axis] >= 1, "feature_map_size", "at least 1",
                  config.feature_map_size[axis]);
    const float size = config.cell_size[axis];
    check.require(size > 0 && std::isfinite(size), "cell_size", "finite and above 0", size);
    check.finite("origin", config.origin[axis]);
  }
  const int64_t cells = int64_t{config.feature_map_size[0]} * config.feature_map_size[1];
  const int32_t classes =
      channels_each(check, "class_logits", tensors.class_logits, cells, 1, 1, max_head_classes);
  check.shape("offset", tensors.offset, cells, 2);
  check.shape("z", tensors.z, cells, 1);
  check.shape("log_sides", tensors.log_sides, cells, 3);
  check.shape("rotation", tensors.rotation, cells, 2);
  if (tensors.velocity.cols() != 0)
    channels_each(check, "velocity", tensors.velocity, cells, 1, 1, max_extra_columns);
  constexpr float far = geometry::infinity;
  const auto range = config.centre_range.value_or(std::array{-far, -far, -far, far, far, far});
  for (const int axis : {0, 1, 2}) {
    check.require(range[3 + axis] >= range[axis], "an upper end of centre_range",
                  "at least the lower one", range[3 + axis]);
  }

  DecodeHeatmap job{{},
                    tensors.offset,
                    tensors.z,
                    tensors.log_sides,
                    tensors.rotation,
                    config.feature_map_size[0],
                    {config.cell_size[0], config.cell_size[1]},
                    {config.origin[0], config.origin[1]},
                    config.rotation_order == RotationOrder::cos_sin ? 0 : 1,
                    config.legacy_axes,
                    {range[0], range[1], range[2]},
                    {range[3], range[4], range[5]}};
  Head& head = job.head;
  head.logits = tensors.class_logits;
  head.unit_is_class = !config.best_class_only;
  head.units_per_row = head.unit_is_class ? classes : 1;
  head.logits_per_unit = head.unit_is_class ? 1 : classes;
  head.extras = tensors.velocity;
  select_from(check, config.selection, classes, tensors.velocity.cols(), out, head);
  return job;
}

}  // namespace yawbox::jobs
