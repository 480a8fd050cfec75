#include "yawbox/matches.hpp"

#include <algorithm>
#include <utility>

#include "core/arguments.hpp"
#include "core/radix_sort.hpp"
#include "evaluation/scene_pairs.hpp"

namespace yawbox {
namespace {

using std::int32_t;
using std::int64_t;
using Ids = std::optional<View<const int32_t>>;
using Mask = std::optional<View<const std::uint8_t>>;
/// An input row, keyed by its scene.
using Row = detail::Keyed<std::uint32_t>;

int32_t id_at(const Ids& ids, int32_t row) { return ids ? (*ids)(row) : 0; }
bool is_masked(const Mask& mask, int32_t row) { return mask && (*mask)(row) != 0; }

/// The rows that `skipped` does not mark, by scene and otherwise in order.
std::vector<Row> rows_by_scene(int64_t count, const Ids& batch, const Mask& skipped,
                               Workspace& workspace) {
  std::vector<Row> rows;
  rows.reserve(count);
  for (int32_t row = 0; row < count; ++row) {
    if (!is_masked(skipped, row)) rows.push_back({detail::ascending_key(id_at(batch, row)), row});
  }
  if (!std::is_sorted(rows.begin(), rows.end(), [](Row a, Row b) { return a.key < b.key; })) {
    detail::radix_sort(rows.data(), static_cast<int64_t>(rows.size()), workspace);
  }
  return rows;
}

/// Fills a record, one scene after another.
template <class T>
class Matcher {
 public:
  Matcher(const Predictions<T>& preds, const Targets<T>& target, Measure measure,
          std::size_t pred_count)
      : preds_(preds), target_(target), measure_(measure), gt_of_row_(target.boxes.rows(), -1) {
    for (int32_t row = 0; row < target.boxes.rows(); ++row) {
      if (is_masked(target.ignore_mask, row)) continue;
      gt_of_row_[row] = static_cast<int32_t>(record_.gt_index.size());
      record_.gt_index.push_back(row);
      record_.gt_labels.push_back(id_at(target.labels, row));
    }
    for (auto* list : {&record_.pred_scores, &record_.pred_iou, &record_.pred_ignore_iou}) {
      list->reserve(pred_count);
    }
    for (auto* list : {&record_.pred_labels, &record_.pred_gt, &record_.pred_index}) {
      list->reserve(pred_count);
    }
  }

  void add_scene(const Row* preds, int64_t pred_count, const Row* targets, int64_t target_count,
                 Workspace& workspace) {
    const std::size_t first = record_.pred_index.size();
    list_candidates(targets, target_count);
    for (int64_t i = 0; i < pred_count; ++i) add_prediction(preds[i].index);
    if (target_count == 0) return;

    pairs_.for_each(
        gather(preds_.boxes, preds, pred_count, pred_boxes_),
        gather(target_.boxes, targets, target_count, target_boxes_), measure_, workspace,
        [&](int32_t a, int32_t b, T iou) { consider(first + a, targets[b].index, iou); });
  }

  BoxMatches<T> take_record() { return std::move(record_); }

 private:
  /// A label of the scene. A prediction that overlaps nothing ties at 0 with all of its boxes.
  struct Candidates {
    int32_t label;
    int32_t first_gt;
    bool has_region;
  };

  static View<const T> gather(View<const T> boxes, const Row* rows, int64_t count,
                              std::vector<T>& copy) {
    const auto in_step = [](Row a, Row b) { return b.index == a.index + 1; };
    if (std::equal(rows, rows + count - 1, rows + 1, in_step)) {
      return boxes.middle_rows(rows->index, count);
    }
    copy.resize(7 * count);
    for (int64_t i = 0; i < count; ++i) {
      for (int col = 0; col < 7; ++col) copy[7 * i + col] = boxes(rows[i].index, col);
    }
    return {copy.data(), count, 7};
  }

  auto find_candidates(int32_t label) {
    return std::partition_point(candidates_.begin(), candidates_.end(),
                                [label](const Candidates& c) { return c.label < label; });
  }

  void list_candidates(const Row* targets, int64_t count) {
    labels_.clear();
    for (int64_t i = 0; i < count; ++i) labels_.push_back(id_at(target_.labels, targets[i].index));
    std::sort(labels_.begin(), labels_.end());
    labels_.erase(std::unique(labels_.begin(), labels_.end()), labels_.end());
    candidates_.clear();
    for (const int32_t label : labels_) candidates_.push_back({label, -1, false});
    for (int64_t i = 0; i < count; ++i) {
      Candidates& own = *find_candidates(id_at(target_.labels, targets[i].index));
      const int32_t gt = gt_of_row_[targets[i].index];
      own.has_region |= gt < 0;
      if (own.first_gt < 0) own.first_gt = gt;
    }
  }

