#pragma once

#include <cstdint>
#include <vector>

#include "yawbox/io/box_table.hpp"
#include "yawbox/io/point_table.hpp"
#include "yawbox/observation.hpp"

namespace yawbox::tools {

/// A simulated street along x, seen by a spinning LiDAR that has just driven up to the origin.
struct Street {
  static constexpr double ground_z = -1.8;
  static constexpr int scans = 10;
  static constexpr double period = 0.1;  ///< of the scans, in seconds

  /// The last of the drive, which the truth is of.
  const io::Scan& scan() const { return drive.back(); }

  io::BoxTable truth;  ///< with labels
  /// The scans of the last second, each in the sensor's frame: four floats a point, as KITTI's.
  std::vector<io::Scan> drive;
  std::vector<Vector2<double>> velocities;  ///< of the truth
  io::BoxTable proposals;  ///< what a detector gives before NMS, with labels and scores
};

Street simulate_street(std::uint32_t seed);

/// The usual sizes of the street's objects, in the order in which to try them.
std::vector<SizePrior> usual_sizes();

}  // namespace yawbox::tools
