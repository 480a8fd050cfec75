#include "scan/objects.hpp"

#include <algorithm>

#include "core/interval.hpp"
#include "fitting/clusters.hpp"

namespace yawbox::scan {
namespace {

using detail::Group;
using detail::room_for;
using std::int32_t;
using Heights = detail::Interval<float>;

/// The obstacles, by cluster.
struct Members {
  const int32_t* rows;  ///< of one group after another
  const Group* groups;
  const Heights* heights;  ///< empty if the scan shows no ground
};

/// A counting sort. Neighbours mostly share a cluster, so it goes by runs; and since it reads the
/// heights on the way, it takes half the time that `Groups` and a pass of their own would.
Members members_of(const Obstacles obstacles, const float* heights, detail::Scratch& scratch) {
  auto* rows = scratch.take<int32_t>(obstacles.count);
  auto* groups = scratch.take<Group>(obstacles.clusters);
  auto* spans = scratch.take<Heights>(obstacles.clusters);
  for (int32_t id = 0; id < obstacles.clusters; ++id) {
    groups[id] = {id, 0, nullptr};
    spans[id] = {};
  }

  detail::Scratch brief(scratch.workspace());
  auto* runs = brief.take<Group>(obstacles.count);
  Group* runs_end = runs;
  for (int32_t first = 0, end = 0; first < obstacles.count; first = end) {
    const int32_t id = obstacles.ids[first];
    Heights span;
    for (; end < obstacles.count && obstacles.ids[end] == id; ++end)
      span.add(heights[obstacles.rows[end]]);
    if (id < 0) continue;
    *runs_end++ = {id, end - first, obstacles.rows + first};
    groups[id].size += end - first;
    spans[id].add(span);
  }

  auto* ends = brief.take<int32_t*>(obstacles.clusters);
  for (int32_t id = 0, start = 0; id < obstacles.clusters; start += groups[id++].size)
    groups[id].rows = ends[id] = rows + start;
  for (const Group* run = runs; run != runs_end; ++run)
    ends[run->id] = std::copy(run->begin(), run->end(), ends[run->id]);
  return {rows, groups, spans};
}

}  // namespace

template <class T>
void describe_objects(View<const T> points, const float* heights, const Obstacles& obstacles,
                      Vector2<double> sensor, std::vector<Observation<T>>& objects,
                      Footprints<T>* footprints, Workspace& workspace) {
  detail::Scratch scratch(workspace);
  const Members members = members_of(obstacles, heights, scratch);

  // Threads take clusters in any order, so each hull waits in the places of its cluster's rows.
  auto* corners = scratch.take<Vector2<T>>(footprints != nullptr ? obstacles.count : 0);
  auto* sizes = scratch.take<std::int64_t>(obstacles.clusters);
  const auto corners_of = [&](const Group& group) { return corners + (group.rows - members.rows); };

  objects.resize(obstacles.clusters);
  const auto describe = [&](const Group& group, const fitting::Cluster<T>& cluster) {
    Observation<T>& object = objects[group.id];
    object = default_observation(cluster, default_fit(cluster), sensor);
    if (const Heights span = members.heights[group.id]; span.low <= span.high) {
      object.top = span.high;
      object.clearance = span.low;
    }
    if (footprints == nullptr) return;
    const fitting::Hull<T> hull = hull_of(cluster);
    for (std::int64_t i = 0; i < hull.size; ++i) corners_of(group)[i] = {hull[i].x, hull[i].y};
    sizes[group.id] = hull.size;
  };
  fitting::for_each_cluster<T>(points, members.groups, obstacles.clusters, workspace, describe);
  fitting::measure_hiding<T>(objects);
  if (footprints == nullptr) return;

  footprints->corners.clear();
  footprints->ends.clear();
  for (int32_t id = 0; id < obstacles.clusters; ++id) {
    const Vector2<T>* first = corners_of(members.groups[id]);
    footprints->corners.insert(footprints->corners.end(), first, first + sizes[id]);
    footprints->ends.push_back(static_cast<int32_t>(footprints->corners.size()));
  }
}

template void describe_objects(View<const float>, const float*, const Obstacles&, Vector2<double>,
                               std::vector<Observation<float>>&, Footprints<float>*, Workspace&);
template void describe_objects(View<const double>, const float*, const Obstacles&, Vector2<double>,
                               std::vector<Observation<double>>&, Footprints<double>*, Workspace&);

std::int64_t describing_bytes(const Limits& limits, int threads) {
  const std::int64_t members = room_for<int32_t>(limits.points) + room_for<Group>(limits.boxes) +
                               room_for<Heights>(limits.boxes);
  const std::int64_t sorting = room_for<Group>(limits.points) + room_for<int32_t*>(limits.boxes);
  const std::int64_t hulls =
      room_for<Vector2<double>>(limits.points) + room_for<std::int64_t>(limits.boxes);
  return members + std::max(sorting, hulls + fitting::group_walk_bytes(limits, threads));
}

}  // namespace yawbox::scan
