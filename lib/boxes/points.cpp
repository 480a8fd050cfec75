#include "yawbox/points.hpp"

#include <algorithm>
#include <numeric>

#include "core/arguments.hpp"
#include "core/fill.hpp"
#include "core/scratch.hpp"
#include "kernels/dispatch.hpp"
#include "reserve.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using std::int32_t;
using std::int64_t;
using std::uint8_t;

/// Rows from `first` on.
struct Rows {
  int64_t first, count;

  template <class T>
  View<T> of(View<T> view) const {
    return view.rows() == 0 ? view : view.middle_rows(first, count);
  }
};

/// The part of a query for some points and boxes.
template <class T>
void search_part(const kernels::PointQuery<T>& query, Rows points, Rows boxes, bool with_scenes,
                 Workspace& workspace) {
  if (points.count == 0 || boxes.count == 0) return;
  const auto renumber = [&](const PointInBox* pairs, int64_t count) {
    constexpr int64_t room = 256;
    PointInBox whole[room];
    for (int64_t first = 0; first < count; first += room) {
      const int64_t size = std::min(room, count - first);
      std::transform(pairs + first, pairs + first + size, whole, [&](PointInBox pair) {
        return PointInBox{static_cast<int32_t>(pair.point + points.first),
                          static_cast<int32_t>(pair.box + boxes.first)};
      });
      query.sink(whole, size);
    }
  };
  kernels::PointQuery<T> part = query;
  part.points = points.of(query.points);
  part.boxes = boxes.of(query.boxes);
  part.point_scenes = with_scenes ? points.of(query.point_scenes) : View<const int32_t>();
  part.box_scenes = with_scenes ? boxes.of(query.box_scenes) : View<const int32_t>();
  if (points.first > 0 || boxes.first > 0) part.sink = renumber;
  if (query.counts != nullptr) part.counts += boxes.first;
  kernels::kernels_for<T>(workspace).find_points(part, workspace);
}

bool never_falls(View<const int32_t> ids) {
  for (int64_t row = 1; row < ids.rows(); ++row) {
    if (ids(row) < ids(row - 1)) return false;
  }
  return true;
}

/// The rows from `first` on that have this id.
Rows run_of(View<const int32_t> ids, int64_t first, int32_t id) {
  int64_t end = first;
  while (end < ids.rows() && ids(end) == id) ++end;
  return {first, end - first};
}

/// Scenes that lie packed in rising order go one at a time: each one's grid then stays in the
/// cache, and no pair needs its ids compared. Whatever follows those shares one grid.
template <class T>
void search(const kernels::PointQuery<T>& query, Workspace& workspace) {
  constexpr int64_t fewest_points = 256;  // to repay a grid of their own
  const View<const int32_t> box_ids = query.box_scenes;
  int64_t point = 0;
  if (box_ids.rows() > 0 && workspace.threads() == 1 && never_falls(box_ids)) {
    for (int64_t box = 0; point < query.points.rows();) {
      const int32_t id = query.point_scenes(point);
      const Rows points = run_of(query.point_scenes, point, id);
      if (points.count < fewest_points || (point > 0 && id < query.point_scenes(point - 1))) break;
      while (box < box_ids.rows() && box_ids(box) < id) ++box;
      search_part(query, points, run_of(box_ids, box, id), false, workspace);
      point += points.count;
    }
  }
  search_part(query, {point, query.points.rows() - point}, {0, query.boxes.rows()}, true,
              workspace);
}

/// Calls `visit(pair)` for every point in every box.
template <class T, class Visit>
void for_each_pair(const jobs::Points<T>& input, Workspace& workspace, const Visit& visit) {
  const auto sink = [&](const PointInBox* pairs, int64_t count) {
    std::for_each(pairs, pairs + count, visit);
  };
  search<T>({input, sink}, workspace);
}

template <class T>
void mark_all(View<const T> points, View<const T> boxes, View<uint8_t> mask, Workspace& workspace) {
  const Arguments check("points_in_boxes");
  const jobs::Points<T> input = jobs::points_and_boxes(check, points, boxes);
  check.shape("mask", mask, points.rows(), boxes.rows());
  detail::fill(mask, 0);
  for_each_pair(input, workspace, [&](PointInBox pair) { mask.set(pair.point, pair.box, 1); });
}

template <class T>
void mark_one(View<const T> points, const Box<T>& box, View<uint8_t> mask, Workspace& workspace) {
  const Arguments check("points_in_oriented_box");
  const jobs::Points<T> input = jobs::points_and_boxes(check, points, row_of(box));
  mask = check.list("mask", mask, points.rows());
  detail::fill(mask, 0);
  for_each_pair(input, workspace, [&](PointInBox pair) { mask.set(pair.point, 1); });
}

