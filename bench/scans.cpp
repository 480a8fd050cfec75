// From a raw scan to boxes and tracks. peers.py sets these times beside those of Patchwork++.

#include <algorithm>
#include <cmath>
#include <ctime>
#include <vector>

#include "harness.hpp"
#include "processes.hpp"
#include "support/workloads.hpp"
#include "yawbox/io/point_table.hpp"
#include "yawbox/lidar.hpp"
#include "yawbox/scan_tracker.hpp"

namespace yawbox::bench {
namespace {

/// A scan, with room for all that is found in it.
class Detector {
 public:
  explicit Detector(View<const float> points)
      : points_(points), is_ground_(points.rows()), heights_(points.rows()), ids_(points.rows()) {}

  void ground_and_clusters() {
    find_ground(points_, {}, is_ground_, heights_, workspace_);
    ClusterOptions options;
    options.is_ground = is_ground_;
    cluster_points(points_, options, ids_, workspace_);
  }
  void whole_call() { detect_objects(points_, {}, objects_, ids_, workspace_); }
  void with_footprints() { detect_objects(points_, {}, objects_, footprints_, ids_, workspace_); }

 private:
  View<const float> points_;
  std::vector<std::uint8_t> is_ground_;
  std::vector<float> heights_;
  std::vector<std::int32_t> ids_;
  std::vector<Observation<float>> objects_;
  Footprints<float> footprints_;
  Workspace workspace_;
};

void on_a_real_scan() {
  const char* work = "ground and clusters, KITTI scan";
  const auto path = real_file("kitti/frames/velodyne/000001.bin", work);
  if (!path) return;
  const io::Scan scan = io::read_scan(*path);
  Detector detector(scan.points());
  const auto steps = [&] { detector.ground_and_clusters(); };
  const auto all = [&] { detector.whole_call(); };
  compare(work, steps, {"the whole call", all});
  compare("detect_objects, KITTI scan", all, {"ground and clusters", steps});
  compare("detect_objects with footprints, KITTI scan", [&] { detector.with_footprints(); },
          {"without them", all});
}

void with_ten_times_the_points() {
  const test::Table<float> cars = test::parked_cars(128, 139, 1);
  Lidar lidar;
  lidar.ground_z = -1.8;
  const LidarScan<float> usual = scan_boxes(cars, lidar);
  lidar.beams *= 2;
  lidar.azimuth_step /= 5;
  const LidarScan<float> dense = scan_boxes(cars, lidar);
  Detector small(usual.points());
  Detector large(dense.points());
  compare(
      "detect_objects, simulated scan of 1.2 million points", [&] { large.whole_call(); },
      {"ours on a tenth", [&] { small.whole_call(); }}, within(13));
}

/// The sensor drives to and fro through a car park, in which every eighth car moves.
void on_a_drive() {
  constexpr int scans = 20;
  Lidar lidar;
  lidar.ground_z = -1.8;
  std::vector<LidarScan<float>> drive;
  for (int k = 0; k < scans; ++k) {
    test::Table<float> cars = test::parked_cars(128, 139, 1);
    const double way = 3 * std::sin(2 * pi * k / scans);
    for (std::size_t car = 0; car < 128; ++car)
      cars.values[7 * car] -= static_cast<float>(car % 8 == 0 ? way / 2 : way / 4);
    ++lidar.seed;
    drive.push_back(scan_boxes(cars, lidar));
  }
  ScanTracker tracker;
  int tracked = 0;
  int detected = 0;
  const auto track = [&] {
    tracker.update(drive[tracked % scans].points(), 0.1 * tracked);
    ++tracked;
  };
  Workspace workspace;
  std::vector<Observation<float>> objects;
  std::vector<std::int32_t> ids;
  Footprints<float> footprints;
  const auto detect = [&] {
    const View<const float> points = drive[detected++ % scans].points();
    ids.resize(points.rows());
    detect_objects(points, {}, objects, footprints, ids, workspace);
  };
  compare("ScanTracker, simulated drive", track, {"detect_objects with footprints", detect},
          within(1.7));

  const TemporaryFolder folder;
  constexpr int files = 2 * scans;
  for (int k = 0; k < files; ++k) {
    io::Output output(folder / (std::to_string(k) + ".bin"));
    io::write_scan(drive[k % scans].points(), output);
    output.commit();
  }
  const auto beside_calls = [&](Words command, const auto& call) {
    const std::string work = '`' + command[1] + "` on a folder of 40 of those scans";
    command.insert(command.end(), {folder / ".", "--threads=1",
                                   "--scan-width=" + std::to_string(drive[0].points().cols())});
    double program = HUGE_VAL;
    double calls = HUGE_VAL;
    for (int round = 0; round < 5; ++round) {
      program = std::min(program, run(command).seconds);
      const std::clock_t start = std::clock();
      for (int k = 0; k < files; ++k) call();
      calls = std::min(calls, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
    report(work, program, "the library's calls", calls, within(1.3));
  };
  beside_calls({YAWBOX_PROGRAM, "detect"}, detect);
  beside_calls({YAWBOX_PROGRAM, "track", "--rate=10"}, track);
}

}  // namespace

void scans() {
  on_a_real_scan();
  with_ten_times_the_points();
  on_a_drive();
}

}  // namespace yawbox::bench
