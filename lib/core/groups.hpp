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
  /// Row i has the id `ids(i)`.
  Groups(View<const std::int32_t> ids, Scratch& scratch);

  /// Row i, from 0 to `count - 1`, has the id `id_of(i)`.
  template <class IdOf>
  Groups(std::int64_t count, const IdOf& id_of, Scratch& scratch)
      : Groups(list_ids(count, id_of, scratch), scratch) {}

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
  template <class IdOf>
  static View<const std::int32_t> list_ids(std::int64_t count, const IdOf& id_of,
                                           Scratch& scratch) {
    auto* ids = scratch.take<std::int32_t>(count);
    for (std::int32_t row = 0; row < count; ++row) ids[row] = id_of(row);
    return {ids, count};
  }

  Group* groups_ = nullptr;
  std::int64_t size_ = 0;
};

}  // namespace yawbox::detail