/// Between two threads' counts, so that they share no cache line.
int64_t counts_stride(int64_t boxes) {
  constexpr int64_t gap = detail::Scratch::alignment / sizeof(int32_t);
  return boxes + gap;
}

template <class T>
void count_points(View<const T> points, View<const T> boxes, const PointsOptions& options,
                  View<int32_t> counts, Workspace& workspace) {
  const Arguments check("count_points_in_boxes");
  const jobs::Points<T> input = jobs::points_and_boxes(check, points, boxes, options);
  counts = check.list("counts", counts, boxes.rows());

  detail::Scratch scratch(workspace);
  const int64_t stride = counts_stride(boxes.rows());
  const int64_t size = workspace.threads() * stride;
  auto* partial = scratch.take<int32_t>(size);
  std::fill_n(partial, size, 0);
  const auto no_sink = [](const PointInBox*, int64_t) {};
  search<T>({input, no_sink, partial, stride}, workspace);
  for (int64_t box = 0; box < boxes.rows(); ++box) {
    int32_t total = 0;
    for (int64_t i = box; i < size; i += stride) total += partial[i];
    counts.set(box, total);
  }
}

template <class T>
void find_first(View<const T> points, View<const T> boxes, const PointsOptions& options,
                View<int32_t> first, Workspace& workspace) {
  const Arguments check("first_box_of_points");
  const jobs::Points<T> input = jobs::points_and_boxes(check, points, boxes, options);
  first = check.list("first", first, points.rows());
  detail::fill(first, -1);
  for_each_pair(input, workspace, [&](PointInBox pair) {
    const int32_t known = first(pair.point);
    first.set(pair.point, known < 0 ? pair.box : std::min(known, pair.box));
  });
}

/// One search sizes each point's part of the list, and another fills it. No two threads have the
/// same point, so they need no lock.
template <class T>
void list_all(View<const T> points, View<const T> boxes, std::vector<PointInBox>& out,
              Workspace& workspace) {
  const jobs::Points<T> input =
      jobs::points_and_boxes(Arguments("sparse_points_in_boxes"), points, boxes);
  detail::Scratch scratch(workspace);
  auto* starts = scratch.take<int64_t>(points.rows() + 1);
  int64_t* const last = starts + points.rows();
  std::fill(starts, last + 1, 0);
  for_each_pair(input, workspace, [=](PointInBox pair) { ++starts[pair.point]; });
  std::partial_sum(starts, last + 1, starts);
  out.resize(*last);
  for_each_pair(input, workspace, [&](PointInBox pair) { out[--starts[pair.point]] = pair; });
  for (const int64_t* start = starts; start < last; ++start) {
    if (start[1] - start[0] < 2) continue;
    std::sort(out.begin() + start[0], out.begin() + start[1],
              [](PointInBox a, PointInBox b) { return a.box < b.box; });
  }
}

}  // namespace

int64_t detail::points_bytes(const Limits& limits, int threads) {
  const int64_t counts = room_for<int32_t>(threads * counts_stride(limits.boxes));
  const int64_t own = std::max(counts, room_for<int64_t>(limits.points + 1));
  if (limits.points == 0) return own;
  return own + kernels::scratch_needs().find_points(limits.points, limits.boxes);
}

#define YAWBOX_OVERLOADS(T)                                                                \
  void points_in_boxes(View<const T> points, View<const T> boxes, View<uint8_t> mask,      \
                       Workspace& workspace) {                                             \
    mark_all(points, boxes, mask, workspace);                                              \
  }                                                                                        \
                                                                                           \
  void sparse_points_in_boxes(View<const T> points, View<const T> boxes,                   \
                              std::vector<PointInBox>& out, Workspace& workspace) {        \
    list_all(points, boxes, out, workspace);                                               \
  }                                                                                        \
                                                                                           \
  void count_points_in_boxes(View<const T> points, View<const T> boxes,                    \
                             const PointsOptions& options, View<int32_t> counts,           \
                             Workspace& workspace) {                                       \
    count_points(points, boxes, options, counts, workspace);                               \
  }                                                                                        \
                                                                                           \
  void first_box_of_points(View<const T> points, View<const T> boxes,                      \
                           const PointsOptions& options, View<int32_t> first,              \
                           Workspace& workspace) {                                         \
    find_first(points, boxes, options, first, workspace);                                  \
  }                                                                                        \
                                                                                           \
  void points_in_oriented_box(View<const T> points, const Box<T>& box, View<uint8_t> mask, \
                              Workspace& workspace) {                                      \
    mark_one(points, box, mask, workspace);                                                \
  }
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
