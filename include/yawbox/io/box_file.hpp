#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "yawbox/io/box_table.hpp"
#include "yawbox/io/read_options.hpp"
#include "yawbox/kitti.hpp"
#include "yawbox/workspace.hpp"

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

/// The line on which each row starts in its file, for messages.
class YAWBOX_API RowLines {
 public:
  /// Rows come in order, from 0.
  void add(std::int64_t row, std::int64_t line) {
    if (runs_.empty() || line - row != runs_.back().offset) runs_.push_back({row, line - row});
  }
  /// From 1; 0 if no row was added.
  std::int64_t line_of(std::int64_t row) const;

 private:
  /// Rows on consecutive lines.
  struct Run {
    std::int64_t first_row;
    std::int64_t offset;
  };
  std::vector<Run> runs_;
};

struct YAWBOX_API BoxFile {
  BoxTable table;
  /// The boxes are KITTI labels whose axes were only renamed: they do not line up with a scan.
  bool uncalibrated = false;
  /// For tables and labels; empty for other files.
  RowLines lines{};
  std::string path{};
  /// For a folder: every file that is a frame, with or without boxes.
  std::vector<FolderPart> parts{};
  /// For KITTI labels: each box's line as it was written, and the DontCare lines, which have none.
  TableColumn label_lines{};
  std::vector<KittiObject> dont_care{};

  /// Throws for a row, with its own file and line as far as they are known.
  [[noreturn]] void fail(std::int64_t row, const std::string& problem) const;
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
/// and otherwise to a folder, with a file for each that was read, as by `write_folder`. Throws
/// rather than replace a file that they came from.
YAWBOX_API void write_label_lines(const BoxFile& file, View<const std::int32_t> rows,
                                  const std::string& path);

}  // namespace yawbox::io
