#pragma once

// A frame is one moment of one drive. In a folder it is named by its file's stem, and 8 and 000008
// are the same frame.

#include <string>
#include <string_view>
#include <vector>

#include "yawbox/detail/attributes.hpp"
#include "yawbox/io/read_options.hpp"

namespace yawbox::io {

/// The order of frames' names everywhere: numbers by value, also within a name, so that scan_2 is
/// before scan_10. Names that start with a digit come first.
YAWBOX_API bool frame_precedes(std::string_view a, std::string_view b);

struct FrameFile {
  std::string frame;  ///< "000008"
  std::string path;
};

/// The name of the frame that a file holds: its own, without the folder and the extensions.
YAWBOX_API std::string frame_of_file(std::string_view path);

/// The .bin, .npy, .pcd and .ply files, in order. Tables count only in a folder with none of those,
/// beside which they are mostly labels or poses. Throws if there are none, or two are one frame.
YAWBOX_API std::vector<FrameFile> list_scan_files(const std::string& folder);

/// Whether it is a folder of scans rather than of boxes. Scans beside their own labels do not
/// count.
YAWBOX_API bool holds_scans(const std::string& path, const ReadOptions& options = {});

/// Whether it is a folder of no scans, a JSON file, KITTI labels, or a table whose header names a
/// box's columns. A pipe, which can be read only once, is none of those.
YAWBOX_API bool shows_boxes(const std::string& path, const ReadOptions& options = {});

}  // namespace yawbox::io
