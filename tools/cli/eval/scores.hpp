#pragma once

// The results of `eval boxes`, by class and range.

#include <optional>
#include <string>
#include <vector>

#include "cli/eval/dataset.hpp"
#include "cli/eval/report.hpp"
#include "yawbox/average_precision.hpp"

namespace yawbox::tools {

/// All distances, or one band of them.
struct RangeScores {
  std::string name;
  /// The same classes in the same order for every range.
  std::vector<ClassEvaluation> classes;

  /// Over the classes that have ground truth.
  std::optional<double> mean_average_precision() const;
};

struct Scores {
  /// How they were measured, as "3D, 12 frames".
  std::string method;
  std::vector<std::string> class_names;  ///< by label
  /// All distances first.
  std::vector<RangeScores> ranges;
};

/// Scores bands of distance from the origin, which meet at `edges`. A prediction close enough to
/// be a hit goes with its box of the truth, so each verdict stands and the bands add up to the
/// whole.
std::vector<RangeScores> score_by_range(const Dataset& dataset, BoxMatches<double> matches,
                                        const AveragePrecisionOptions& options,
                                        const std::vector<double>& edges);

void write_scores(const Scores& scores, Format format, io::Output& output);
std::string plot_scores(const Scores& scores);

}  // namespace yawbox::tools
