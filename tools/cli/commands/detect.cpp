#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <future>
#include <string>
#include <thread>
#include <variant>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "cli/command.hpp"
#include "cli/compute.hpp"
#include "cli/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/scan.hpp"

namespace yawbox::tools {
namespace {

namespace fs = std::filesystem;

struct DetectArguments {
  std::string scan;
  std::string point_ids;
  std::vector<double> sensor;
  std::vector<double> robot;
  ScanOptions options;
  std::int64_t threads = std::max(1U, std::thread::hardware_concurrency());
  io::ReadOptions read;
  ComputeOptions compute;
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

ScanOptions options_of(const DetectArguments& arguments) {
  ScanOptions options = arguments.options;
  if (const std::vector<double>& box = arguments.robot; !box.empty())
    options.robot = {box[0], box[1], box[2], box[3], box[4], box[5], box.size() > 6 ? box[6] : 0};
  // A bad option throws here, once, so whatever a scan throws later is that scan's own fault.
  Workspace workspace;
  find_ground(View<const float>(nullptr, 0, 3), options, {}, View<float>(), workspace);
  return options;
}

/// A sensor that gave nothing has not seen a clear road.
template <class Stored>
void check_not_empty(View<const Stored> points, const std::string& path) {
  for (std::int64_t row = 0; row < points.rows(); ++row) {
    if (std::isnormal(std::hypot(points(row, 0), points(row, 1), points(row, 2)))) return;
  }
  throw Error::bad_file(path, "is empty: it holds no measured point");
}

template <class T, class Stored>
Findings find_objects(View<const Stored> points, const ScanOptions& options, Workspace& workspace) {
  Findings findings;
  findings.point_ids.resize(points.rows());
  Footprints<T> footprints;
  const Floor floor = detect_objects(Rounded<T>(points.middle_cols(0, 3)).view(), options,
                                     findings.objects.emplace<std::vector<Observation<T>>>(),
                                     footprints, findings.point_ids, workspace);
  check_floor(floor, options);
  for (std::int64_t k = 0; k < footprints.size(); ++k) {
    const Rounded<double> corners(footprints[k]);
    findings.footprints.push_back(io::footprint_text(corners.view(), workspace));
  }
  return findings;
}

Findings find_in(const std::string& path, const DetectArguments& arguments, ScanOptions options,
                 Workspace& workspace) {
  const auto file = io::read_scan_or_points(path, arguments.read);
  std::array<double, 3> sensor{};
  if (const auto* const table = std::get_if<io::PointTable>(&file)) {
    io::check_one_scan(*table, path);
    sensor = table->sensor;
  }
  std::copy(arguments.sensor.begin(), arguments.sensor.end(), sensor.begin());
  options.sensor = {sensor[0], sensor[1], sensor[2]};

  // All points that count are near the sensor, so its place in both frames decides the precision.
  const Vector3<double> level = options.mount.value_or(Pose()) * options.sensor;
  const double places[] = {sensor[0], sensor[1], sensor[2], level.x, level.y, level.z};
  const bool is_float = uses_float(arguments.compute, {View<const double>(places, 2, 3)});
  const auto find = [&](const auto& scan) {
    check_not_empty(scan.points(), path);
    try {
      return is_float ? find_objects<float>(scan.points(), options, workspace)
                      : find_objects<double>(scan.points(), options, workspace);
    } catch (const Error& error) {
      throw Error(path + ": " + error.problem(Error::mention));
    }
  };
  return std::visit(find, file);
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

void write_ids(const std::vector<std::int32_t>& ids, const Frame& frame, io::CsvWriter& csv) {
  for (const std::int32_t id : ids) {
    if (!frame.frame.empty()) csv.text(frame.frame);
    csv.integer(id).end_row();
  }
}

void write_header(bool has_frames, std::initializer_list<const char*> names, io::CsvWriter& csv) {
  if (has_frames) csv.text("frame");
  for (const char* name : names) csv.text(name);
  csv.end_row();
}

/// Calls `take(frame, findings)` in the frames' order, while threads work on those that follow.
template <class Take>
void find_in_each(const std::vector<Frame>& frames, const DetectArguments& arguments,
                  const Take& take) {
  const ScanOptions options = options_of(arguments);
  const std::size_t count = frames.size();
  const std::size_t threads = std::min<std::size_t>(arguments.threads, count);
  std::vector<Workspace> workspaces(threads);
  std::vector<std::future<Findings>> running(threads);
  const auto start = [&](std::size_t k) {
    running[k % threads] = std::async(
        threads > 1 ? std::launch::async : std::launch::deferred,
        [&, k] { return find_in(frames[k].path, arguments, options, workspaces[k % threads]); });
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

/// glibc would give each scan's memory back to the system, and paging it in again adds a third.
void keep_freed_memory() {
#ifdef __GLIBC__
  constexpr int largest_kept = 32 << 20;  // bytes; the most that it allows
  mallopt(M_MMAP_THRESHOLD, largest_kept);
  mallopt(M_TRIM_THRESHOLD, 4 * largest_kept);
#endif
}

void run_detect(const DetectArguments& arguments) {
  keep_freed_memory();
  std::error_code error;
  const bool is_folder = fs::is_directory(arguments.scan, error);
  const std::vector<Frame> frames =
      is_folder ? io::list_scan_files(arguments.scan) : std::vector<Frame>{{"", arguments.scan}};

  std::optional<io::Output> ids_output;
  std::optional<io::CsvWriter> ids;
  if (!arguments.point_ids.empty()) {
    if (arguments.point_ids == "-")
      throw UsageError("--point-ids needs a file, as the boxes go to standard output");
    for (const Frame& frame : frames) protect_input(frame.path, arguments.point_ids);
    write_header(is_folder, {"cluster"}, ids.emplace(ids_output.emplace(arguments.point_ids)));
  }
  io::Output output;
  io::CsvWriter boxes(output);
  write_header(is_folder,
               {"x", "y", "z", "dx", "dy", "dz", "yaw", "cluster", "points", "visibility", "seen",
                "range", "top", "clearance", io::footprint_column},
               boxes);

  std::size_t faults = 0;
  find_in_each(frames, arguments, [&](const Frame& frame, const Findings& findings) {
    if (findings.fault) {
      if (!is_folder) throw Error(*findings.fault);
      ++faults;
      return note(message_of(*findings.fault));
    }
    std::visit(
        [&](const auto& objects) { write_objects(objects, findings.footprints, frame, boxes); },
        findings.objects);
    if (ids) write_ids(findings.point_ids, frame, *ids);
  });
  if (faults < frames.size()) {
    if (ids_output) ids_output->commit();
    output.commit();
  }
  if (faults == 0) return;
  throw Error::bad_file(arguments.scan, std::to_string(faults) + " of its " +
                                            std::to_string(frames.size()) +
                                            " scans had to be left out");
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
  ScanOptions& options = arguments.options;
  command.text("SCAN", "", arguments.scan, std::string(points_help) + "; or a folder of them")
      .required();
  command.text("--point-ids", "FILE", arguments.point_ids,
               "Write each point's cluster: -1 is ground, -2 neither");
  add_mount_option(command, options.mount, "Where the points' frame is above the floor");
  command.numbers("--sensor", "X,Y,Z", arguments.sensor, "Default: a PCD's VIEWPOINT, else 0,0,0");
  command.numbers("--robot", "X,Y,Z,DX,DY,DZ[,YAW]", arguments.robot,
                  "Leave out the points in this box");
  command.number("--max-range", "M", options.max_range, "Leave out farther points. Default: 200");
  command.number("--max-height", "M", options.max_height,
                 "Leave out points higher above the ground. Default: 4.5");
  command.number("--ground-tolerance", "M", options.ground_tolerance,
                 "Points up to this height are ground. Default: 0.18");
  command.number("--reach", "M", options.reach,
                 "The gap that a near cluster bridges. Default: 0.3");
  command.integer("--min-points", "N", options.min_points, 1, max_count,
                  "The fewest points of a cluster. Default: 5");
  constexpr int most_threads = 1024;
  command.integer("--threads", "N", arguments.threads, 1, most_threads,
                  "Scans to work on at once. Default: one for each core");
  add_read_options(command, arguments.read, Reads::points);
  add_precision_option(command, arguments.compute);
}

}  // namespace yawbox::tools
