// Stacks that touch form pieces. Pieces within reach of each other join, unless each looks like an
// object of its own. What one box would then fit badly is cut.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "core/radix_sort.hpp"
#include "core/scratch.hpp"
#include "kernels/scan.hpp"
#include "scan/stacks.hpp"
#include "scan/steps.hpp"
#include "yawbox/scan.hpp"

namespace yawbox::scan {
namespace {

using detail::room_for;
using detail::Scratch;
using kernels::VoxelGrid;
using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

/// The offsets to half of a column's neighbours. Entry r is for r rows on, and has a byte for each
/// column from `columns_in_reach` back.
struct Neighbourhood {
  /// Those whose squared distance is above `beyond` and at most `within`.
  constexpr Neighbourhood(int beyond, int within) {
    for (int row = 0; row <= columns_in_reach; ++row) {
      for (int col = row == 0 ? 1 : -columns_in_reach; col <= columns_in_reach; ++col) {
        const int squared = row * row + col * col;
        if (squared > beyond && squared <= within)
          rows[row] |= uint64_t{1} << 8 * (col + columns_in_reach);
      }
    }
  }

  uint64_t rows[columns_in_reach + 1] = {};
};

/// The stacks that some points fill.
class Stacks {
 public:
  /// Replaces each of the voxels by the index of its stack.
  Stacks(uint32_t* voxels, int32_t count, float column_size, Scratch& scratch);

  static int64_t scratch_bytes(int64_t count);

  int32_t size() const { return size_; }
  const Stack* data() const { return stacks_; }
  /// Whether all of the stack is overhead.
  bool hangs(int32_t stack) const { return stacks_[stack].hangs; }

  /// Calls `visit(a, b)` for each pair of neighbours that are within reach in height, unless their
  /// `labels`, which it may change, are equal.
  template <class Visit>
  void for_each_pair(const Neighbourhood& neighbours, const int32_t* labels,
                     const Visit& visit) const {
    for (int32_t a = 0; a < size_; ++a) {
      const uint64_t reached = widened(layers_[a], layers_in_reach);
      const int32_t start = columns_[a] - columns_in_reach;
      uint64_t filled = 0;  // bit r of byte c is the column r rows and c columns from `start`
      for (int row = 0; row <= columns_in_reach; ++row)
        filled |= (eight_flags(start + row * side) & neighbours.rows[row]) << row;
      for (; filled != 0; filled &= filled - 1) {
        const int bit = __builtin_ctzll(filled);
        const int32_t column = start + bit % 8 * side + bit / 8;
        int32_t b = first_[column];
        do {
          // One branch that is rarely taken is far quicker than two that are hard to foresee.
          if (std::min<uint64_t>(layers_[b] & reached, labels[a] ^ labels[b]) != 0) visit(a, b);
        } while (columns_[++b] == column);
      }
    }
  }

