#include "fitting/clusters.hpp"

#include <algorithm>
#include <string>

#include "core/groups.hpp"
#include "core/parallel.hpp"
#include "reserve.hpp"

namespace yawbox {
namespace fitting {
namespace {

using detail::Groups;
using detail::room_for;
using kernels::fit_lanes;
using std::int32_t;
using std::int64_t;

/// Room for clusters of `size` points in all, padding included.
template <class T>
class ClusterMemory {
 public:
  ClusterMemory(int64_t size, detail::Scratch& scratch)
      : kernels_(&kernels::kernels_for<T>(scratch.workspace()).fitting),
        coordinates_(scratch.take<T>(4 * size)),
        lists_(scratch.take<int32_t>(4 * size)),
        vertices_(scratch.take<Vertex<T>>(size)) {}

  static int64_t scratch_bytes(int64_t size) {
    return room_for<T>(4 * size) + room_for<int32_t>(4 * size) + room_for<Vertex<T>>(size);
  }

  /// Uses the room of `points.rows() + fit_lanes` points, from `first` on.
  Cluster<T> load(View<const T> points, int64_t first) const {
    const int64_t size = points.rows() + fit_lanes;
    T* const x = coordinates_ + 4 * first;
    Cluster<T> cluster{{x, x + size, x + 2 * size, x + 3 * size, 0, {}, {}, {}},
                       kernels_,
                       lists_ + 4 * first,
                       vertices_ + first};
    kernels_->load_cluster(points, cluster);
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

struct Members {
  detail::Group group;
  int64_t start;  ///< of its place, if each cluster has one
};

/// The group's points: where they lie if they are neighbours, and otherwise copied to `room`.
template <class T>
View<const T> gather(View<const T> points, detail::Group group, geometry::Vector3<T>* room) {
  if (group.size > 0 && group.rows[group.size - 1] - group.rows[0] < group.size)
    return points.middle_rows(group.rows[0], group.size).middle_cols(0, 3);
  std::transform(group.begin(), group.end(), room, [=](int32_t row) {
    return geometry::Vector3<T>{points(row, 0), points(row, 1), points(row, 2)};
  });
  return {room, group.size, 3, sizeof *room, sizeof(T)};
}

/// How many clusters a thread takes at a time.
int64_t clusters_per_task(int64_t clusters, int64_t points) {
  constexpr int64_t points_per_task = 1000;  // enough work to repay handing it out
  constexpr int64_t overhead_points = 20;    // a cluster's fixed cost, as a number of points
  return 1 + points_per_task * clusters / (points + overhead_points * clusters + 1);
}

}  // namespace

template <class T>
Cluster<T> load_cluster(View<const T> points, detail::Scratch& scratch) {
  return ClusterMemory<T>(points.rows() + fit_lanes, scratch).load(points, 0);
}

template <class T>
void for_each_cluster(const detail::Arguments& check, View<const T> points,
                      View<const int32_t> cluster_ids, int64_t cluster_count, Workspace& workspace,
                      ClusterBody<T> body) {
  cluster_ids = check.list("cluster_ids", cluster_ids, points.rows());
  detail::Scratch scratch(workspace);
  const Groups groups = group_points(check, cluster_ids, cluster_count, scratch);

  // Every id gets a cluster, even one that no point has.
  auto* members = scratch.take<Members>(cluster_count);
  std::fill_n(members, cluster_count, Members{});
  int64_t total = 0;
  int64_t largest = 0;
  for (const detail::Group& group : groups) {
    if (group.id != no_cluster) members[group.id].group = group;
  }
  for (int64_t id = 0; id < cluster_count; ++id) {
    members[id].start = total + id * fit_lanes;
    total += members[id].group.size;
    largest = std::max<int64_t>(largest, members[id].group.size);
  }

  // A place for each thread stays in its cache; one for each cluster is less if some are huge.
  const int64_t room_by_thread = workspace.threads() * (largest + fit_lanes);
  const int64_t room_by_cluster = total + cluster_count * fit_lanes;
  const int64_t room = std::min(room_by_thread, room_by_cluster);
  auto* gathered = scratch.take<geometry::Vector3<T>>(room);
  const ClusterMemory<T> memory(room, scratch);
  const auto run_clusters = [&](int64_t begin, int64_t end, int thread) {
    for (int64_t id = begin; id < end; ++id) {
      const int64_t place =
          room == room_by_thread ? thread * (largest + fit_lanes) : members[id].start;
      const View<const T> own = gather(points, members[id].group, gathered + place);
      body(id, own, memory.load(own, place));
    }
  };
  detail::parallel_for(workspace, cluster_count, clusters_per_task(cluster_count, total),
                       run_clusters);
}

template Cluster<float> load_cluster(View<const float>, detail::Scratch&);
template Cluster<double> load_cluster(View<const double>, detail::Scratch&);
template void for_each_cluster(const detail::Arguments&, View<const float>, View<const int32_t>,
                               int64_t, Workspace&, ClusterBody<float>);
template void for_each_cluster(const detail::Arguments&, View<const double>, View<const int32_t>,
                               int64_t, Workspace&, ClusterBody<double>);

}  // namespace fitting

std::int64_t detail::cluster_bytes(const Limits& limits, int threads) {
  using namespace fitting;
  const int64_t room = limits.points + fit_lanes * (threads == 1 ? 1 : limits.boxes + 1);
  const int64_t clusters = room_for<Members>(limits.boxes) +
                           room_for<geometry::Vector3<double>>(room) +
                           ClusterMemory<double>::scratch_bytes(room);
  return Groups::held_bytes(limits.points, limits.boxes + 1) +
         std::max(Groups::working_bytes(limits.points), clusters);
}

}  // namespace yawbox
