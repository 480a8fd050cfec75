#pragma once

#include <cstdint>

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

}  // namespace yawbox::detail
