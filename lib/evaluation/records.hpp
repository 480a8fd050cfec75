#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "yawbox/error.hpp"
#include "yawbox/matches.hpp"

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

}  // namespace yawbox::evaluation
