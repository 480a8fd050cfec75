#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "cli/command.hpp"
#include "yawbox/io/box_file.hpp"
#include "yawbox/io/point_table.hpp"

namespace yawbox::tools {

/// The help of an argument that names boxes, and of one that names points.
inline constexpr const char* boxes_help = "A box table, a KITTI label file or a folder of those";
inline constexpr const char* points_help = "A .bin scan, a .pcd cloud, or a table with x, y, z";

/// The most that a count in an option may be, as rows are numbered in 32 bits.
inline constexpr std::int64_t max_count = 2'000'000'000;
/// Floats for each point: far more than any sensor writes, so a greater number is a slip.
inline constexpr std::int64_t max_scan_width = 1024;

void add_calibration_option(Command& command, std::string& path);

/// `io::read_boxes`, with a progress bar and `refuse_misnamed_column` for the frame.
io::BoxFile read_box_file(const std::string& path, const std::string& calibration);

/// Throws if there is no column `name`, but the boxes differ in one that is named for one of the
/// `words`, such as frame_id. To pass over that would mix what the user keeps apart.
void refuse_misnamed_column(const std::string& path, const io::BoxTable& table, const char* name,
                            std::initializer_list<std::string_view> words);

/// Tells the user if only one of two files that are compared holds labels without a calibration.
void note_unlike_axes(const std::string& path_a, const io::BoxFile& a, const std::string& path_b,
                      const io::BoxFile& b);

/// How to read a scan and the boxes that lie in it.
struct SceneOptions {
  std::string calibration;
  std::string frame;
  bool all_frames = false;
  std::int64_t scan_width = 0;  ///< 0 leaves it to the extension
};

void add_scene_options(Command& command, SceneOptions& options);

/// These keep the rows of the chosen frame. If none is chosen, they throw for a file with several.
io::PointTable read_scene_points(const std::string& path, const SceneOptions& options);
/// Also throws for KITTI labels without a calibration.
io::BoxTable read_scene_boxes(const std::string& path, const SceneOptions& options);

/// Adds a column of results. One that had its name gets "input_" before that, and is not lost.
void add_column(io::BoxTable& table, io::TextColumn results);
void add_column(io::BoxTable& table, const std::string& name, View<const std::int32_t> values);

/// Throws if the path has an extension other than .svg, as when a scan or a PNG was named.
void check_svg_path(const std::string& path);

/// Throws if writing `output` would replace `input`, which may be "-", or one of its text files if
/// it is a folder.
void protect_input(const std::string& input, const std::string& output);

}  // namespace yawbox::tools
