#include <charconv>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/drawing/birds_eye.hpp"
#include "cli/inputs.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::tools {
namespace {

struct ViewArguments {
  std::string scan;
  std::vector<std::string> boxes;
  std::string output;
  std::string point_ids;
  std::vector<double> window;
  SceneOptions scene;
};

/// The last `parts` parts of a path.
std::string path_tail(std::string path, int parts) {
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  std::size_t start = path.size();
  for (; parts > 0; --parts) {
    start = start == 0 ? std::string::npos : path.rfind('/', start - 1);
    if (start == std::string::npos) return path;
  }
  return path.substr(start + 1);
}

/// The file's name; with its folder if another has that name, as KITTI's labels and results do.
std::string layer_name(const std::string& path, const std::vector<std::string>& paths) {
  for (const std::string& other : paths) {
    if (other != path && path_tail(other, 1) == path_tail(path, 1)) return path_tail(path, 2);
  }
  return path_tail(path, 1);
}

std::optional<Window> window_of(const std::vector<double>& corners) {
  if (corners.empty()) return std::nullopt;
  const Window window{corners[0], corners[1], corners[2], corners[3]};
  if (window.width() > 0 && window.height() > 0) return window;
  throw UsageError("--window needs X0 < X1 and Y0 < Y1");
}

/// The file that `detect` writes: a header, and then an id for each point. For a folder, each
/// follows the name of its frame.
std::vector<std::int32_t> read_point_ids(const std::string& path, const std::string& frame,
                                         std::int64_t points) {
  std::istringstream text(io::read_file(path));
  std::string line;
  const bool has_frames = text >> line && line == "frame,cluster";
  if (!has_frames && line != "cluster") {
    throw Error(path + ": must start with the header \"cluster\", as detect writes it");
  }
  auto frames = io::Categories::for_frames();
  frames.id(frame);
  std::string name;
  bool is_wanted = !has_frames;
  std::vector<std::int32_t> ids;
  for (std::int64_t number = 2; std::getline(text >> std::ws, line); ++number) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    const std::size_t start = has_frames ? line.rfind(',') + 1 : 0;
    if (start > 0 && line.compare(0, start, name) != 0) {
      name = line.substr(0, start);
      // Without the quotes or the apostrophe that CSV may have put around it.
      const std::size_t first = name.find_first_not_of("\"'");
      is_wanted = frames.id(name.substr(first, name.find_last_not_of("\",") + 1 - first)) == 0;
    }
    if (!is_wanted) continue;
    const char* const end = line.data() + line.size();
    const auto [stop, error] = std::from_chars(line.data() + start, end, ids.emplace_back());
    if (error == std::errc() && stop == end && ids.back() >= -2) continue;
    throw Error(path + ": line " + std::to_string(number) + ": " + io::quote(line.substr(start)) +
                " is no cluster from 0, nor -1 for the ground or -2 for neither");
  }
  if (has_frames && ids.empty()) {
    throw Error(path + ": has no id of frame " + io::quote(frame) +
                ", which is the scan's name unless --frame gives another");
  }
  if (static_cast<std::int64_t>(ids.size()) == points) return ids;
  throw Error(path + ": has " + std::to_string(ids.size()) + " ids, but the scan has " +
              std::to_string(points) + " points");
}

void run_view(const ViewArguments& arguments) {
  check_svg_path(arguments.output);
  protect_input(arguments.scan, arguments.output);
  protect_input(arguments.point_ids, arguments.output);
  protect_input(arguments.scene.calibration, arguments.output);
  for (const std::string& path : arguments.boxes) protect_input(path, arguments.output);

  BirdsEye picture;
  picture.window = window_of(arguments.window);
  picture.title = path_tail(arguments.scan, 1);
  if (!arguments.scene.frame.empty()) picture.title += ", frame " + arguments.scene.frame;
  const bool has_scan = !io::shows_boxes(arguments.scan, arguments.scene);
  std::vector<std::string> paths = arguments.boxes;
  if (!has_scan) paths.insert(paths.begin(), arguments.scan);
  auto [scan, tables] = read_scene(has_scan ? arguments.scan : "", paths, arguments.scene,
                                   !arguments.point_ids.empty());
  const auto has = [&columns = scan.columns](const char* name) {
    return io::find_column(columns, name) != nullptr;
  };
  if (has("dx") && has("yaw"))
    throw UsageError("a pipe is taken for the scan, but has boxes; save them to a file");
  picture.has_scan = has_scan;
  picture.points = scan.points();
  if (!arguments.point_ids.empty()) {
    const std::string& frame = arguments.scene.frame;
    picture.point_ids =
        read_point_ids(arguments.point_ids,
                       frame.empty() ? io::frame_of_file(arguments.scan) : frame, scan.size());
  }
  for (std::size_t k = 0; k < tables.size(); ++k) {
    const std::string name = layer_name(paths[k], paths);
    io::BoxTable& table = tables[k];
    if (is_error_list(table)) {
      for (BoxLayer& layer : layers_by_error(table)) picture.layers.push_back(std::move(layer));
    } else if (paths.size() == 1) {
      picture.layers = layers_by_label(name, table);
    } else {
      picture.layers.push_back({name, std::move(table)});
    }
  }
  // A fit does not know its front, and a chevron would pass for a part of its footprint.
  for (BoxLayer& layer : picture.layers)
    layer.has_headings = io::footprints_of(layer.table) == nullptr;
  io::write_file(arguments.output, draw(std::move(picture)));
}

}  // namespace

void add_view(Command& program) {
  Command command = program.add_command(
      "view", "Draw a scan and its boxes from above",
      "Points are coloured by height. The boxes of one file are coloured by label, and those of\n"
      "several by file. A chevron points along each box's heading. With --all-frames, boxes\n"
      "that have a track column are drawn as trails, each ending in its last box. The WKT\n"
      "polygons of a footprint column are filled, unless their clearance is over 2 m. An arrow\n"
      "shows where vx and vy take a box in one second. An error list of eval is coloured by kind,\n"
      "with the misses dashed.\n"
      "\n"
      "Example:\n"
      "  yawbox view scan.bin truth.csv kept.csv -o scene.svg --window=-20,-15,20,15");
  ViewArguments& arguments = command.on_run(run_view);
  command.text("SCAN", "", arguments.scan, points_help + std::string("; may be left out"))
      .required();
  command.texts("BOXES", "", arguments.boxes, boxes_help);
  command.text("-o,--output", "FILE", arguments.output, "The SVG to write, or - for stdout")
      .required();
  command.numbers("--window", "X0,Y0,X1,Y1", arguments.window,
                  "The part to draw. Default: all boxes and nearly all points");
  command.text("--point-ids", "FILE", arguments.point_ids,
               "Colour the points by the clusters and the ground that detect found");
  add_mount_option(command, arguments.scene.mount, "Move the points as detect's --mount did");
  arguments.scene.needs_footprints = true;
  add_scene_options(command, arguments.scene);
}

}  // namespace yawbox::tools
