#pragma once

#include <cstdint>

#include "yawbox/error.hpp"
#include "yawbox/view.hpp"

namespace yawbox::adapters {

/// The x, y and z of a `pcl::PointCloud` of any point type that has them, where they lie. This
/// header needs nothing from PCL.
template <class Cloud>
View<const float> points_of(const Cloud& cloud) {
  if (cloud.points.empty()) return {nullptr, 0, 3};
  const auto& first = cloud.points.front();
  const float* x = &first.x;
  const float* y = &first.y;
  const float* z = &first.z;
  const auto offset = [&](const float* member) {
    return reinterpret_cast<const char*>(member) - reinterpret_cast<const char*>(x);
  };
  if (offset(z) != 2 * offset(y))
    throw_error("points_of: x, y and z are not evenly spaced in the point type");
  return {x, static_cast<std::int64_t>(cloud.points.size()), 3, sizeof first, offset(y)};
}

/// The view would outlive the cloud.
template <class Cloud>
void points_of(const Cloud&& cloud) = delete;

}  // namespace yawbox::adapters
