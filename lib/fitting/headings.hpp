#pragma once

// The ways to choose a heading for a cluster that has points. Each is known up to quarter turns.

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "fitting/boxes.hpp"
#include "fitting/clusters.hpp"
#include "yawbox/fitting.hpp"
#include "yawbox/geometry/elementary.hpp"

namespace yawbox::fitting {

/// The least `FitOptions::step`, a tenth of a degree, which lets the scores lie on the stack.
inline constexpr double finest_step = pi / 1800;

/// The headings from `low` to `high`, which are less than a quarter turn apart.
struct Window {
  double low, high;
};

/// The heading, within an eighth of a turn of 0, of a rectangle that has a side along (x, y).
template <class T>
T heading_along(double x, double y) {
  if (std::abs(y) > std::abs(x)) return -heading_along<T>(y, x);
  return x == 0 ? 0 : geometry::atan2(static_cast<T>(y / x), T{1});
}

/// How far rounding to `T` may have moved the cluster's points.
template <class T>
double rounding_of(const Cluster<T>& cluster) {
  return double{std::numeric_limits<T>::epsilon()} *
         std::max({-cluster.low.x, cluster.high.x, -cluster.low.y, cluster.high.y});
}

template <class T>
double min_area_heading(const Cluster<T>& cluster, const FitOptions& options);

/// Nothing if all headings are equally good.
template <class T>
std::optional<double> search_heading(const Cluster<T>& cluster, kernels::Criterion criterion,
                                     const std::optional<Window>& window,
                                     const FitOptions& options);

template <class T>
double l_shape_heading(const Cluster<T>& cluster, const std::optional<Window>& window,
                       const FitOptions& options);

}  // namespace yawbox::fitting
