#pragma once

// The results of `eval boxes`, by class and range.

#include <string>
#include <vector>

#include "cli/eval/report.hpp"
#include "yawbox/average_precision.hpp"
#include "yawbox/io/file.hpp"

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
  /// All distances first.
  std::vector<RangeScores> ranges;
};

/// As "30-50m" or "50m+".
std::string band_name(const RangeBand& band);

void write_scores(const Scores& scores, Format format, io::Output& output);
std::string plot_scores(const Scores& scores);

}  // namespace yawbox::tools
