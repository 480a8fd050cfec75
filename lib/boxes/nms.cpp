#include "yawbox/nms.hpp"

#include <algorithm>
#include <cmath>

#include "boxes/nms.hpp"
#include "core/groups.hpp"
#include "core/radix_sort.hpp"
#include "core/scratch.hpp"
#include "kernels/dispatch.hpp"
#include "reserve.hpp"

namespace yawbox {
namespace {

using detail::Group;
using detail::Groups;
using detail::Keyed;
using detail::room_for;
using detail::ScoreKey;
using detail::Scratch;
using std::int32_t;
using std::int64_t;

/// Writes the first `limit` of `items`' indices by rising key, and returns their number.
template <class Key>
int64_t take_best(Keyed<Key>* items, int64_t count, int64_t limit, int32_t* best,
                  Workspace& workspace) {
  detail::radix_sort(items, count, workspace);
  count = std::min(count, limit);
  for (int64_t i = 0; i < count; ++i) best[i] = items[i].index;
  return count;
}

/// Splits `rows` by their ids, and calls `visit(part, places)` for each id, lowest first. A part
/// keeps its order, and may be changed; `places` tells where its rows stood in the whole.
template <class Visit>
void for_each_id(View<const int32_t> ids, const int32_t* rows, int64_t count, Workspace& workspace,
                 const Visit& visit) {
  Scratch scratch(workspace);
  auto* part = scratch.take<int32_t>(count);
  const auto id_at = [=](int32_t place) { return ids(rows[place]); };
  for (const Group& places : Groups(count, id_at, scratch)) {
    std::transform(places.begin(), places.end(), part, [=](int32_t place) { return rows[place]; });
    visit(part, places);
  }
}

/// Like `Kernels::suppress`, within each label. Labels are independent but for `max_keep`, which
/// can wait until their results are merged.
template <class T>
int64_t suppress_by_label(const kernels::NmsGroup<T>& scene, View<const int32_t> labels,
                          int32_t* kept_places, Workspace& workspace) {
  Scratch scratch(workspace);
  auto* is_kept = scratch.take<bool>(scene.count);
  std::fill_n(is_kept, scene.count, false);
  for_each_id(labels, scene.rows, scene.count, workspace,
              [&](const int32_t* rows, const Group& places) {
                kernels::NmsGroup<T> group = scene;
                group.rows = rows;
                group.count = places.size;
                const int64_t kept =
                    kernels::kernels_for<T>(workspace).suppress(group, kept_places, workspace);
                for (int64_t i = 0; i < kept; ++i) is_kept[places.rows[kept_places[i]]] = true;
              });
  auto* items = scratch.take<Keyed<ScoreKey<T>>>(scene.count);
  int64_t kept = 0;
  for (int32_t place = 0; place < scene.count; ++place) {
    items[kept] = {scene.keys[scene.rows[place]], place};
    kept += is_kept[place] ? 1 : 0;
  }
  return take_best(items, kept, scene.max_keep, kept_places, workspace);
}

/// Leaves only the best `limit` rows, and returns their number.
template <class Key>
int64_t cut_to_best(int32_t* rows, int64_t count, const Key* keys, int64_t limit,
                    Workspace& workspace) {
  if (count <= limit) return count;
  Scratch scratch(workspace);
  auto* items = scratch.take<Keyed<Key>>(count);
  for (int64_t i = 0; i < count; ++i) items[i] = {keys[rows[i]], rows[i]};
  return take_best(items, count, limit, rows, workspace);
}

template <class T>
int64_t suppress(const jobs::Nms<T>& job, int32_t* suppressors, Workspace& workspace) {
  if (job.max_keep == 0) return 0;
  const kernels::Kernels<T>& kernels = kernels::kernels_for<T>(workspace);
  Scratch scratch(workspace);
  const geometry::Solid<T>* solids =
      kernels.solids_for_nms(job.boxes, job.mode, job.threshold, scratch);
  const View<const T> scores = job.scores;
  auto* keys = scratch.take<ScoreKey<T>>(scores.rows());
  auto* rows = scratch.take<int32_t>(scores.rows());
  auto* kept_places = scratch.take<int32_t>(scores.rows());
  int64_t count = 0;
  for (int32_t row = 0; row < scores.rows(); ++row) {
    const T score = scores(row);
    keys[row] = detail::descending_key(score);
    if (geometry::is_valid(solids[row]) && !std::isnan(score)) rows[count++] = row;
  }

  int64_t total = 0;
  const auto suppress_scene = [&](int32_t* own, int64_t size) {
    size = cut_to_best(own, size, keys, job.pre_max_keep, workspace);
    const kernels::NmsGroup<T> scene{solids,   keys,          own,          size,
                                     job.mode, job.threshold, job.max_keep, suppressors};
    const int64_t kept = job.labels.rows() > 0
                             ? suppress_by_label(scene, job.labels, kept_places, workspace)
                             : kernels.suppress(scene, kept_places, workspace);
    for (int64_t i = 0; i < kept; ++i) job.keep.set(total++, own[kept_places[i]]);
  };
  if (job.scenes.rows() > 0) {
    for_each_id(job.scenes, rows, count, workspace,
                [&](int32_t* own, const Group& places) { suppress_scene(own, places.size); });
  } else {
    suppress_scene(rows, count);
  }
  return total;
}

}  // namespace

int64_t detail::nms_bytes(const Limits& limits) {
  const int64_t count = limits.boxes;
  const int64_t list = room_for<int32_t>(count);
  const int64_t split = list + Groups::held_bytes(count, count);
  // A sort by score takes less than the kernel, which holds one.
  const int64_t by_scene_and_label =
      2 * split + room_for<bool>(count) +
      std::max(Groups::working_bytes(count), kernels::scratch_needs().suppress(count));
  return kernels::scratch_needs().solids(count) + room_for<ScoreKey<double>>(count) + 2 * list +
         by_scene_and_label;
}

int64_t detail::suppress_and_tell(const jobs::Nms<float>& job, int32_t* suppressors,
                                  Workspace& workspace) {
  return suppress(job, suppressors, workspace);
}
int64_t detail::suppress_and_tell(const jobs::Nms<double>& job, int32_t* suppressors,
                                  Workspace& workspace) {
  return suppress(job, suppressors, workspace);
}

int64_t nms3d(View<const float> boxes, View<const float> scores, float threshold,
              const NmsOptions& options, View<int32_t> keep, Workspace& workspace) {
  return suppress(jobs::nms3d(boxes, scores, threshold, options, keep), nullptr, workspace);
}
int64_t nms3d(View<const double> boxes, View<const double> scores, double threshold,
              const NmsOptions& options, View<int32_t> keep, Workspace& workspace) {
  return suppress(jobs::nms3d(boxes, scores, threshold, options, keep), nullptr, workspace);
}

}  // namespace yawbox
