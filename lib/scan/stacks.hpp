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
inline constexpr int layers_in_reach = 3;

/// What is this high above the ground hangs overhead: the height of a door.
inline constexpr float overhead = 2;
inline constexpr float clearance_step = 0.05F;

/// Adds a point's height above the local ground, in steps, to the spare bits of its voxel. NaN
/// counts as 0.
inline constexpr int voxel_bits = 25;
inline std::uint32_t with_clearance(std::uint32_t voxel, float height) {
  constexpr float most_steps = (1 << (32 - voxel_bits)) - 1;
  const float steps = std::min(std::max(0.0F, height * (1 / clearance_step)), most_steps);
  return voxel | static_cast<std::uint32_t>(static_cast<int>(steps)) << voxel_bits;
}

/// The filled voxels above one another in one column, with no gap that is beyond reach.
struct Stack {
  bool hangs() const { return clearance >= overhead; }

  float x, y;         ///< of the column's middle, in metres from the sensor
  float bottom, top;  ///< above the floor's plane
  float clearance;    ///< above the local ground; 0 where that is unknown
  std::int32_t points;
  std::int32_t index;
};

/// The offsets to half of a column's neighbours. Entry r is for r rows on, and has a byte for each
/// column from `columns_in_reach` back.
struct Neighbourhood {
  /// Those whose squared distance is at most `within`.
  explicit constexpr Neighbourhood(int within) {
    for (int row = 0; row <= columns_in_reach; ++row) {
      for (int col = row == 0 ? 1 : -columns_in_reach; col <= columns_in_reach; ++col) {
        if (row * row + col * col <= within)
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
  bool hangs(std::int32_t stack) const { return stacks_[stack].hangs(); }

  /// Lets `for_each_pair` pass over the insides of large sets, which is most of its work. It must
  /// then be given labels that are equal within each of those sets.
  void tag_large_sets(const std::int32_t* set_of, detail::Scratch& scratch);

  /// Calls `visit(a, b)` for each pair of neighbours that are within reach in height, unless their
  /// `labels`, which it may change, are equal.
  template <class Visit>
  void for_each_pair(const Neighbourhood& neighbours, const std::int32_t* labels,
                     const Visit& visit) const {
    for (std::int32_t a = 0; a < size_; ++a) {
      const std::uint64_t reached = within_reach_of(a);
      const std::int32_t start = columns_[a] - columns_in_reach;
      std::uint64_t filled = 0;  // bit r of byte c is the column r rows and c columns from `start`
      const std::uint64_t own = marks_[columns_[a]] == untagged ? 0xff : marks_[columns_[a]];
      for (int row = 0; row <= columns_in_reach; ++row) {
        const std::uint64_t marks = eight_marks(start + row * side);
        // Bit 0 of each byte whose tag is not the own one.
        const std::uint64_t differs =
            (((marks ^ own * each_byte) >> 1 & 0x7f * each_byte) + 0x7f * each_byte) >> 7;
        filled |= (marks & differs & neighbours.rows[row]) << row;
      }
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

  /// Of the stacks within twice the reach of `a` that pass the test, the nearest; or -1.
  template <class Test>
  std::int32_t nearest_beyond_reach(std::int32_t a, const Test& test) const {
    constexpr int reach = 2 * columns_in_reach;
    const std::uint64_t reached = within_reach_of(a);
    std::int32_t nearest = -1;
    int least = reach * reach + 1;
    for (int row = -reach; row <= reach; ++row) {
      for (const int start : {-reach, 8 - reach}) {
        for (std::uint64_t set = eight_marks(columns_[a] + row * side + start) & each_byte;
             set != 0; set &= set - 1) {
          const int col = start + __builtin_ctzll(set) / 8;
          const std::int32_t column = columns_[a] + row * side + col;
          for (std::int32_t b = first_[column];
               columns_[b] == column && row * row + col * col < least; ++b) {
            if ((layers_[b] & reached) == 0 || !test(b)) continue;
            nearest = b;
            least = row * row + col * col;
          }
        }
      }
    }
    return nearest;
  }

 private:
  std::uint64_t within_reach_of(std::int32_t stack) const {
    std::uint64_t layers = layers_[stack];
    for (int k = 0; k < layers_in_reach; ++k) layers |= layers << 1 | layers >> 1;
    return layers;
  }

  static constexpr std::uint8_t untagged = 1;
  static constexpr std::uint64_t each_byte = 0x0101010101010101;
  static constexpr int side = kernels::VoxelGrid::side;

  std::uint64_t eight_marks(std::int32_t column) const {
    return detail::read<std::uint64_t>(marks_ + column);
  }
  std::int32_t list_columns(const std::uint32_t* voxels, std::int32_t count, std::int32_t* filled);
  void add_column(std::int32_t column, std::uint64_t layers, float column_size);

  // For each column of the grid. Bit 0 is set if it is filled, and the rest is a set's tag, or 0.
  std::uint8_t* marks_;
  std::int32_t* first_;    // for each filled one, its lowest stack
  std::int32_t* columns_;  // this and the rest are for each stack
  std::uint64_t* layers_;
  Stack* stacks_;
  std::int32_t size_ = 0;
};

}  // namespace yawbox::scan
