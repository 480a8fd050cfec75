#pragma once

#include <cstdint>
#include <type_traits>

#include "core/scratch.hpp"

namespace yawbox::detail {

/// The second half of a stable counting sort. `counts` holds the size of each bucket, and is left
/// holding its end. Item i goes to bucket `bucket_of(i)`.
template <class Item, class BucketOf>
void distribute(const Item* from, std::int64_t count, const BucketOf& bucket_of,
                std::uint32_t* counts, std::int64_t buckets, Item* to) {
  std::uint32_t start = 0;
  for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
    const std::uint32_t size = counts[bucket];
    counts[bucket] = start;
    start += size;
  }

  // Where a processor is kept from guessing, a load waits for the address of every store before it.
  // Working out several addresses ahead of their stores shares that wait.
  constexpr int ahead = 8;
  std::int64_t i = 0;
  for (; i + ahead <= count; i += ahead) {
    std::uint32_t slots[ahead];
    for (int k = 0; k < ahead; ++k) slots[k] = bucket_of(i + k);
    for (std::uint32_t& slot : slots) slot = counts[slot]++;
    for (int k = 0; k < ahead; ++k) to[slots[k]] = from[i + k];
  }
  for (; i < count; ++i) to[counts[bucket_of(i)]++] = from[i];
}

template <class Key>
struct Keyed {
  Key key;
  std::int32_t index;
};

/// A stable sort by increasing key, in linear time. For 32- and 64-bit unsigned keys.
template <class Key>
void radix_sort(Keyed<Key>* items, std::int64_t count, Workspace& workspace);

/// The most scratch that it takes.
template <class Key>
std::int64_t radix_sort_bytes(std::int64_t count);

/// Keys that sort as the signed ids do.
YAWBOX_INLINE std::uint32_t ascending_key(std::int32_t id) {
  return static_cast<std::uint32_t>(id) ^ 0x80000000U;
}

/// Keys that sort the highest score first. The two zeros are equal; NaN has no place.
template <class T>
using ScoreKey = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
template <class T>
YAWBOX_INLINE ScoreKey<T> descending_key(T score) {
  using Key = ScoreKey<T>;
  constexpr Key magnitude = ~Key{0} >> 1;
  const T unsigned_zero = score + T{0};
  Key bits;
  __builtin_memcpy(&bits, &unsigned_zero, sizeof bits);
  return bits > magnitude ? bits : bits ^ magnitude;
}

}  // namespace yawbox::detail
