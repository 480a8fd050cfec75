#include <algorithm>
#include <filesystem>
#include <future>
#include <string>
#include <thread>
#include <vector>

#include "cli/command.hpp"
#include "cli/compute.hpp"
#include "cli/input/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/scan.hpp"

namespace yawbox::tools {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  std::string scan;
  std::string point_ids;
  std::vector<double> sensor;
  std::vector<double> robot;
  ScanOptions options;
  std::int64_t threads = std::max(1U, std::thread::hardware_concurrency());
  io::ReadOptions read;
  ComputeOptions compute;
};

struct Frame {
  std::string name;  ///< empty for a scan that was named alone
  std::string path;
};

/// What is found in one scan, as it is printed.
struct Findings {
  std::vector<Observation<float>> floats;  ///< one of these two is filled
  std::vector<Observation<double>> doubles;
  std::vector<std::int32_t> point_ids;
};

ScanOptions options_of(const Arguments& arguments) {
  ScanOptions options = arguments.options;
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw UsageError(message);
  };
  require(options.max_range > 0 && options.max_range <= ScanOptions::farthest_range,
          "--max-range must be above 0 and at most 1000 metres");
  require(options.ground_tolerance >= 0, "--ground-tolerance must be at least 0");
  require(options.reach >= ScanOptions::least_reach && options.reach <= ScanOptions::most_reach,
          "--reach must be from 0.05 to 2 metres");
  if (const std::vector<double>& box = arguments.robot; !box.empty()) {
    options.robot = {box[0], box[1], box[2], box[3], box[4], box[5], box.size() > 6 ? box[6] : 0};
    require(geometry::is_valid(*options.robot), "the sides of --robot must be at least 0");
  }
  return options;
}

/// Shorter numbers come first, so that 9 is before 10.
bool precedes(const Frame& a, const Frame& b) {
  const auto padded = [](const std::string& name) {
    constexpr std::size_t longest_number = 32;
    std::string key;
    for (std::size_t at = 0; at < name.size();) {
      const std::size_t digits =
          std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
      const bool is_fraction = at > 0 && name[at - 1] == '.';
      if (digits > 0 && !is_fraction)
        key.append(longest_number - std::min(digits, longest_number), '0');
      key.append(name, at, std::max<std::size_t>(digits, 1));
      at += std::max<std::size_t>(digits, 1);
    }
    return key;
  };
  return std::pair(padded(a.name), a.path) < std::pair(padded(b.name), b.path);
}

/// Tables count only in a folder with no other scans, beside which they are mostly labels or poses.
std::vector<Frame> list_frames(const std::string& folder) {
  std::vector<Frame> scans;
  std::vector<Frame> tables;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string file = entry.path().filename().string();
    if (file.front() == '.' || entry.is_directory(error)) continue;
    const auto is_among = [&](std::initializer_list<const char*> extensions) {
      return std::any_of(extensions.begin(), extensions.end(),
                         [&](const char* extension) { return io::has_extension(file, extension); });
    };
    const fs::path stem = entry.path().stem();
    const Frame frame{(is_among({".pcd.bin"}) ? stem.stem() : stem).string(),
                      entry.path().string()};
    if (is_among({".bin", ".npy", ".pcd", ".ply"})) scans.push_back(frame);
    if (is_among({".csv", ".tsv", ".txt", ".xyz"})) tables.push_back(frame);
  }
  if (error) throw Error(folder + ": " + error.message());
  std::vector<Frame>& frames = scans.empty() ? tables : scans;
  if (frames.empty())
    throw Error(folder + ": holds no .bin, .npy, .pcd or .ply file, and no table");
  std::sort(frames.begin(), frames.end(), precedes);
  const auto twin =
      std::adjacent_find(frames.begin(), frames.end(),
                         [](const Frame& a, const Frame& b) { return a.name == b.name; });
  if (twin != frames.end())
    throw Error(twin[0].path + " and " + twin[1].path + " would be the same frame");
  return frames;
}

void refuse_several_frames(const std::string& path, const io::PointTable& scan) {
  const io::TextColumn* frames = io::find_column(scan.columns, "frame");
  if (frames == nullptr) return;
  auto names = io::Categories::for_frames();
  names.ids(*frames);
  if (names.names().size() > 1)
    throw Error(path + ": holds several frames; give a folder with a file for each scan");
}

