#pragma once

#include <array>

#include "core/arguments.hpp"
#include "yawbox/pose.hpp"

namespace yawbox::detail {

/// A map that keeps shapes: a pose, a mirroring or a scaling.
struct Similarity {
  Vector3<double> of_vector(const Vector3<double>& v) const {
    const std::array<double, 12>& m = matrix;
    return {m[0] * v.x + m[1] * v.y + m[2] * v.z, m[4] * v.x + m[5] * v.y + m[6] * v.z,
            m[8] * v.x + m[9] * v.y + m[10] * v.z};
  }
  Vector3<double> of_point(const Vector3<double>& point) const {
    const Vector3<double> turned = of_vector(point);
    return {turned.x + matrix[3], turned.y + matrix[7], turned.z + matrix[11]};
  }

  /// 3 x 4, row by row.
  std::array<double, 12> matrix;
  /// What the matrix multiplies lengths by.
  double scale = 1;
};

/// Throws if `T` would round what the pose moves by more than a few millimetres.
template <class T>
void check_precision(const Arguments& check, const Pose& pose);
/// Whether boxes of that many columns have a velocity. Throws if they may, and `further` is unset.
bool has_velocity(const Arguments& check, std::int64_t cols, std::optional<FurtherColumns> further);

// These work in place, on checked arguments.

template <class T>
void map_points(const Similarity& map, View<T> points);
template <class T>
void map_boxes(const Similarity& map, bool with_velocity, View<T> boxes);
/// Rows of (x, y), which are level, or (x, y, z).
template <class T>
void map_vectors(const Similarity& map, View<T> vectors);

}  // namespace yawbox::detail
