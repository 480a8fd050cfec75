#pragma once

// A head's predictions pass through sorted lists of keys, each made from the one before. A key
// holds a score, a unit and a label; decoding a box again costs less than keeping one for each.

#include <utility>

#include "device.cuh"
#include "jobs/heads.hpp"
#include "sort.cuh"

namespace yawbox::cuda {

struct Entry {
  std::uint32_t score_key;
  int32_t unit, label;
};

__device__ inline SortKey best_first(const Entry& e) {
  return {joined(e.score_key, e.unit), e.label};
}
__device__ inline SortKey class_by_class(const Entry& e) {
  return {joined(e.label, e.score_key), e.unit};
}

__device__ inline Entry entry_of(const SortKey& key) {
  return {static_cast<std::uint32_t>(key.order >> 32), static_cast<int32_t>(key.order), key.index};
}

/// Some entries, best first.
struct Entries {
  const SortKey* keys;
  Count count;
  const int32_t* ranks = nullptr;  ///< of the keys that are meant; null for the first ones

  __device__ Entry operator[](int64_t i) const {
    return entry_of(keys[ranks == nullptr ? i : ranks[i]]);
  }
};

/// A list of which the best `wanted` go on.
struct List {
  Unsorted keys;
  int64_t wanted;

  Count wanted_count() const { return {keys.count.on_device, wanted}; }
};

struct Ignore {
  __device__ void operator()(int32_t /*rank*/, SortKey /*key*/) const {}
};

/// Makes each list in the array that does not hold the one before it.
class Lists {
 public:
  Lists(const HeadScratch& scratch, Queue& queue)
      : arrays_(scratch.sort), length_(scratch.list_lengths), queue_(queue) {}

  /// Queues a list of `limit` keys at most: those for which `key_at(i, key)`, with i below `tries`,
  /// returns true. They land in any order.
  template <class KeyAt>
  List make(int64_t tries, int64_t limit, const KeyAt& key_at) {
    SortKey* const keys = arrays_.keys;
    int32_t* const length = length_++;
    for_each_index(tries, queue_, [=] __device__(int64_t i) {
      SortKey key;
      if (key_at(i, key)) keys[atomicAdd(length, 1)] = key;
    });
    return {{arrays_, {length, limit}, true}, limit};
  }

  /// For a list that has each unit once.
  List best_of(List list, int64_t wanted) {
    list.keys.has_ties = false;
    return {shortlist(list.keys, wanted, length_++, queue_), wanted};
  }

  template <class OnPlaced = Ignore>
  Entries sort(const List& list, const OnPlaced& on_placed = {}) {
    if (sort_keys(list.keys, queue_, on_placed) == arrays_.keys)
      std::swap(arrays_.keys, arrays_.spare);
    return {arrays_.spare, list.wanted_count()};
  }

 private:
  SortScratch arrays_;
  int32_t* length_;
  Queue& queue_;
};

/// The best of each class, which are `limit` at most.
inline List capped(const Entries& all, const jobs::PerClass<int32_t>& caps, int64_t limit,
                   Lists& lists) {
  const int64_t most = all.count.limit;
  const List by_class = lists.make(most, most, [=] __device__(int64_t i, SortKey & key) {
    if (i >= all.count.get()) return false;
    key = class_by_class(all[i]);
    return true;
  });
  const Entries grouped = lists.sort(by_class);
  return lists.make(most, limit, [=] __device__(int64_t i, SortKey & key) {
    if (i >= grouped.count.get()) return false;
    const SortKey own = grouped.keys[i];
    const Word label = own.order >> 32;
    key =
        best_first({static_cast<std::uint32_t>(own.order), own.index, static_cast<int32_t>(label)});
    // An entry is past the cap if the one that far back is of its class.
    return i < caps.of[label] || grouped.keys[i - caps.of[label]].order >> 32 != label;
  });
}

}  // namespace yawbox::cuda
