#pragma once

#include <optional>
#include <string>
#include <vector>

#include "yawbox/io/box_file.hpp"
#include "yawbox/io/point_table.hpp"
#include "yawbox/io/pose_table.hpp"
#include "yawbox/io/read_options.hpp"

namespace yawbox::io {

/// Reads several files under one set of options, each of which need bear on only some of them.
class YAWBOX_API Reader {
 public:
  /// Throws for an unknown encoding, or a choice of a column that is not ours.
  explicit Reader(ReadOptions options = {});

  const ReadOptions& options() const { return options_; }

  /// As `read_boxes`, `read_points` and `read_poses`.
  BoxFile boxes(const std::string& path, const ProgressCallback& progress = {});
  PointTable points(const std::string& path);
  /// With a `ScanOptions::mount`, the file has the poses of the points' frame, and the result those
  /// of the level frame.
  PoseTable poses(const std::string& path, const std::optional<Pose>& mount = {});

  /// A text file in UTF-8, if the options say how. Otherwise it stays as it is.
  std::string text(const std::string& path) { return decode(read_file(path), path); }
  std::string decode(std::string bytes, const std::string& name);

  /// Throws for an option that has had no bearing on any file so far: whoever gave it expects
  /// something else than they get. The message starts with `name`, if there is one.
  void refuse_idle_option(const std::string& name = {}) const;

  /// What the formats' parsers note as they go.
  struct Uses {
    std::vector<bool> columns;
    bool angles = false;
    bool encoding = false;
    bool calibration = false;
    bool axes = false;
    bool scan_width = false;
    bool tables = false;
    /// The files of a folder of calibrations that labels have taken.
    std::vector<std::string> calibration_files;
    /// Of the files that `angles` made degrees: one that plainly is, and one that is not.
    std::string plainly_degrees;
    std::string like_radians;
    /// A table that took a camera's axes only because `axes` says so, and a file that may be the
    /// one that was meant or that shows that not all are.
    std::string doubtful_axes;
    std::string other_axes;
    /// The header, or the fields' names, of the first table in the legacy axes.
    std::string legacy_layout;
  };
  Uses used;

 private:
  ReadOptions options_;
};

}  // namespace yawbox::io
