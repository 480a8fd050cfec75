#include "scan/objects.hpp"

#include <algorithm>

#include "fitting/clusters.hpp"
#include "reserve.hpp"

namespace yawbox::scan {
namespace {

using std::int32_t;
using std::int64_t;

/// `top` and `clearance` start as NaN, and stay so if the scan shows no ground.
template <class T>
void add_heights(const float* heights, View<const int32_t> ids,
                 std::vector<Observation<T>>& objects) {
  for (int64_t row = 0; row < ids.rows();) {
    const int32_t id = ids(row);
    float low = heights[row];
    float high = low;
    while (++row < ids.rows() && ids(row) == id) {
      low = std::min(low, heights[row]);
      high = std::max(high, heights[row]);
    }
    if (id < 0) continue;
    objects[id].top = std::max<T>(high, objects[id].top);
    objects[id].clearance = std::min<T>(low, objects[id].clearance);
  }
}

}  // namespace

template <class T>
void describe_objects(View<const T> points, const float* heights, const Obstacles& obstacles,
                      Vector2<double> sensor, std::vector<Observation<T>>& objects,
                      Footprints<T>* footprints, Workspace& workspace) {
  const detail::Arguments check("detect_objects");
  detail::Scratch scratch(workspace);
  auto* all = scratch.take<int32_t>(points.rows());
  std::fill_n(all, points.rows(), stray_id);
  for (int32_t i = 0; i < obstacles.count; ++i) all[obstacles.rows[i]] = obstacles.ids[i];
  const View<const int32_t> ids(all, points.rows(), 1);
  objects.resize(obstacles.clusters);
  fitting::fit_and_observe<T>(check, points, ids, sensor, objects, workspace);
  add_heights(heights, ids, objects);
  if (footprints == nullptr) return;

  std::vector<std::vector<Vector2<T>>> hulls(objects.size());
  const auto body = [&](int64_t id, View<const T>, const fitting::Cluster<T>& cluster) {
    const fitting::Hull<T> hull = fitting::hull_of(cluster);
    for (int64_t i = 0; i < hull.size; ++i) hulls[id].push_back({hull[i].x, hull[i].y});
  };
  fitting::for_each_cluster<T>(check, points, ids, obstacles.clusters, workspace, body);
  footprints->corners.clear();
  footprints->ends.clear();
  for (const auto& hull : hulls) {
    footprints->corners.insert(footprints->corners.end(), hull.begin(), hull.end());
    footprints->ends.push_back(static_cast<int32_t>(footprints->corners.size()));
  }
}

template void describe_objects(View<const float>, const float*, const Obstacles&, Vector2<double>,
                               std::vector<Observation<float>>&, Footprints<float>*, Workspace&);
template void describe_objects(View<const double>, const float*, const Obstacles&, Vector2<double>,
                               std::vector<Observation<double>>&, Footprints<double>*, Workspace&);

int64_t describing_bytes(const Limits& limits, int threads) {
  return detail::room_for<int32_t>(limits.points) + detail::cluster_bytes(limits, threads);
}

}  // namespace yawbox::scan
