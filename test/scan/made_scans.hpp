#pragma once

// Simulated scans of boxes on a road.

#include <algorithm>

#include "yawbox/distance.hpp"
#include "yawbox/eigen/scan.hpp"
#include "yawbox/lidar.hpp"

namespace yawbox::test {

using Point = Vector3<float>;
using Cloud = std::vector<Point>;
using Solids = std::vector<Box<float>>;
using Found = DetectedObjects<float>;

inline constexpr float road = -1.75F;

inline Box<float> standing(float x, float y, float dx, float dy, float dz, float yaw = 0) {
  return {x, y, road + dz / 2, dx, dy, dz, yaw};
}

inline const Solids three_cars{standing(10, 4, 4.5F, 1.8F, 1.5F),
                               standing(-14, 5, 4.5F, 1.8F, 1.5F, 0.4F),
                               standing(3, -12, 4.5F, 1.8F, 1.5F, -0.5F)};

inline Lidar lidar_over(std::optional<double> ground) {
  Lidar lidar;
  lidar.beams = 32;
  lidar.azimuth_step = 0.5 * pi / 180;
  lidar.max_range = 50;
  lidar.ground_z = ground;
  return lidar;
}

/// For scenes that have their floor at z = 0.
inline Box<float> on_floor(float x, float y, float dx, float dy, float dz, float yaw = 0) {
  return {x, y, dz / 2, dx, dy, dz, yaw};
}

inline Solids room(float length, float width, float height, Solids furniture) {
  furniture.insert(furniture.end(), {on_floor(0, width / 2, length, 0.1F, height),
                                     on_floor(0, -width / 2, length, 0.1F, height),
                                     on_floor(length / 2, 0, 0.1F, width, height),
                                     on_floor(-length / 2, 0, 0.1F, width, height),
                                     {0, 0, height, length, width, 0.1F, 0}});
  return furniture;
}

inline ScanOptions mounted(const Pose& mount) {
  ScanOptions options;
  options.mount = mount;
  return options;
}

inline Cloud cloud_of(const Solids& solids, const Lidar& lidar = lidar_over(road)) {
  const LidarScan<float> scan = scan_boxes(solids, lidar);
  Cloud cloud(scan.ids.size());
  for (std::size_t i = 0; i < cloud.size(); ++i)
    cloud[i] = {scan.values[3 * i], scan.values[3 * i + 1], scan.values[3 * i + 2]};
  return cloud;
}

inline View<const float> view_of(const Cloud& cloud) {
  return {cloud.data(), static_cast<std::int64_t>(cloud.size()), 3, sizeof(Point), sizeof(float)};
}

inline Found detect(const Cloud& cloud, const ScanOptions& options = {}) {
  return detect_objects(view_of(cloud), options);
}

/// From (x, y) to the nearest box.
inline float room_around(const Found& found, float x, float y) {
  Workspace workspace;
  float nearest = INFINITY;
  for (const Observation<float>& object : found.objects) {
    std::vector<float> distance(1);
    distances_to_point(row_of(object.box), std::vector<float>{x, y}, distance, workspace);
    nearest = std::min(nearest, distance[0]);
  }
  return nearest;
}

inline Cloud moved(Cloud cloud, const Pose& pose) {
  Workspace workspace;
  const View<float> points(&cloud[0].x, static_cast<std::int64_t>(cloud.size()), 3);
  transform_points(points, pose, points, workspace);
  return cloud;
}

/// By the form that does not throw.
inline Found detect_anyway(const Cloud& cloud, const ScanOptions& options = {}) {
  Workspace workspace;
  Found found{{}, Indices(cloud.size())};
  found.floor = detect_objects(view_of(cloud), options, found.objects, found.point_ids, workspace);
  return found;
}

inline bool is_boxed(const Found& found, const Point& place) {
  return std::any_of(found.objects.begin(), found.objects.end(),
                     [&](const Observation<float>& object) {
                       return geometry::contains(geometry::solid_of(object.box), place);
                     });
}

}  // namespace yawbox::test
