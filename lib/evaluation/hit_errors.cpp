// What lies behind an average precision, box by box: how good the hits are, and what went wrong.

#include "evaluation/hit_errors.hpp"

#include "evaluation/classes.hpp"
#include "evaluation/pairs.hpp"
#include "evaluation/records.hpp"
#include "yawbox/average_precision.hpp"

namespace yawbox {
namespace {

template <class T>
void check_evaluation(const BoxMatches<T>& record, const BoxEvaluation& judged,
                      const char* function) {
  const std::size_t preds = record.pred_labels.size();
  const std::size_t truths = record.gt_labels.size();
  if (judged.verdicts.size() == preds && record.pred_index.size() == preds &&
      judged.found.size() == truths && record.gt_index.size() == truths) {
    return;
  }
  detail::Arguments(function).fail("evaluation must be of one record, which box_matches gave");
}

template <class T>
void measure(const BoxMatches<T>& record, View<const T> pred_boxes, View<const T> target_boxes,
             BoxEvaluation& judged) {
  constexpr const char* function = "measure_hits";
  evaluation::check_record_of(record, pred_boxes, target_boxes, function);
  check_evaluation(record, judged, function);
  const evaluation::ClassSlots slots(judged.classes);
  std::vector<HitErrors> sums(judged.classes.size());
  for (std::size_t i = 0; i < judged.verdicts.size(); ++i) {
    if (judged.verdicts[i] != Verdict::hit) continue;
    const auto found = box_cast<double>(box_at(pred_boxes, record.pred_index[i]));
    const auto truth =
        box_cast<double>(box_at(target_boxes, record.gt_index.at(record.pred_gt[i])));
    HitErrors& sum = sums.at(slots.slot_of(record.pred_labels[i]));
    sum.position += evaluation::centre_distance(found, truth);
    sum.size += evaluation::size_error(found, truth);
    sum.heading += evaluation::heading_error(found.yaw, truth.yaw);
  }
  for (std::size_t slot = 0; slot < sums.size(); ++slot) {
    const auto hits = static_cast<double>(judged.classes[slot].hits());
    const auto [position, size, heading] = sums[slot];
    if (hits > 0) judged.classes[slot].errors = {position / hits, size / hits, heading / hits};
  }
}

template <class T>
std::vector<Mistake> list(const BoxMatches<T>& record, const BoxEvaluation& judged) {
  constexpr const char* function = "list_mistakes";
  evaluation::check_record(record, function);
  check_evaluation(record, judged, function);
  std::vector<Mistake> mistakes;
  std::vector<double> attempts(record.gt_labels.size());
  for (std::size_t i = 0; i < judged.verdicts.size(); ++i) {
    const double iou = std::max<double>(record.pred_iou[i], 0);
    const std::int32_t gt = record.pred_gt[i];
    if (gt >= 0) attempts[gt] = std::max(attempts[gt], iou);
    if (judged.verdicts[i] != Verdict::false_alarm) continue;
    mistakes.push_back({false, record.pred_index[i], iou});
  }
  const evaluation::ClassSlots slots(judged.classes);
  for (std::size_t i = 0; i < judged.found.size(); ++i) {
    if (judged.found[i] != 0 || slots.slot_of(record.gt_labels[i]) < 0) continue;
    mistakes.push_back({true, record.gt_index[i], attempts[i]});
  }
  return mistakes;
}

}  // namespace

void measure_hits(const BoxMatches<float>& record, View<const float> pred_boxes,
                  View<const float> target_boxes, BoxEvaluation& evaluation) {
  measure(record, pred_boxes, target_boxes, evaluation);
}
void measure_hits(const BoxMatches<double>& record, View<const double> pred_boxes,
                  View<const double> target_boxes, BoxEvaluation& evaluation) {
  measure(record, pred_boxes, target_boxes, evaluation);
}

std::vector<Mistake> list_mistakes(const BoxMatches<float>& record,
                                   const BoxEvaluation& evaluation) {
  return list(record, evaluation);
}
std::vector<Mistake> list_mistakes(const BoxMatches<double>& record,
                                   const BoxEvaluation& evaluation) {
  return list(record, evaluation);
}

}  // namespace yawbox
