#include "cli/scans.hpp"

#include <array>
#include <cmath>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace yawbox::tools {
namespace {

ScanOptions options_of(const ScanArguments& arguments) {
  ScanOptions options = arguments.options;
  if (const std::vector<double>& box = arguments.robot; !box.empty())
    options.robot = {box[0], box[1], box[2], box[3], box[4], box[5], box.size() > 6 ? box[6] : 0};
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

/// glibc would give each scan's memory back to the system, and paging it in again adds a third.
void keep_freed_memory() {
#ifdef __GLIBC__
  constexpr int largest_kept = 32 << 20;  // bytes; the most that it allows
  mallopt(M_MMAP_THRESHOLD, largest_kept);
  mallopt(M_TRIM_THRESHOLD, 4 * largest_kept);
#endif
}

}  // namespace

std::vector<Argument> add_scan_options(Command& command, ScanArguments& arguments) {
  ScanOptions& options = arguments.options;
  constexpr int most_threads = 1024;
  return {
      command.text("--point-ids", "FILE", arguments.point_ids,
                   "Write each point's object: -1 is ground, -2 neither"),
      command.numbers("--robot", "X,Y,Z,DX,DY,DZ[,YAW]", arguments.robot,
                      "Leave out the points in this box"),
      command.number("--max-range", "M", options.max_range,
                     "Leave out farther points. Default: 200"),
      command.number("--max-height", "M", options.max_height,
                     "Leave out points higher above the ground. Default: 4.5"),
      command.number("--ground-tolerance", "M", options.ground_tolerance,
                     "Points up to this height are ground. Default: 0.18"),
      command.number("--reach", "M", options.reach,
                     "The gap that a near cluster bridges. Default: 0.3"),
      command.integer("--min-points", "N", options.min_points, 1, max_count,
                      "The fewest points of a cluster. Default: 5"),
      command.integer("--threads", "N", arguments.threads, 1, most_threads,
                      "The most scans to read or work on at once. Default: one for each core"),
      add_precision_option(command, arguments.compute),
  };
}

ScanFile::ScanFile(const std::string& path, const ScanArguments& arguments)
    : path_(path),
      scan_(io::read_scan_or_points(path, arguments.read)),
      options_(options_of(arguments)) {
  std::array<double, 3> sensor{};
  if (const auto* const table = std::get_if<io::PointTable>(&scan_)) {
    io::check_one_scan(*table, path);
    sensor = table->sensor;
  }
  std::copy(arguments.sensor.begin(), arguments.sensor.end(), sensor.begin());
  options_.sensor = {sensor[0], sensor[1], sensor[2]};

  // All points that count are near the sensor, so its place in both frames decides the precision.
  const Vector3<double> level = options_.mount.value_or(Pose()) * options_.sensor;
  const double places[] = {sensor[0], sensor[1], sensor[2], level.x, level.y, level.z};
  is_float_ = uses_float(arguments.compute, {View<const double>(places, 2, 3)});
  std::visit([&](const auto& scan) { check_not_empty(scan.points(), path); }, scan_);
}

ScanRun::ScanRun(const std::vector<io::FrameFile>& files, const ScanArguments& arguments)
    : scans_(files.size()) {
  keep_freed_memory();
  // A bad option throws here, once, so whatever a scan throws later is that scan's own fault.
  Workspace workspace;
  find_ground(View<const float>(nullptr, 0, 3), options_of(arguments), {}, View<float>(),
              workspace);
  if (arguments.point_ids.empty()) return;
  if (arguments.point_ids == "-")
    throw UsageError("--point-ids needs a file, as the boxes go to standard output");
  for (const io::FrameFile& file : files) protect_input(file.path, arguments.point_ids);
  ids_.emplace(arguments.point_ids).write(files[0].frame.empty() ? "cluster\n" : "frame,cluster\n");
}

void ScanRun::write_ids(const io::FrameFile& file, const std::vector<std::int32_t>& ids) {
  if (!ids_) return;
  io::CsvWriter csv(*ids_);
  // Neighbouring points mostly share their id.
  for (auto run = ids.begin(); run != ids.end();) {
    const auto end = std::find_if(run, ids.end(), [run](std::int32_t id) { return id != *run; });
    if (!file.frame.empty()) csv.text(file.frame);
    csv.integer(*run).end_row(end - run);
    run = end;
  }
}

void ScanRun::leave_out(const Error& fault) {
  ++faults_;
  note(message_of(fault));
}

void ScanRun::finish(const std::string& folder) {
  if (faults_ < scans_) {
    if (ids_) ids_->commit();
    output.commit();
  }
  if (faults_ == 0) return;
  throw Error::bad_file(folder, std::to_string(faults_) + " of its " + std::to_string(scans_) +
                                    " scans had to be left out");
}

}  // namespace yawbox::tools
