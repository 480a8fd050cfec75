// What yawbox-replay and yawbox.ros share with `yawbox track`. All of it is private to the package.

#include <Eigen/Geometry>

#include "io/timeline.hpp"
#include "shared.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::python {
namespace {

/// (x, y, z, qx, qy, qz, qw), as tf has it.
using Transform = std::array<double, 7>;

Pose pose_of_transform(const Transform& t) {
  return io::detail::pose_of({t[0], t[1], t[2]}, t[6], t[3], t[4], t[5]);
}

Transform transform_of_pose(const Pose& pose) {
  const Eigen::Matrix<double, 3, 4, Eigen::RowMajor> m(pose.matrix().data());
  const Eigen::Quaterniond q = Eigen::Quaterniond(m.leftCols<3>()).normalized();
  return {m(0, 3), m(1, 3), m(2, 3), q.x(), q.y(), q.z(), q.w()};
}

/// A scan's file, frame, drive, time and pose.
using TimedScan = std::tuple<Path, std::string, std::string, double, std::optional<Pose>>;

std::tuple<std::vector<TimedScan>, bool> time_scans(const Path& folder, const Path& poses,
                                                    const Path& calibration,
                                                    const std::optional<Pose>& mount,
                                                    std::optional<double> rate) {
  io::ReadOptions read;
  read.calibration = calibration;
  io::Reader reader(read);
  io::TrackTableOptions options;
  options.rate = rate;
  options.on_doubt = warn;
  if (!poses.empty()) options.poses = reader.poses(poses, mount);
  reader.refuse_idle_option();

  const std::vector<io::FrameFile> files = io::list_drive(folder, poses, warn);
  const io::ScanTimeline timeline(files, folder, options);
  std::vector<TimedScan> scans;
  for (const io::TimedFrame& frame : timeline.frames()) {
    scans.emplace_back(Path{files[frame.rows[0]].path}, frame.name, frame.drive, frame.time,
                       frame.pose);
  }
  return {std::move(scans), timeline.has_clock()};
}

void print_tracks(ScanTracker& tracker, const std::string& name, const std::string& drive,
                  bool has_clock, bool has_header, Workspace& workspace) {
  io::TimedFrame frame;
  frame.name = name;
  frame.drive = drive;
  io::Output output;
  io::write_box_table(
      io::scan_track_table(frame, tracker.tracks(), has_clock, !drive.empty(), workspace), output,
      io::first_track_columns, has_header);
  output.commit();
}

}  // namespace

void bind_replay() {
  def("_pose_matrix(pose)", "", [](const Pose& pose) { return pose; });
  def("_pose_transform(pose)", "", transform_of_pose);
  def("_pose_between(start, end, share)", "",
      [](const Transform& start, const Transform& end, double share) {
        return io::detail::between(pose_of_transform(start), pose_of_transform(end), share);
      });
  def("_time_scans(folder, poses, calibration, mount, rate)", "", time_scans);
  def("_print_tracks(tracker, frame, drive, has_clock, has_header)", "", print_tracks);
}

}  // namespace yawbox::python
