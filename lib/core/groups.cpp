#include "core/groups.hpp"

#include <numeric>
#include <utility>

#include "core/radix_sort.hpp"

namespace yawbox::detail {
namespace {

using std::int32_t;
using std::int64_t;

/// Calls `visit(id, begin, end)` for each run of equal ids.
template <class Visit>
void for_each_run(View<const int32_t> ids, const Visit& visit) {
  for (int32_t begin = 0, end = 0; begin < ids.rows(); begin = end) {
    const int32_t id = ids(begin);
    while (end < ids.rows() && ids(end) == id) ++end;
    visit(id, begin, end);
  }
}

/// A counting sort, for the `span` ids from `lowest` on. Returns the number of groups.
int64_t group_near_ids(View<const int32_t> ids, int32_t lowest, int64_t span, int32_t* rows,
                       Group* groups, Workspace& workspace) {
  Scratch scratch(workspace);
  auto* slots = scratch.take<int32_t>(span);
  std::fill_n(slots, span, 0);
  for_each_run(ids,
               [=](int32_t id, int32_t begin, int32_t end) { slots[id - lowest] += end - begin; });
  int64_t count = 0;
  for (int32_t i = 0, start = 0; i < span; ++i) {
    if (slots[i] > 0) groups[count++] = {lowest + i, slots[i], rows + start};
    start += std::exchange(slots[i], start);
  }
  for_each_run(ids, [=](int32_t id, int32_t begin, int32_t end) {
    int32_t* first = rows + slots[id - lowest];
    slots[id - lowest] += end - begin;
    std::iota(first, first + (end - begin), begin);
  });
  return count;
}

/// A radix sort of the runs, for any ids. Returns the number of groups.
int64_t group_any_ids(View<const int32_t> ids, int32_t* rows, Group* groups, Workspace& workspace) {
  Scratch scratch(workspace);
  auto* runs = scratch.take<Keyed<std::uint32_t>>(ids.rows());
  int64_t run_count = 0;
  for_each_run(ids, [&](int32_t id, int32_t begin, int32_t /*end*/) {
    runs[run_count++] = {ascending_key(id), begin};
  });
  radix_sort(runs, run_count, workspace);
  int64_t count = 0;
  for (int64_t i = 0; i < run_count; ++i) {
    const int32_t id = ids(runs[i].index);
    if (count == 0 || groups[count - 1].id != id) groups[count++] = {id, 0, rows};
    for (int32_t row = runs[i].index; row < ids.rows() && ids(row) == id; ++row) *rows++ = row;
    groups[count - 1].size = static_cast<int32_t>(rows - groups[count - 1].rows);
  }
  return count;
}

}  // namespace

Groups::Groups(View<const int32_t> ids, Scratch& scratch) {
  if (ids.rows() == 0) return;
  int32_t lowest = ids(0);
  int32_t highest = ids(0);
  for (int64_t row = 0; row < ids.rows(); ++row) {
    lowest = std::min(lowest, ids(row));
    highest = std::max(highest, ids(row));
  }
  const int64_t span = int64_t{highest} - lowest + 1;
  auto* rows = scratch.take<int32_t>(ids.rows());
  groups_ = scratch.take<Group>(std::min(span, ids.rows()));
  size_ = span <= ids.rows() ? group_near_ids(ids, lowest, span, rows, groups_, scratch.workspace())
                             : group_any_ids(ids, rows, groups_, scratch.workspace());
}

}  // namespace yawbox::detail
