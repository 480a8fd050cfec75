#include "yawbox/nms.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "boxes/scratch.hpp"
#include "core/groups.hpp"
#include "core/radix_sort.hpp"
#include "core/scratch.hpp"
#include "jobs/nms.hpp"
#include "kernels/dispatch.hpp"

namespace yawbox {
namespace {

using detail::Group;
using detail::Groups;
using detail::Keyed;
using detail::room_for;
using detail::Scratch;
using std::int32_t;
using std::int64_t;

/// Up to here, counting each box's betters in SIMD is quicker than a radix sort's four histograms.
constexpr int32_t few_boxes = 160;

/// The stable order of a few items, with no branch on their keys.
void order_by_counting(const Keyed<std::uint32_t>* items, int32_t count, int32_t* order) {
  constexpr int32_t block = 16;  // whole vectors, so that no loop has a remainder
  const int32_t padded = (count + block - 1) / block * block;
  int32_t keys[few_boxes] = {};
  int32_t betters[few_boxes] = {};
  for (int32_t i = 0; i < count; ++i) keys[i] = static_cast<int32_t>(items[i].key ^ 0x80000000U);
  for (int32_t first = 0; first < padded; first += block) {
    for (int32_t other = 0; other < count; ++other) {
      for (int32_t i = first; i < first + block; ++i) betters[i] += keys[other] < keys[i] ? 1 : 0;
    }
  }
  // Equal keys have the same betters, and take the next free places in turn.
  int32_t taken[few_boxes] = {};
  for (int32_t i = 0; i < count; ++i) order[betters[i] + taken[betters[i]]++] = items[i].index;
}

/// Lists the rows that take part, best first, and returns their number.
template <class T>
int64_t order_by_score(const geometry::Solid<T>* solids, View<const T> scores, int32_t* order,
                       Workspace& workspace) {
  Scratch scratch(workspace);
  auto* items = scratch.take<Keyed<decltype(detail::descending_key(T{}))>>(scores.rows());
  int64_t count = 0;
  for (int32_t row = 0; row < scores.rows(); ++row) {
    const T score = scores(row);
    if (geometry::is_valid(solids[row]) && !std::isnan(score))
      items[count++] = {detail::descending_key(score), row};
  }
  if constexpr (std::is_same_v<T, float>) {
    if (count <= few_boxes) {
      order_by_counting(items, static_cast<int32_t>(count), order);
      return count;
    }
  }
  detail::radix_sort(items, count, workspace);
  for (int64_t i = 0; i < count; ++i) order[i] = items[i].index;
  return count;
}

/// Splits `order` by the rows' ids, and calls `visit(rows, places)` for each id, lowest first. A
/// part keeps its order; `places` tells where its rows stood in the whole.
template <class Visit>
void for_each_id(View<const int32_t> ids, const int32_t* order, int64_t count, Workspace& workspace,
                 const Visit& visit) {
  Scratch scratch(workspace);
  auto* rows = scratch.take<int32_t>(count);
  const auto id_at = [=](int32_t place) { return ids(order[place]); };
  for (const Group& places : Groups(count, id_at, scratch)) {
    std::transform(places.begin(), places.end(), rows, [=](int32_t place) { return order[place]; });
    visit(rows, places);
  }
}

/// Like `Kernels::suppress`, within each label. Labels are independent but for `max_keep`, which
/// can wait until their results are merged.
template <class T>
int64_t suppress_by_label(const kernels::NmsGroup<T>& scene, View<const int32_t> labels,
                          int32_t* kept_ranks, Workspace& workspace) {
  Scratch scratch(workspace);
  auto* is_kept = scratch.take<bool>(scene.count);
  std::fill_n(is_kept, scene.count, false);
  for_each_id(labels, scene.order, scene.count, workspace,
              [&](const int32_t* rows, const Group& places) {
                kernels::NmsGroup<T> group = scene;
                group.order = rows;
                group.count = places.size;
                const int64_t kept =
                    kernels::kernels_for<T>(workspace).suppress(group, kept_ranks, workspace);
                for (int64_t i = 0; i < kept; ++i) is_kept[places.rows[kept_ranks[i]]] = true;
              });
  int64_t kept = 0;
  for (int32_t rank = 0; rank < scene.count && kept < scene.max_keep; ++rank) {
    if (is_kept[rank]) kept_ranks[kept++] = rank;
  }
  return kept;
}

template <class T>
int64_t suppress(const jobs::Nms<T>& job, Workspace& workspace) {
  if (job.max_keep == 0) return 0;
  const kernels::Kernels<T>& kernels = kernels::kernels_for<T>(workspace);
  Scratch scratch(workspace);
  const geometry::Solid<T>* solids =
      kernels.solids_for_nms(job.boxes, job.mode, job.threshold, scratch);
  auto* order = scratch.take<int32_t>(job.boxes.rows());
  auto* kept_ranks = scratch.take<int32_t>(job.boxes.rows());
  const int64_t count = order_by_score(solids, job.scores, order, workspace);

  int64_t total = 0;
  const auto suppress_scene = [&](const int32_t* scene_order, int64_t size) {
    const kernels::NmsGroup<T> scene{solids,   scene_order,   std::min(size, job.pre_max_keep),
                                     job.mode, job.threshold, job.max_keep};
    const int64_t kept = job.labels.rows() > 0
                             ? suppress_by_label(scene, job.labels, kept_ranks, workspace)
                             : kernels.suppress(scene, kept_ranks, workspace);
    for (int64_t i = 0; i < kept; ++i) job.keep.set(total++, scene_order[kept_ranks[i]]);
  };
  if (job.scenes.rows() > 0) {
    for_each_id(job.scenes, order, count, workspace, [&](const int32_t* rows, const Group& places) {
      suppress_scene(rows, places.size);
    });
  } else {
    suppress_scene(order, count);
  }
  return total;
}

}  // namespace

int64_t detail::nms_bytes(const Limits& limits, int /*threads*/) {
  const int64_t count = limits.boxes;
  const int64_t list = room_for<int32_t>(count);
  const int64_t by_score =
      room_for<Keyed<std::uint64_t>>(count) + detail::radix_sort_bytes<std::uint64_t>(count);
  const int64_t split = list + Groups::held_bytes(count, count);
  const int64_t by_scene_and_label =
      2 * split + room_for<bool>(count) +
      std::max(Groups::working_bytes(count), kernels::scratch_needs().suppress(count));
  return kernels::scratch_needs().solids(count) + 2 * list + std::max(by_score, by_scene_and_label);
}

int64_t nms3d(View<const float> boxes, View<const float> scores, float threshold,
              const NmsOptions& options, View<int32_t> keep, Workspace& workspace) {
  return suppress(jobs::nms3d(boxes, scores, threshold, options, keep), workspace);
}
int64_t nms3d(View<const double> boxes, View<const double> scores, double threshold,
              const NmsOptions& options, View<int32_t> keep, Workspace& workspace) {
  return suppress(jobs::nms3d(boxes, scores, threshold, options, keep), workspace);
}

}  // namespace yawbox
