#include "scan/stacks.hpp"

#include <cmath>

namespace yawbox::scan {
namespace {

using detail::room_for;
using detail::Scratch;
using kernels::VoxelGrid;
using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

constexpr int grid_columns = VoxelGrid::side * VoxelGrid::side;
static_assert(grid_columns * VoxelGrid::layers <= 1 << voxel_bits);

uint32_t column_of(uint32_t voxel) { return voxel % (1U << voxel_bits) >> VoxelGrid::layer_bits; }
uint64_t layer_bit(uint32_t voxel) { return uint64_t{1} << voxel % VoxelGrid::layers; }

/// Of a set of layers, those that are within reach of each other from the lowest up.
uint64_t lowest_stack(uint64_t layers) {
  uint64_t closed = layers;
  for (int k = 1; k < layers_in_reach; ++k) closed |= closed << 1;
  // Adding the lowest bit carries through the lowest run, and clears it.
  return layers & ~(closed + (closed & -closed));
}

}  // namespace

Stacks::Stacks(uint32_t* voxels, int32_t count, float column_size, Scratch& scratch)
    : marks_(scratch.take<std::uint8_t>(grid_columns)),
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
    float& clearance = stacks_[stack].clearance;
    clearance = std::min(clearance, static_cast<float>(voxels[i] >> voxel_bits) * clearance_step);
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
  std::uint8_t* const marks = marks_;  // a copy, which the stores cannot alias
  std::fill_n(marks, grid_columns, 0);
  for (int32_t i = 0; i < count; ++i) marks[column_of(voxels[i])] = untagged;
  int32_t size = 0;
  static_assert(grid_columns % 64 == 0);
  for (int32_t start = 0; start < grid_columns; start += 64) {
    uint64_t set = 0;  // a bit for each column
    for (int k = 0; k < 8; ++k) set |= eight_marks(start + 8 * k);
    if (set == 0) continue;  // as most of the grid is
    set = 0;
    // The product gathers the lowest bit of each byte in its highest byte.
    for (int k = 0; k < 8; ++k)
      set |= eight_marks(start + 8 * k) * 0x0102040810204080 >> 56 << 8 * k;
    for (; set != 0; set &= set - 1) filled[size++] = start + __builtin_ctzll(set);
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
  constexpr float farthest_hanging = 50;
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
                      may_hang ? HUGE_VALF : 0,
                      0,
                      size_};
  }
}

void Stacks::tag_large_sets(const int32_t* set_of, Scratch& scratch) {
  auto* sizes = scratch.take<int32_t>(size_);
  std::fill_n(sizes, size_, 0);
  for (int32_t i = 0; i < size_; ++i) ++sizes[set_of[i]];
  int32_t* const marks = sizes;
  const int32_t large = size_ / 512;
  for (int32_t set = 0, next = untagged + 2; set < size_; ++set) {
    const bool is_tagged = sizes[set] > large && next < 0xff;
    marks[set] = is_tagged ? next : untagged;
    next += is_tagged ? 2 : 0;
  }
  for (int32_t i = 0; i < size_; ++i) {
    std::uint8_t& mark = marks_[columns_[i]];
    const bool agrees = i == 0 || columns_[i] != columns_[i - 1] || mark == marks[set_of[i]];
    mark = agrees ? static_cast<std::uint8_t>(marks[set_of[i]]) : untagged;
  }
}

}  // namespace yawbox::scan
