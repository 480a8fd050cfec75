#pragma once

// The frames of a folder of labels, and lists of them. A frame is named by its file's stem, and 8
// and 000008 are the same frame.

#include <string>
#include <string_view>
#include <vector>

#include "yawbox/detail/attributes.hpp"

namespace yawbox::io {

struct KittiFile {
  std::string frame;  ///< "000008"
  std::string path;
};

/// The .txt files, or failing those the .json files: by rising number, and then by name. Hidden
/// files are passed over, as are unnumbered ones with text but no label. If there are none, those
/// of a subfolder `data`, where the devkit wants results, or `labels`. Throws if two are one frame.
YAWBOX_API std::vector<KittiFile> list_kitti_files(const std::string& folder);

/// A frame's file among those of `list_kitti_files`, or null.
YAWBOX_API const KittiFile* find_kitti_file(const std::vector<KittiFile>& files,
                                            std::string_view frame);

/// Reads a list of frames, one a line, such as ImageSets/val.txt. A folder before a name and an
/// extension after it are dropped. Throws for an empty list. `name` stands for the text in
/// messages.
YAWBOX_API std::vector<std::string> parse_kitti_split(std::string_view text,
                                                      const std::string& name);
YAWBOX_API std::vector<std::string> read_kitti_split(const std::string& path,
                                                     const std::string& encoding = {});

}  // namespace yawbox::io
