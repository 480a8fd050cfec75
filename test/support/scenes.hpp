#pragma once

// Seeded scenes for the tests and the benchmarks.

#include <cstdint>

#include "yawbox/scene.hpp"

namespace yawbox::test {

/// `uniform_points`, with their `intensity`, and `parked_cars` with the labels 0, 1, 2, 0, ...
Scene parked_scene(std::int64_t points, std::int64_t cars, double side, std::uint64_t seed);

/// Such cars as objects, each with from 1 to `2 * mean_points - 1` points.
ObjectDatabase stored_cars(std::int64_t count, int mean_points, double side, std::uint64_t seed);

/// Points in clumps, with the columns `instance` and `segment`. The ids are spread over 31 bits.
/// One point in 20 is of no instance, and one in 10 has a random class of 20.
Scene segmented_scene(std::int64_t points, int instances, bool is_shuffled, std::uint64_t seed);

}  // namespace yawbox::test
