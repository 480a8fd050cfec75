#include "cli/eval/error_list.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "cli/progress.hpp"

namespace yawbox::tools {
namespace {

struct Fault {
  /// A position in the record: among the ground truth for a miss, else among the predictions.
  std::int32_t position;
  bool is_miss;
};

/// Each frame's misses, and then its false alarms from the highest score down.
std::vector<std::vector<Fault>> faults_by_frame(const Dataset& dataset,
                                                const BoxMatches<double>& matches,
                                                const BoxEvaluation& evaluation) {
  std::vector<bool> is_scored(dataset.classes.names().size());
  for (const ClassEvaluation& own : evaluation.classes) is_scored[own.label] = true;

  std::vector<std::vector<Fault>> frames(dataset.frames.names().size());
  for (std::size_t i = 0; i < matches.gt_index.size(); ++i) {
    if (evaluation.found[i] != 0 || !is_scored[matches.gt_labels[i]]) continue;
    frames[dataset.truth.frames[matches.gt_index[i]]].push_back(
        {static_cast<std::int32_t>(i), true});
  }
  for (std::size_t i = 0; i < matches.pred_index.size(); ++i) {
    if (evaluation.verdicts[i] != Verdict::false_alarm) continue;
    frames[dataset.predictions.frames[matches.pred_index[i]]].push_back(
        {static_cast<std::int32_t>(i), false});
  }
  for (std::vector<Fault>& faults : frames) {
    const auto alarms =
        std::partition_point(faults.begin(), faults.end(), [](Fault f) { return f.is_miss; });
    std::stable_sort(alarms, faults.end(), [&](Fault a, Fault b) {
      return matches.pred_scores[a.position] > matches.pred_scores[b.position];
    });
  }
  return frames;
}

/// For each box of the truth, the greatest IoU among the predictions that match it best.
std::vector<double> closest_attempts(const BoxMatches<double>& matches) {
  std::vector<double> ious(matches.gt_labels.size());
  for (std::size_t i = 0; i < matches.pred_gt.size(); ++i) {
    const std::int32_t gt = matches.pred_gt[i];
    if (gt >= 0) ious[gt] = std::max(ious[gt], matches.pred_iou[i]);
  }
  return ious;
}

}  // namespace

void write_error_list(const Dataset& dataset, const BoxMatches<double>& matches,
                      const BoxEvaluation& evaluation, io::Output& output) {
  const auto frames = faults_by_frame(dataset, matches, evaluation);
  const std::vector<double> attempts = closest_attempts(matches);
  std::vector<std::size_t> order(frames.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](auto a, auto b) { return frames[a].size() > frames[b].size(); });

  // A miss has no score, and a column named `score` could not be left empty.
  io::CsvWriter csv(output);
  for (const char* name : {"frame", "frame_errors", "error", "label", "confidence", "iou", "row",
                           "x", "y", "z", "dx", "dy", "dz", "yaw"}) {
    csv.text(name);
  }
  if (dataset.uncalibrated) csv.text(io::axes_column);
  csv.end_row();

  Progress progress("listing errors");
  std::int64_t done = 0;
  for (const std::size_t frame : order) {
    for (const auto [position, is_miss] : frames[frame]) {
      const BoxSet& set = is_miss ? dataset.truth : dataset.predictions;
      const std::int32_t row = (is_miss ? matches.gt_index : matches.pred_index)[position];
      csv.text(dataset.frames.names()[frame]);
      csv.integer(static_cast<std::int64_t>(frames[frame].size()));
      csv.text(is_miss ? "miss" : "false_alarm").text(dataset.classes.names()[set.labels[row]]);
      if (is_miss) {
        csv.text("").number(attempts[position]);
      } else {
        csv.number(set.scores[row]).number(std::max(matches.pred_iou[position], 0.0));
      }
      csv.integer(row);
      for (int col = 0; col < 7; ++col) csv.number(set.boxes()(row, col));
      if (dataset.uncalibrated) csv.text(io::renamed_axes);
      csv.end_row();
    }
    progress.update(++done, static_cast<std::int64_t>(order.size()));
  }
}

}  // namespace yawbox::tools
