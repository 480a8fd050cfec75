#pragma once

// The frames of a folder of labels, and lists of them.

#include <string>
#include <string_view>
#include <vector>

#include "yawbox/io/frames.hpp"

namespace yawbox::io {

/// The .txt, .json, .csv or .tsv files, in the order of `frame_precedes`: the first kind whose
/// names are numbers, or else that is more than notes and poses. They may be in a subfolder `data`,
/// where the devkit wants results, or `labels`. Hidden files are passed over, as are unnumbered
/// ones with text but no label. Throws if two are one frame.
YAWBOX_API std::vector<FrameFile> list_kitti_files(const std::string& folder);

/// A frame's file among those of `list_kitti_files`, or null.
YAWBOX_API const FrameFile* find_kitti_file(const std::vector<FrameFile>& files,
                                            std::string_view frame);

/// Reads a list of frames, one a line, such as ImageSets/val.txt. A folder before a name and an
/// extension after it are dropped. Throws for an empty list. `name` stands for the text in
/// messages.
YAWBOX_API std::vector<std::string> parse_kitti_split(std::string_view text,
                                                      const std::string& name);
YAWBOX_API std::vector<std::string> read_kitti_split(const std::string& path,
                                                     const std::string& encoding = {});

}  // namespace yawbox::io
