#pragma once

// Seeded clusters of (x, y, z) points, for the tests and the benchmarks of the fits.

#include "support/workloads.hpp"
#include "yawbox/box.hpp"

namespace yawbox::test {

/// A car of 4.5 x 1.8 x 1.5 m at any yaw, within 40 m of the origin.
Box<double> any_car(Random& random);

/// Points spread over the box's rear and right faces, with normal noise in x and y.
Table<float> l_shape(const Box<double>& box, std::int64_t count, double noise, Random& random);

/// Points at random angles on a circle of radius 2 m about the origin.
Table<float> circle(std::int64_t count, Random& random);

/// Ten points on two faces of about 1 x 0.8 m, whose corner is at (5, 0) and points at the origin.
Table<double> crate_corner();

/// The greatest between any of their seven numbers; NaN if one of those is.
double difference(const Box<double>& a, const Box<double>& b);

/// In degrees, from 0 to 45: a rectangle's heading is known only up to quarter turns.
double heading_error(double yaw, double truth);

/// The value that the given share of `values` does not exceed.
double quantile(std::vector<double> values, double share);

}  // namespace yawbox::test
