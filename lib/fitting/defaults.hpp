#pragma once

// The fit and the observation with their default options, for a caller that needs both.

#include "fitting/clusters.hpp"
#include "yawbox/observation.hpp"

namespace yawbox::fitting {

/// Invalid if the cluster has no point.
template <class T>
Box<T> default_fit(const Cluster<T>& cluster);

/// `fit_boxes` and then `observe_boxes`, but it gathers each cluster only once.
template <class T>
void fit_and_observe(const detail::Arguments& check, View<const T> points,
                     View<const std::int32_t> cluster_ids, Vector2<double> sensor,
                     View<Observation<T>> out, Workspace& workspace);

}  // namespace yawbox::fitting
