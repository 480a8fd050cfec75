#pragma once

// The memory in which clusters are worked on, alone or side by side on several threads, and what
// other topics compute there.

#include <cstdint>

#include "core/arguments.hpp"
#include "core/callback.hpp"
#include "core/groups.hpp"
#include "core/scratch.hpp"
#include "kernels/dispatch.hpp"
#include "yawbox/observation.hpp"

namespace yawbox::fitting {

template <class T>
struct Vertex {
  T x, y;
  std::int32_t index;  ///< among the cluster's finite points
};

/// A cluster with its kernels and its working memory.
template <class T>
struct Cluster : kernels::Cluster<T> {
  const kernels::FittingKernels<T>* kernels;
  std::int32_t* lists;  ///< four times the room of the other arrays
  Vertex<T>* vertices;
};

/// How many points beyond a side may be a mirror's or stray.
inline std::int64_t outliers_among(std::int64_t count) {
  constexpr std::int64_t points_per_outlier = 25;  // more would cut into a sparsely hit face
  constexpr std::int64_t fewest_points = 15;       // a handful has none to spare
  return (count + points_per_outlier - fewest_points) / points_per_outlier;
}

template <class T>
Cluster<T> load_cluster(View<const T> points, detail::Scratch& scratch);

/// Takes a cluster's id and rows, and its points. It must neither throw nor take scratch memory.
template <class T>
using ClusterBody = detail::Callback<const detail::Group&, const Cluster<T>&>;

/// Runs `body` for each group, on the workspace's threads. Its rows rise, and may be none.
template <class T>
void for_each_cluster(View<const T> points, const detail::Group* groups, std::int64_t group_count,
                      Workspace& workspace, ClusterBody<T> body);
/// The most scratch that it takes.
std::int64_t group_walk_bytes(const Limits& limits, int threads);

/// The same for each id from 0 to `cluster_count - 1`. It checks the ids.
template <class T>
void for_each_cluster(const detail::Arguments& check, View<const T> points,
                      View<const std::int32_t> cluster_ids, std::int64_t cluster_count,
                      Workspace& workspace, ClusterBody<T> body);

/// Lies in a cluster's working memory.
template <class T>
struct Hull {
  const Vertex<T>& operator[](std::int64_t i) const { return vertices[order[i]]; }

  const Vertex<T>* vertices;
  const std::int32_t* order;  ///< its first entry comes again after the last
  std::int64_t size;
};

/// As `convex_hull` describes it.
template <class T>
Hull<T> hull_of(const Cluster<T>& cluster);

// The fit and the observation with their default options, for a caller that needs both.

/// Invalid if the cluster has no point.
template <class T>
Box<T> default_fit(const Cluster<T>& cluster);

/// It leaves the cluster its x and y, and so its hull.
template <class T>
Observation<T> default_observation(const Cluster<T>& cluster, const Box<T>& box,
                                   Vector2<double> sensor);

/// Sets each object's `hidden_width`. They share a sensor.
template <class T>
void measure_hiding(View<Observation<T>> objects);

}  // namespace yawbox::fitting
