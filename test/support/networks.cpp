#include "support/networks.hpp"

#include <algorithm>
#include <cmath>

#include "support/workloads.hpp"
#include "yawbox/codecs.hpp"
#include "yawbox/geometry.hpp"
#include "yawbox/nms.hpp"

namespace yawbox::test {
namespace {

using std::int32_t;
using std::int64_t;

bool all_finite(const float* values, int64_t count) {
  return std::all_of(values, values + count, [](float value) { return std::isfinite(value); });
}

int64_t cells_of(const std::array<int32_t, 2>& size) { return int64_t{size[0]} * size[1]; }

/// Scores prediction `i` by the best of its logits. NMS drops the score NaN.
void score(const Selection& selection, const float* logits, int64_t count, int32_t first_label,
           bool is_sound, Found& all, int64_t i) {
  const float* best = std::max_element(logits, logits + count);
  const auto label = static_cast<int32_t>(first_label + (best - logits));
  const float value = geometry::sigmoid(*best);
  const bool passes =
      is_sound && std::isfinite(*best) &&
      std::none_of(logits, logits + count, [](float x) { return std::isnan(x); }) &&
      value >= selection.score_thresholds[selection.score_thresholds.size() == 1 ? 0 : label];
  all.labels[i] = label;
  all.scores[i] = passes ? value : NAN;
}

Found suppress(const Selection& selection, const Found& all) {
  NmsOptions options;
  options.mode = selection.nms_mode;
  options.pre_max_keep = selection.pre_max;
  options.max_keep = selection.post_max;
  if (selection.nms_per_class) options.labels = all.labels;
  std::vector<int32_t> keep(all.boxes.rows);
  Workspace workspace;
  Found kept(nms3d(all.boxes, all.scores, selection.nms_threshold, options, keep, workspace),
             all.boxes.cols);
  for (int64_t row = 0; row < kept.boxes.rows; ++row) {
    std::copy_n(all.boxes[keep[row]], all.boxes.cols, kept.boxes[row]);
    kept.scores[row] = all.scores[keep[row]];
    kept.labels[row] = all.labels[keep[row]];
    kept.sources[row] = all.sources[keep[row]];
  }
  return kept;
}

}  // namespace

void Found::keep_first(int64_t count) {
  boxes.rows = count;
  boxes.values.resize(count * boxes.cols);
  scores.resize(count);
  labels.resize(count);
  sources.resize(count);
}

bool Found::operator==(const Found& other) const {
  return same_bits(boxes.values, other.boxes.values) && scores == other.scores &&
         labels == other.labels && sources == other.sources;
}

Table<float> normal_table(int64_t rows, int64_t cols, double mean, double sigma,
                          std::uint64_t seed) {
  Random random(seed);
  Table<float> table(rows, cols);
  for (float& value : table.values) value = static_cast<float>(mean + random.normal(sigma));
  return table;
}

AnchorOutputs random_outputs(const AnchorHead& head, double mean_logit, std::uint64_t seed,
                             int64_t extra_columns) {
  const int64_t cells = cells_of(head.grid.feature_map_size);
  const auto classes = static_cast<int64_t>(head.classes.size());
  const int64_t per_cell = classes * static_cast<int64_t>(head.rotations.size());
  return {normal_table(cells, per_cell * classes, mean_logit, 1, 3 * seed),
          normal_table(cells, per_cell * (7 + extra_columns), 0, 0.1, 3 * seed + 1),
          normal_table(cells, per_cell * 2, 0, 1, 3 * seed + 2)};
}

HeatmapOutputs random_outputs(const HeatmapHead& head, int64_t classes, double mean_logit,
                              std::uint64_t seed, int64_t extra_columns) {
  const int64_t cells = cells_of(head.feature_map_size);
  return {normal_table(cells, classes, mean_logit, 1, 6 * seed),
          normal_table(cells, 2, 0.5, 0.3, 6 * seed + 1),
          normal_table(cells, 1, -1, 0.5, 6 * seed + 2),
          normal_table(cells, 3, 0.3, 0.4, 6 * seed + 3),
          normal_table(cells, 2, 0, 1, 6 * seed + 4),
          normal_table(cells, extra_columns, 0, 5, 6 * seed + 5)};
}

AnchorOutputs street_outputs(const AnchorHead& head, int objects, int above, std::uint64_t seed) {
  AnchorOutputs outputs = random_outputs(head, -9, seed);
  const auto [columns, rows] = head.grid.feature_map_size;
  const auto classes = static_cast<int>(head.classes.size());
  const auto rotations = static_cast<int>(head.rotations.size());
  Random random(~seed);
  for (int object = 0, placed = 0; object < objects; ++object) {
    const int column = 4 + random.below(columns - 8);
    const int row = 4 + random.below(rows - 8);
    const int label = random.below(classes);
    while (placed < above * (object + 1) / objects) {
      const int near_row = row - 4 + random.below(9);
      float* logits = outputs.class_logits[near_row * columns + column - 4 + random.below(9)];
      float& logit = logits[(label * rotations + random.below(rotations)) * classes + label];
      placed += logit < -2 ? 1 : 0;
      logit = static_cast<float>(random.uniform(-2, 3));
    }
  }
  return outputs;
}

Table<float> class_anchors(const AnchorHead& head, std::size_t label) {
  const AnchorShapes shapes{
      {head.classes[label].size}, head.rotations, {head.classes[label].bottom_height}};
  Table<float> anchors(anchor_count(head.grid, shapes), 7);
  Workspace workspace;
  generate_anchors(head.grid, shapes, anchors, workspace);
  return anchors;
}

Table<float> head_anchors(const AnchorHead& head) {
  const auto classes = static_cast<int64_t>(head.classes.size());
  const auto rotations = static_cast<int64_t>(head.rotations.size());
  Table<float> all(cells_of(head.grid.feature_map_size) * classes * rotations, 7);
  for (int64_t label = 0; label < classes; ++label) {
    const Table<float> own = class_anchors(head, label);
    for (int64_t i = 0; i < own.rows; ++i)
      std::copy_n(own[i], 7, all[(i / rotations * classes + label) * rotations + i % rotations]);
  }
  return all;
}

Found plain_anchor_head(const AnchorHead& head, const Table<float>& anchors,
                        const AnchorOutputs& outputs) {
  const int64_t classes = outputs.class_logits.view().size() / anchors.rows;
  const View<const float> residuals(outputs.residuals[0], anchors.rows,
                                    outputs.residuals.view().size() / anchors.rows);
  Found all(anchors.rows, residuals.cols());
  Workspace workspace;
  decode_box_residuals(residuals.middle_cols(0, 7), anchors, false,
                       all.views().boxes.middle_cols(0, 7), workspace);
  for (int64_t i = 0; i < anchors.rows; ++i) {
    const float* own = outputs.residuals[0] + i * residuals.cols();
    std::copy(own + 7, own + residuals.cols(), all.boxes[i] + 7);
    if (outputs.direction_logits.cols != 0) {
      const float* direction = outputs.direction_logits[0] + 2 * i;
      all.boxes[i][6] = geometry::directed_yaw(all.boxes[i][6], head.direction_offset, direction[0],
                                               direction[1]);
    }
    all.sources[i] = static_cast<int32_t>(i);
    score(head.selection, outputs.class_logits[0] + i * classes, classes, 0, all_finite(own, 7),
          all, i);
  }
  return suppress(head.selection, all);
}

Found plain_heatmap_head(const HeatmapHead& head, const HeatmapOutputs& o) {
  const int64_t per_cell = head.best_class_only ? 1 : o.class_logits.cols;
  Found all(o.z.rows * per_cell, 7 + o.velocity.cols);
  for (int64_t i = 0; i < all.boxes.rows; ++i) {
    const auto cell = static_cast<int32_t>(i / per_cell);
    const int32_t place[] = {cell % head.feature_map_size[0], cell / head.feature_map_size[0]};
    float* box = all.boxes[i];
    for (const int axis : {0, 1})
      box[axis] = std::fma(static_cast<float>(place[axis]) + o.offset[cell][axis],
                           head.cell_size[axis], head.origin[axis]);
    box[2] = o.z[cell][0];
    for (const int axis : {0, 1, 2}) box[3 + axis] = geometry::exp(o.log_sides[cell][axis]);
    const int sin = head.rotation_order == RotationOrder::sin_cos ? 0 : 1;
    box[6] = geometry::atan2(o.rotation[cell][sin], o.rotation[cell][1 - sin]);
    if (head.legacy_axes) {
      std::swap(box[3], box[4]);
      box[6] = -box[6] - static_cast<float>(pi / 2);
    }
    std::copy_n(o.velocity[cell], o.velocity.cols, box + 7);

    bool is_sound = all_finite(o.log_sides[cell], 3) && all_finite(o.rotation[cell], 2);
    for (int axis = 0; axis < 3 && head.centre_range; ++axis) {
      is_sound = is_sound && box[axis] >= (*head.centre_range)[axis] &&
                 box[axis] <= (*head.centre_range)[3 + axis];
    }
    all.sources[i] = cell;
    const auto first_label = static_cast<int32_t>(i % per_cell);
    score(head.selection, o.class_logits[cell] + first_label, o.class_logits.cols / per_cell,
          first_label, is_sound, all, i);
  }
  return suppress(head.selection, all);
}

Table<Half> round_to_half(Table<float>& table) {
  Table<Half> halves(table.rows, table.cols);
  for (std::size_t i = 0; i < table.values.size(); ++i) {
    float& value = table.values[i];
    const auto bits = geometry::bit_cast<std::uint32_t>(std::abs(value) * 0x1p-112F);  // rebiased
    const std::uint32_t magnitude = std::isnan(value) ? 0x7e00 : std::min(bits >> 13, 0x7c00U);
    halves.values[i] = {static_cast<std::uint16_t>(magnitude | (std::signbit(value) ? 0x8000 : 0))};
    value = to_float(halves.values[i]);
  }
  return halves;
}

}  // namespace yawbox::test
