#include "core/groups.hpp"

#include <numeric>
#include <utility>

#include "core/radix_sort.hpp"

namespace yawbox::detail {
namespace {

using std::int32_t;
using std::int64_t;
using KeyedRun = Keyed<std::uint32_t>;

/// Writes the rows from `first` to before `end`, and returns the list's new end.
int32_t* append_rows(int32_t* list, int32_t first, int32_t end) {
  *list = first;  // apart, since shuffled ids give runs of one
  if (end - first > 1) std::iota(list + 1, list + (end - first), first + 1);
  return list + (end - first);
}

}  // namespace

int64_t Groups::held_bytes(int64_t count, int64_t span) {
  return room_for<Run>(count + 1) + room_for<int32_t>(count) +
         room_for<Group>(std::min(span, count));
}

int64_t Groups::working_bytes(int64_t count) {
  return std::max(room_for<int32_t>(count),
                  room_for<KeyedRun>(count) + radix_sort_bytes<std::uint32_t>(count));
}

void Groups::group_runs(const Run* runs, int64_t count, int32_t lowest, int32_t highest,
                        Scratch& scratch) {
  const int64_t span = int64_t{highest} - lowest + 1;
  const int64_t row_count = runs[count].first;
  auto* rows = scratch.take<int32_t>(row_count);
  groups_ = scratch.take<Group>(std::min(span, count));
  if (span <= row_count) {
    count_runs(runs, count, lowest, span, rows, scratch.workspace());
  } else {
    sort_runs(runs, count, rows, scratch.workspace());
  }
}

/// A counting sort, for the `span` ids from `lowest` on.
void Groups::count_runs(const Run* runs, int64_t count, int32_t lowest, int64_t span, int32_t* rows,
                        Workspace& workspace) {
  Scratch scratch(workspace);
  // Each id's number of rows, and then the place of its next row.
  auto* slots = scratch.take<int32_t>(span);
  std::fill_n(slots, span, 0);
  for (int64_t i = 0; i < count; ++i)
    slots[runs[i].id - lowest] += runs[i + 1].first - runs[i].first;
  for (int32_t i = 0, start = 0; i < span; ++i) {
    if (slots[i] > 0) groups_[size_++] = {lowest + i, slots[i], rows + start};
    start += std::exchange(slots[i], start);
  }
  for (int64_t i = 0; i < count; ++i) {
    const Run run = runs[i];
    const int32_t end = runs[i + 1].first;
    int32_t& slot = slots[run.id - lowest];
    append_rows(rows + std::exchange(slot, slot + (end - run.first)), run.first, end);
  }
}

/// A radix sort, for ids that lie far apart.
void Groups::sort_runs(const Run* runs, int64_t count, int32_t* rows, Workspace& workspace) {
  Scratch scratch(workspace);
  auto* sorted = scratch.take<KeyedRun>(count);
  for (int32_t i = 0; i < count; ++i) sorted[i] = {ascending_key(runs[i].id), i};
  if (!std::is_sorted(runs, runs + count, [](Run a, Run b) { return a.id < b.id; }))
    radix_sort(sorted, count, workspace);
  for (int64_t i = 0; i < count;) {
    const KeyedRun head = sorted[i];
    const int32_t* const start = rows;
    for (; i < count && sorted[i].key == head.key; ++i) {
      const Run* run = runs + sorted[i].index;
      rows = append_rows(rows, run[0].first, run[1].first);
    }
    groups_[size_++] = {runs[head.index].id, static_cast<int32_t>(rows - start), start};
  }
}

}  // namespace yawbox::detail
