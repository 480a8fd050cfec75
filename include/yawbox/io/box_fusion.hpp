#pragma once

#include <string>
#include <vector>

#include "yawbox/fusion.hpp"
#include "yawbox/io/box_table.hpp"

namespace yawbox::io {

struct FileFusionOptions {
  /// As in `FusionOptions`. There is a weight for each file, or none.
  double threshold = FusionOptions().threshold;
  NmsMode mode = FusionOptions().mode;
  std::vector<double> weights;
  /// Counts as `read_boxes` does, for one file after another.
  ProgressCallback progress;
  ReadOptions read{};
};

/// `fuse_boxes` for files or folders that `read_boxes` takes, within each sequence, frame and
/// label. The columns that all of them have are those of each cluster's best box. `best_input` is
/// the position of its file, and `index` its row there.
YAWBOX_API BoxTable fuse_files(const std::vector<std::string>& paths,
                               const FileFusionOptions& options = {});

}  // namespace yawbox::io
