#include "support/networks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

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

/// A row of the decoded boxes under one label.
struct Entry {
  float score;
  int32_t row;
  int32_t label;

  bool operator<(const Entry& other) const {
    return std::tie(other.score, row, label) < std::tie(score, other.row, other.label);
  }
};

/// By the best of its logits. The score is NaN if they are not sound.
Entry best_class(const float* logits, int64_t count, int64_t row, int32_t first_label) {
  const float* best = std::max_element(logits, logits + count);
  const bool is_sound = std::isfinite(*best) &&
                        std::none_of(logits, logits + count, [](float x) { return std::isnan(x); });
  return {is_sound ? geometry::sigmoid(*best) : NAN, static_cast<int32_t>(row),
          static_cast<int32_t>(first_label + (best - logits))};
}

bool is_valid_row(const Table<float>& boxes, int64_t row) {
  return geometry::is_valid(geometry::box_at(boxes.view(), row));
}

void keep_best(std::vector<Entry>& entries, int64_t cap) {
  const auto end = entries.begin() + std::min(cap, static_cast<int64_t>(entries.size()));
  std::nth_element(entries.begin(), end, entries.end());
  entries.erase(end, entries.end());
  std::sort(entries.begin(), entries.end());
}

/// NMS, and the caps that follow `pre_max`. A source is a row divided by `rows_per_source`.
Found suppress(const Selection& selection, const Table<float>& boxes,
               const std::vector<Entry>& entries, int64_t rows_per_source = 1) {
  std::map<int32_t, std::vector<Entry>> groups;
  for (const Entry& entry : entries)
    groups[selection.nms_per_class ? entry.label : 0].push_back(entry);
  std::vector<Entry> kept;
  Workspace workspace;
  for (auto& [label, group] : groups) {
    keep_best(group, for_class(selection.class_pre_max, label, no_cap));
    Table<float> own(static_cast<int64_t>(group.size()), 7);
    for (int64_t i = 0; i < own.rows; ++i) std::copy_n(boxes[group[i].row], 7, own[i]);
    NmsOptions options;
    options.mode = selection.nms_mode;
    options.max_keep = for_class(selection.class_post_max, label, selection.post_max);
    std::vector<int32_t> keep(own.rows);
    keep.resize(nms3d(own, std::vector<float>(own.rows),
                      for_class(selection.class_nms_thresholds, label, selection.nms_threshold),
                      options, keep, workspace));
    for (const int32_t place : keep) kept.push_back(group[place]);
  }
  keep_best(kept, selection.post_max);

  Found found(static_cast<int64_t>(kept.size()), boxes.cols);
  for (int64_t i = 0; i < found.boxes.rows; ++i) {
    std::copy_n(boxes[kept[i].row], boxes.cols, found.boxes[i]);
    found.scores[i] = kept[i].score;
    found.labels[i] = kept[i].label;
    found.sources[i] = static_cast<int32_t>(kept[i].row / rows_per_source);
  }
  return found;
}

float length_of(const float* pair) {
  return std::sqrt(std::fma(pair[0], pair[0], pair[1] * pair[1]));
}

bool is_in_range(const HeatmapHead& head, const float* box) {
  for (int axis = 0; axis < 3 && head.centre_range; ++axis) {
    if (box[axis] < (*head.centre_range)[axis] || box[axis] > (*head.centre_range)[3 + axis])
      return false;
  }
  return true;
}

/// Whether a decoded cell passes the tests before `pre_max` that only a heatmap head has.
bool passes_filters(const HeatmapHead& head, const Entry& entry, const float* box,
                    const float* cos_sin) {
  if (!head.range_after_pre_max && !is_in_range(head, box)) return false;
  if (length_of(cos_sin) < for_class(head.min_rotation_norms, entry.label)) return false;
  for (const DistanceBand& band : head.distance_bands) {
    if (length_of(box) < band.max_distance)
      return entry.score >= for_class(band.score_thresholds, entry.label);
  }
  return head.distance_bands.empty();
}

}  // namespace

void Found::keep_first(int64_t count) {
  boxes.rows = count;
  boxes.values.resize(count * boxes.cols);
  scores.resize(count);
  labels.resize(count);
  sources.resize(count);
}

void Found::append(const Found& more, int32_t first_label) {
  boxes.rows += more.boxes.rows;
  boxes.values.insert(boxes.values.end(), more.boxes.values.begin(), more.boxes.values.end());
  scores.insert(scores.end(), more.scores.begin(), more.scores.end());
  for (const int32_t label : more.labels) labels.push_back(first_label + label);
  sources.insert(sources.end(), more.sources.begin(), more.sources.end());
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
          normal_table(cells, per_cell * ((head.angle_by_sincos ? 8 : 7) + extra_columns), 0, 0.1,
                       3 * seed + 1),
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
          normal_table(cells, extra_columns, 0, 5, 6 * seed + 5),
          normal_table(cells, head.iou_rectifiers.empty() ? 0 : 1, 0, 0.7, ~seed)};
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

