#include <algorithm>
#include <filesystem>
#include <future>
#include <string>
#include <variant>
#include <vector>

#include "cli/progress.hpp"
#include "cli/scans.hpp"

namespace yawbox::tools {
namespace {

struct DetectArguments : ScanArguments {
  std::string scan;
};

/// Without a name for a scan that was given alone.
using Frame = io::FrameFile;

/// What is found in one scan, as it is printed.
struct Findings {
  std::variant<std::vector<Observation<float>>, std::vector<Observation<double>>> objects;
  std::vector<std::string> footprints;
  std::vector<std::int32_t> point_ids;
  /// What is wrong with this scan alone.
  std::optional<Error> fault;
};

template <class T>
Findings find_objects(View<const T> points, const ScanOptions& options, Workspace& workspace) {
  Findings findings;
  findings.point_ids.resize(points.rows());
  Footprints<T> footprints;
  const Floor floor =
      detect_objects(points, options, findings.objects.emplace<std::vector<Observation<T>>>(),
                     footprints, findings.point_ids, workspace);
  check_floor(floor, options);
  for (std::int64_t k = 0; k < footprints.size(); ++k) {
    const Rounded<double> corners(footprints[k]);
    findings.footprints.push_back(io::footprint_text(corners.view(), workspace));
  }
  return findings;
}

Findings find_in(const std::string& path, const ScanArguments& arguments, Workspace& workspace) {
  const ScanFile scan(path, arguments);
  return scan.visit([&](auto points) { return find_objects(points, scan.options(), workspace); });
}

template <class T>
void write_objects(const std::vector<Observation<T>>& objects,
                   const std::vector<std::string>& footprints, const Frame& frame,
                   io::CsvWriter& csv) {
  std::int64_t cluster = 0;
  for (const Observation<T>& object : objects) {
    if (!frame.frame.empty()) csv.text(frame.frame);
    for (int col = 0; col < 7; ++col) csv.number(row_of(object.box)(0, col));
    csv.integer(cluster).integer(object.points);
    csv.text(visibility_name(object.visibility)).text(faces_name(object.seen));
    csv.number(object.range).number(object.top).number(object.clearance);
    csv.text(footprints[cluster++]).end_row();
  }
}

/// Calls `take(frame, findings)` in the frames' order, while threads work on those that follow.
template <class Take>
void find_in_each(const std::vector<Frame>& frames, const DetectArguments& arguments,
                  const Take& take) {
  const std::size_t count = frames.size();
  const std::size_t threads = std::min<std::size_t>(arguments.threads, count);
  std::vector<Workspace> workspaces(threads);
  std::vector<std::future<Findings>> running(threads);
  const auto start = [&](std::size_t k) {
    running[k % threads] =
        std::async(threads > 1 ? std::launch::async : std::launch::deferred,
                   [&, k] { return find_in(frames[k].path, arguments, workspaces[k % threads]); });
  };
  Progress progress("detecting");
  for (std::size_t k = 0; k < threads; ++k) start(k);
  for (std::size_t k = 0; k < count; ++k) {
    Findings findings;
    try {
      findings = running[k % threads].get();
    } catch (const Error& error) {
      findings.fault = error;
    }
    if (k + threads < count) start(k + threads);
    take(frames[k], findings);
    progress.update(static_cast<std::int64_t>(k + 1), static_cast<std::int64_t>(count));
  }
}

void run_detect(const DetectArguments& arguments) {
  std::error_code error;
  const bool is_folder = std::filesystem::is_directory(arguments.scan, error);
  const std::vector<Frame> frames =
      is_folder ? io::list_scan_files(arguments.scan) : std::vector<Frame>{{"", arguments.scan}};
  ScanRun run(frames, arguments);
  io::CsvWriter boxes(run.output);
  if (is_folder) boxes.text("frame");
  for (const char* name : {"x", "y", "z", "dx", "dy", "dz", "yaw", "cluster", "points",
                           "visibility", "seen", "range", "top", "clearance", io::footprint_column})
    boxes.text(name);
  boxes.end_row();

  find_in_each(frames, arguments, [&](const Frame& frame, const Findings& findings) {
    if (findings.fault) {
      if (!is_folder) throw Error(*findings.fault);
      return run.leave_out(*findings.fault);
    }
    std::visit(
        [&](const auto& objects) { write_objects(objects, findings.footprints, frame, boxes); },
        findings.objects);
    run.write_ids(frame, findings.point_ids);
  });
  run.finish(arguments.scan);
}

}  // namespace

void add_detect(Command& program) {
  Command command = program.add_command(
      "detect", "Find the obstacles in a raw LiDAR scan",
      "Removes the ground, clusters the rest, and prints each cluster's box with what was seen of\n"
      "it, and its footprint in WKT. A folder of scans adds a frame column. Metres and radians.\n"
      "\n"
      "--mount is the pose of the points' frame in a level frame whose origin is on the floor,\n"
      "with fixed axes as in ROS. The boxes and --robot are then in the level frame, and\n"
      "--sensor stays in the points'. Give --mount indoors: without it, a scan whose floor is in\n"
      "doubt is refused.\n"
      "\n"
      "Examples:\n"
      "  yawbox detect scan.bin --point-ids ids.csv\n"
      "  yawbox detect upside-down.pcd --mount 0.2,0,1.1,3.1416,0,0");
  DetectArguments& arguments = command.on_run(run_detect);
  command.text("SCAN", "", arguments.scan, std::string(points_help) + "; or a folder of them")
      .required();
  add_mount_option(command, arguments.options.mount, "Where the points' frame is above the floor");
  command.numbers("--sensor", "X,Y,Z", arguments.sensor, "Default: a PCD's VIEWPOINT, else 0,0,0");
  add_scan_options(command, arguments);
  add_read_options(command, arguments.read, Reads::points);
}

}  // namespace yawbox::tools
