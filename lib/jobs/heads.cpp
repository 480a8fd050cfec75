#include "jobs/heads.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>

#include "core/arguments.hpp"
#include "jobs/anchors.hpp"
#include "jobs/nms.hpp"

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

int32_t class_count(const Arguments& check, const std::vector<std::string>& names,
                    const Tensor& logits, int64_t rows, int64_t units) {
  if (names.empty())
    return channels_each(check, "class_logits", logits, rows, units, 1, max_head_classes);
  const auto named = static_cast<int64_t>(names.size());
  return channels_each(check, "class_logits", logits, rows, units, named, named);
}

constexpr int64_t max_extra_columns = 1000;

/// The channels of each unit beyond its `own`: as many as were `stated`, if any were.
int32_t extra_columns(const Arguments& check, const char* name, const Tensor& tensor, int64_t rows,
                      int64_t units, int32_t own, std::optional<int32_t> stated) {
  const int32_t least = stated.value_or(0);
  check.require(least >= 0 && least <= max_extra_columns, "extra_columns", "from 0 to 1000", least);
  if (own + least == 0 && tensor.cols() == 0) return 0;
  return channels_each(check, name, tensor, rows, units, own + least,
                       own + stated.value_or(max_extra_columns)) -
         own;
}

/// Spreads one value over all classes, or takes one for each. `accept` checks and converts them.
template <class T, class Out, class Accept>
void spread(const Arguments& check, const char* name, const std::vector<T>& values, int32_t classes,
            Out* out, const Accept& accept) {
  const auto given = static_cast<int32_t>(values.size());
  if (given != 1 && given != classes) {
    check.fail(name + (" must have 1 value or " + std::to_string(classes)) + ", but has " +
               std::to_string(given));
  }
  for (int32_t label = 0; label < classes; ++label)
    out[label] = accept(values[given == 1 ? 0 : label]);
}

void spread_shares(const Arguments& check, const char* name, const char* one,
                   const std::vector<float>& values, int32_t classes, float* out) {
  spread(check, name, values, classes, out, [&](float value) {
    check.share(one, value);
    return value;
  });
}

// The next two take an empty list to mean `otherwise` for all, and tell whether it had any value.

bool spread_sizes(const Arguments& check, const char* name, const std::vector<float>& values,
                  int32_t classes, float otherwise, PerClass<float>& out) {
  std::fill_n(out.of, classes, otherwise);
  if (values.empty()) return false;
  spread(check, name, values, classes, out.of, [&](float value) {
    check.not_negative(name, value);
    return value;
  });
  return true;
}

bool spread_caps(const Arguments& check, const char* name, const std::vector<int64_t>& values,
                 int32_t classes, int64_t otherwise, PerClass<int32_t>& out) {
  std::fill_n(out.of, classes, static_cast<int32_t>(otherwise));
  if (values.empty()) return false;
  spread(check, name, values, classes, out.of,
         [&](int64_t value) { return static_cast<int32_t>(check.cap(name, value, otherwise)); });
  return true;
}

