#pragma once

// HOTA, CLEAR and Identity on files of tracks. The rules are in yawbox/track_metrics.hpp.

#include <map>
#include <string>
#include <vector>

#include "yawbox/io/read_options.hpp"
#include "yawbox/report.hpp"
#include "yawbox/track_metrics.hpp"

namespace yawbox::io {

struct TrackEvaluationOptions {
  MatchMode mode = MatchMode::box3d;
  /// The least similarity of a hit in CLEAR and Identity. For `distance`, 0.5 stands for 1 m.
  double threshold = 0.5;
  /// For the classes that have their own.
  std::map<std::string, double> class_thresholds;
  /// Score only these; by default all.
  std::vector<std::string> classes;
  bool with_mistakes = false;
  /// Counts as `read_boxes` does, for one file after another.
  ProgressCallback progress;
  ReadOptions read{};
};

/// Scores two files or folders that `read_boxes` takes, by their `frame` and `track` and by any
/// `label`, `sequence` and `ignore`. The scores are "hota", "deta", "assa", "mota" and "idf1" in
/// percent, as means over the classes, and "idsw" as their sum; and the same as "Car/hota".
YAWBOX_API Report evaluate_tracks(const std::string& truth, const std::string& tracks,
                                  const TrackEvaluationOptions& options = {});

/// The same for several sets of tracks. The truth is read once.
YAWBOX_API std::vector<Report> evaluate_track_sets(const std::string& truth,
                                                   const std::vector<std::string>& tracks,
                                                   const TrackEvaluationOptions& options = {});

}  // namespace yawbox::io
