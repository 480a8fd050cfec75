#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/input/inputs.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/tracker.hpp"

namespace yawbox::tools {
namespace {

struct Arguments {
  std::string boxes;
  std::string poses;
  double rate = NAN;
  std::vector<double> sensor{0, 0};
  TrackerOptions tracker;
  io::ReadOptions read;
};

using Frames = std::vector<io::TimedFrame>;

void check_arguments(const Arguments& arguments) {
  const TrackerOptions& options = arguments.tracker;
  if (arguments.rate <= 0) throw UsageError("--rate must be above 0");
  if (options.memory < 0 || options.coast < 0)
    throw UsageError("--memory and --coast cannot be negative");
  if (options.min_confidence < 0 || options.min_confidence > 1) {
    throw UsageError("--min-confidence must be from 0 to 1");
  }
  if (arguments.boxes == "-" && arguments.poses == "-") {
    throw UsageError("the boxes and the poses cannot both come from standard input");
  }
}

io::BoxFile read_boxes(const Arguments& arguments) {
  const bool has_poses = !arguments.poses.empty();
  // An encoding that the boxes do not need may be that of the poses.
  if (has_poses && !arguments.read.encoding.empty())
    return io::Reader(arguments.read).boxes(arguments.boxes);
  return read_box_file(arguments.boxes, arguments.read, has_poses);
}

std::optional<io::PoseTable> read_poses(const Arguments& arguments, const io::BoxFile& boxes) {
  if (arguments.poses.empty()) return std::nullopt;
  if (boxes.uncalibrated && boxes.table.size() > 0) {
    throw UsageError(arguments.boxes + " holds KITTI labels, which need --calib beside poses");
  }
  return io::read_poses(arguments.poses, arguments.read);
}

/// Drives that share frame numbers would be taken for one.
void refuse_several_drives(const std::string& path, const io::BoxTable& table) {
  for (const char* name : {"sequence", "scene", "drive", "segment", "log_id"}) {
    const io::TextColumn* column = io::find_column(table.columns, name);
    for (std::int64_t row = 1; column != nullptr && row < column->size(); ++row) {
      if ((*column)[row] == (*column)[0]) continue;
      throw Error(path + ": its boxes differ in " + io::quote(column->name()) +
                  ", but track follows one drive at a time");
    }
  }
}

/// Times in another unit would silently give every box a track of its own.
void refuse_distant_frames(const Arguments& arguments, const Frames& frames) {
  double least = HUGE_VAL;
  for (std::size_t k = 1; k < frames.size(); ++k) {
    least = std::min(least, frames[k].time - frames[k - 1].time);
  }
  if (frames.size() < 2 || least <= arguments.tracker.memory) return;
  throw Error(
      arguments.boxes + ": its frames are " + io::Digits(least).string() +
      " s apart or more, which no track outlasts; times are in seconds, and --rate says how "
      "many frame numbers pass in one");
}

/// What `detect` saw of each cluster; nothing for a detector's boxes.
std::optional<std::vector<Observation<double>>> observations_of(const io::BoxFile& file,
                                                                const Arguments& arguments) {
  const io::BoxTable& table = file.table;
  const io::TextColumn* seen = io::find_column(table.columns, "seen");
  if (seen == nullptr || io::find_column(table.columns, "visibility") == nullptr)
    return std::nullopt;
  std::vector<Observation<double>> observations(table.size());
  for (std::int64_t row = 0; row < table.size(); ++row) {
    const std::optional<Faces> faces = faces_named((*seen)[row]);
    if (!faces) {
      throw Error(arguments.boxes + ": line " + std::to_string(file.lines.line_of(row)) +
                  ": seen is " + io::quote((*seen)[row]) +
                  ", but must name faces, as \"rear+left\" and \"none\" do");
    }
    observations[row].box = observations[row].body = box_at(table.boxes(), row);
    observations[row].sensor = {arguments.sensor[0], arguments.sensor[1]};
    observations[row].seen = *faces;
  }
  return observations;
}

/// Room for every box of the fullest frame, and for the tracks that have lost theirs.
std::int64_t capacity_for(const Frames& frames, const std::string& path) {
  constexpr std::int64_t tracks_per_box = 8;
  std::int64_t most = 0;
  for (const io::TimedFrame& frame : frames) {
    most = std::max(most, static_cast<std::int64_t>(frame.rows.size()));
  }
  if (most > max_tracks) {
    throw Error(path + ": a frame has more than the limit of " + std::to_string(max_tracks) +
                " boxes");
  }
  return std::clamp(tracks_per_box * most, TrackerOptions().capacity, max_tracks);
}

template <class T>
const std::vector<T>& pick(const T* all, const std::vector<std::int32_t>& rows,
                           std::vector<T>& out) {
  out.clear();
  for (const std::int32_t row : rows) out.push_back(all[row]);
  return out;
}

class TrackPrinter {
 public:
  TrackPrinter(const io::BoxTable& table, io::Output& output)
      : frames_(table.frames()),
        axes_(io::find_column(table.columns, io::axes_column)),
        csv_(output) {
    for (const char* name : {"frame", "label", "track", "x", "y", "z", "dx", "dy", "dz", "yaw",
                             "vx", "vy", "score", "age", "index"}) {
      csv_.text(name);
    }
    if (axes_ != nullptr) csv_.text(axes_->name());
    csv_.end_row();
  }

