#pragma once

// The readers of each kind of box file.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/boxes/headings.hpp"
#include "io/files/reading.hpp"
#include "yawbox/io/box_file.hpp"
#include "yawbox/io/kitti_folder.hpp"

namespace yawbox::io::detail {

BoxFile read_box_file(const std::string& path, Reading& reading, const ProgressCallback& progress);
/// `files` are those of `folder`, or some of them.
BoxFile read_box_folder(const std::string& folder, const std::vector<KittiFile>& files,
                        Reading& reading, const ProgressCallback& progress);

/// A table with a header, or `x y z dx dy dz yaw class [score]` without one.
BoxTable parse_box_rows(std::string_view text, const std::string& name, Reading& reading,
                        Headings& headings, RowLines& lines, const ProgressCallback& progress);
bool has_box_header(std::string_view text, const std::string& name, const Reading& reading);

/// Gathers the boxes of one file or of a folder's files, which are all of one kind. What a file
/// leaves in doubt, such as the unit of its angles, is judged on all of them.
class BoxSource {
 public:
  virtual ~BoxSource() = default;
  /// Returns the number of boxes so far.
  virtual std::int64_t add(const KittiFile& file, std::string_view text) = 0;
  /// `path` stands for the whole in messages.
  virtual BoxFile finish(const std::string& path) = 0;
};

std::unique_ptr<BoxSource> kitti_source(Reading& reading);
std::unique_ptr<BoxSource> json_source(Reading& reading);

/// Whether a JSON text starts with either of the two keys of a nuScenes result file.
bool holds_nuscenes_results(std::string_view text);
/// Whether a folder has sample_annotation.json.
bool holds_nuscenes_tables(const std::string& folder);
/// All annotations of the ten classes, with the columns of `parse_nuscenes_boxes`.
BoxTable read_nuscenes_boxes(const std::string& folder, const ProgressCallback& progress);
/// Whether a file's bytes start with a whole object that has a box.
bool holds_waymo_objects(std::string_view bytes);

/// Finds `uncalibrated` from the table's `axes_column`, and applies any calibration.
void restore_axes(BoxFile& file, const std::string& path, Reading& reading);

}  // namespace yawbox::io::detail
