#pragma once

// Average precision on files of any boxes. Its rules are in yawbox/average_precision.hpp.

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "yawbox/average_precision.hpp"
#include "yawbox/io/read_options.hpp"
#include "yawbox/report.hpp"

namespace yawbox::io {

/// A column of the truth by which to slice an evaluation, or one of "x" to "yaw".
struct SliceColumn {
  std::string name;
  /// Where its bands meet. Without them each value is a slice, but that more than 12 different
  /// numbers are cut at their quartiles. An unmatched prediction goes by its own "x" to "yaw", or
  /// with its frame if the column is constant in each frame, and otherwise into every slice.
  std::vector<double> edges{};
};

struct BoxEvaluationOptions {
  MatchMode mode = MatchMode::box3d;
  /// The IoU that a hit must exceed, by default 0.5. For `distance`, the metres that it must stay
  /// below: by default 2, and at most 100.
  std::optional<double> threshold;
  /// For the classes that have their own.
  std::map<std::string, double> class_thresholds;
  /// Score only these; by default all.
  std::vector<std::string> classes;
  /// Also score the bands that meet at these rising distances from the origin, in metres.
  std::vector<double> ranges;
  /// Predictions below it are discarded.
  double min_score = -std::numeric_limits<double>::infinity();
  Interpolation interpolation = Interpolation::all;
  bool with_mistakes = false;
  /// Counts as `read_boxes` does for one file after another, and then each set's predictions.
  ProgressCallback progress;
  ReadOptions read{};
  /// Further values of `threshold`, at each of which the boxes are scored again.
  std::vector<double> thresholds{};
  std::vector<SliceColumn> slices{};
  /// Of the bootstrap over sequences, or else over frames, which only several sets have.
  std::int64_t resamples = 1000;
  std::uint64_t seed = 0;
};

/// Where the bands of those `ranges` meet. The first band starts at 0 and the last has no end,
/// whether or not they say so. Throws unless they rise.
YAWBOX_API std::vector<double> band_edges(const std::vector<double>& ranges);

/// Scores two files or folders that `read_boxes` takes, within each frame and label, and with their
/// `ignore` columns. The scores are AP in percent, named "mean", "Car", "Car/30-50m" and
/// "Car/occlusion=1"; the hits' errors, as "Car/size_error"; the costs of the mistakes, as
/// "Car/placement_cost"; and "Car/best_f1". With several thresholds each name ends as in "Car@0.5",
/// and "mean" and "Car" are the means over them. If one file is named twice, it needs no scores.
YAWBOX_API Report evaluate_boxes(const std::string& truth, const std::string& predictions,
                                 const BoxEvaluationOptions& options = {});

/// The same for several sets of predictions, whose reports then have the same classes, and their
/// `differences` from the first. The truth is read once.
YAWBOX_API std::vector<Report> evaluate_box_sets(const std::string& truth,
                                                 const std::vector<std::string>& predictions,
                                                 const BoxEvaluationOptions& options = {});

}  // namespace yawbox::io