std::vector<HeatmapOutputs> street_outputs(const HeatmapModel& model, int objects,
                                           std::uint64_t seed) {
  std::vector<HeatmapOutputs> all;
  for (const HeatmapHead& head : model) {
    all.push_back(random_outputs(head, static_cast<int64_t>(head.class_names.size()), -9,
                                 seed + all.size(), head.extra_columns.value_or(0)));
  }
  Random random(~seed);
  for (int object = 0; object < objects; ++object) {
    HeatmapOutputs& o = all[object % all.size()];
    const auto [columns, rows] = model[object % all.size()].feature_map_size;
    const int peak = (1 + random.below(rows - 2)) * columns + 1 + random.below(columns - 2);
    const int label = random.below(static_cast<int>(o.class_logits.cols));
    for (const int y : {-1, 0, 1}) {
      for (const int x : {-1, 0, 1}) {
        const int cell = peak + y * columns + x;
        o.class_logits[cell][label] = static_cast<float>(random.uniform(-2, 3));
        o.offset[cell][0] -= static_cast<float>(x);
        o.offset[cell][1] -= static_cast<float>(y);
      }
    }
  }
  return all;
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
  const int64_t cells = cells_of(head.grid.feature_map_size);
  Table<float> all(cells * classes * rotations, 7);
  for (int64_t label = 0; label < classes; ++label) {
    const Table<float> own = class_anchors(head, label);
    for (int64_t i = 0; i < own.rows; ++i) {
      const int64_t cell = i / rotations;
      const int64_t type = label * rotations + i % rotations;
      const bool is_type_major = head.anchor_order == AnchorOrder::type_major;
      std::copy_n(own[i], 7,
                  all[is_type_major ? type * cells + cell : cell * classes * rotations + type]);
    }
  }
  return all;
}

Found plain_anchor_head(const AnchorHead& head, const Table<float>& anchors,
                        const AnchorOutputs& outputs) {
  const int64_t classes = outputs.class_logits.view().size() / anchors.rows;
  const View<const float> residuals(outputs.residuals[0], anchors.rows,
                                    outputs.residuals.view().size() / anchors.rows);
  const int own_count = head.angle_by_sincos ? 8 : 7;
  Table<float> boxes(anchors.rows, 7 + residuals.cols() - own_count);
  Workspace workspace;
  decode_box_residuals(residuals.middle_cols(0, own_count), anchors, head.angle_by_sincos,
                       View<float>(boxes).middle_cols(0, 7), workspace);
  const std::vector<float>& thresholds = head.selection.score_thresholds;
  const float least = *std::min_element(thresholds.begin(), thresholds.end());
  std::vector<Entry> entries;
  for (int64_t i = 0; i < anchors.rows; ++i) {
    const float* own = outputs.residuals[0] + i * residuals.cols();
    std::copy(own + own_count, own + residuals.cols(), boxes[i] + 7);
    if (outputs.direction_logits.cols != 0) {
      const float* direction = outputs.direction_logits[0] + 2 * i;
      boxes[i][6] =
          geometry::directed_yaw(boxes[i][6], head.direction_offset, direction[0], direction[1]);
    }
    const Entry best = best_class(outputs.class_logits[0] + i * classes, classes, i, 0);
    if (best.score >= (head.every_class ? least : for_class(thresholds, best.label)) &&
        all_finite(own, own_count) && is_valid_row(boxes, i))
      entries.push_back(best);
  }
  keep_best(entries, head.selection.pre_max);
  if (!head.every_class) return suppress(head.selection, boxes, entries);

  std::vector<Entry> pairs;
  for (const Entry& best : entries) {
    for (int32_t label = 0; label < classes; ++label) {
      const Entry pair =
          best_class(outputs.class_logits[0] + best.row * classes + label, 1, best.row, label);
      if (pair.score >= for_class(thresholds, label)) pairs.push_back(pair);
    }
  }
  return suppress(head.selection, boxes, pairs);
}

Found plain_heatmap_head(const HeatmapHead& head, const HeatmapOutputs& o) {
  const int64_t per_cell = head.best_class_only ? 1 : o.class_logits.cols;
  Table<float> boxes(o.z.rows * per_cell, 7 + o.velocity.cols);
  std::vector<Entry> entries;
  for (int64_t i = 0; i < boxes.rows; ++i) {
    const auto cell = static_cast<int32_t>(i / per_cell);
    const int32_t place[] = {cell % head.feature_map_size[0], cell / head.feature_map_size[0]};
    float* box = boxes[i];
    for (const int axis : {0, 1})
      box[axis] = std::fma(static_cast<float>(place[axis]) + o.offset[cell][axis],
                           head.cell_size[axis], head.origin[axis]);
    box[2] = o.z[cell][0];
    for (const int axis : {0, 1, 2}) box[3 + axis] = geometry::exp(o.log_sides[cell][axis]);
    const int sin = head.rotation_order == RotationOrder::sin_cos ? 0 : 1;
    const float cos_sin[] = {o.rotation[cell][1 - sin], o.rotation[cell][sin]};
    box[6] = geometry::atan2(cos_sin[1], cos_sin[0]);
    if (head.legacy_axes) {
      std::swap(box[3], box[4]);
      box[6] = -box[6] - static_cast<float>(pi / 2);
    }
    std::copy_n(o.velocity[cell], o.velocity.cols, box + 7);

    const auto first_label = static_cast<int32_t>(i % per_cell);
    const Entry best = best_class(o.class_logits[cell] + first_label,
                                  o.class_logits.cols / per_cell, i, first_label);
    if (best.score >= for_class(head.selection.score_thresholds, best.label) &&
        all_finite(o.log_sides[cell], 3) && all_finite(cos_sin, 2) &&
        all_finite(o.iou[cell], o.iou.cols) && is_valid_row(boxes, i) &&
        passes_filters(head, best, box, cos_sin))
      entries.push_back(best);
  }
  keep_best(entries, head.selection.pre_max);
  const auto is_outside = [&](const Entry& entry) { return !is_in_range(head, boxes[entry.row]); };
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_outside), entries.end());
  for (Entry& entry : entries) {
    if (o.iou.cols == 0) break;
    entry.score = geometry::rectified_score(entry.score, o.iou[entry.row / per_cell][0],
                                            for_class(head.iou_rectifiers, entry.label));
  }
  return suppress(head.selection, boxes, entries, per_cell);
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
