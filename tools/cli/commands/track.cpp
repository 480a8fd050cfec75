#include <filesystem>
#include <future>
#include <string>
#include <utility>
#include <vector>

#include "cli/progress.hpp"
#include "cli/scans.hpp"
#include "yawbox/io/nuscenes.hpp"
#include "yawbox/io/track_table.hpp"

namespace yawbox::tools {
namespace {

struct TrackArguments : ScanArguments {
  std::string input;
  std::string poses;
  io::TrackTableOptions tracking;
  std::optional<double> min_confidence;
  bool writes_nuscenes = false;
  std::vector<Argument> for_scans, for_boxes, for_online;
};

void refuse_given(const std::vector<Argument>& options, const std::string& reason) {
  for (const Argument& option : options) {
    if (option.is_given()) throw UsageError(option.name() + reason);
  }
}

void note_doubt(const Error& doubt) { note(message_of(doubt)); }

io::TrackTableOptions tracking_of(const TrackArguments& arguments, io::Reader& reader) {
  io::TrackTableOptions options = arguments.tracking;
  if (!arguments.poses.empty())
    options.poses = reader.poses(arguments.poses, arguments.options.mount);
  reader.refuse_idle_option();
  options.on_doubt = note_doubt;
  return options;
}

/// Says how scans are given, if they seem to have been meant.
void hint_at_scans(const std::string& input) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(input, error)) {
    if (io::holds_scans(entry.path()))
      return note("to track scans, give their own folder, such as " + entry.path().string());
  }
  for (const char* extension : {".bin", ".npy", ".pcd", ".ply"}) {
    if (io::has_extension(input, extension)) note("to track scans, give their folder");
  }
}

void track_boxes(const TrackArguments& arguments) {
  if (arguments.input == "-" && arguments.poses == "-") {
    throw UsageError("the boxes and the poses cannot both come from standard input");
  }
  if (arguments.writes_nuscenes &&
      (arguments.read.tables.empty() || !std::filesystem::is_regular_file(arguments.input))) {
    throw UsageError("--format nuscenes needs a file of nuScenes results, and --tables");
  }
  io::ReadOptions read = arguments.read;
  read.by_drive = true;
  io::Reader reader(read);
  io::BoxFile boxes;
  try {
    boxes = read_box_file(reader, arguments.input);
  } catch (const Error&) {
    hint_at_scans(arguments.input);
    throw;
  }
  refuse_given(arguments.for_scans, " is for a folder of scans, and not for boxes");
  if (arguments.tracking.offline)
    refuse_given(arguments.for_online, " has no effect with --offline");
  io::TrackTableOptions options = tracking_of(arguments, reader);
  options.sensor = sensor_in_plan(arguments.sensor, arguments.options.mount);

  // The benchmark tries every threshold itself, and punishes a recall that is never reached.
  options.tracker.min_confidence = arguments.min_confidence.value_or(
      arguments.writes_nuscenes ? 0 : options.tracker.min_confidence);

  io::Output output;
  if (arguments.writes_nuscenes) {
    io::write_nuscenes_table(io::track_table(boxes, options), arguments.input, output);
    return output.commit();
  }
  bool is_first = true;
  options.on_rows = [&](const io::BoxTable& part) {
    io::write_box_table(part, output, io::first_track_columns, std::exchange(is_first, false));
  };
  options.on_rows(io::track_table(boxes, options));
  output.commit();
}

/// Follows the scans of one drive.
class Drive {
 public:
  explicit Drive(const TrackerOptions& tracking) : tracking_(tracking) {}

  /// Throws for a scan that is of no use.
  ScanTracker& take(const ScanFile& scan, const io::TimedFrame& frame) {
    if (!tracker_) {
      ScanTrackerOptions options = scan.options();
      options.memory = tracking_.memory;
      options.coast = tracking_.coast;
      options.max_points = 1;  // memory is taken as the scans need it
      tracker_.emplace(options);
      sensor_ = options.sensor;
    }
    if (std::exchange(name_, frame.drive) != frame.drive) tracker_->reset();
    scan.visit([&](auto points) {
      const Vector3<double>& own = scan.options().sensor;
      if (own.x != sensor_.x || own.y != sensor_.y || own.z != sensor_.z)
        throw Error(
            "its VIEWPOINT differs from the first scan's; give scans in the sensor's frame");
      tracker_->update(points, frame.time, frame.pose);
      check_floor(tracker_->floor(), scan.options());
    });
    return *tracker_;
  }

 private:
  TrackerOptions tracking_;
  std::optional<ScanTracker> tracker_;
  Vector3<double> sensor_{};
  std::string name_;
};

