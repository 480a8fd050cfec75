#include "fitting/clusters.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "core/parallel.hpp"

namespace yawbox::fitting {
namespace {

using kernels::fit_lanes;
using std::int32_t;
using std::int64_t;

/// Room for clusters of `size` points in all, padding included.
template <class T>
class ClusterMemory {
 public:
  static constexpr int64_t bytes_per_point = 4 * (sizeof(T) + sizeof(int32_t)) + sizeof(Vertex<T>);

  ClusterMemory(int64_t size, detail::Scratch& scratch)
      : kernels_(&kernels::kernels_for<T>(scratch.workspace()).fitting),
        coordinates_(scratch.take<T>(4 * size)),
        lists_(scratch.take<int32_t>(4 * size)),
        vertices_(scratch.take<Vertex<T>>(size)) {}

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

/// Calls `visit(id, begin, end)` for each run of equal ids.
template <class Visit>
void for_each_run(View<const int32_t> ids, const Visit& visit) {
  for (int64_t begin = 0, end = 0; begin < ids.rows(); begin = end) {
    const int32_t id = ids(begin);
    while (end < ids.rows() && ids(end) == id) ++end;
    if (id >= 0) visit(id, begin, end);
  }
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

  // A counting sort, which turns each cluster's size into its start and then into its end.
  auto* ends = scratch.take<int64_t>(cluster_count);
  std::fill_n(ends, cluster_count, 0);
  for_each_run(cluster_ids, [&](int32_t id, int64_t begin, int64_t end) {
    if (id >= cluster_count) {
      check.fail("cluster_ids must be below the number of boxes, " + std::to_string(cluster_count) +
                 ", but row " + std::to_string(begin) + " is " + std::to_string(id));
    }
    ends[id] += end - begin;
  });
  int64_t total = 0;
  int64_t largest = 0;
  for (int64_t id = 0; id < cluster_count; ++id) {
    largest = std::max(largest, ends[id]);
    total += std::exchange(ends[id], total);
  }
  auto* sorted = scratch.take<geometry::Vector3<T>>(total);
  for_each_run(cluster_ids, [&](int32_t id, int64_t begin, int64_t end) {
    geometry::Vector3<T>* to = sorted + ends[id];
    ends[id] += end - begin;
    for (int64_t row = begin; row < end; ++row)
      *to++ = {points(row, 0), points(row, 1), points(row, 2)};
  });

  // A place for each thread stays in its cache; one for each cluster is less if some are huge.
  const int64_t room_by_thread = workspace.threads() * (largest + fit_lanes);
  const int64_t room_by_cluster = total + cluster_count * fit_lanes;
  const ClusterMemory<T> memory(std::min(room_by_thread, room_by_cluster), scratch);
  const int64_t grain = 1 + 1000 * cluster_count / (total + 20 * cluster_count + 1);
  detail::parallel_for(
      workspace, cluster_count, grain, [&](int64_t begin, int64_t end, int thread) {
        for (int64_t id = begin; id < end; ++id) {
          const int64_t start = id == 0 ? 0 : ends[id - 1];
          const View<const T> own(sorted + start, ends[id] - start, 3, sizeof *sorted, sizeof(T));
          const int64_t place = room_by_thread <= room_by_cluster ? thread * (largest + fit_lanes)
                                                                  : start + id * fit_lanes;
          body(id, own, memory.load(own, place));
        }
      });
}

int64_t scratch_bytes(const Limits& limits, int threads) {
  const int64_t room = limits.points + fit_lanes * (threads == 1 ? 1 : limits.boxes + 1);
  constexpr int64_t alignments = 1024;
  return alignments + 8 * limits.boxes + 24 * limits.points +
         ClusterMemory<double>::bytes_per_point * room;
}

template Cluster<float> load_cluster(View<const float>, detail::Scratch&);
template Cluster<double> load_cluster(View<const double>, detail::Scratch&);
template void for_each_cluster(const detail::Arguments&, View<const float>, View<const int32_t>,
                               int64_t, Workspace&, ClusterBody<float>);
template void for_each_cluster(const detail::Arguments&, View<const double>, View<const int32_t>,
                               int64_t, Workspace&, ClusterBody<double>);

}  // namespace yawbox::fitting
