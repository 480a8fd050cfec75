#include "cli/input/inputs.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <sstream>
#include <utility>

#include "cli/drawing/svg.hpp"
#include "cli/progress.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

/// The rows that lie in the scene; nothing stands for all of them.
std::optional<std::vector<std::int32_t>> scene_rows(const std::string& path,
                                                    const io::TextColumn* column,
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
                     " frames, but a scan shows one; choose it with --frame (the first is " +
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

/// Whether a column's name says which `word` a row has: "Frame_ID" does, but not "frame_count".
bool identifies(std::string_view name, std::string_view word) {
  if (!io::equal_ignoring_case(name.substr(0, word.size()), word)) return false;
  name.remove_prefix(std::min(name.find_first_not_of("_- .", word.size()), name.size()));
  const auto endings = {"", "s", "id", "idx", "index", "no", "nr", "num", "number", "name"};
  return std::any_of(endings.begin(), endings.end(),
                     [&](const char* ending) { return io::equal_ignoring_case(name, ending); });
}

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

io::ColumnChoice parse_column_choice(const std::string& item) {
  const std::size_t sign = item.find('=');
  if (sign == std::string::npos) {
    throw UsageError("--columns takes items such as frame=timestamp, but has " + io::quote(item));
  }
  io::ColumnChoice choice{trimmed(item.substr(0, sign)), {}};
  std::istringstream sources(item.substr(sign + 1));
  for (std::string source; std::getline(sources, source, '+');) {
    choice.sources.push_back(trimmed(source));
  }
  return choice;
}

}  // namespace

void refuse_misnamed_column(const std::string& path, const io::BoxTable& table, const char* name,
                            std::initializer_list<std::string_view> words) {
  if (io::find_column(table.columns, name) != nullptr) return;
  for (const io::TextColumn& column : table.columns) {
    const auto is_named = [&](std::string_view word) { return identifies(column.name(), word); };
    if (std::none_of(words.begin(), words.end(), is_named)) continue;
    for (std::int64_t row = 1; row < column.size(); ++row) {
      if (column[row] == column[0]) continue;
      throw Error(path + ": has no " + name + " column, but its boxes differ in " +
                  io::quote(column.name()) + "; rename that to \"" + name +
                  "\" to keep them apart, or to \"other\" to take them together");
    }
  }
}

void add_read_options(Command& command, io::ReadOptions& options, Reads reads) {
  command.values(
      "--columns", "OURS=THEIRS",
      [&options](const std::string& item) { options.columns.push_back(parse_column_choice(item)); },
      "Name a table's columns, as in dx=l,frame=scene+time");
  command.text("--encoding", "NAME", options.encoding,
               "Of text files, such as CP1252 or UTF-16. Default: UTF-8");
  if (reads != Reads::points) {
    command.choice<std::optional<io::AngleUnit>>(
        "--angles", options.angles,
        {{"degrees", io::AngleUnit::degrees}, {"radians", io::AngleUnit::radians}},
        "The unit of the boxes' yaw. Default: radians");
    command.text("--calib", "PATH", options.calibration,
                 "For KITTI labels: a calibration file, or a folder of them");
    command.choice<std::optional<io::KittiAxes>>("--axes", options.axes,
                                                 {{"camera", io::KittiAxes::camera},
                                                  {"lidar", io::KittiAxes::lidar},
                                                  {"lidar-bottom", io::KittiAxes::lidar_bottom}},
                                                 "The frame of KITTI labels. Default: camera");
  }
  if (reads != Reads::boxes) {
    constexpr int widest = 1024;  // far more than any sensor writes, so a greater number is a slip
    command.integer("--scan-width", "N", options.scan_width, 3, widest,
                    "Floats per point in a .bin scan. Default: 4, or 5 in .pcd.bin");
  }
}

io::BoxFile read_box_file(const std::string& path, const io::ReadOptions& options, bool) {
  constexpr std::size_t longest_name = 40;  // a bar that wraps cannot be redrawn
  Progress progress("reading " +
                    Svg::shorten(std::filesystem::path(path).filename().string(), longest_name));
  io::BoxFile file = io::read_boxes(path, options, progress.callback());
  refuse_misnamed_column(path, file.table, "frame", {"frame"});
  return file;
}

std::vector<io::BoxFile> read_box_files(const std::vector<std::string>& paths,
                                        const io::ReadOptions& options) {
  std::vector<io::BoxFile> files;
  for (const std::string& path : paths) {
    files.push_back(read_box_file(path, options));
    const io::BoxFile& a = files.front();
    const io::BoxFile& b = files.back();
    if (a.uncalibrated == b.uncalibrated || a.table.size() == 0 || b.table.size() == 0) continue;
    note((a.uncalibrated ? paths.front() : path) +
         " holds KITTI labels, whose axes are only renamed; if the other boxes are in the LiDAR "
         "frame, give --calib");
  }
  return files;
}

io::PointTable read_point_file(const std::string& path, const io::ReadOptions& options) {
  return io::read_points(path, options);
}

void add_scene_options(Command& command, SceneOptions& options, Reads reads) {
  command.text("--frame", "NAME", options.frame, "Take only this frame from files with frames");
  command.flag("--all-frames", options.all_frames, "Put all frames into the one scene");
  add_read_options(command, options, reads);
}

SceneFiles read_scene(const std::string& scan, const std::vector<std::string>& boxes,
                      const SceneOptions& options) {
  SceneFiles scene{read_point_file(scan, options), {}};
  if (const auto rows = scene_rows(scan, io::find_column(scene.scan.columns, "frame"), options)) {
    scene.scan = io::select_rows(scene.scan, *rows);
  }
  for (const std::string& path : boxes) {
    io::BoxFile file = read_box_file(path, options);
    if (file.uncalibrated && file.table.size() > 0) {
      throw UsageError(path +
                       " holds KITTI labels, which are in the camera's frame; beside a scan they "
                       "need --calib");
    }
    const auto rows = scene_rows(path, file.table.frames(), options);
    scene.boxes.push_back(rows ? io::select_rows(file.table, *rows) : std::move(file.table));
  }
  return scene;
}

void add_column(io::BoxTable& table, io::TextColumn results) {
  for (io::TextColumn& column : table.columns) {
    if (!io::equal_ignoring_case(column.name(), results.name())) continue;
    std::string free_name = column.name();
    while (io::find_column(table.columns, free_name) != nullptr) free_name.insert(0, "input_");
    column.rename(free_name);
  }
  table.columns.push_back(std::move(results));
}

void add_column(io::BoxTable& table, const std::string& name, View<const std::int32_t> values) {
  io::TextColumn column(name);
  for (std::int64_t row = 0; row < values.rows(); ++row) {
    column.push_back(std::to_string(values(row)));
  }
  add_column(table, std::move(column));
}

void check_svg_path(const std::string& path) {
  if (io::has_extension(path, ".svg") || !std::filesystem::path(path).has_extension()) return;
  throw UsageError(path + ": the picture is SVG, so its name must end in .svg");
}

void protect_input(const std::string& input, const std::string& output) {
  namespace fs = std::filesystem;
  std::error_code error;
  const auto is_output = [&](const fs::path& path) { return fs::equivalent(path, output, error); };
  const fs::path name = fs::path(output).filename();
  if (is_output(input == "-" ? "/dev/stdin" : input) ||
      (!input.empty() && io::has_extension(output, ".txt") &&
       (is_output(input / name) || is_output(input / ("data" / name))))) {
    throw UsageError(output + " is an input, and would be overwritten");
  }
}

}  // namespace yawbox::tools
