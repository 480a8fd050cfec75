#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/arguments.hpp"
#include "evaluation/classes.hpp"
#include "evaluation/records.hpp"
#include "yawbox/average_precision.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using std::int32_t;
using std::int64_t;

constexpr const char* function = "evaluate_range_bands";

std::vector<RangeBand> bands_between(const std::vector<double>& edges, const Arguments& check) {
  std::vector<RangeBand> bands;
  double from = 0;
  for (const double edge : edges) {
    check.element(edge > from && std::isfinite(edge), "edges", static_cast<int64_t>(bands.size()),
                  "finite, above 0 and above the edge before it", edge);
    bands.push_back({std::exchange(from, edge), edge, {}});
  }
  bands.push_back({from, std::numeric_limits<double>::infinity(), {}});
  return bands;
}

/// Each band of each class is scored as a class of its own.
template <class T>
std::vector<RangeBand> evaluate(BoxMatches<T>& record, View<const T> pred_boxes,
                                View<const T> target_boxes, const std::vector<double>& edges,
                                const AveragePrecisionOptions& options) {
  const Arguments check(function);
  evaluation::check_record_of(record, pred_boxes, target_boxes, function);
  std::vector<RangeBand> bands = bands_between(edges, check);
  const std::vector<ClassEvaluation> classes =
      evaluation::choose_classes<T>(record, options, check);
  const auto band_count = static_cast<int64_t>(bands.size());
  const int64_t split_count = static_cast<int64_t>(classes.size()) * band_count;
  check.count("the number of classes times that of bands", split_count);

  const auto split_label = [&](int64_t slot, View<const T> boxes, int32_t row) {
    if (slot < 0) return -1;
    const double range = std::hypot(double{boxes(row, 0)}, double{boxes(row, 1)});
    const auto band = std::upper_bound(edges.begin(), edges.end(), range) - edges.begin();
    return static_cast<int32_t>(slot * band_count + band);
  };
  const evaluation::ClassSlots slots(classes);
  for (std::size_t i = 0; i < record.gt_labels.size(); ++i) {
    record.gt_labels[i] =
        split_label(slots.slot_of(record.gt_labels[i]), target_boxes, record.gt_index[i]);
  }
  for (std::size_t i = 0; i < record.pred_labels.size(); ++i) {
    const int64_t slot = slots.slot_of(record.pred_labels[i]);
    if (slot >= 0 && record.pred_iou[i] > static_cast<T>(classes[slot].iou_threshold)) {
      record.pred_labels[i] = record.gt_labels[record.pred_gt[i]];
    } else {
      record.pred_labels[i] = split_label(slot, pred_boxes, record.pred_index[i]);
      record.pred_iou[i] = record.pred_gt[i] = -1;
    }
  }

  ClassThresholds thresholds;
  for (int32_t label = 0; label < split_count; ++label) {
    thresholds[label] = classes[label / band_count].iou_threshold;
  }
  AveragePrecisionOptions split_options;
  split_options.iou_threshold = std::move(thresholds);
  split_options.interpolation = options.interpolation;
  BoxEvaluation split = evaluate_matches(record, split_options);
  measure_hits(record, pred_boxes, target_boxes, split);
  for (ClassEvaluation& scored : split.classes) {
    RangeBand& band = bands[scored.label % band_count];
    scored.label = classes[scored.label / band_count].label;
    band.classes.push_back(std::move(scored));
  }
  return bands;
}

}  // namespace

bool seem_map_coordinates(View<const double> boxes, double last_edge) {
  Arguments("seem_map_coordinates").boxes("boxes", boxes);
  constexpr double sensor_reach = 300;  // metres; few LiDARs see further, and none most boxes there
  const double limit = std::max(sensor_reach, 2 * last_edge);
  int64_t far = 0;
  for (int64_t row = 0; row < boxes.rows(); ++row)
    far += std::hypot(boxes(row, 0), boxes(row, 1)) > limit;
  return 2 * far > boxes.rows();
}

std::vector<RangeBand> evaluate_range_bands(BoxMatches<float> record, View<const float> pred_boxes,
                                            View<const float> target_boxes,
                                            const std::vector<double>& edges,
                                            const AveragePrecisionOptions& options) {
  return evaluate(record, pred_boxes, target_boxes, edges, options);
}
std::vector<RangeBand> evaluate_range_bands(BoxMatches<double> record,
                                            View<const double> pred_boxes,
                                            View<const double> target_boxes,
                                            const std::vector<double>& edges,
                                            const AveragePrecisionOptions& options) {
  return evaluate(record, pred_boxes, target_boxes, edges, options);
}

}  // namespace yawbox
