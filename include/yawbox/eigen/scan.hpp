#pragma once

#include <vector>

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/lidar.hpp"
#include "yawbox/scan.hpp"

namespace yawbox {

template <class T>
struct DetectedObjects {
  std::vector<Observation<T>> objects;
  Indices point_ids;
};

template <class P, class T = detail::ScalarOf<P>>
DetectedObjects<T> detect_objects(const P& points, const ScanOptions& options = {},
                                  OptionalWorkspace workspace = {}) {
  const detail::Input<T> point_rows(points);
  DetectedObjects<T> result{{}, Indices(point_rows.rows())};
  detect_objects(point_rows.view(), options, result.objects, result.point_ids, *workspace);
  return result;
}

template <class T>
struct Ground {
  Array1<std::uint8_t> is_ground;
  Array1<T> heights;
};

template <class P, class T = detail::ScalarOf<P>>
Ground<T> find_ground(const P& points, const ScanOptions& options = {},
                      OptionalWorkspace workspace = {}) {
  const detail::Input<T> point_rows(points);
  Ground<T> ground{Array1<std::uint8_t>(point_rows.rows()), Array1<T>(point_rows.rows())};
  find_ground(point_rows.view(), options, ground.is_ground, ground.heights, *workspace);
  return ground;
}

template <class P, class T = detail::ScalarOf<P>>
Indices cluster_points(const P& points, const ClusterOptions& options = {},
                       OptionalWorkspace workspace = {}) {
  const detail::Input<T> point_rows(points);
  Indices point_ids(point_rows.rows());
  cluster_points(point_rows.view(), options, point_ids, *workspace);
  return point_ids;
}

template <class B, class T = detail::ScalarOf<B>>
LidarScan<T> scan_boxes(const B& boxes, const Lidar& lidar = {}) {
  return scan_boxes(detail::Input<T>(boxes).view(), lidar);
}

}  // namespace yawbox
