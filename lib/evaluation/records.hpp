#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "core/radix_sort.hpp"
#include "yawbox/average_precision.hpp"
#include "yawbox/error.hpp"

namespace yawbox::evaluation {

/// -1 if there is none above that.
template <class T>
std::int32_t greatest_label(const BoxMatches<T>& record) {
  std::int32_t greatest = -1;
  for (const std::int32_t label : record.pred_labels) greatest = std::max(greatest, label);
  for (const std::int32_t label : record.gt_labels) greatest = std::max(greatest, label);
  return greatest;
}

/// Throws unless the record's lists agree, as one that was put together by hand may not. `name`
/// starts the message.
template <class T>
void check_record(const BoxMatches<T>& record, const std::string& name) {
  const auto check_size = [&](const char* list, std::size_t size) {
    if (size == record.pred_scores.size()) return;
    throw Error(name + ": " + list + " has " + std::to_string(size) +
                " entries, but pred_scores has " + std::to_string(record.pred_scores.size()));
  };
  check_size("pred_labels", record.pred_labels.size());
  check_size("pred_iou", record.pred_iou.size());
  check_size("pred_gt", record.pred_gt.size());
  check_size("pred_ignore_iou", record.pred_ignore_iou.size());

  const auto gt_count = static_cast<std::int64_t>(record.gt_labels.size());
  for (std::size_t i = 0; i < record.pred_gt.size(); ++i) {
    const std::int32_t gt = record.pred_gt[i];
    const bool has_none = gt == -1 && !(record.pred_iou[i] > 0);
    if (has_none || (gt >= 0 && gt < gt_count && record.gt_labels[gt] == record.pred_labels[i])) {
      continue;
    }
    throw Error(name + ": pred_gt[" + std::to_string(i) + "] is " + std::to_string(gt) +
                ", but must be a position in gt_labels with the prediction's label");
  }
}

/// The same for a record that must name rows of so many boxes, which one that was read from a file
/// does not, and for its evaluation.
template <class T>
void check_record_of(const BoxMatches<T>& record, const BoxEvaluation& judged, std::int64_t preds,
                     std::int64_t targets, const char* function) {
  check_record(record, function);
  if (judged.verdicts.size() != record.pred_labels.size() ||
      judged.found.size() != record.gt_labels.size())
    throw Error::misuse(function, "evaluation must be of one record, which box_matches gave");
  const auto check_rows = [&](const std::string& name, const std::vector<std::int32_t>& rows,
                              std::size_t count, std::int64_t boxes) {
    const auto is_box = [&](std::int32_t row) { return row >= 0 && row < boxes; };
    if (rows.size() == count && std::all_of(rows.begin(), rows.end(), is_box)) return;
    throw Error::misuse(function,
                        name + " must hold the rows that box_matches gave for these boxes");
  };
  check_rows("pred_index", record.pred_index, record.pred_labels.size(), preds);
  check_rows("gt_index", record.gt_index, record.gt_labels.size(), targets);
}

/// Sorts the highest score first. The greatest key is itself a NaN.
template <class T>
detail::ScoreKey<T> rank_key(T score) {
  return std::isnan(score) ? ~detail::ScoreKey<T>{0} : detail::descending_key(score);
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
