#pragma once

#include <cstddef>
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
  /// The label files, by rising number or name.
  const std::vector<FolderPart>& frames() const { return labels_.parts; }

  /// Reads one frame's scan. KITTI labels give the scene of `read_kitti_frame`.
  Scene scene(std::size_t frame) const;

 private:
  ReadOptions options_;
  std::vector<std::string> folders_;
  std::vector<std::string> scans_;
  BoxFile labels_;
};

}  // namespace yawbox::io