  void print(const io::TimedFrame& frame, const std::vector<TrackedObject>& objects,
             const std::vector<std::string>& labels) {
    const Pose to_frame = frame.pose.value_or(Pose()).inverse();
    for (const TrackedObject& object : objects) {
      const Track track = frame.pose ? transform_track(object, to_frame) : Track(object);
      const Box<double>& box = track.box;
      csv_.text((*frames_)[frame.rows.front()]).text(labels[object.label]).integer(object.id);
      for (const double value :
           {box.x, box.y, box.z, box.dx, box.dy, box.dz, box.yaw, track.velocity.x,
            track.velocity.y, object.confidence, object.age}) {
        csv_.number(rounded(value));
      }
      csv_.integer(object.is_seen ? frame.rows[object.row] : -1);
      if (axes_ != nullptr) csv_.text((*axes_)[0]);
      csv_.end_row();
    }
  }

 private:
  /// To four decimals, beyond which an estimate's digits mean nothing; and never to -0.
  static double rounded(double value) {
    constexpr double steps = 1e4;
    return std::isfinite(value * steps) ? std::rint(value * steps) / steps + 0.0 : value;
  }

  const io::TextColumn* frames_;
  const io::TextColumn* axes_;
  io::CsvWriter csv_;
};

void run(const Arguments& arguments) {
  check_arguments(arguments);
  const io::BoxFile file = read_boxes(arguments);
  const io::BoxTable& table = file.table;
  refuse_several_drives(arguments.boxes, table);
  const std::optional<io::PoseTable> poses = read_poses(arguments, file);
  const Frames frames =
      io::frames_in_time(table, arguments.boxes, poses ? &*poses : nullptr,
                         std::isnan(arguments.rate) ? std::nullopt : std::optional(arguments.rate));
  refuse_distant_frames(arguments, frames);
  const auto observations = observations_of(file, arguments);
  auto classes = io::Categories::for_labels();
  const std::vector<std::int32_t> labels = table.labels() != nullptr
                                               ? classes.ids(*table.labels())
                                               : std::vector(table.size(), classes.id("object"));

  TrackerOptions options = arguments.tracker;
  options.capacity = capacity_for(frames, arguments.boxes);
  Tracker tracker(options);
  io::Output output;
  TrackPrinter printer(table, output);
  std::vector<Box<double>> own_boxes;
  std::vector<Observation<double>> own_observations;
  std::vector<double> own_scores;
  std::vector<std::int32_t> own_labels;
  for (const io::TimedFrame& frame : frames) {
    TrackerFrame<double> input{
        frame.time, frame.pose, {}, pick(labels.data(), frame.rows, own_labels)};
    if (table.scores) input.scores = pick(table.scores->data(), frame.rows, own_scores);
    if (observations) {
      tracker.update(pick(observations->data(), frame.rows, own_observations), input);
    } else {
      own_boxes.clear();
      for (const std::int32_t row : frame.rows) own_boxes.push_back(box_at(table.boxes(), row));
      tracker.update(own_boxes, input);
    }
    printer.print(frame, tracker.tracks(), classes.names());
  }
  output.commit();
}

}  // namespace

void add_track(Command& program) {
  Command command = program.add_command(
      "track", "Follow objects from frame to frame",
      "Prints each frame's tracks in that frame's own coordinates. vx and vy are in m/s, over the\n"
      "ground if there are poses. score is the track's confidence, and index the row from 0 that "
      "it\n"
      "was seen as, or -1. No row depends on a later frame.\n"
      "\n"
      "Examples:\n"
      "  yawbox track detections.csv --poses poses.txt > tracks.csv\n"
      "  yawbox detect velodyne | yawbox track - --poses poses.csv");
  Arguments& arguments = command.on_run(run);
  command.text("BOXES", "", arguments.boxes, boxes_help).required();
  command.text("--poses", "FILE", arguments.poses,
               "From each frame to a fixed one: 12 numbers a line, or a table");
  command.number("--rate", "HZ", arguments.rate,
                 "Frame numbers a second. Default: by a time column, or else 10");
  command.number("--min-confidence", "C", arguments.tracker.min_confidence,
                 "Print tracks from this score on. Default: 0.5");
  command.number("--memory", "SECONDS", arguments.tracker.memory,
                 "How long an unseen object keeps its id. Default: 3");
  command.number("--coast", "SECONDS", arguments.tracker.coast,
                 "How long it is still printed. Default: 0.35");
  command.numbers("--sensor", "X,Y[,Z]", arguments.sensor,
                  "For clusters: the sensor that detect was given. Default: 0,0");
  add_read_options(command, arguments.read, Reads::boxes);
}

}  // namespace yawbox::tools
