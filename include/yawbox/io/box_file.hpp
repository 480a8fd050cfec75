#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "yawbox/io/box_table.hpp"
#include "yawbox/io/read_options.hpp"

namespace yawbox::io {

/// KITTI labels that are read without a calibration get this column, with this text in each row, so
/// that a table made of them is never taken for boxes in the LiDAR's frame.
inline constexpr const char* axes_column = "axes";
inline constexpr const char* renamed_axes = "kitti_renamed";

/// One file of a folder, and its rows in the table.
struct FolderPart {
  std::string frame;
  std::string path;
  std::int64_t first_row;
  std::int64_t end_row;
};

struct BoxFile {
  BoxTable table;
  /// The boxes are KITTI labels whose axes were only renamed: they do not line up with a scan.
  bool uncalibrated = false;
  /// For a table; empty for other files.
  RowLines lines{};
  std::string path{};
  /// For a folder: every file that is a frame, with or without boxes.
  std::vector<FolderPart> parts{};
  /// For KITTI labels: each box's line as it was written.
  TextColumn label_lines{""};
};

/// Reads a box table, a label file (KITTI's, `x y z dx dy dz yaw class [score]`, or an annotation
/// tool's JSON), whichever the content is, or a folder of label files, whose names become the
/// `frame` column. DontCare lines are skipped. Throws for an option that has no bearing on the
/// file; a `Reader` applies one set of options to several. `progress` counts bytes, or a folder's
/// files.
YAWBOX_API BoxFile read_boxes(const std::string& path, const ReadOptions& options,
                              const ProgressCallback& progress = {});
/// The same with `ReadOptions::calibration` alone.
YAWBOX_API BoxFile read_boxes(const std::string& path, const std::string& calibration = {},
                              const ProgressCallback& progress = {});

/// Throws if only one of two files that are to be compared is `uncalibrated`.
YAWBOX_API void check_same_axes(const BoxFile& a, const BoxFile& b);
/// That, and it throws if frames or classes would be pooled: if the files lack them but have a
/// column that may hold them, by its name or because both group their boxes alike by it. It also
/// throws if the classes are names in one file and numbers in the other.
YAWBOX_API void check_scorable(const BoxFile& truth, const BoxFile& predictions,
                               const ReadOptions& options);

/// Writes those rows of KITTI labels as they were read: to a file, or "-", if they came from one,
/// and otherwise to a folder, with a file for each that was read.
YAWBOX_API void write_label_lines(const BoxFile& file, View<const std::int32_t> rows,
                                  const std::string& path);

}  // namespace yawbox::io
