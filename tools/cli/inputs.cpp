#include "cli/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>
#include <utility>

#include "cli/drawing/svg.hpp"
#include "cli/progress.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/footprint.hpp"
#include "yawbox/io/kitti_folder.hpp"
#include "yawbox/io/output_files.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

/// The rows that lie in the scene; nothing stands for all of them.
std::optional<std::vector<std::int32_t>> scene_rows(const std::string& path,
                                                    const io::TableColumn* column,
                                                    const SceneOptions& options) {
  if (!options.frame.empty() && options.all_frames) {
    throw UsageError("--frame and --all-frames exclude each other");
  }
  if (column == nullptr || column->size() == 0 || options.all_frames) return std::nullopt;
  auto frames = io::Categories::for_frames();
  const std::vector<std::int32_t> ids = frames.ids(*column);
  if (options.frame.empty()) {
    if (frames.names().size() == 1) return std::nullopt;
    throw UsageError(path + " holds " + std::to_string(frames.names().size()) +
                     " frames, but a scene is of one; choose it with --frame (the first is " +
                     io::quote(frames.names().front()) + "), or give --all-frames");
  }

  const std::int32_t chosen = frames.id(options.frame);
  std::vector<std::int32_t> rows;
  for (std::size_t row = 0; row < ids.size(); ++row) {
    if (ids[row] == chosen) rows.push_back(static_cast<std::int32_t>(row));
  }
  // A frame may be truly empty, as where a detector found nothing; or its name may be mistyped.
  if (rows.empty()) note(path + " has no row of frame " + io::quote(options.frame));
  return rows;
}

/// The one frame that a file's rows are of, if it says.
struct SceneFrame {
  std::string path;
  std::string name;
};

void check_same_frame(const std::string& path, const io::TableColumn* column,
                      std::optional<SceneFrame>& scene) {
  if (column == nullptr || column->size() == 0) return;
  const std::string name = column->text(0);
  if (!scene) scene = {path, name};
  auto frames = io::Categories::for_frames();
  if (frames.id(name) == frames.id(scene->name)) return;
  throw UsageError(scene->path + " is of frame " + io::quote(scene->name) + ", but " + path +
                   " is of frame " + io::quote(name) +
                   "; give --all-frames if they belong together");
}

/// Boxes in a map's frame hold no point of a scan in the sensor's, which would pass for a result.
void note_far_boxes(const io::PointTable& scan, const io::BoxTable& table,
                    const std::string& path) {
  constexpr double sensor_range = 200;  // metres; a scan may be cropped, and its boxes not
  const View<const double> points = scan.points();
  const View<const double> boxes = table.boxes();
  double least[] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  double most[] = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  const auto gap = [&] {
    double nearest = HUGE_VAL;
    for (std::int64_t row = 0; row < table.size(); ++row) {
      const double reach = std::max({boxes(row, 3), boxes(row, 4), boxes(row, 5)});
      double own = 0;
      for (const int k : {0, 1, 2})
        own = std::max({own, least[k] - boxes(row, k), boxes(row, k) - most[k]});
      nearest = std::min(nearest, own - reach);
    }
    return nearest;
  };
  for (std::int64_t row = 0, next_look = 1; row < points.rows(); ++row) {
    for (const int k : {0, 1, 2}) {
      least[k] = std::min(least[k], points(row, k));
      most[k] = std::max(most[k], points(row, k));
    }
    if (row < next_look) continue;
    if (gap() <= sensor_range) return;  // mostly, the first points settle it
    next_look *= 2;
  }
  if (const double metres = gap(); metres > sensor_range && std::isfinite(metres)) {
    note(path + ": every box is at least " + io::Digits(std::floor(metres)).string() +
         " m from the scan; move them into the scan's frame, and give both in metres");
  }
}

void move_scan(const Pose& mount, io::PointTable& scan) {
  Workspace workspace;
  for (const View<double> points :
       {View<double>(scan.values.data(), scan.size(), 3), View<double>(scan.sensor.data(), 1, 3)})
    transform_points(points, mount, points, workspace);
}

/// While the rows still have their lines.
void check_footprints(const io::BoxFile& file) {
  const io::TableColumn* const footprints = io::footprints_of(file.table);
  for (std::int64_t row = 0; footprints != nullptr && row < footprints->size(); ++row) {
    try {
      io::parse_footprint((*footprints)[row], footprints->name());
    } catch (const Error& error) {
      file.fail(row, error.what());
    }
  }
}

io::ColumnChoice parse_column_choice(const std::string& item) {
  const auto [name, sources] = parse_assignment(item);
  if (name.empty())
    throw UsageError("--columns takes items such as frame=timestamp, but has " + io::quote(item));
  return {name, sources.empty() ? std::vector<std::string>() : parse_items(sources, '+')};
}

}  // namespace

void add_read_options(Command& command, io::ReadOptions& options, Reads reads) {
  command.values(
      "--columns", "OURS=THEIRS",
      [&options](const std::string& item) { options.columns.push_back(parse_column_choice(item)); },
      "Name a table's columns, as in dx=l,frame=scene+time");
  command.text("--encoding", "NAME", options.encoding,
               "Of text files, such as CP1252 or UTF-16. Default: UTF-8");
  if (reads != Reads::points) {
    command.named<io::AngleUnit>("--angles", options.angles,
                                 "The unit of the boxes' yaw. Default: radians");
    if (reads != Reads::camera_labels) {
      command.text("--calib", "PATH", options.calibration,
                   "For a camera's axes: a calibration file, or a folder of them");
    }
    command.named<io::KittiAxes>(
        "--axes", options.axes, "Of the boxes. Default: camera for KITTI labels, lidar for tables");
  }
  if (reads == Reads::points || reads == Reads::both) {
    constexpr int widest = 1024;  // far more than any sensor writes, so a greater number is a slip
    command.integer("--scan-width", "N", options.scan_width, 3, widest,
                    "Floats per point in a .bin scan. Default: 4, or 5 in .pcd.bin");
  }
}

