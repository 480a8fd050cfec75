#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "yawbox/io/box_file.hpp"
#include "yawbox/scene.hpp"

namespace yawbox::io {

/// A folder of labelled scans: KITTI's label_2/, velodyne/ and calib/, the labels/ and points/ of
/// OpenPCDet and mmdetection3d, or the two folders that an annotation tool keeps.
class YAWBOX_API DataSet {
 public:
  /// Reads the labels of the frames that the file `split` lists, or of all if that is empty, and
  /// throws at once if one of them lacks its scan.
  explicit DataSet(const std::string& folder, const std::string& split = {},
                   const ReadOptions& options = {});

  /// The folders that hold the set's files.
  const std::vector<std::string>& folders() const { return folders_; }
  /// The label files, in the order of `frame_precedes`.
  const std::vector<FolderPart>& frames() const { return boxes_.parts; }

  /// The classes of all scenes, whatever the split. One that is written as a number has that label.
  /// KITTI's types come in their usual order, and other names in the order of the alphabet.
  const std::vector<std::string>& label_names() const { return classes_.names(); }

  /// Reads one frame's scan. KITTI labels give the scene of `read_kitti_frame`.
  Scene scene(std::size_t frame) const;

 private:
  std::optional<int> scan_width_;
  std::vector<std::string> folders_;
  std::vector<std::string> scans_;
  BoxFile boxes_;
  Categories classes_ = Categories::for_labels();
  std::vector<std::int32_t> labels_;
};

}  // namespace yawbox::io
