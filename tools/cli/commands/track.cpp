#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/inputs.hpp"
#include "yawbox/io/track_table.hpp"

namespace yawbox::tools {
namespace {

struct TrackArguments {
  std::string boxes;
  std::string poses;
  std::vector<double> sensor{0, 0};
  std::optional<Pose> mount;
  io::TrackTableOptions options;
  io::ReadOptions read;
};

void run_track(const TrackArguments& arguments) {
  if (arguments.boxes == "-" && arguments.poses == "-") {
    throw UsageError("the boxes and the poses cannot both come from standard input");
  }
  io::ReadOptions read = arguments.read;
  read.by_drive = true;
  io::Reader reader(read);
  const io::BoxFile boxes = read_box_file(reader, arguments.boxes);
  io::TrackTableOptions options = arguments.options;
  options.sensor = sensor_in_plan(arguments.sensor, arguments.mount);
  if (!arguments.poses.empty()) options.poses = reader.poses(arguments.poses, arguments.mount);
  reader.refuse_idle_option();

  io::Output output;
  bool is_first = true;
  options.on_doubt = [](const Error& doubt) { note(message_of(doubt)); };
  options.on_rows = [&](const io::BoxTable& part) {
    io::write_box_table(part, output, "frame,label,track,x,y,z,dx,dy,dz,yaw,vx,vy,score",
                        std::exchange(is_first, false));
  };
  options.on_rows(io::track_table(boxes, options));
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
      "  yawbox track detections.csv --poses poses.txt --rate 10 > tracks.csv\n"
      "  yawbox detect velodyne | yawbox track - --poses poses.csv");
  TrackArguments& arguments = command.on_run(run_track);
  command.text("BOXES", "", arguments.boxes, boxes_help).required();
  command.text("--poses", "PATH", arguments.poses,
               "From each frame to a fixed one: matrices, TUM, oxts or a table");
  command.text("--tables", "FOLDER", arguments.read.tables,
               "For nuScenes results: the tables, such as nuscenes/v1.0-trainval");
  command.number("--rate", "HZ", arguments.options.rate,
                 "Frame numbers a second. Default: by the clock of the boxes or poses");
  command.number("--min-confidence", "C", arguments.options.tracker.min_confidence,
                 "Print tracks from this score on. Default: 0.5");
  command.number("--memory", "SECONDS", arguments.options.tracker.memory,
                 "How long an unseen object keeps its id. Default: 3");
  command.number("--coast", "SECONDS", arguments.options.tracker.coast,
                 "How long it is still printed. Default: 0.35");
  command.numbers("--sensor", "X,Y[,Z]", arguments.sensor,
                  "For clusters: the sensor that detect was given. Default: 0,0");
  add_mount_option(command, arguments.mount,
                   "What detect was given; --poses and --sensor are then of the points' frame");
  add_read_options(command, arguments.read, Reads::boxes);
}

}  // namespace yawbox::tools
