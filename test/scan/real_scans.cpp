// The accuracy of ground and clusters on real scans.

#include <cstring>
#include <map>

#include "scan/made_scans.hpp"
#include "scan/real_files.hpp"

namespace yawbox::test::real_scans {
namespace {

template <class T>
std::vector<T> values_in(const std::string& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

Cloud cloud_in(const std::string& bytes, std::size_t width = 4) {
  const std::vector<float> values = values_in<float>(bytes);
  Cloud cloud;
  for (std::size_t i = 0; i < values.size(); i += width)
    cloud.push_back({values[i], values[i + 1], values[i + 2]});
  return cloud;
}

/// Of the labels with 20 points above their lowest 0.3 m.
struct Tally {
  void add(const Cloud& cloud, const Found& found, const Box<float>& label) {
    const auto solid =
        geometry::solid_of(Box<float>{label.x, label.y, label.z + 0.25F, label.dx + 0.4F,
                                      label.dy + 0.4F, label.dz - 0.1F, label.yaw});
    std::map<int, int> counts;
    int own = 0;
    for (int i = 0; i < found.point_ids.size(); ++i) {
      if (!geometry::contains(solid, cloud[i])) continue;
      ++own;
      ++counts[found.point_ids[i]];
    }
    if (own < 20) return;
    ++objects;
    points += own;
    lost += counts[ground_id] + counts[stray_id];
    for (const auto& [id, shared] : counts) {
      if (id >= 0 && shared >= 0.7 * static_cast<double>(own + found.objects[id].points - shared))
        ++whole;
    }
  }

  int objects = 0;
  int whole = 0;
  int points = 0;
  int lost = 0;
};

}  // namespace

TEST_CASE("The ground of SemanticKITTI's scans is found, also tilted", "[real]") {
  const auto data = real_data();
  if (!data) return;
  const TemporaryFolder folder;
  run_in(folder, "tar -xJf '" + *data + "/lidar/point_labels.tar.xz'");
  for (const double tilt : {0.0, 0.15}) {
    double hits = 0;
    double errors = 0;
    for (const std::string name : {"00_000000", "01_000000"}) {
      const Cloud cloud = cloud_in(folder.read("point_labels/velodyne/" + name + ".bin"));
      const auto labels =
          values_in<std::uint32_t>(folder.read("point_labels/labels/" + name + ".label"));
      const Indices ids = detect(moved(cloud, Pose(0, 0, 0, 0, tilt, 0))).point_ids;
      for (int i = 0; i < ids.size(); ++i) {
        const auto is_among = [&](std::initializer_list<unsigned> classes) {
          return std::count(classes.begin(), classes.end(), labels[i] & 0xffff) > 0;
        };
        if (is_among({0, 1, 70})) continue;  // unlabelled, outliers and vegetation
        const bool is_ground = is_among({40, 44, 48, 49, 60, 72});
        hits += is_ground && ids[i] == ground_id ? 1 : 0;
        errors += is_ground != (ids[i] == ground_id) ? 1 : 0;
      }
    }
    CHECK(2 * hits / (2 * hits + errors) >= 0.984);
  }
}

TEST_CASE("The objects of two real drives are found whole, also with the ground removed",
          "[real]") {
  const auto data = real_data();
  if (!data) return;
  const TemporaryFolder folder;
  run_in(folder, "tar -xJf '" + *data + "/lidar/sequences.tar.xz'");
  Tally tally;
  for (const std::string drive : {"sequences/0926-0001/", "sequences/lyft-a005/"}) {
    std::map<std::string, Solids> labels;
    for (std::istringstream& row : rows_of(folder.path(drive + "boxes.csv"))) {
      std::string frame;
      Box<float> box{};
      row >> frame >> box.x >> box.y >> box.z >> box.dx >> box.dy >> box.dz >> box.yaw;
      labels["velodyne/" + frame + ".bin"].push_back(box);
    }
    for (const auto& [name, boxes] : labels) {
      const Cloud cloud = cloud_in(folder.read(drive + name));
      const Found found = detect(cloud);
      for (const Box<float>& box : boxes) tally.add(cloud, found, box);
      Cloud rest;
      for (int i = 0; i < found.point_ids.size(); ++i) {
        if (found.point_ids[i] != ground_id) rest.push_back(cloud[i]);
      }
      CHECK((detect(rest).point_ids == ground_id).count() <= static_cast<int>(rest.size() / 100));
    }
  }
  REQUIRE(tally.objects > 250);
  CHECK(tally.whole >= 0.91 * tally.objects);
  CHECK(tally.lost <= 0.01 * tally.points);
}

TEST_CASE("A road between ditches is ground to 80 m", "[real]") {
  const auto data = real_data();
  if (!data) return;
  const TemporaryFolder folder;
  run_in(folder, "tail -c +129 '" + *data + "/bags/luminar_scan.npy' > scan");
  const Cloud cloud = cloud_in(folder.read("scan"), 3);
  const Indices ids = detect(cloud).point_ids;
  int on_road = 0;
  int boxed = 0;
  for (int i = 0; i < ids.size(); ++i) {
    const Point& p = cloud[i];
    if (p.x < -4 || p.x > -1 || p.y < 30 || p.y > 80 || p.z > -2.5F) continue;
    ++on_road;
    boxed += ids[i] >= 0 ? 1 : 0;
  }
  REQUIRE(on_road > 400);
  CHECK(boxed <= on_road / 20);
}

TEST_CASE("Real rooms and mounts are right, or without the mount refused", "[real]") {
  const auto data = real_data();
  if (!data) return;
  const TemporaryFolder folder;
  std::vector<std::istringstream> rows = rows_of(*data + "/rooms/scans.csv");
  REQUIRE(rows.size() == 8);
  for (std::istringstream& row : rows) {
    std::string name;
    double pose[6] = {};
    float radius = 0;
    float low = 0;
    bool is_plain = false;
    row >> name >> pose[0] >> pose[1] >> pose[2] >> pose[3] >> pose[4] >> pose[5] >> radius >>
        low >> is_plain;
    INFO(name);
    run_in(folder, "xz -dc '" + *data + "/rooms/" + name + "' > scan");
    // All x, all y and all z, each as the step from the one before, in centimetres.
    const auto steps = values_in<std::int16_t>(folder.read("scan"));
    Cloud cloud(steps.size() / 3);
    int sums[3] = {};
    for (std::size_t i = 0; i < cloud.size(); ++i) {
      const auto next = [&](std::size_t axis) {
        return static_cast<float>(sums[axis] += steps[axis * cloud.size() + i]) / 100;
      };
      cloud[i] = {next(0), next(1), next(2)};
    }
    ScanOptions told;
    told.mount = Pose(pose[0], pose[1], pose[2], pose[3], pose[4], pose[5]);
    const Cloud level = moved(cloud, *told.mount);

    for (const ScanOptions& options : {told, ScanOptions{}}) {
      const Found found = detect_anyway(cloud, options);
      if (options.mount || is_plain) REQUIRE(found.floor.is_trusted());
      if (!found.floor.is_trusted()) continue;
      CHECK_FALSE(is_boxed(found, {0, 0, options.mount ? static_cast<float>(pose[2]) : 0}));
      int counts[2] = {};  // of the floor, and of the obstacles
      int wrong[2] = {};
      for (int i = 0; i < found.point_ids.size(); ++i) {
        const float z = level[i].z;
        const bool stands = z > low && z < 2;
        if (std::hypot(level[i].x, level[i].y) > radius || !(stands || std::abs(z) < 0.06F))
          continue;
        ++counts[stands ? 1 : 0];
        wrong[stands ? 1 : 0] += stands == (found.point_ids[i] == ground_id) ? 1 : 0;
      }
      CHECK(wrong[0] <= counts[0] / 50);
      CHECK(wrong[1] <= counts[1] / 100);
    }
  }
}

}  // namespace yawbox::test::real_scans
