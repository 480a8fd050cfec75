#pragma once

#include "fitting/clusters.hpp"

namespace yawbox::fitting {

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

}  // namespace yawbox::fitting
