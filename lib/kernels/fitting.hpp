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
  T* z;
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

/// The values from `low` to `high`. It is empty if `low` is the greater.
template <class T>
struct Extent {
  T low, high;
};

/// A strip along a side of a box.
template <class T>
struct Band {
  const T* across;  ///< of the points: one of their local coordinates
  const T* along;   ///< the other
  T side;
  Extent<T> depths;  ///< across, from `side`
  Extent<T> inner;   ///< along
};

/// The points in a band.
template <class T>
struct BandPoints {
  Extent<T> all;  ///< along it
  T all_count;
  // These are of its inner part.
  Extent<T> inner;
  T count, depth, depth_squared;
};

template <class T>
struct FittingKernels {
  /// Fills a cluster whose arrays are set with `count` rising `rows`, or without them with the
  /// first. It alone takes empty input.
  void (*load_cluster)(View<const T> points, const std::int32_t* rows, std::int64_t count,
                       Cluster<T>&);
  /// Of the points, measured from `origin` and turned back by `rotation` as `contains` does it.
  geometry::Bounds<T> (*turned_bounds)(const Cluster<T>&, geometry::Vector2<T> origin,
                                       geometry::Rotation<T> rotation);
  /// Lists some points, among them all vertices of the hull, at the front of `lists`, and returns
  /// their number. `lists` has room for four of the cluster's arrays.
  std::int64_t (*hull_candidates)(const Cluster<T>&, std::int32_t* lists);

  /// For `fit_lanes` headings.
  void (*score_headings)(const Cluster<T>&, Criterion, T min_distance, const T* headings,
                         T* scores);
  /// Lists about `share` of the points, by a hash of their places on a grid of `scale` steps a
  /// metre, and returns their number; or 0 if they are copies of too few.
  std::int64_t (*list_sample)(const Cluster<T>&, T share, T scale, std::int32_t* list);
  /// For `fit_lanes` outlines whose headings are set: finds the limits that leave `outliers` points
  /// beyond each side, and rates how well those sides suit the points within `reach` of them.
  void (*trim_outlines)(const Cluster<T>&, T outliers, T reach, Outline<T>*, T* merits);
  FaceSums<T> (*sum_faces)(const Cluster<T>&, const Outline<T>&, T reach);

  /// In x and y.
  T (*least_squared_distance)(const Cluster<T>&, geometry::Vector2<T> from);
  /// `turned_bounds`, which also keeps the turned points as the local ones, with NaN after them.
  geometry::Bounds<T> (*turn_points)(const Cluster<T>&, geometry::Vector2<T> origin,
                                     geometry::Rotation<T> rotation);
  /// Writes each point's place along the band to `places`, or NaN if it is not in it.
  BandPoints<T> (*measure_band)(const Band<T>&, std::int64_t count, T* places);
  /// Of what either of those wrote: moves each end of `all` inwards, by bisection, until `outliers`
  /// values lie beyond it.
  Extent<T> (*trim_values)(const T* values, std::int64_t count, Extent<T> all, T outliers);
};

}  // namespace yawbox::kernels
