#pragma once

// The frames of a KITTI folder, and lists of them. 8 and 000008 are the same frame.

#include <string>
#include <string_view>
#include <vector>

#include "yawbox/attributes.hpp"

namespace yawbox::io {

struct KittiFile {
  std::string frame;  ///< "000008"
  std::string path;
};

/// The files named by a frame number and ".txt", by increasing number. If there are none, those of
/// a `data` subfolder, where the devkit wants results. Throws if two files have one number.
YAWBOX_API std::vector<KittiFile> list_kitti_files(const std::string& folder);

/// A frame's file among those of `list_kitti_files`, or null.
YAWBOX_API const KittiFile* find_kitti_file(const std::vector<KittiFile>& files,
                                            std::string_view frame);

/// Reads a list of frame numbers, one a line, such as ImageSets/val.txt. Throws for anything else,
/// and for an empty list. `name` stands for the text in messages.
YAWBOX_API std::vector<std::string> parse_kitti_split(std::string_view text,
                                                      const std::string& name);
YAWBOX_API std::vector<std::string> read_kitti_split(const std::string& path);

}  // namespace yawbox::io
