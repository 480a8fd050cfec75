#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "yawbox/io/reader.hpp"

namespace yawbox::tools {

/// The help of an argument that names boxes, and of one that names points.
inline constexpr const char* boxes_help = "A box table, a label file or a folder of label files";
inline constexpr const char* points_help = "A .bin, .npy, .pcd or .ply file, or a table of x, y, z";

/// The most that a count in an option may be, as rows are numbered in 32 bits.
inline constexpr std::int64_t max_count = 2'000'000'000;

/// What a command reads. `camera_labels` stay in the camera's frame, and so take no --calib.
enum class Reads { boxes, points, both, camera_labels };

/// Declares --columns and --encoding; for boxes --angles, --calib and --axes; for points
/// --scan-width.
void add_read_options(Command& command, io::ReadOptions& options, Reads reads);

/// --mount X,Y,Z,ROLL,PITCH,YAW.
void add_mount_option(Command& command, std::optional<Pose>& mount, const std::string& help);
/// Where --sensor X,Y[,Z] is in the frame of the boxes, seen from above.
Vector2<double> sensor_in_plan(std::vector<double> sensor, const std::optional<Pose>& mount);

/// `reader.boxes`, with a progress bar.
io::BoxFile read_box_file(io::Reader& reader, const std::string& path);
/// All of a command's files, which are to be compared. Throws for an option that bears on none of
/// them, and if some are in a camera's frame and others are not.
std::vector<io::BoxFile> read_box_files(const std::vector<std::string>& paths,
                                        const io::ReadOptions& options);

/// How to read a scan and the boxes that lie in it.
struct SceneOptions : io::ReadOptions {
  std::string frame;
  /// Takes the scan and its sensor to the frame of the boxes.
  std::optional<Pose> mount;
  bool needs_footprints = false;
};

/// `add_read_options`, --frame and --all-frames.
void add_scene_options(Command& command, SceneOptions& options, Reads reads = Reads::both);

struct SceneFiles {
  io::PointTable scan;
  std::vector<io::BoxTable> boxes;
};

/// Keeps the rows of the chosen frame. If none is chosen, it throws unless all rows are of one.
/// It also throws for KITTI labels without a calibration. `has_frames` says that the caller has
/// another file to which --frame may apply. An empty `scan` stands for none.
SceneFiles read_scene(const std::string& scan, const std::vector<std::string>& boxes,
                      const SceneOptions& options, bool has_frames = false);

/// Writes a whole table to a file, or to standard output.
void print_table(const io::BoxTable& table, std::string_view first = {},
                 const std::string& path = "-");

/// Throws if the path has an extension other than .svg, as when a scan or a PNG was named.
void check_svg_path(const std::string& path);

/// Throws if writing `output` would replace `input`, which may be "-", or one of its frames if it
/// is a folder, however the path is spelled.
void protect_input(const std::string& input, const std::string& output);

}  // namespace yawbox::tools
