// From a raw scan to boxes. peers.py sets these times beside those of Patchwork++.

#include <vector>

#include "harness.hpp"
#include "support/workloads.hpp"
#include "yawbox/io/point_table.hpp"
#include "yawbox/lidar.hpp"
#include "yawbox/scan.hpp"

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

}  // namespace

void scans() {
  on_a_real_scan();
  with_ten_times_the_points();
}

}  // namespace yawbox::bench
