#pragma once

#include <tuple>
#include <vector>

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/lidar.hpp"
#include "yawbox/scan.hpp"

namespace yawbox {

// These forms throw unless the floor is trusted.

/// Unpacks as `auto [objects, point_ids]`.
template <class T>
struct DetectedObjects {
  std::vector<Observation<T>> objects;
  Indices point_ids;
  Footprints<T> footprints{};
  Floor floor{};

  template <class Self>
  static auto unpacked(Self& self) {
    return std::tie(self.objects, self.point_ids);
  }
};

template <class P, class T = detail::ScalarOf<P>>
DetectedObjects<T> detect_objects(const P& points, const ScanOptions& options = {},
                                  OptionalWorkspace workspace = {}) {
  const detail::Input<T> point_rows(points);
  DetectedObjects<T> result{{}, Indices(point_rows.rows())};
  result.floor = detect_objects(point_rows.view(), options, result.objects, result.footprints,
                                result.point_ids, *workspace);
  check_floor(result.floor, options);
  return result;
}

/// Unpacks as `auto [is_ground, heights]`.
template <class T>
struct Ground {
  Array1<std::uint8_t> is_ground;
  Array1<T> heights;
  Floor floor{};

  template <class Self>
  static auto unpacked(Self& self) {
    return std::tie(self.is_ground, self.heights);
  }
};

template <class P, class T = detail::ScalarOf<P>>
Ground<T> find_ground(const P& points, const ScanOptions& options = {},
                      OptionalWorkspace workspace = {}) {
  const detail::Input<T> point_rows(points);
  Ground<T> ground{Array1<std::uint8_t>(point_rows.rows()), Array1<T>(point_rows.rows())};
  ground.floor =
      find_ground(point_rows.view(), options, ground.is_ground, ground.heights, *workspace);
  check_floor(ground.floor, options);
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

template <std::size_t i, class Result>
auto get(Result&& result) -> decltype(std::get<i>(std::decay_t<Result>::unpacked(result))) {
  return std::get<i>(std::decay_t<Result>::unpacked(result));
}

}  // namespace yawbox

template <class T>
struct std::tuple_size<yawbox::DetectedObjects<T>> : std::integral_constant<std::size_t, 2> {};
template <std::size_t i, class T>
struct std::tuple_element<i, yawbox::DetectedObjects<T>>
    : std::tuple_element<i, std::tuple<std::vector<yawbox::Observation<T>>, yawbox::Indices>> {};

template <class T>
struct std::tuple_size<yawbox::Ground<T>> : std::integral_constant<std::size_t, 2> {};
template <std::size_t i, class T>
struct std::tuple_element<i, yawbox::Ground<T>>
    : std::tuple_element<i, std::tuple<yawbox::Array1<std::uint8_t>, yawbox::Array1<T>>> {};
