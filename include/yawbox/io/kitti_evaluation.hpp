#pragma once

// The KITTI object benchmark on folders of files. Its rules are in yawbox/kitti.hpp.

#include <optional>
#include <string>
#include <vector>

#include "yawbox/io/kitti_folder.hpp"
#include "yawbox/io/kitti_labels.hpp"
#include "yawbox/io/read_options.hpp"
#include "yawbox/kitti.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::io {

struct KittiFolderOptions {
  /// The frames to score, such as "000008"; a repeated one counts once. The default is every
  /// label file.
  std::optional<std::vector<std::string>> frames;
  /// Counts frames.
  ProgressCallback progress;
  /// The benchmark has no use for a calibration.
  ReadOptions read{};
  /// List the mistakes in this metric, at this position in `kitti_difficulties`.
  std::optional<KittiMetric> mistakes_at{};
  int mistakes_difficulty = 1;
  /// Of the bootstrap over frames, which only several sets have.
  std::int64_t resamples = 1000;
  std::uint64_t seed = 0;
};

/// Scores a folder of result files, or its `data` subfolder, against a folder of label files.
/// Throws if a frame lacks either file, or a result its score. If both are the same folder, labels
/// serve as their own results with a score of 1.
YAWBOX_API KittiReport evaluate_kitti(const std::string& label_folder,
                                      const std::string& result_folder,
                                      const KittiFolderOptions& options = {});

/// The same for several folders of results, which are resampled alike. `report_of` and
/// `compare_reports` then give their differences, with intervals.
YAWBOX_API std::vector<KittiReport> evaluate_kitti_sets(
    const std::string& label_folder, const std::vector<std::string>& result_folders,
    const KittiFolderOptions& options = {});

}  // namespace yawbox::io
