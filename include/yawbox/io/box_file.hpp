#pragma once

#include <string>

#include "yawbox/io/box_table.hpp"
#include "yawbox/io/read_options.hpp"

namespace yawbox::io {

struct BoxFile {
  BoxTable table;
  /// The boxes are KITTI labels whose axes were only renamed: they do not line up with a scan.
  bool uncalibrated = false;
  /// For a table; empty for KITTI labels.
  RowLines lines{};
};

/// Reads a box table or a KITTI label file, whichever the content is, or a folder of label files,
/// whose names become the `frame` column. DontCare lines are skipped. `calibration` is for labels
/// alone: a calibration file, a folder of them named like the labels, or empty.
/// `progress` counts bytes, or a folder's files.
YAWBOX_API BoxFile read_boxes(const std::string& path, const ReadOptions& options,
                              const ProgressCallback& progress = {});
YAWBOX_API BoxFile read_boxes(const std::string& path, const std::string& calibration = {},
                              const ProgressCallback& progress = {});

}  // namespace yawbox::io
