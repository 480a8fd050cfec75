#pragma once

// Cars as a simulated LiDAR sees them, for the accuracy tests and the report on the fits.

#include <vector>

#include "support/clusters.hpp"
#include "yawbox/box_filter.hpp"
#include "yawbox/lidar.hpp"

namespace yawbox::test {

/// On the ground, 1.73 m below the sensor, with the sides of the benchmarks' cars.
Box<double> car_at(double x, double y, double yaw, Random& random);

/// The points of a car with mirrors that stand out 20 cm, and a share more that lie anywhere
/// within half a metre of its footprint. `others` only cast shadows.
Table<float> scan_car(const Box<double>& car, Lidar lidar, Random& random,
                      const std::vector<Box<double>>& others = {}, double stray_share = 0.02);

struct Sighting {
  Box<double> truth;
  Table<float> points;
};

/// A car at any yaw, 5 to 40 m from the origin, of which two faces and 30 points or more show.
Sighting car_with_two_faces(const Lidar& lidar, Random& random);

/// The same field of view with a quarter of the beams and half the firings.
Lidar sparse_lidar();

enum class Manoeuvre { parked, parked_in_a_row, oncoming, crossing, turning, overtaken };
inline constexpr Manoeuvre all_manoeuvres[] = {Manoeuvre::parked,   Manoeuvre::parked_in_a_row,
                                               Manoeuvre::oncoming, Manoeuvre::crossing,
                                               Manoeuvre::turning,  Manoeuvre::overtaken};
const char* name_of(Manoeuvre manoeuvre);

/// The worst of each after the first five frames, in degrees and metres.
struct DriveByErrors {
  double yaw_step = 0;         ///< from one frame to the next
  double yaw = 0;              ///< of a parked car, up to half turns
  double centre_step = 0;      ///< from one frame to the next, less the car's own
  double raw_centre_step = 0;  ///< the same for the fits as they come
  double speed = 0;
};

/// Drives the sensor past one car at 10 frames a second, and follows the car with a `BoxFilter`.
DriveByErrors drive_by(Manoeuvre manoeuvre, std::uint64_t seed);

}  // namespace yawbox::test