Thinning thinning_of(const Arguments& check, const Selection& selection, int64_t units,
                     int32_t classes, bool every_class) {
  check.require(classes <= max_head_classes, "the number of classes", "at most 128", classes);
  check.count("the number of predictions", units);
  check_nms_threshold(check, "nms_threshold", selection.nms_threshold, selection.nms_mode);
  for (const float threshold : selection.class_nms_thresholds)
    check_nms_threshold(check, "class_nms_thresholds", threshold, selection.nms_mode);
  Thinning t{};
  t.units = units;
  t.pre_max = check.cap("pre_max", selection.pre_max, units);
  t.entries = t.pre_max * (every_class ? classes : 1);
  check.count("pre_max x classes", t.entries);
  t.nms_mode = selection.nms_mode;
  t.nms_per_class = selection.nms_per_class;
  t.has_class_thresholds =
      spread_sizes(check, "class_nms_thresholds", selection.class_nms_thresholds, classes,
                   selection.nms_threshold, t.nms_thresholds);
  t.has_class_pre_max = spread_caps(check, "class_pre_max", selection.class_pre_max, classes,
                                    t.pre_max, t.class_pre_max);
  t.has_class_post_max = spread_caps(check, "class_post_max", selection.class_post_max, classes,
                                     t.pre_max, t.class_post_max);
  for (const auto& [name, is_set] : {std::pair{"every_class", every_class},
                                     {"class_nms_thresholds", t.has_class_thresholds},
                                     {"class_pre_max", t.has_class_pre_max},
                                     {"class_post_max", t.has_class_post_max}}) {
    if (is_set && !t.nms_per_class) check.fail(name + std::string(" needs nms_per_class"));
  }
  const auto sum = [&](const PerClass<int32_t>& caps) {
    return std::accumulate(caps.of, caps.of + classes, int64_t{0});
  };
  t.nms_max = std::min(t.entries, sum(t.class_pre_max));
  t.post_max =
      check.cap("post_max", selection.post_max, std::min(t.nms_max, sum(t.class_post_max)));
  return t;
}

/// Fills in the thresholds and the outputs, once the tensors' part is set.
void finish(const Arguments& check, const Selection& selection, const Thinning& thinning,
            int64_t extras, const DetectionViews& out, Taken taken, Head& head) {
  float* thresholds = head.thresholds.of;
  spread_shares(check, "score_thresholds", "a score threshold", selection.score_thresholds,
                head.classes, thresholds);
  head.least_threshold = *std::min_element(thresholds, thresholds + head.classes);
  head.first_label = taken.labels;

  const int64_t rows = taken.rows + thinning.post_max;
  check.shape("out.boxes", out.boxes, std::max(out.boxes.rows(), rows), 7 + extras);
  head.out = {out.boxes, check.room("out.scores", out.scores, rows),
              check.room("out.labels", out.labels, rows),
              check.room("out.sources", out.sources, rows)};
}

int32_t anchors_per_cell(const Arguments& check, const AnchorHead& config) {
  const std::size_t count = config.classes.size() * config.rotations.size();
  check.require(count >= 1 && count <= max_anchors_per_cell, "classes x rotations", "from 1 to 64",
                static_cast<double>(count));
  return static_cast<int32_t>(count);
}

int64_t anchor_count(const Arguments& check, const AnchorHead& config) {
  const geometry::GridAxis x = grid_axis(check, config.grid, 0);
  const geometry::GridAxis y = grid_axis(check, config.grid, 1);
  return total_anchors(check, x, y, anchors_per_cell(check, config));
}

int64_t cell_count(const Arguments& check, const HeatmapHead& config) {
  for (const int32_t size : config.feature_map_size)
    check.require(size >= 1, "feature_map_size", "at least 1", size);
  const int64_t cells = int64_t{config.feature_map_size[0]} * config.feature_map_size[1];
  check.count("the number of cells", cells);
  return cells;
}

/// Also raises each class's threshold to the least of its bands', which the scan can use.
void set_bands(const Arguments& check, const std::vector<DistanceBand>& bands, DecodeHeatmap& job) {
  if (bands.empty()) return;
  Head& head = job.head;
  const auto count = static_cast<double>(bands.size());
  check.require(count <= max_distance_bands, "the number of distance_bands", "at most 8", count);
  check.require(count * head.classes <= max_band_thresholds, "distance_bands x classes",
                "at most 256", count * head.classes);
  float start = 0;
  for (const DistanceBand& band : bands) {
    check.require(band.max_distance > start, "a band's max_distance",
                  "above 0 and the one before it", band.max_distance);
    start = job.band_ends[job.band_count] = band.max_distance;
    spread_shares(check, "a band's score_thresholds", "a score threshold", band.score_thresholds,
                  head.classes, job.band_thresholds + int64_t{job.band_count++} * head.classes);
  }
  float* thresholds = head.thresholds.of;
  for (int32_t label = 0; label < head.classes; ++label) {
    float least = 1;
    for (int32_t band = 0; band < job.band_count; ++band)
      least = std::min(least, job.band_thresholds[band * head.classes + label]);
    thresholds[label] = std::max(thresholds[label], least);
  }
  head.least_threshold = *std::min_element(thresholds, thresholds + head.classes);
}

}  // namespace

