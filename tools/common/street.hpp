#pragma once

#include <cstdint>

#include "yawbox/io/box_table.hpp"
#include "yawbox/io/point_table.hpp"

namespace yawbox::tools {

/// A simulated street along x, seen by a spinning LiDAR at the origin.
struct Street {
  io::BoxTable truth;      ///< with labels
  io::Scan scan;           ///< four floats a point, as KITTI's
  io::BoxTable proposals;  ///< what a detector gives before NMS, with labels and scores
};

Street simulate_street(std::uint32_t seed);

}  // namespace yawbox::tools
