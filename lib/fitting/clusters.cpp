#include "fitting/clusters.hpp"

#include <algorithm>
#include <string>

#include "core/parallel.hpp"
#include "reserve.hpp"

namespace yawbox {
namespace fitting {
namespace {

using detail::Group;
using detail::Groups;
using detail::room_for;
using kernels::fit_lanes;
using std::int32_t;
using std::int64_t;

/// A cluster's room, as a number of points. In whole packs, so that none straddles a cache line.
int64_t padded(int64_t count) { return ((count + fit_lanes - 1) / fit_lanes + 1) * fit_lanes; }

/// Room for clusters of `size` points in all, padding included.
template <class T>
class ClusterMemory {
 public:
  ClusterMemory(int64_t size, detail::Scratch& scratch)
      : kernels_(&kernels::kernels_for<T>(scratch.workspace()).fitting),
        coordinates_(scratch.take<T>(5 * size)),
        lists_(scratch.take<int32_t>(4 * size)),
        vertices_(scratch.take<Vertex<T>>(size)) {}

  static int64_t scratch_bytes(int64_t size) {
    return room_for<T>(5 * size) + room_for<int32_t>(4 * size) + room_for<Vertex<T>>(size);
  }

  /// Uses the room of `padded(count)` points, from `first` on.
  Cluster<T> load(View<const T> points, const int32_t* rows, int64_t count, int64_t first) const {
    const int64_t size = padded(count);
    T* const x = coordinates_ + 5 * first;
    Cluster<T> cluster{{x, x + size, x + 2 * size, x + 3 * size, x + 4 * size, 0, {}, {}, {}},
                       kernels_,
                       lists_ + 4 * first,
                       vertices_ + first};
    kernels_->load_cluster(points, rows, count, cluster);
    return cluster;
  }

 private:
  const kernels::FittingKernels<T>* kernels_;
  T* coordinates_;
  int32_t* lists_;
  Vertex<T>* vertices_;
};

/// The id of the points that belong to no cluster.
constexpr int32_t no_cluster = -1;

[[noreturn]] void refuse_id(const detail::Arguments& check, int64_t cluster_count, int32_t row,
                            int32_t id) {
  check.fail("cluster_ids must be below the number of boxes, ", cluster_count, ", but row ", row,
             " is ", id);
}

Groups group_points(const detail::Arguments& check, View<const int32_t> ids, int64_t cluster_count,
                    detail::Scratch& scratch) {
  const auto id_of = [&check, ids, cluster_count](int32_t row) {
    const int32_t id = ids(row);
    if (id >= cluster_count) refuse_id(check, cluster_count, row, id);
    return std::max(id, no_cluster);
  };
  return {ids.rows(), id_of, scratch};
}

/// How many clusters a thread takes at a time. The padding stands for a cluster's fixed cost.
int64_t clusters_per_task(int64_t clusters, int64_t padded_points) {
  constexpr int64_t points_per_task = 1000;  // enough work to repay handing it out
  return 1 + points_per_task * clusters / (padded_points + 1);
}

}  // namespace

template <class T>
Cluster<T> load_cluster(View<const T> points, detail::Scratch& scratch) {
  return ClusterMemory<T>(padded(points.rows()), scratch).load(points, nullptr, points.rows(), 0);
}

template <class T>
void for_each_cluster(View<const T> points, const Group* groups, int64_t group_count,
                      Workspace& workspace, ClusterBody<T> body) {
  detail::Scratch scratch(workspace);
  auto* starts = scratch.take<int64_t>(group_count);
  int64_t total = 0;
  int64_t largest = 0;
  for (int64_t k = 0; k < group_count; ++k) {
    starts[k] = total;
    total += padded(groups[k].size);
    largest = std::max(largest, padded(groups[k].size));
  }

  // A place for each thread stays in its cache; one for each cluster is less if some are huge.
  const int64_t room = std::min(workspace.threads() * largest, total);
  const ClusterMemory<T> memory(room, scratch);
  const auto run_clusters = [&](int64_t begin, int64_t end, int thread) {
    for (int64_t k = begin; k < end; ++k) {
      const int64_t place = room < total ? thread * largest : starts[k];
      body(groups[k], memory.load(points, groups[k].rows, groups[k].size, place));
    }
  };
  detail::parallel_for(workspace, group_count, clusters_per_task(group_count, total), run_clusters);
}

template <class T>
void for_each_cluster(const detail::Arguments& check, View<const T> points,
                      View<const int32_t> cluster_ids, int64_t cluster_count, Workspace& workspace,
                      ClusterBody<T> body) {
  cluster_ids = check.list("cluster_ids", cluster_ids, points.rows());
  detail::Scratch scratch(workspace);
  const Groups groups = group_points(check, cluster_ids, cluster_count, scratch);
  // Every id gets a cluster, even one that no point has.
  auto* by_id = scratch.take<Group>(cluster_count);
  for (int32_t id = 0; id < cluster_count; ++id) by_id[id] = {id, 0, nullptr};
  for (const Group& group : groups) {
    if (group.id != no_cluster) by_id[group.id] = group;
  }
  for_each_cluster(points, by_id, cluster_count, workspace, body);
}

template void for_each_cluster(View<const float>, const Group*, int64_t, Workspace&,
                               ClusterBody<float>);
template void for_each_cluster(View<const double>, const Group*, int64_t, Workspace&,
                               ClusterBody<double>);
template Cluster<float> load_cluster(View<const float>, detail::Scratch&);
template Cluster<double> load_cluster(View<const double>, detail::Scratch&);
template void for_each_cluster(const detail::Arguments&, View<const float>, View<const int32_t>,
                               int64_t, Workspace&, ClusterBody<float>);
template void for_each_cluster(const detail::Arguments&, View<const double>, View<const int32_t>,
                               int64_t, Workspace&, ClusterBody<double>);

}  // namespace fitting

std::int64_t fitting::group_walk_bytes(const Limits& limits, int threads) {
  const int64_t room = limits.points + (threads == 1 ? 1 : limits.boxes + 1) * 2 * fit_lanes;
  return room_for<int64_t>(limits.boxes) + ClusterMemory<double>::scratch_bytes(room);
}

std::int64_t detail::cluster_bytes(const Limits& limits, int threads) {
  const std::int64_t clusters =
      room_for<Group>(limits.boxes) + fitting::group_walk_bytes(limits, threads);
  return Groups::held_bytes(limits.points, limits.boxes + 1) +
         std::max(Groups::working_bytes(limits.points), clusters);
}

}  // namespace yawbox