void track_scans(TrackArguments arguments) {
  refuse_given(arguments.for_boxes, " is for boxes, and not for a folder of scans");
  const Tracker checked(arguments.tracking.tracker);
  const std::vector<io::FrameFile> files =
      io::list_drive(arguments.input, arguments.poses, note_doubt);
  // The options for reading are of the poses, but for those that a scan may need.
  io::ReadOptions of_poses = std::exchange(arguments.read, {});
  std::swap(arguments.read.scan_width, of_poses.scan_width);
  const auto is_a = [&](const char* extension) {
    return io::has_extension(files[0].path, extension);
  };
  if (arguments.poses.empty() || is_a(".csv") || is_a(".tsv") || is_a(".txt") || is_a(".xyz")) {
    std::swap(arguments.read.columns, of_poses.columns);
    std::swap(arguments.read.encoding, of_poses.encoding);
  }
  io::Reader reader(of_poses);
  const io::ScanTimeline timeline(files, arguments.input, tracking_of(arguments, reader));
  const std::vector<io::TimedFrame>& frames = timeline.frames();
  protect_input(arguments.poses, arguments.point_ids);
  ScanRun run(files, arguments);

  const auto start_reading = [&](std::size_t k) {
    if (k == frames.size()) return std::future<ScanFile>();
    return std::async(arguments.threads > 1 ? std::launch::async : std::launch::deferred,
                      [&, k] { return ScanFile(files[frames[k].rows[0]].path, arguments); });
  };
  Progress progress("tracking");
  Drive drive(arguments.tracking.tracker);
  Workspace workspace;
  io::write_box_table(timeline.table_of(frames[0], {}, workspace), run.output,
                      io::first_track_columns);
  std::future<ScanFile> next = start_reading(0);
  for (std::size_t k = 0; k < frames.size(); ++k) {
    std::future<ScanFile> scan = std::exchange(next, start_reading(k + 1));
    const ScanTracker* tracker = nullptr;
    try {
      tracker = &drive.take(scan.get(), frames[k]);
    } catch (const Error& fault) {
      run.leave_out(fault);
      continue;
    }
    io::write_box_table(timeline.table_of(frames[k], tracker->tracks(), workspace), run.output,
                        io::first_track_columns, /*has_header=*/false);
    run.write_ids(files[frames[k].rows[0]], tracker->point_ids());
    progress.update(static_cast<std::int64_t>(k + 1), static_cast<std::int64_t>(frames.size()));
  }
  run.finish(arguments.input);
}

void run_track(const TrackArguments& arguments) {
  io::holds_scans(arguments.input, arguments.read) ? track_scans(arguments)
                                                   : track_boxes(arguments);
}

}  // namespace

void add_track(Command& program) {
  Command command = program.add_command(
      "track", "Follow objects through scans, or through boxes",
      "Prints each frame's tracks in that frame's own coordinates. motion is unknown, still or\n"
      "moving. vx and vy are in m/s, over the ground; for boxes that takes --poses. score is the\n"
      "track's confidence, and index the row from 0 or the cluster that it was seen as, or -1.\n"
      "Without --offline, no row depends on a later frame. Scans take the options of detect, and\n"
      "need no poses.\n"
      "\n"
      "Examples:\n"
      "  yawbox track velodyne --rate 10 > tracks.csv\n"
      "  yawbox track detections.csv --poses poses.txt --rate 10");
  TrackArguments& arguments = command.on_run(run_track);
  TrackerOptions& tracker = arguments.tracking.tracker;
  command.text("INPUT", "", arguments.input, std::string(boxes_help) + "; or a folder of scans")
      .required();
  command.text("--poses", "PATH", arguments.poses,
               "From each frame to a fixed one: matrices, TUM, oxts or a table");
  command.number("--rate", "HZ", arguments.tracking.rate,
                 "Frame numbers a second. Default: by the clock of the input or poses");
  command.number("--memory", "SECONDS", tracker.memory,
                 "How long an unseen object keeps its id. Default: 3");
  arguments.for_online = {command.number("--coast", "SECONDS", tracker.coast,
                                         "How long it is still printed. Default: 0.35")};
  command.numbers("--sensor", "X,Y[,Z]", arguments.sensor, "As for detect. Default: 0,0");
  add_mount_option(command, arguments.options.mount,
                   "As for detect; --poses and --sensor are of the points' frame");
  arguments.for_boxes = {
      command.number("--min-confidence", "C", arguments.min_confidence,
                     "For boxes: print tracks from this score on. Default: 0.5, or 0 for nuscenes"),
      command.flag("--offline", arguments.tracking.offline,
                   "For boxes: judge whole tracks, fill their gaps and smooth them both ways"),
      command.choice<bool>("--format", arguments.writes_nuscenes,
                           {{"csv", false}, {"nuscenes", true}},
                           "For nuScenes results: a box table, or a submission. Default: csv"),
      command.text("--tables", "FOLDER", arguments.read.tables,
                   "For nuScenes results: the tables, such as nuscenes/v1.0-trainval")};
  arguments.for_scans = add_scan_options(command, arguments);
  add_read_options(command, arguments.read, Reads::both);
}

}  // namespace yawbox::tools
