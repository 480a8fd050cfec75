#pragma once

// `detect_objects` in two halves, for a caller that changes the clusters between them.

#include "scan/floor.hpp"
#include "scan/objects.hpp"

namespace yawbox::scan {

void check_options(const detail::Arguments& check, const ScanOptions& options);

/// Whether it lies almost wholly over 100 m from the sensor.
template <class T>
bool lies_far_from(View<const T> points, const Vector3<double>& sensor);

/// A scan in clusters, in the frame of the results. It lives as long as its scratch.
template <class T>
struct Segments {
  View<const T> points;
  Vector3<double> sensor;
  kernels::Rays rays;
  Floor floor;
  /// The floor from the sensor, if the heights are above it.
  std::optional<Incline> plane;
  const float* heights;
  Obstacles obstacles;
};

/// Writes each point's id. If the scan shows no floor that can be trusted, `last_floor` is tried as
/// a mount would be.
template <class T>
Segments<T> segment(View<const T> points, const ScanOptions& options,
                    const std::optional<Incline>& last_floor, View<std::int32_t> point_ids,
                    detail::Scratch& scratch);

}  // namespace yawbox::scan
