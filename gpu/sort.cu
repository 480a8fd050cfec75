// A merge sort in which each key finds its own place, by counting the keys before it in each of the
// runs being merged. Unlike CUB's sorts, it takes its length from the device.

#include <utility>

#include "device.cuh"
#include "sort.cuh"

namespace yawbox::cuda {
namespace {

/// Runs merged in one pass. More of them save launches, but cost each key more searches.
constexpr int ways = 16;

/// `run_size` is a power of 2. The runs are searched side by side, so that their loads overlap.
__device__ int64_t merged_place(const SortKey* keys, int64_t count, int64_t run_size, int64_t i) {
  const SortKey key = keys[i];
  const int64_t first = i & -(ways * run_size);
  int64_t before[ways] = {};
  for (int64_t step = run_size; step > 0; step /= 2) {
    for (int run = 0; run < ways; ++run) {
      const int64_t last = first + run * run_size + before[run] + step - 1;
      const bool exists = before[run] + step <= run_size && last < count;
      before[run] += keys[exists ? last : i] < key ? step : 0;
    }
  }
  int64_t place = first;
  for (const int64_t keys_before : before) place += keys_before;
  return place;
}

}  // namespace

const SortKey* sort_keys(const SortScratch& scratch, Count count, Stream stream) {
  SortKey* from = scratch.keys;
  SortKey* to = scratch.spare;
  for (int64_t run_size = 1; run_size < count.limit; run_size *= ways) {
    for_each_index(count.limit, stream, [=] __device__(int64_t i) {
      if (i < count.get()) to[merged_place(from, count.get(), run_size, i)] = from[i];
    });
    std::swap(from, to);
  }
  return from;
}

}  // namespace yawbox::cuda