  /// Of the stacks within twice the reach of `a` that pass the test, the nearest; or -1.
  template <class Test>
  int32_t nearest_beyond_reach(int32_t a, const Test& test) const {
    constexpr int reach = 2 * columns_in_reach;
    const uint64_t reached = widened(layers_[a], layers_in_reach);
    int32_t nearest = -1;
    int least = reach * reach + 1;
    for (int row = -reach; row <= reach; ++row) {
      for (const int start : {-reach, 8 - reach}) {
        for (uint64_t set = eight_flags(columns_[a] + row * side + start); set != 0;
             set &= set - 1) {
          const int col = start + __builtin_ctzll(set) / 8;
          const int32_t column = columns_[a] + row * side + col;
          for (int32_t b = first_[column]; columns_[b] == column && row * row + col * col < least;
               ++b) {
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
  static uint64_t widened(uint64_t layers, int by) {
    for (int k = 0; k < by; ++k) layers |= layers << 1 | layers >> 1;
    return layers;
  }

  static constexpr int side = kernels::VoxelGrid::side;

  uint64_t eight_flags(int32_t column) const { return detail::read<uint64_t>(is_filled_ + column); }
  int32_t list_columns(const uint32_t* voxels, int32_t count, int32_t* filled);
  void add_column(int32_t column, uint64_t layers, float column_size);

  std::uint8_t* is_filled_;  // for each column of the grid
  int32_t* first_;           // for each filled one, its lowest stack
  int32_t* columns_;         // this and the rest are for each stack
  uint64_t* layers_;
  Stack* stacks_;
  int32_t size_ = 0;
};

constexpr int grid_columns = VoxelGrid::side * VoxelGrid::side;

uint32_t column_of(uint32_t voxel) { return (voxel & ~overhead_bit) >> VoxelGrid::layer_bits; }
uint64_t layer_bit(uint32_t voxel) { return uint64_t{1} << voxel % VoxelGrid::layers; }

/// Of a set of layers, those that are within reach of each other from the lowest up.
uint64_t lowest_stack(uint64_t layers) {
  uint64_t closed = layers;
  for (int k = 1; k < layers_in_reach; ++k) closed |= closed << 1;
  // Adding the lowest bit carries through the lowest run, and clears it.
  return layers & ~(closed + (closed & -closed));
}

Stacks::Stacks(uint32_t* voxels, int32_t count, float column_size, Scratch& scratch)
    : is_filled_(scratch.take<std::uint8_t>(grid_columns)),
      first_(scratch.take<int32_t>(grid_columns)),
      columns_(scratch.take<int32_t>(count + 1)),
      layers_(scratch.take<uint64_t>(count)),
      stacks_(scratch.take<Stack>(count)) {
  auto* filled = scratch.take<int32_t>(count);
  auto* layers = scratch.take<uint64_t>(count);
  const int32_t columns = list_columns(voxels, count, filled);
  std::fill_n(layers, columns, 0);
  for (int32_t i = 0; i < count; ++i) layers[first_[column_of(voxels[i])]] |= layer_bit(voxels[i]);
  for (int32_t k = 0; k < columns; ++k) add_column(filled[k], layers[k], column_size);
  columns_[size_] = -1;

  for (int32_t i = 0; i < count; ++i) {
    int32_t stack = first_[column_of(voxels[i])];
    while ((layers_[stack] & layer_bit(voxels[i])) == 0) ++stack;
    stacks_[stack].hangs &= voxels[i] >= overhead_bit;
    voxels[i] = stack;
  }
  for (int32_t i = 0; i < count; ++i) ++stacks_[voxels[i]].points;
}

int64_t Stacks::scratch_bytes(int64_t count) {
  return room_for<std::uint8_t>(grid_columns) + room_for<int32_t>(grid_columns) +
         2 * room_for<int32_t>(count + 1) + 2 * room_for<uint64_t>(count) + room_for<Stack>(count);
}

/// Lists the filled columns in order, and puts each one's place in that list into `first_`.
int32_t Stacks::list_columns(const uint32_t* voxels, int32_t count, int32_t* filled) {
  std::uint8_t* const flags = is_filled_;  // a copy, which the stores cannot alias
  std::fill_n(flags, grid_columns, 0);
  for (int32_t i = 0; i < count; ++i) flags[column_of(voxels[i])] = 1;
  int32_t size = 0;
  for (int32_t start = 0; start < grid_columns; start += 8) {
    for (uint64_t set = eight_flags(start); set != 0; set &= set - 1)
      filled[size++] = start + __builtin_ctzll(set) / 8;
  }
  for (int32_t k = 0; k < size; ++k) first_[filled[k]] = k;
  return size;
}

void Stacks::add_column(int32_t column, uint64_t layers, float column_size) {
  constexpr float middle = (side - 1) / 2.0F;
  constexpr float horizon = VoxelGrid::horizon;
  const int row = column / side;
  const float u = static_cast<float>(column % side) - middle;
  const float v = static_cast<float>(row) - middle;
  const float width = column_size * horizon / std::max(horizon - std::sqrt(u * u + v * v), 1.0F);
  const auto height_of = [=](int layer) {
    constexpr float middle_layer = (VoxelGrid::layers - 1) / 2.0F;
    return VoxelGrid::middle_height +
           (static_cast<float>(layer) - middle_layer) * VoxelGrid::layer_height * width;
  };
  // Farther out the beams lie so far apart that a lorry's roof seems to hang.
  constexpr float farthest_hanging = 50.F;
  const bool may_hang = (u * u + v * v) * width * width < farthest_hanging * farthest_hanging;
  first_[column] = size_;
  for (; layers != 0; ++size_) {
    const uint64_t own = lowest_stack(layers);
    layers ^= own;
    columns_[size_] = column;
    layers_[size_] = own;
    stacks_[size_] = {u * width,
                      v * width,
                      height_of(__builtin_ctzll(own)),
                      height_of(VoxelGrid::layers - 1 - __builtin_clzll(own)),
                      0,
                      size_,
                      may_hang};
  }
}

// Joining stacks.

constexpr Neighbourhood touching(0, 2);
constexpr Neighbourhood within_reach(0, columns_in_reach* columns_in_reach + 1);

/// Disjoint sets, each known by its least member.
class Sets {
 public:
  Sets(int32_t count, Scratch& scratch) : parents_(scratch.take<int32_t>(count)), count_(count) {
    std::iota(parents_, parents_ + count, 0);
  }

  /// Members with the same parent share a set, and most that share a set have the same.
  const int32_t* parents() const { return parents_; }

  int32_t find(int32_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  /// Takes two sets, and returns their union.
  int32_t join(int32_t a, int32_t b) { return parents_[std::max(a, b)] = std::min(a, b); }

  /// Until the next `join`, the result lists each member's set.
  const int32_t* flattened() {
    for (int32_t i = 0; i < count_; ++i) parents_[i] = parents_[parents_[i]];
    return parents_;
  }

 private:
  int32_t* parents_;
  int32_t count_;
};

/// The rough size of some stacks, from their extents in four directions.
class Piece {
 public:
  explicit Piece(const Stack& stack) : bottom_(stack.bottom), top_(stack.top), hangs_(stack.hangs) {
    constexpr float diagonal = 0.70710678F;
    const float places[] = {stack.x, stack.y, (stack.x + stack.y) * diagonal,
                            (stack.x - stack.y) * diagonal};
    std::copy_n(places, directions, low_);
    std::copy_n(places, directions, high_);
  }

  void add(const Piece& other) {
    for (int k = 0; k < directions; ++k) {
      low_[k] = std::min(low_[k], other.low_[k]);
      high_[k] = std::max(high_[k], other.high_[k]);
    }
    hangs_ = hangs_ && other.hangs_;
    bottom_ = std::min(bottom_, other.bottom_);
    top_ = std::max(top_, other.top_);
    stacks_ = std::max(stacks_, other.stacks_);
  }
  void add_touching(const Piece& other) {
    const int32_t stacks = stacks_ + other.stacks_;
    add(other);
    stacks_ = stacks;
  }

  /// Whether this and `other` are two objects, and not one with a gap in its returns.
  bool stands_apart_from(const Piece& other) const {
    if (hangs_) return !other.hangs_ && !other.carries(*this);
    if (other.hangs_) return !carries(other);
    if (is_fragment() || other.is_fragment()) return false;
    if (is_person() || other.is_person()) return true;
    Piece both = *this;
    both.add(other);
    return both.length() > longest_car || both.width() > widest_vehicle;
  }

 private:
  static constexpr int directions = 4;
  static constexpr float widest_person = 1;

  float extent(int k) const { return high_[k] - low_[k]; }
  float length() const { return std::max({extent(0), extent(1), extent(2), extent(3)}); }
  float width() const { return std::min({extent(0), extent(1), extent(2), extent(3)}); }

  /// Whether what hangs is a part of this, as a lorry's roof is: it adds little to the outline.
  bool carries(const Piece& hanging) const {
    const float range = std::max(std::abs(hanging.low_[0]), std::abs(hanging.low_[1]));
    if (hanging.length() > 1.0F + 0.06F * range) return false;
    const float margin = 0.2F + 0.04F * range;
    for (int k = 0; k < directions; ++k) {
      if (hanging.low_[k] < low_[k] - margin || hanging.high_[k] > high_[k] + margin) return false;
    }
    return true;
  }

  bool is_person() const {
    constexpr float shortest_person = 1.1F;
    constexpr int fewest_stacks = 6;  // more than one firing leaves on a flank that it grazes
    return stacks_ >= fewest_stacks && top_ - bottom_ >= shortest_person &&
           length() < widest_person;
  }
  bool is_fragment() const { return length() < widest_person && !is_person(); }

  float low_[directions];
  float high_[directions];
  float bottom_, top_;
  bool hangs_;
  int32_t stacks_ = 1;  // the most that touch each other
};

void join_touching(const Stacks& stacks, Sets& sets) {
  stacks.for_each_pair(touching, sets.parents(), [&](int32_t a, int32_t b) {
    if (stacks.hangs(a) == stacks.hangs(b)) sets.join(sets.find(a), sets.find(b));
  });
}

void bridge_gaps(const Stacks& stacks, Sets& sets, Workspace& workspace) {
  Scratch scratch(workspace);
  auto* pieces = scratch.take<Piece>(stacks.size());
  const int32_t* piece_of = sets.flattened();
  for (int32_t i = 0; i < stacks.size(); ++i) {
    const Piece own(stacks.data()[i]);
    if (piece_of[i] == i) {
      pieces[i] = own;
    } else {
      pieces[piece_of[i]].add_touching(own);
    }
  }
  stacks.for_each_pair(within_reach, sets.parents(), [&](int32_t a, int32_t b) {
    a = sets.find(a);
    b = sets.find(b);
    if (a == b || pieces[a].stands_apart_from(pieces[b])) return;
    pieces[sets.join(a, b)].add(pieces[std::max(a, b)]);
  });
}

/// A thin thing, such as a table or a barrier, leaves a few points here and there. So a group that
/// is too small for a cluster joins the nearest sparse one within twice the reach.
void gather_crumbs(const Stacks& stacks, Sets& sets, int64_t min_points, Workspace& workspace) {
  Scratch scratch(workspace);
  constexpr int32_t sparse = 30;  // points. The box of a thing that is seen well should not grow.
  auto* points = scratch.take<int32_t>(stacks.size());
  std::fill_n(points, stacks.size(), 0);
  const int32_t* set_of = sets.flattened();
  for (int32_t i = 0; i < stacks.size(); ++i) points[set_of[i]] += stacks.data()[i].points;
  for (int32_t a = 0; a < stacks.size(); ++a) {
    const int32_t own = sets.find(a);
    if (points[own] >= min_points) continue;
    const int32_t b = stacks.nearest_beyond_reach(a, [&](int32_t other) {
      const int32_t set = sets.find(other);
      return set != own && points[set] < sparse && stacks.hangs(other) == stacks.hangs(a);
    });
    if (b < 0) continue;
    const int32_t other = sets.find(b);
    const int32_t both = points[own] + points[other];
    points[sets.join(own, other)] = both;
  }
}

/// Gives the stacks their ids, set by set.
struct Numbering {
  void add(Stack* stacks, int64_t count) {
    int64_t points = 0;
    bool hangs = true;
    for (int64_t i = 0; i < count; ++i) {
      points += stacks[i].points;
      hangs &= stacks[i].hangs;
    }
    const bool is_cluster = points >= options.min_points;
    const auto cut = hangs ? cut_if_sagging : cut_if_unfit;
    if (const int64_t first = is_cluster ? cut(stacks, count, options) : 0) {
      add(stacks, first);
      add(stacks + first, count - first);
      return;
    }
    const int32_t id = is_cluster ? clusters++ : stray_id;
    for (int64_t i = 0; i < count; ++i) ids[stacks[i].index] = id;
  }

  CutOptions options;
  int32_t* ids;
  int32_t clusters = 0;
};

void number_sets(const Stacks& stacks, const int32_t* set_of, Numbering& numbering,
                 Workspace& workspace) {
  const int32_t count = stacks.size();
  Scratch scratch(workspace);
  auto* ends = scratch.take<uint32_t>(count);
  auto* sorted = scratch.take<Stack>(count);
  std::fill_n(ends, count, 0);
  for (int32_t i = 0; i < count; ++i) ++ends[set_of[i]];
  const auto bucket_of = [=](int64_t i) { return set_of[i]; };
  detail::distribute(stacks.data(), count, bucket_of, ends, count, sorted);
  for (int64_t first = 0; first < count;) {
    const int64_t end = ends[set_of[sorted[first].index]];
    numbering.add(sorted + first, end - first);
    first = end;
  }
}

}  // namespace

int32_t link_clusters(uint32_t* voxels, int32_t count, const CutOptions& options, int32_t* ids,
                      Workspace& workspace) {
  Scratch scratch(workspace);
  const Stacks stacks(voxels, count, options.column_size, scratch);
  Sets sets(stacks.size(), scratch);
  join_touching(stacks, sets);
  bridge_gaps(stacks, sets, workspace);
  gather_crumbs(stacks, sets, options.min_points, workspace);
  Numbering numbering{options, scratch.take<int32_t>(stacks.size())};
  number_sets(stacks, sets.flattened(), numbering, workspace);

  for (int32_t i = 0; i < count; ++i) ids[i] = numbering.ids[voxels[i]];
  return numbering.clusters;
}

int64_t linking_bytes(int64_t points) {
  const int64_t list = room_for<int32_t>(points);
  return Stacks::scratch_bytes(points) + list +
         std::max(room_for<Piece>(points), 2 * list + room_for<Stack>(points));
}

}  // namespace yawbox::scan