Findings find_in(const std::string& path, const Arguments& arguments, ScanOptions options,
                 Workspace& workspace) {
  const io::PointTable scan = read_point_file(path, arguments.read);
  refuse_several_frames(path, scan);
  const double* sensor = arguments.sensor.empty() ? scan.sensor.data() : arguments.sensor.data();
  options.sensor = {sensor[0], sensor[1], sensor[2]};

  Findings findings;
  findings.point_ids.resize(scan.size());
  // All points that count are near the sensor, so its position decides the precision.
  const bool is_float = uses_float(arguments.compute, {View<const double>(sensor, 1, 3)});
  try {
    if (is_float) {
      const Rounded<float> points(scan.points());
      detect_objects(points.view(), options, findings.floats, findings.point_ids, workspace);
    } else {
      detect_objects(scan.points(), options, findings.doubles, findings.point_ids, workspace);
    }
  } catch (const Error&) {
    // The options have been checked, which leaves one cause.
    throw UsageError(
        path +
        ": the points lie over 100 m from the sensor; for a scan in a map's frame give "
        "--sensor X,Y,Z, and note that lengths must be in metres");
  }
  return findings;
}

template <class T>
void write_objects(const std::vector<Observation<T>>& objects, const Frame& frame,
                   io::CsvWriter& csv) {
  std::int64_t cluster = 0;
  for (const Observation<T>& object : objects) {
    if (!frame.name.empty()) csv.text(frame.name);
    for (int col = 0; col < 7; ++col) csv.number(row_of(object.box)(0, col));
    csv.integer(cluster++).integer(object.points);
    csv.text(visibility_name(object.visibility)).text(faces_name(object.seen));
    csv.number(object.range).number(object.top).number(object.clearance).end_row();
  }
}

void write_ids(const std::vector<std::int32_t>& ids, const Frame& frame, io::CsvWriter& csv) {
  for (const std::int32_t id : ids) {
    if (!frame.name.empty()) csv.text(frame.name);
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
void find_in_each(const std::vector<Frame>& frames, const Arguments& arguments, const Take& take) {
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
    const Findings findings = running[k % threads].get();
    if (k + threads < count) start(k + threads);
    take(frames[k], findings);
    progress.update(static_cast<std::int64_t>(k + 1), static_cast<std::int64_t>(count));
  }
}

void run(const Arguments& arguments) {
  std::error_code error;
  const bool is_folder = fs::is_directory(arguments.scan, error);
  const std::vector<Frame> frames =
      is_folder ? list_frames(arguments.scan) : std::vector<Frame>{{"", arguments.scan}};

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
                "range", "top", "clearance"},
               boxes);

  find_in_each(frames, arguments, [&](const Frame& frame, const Findings& findings) {
    write_objects(findings.floats, frame, boxes);
    write_objects(findings.doubles, frame, boxes);
    if (ids) write_ids(findings.point_ids, frame, *ids);
  });
  if (ids_output) ids_output->commit();
  output.commit();
}

}  // namespace

void add_detect(Command& program) {
  Command command = program.add_command(
      "detect", "Find the obstacles in a raw LiDAR scan",
      "Removes the ground, clusters the rest, and prints each cluster's box with what was seen of\n"
      "it. A folder of scans adds a frame column. Metres and radians.\n"
      "\n"
      "Example:\n"
      "  yawbox detect scan.bin --point-ids ids.csv");
  Arguments& arguments = command.on_run(run);
  ScanOptions& options = arguments.options;
  command.text("SCAN", "", arguments.scan, std::string(points_help) + "; or a folder of them")
      .required();
  command.text("--point-ids", "FILE", arguments.point_ids,
               "Write each point's cluster: -1 is ground, -2 neither");
  command.numbers("--sensor", "X,Y,Z", arguments.sensor, "Default: a PCD's VIEWPOINT, else 0,0,0");
  command.numbers("--robot", "X,Y,Z,DX,DY,DZ[,YAW]", arguments.robot,
                  "Leave out the points in this box");
  command.number("--max-range", "M", options.max_range, "Leave out farther points. Default: 200");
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
