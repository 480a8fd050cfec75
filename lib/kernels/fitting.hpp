#pragma once

// What the fits ask of a tier. None of these takes scratch memory, so threads may call them.

#include <cstdint>

#include "yawbox/geometry/box.hpp"
#include "yawbox/view.hpp"

namespace yawbox::kernels {

/// The widest tier's lanes. Headings are tried, and sums over points kept, this many at a time.
inline constexpr int fit_lanes = 16;

/// The finite points of one cluster. The arrays have room for `fit_lanes` more, where the last
/// point is repeated.
template <class T>
struct Cluster {
  T* x;
  T* y;
  /// From the middle of the bounds, which does not depend on the order of the points.
  T* local_x;
  T* local_y;
  std::int64_t count;
  geometry::Vector3<T> low, high, middle;
};

enum class Criterion { area, closeness, variance };

/// A rectangle about a cluster's middle: the low and the high limit of u, then those of v.
template <class T>
struct Outline {
  T heading;
  T limits[4];
};

/// Weighted sums over the points near an outline's sides. `across` is a point's signed distance
/// from its nearest side, and `along` the rate at which turning the outline changes that.
template <class T>
struct FaceSums {
  T weight[4], along[4], across[4];
  T along_squared, along_across, across_squared;
};

template <class T>
struct FittingKernels {
  /// Fills a cluster whose arrays are set. It alone takes empty input.
  void (*load_cluster)(View<const T> points, Cluster<T>&);
  /// Of the points, measured from `origin` and turned back by `rotation` as `contains` does it.
  geometry::Bounds<T> (*turned_bounds)(const Cluster<T>&, geometry::Vector2<T> origin,
                                       geometry::Rotation<T> rotation);
  /// Lists some points, among them all vertices of the hull, at the front of `lists`, and returns
  /// their number. `lists` has room for four of the cluster's arrays.
  std::int64_t (*hull_candidates)(const Cluster<T>&, std::int32_t* lists);

  /// For `fit_lanes` headings.
  void (*score_headings)(const Cluster<T>&, Criterion, T min_distance, const T* headings,
                         T* scores);
  /// For `fit_lanes` outlines whose headings are set: finds the limits that leave `outliers` points
  /// beyond each side, and rates how well those sides suit the points within `reach` of them.
  void (*trim_outlines)(const Cluster<T>&, T outliers, T reach, Outline<T>*, T* merits);
  FaceSums<T> (*sum_faces)(const Cluster<T>&, const Outline<T>&, T reach);
};

}  // namespace yawbox::kernels
