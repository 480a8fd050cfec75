#pragma once

#include <algorithm>
#include <cstdint>

#include "core/scratch.hpp"
#include "yawbox/view.hpp"

namespace yawbox::detail {

/// The rows that share an id, in increasing order.
struct Group {
  std::int32_t id;
  std::int32_t size;
  const std::int32_t* rows;

  const std::int32_t* begin() const { return rows; }
  const std::int32_t* end() const { return rows + size; }
};

/// Rows grouped by their ids, lowest id first, in linear time. No group is empty. They live as long
/// as the scratch that they came from.
class Groups {
 public:
  /// Row i, from 0 to `count - 1`, has the id `id_of(i)`.
  template <class IdOf>
  Groups(std::int64_t count, const IdOf& id_of, Scratch& scratch) {
    if (count == 0) return;
    Run* const runs = scratch.take<Run>(count + 1);
    Run* last = runs;
    std::int32_t id = id_of(0);
    std::int32_t lowest = id;
    std::int32_t highest = id;
    *last = {id, 0};
    for (std::int32_t row = 1; row < count; ++row) {
      const std::int32_t next = id_of(row);
      if (next == id) continue;
      id = next;
      *++last = {id, row};
      lowest = std::min(lowest, id);
      highest = std::max(highest, id);
    }
    *++last = {0, static_cast<std::int32_t>(count)};
    group_runs(runs, last - runs, lowest, highest, scratch);
  }

  /// Row i has the id `ids(i)`.
  Groups(View<const std::int32_t> ids, Scratch& scratch)
      : Groups(
            ids.rows(), [ids](std::int32_t row) { return ids(row); }, scratch) {}

  /// The scratch that the groups of `count` rows hold, if their ids take `span` consecutive values
  /// at most.
  static std::int64_t held_bytes(std::int64_t count, std::int64_t span);
  /// What making them borrows on top of that.
  static std::int64_t working_bytes(std::int64_t count);

  std::int64_t size() const { return size_; }
  const Group& operator[](std::int64_t i) const { return groups_[i]; }
  const Group* begin() const { return groups_; }
  const Group* end() const { return groups_ + size_; }

  /// The rows with this id, which may be none.
  Group find(std::int32_t id) const {
    const Group* found =
        std::partition_point(begin(), end(), [=](const Group& group) { return group.id < id; });
    return found != end() && found->id == id ? *found : Group{id, 0, nullptr};
  }

 private:
  /// Neighbouring rows with one id. It ends where the next run starts.
  struct Run {
    std::int32_t id;
    std::int32_t first;
  };

  void group_runs(const Run* runs, std::int64_t count, std::int32_t lowest, std::int32_t highest,
                  Scratch& scratch);
  void count_runs(const Run* runs, std::int64_t count, std::int32_t lowest, std::int64_t span,
                  std::int32_t* rows, Workspace& workspace);
  void sort_runs(const Run* runs, std::int64_t count, std::int32_t* rows, Workspace& workspace);

  Group* groups_ = nullptr;
  std::int64_t size_ = 0;
};

}  // namespace yawbox::detail