CandidateViews views_of(const Candidate* candidates, int64_t count) {
  const auto* bytes = reinterpret_cast<const char*>(candidates);
  constexpr int64_t stride = sizeof(Candidate);
  return {{bytes + offsetof(Candidate, box), count, 7, stride, sizeof(float)},
          {bytes + offsetof(Candidate, score), count, 1, stride, 0},
          {bytes + offsetof(Candidate, label), count, 1, stride, 0}};
}

Thinning thinning_of(const Arguments& check, const AnchorHead& config, int32_t classes) {
  return thinning_of(check, config.selection, anchor_count(check, config), classes,
                     config.every_class);
}

Thinning thinning_of(const Arguments& check, const HeatmapHead& config, int32_t classes) {
  const int64_t units = cell_count(check, config) * (config.best_class_only ? 1 : classes);
  return thinning_of(check, config.selection, units, classes, false);
}

HeadJob<DecodeAnchors> decode_head(const Arguments& check, const AnchorHead& config,
                                   const AnchorTensors& tensors, const DetectionViews& out,
                                   Taken taken) {
  const int64_t anchors = anchor_count(check, config);
  DecodeAnchors job{};
  job.x = grid_axis(check, config.grid, 0);
  job.y = grid_axis(check, config.grid, 1);
  int32_t types = 0;
  for (const AnchorClass& kind : config.classes) {
    for (const double rotation : config.rotations)
      job.shapes[types++] = anchor_shape<float>(check, kind.size, kind.bottom_height, rotation);
  }
  check.finite("direction_offset", config.direction_offset);
  job.direction_offset = config.direction_offset;

  const int32_t cells = job.x.count * job.y.count;
  const bool has_anchor_rows = tensors.class_logits.rows() == anchors;
  if (has_anchor_rows && types > 1 && cells > 1 && !config.anchor_order)
    check.fail("the tensors have a row for each anchor, so anchor_order must be set");
  job.is_type_major = has_anchor_rows && config.anchor_order == AnchorOrder::type_major;
  job.minor_count = job.is_type_major ? cells : types;
  const int32_t per_row = has_anchor_rows ? 1 : types;
  const int64_t rows = has_anchor_rows ? anchors : cells;

  Head& head = job.head;
  head.classes = class_count(check, config.class_names, tensors.class_logits, rows, per_row);
  const int32_t own = config.angle_by_sincos ? 8 : 7;
  const int32_t extras = extra_columns(check, "residuals", tensors.residuals, rows, per_row, own,
                                       config.extra_columns);
  // These are the widths of a box with a cosine and a sine, without and with a velocity.
  if (!config.extra_columns && !config.angle_by_sincos && (extras == 1 || extras == 3)) {
    check.fail("an anchor has " + std::to_string(own + extras) +
               " residuals: set angle_by_sincos if two are a cosine and a sine, or extra_columns");
  }
  if (tensors.direction_logits.cols() != 0)
    channels_each(check, "direction_logits", tensors.direction_logits, rows, per_row, 2, 2);
  job.residuals = tensors.residuals;
  job.direction_logits = tensors.direction_logits;
  job.angle_by_sincos = config.angle_by_sincos;

  head.logits = tensors.class_logits;
  head.sigmoid_applied = config.sigmoid_applied;
  head.units_per_row = per_row;
  head.logits_per_unit = head.classes;
  head.every_class = config.every_class;
  head.extras = tensors.residuals;
  head.extras_first = own;
  head.extras_step = own + extras;
  const Thinning thinning = thinning_of(check, config, head.classes);
  finish(check, config.selection, thinning, extras, out, taken, head);
  return {job, thinning};
}

