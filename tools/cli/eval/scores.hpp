#pragma once

// The results of `eval boxes`, by class and range.

#include <string>
#include <vector>

#include "cli/eval/report.hpp"
#include "yawbox/average_precision.hpp"

namespace yawbox::tools {

/// All distances, or one band of them.
struct RangeScores {
  std::string name;
  /// The same classes in the same order for every range.
  std::vector<ClassEvaluation> classes;
};

struct Scores {
  /// How they were measured, as "3D, 12 frames".
  std::string method;
  std::vector<std::string> class_names;  ///< by label
  /// By label: an IoU, or a distance.
  ClassThresholds thresholds;
  /// All distances first.
  std::vector<RangeScores> ranges;
};

/// As "30-50m" or "50m+".
std::string band_name(const RangeBand& band);

Result result_of(Scores scores);

}  // namespace yawbox::tools
