#pragma once

// Tells which boxes of a panel may meet a given one, 32 boxes to an instruction.
//
// Each axis is cut into slabs, and tables hold the boxes that start by each slab and those that end
// in it or later. A box can meet only those that are in four rows of these tables. The cuts are the
// positions of some of the boxes themselves, so there is no cell size for a huge or far-away box to
// spoil, and any cuts give a right answer.

#include "block.cuh"
#include "layouts.hpp"
#include "yawbox/geometry.hpp"

namespace yawbox::cuda {

/// It lives in the shared memory of a block that has a thread for each box of the panel.
class Sieve {
 public:
  /// Each thread brings its box. One that is not `is_in` only helps to place the cuts.
  __device__ void build(const geometry::Bounds<float>& bounds, bool is_in) {
    const int thread = thread_index();
    tables_[thread / slabs][thread % slabs] = {};
    place_cuts(bounds);
    if (is_in) {
      const auto enter = [&](PanelBits& row) {
        atomicOr(row.words + warp_index(), 1U << lane_index());
      };
      enter(tables_[starts_x][slab_at(0, bounds.min_x)]);
      enter(tables_[starts_y][slab_at(1, bounds.min_y)]);
      enter(tables_[ends_x][slabs - 1 - slab_at(0, bounds.max_x)]);
      enter(tables_[ends_y][slabs - 1 - slab_at(1, bounds.max_y)]);
    }
    __syncthreads();
    if (thread < table_count * panel_words) {
      std::uint32_t so_far = 0;
      for (PanelBits& row : tables_[thread / panel_words])
        row.words[thread % panel_words] = so_far |= row.words[thread % panel_words];
    }
    __syncthreads();
  }

  /// All whose bounds meet `bounds`, and a few more.
  __device__ PanelBits near(const geometry::Bounds<float>& bounds) const {
    const PanelBits a = tables_[starts_x][slab_at(0, bounds.max_x)];
    const PanelBits b = tables_[starts_y][slab_at(1, bounds.max_y)];
    const PanelBits c = tables_[ends_x][slabs - 1 - slab_at(0, bounds.min_x)];
    const PanelBits d = tables_[ends_y][slabs - 1 - slab_at(1, bounds.min_y)];
    PanelBits all;
    for (int w = 0; w < panel_words; ++w)
      all.words[w] = a.words[w] & b.words[w] & c.words[w] & d.words[w];
    return all;
  }

 private:
  /// The tables of ends run from the last slab to the first.
  enum Table { starts_x, starts_y, ends_x, ends_y, table_count };
  static constexpr int slabs = panel_size / table_count;

  /// Sorts the corners of every fourth box. Two threads count the values before each.
  __device__ void place_cuts(const geometry::Bounds<float>& bounds) {
    const int sample = thread_index() / 4;
    const int axis = thread_index() / 2 % 2;
    const int half = thread_index() % 2;
    const float value = __shfl_xor_sync(
        all_lanes, geometry::min(axis == 0 ? bounds.min_x : bounds.min_y, geometry::infinity),
        half);
    if (half == 0) samples_[axis][sample] = value;
    __syncthreads();
    int before = 0;
    for (int i = 0; i < slabs / 2; ++i) {
      const int other = 2 * i + half;
      before +=
          (samples_[axis][other] < value) | ((samples_[axis][other] == value) & (other < sample));
    }
    before += __shfl_xor_sync(all_lanes, before, 1);
    if (half == 0) cuts_[axis][before] = value;
    __syncthreads();
  }

  /// Never decreases with `coordinate`.
  __device__ int slab_at(int axis, float coordinate) const {
    int slab = 0;
    for (int step = slabs / 2; step > 0; step /= 2)
      slab += cuts_[axis][slab + step - 1] <= coordinate ? step : 0;
    return slab;
  }

  PanelBits tables_[table_count][slabs];
  float samples_[2][slabs];
  float cuts_[2][slabs];
};

}  // namespace yawbox::cuda
