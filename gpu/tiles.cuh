#pragma once

// Fills a matrix of pairs of shapes, most of which may be apart. A block takes a tile, and each of
// its warps takes strips of a few rows.

#include "block.cuh"
#include "device.cuh"
#include "layouts.hpp"
#include "yawbox/geometry.hpp"

namespace yawbox::cuda {

/// Also the threads of a block, and the most rows of a tile.
inline constexpr int tile_columns = 256;
inline constexpr int lane_columns = tile_columns / warp_size;
/// A lane's pairs in a strip have a bit each in one word.
inline constexpr int strip_rows = 32 / lane_columns;
inline constexpr int least_tile_rows = strip_rows * tile_columns / warp_size;

/// A part of a matrix.
struct Patch {
  int64_t first_row, first_column;
  int rows, columns;
};

/// A warp sets a strip to 0, 16 bytes at a time where the strides allow.
__device__ inline void clear(const View<float>& out, const Patch& strip) {
  constexpr int wide = sizeof(float4) / sizeof(float);
  char* first = out.address(strip.first_row, strip.first_column);
  const bool is_aligned =
      (reinterpret_cast<std::uintptr_t>(first) | out.row_stride()) % sizeof(float4) == 0;
  if (is_aligned && out.has_packed_rows() &&
      strip.rows * strip.columns == strip_rows * tile_columns) {
    for (int row = 0; row < strip_rows; ++row) {
      float4* values = reinterpret_cast<float4*>(first + row * out.row_stride()) + lane_index();
      for (int i = 0; i < tile_columns / wide; i += warp_size) values[i] = {};
    }
    return;
  }
  for (int column = lane_index(); column < strip.columns; column += warp_size) {
    for (int row = 0; row < strip.rows; ++row)
      out.set(strip.first_row + row, strip.first_column + column, 0);
  }
}

/// `Pairs` gives the shapes by `row_shape(i)` and `column_shape(j)`. It writes the results of a
/// pair by `measure(i, j, a, b)`, and, if it `culls()`, those of pairs apart by `clear(strip)`.
template <class Pairs>
class Tile {
 public:
  __device__ __forceinline__ void fill(const Pairs& pairs, const Patch& tile) {
    load(pairs, tile);
    [[maybe_unused]] WarpQueue<std::uint16_t, tile_columns> queue;  // nvcc 12.2 overlooks its use
    for (int top = warp_index() * strip_rows; top < tile.rows; top += least_tile_rows) {
      const Patch strip{tile.first_row + top, tile.first_column, min(strip_rows, tile.rows - top),
                        tile.columns};
      std::uint32_t chosen = pairs.culls() ? near_pairs(top) : all_pairs(strip);
      if (ballot(chosen != ~0U) != 0 && pairs.culls()) pairs.clear(strip);
      __syncwarp();
      // The queue costs about a quarter of a measure.
      if (__popc(ballot(__popc(chosen) >= 24)) >= 24) {
        measure_in_place(pairs, tile, top, chosen);
        chosen = 0;
      }
      queue.run(
          top + least_tile_rows >= tile.rows, [&] { return chosen != 0; },
          [&](std::uint16_t& pair) {
            const unsigned bit = take_lowest(chosen);
            pair = (top + bit % strip_rows) * tile_columns + column_at(bit / strip_rows);
            return true;
          },
          [&](unsigned pair) {
            const unsigned i = pair / tile_columns;
            const unsigned j = pair % tile_columns;
            pairs.measure(tile.first_row + i, tile.first_column + j, shape(0, i), shape(1, j));
          });
    }
  }

 private:
  /// For loads of 16 bytes, where that takes no padding.
  template <class T>
  struct alignas(sizeof(T) % 16 == 0 ? 16 : alignof(T)) Aligned {
    T value;
  };
  using Shape = typename Pairs::Shape;
  using Bounds = geometry::Bounds<float>;

  __device__ static int column_at(unsigned k) {
    return static_cast<int>(k) * warp_size + lane_index();
  }
  __device__ Shape shape(int side, int k) const { return Aligned<Shape>(shapes_[side][k]).value; }
  __device__ Bounds bounds(int side, int k) const {
    return Aligned<Bounds>(bounds_[side][k]).value;
  }

  /// Places past the matrix get bounds that meet nothing.
  __device__ __forceinline__ void load(const Pairs& pairs, const Patch& tile) {
    const int k = thread_index();
    const float none = geometry::not_a_number;
    for (int side = 0; side < 2; ++side) {
      Bounds own{none, none, none, none};
      if (k < (side == 0 ? tile.rows : tile.columns)) {
        const Shape shape = side == 0 ? pairs.row_shape(tile.first_row + k)
                                      : pairs.column_shape(tile.first_column + k);
        shapes_[side][k].value = shape;
        own = geometry::culling_bounds(shape);
      }
      bounds_[side][k] = {own};
    }
    __syncthreads();
  }

  /// A bit for each of this lane's pairs in the strip from row `top`, column by column.
  __device__ std::uint32_t near_pairs(int top) const {
    Bounds rows[strip_rows];
    for (int row = 0; row < strip_rows; ++row) rows[row] = bounds(0, top + row);
    std::uint32_t bits = 0;
#pragma unroll
    for (int k = 0; k < lane_columns; ++k) {
      const Bounds column = bounds(1, column_at(k));
      for (int row = 0; row < strip_rows; ++row)
        bits |= geometry::meet(rows[row], column) ? 1U << (k * strip_rows + row) : 0;
    }
    return bits;
  }

  __device__ static std::uint32_t all_pairs(const Patch& strip) {
    std::uint32_t bits = 0;
    for (int k = 0; k < lane_columns; ++k)
      bits |= column_at(k) < strip.columns ? ((1U << strip.rows) - 1) << k * strip_rows : 0;
    return bits;
  }

  __device__ __forceinline__ void measure_in_place(const Pairs& pairs, const Patch& tile, int top,
                                                   std::uint32_t chosen) const {
#pragma unroll 1
    for (int j = lane_index(); j < tile.columns; j += warp_size) {
      const Shape column = shape(1, j);
#pragma unroll 1
      for (int i = top; i < top + strip_rows; ++i, chosen >>= 1) {
        if ((chosen & 1) != 0)
          pairs.measure(tile.first_row + i, tile.first_column + j, shape(0, i), column);
      }
    }
  }

  Aligned<Shape> shapes_[2][tile_columns];
  Aligned<Bounds> bounds_[2][tile_columns];
};

/// Queues the work for a matrix of `rows` by `columns`.
template <class Pairs>
void fill_matrix(const Pairs& pairs, int64_t rows, int64_t columns, Stream stream) {
  // Tall tiles prepare each shape fewer times, but there must be enough of them for a large GPU.
  constexpr int64_t enough_tiles = 512;
  const int64_t across = parts_of(columns, tile_columns);
  int height = tile_columns;
  while (height > least_tile_rows && across * parts_of(rows, height) < enough_tiles) height /= 2;
  for_each_block<tile_columns>(across * parts_of(rows, height), stream, [=] __device__(int block) {
    __shared__ Tile<Pairs> tile;
    const int64_t top = int64_t{block / static_cast<int>(across)} * height;
    const int64_t left = int64_t{block % static_cast<int>(across)} * tile_columns;
    tile.fill(pairs, {top, left, static_cast<int>(min(rows - top, int64_t{height})),
                      static_cast<int>(min(columns - left, int64_t{tile_columns}))});
  });
}

}  // namespace yawbox::cuda
