#pragma once

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/lidar.hpp"

namespace yawbox {

template <class B, class T = detail::ScalarOf<B>>
LidarScan<T> scan_boxes(const B& boxes, const Lidar& lidar = {}) {
  return scan_boxes(detail::Input<T>(boxes).view(), lidar);
}

}  // namespace yawbox
