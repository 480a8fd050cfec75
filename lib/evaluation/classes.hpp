#pragma once

// Which classes the options of average precision choose to score.

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/arguments.hpp"
#include "yawbox/average_precision.hpp"

namespace yawbox::evaluation {

template <class T>
std::int64_t count_classes(MatchRecords<T> matches, const AveragePrecisionOptions& options,
                           const detail::Arguments& check) {
  if (options.num_classes) check.count("num_classes", *options.num_classes);
  if (options.class_names) {
    const auto named = static_cast<std::int64_t>(options.class_names->size());
    if (options.num_classes.value_or(named) == named) return named;
    check.fail("num_classes is " + std::to_string(*options.num_classes) + ", but there are " +
               std::to_string(named) + " class_names");
  }
  if (options.num_classes) return *options.num_classes;

  std::int32_t greatest = -1;
  for (const BoxMatches<T>& record : matches) {
    for (const std::int32_t label : record.pred_labels) greatest = std::max(greatest, label);
    for (const std::int32_t label : record.gt_labels) greatest = std::max(greatest, label);
  }
  if (const auto* table = std::get_if<ClassThresholds>(&options.iou_threshold)) {
    if (!table->empty()) greatest = std::max(greatest, table->rbegin()->first);
  }
  return std::int64_t{greatest} + 1;
}

/// The scored classes, with their labels, thresholds and `gt_count`.
template <class T>
std::vector<ClassEvaluation> choose_classes(MatchRecords<T> matches,
                                            const AveragePrecisionOptions& options,
                                            const detail::Arguments& check) {
  const std::int64_t class_count = count_classes(matches, options, check);
  std::map<std::int32_t, std::int64_t> gt_counts;
  for (const BoxMatches<T>& record : matches) {
    for (const std::int32_t label : record.gt_labels) ++gt_counts[label];
  }
  const auto is_class = [=](std::int32_t label) { return label >= 0 && label < class_count; };
  const auto is_iou = [](double threshold) { return threshold >= 0 && threshold <= 1; };
  std::vector<ClassEvaluation> classes;
  const auto add = [&](std::int32_t label, double threshold) {
    ClassEvaluation& scored = classes.emplace_back();
    scored.label = label;
    scored.iou_threshold = threshold;
    scored.gt_count = gt_counts[label];
  };

  if (const auto* threshold = std::get_if<double>(&options.iou_threshold)) {
    check.require(is_iou(*threshold), "iou_threshold", "from 0 to 1", *threshold);
    for (const auto& entry : gt_counts) {
      if (is_class(entry.first)) add(entry.first, *threshold);
    }
    return classes;
  }
  for (const auto& [label, threshold] : std::get<ClassThresholds>(options.iou_threshold)) {
    if (!is_class(label)) {
      check.fail("iou_threshold lists the class " + std::to_string(label) + ", but there are " +
                 std::to_string(class_count) + " classes, from 0");
    }
    check.element(is_iou(threshold), "iou_threshold", label, "from 0 to 1", threshold);
    add(label, threshold);
  }
  return classes;
}

/// Finds a label among the scored classes.
class ClassSlots {
 public:
  explicit ClassSlots(const std::vector<ClassEvaluation>& classes) {
    for (const ClassEvaluation& scored : classes) labels_.push_back(scored.label);
  }

  /// The label's place among the scored classes, or -1.
  std::int64_t slot_of(std::int32_t label) const {
    // Usually every class is scored.
    if (static_cast<std::size_t>(label) < labels_.size() && labels_[label] == label) return label;
    const auto found = std::lower_bound(labels_.begin(), labels_.end(), label);
    return found != labels_.end() && *found == label ? found - labels_.begin() : -1;
  }

 private:
  std::vector<std::int32_t> labels_;
};

}  // namespace yawbox::evaluation