void add_mount_option(Command& command, std::optional<Pose>& mount, const std::string& help) {
  const auto take = [&mount](const std::string& given) {
    const std::vector<double> pose = parse_numbers(given);
    if (pose.size() != 6)
      throw UsageError("--mount must be 6 numbers, X,Y,Z,ROLL,PITCH,YAW, but is " +
                       io::quote(given));
    try {
      mount = Pose(pose[0], pose[1], pose[2], pose[3], pose[4], pose[5]);
    } catch (const Error&) {
      throw UsageError("--mount takes radians, but " + io::quote(given) +
                       " has an angle of over a turn; multiply degrees by 0.017453");
    }
  };
  command.value("--mount", "X,Y,Z,ROLL,PITCH,YAW", take, help);
}

Vector2<double> sensor_in_plan(std::vector<double> sensor, const std::optional<Pose>& mount) {
  sensor.resize(3);
  const Vector3<double> level =
      mount.value_or(Pose()) * Vector3<double>{sensor[0], sensor[1], sensor[2]};
  return {level.x, level.y};
}

io::BoxFile read_box_file(io::Reader& reader, const std::string& path) {
  constexpr std::size_t longest_name = 40;  // a bar that wraps cannot be redrawn
  Progress progress("reading " +
                    Svg::shorten(std::filesystem::path(path).filename().string(), longest_name));
  return reader.boxes(path, progress.callback());
}

std::vector<io::BoxFile> read_box_files(const std::vector<std::string>& paths,
                                        const io::ReadOptions& options) {
  io::Reader reader(options);
  std::vector<io::BoxFile> files;
  for (const std::string& path : paths) {
    files.push_back(read_box_file(reader, path));
    for (const io::BoxFile& earlier : files) io::check_same_axes(earlier, files.back());
  }
  reader.refuse_idle_option();
  return files;
}

void add_scene_options(Command& command, SceneOptions& options, Reads reads) {
  command.text("--frame", "NAME", options.frame, "Take only this frame from files with frames");
  command.flag("--all-frames", options.all_frames, "Put all frames into the one scene");
  add_read_options(command, options, reads);
}

SceneFiles read_scene(const std::string& scan, const std::vector<std::string>& boxes,
                      const SceneOptions& options, bool has_frames) {
  io::Reader reader(options);
  std::optional<SceneFrame> frame;
  const auto keep_scene = [&](const std::string& path, auto& table) {
    has_frames |= io::find_column(table.columns, "frame") != nullptr;
    if (const auto rows = scene_rows(path, io::find_column(table.columns, "frame"), options)) {
      table = io::select_rows(table, *rows);
    }
    if (!options.all_frames) check_same_frame(path, io::find_column(table.columns, "frame"), frame);
  };
  SceneFiles scene{scan.empty() ? io::PointTable() : reader.points(scan), {}};
  keep_scene(scan, scene.scan);
  if (options.mount) move_scan(*options.mount, scene.scan);
  std::vector<io::BoxFile> files;
  for (const std::string& path : boxes) {
    const io::BoxFile& file = files.emplace_back(read_box_file(reader, path));
    if (file.uncalibrated && file.table.size() > 0 && !scan.empty()) {
      throw UsageError(path + " is in the camera's frame; beside a scan its boxes need --calib");
    }
    if (options.needs_footprints) check_footprints(file);
    for (const io::BoxFile& earlier : files) io::check_same_axes(earlier, file);
  }
  for (io::BoxFile& file : files) {
    keep_scene(file.path, scene.boxes.emplace_back(std::move(file.table)));
    note_far_boxes(scene.scan, scene.boxes.back(), file.path);
  }
  reader.refuse_idle_option();
  if (!options.frame.empty() && !has_frames) {
    throw UsageError(
        "--frame has no effect: no file has frames; name their column with --columns frame=NAME");
  }
  return scene;
}

void print_table(const io::BoxTable& table, std::string_view first, const std::string& path) {
  io::Output output(path);
  io::write_box_table(table, output, first);
  output.commit();
}

void check_svg_path(const std::string& path) {
  if (io::has_extension(path, ".svg") || !std::filesystem::path(path).has_extension()) return;
  throw UsageError(path + ": the picture is SVG, so its name must end in .svg");
}

void protect_input(const std::string& input, const std::string& output) {
  namespace fs = std::filesystem;
  if (input.empty()) return;
  std::error_code error;
  const fs::path place = fs::exists(output, error) ? output : io::through_new_folders(output);
  const auto is_output = [&](const fs::path& path) { return fs::equivalent(path, place, error); };
  const auto is_frame = [&] {
    if (io::has_extension(output, ".txt") || io::has_extension(output, ".json")) return true;
    const std::vector<io::FrameFile> files = io::list_kitti_files(input);
    return std::any_of(files.begin(), files.end(),
                       [&](const io::FrameFile& file) { return is_output(file.path); });
  };
  const fs::path name = place.filename();
  const bool is_within = fs::is_directory(input, error) &&
                         (is_output(input / name) || is_output(input / ("data" / name)) ||
                          is_output(input / ("labels" / name)));
  if (is_output(input == "-" ? "/dev/stdin" : input) || (is_within && is_frame())) {
    throw UsageError(output + " is an input, and would be overwritten");
  }
}

}  // namespace yawbox::tools
