#pragma once

// The memory in which clusters are worked on, alone or side by side on several threads, and what
// other topics compute there.

#include <cstdint>

#include "core/arguments.hpp"
#include "core/callback.hpp"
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

/// Takes a cluster's id and its points. It must neither throw nor take scratch memory.
template <class T>
using ClusterBody = detail::Callback<std::int64_t, View<const T>, const Cluster<T>&>;

/// Checks the ids, then runs `body` for each from 0 to `cluster_count - 1`, on the workspace's
/// threads.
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

/// `fit_boxes` and then `observe_boxes`, but it gathers each cluster only once.
template <class T>
void fit_and_observe(const detail::Arguments& check, View<const T> points,
                     View<const std::int32_t> cluster_ids, Vector2<double> sensor,
                     View<Observation<T>> out, Workspace& workspace);

}  // namespace yawbox::fitting
