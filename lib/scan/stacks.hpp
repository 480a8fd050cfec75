#pragma once

// Clustering works on stacks of voxels, in the grid's order. So it depends on neither the order of
// the points nor how many share a voxel.

#include <algorithm>
#include <cstdint>

#include "core/scratch.hpp"
#include "kernels/scan.hpp"

namespace yawbox::scan {

/// A cluster bridges this many columns of the voxel grid, and this many layers.
inline constexpr int columns_in_reach = 3;
inline constexpr int layers_in_reach = 2;

/// The filled voxels above one another in one column, with no gap that is beyond reach.
struct Stack {
  float x, y;  ///< of the column's middle, in metres from the sensor
  std::int32_t points;
  std::int32_t index;
};

/// The heights of a stack's lowest and highest voxel, in metres from the sensor.
struct Span {
  float bottom, top;
};

/// The offsets to half of a column's neighbours. Entry r is for r rows on, and has a byte for each
/// column from `columns_in_reach` back.
struct Neighbourhood {
  /// Those whose squared distance is above `beyond` and at most `within`.
  constexpr Neighbourhood(int beyond, int within) {
    for (int row = 0; row <= columns_in_reach; ++row) {
      for (int col = row == 0 ? 1 : -columns_in_reach; col <= columns_in_reach; ++col) {
        const int squared = row * row + col * col;
        if (squared > beyond && squared <= within)
          rows[row] |= std::uint64_t{1} << 8 * (col + columns_in_reach);
      }
    }
  }

  std::uint64_t rows[columns_in_reach + 1] = {};
};

/// The stacks that some points fill.
class Stacks {
 public:
  /// Replaces each of the voxels by the index of its stack.
  Stacks(std::uint32_t* voxels, std::int32_t count, float column_size, detail::Scratch& scratch);

  static std::int64_t scratch_bytes(std::int64_t count);

  std::int32_t size() const { return size_; }
  const Stack* data() const { return stacks_; }
  Span span(std::int32_t stack) const { return spans_[stack]; }

  /// Calls `visit(a, b)` for each pair of neighbours that are within reach in height, unless their
  /// `labels`, which it may change, are equal.
  template <class Visit>
  void for_each_pair(const Neighbourhood& neighbours, const std::int32_t* labels,
                     const Visit& visit) const {
    for (std::int32_t a = 0; a < size_; ++a) {
      std::uint64_t reached = layers_[a];
      for (int k = 0; k < layers_in_reach; ++k) reached |= reached << 1 | reached >> 1;
      const std::int32_t start = columns_[a] - columns_in_reach;
      std::uint64_t filled = 0;  // bit r of byte c is the column r rows and c columns from `start`
      for (int row = 0; row <= columns_in_reach; ++row)
        filled |= (eight_flags(start + row * side) & neighbours.rows[row]) << row;
      for (; filled != 0; filled &= filled - 1) {
        const int bit = __builtin_ctzll(filled);
        const std::int32_t column = start + bit % 8 * side + bit / 8;
        std::int32_t b = first_[column];
        do {
          // One branch that is rarely taken is far quicker than two that are hard to foresee.
          if (std::min<std::uint64_t>(layers_[b] & reached, labels[a] ^ labels[b]) != 0)
            visit(a, b);
        } while (columns_[++b] == column);
      }
    }
  }

 private:
  static constexpr int side = kernels::VoxelGrid::side;

  std::uint64_t eight_flags(std::int32_t column) const {
    return detail::read<std::uint64_t>(is_filled_ + column);
  }
  std::int32_t list_columns(const std::uint32_t* voxels, std::int32_t count, std::int32_t* filled);
  void add_column(std::int32_t column, std::uint64_t layers, float column_size);

  std::uint8_t* is_filled_;  // for each column of the grid
  std::int32_t* first_;      // for each filled one, its lowest stack
  std::int32_t* columns_;    // this and the rest are for each stack
  std::uint64_t* layers_;
  Stack* stacks_;
  Span* spans_;
  std::int32_t size_ = 0;
};

}  // namespace yawbox::scan
