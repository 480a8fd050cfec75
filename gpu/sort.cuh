#pragma once

#include "layouts.hpp"

namespace yawbox::cuda {

/// A number of items that only the device may know. Launches are sized for `limit`.
struct Count {
  const int32_t* on_device;  ///< null for `limit` itself
  int64_t limit;

  __device__ int64_t get() const {
    if (on_device == nullptr || *on_device > limit) return limit;
    return *on_device < 0 ? 0 : *on_device;
  }
};

YAWBOX_INLINE bool operator<(const SortKey& a, const SortKey& b) {
  return a.order < b.order || (a.order == b.order && a.index < b.index);
}

/// Queues the sort of `scratch.keys`, and returns the one of its two arrays that will hold them.
const SortKey* sort_keys(const SortScratch& scratch, Count count, Stream stream);

}  // namespace yawbox::cuda
