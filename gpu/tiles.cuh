#pragma once

#include "device.cuh"
#include "layouts.hpp"
#include "yawbox/geometry.hpp"

namespace yawbox::cuda {

/// Four threads for each row of a tile.
inline constexpr int tile_threads = 256;

YAWBOX_INLINE int64_t tile_count(int64_t items) { return (items + tile_size - 1) / tile_size; }

/// Up to `tile_size` items of a longer list.
struct Span {
  int64_t first;
  int size;
};

/// Tile `tile` of `count` items; past the end, its size is 0 or less.
YAWBOX_INLINE Span tile_of(int64_t tile, int64_t count) {
  const int64_t rest = count - tile * tile_size;
  return {tile * tile_size, static_cast<int>(rest < tile_size ? rest : tile_size)};
}

/// Compares the shapes `load_a(i)` for i in `a` with `load_b(j)` for j in `b`, on one block of
/// `tile_threads`. `choose(i, j, bounds_meet)` sees every pair, and `visit(i, j, shape_a, shape_b)`
/// those that it chose. They are queued in between, so that few chosen pairs still fill a warp.
template <class LoadA, class LoadB, class Choose, class Visit>
__device__ __forceinline__ void compare_tile(Span a, Span b, const LoadA& load_a,
                                             const LoadB& load_b, const Choose& choose,
                                             const Visit& visit) {
  using Shape = decltype(load_a(0));
  __shared__ Shape shapes[2][tile_size];
  __shared__ geometry::Bounds<float> bounds[2][tile_size];
  __shared__ std::uint16_t queue[tile_size * tile_size];
  __shared__ int queue_size;

  each_thread([&](int thread) {
    if (thread == 0) queue_size = 0;
    const int side = thread / tile_size;
    const int k = thread % tile_size;
    if (side > 1 || k >= (side == 0 ? a.size : b.size)) return;
    shapes[side][k] = side == 0 ? load_a(a.first + k) : load_b(b.first + k);
    bounds[side][k] = geometry::culling_bounds(shapes[side][k]);
  });
  each_thread([&](int thread) {
    const int j = thread % tile_size;
    if (j >= b.size) return;
    const geometry::Bounds<float> own = bounds[1][j];
    for (int i = thread / tile_size; i < a.size; i += tile_threads / tile_size) {
      if (choose(a.first + i, b.first + j, geometry::meet(bounds[0][i], own))) {
        queue[atomicAdd(&queue_size, 1)] = static_cast<std::uint16_t>(i * tile_size + j);
      }
    }
  });
  each_thread([&](int thread) {
    for (int place = thread; place < queue_size; place += tile_threads) {
      const int i = queue[place] / tile_size;
      const int j = queue[place] % tile_size;
      visit(a.first + i, b.first + j, shapes[0][i], shapes[1][j]);
    }
  });
}

}  // namespace yawbox::cuda
