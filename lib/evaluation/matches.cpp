// The matcher for any boxes: each prediction goes with the box that it overlaps most.

#include "yawbox/matches.hpp"

#include <algorithm>
#include <utility>

#include "core/arguments.hpp"
#include "evaluation/conventions.hpp"
#include "evaluation/pairs.hpp"
#include "evaluation/records.hpp"

namespace yawbox {
namespace {

using detail::Group;
using evaluation::id_at;
using evaluation::is_masked;
using std::int32_t;
using std::int64_t;

template <class T>
bool is_discarded(const Predictions<T>& preds, int32_t row) {
  return is_masked(preds.ignore_mask, row) || is_padding(preds.boxes, row);
}

/// Fills a record, one scene after another.
template <class T>
class Matcher {
 public:
  Matcher(const Predictions<T>& preds, const Targets<T>& target, const MatchOptions& options,
          std::size_t pred_count)
      : preds_(preds), target_(target), options_(options), gt_of_row_(target.boxes.rows(), -1) {
    record_.max_distance = options.max_distance;
    if (!options.max_distance) record_.measure = options.measure;
    record_.class_names = options.class_names;
    for (int32_t row = 0; row < target.boxes.rows(); ++row) {
      if (is_masked(target.ignore_mask, row) || is_padding(target.boxes, row)) continue;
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

  void add_scene(const Group& all_preds, const Group& all_targets, Workspace& workspace) {
    const std::size_t first = size();
    target_rows_.clear();
    for (const int32_t row : all_targets) {
      if (!is_padding(target_.boxes, row)) target_rows_.push_back(row);
    }
    const Group targets{all_targets.id, static_cast<int32_t>(target_rows_.size()),
                        target_rows_.data()};
    list_candidates(targets);
    for (const int32_t row : all_preds) {
      if (!is_discarded(preds_, row)) add_prediction(row);
    }
    const Group preds{all_preds.id, static_cast<int32_t>(size() - first),
                      record_.pred_index.data() + first};
    if (preds.size == 0 || targets.size == 0) return;

    const View<const T> own = evaluation::gather<T>(preds_.boxes, preds, pred_boxes_);
    const View<const T> others = evaluation::gather<T>(target_.boxes, targets, target_boxes_);
    if (candidates_.size() == 1 || own.rows() * others.rows() <= most_mixed_pairs) {
      return find_pairs(own, others, workspace, [&](int32_t a, int32_t b, T iou) {
        consider(first + a, targets.rows[b], iou);
      });
    }
    labels_.clear();
    for (const int32_t row : targets) labels_.push_back(id_at(target_.labels, row));
    const auto add_class = [&](const Group& a_rows, const Group& b_rows) {
      if (a_rows.size == 0 || b_rows.size == 0) return;
      find_pairs(evaluation::gather<T>(own, a_rows, class_preds_),
                 evaluation::gather<T>(others, b_rows, class_targets_), workspace,
                 [&](int32_t a, int32_t b, T iou) {
                   consider(first + a_rows.rows[a], targets.rows[b_rows.rows[b]], iou);
                 });
    };
    evaluation::for_each_scene(preds.size,
                               View<const int32_t>(record_.pred_labels.data() + first, preds.size),
                               targets.size, View<const int32_t>(labels_), workspace, add_class);
  }

  /// The predictions so far.
  std::size_t size() const { return record_.pred_index.size(); }
  BoxMatches<T> take_record() { return std::move(record_); }

 private:
  /// A larger scene is taken a class at a time, since boxes of many classes may share a spot.
  static constexpr int64_t most_mixed_pairs = 4096;

  template <class Visit>
  void find_pairs(View<const T> a, View<const T> b, Workspace& workspace, const Visit& visit) {
    if (!options_.max_distance) return pairs_.for_each(a, b, options_.measure, workspace, visit);
    near_pairs_.for_each(a, b, *options_.max_distance, [&](int32_t i, int32_t j, double distance) {
      visit(i, j, static_cast<T>(closeness(distance)));
    });
  }

  /// A label of the scene. A prediction that overlaps nothing ties at 0 with all of its boxes.
  struct Candidates {
    int32_t label;
    int32_t first_gt;
    bool has_region;
  };

  auto find_candidates(int32_t label) {
    return std::partition_point(candidates_.begin(), candidates_.end(),
                                [label](const Candidates& c) { return c.label < label; });
  }

  void list_candidates(const Group& targets) {
    labels_.clear();
    for (const int32_t row : targets) labels_.push_back(id_at(target_.labels, row));
    std::sort(labels_.begin(), labels_.end());
    labels_.erase(std::unique(labels_.begin(), labels_.end()), labels_.end());
    candidates_.clear();
    for (const int32_t label : labels_) candidates_.push_back({label, -1, false});
    for (const int32_t row : targets) {
      Candidates& own = *find_candidates(id_at(target_.labels, row));
      const int32_t gt = gt_of_row_[row];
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

  /// The earliest target wins a tie.
  void consider(std::size_t pred, int32_t target_row, T iou) {
    if (record_.pred_labels[pred] != id_at(target_.labels, target_row)) return;
    const int32_t gt = gt_of_row_[target_row];
    if (gt < 0) {
      record_.pred_ignore_iou[pred] = std::max(record_.pred_ignore_iou[pred], iou);
    } else if (iou > record_.pred_iou[pred] ||
               (iou == record_.pred_iou[pred] && gt < record_.pred_gt[pred])) {
      record_.pred_iou[pred] = iou;
      record_.pred_gt[pred] = gt;
    }
  }

  const Predictions<T>& preds_;
  const Targets<T>& target_;
  const MatchOptions& options_;
  std::vector<int32_t> gt_of_row_;  ///< -1 for an ignore region
  BoxMatches<T> record_;

  // Of the current scene.
  std::vector<int32_t> target_rows_;
  std::vector<int32_t> labels_;
  std::vector<Candidates> candidates_;
  std::vector<T> pred_boxes_;
  std::vector<T> target_boxes_;
  std::vector<T> class_preds_;
  std::vector<T> class_targets_;
  evaluation::OverlappingPairs<T> pairs_;
  evaluation::NearPairs near_pairs_;
};

/// Leaves every list as a column.
template <class T>
void check_boxes(Predictions<T>& preds, Targets<T>& target, const detail::Arguments& check) {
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
}

void check_options(const MatchOptions& options, const detail::Arguments& check) {
  if (options.max_distance) check.not_negative("max_distance", *options.max_distance);
  const Measure measure = options.measure;
  if (measure != Measure::iou3d && measure != Measure::iou_bev &&
      measure != Measure::iou_nearest_bev) {
    check.fail("measure must be iou3d, iou_bev or iou_nearest_bev");
  }
}

template <class T>
BoxMatches<T> match(Predictions<T> preds, Targets<T> target, const MatchOptions& options,
                    Workspace& workspace) {
  const detail::Arguments check("box_matches");
  check_boxes(preds, target, check);
  check_options(options, check);
  int64_t kept = 0;
  for (int32_t row = 0; row < preds.boxes.rows(); ++row) kept += !is_discarded(preds, row);

  Matcher<T> matcher(preds, target, options, kept);
  const auto add_scene = [&](const Group& pred_rows, const Group& target_rows) {
    const std::size_t before = matcher.size();
    matcher.add_scene(pred_rows, target_rows, workspace);
    if (options.progress && matcher.size() > before) {
      options.progress(static_cast<int64_t>(matcher.size()), kept);
    }
  };
  evaluation::for_each_scene(preds.boxes.rows(), preds.batch, target.boxes.rows(), target.batch,
                             workspace, add_scene);
  BoxMatches<T> record = matcher.take_record();
  if (const auto named = static_cast<int64_t>(options.class_names.size()); named > 0) {
    if (const int32_t label = evaluation::greatest_label(record); label >= named)
      check.fail("there is a label ", label, ", but the ", named, " class_names count from 0");
  }
  return record;
}

/// The first `limit` rows of a scene that have a length or a width, as padding has not.
template <class T>
Group sized_rows(View<const T> boxes, const Group& scene, std::size_t limit,
                 std::vector<int32_t>& rows) {
  rows.clear();
  for (const int32_t row : scene) {
    if (rows.size() < limit && (boxes(row, 3) > 0 || boxes(row, 4) > 0)) rows.push_back(row);
  }
  return {scene.id, static_cast<int32_t>(rows.size()), rows.data()};
}

template <class T>
std::vector<std::string> check_conventions(Predictions<T> preds, Targets<T> target) {
  check_boxes(preds, target, detail::Arguments("convention_notes"));
  evaluation::ConventionCheck conventions;
  std::vector<T> pred_boxes;
  std::vector<T> target_boxes;
  std::vector<int32_t> pred_rows;
  std::vector<int32_t> target_rows;
  const auto add_scene = [&](const Group& all_preds, const Group& all_targets) {
    if (conventions.has_enough()) return;
    // A sample of a huge scene tells as much, and boxes that share a spot cannot make it slow.
    constexpr std::size_t most_targets = 500;
    const Group own = sized_rows<T>(preds.boxes, all_preds, all_preds.size, pred_rows);
    const Group others = sized_rows<T>(target.boxes, all_targets, most_targets, target_rows);
    conventions.add_scene(
        evaluation::gather<T>(preds.boxes, own, pred_boxes),
        evaluation::gather<T>(target.boxes, others, target_boxes), [&](int32_t a, int32_t b) {
          return !is_masked(preds.ignore_mask, own.rows[a]) &&
                 !is_masked(target.ignore_mask, others.rows[b]) &&
                 id_at(preds.labels, own.rows[a]) == id_at(target.labels, others.rows[b]);
        });
  };
  Workspace workspace;
  evaluation::for_each_scene(preds.boxes.rows(), preds.batch, target.boxes.rows(), target.batch,
                             workspace, add_scene);
  return conventions.notes();
}

}  // namespace

#define YAWBOX_OVERLOADS(T)                                                        \
  std::vector<std::string> convention_notes(const Predictions<T>& preds,           \
                                            const Targets<T>& target) {            \
    return check_conventions(preds, target);                                       \
  }                                                                                \
                                                                                   \
  BoxMatches<T> box_matches(const Predictions<T>& preds, const Targets<T>& target, \
                            const MatchOptions& options, Workspace& workspace) {   \
    return match(preds, target, options, workspace);                               \
  }
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