HeadJob<DecodeHeatmap> decode_head(const Arguments& check, const HeatmapHead& config,
                                   const HeatmapTensors& tensors, const DetectionViews& out,
                                   Taken taken) {
  const int64_t cells = cell_count(check, config);
  constexpr float far = geometry::infinity;
  const auto range = config.centre_range.value_or(std::array{-far, -far, -far, far, far, far});
  for (const int axis : {0, 1}) {
    const float size = config.cell_size[axis];
    check.require(size > 0 && std::isfinite(size), "cell_size", "finite and above 0", size);
    check.finite("origin", config.origin[axis]);
  }
  for (const int axis : {0, 1, 2}) {
    check.require(range[3 + axis] >= range[axis], "an upper end of centre_range",
                  "at least the lower one", range[3 + axis]);
  }
  DecodeHeatmap job{};
  job.columns = config.feature_map_size[0];
  job.cell_size = {config.cell_size[0], config.cell_size[1]};
  job.origin = {config.origin[0], config.origin[1]};
  job.cos_channel = config.rotation_order == RotationOrder::cos_sin ? 0 : 1;
  job.legacy_axes = config.legacy_axes;
  job.exp_applied = config.exp_applied;
  job.lowest = {range[0], range[1], range[2]};
  job.highest = {range[3], range[4], range[5]};
  job.range_after_pre_max = config.range_after_pre_max;

  Head& head = job.head;
  head.classes = class_count(check, config.class_names, tensors.class_logits, cells, 1);
  check.shape("offset", tensors.offset, cells, 2);
  check.shape("z", tensors.z, cells, 1);
  check.shape("log_sides", tensors.log_sides, cells, 3);
  check.shape("rotation", tensors.rotation, cells, 2);
  const int32_t extras =
      extra_columns(check, "velocity", tensors.velocity, cells, 1, 0, config.extra_columns);
  job.offset = tensors.offset;
  job.z = tensors.z;
  job.log_sides = tensors.log_sides;
  job.rotation = tensors.rotation;
  head.logits = tensors.class_logits;
  head.sigmoid_applied = config.sigmoid_applied;
  head.unit_is_class = !config.best_class_only;
  head.units_per_row = head.unit_is_class ? head.classes : 1;
  head.logits_per_unit = head.unit_is_class ? 1 : head.classes;
  head.extras = tensors.velocity;
  const Thinning thinning = thinning_of(check, config, head.classes);
  finish(check, config.selection, thinning, extras, out, taken, head);

  check.together("iou_rectifiers", !config.iou_rectifiers.empty(), "the tensor iou",
                 tensors.iou.cols() != 0);
  if (tensors.iou.cols() != 0) {
    check.shape("iou", tensors.iou, cells, 1);
    head.iou = tensors.iou;
    spread_shares(check, "iou_rectifiers", "an IoU rectifier", config.iou_rectifiers, head.classes,
                  head.rectifiers.of);
  }
  job.has_min_rotation_norms = spread_sizes(check, "min_rotation_norms", config.min_rotation_norms,
                                            head.classes, 0, job.min_rotation_norms);
  set_bands(check, config.distance_bands, job);
  return {job, thinning};
}

std::array<char, 64> name_of_head(const char* function, std::size_t index) {
  constexpr std::size_t longest_part = 28;  // leaves room for any index
  std::array<char, 64> name{};
  char* end = name.data();
  for (const std::string_view part : {function, ", head "}) end += part.copy(end, longest_part);
  std::to_chars(end, &name.back(), index);
  return name;
}

}  // namespace yawbox::jobs