  void add_prediction(int32_t row) {
    const int32_t label = id_at(preds_.labels, row);
    const auto found = find_candidates(label);
    const bool has_any = found != candidates_.end() && found->label == label;
    const Candidates own = has_any ? *found : Candidates{label, -1, false};
    record_.pred_index.push_back(row);
    record_.pred_scores.push_back(preds_.scores(row));
    record_.pred_labels.push_back(label);
    record_.pred_gt.push_back(own.first_gt);
    record_.pred_iou.push_back(own.first_gt < 0 ? -1 : 0);
    record_.pred_ignore_iou.push_back(own.has_region ? 0 : -1);
  }

  /// A prediction's targets come in input order, so the earliest wins a tie.
  void consider(std::size_t pred, int32_t target_row, T iou) {
    if (record_.pred_labels[pred] != id_at(target_.labels, target_row)) return;
    const int32_t gt = gt_of_row_[target_row];
    if (gt < 0) {
      record_.pred_ignore_iou[pred] = std::max(record_.pred_ignore_iou[pred], iou);
    } else if (iou > record_.pred_iou[pred]) {
      record_.pred_iou[pred] = iou;
      record_.pred_gt[pred] = gt;
    }
  }

  const Predictions<T>& preds_;
  const Targets<T>& target_;
  Measure measure_;
  std::vector<int32_t> gt_of_row_;  ///< -1 for an ignore region
  BoxMatches<T> record_;

  // Of the current scene.
  std::vector<int32_t> labels_;
  std::vector<Candidates> candidates_;
  std::vector<T> pred_boxes_;
  std::vector<T> target_boxes_;
  evaluation::ScenePairs<T> pairs_;
};

/// Leaves every list as a column.
template <class T>
void check_arguments(Predictions<T>& preds, Targets<T>& target, Measure measure) {
  const detail::Arguments check("box_matches");
  check.boxes("preds.boxes", preds.boxes);
  check.boxes("target.boxes", target.boxes);
  const int64_t pred_count = preds.boxes.rows();
  const int64_t target_count = target.boxes.rows();
  preds.scores = check.list("preds.scores", preds.scores, pred_count);
  preds.labels = check.list("preds.labels", preds.labels, pred_count);
  preds.batch = check.list("preds.batch", preds.batch, pred_count);
  preds.ignore_mask = check.list("preds.ignore_mask", preds.ignore_mask, pred_count);
  target.labels = check.list("target.labels", target.labels, target_count);
  target.batch = check.list("target.batch", target.batch, target_count);
  target.ignore_mask = check.list("target.ignore_mask", target.ignore_mask, target_count);
  if (pred_count > 0 && target_count > 0) {
    check.together("preds.labels", preds.labels.has_value(), "target.labels",
                   target.labels.has_value());
    check.together("preds.batch", preds.batch.has_value(), "target.batch",
                   target.batch.has_value());
  }
  if (measure != Measure::iou3d && measure != Measure::iou_bev &&
      measure != Measure::iou_nearest_bev) {
    check.fail("measure must be iou3d, iou_bev or iou_nearest_bev");
  }
}

template <class T>
BoxMatches<T> match(Predictions<T> preds, Targets<T> target, const MatchOptions& options,
                    Workspace& workspace) {
  check_arguments(preds, target, options.measure);
  const auto pred_rows =
      rows_by_scene(preds.boxes.rows(), preds.batch, preds.ignore_mask, workspace);
  const auto target_rows = rows_by_scene(target.boxes.rows(), target.batch, {}, workspace);
  const Row* const preds_end = pred_rows.data() + pred_rows.size();
  const Row* const targets_end = target_rows.data() + target_rows.size();

  Matcher<T> matcher(preds, target, options.measure, pred_rows.size());
  const Row* targets = target_rows.data();
  for (const Row* first = pred_rows.data(); first != preds_end;) {
    const auto is_later = [scene = first->key](Row row) { return row.key > scene; };
    const auto is_earlier = [scene = first->key](Row row) { return row.key < scene; };
    const Row* const last = std::find_if(first, preds_end, is_later);
    targets = std::find_if_not(targets, targets_end, is_earlier);
    matcher.add_scene(first, last - first, targets,
                      std::find_if(targets, targets_end, is_later) - targets, workspace);
    first = last;
    if (options.progress) options.progress(last - pred_rows.data(), preds_end - pred_rows.data());
  }
  return matcher.take_record();
}

}  // namespace

BoxMatches<float> box_matches(const Predictions<float>& preds, const Targets<float>& target,
                              const MatchOptions& options, Workspace& workspace) {
  return match(preds, target, options, workspace);
}
BoxMatches<double> box_matches(const Predictions<double>& preds, const Targets<double>& target,
                               const MatchOptions& options, Workspace& workspace) {
  return match(preds, target, options, workspace);
}

}  // namespace yawbox
