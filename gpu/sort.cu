// A merge sort in which each key finds its own place: its place in its run, plus the keys before it
// in each run that it is merged with. Unlike CUB's sorts, it takes its length from the device.

#include <utility>

#include "device.cuh"
#include "sort.cuh"

namespace yawbox::cuda {
namespace {

constexpr int64_t ways = 16;

__device__ int64_t merged_place(const SortKey* keys, int64_t count, int64_t run_size, int64_t i) {
  const SortKey key = keys[i];
  const int64_t first = i - i % (ways * run_size);
  int64_t place = first;
  for (int64_t begin = first; begin < first + ways * run_size && begin < count; begin += run_size) {
    const int64_t end = begin + run_size < count ? begin + run_size : count;
    const bool is_own = i >= begin && i < end;
    place += (is_own ? i : partition_point(begin, end, [&](int64_t k) { return keys[k] < key; })) -
             begin;
  }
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
