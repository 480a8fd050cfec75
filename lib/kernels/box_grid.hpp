#pragma once

// Finds the boxes that may hold a point. The grid has no edges: cells wrap around a table, so a
// far-away box costs nothing, and scenes that share coordinates get cells of their own. Boxes
// that stand above one another get layers of cells.

#include "jobs/ids.hpp"
#include "kernels/index_lists.hpp"
#include "kernels/lanes.hpp"
#include "kernels/solids.hpp"
#include "yawbox/view.hpp"

namespace yawbox::kernels {
namespace {

/// Adding this rounds a number below a third of it to an integer, left in the sum's low bits.
inline constexpr Real integer_shift = is_double<Real> ? 0x1.8p52 : 0x1.8p23;

/// The smallest cell at which `integer_shift` still rounds these coordinates.
YAWBOX_INLINE Real finest_cell(const Bounds<Real>& b) {
  using geometry::abs, geometry::max;
  const Real farthest = max(max(abs(b.min_x), abs(b.max_x)), max(abs(b.min_y), abs(b.max_y)));
  constexpr Real headroom = 8;  // keeps cell numbers well below a third of the shift
  return farthest * (headroom / integer_shift);
}

/// The width of the bounds, but at least one such cell.
YAWBOX_INLINE Real grid_size(const Bounds<Real>& b) {
  using geometry::max;
  return max(finest_cell(b), max(b.max_x - b.min_x, b.max_y - b.min_y));
}

/// Boxes of similar size, by index.
struct BoxSet {
  const Solid<Real>* solids;
  const Bounds<Real>* bounds;
  View<const int32_t> scenes;  ///< empty for one scene
  const int32_t* indices;
  int64_t count;
};

class BoxGrid {
 public:
  /// A box in one slot's list.
  struct Entry {
    int32_t box;
    int32_t next;
  };
  static constexpr int32_t no_entry = -1;

  /// Larger sizes could overflow, and more boxes could outrun 32-bit entries.
  static constexpr Real max_size = 1e30F;
  static constexpr int64_t max_boxes = int64_t{1} << 24;

  BoxGrid(const BoxSet& boxes, int64_t point_count, Scratch& scratch)
      : crowd_size_(least(most(boxes.count / 2, small_crowd), large_crowd)) {
    choose_cell(boxes, point_count);
    choose_layer(boxes);
    int64_t entry_count = count_entries(boxes);
    // Boxes much taller than the rest would cross too many layers.
    while (layers_per_metre_ > 0 && entry_count > most_entries(point_count, boxes.count)) {
      layers_per_metre_ /= 2;
      if (!spans_layers(layers_per_metre_)) layers_per_metre_ = 0;
      entry_count = count_entries(boxes);
    }
    const int64_t slots = slots_for(entry_count);
    slot_mask_ = static_cast<uint32_t>(slots - 1);
    // Rows and layers start irrational shares of the table apart, which spreads any compact region
    // evenly.
    const auto step = [=](double share) {
      return static_cast<uint32_t>(static_cast<double>(slots) * share) | 1U;
    };
    row_step_ = step(0.6180339887);    // the golden ratio, less 1
    layer_step_ = step(0.4142135624);  // the root of 2, less 1

    occupied_ = scratch.take<std::uint8_t>(2 * slots + 1);
    __builtin_memset(occupied_, 0, 2 * slots + 1);
    repeats_ = occupied_ + slots + 1;
    entries_ = scratch.take<Entry>(slots + entry_count);
    entry_count_ = static_cast<int32_t>(slots);
    for (int64_t i = 0; i < boxes.count; ++i) insert(boxes, boxes.indices[i]);
  }

  /// The most scratch that a grid takes.
  static int64_t scratch_bytes(int64_t point_count, int64_t box_count) {
    const int64_t entries = most_entries(point_count, box_count);
    const int64_t slots = slots_for(entries);
    return room_for<std::uint8_t>(2 * slots + 1) + room_for<Entry>(slots + entries);
  }

  /// A point above or below all boxes gets the slot after the table, which is always empty.
  YAWBOX_INLINE LaneBits slots_of(const Vector3<Lanes>& points, LaneBits scene_starts) const {
    LaneBits starts = scene_starts;
    if (layers_per_metre_ > 0) starts += layer_at(points.z) * layer_step_;
    return select(points.z >= Lanes(heights_.bottom) && points.z <= Lanes(heights_.top),
                  slot_at(cell_at(points.x), cell_at(points.y), starts),
                  LaneBits{} + (slot_mask_ + 1));
  }

  /// Where a scene's cells start. Every bit of the id counts, as ids often differ only in high
  /// ones.
  template <class Bits>
  YAWBOX_INLINE static Bits scene_start(Bits id) {
    constexpr uint32_t mixer = 0x9e3779b1;  // a prime near 2^32 over the golden ratio
    id = (id ^ id >> 16) * mixer;
    id = (id ^ id >> 15) * mixer;
    return id ^ id >> 16;
  }

  /// Lists those of `count` slots that hold a box. Plain loads outrun the gather instructions. They
  /// leave the memory bus idle, so the points that come `next` are fetched here.
  YAWBOX_OUT_OF_LINE int64_t list_occupied(const uint32_t* slots, int64_t count, int32_t* list,
                                           const char* next, int64_t stride) const {
    const std::uint8_t* occupied = occupied_;
    return list_where(count, list, [=](int64_t i) {
      prefetch_lines(next + i * stride, sizeof(Lanes) / 16);  // a pack of four columns
      uint32_t found = 0;
      for (int k = width - 1; k >= 0; --k) found = 2 * found + occupied[slots[i + k]];
      return found;
    });
  }

  /// Whether any slot, and whether this one, holds so many boxes that its points had better go
  /// against them together.
  YAWBOX_INLINE bool has_crowds() const { return has_crowds_; }
  YAWBOX_INLINE bool is_crowded(uint32_t slot) const { return repeats_[slot] == crowd_size_ - 1; }

  /// An occupied slot is also the index of its list's first entry.
  YAWBOX_INLINE Entry entry(int64_t index) const { return entries_[index]; }

 private:
  /// Filling a cell costs about as much as the tests that it spares this many points.
  static constexpr int64_t points_per_cell = 128;
  /// Finer cells than this hardly follow a box's outline any better.
  static constexpr int64_t max_cells_per_box = 16;

  /// So many boxes in a slot repay grouping its points, even if those are few. Fewer do if they are
  /// half of all, since such slots are rare and their groups long.
  static constexpr int64_t large_crowd = 16;
  static constexpr int64_t small_crowd = 3;
  /// Boxes that span fewer layers than this hardly hide one another.
  static constexpr Real fewest_layers = 4;

  static int64_t most_entries(int64_t point_count, int64_t box_count) {
    // A box s cells wide touches at most (s + 2)^2 of them in a layer, which is no more than
    // 3 s^2 + 6. The sum of s^2 is what `choose_cell` aims at. A box of the mean height
    // lies in two layers.
    const int64_t aim =
        most(box_count, least(point_count / points_per_cell, max_cells_per_box * box_count));
    return 2 * (3 * aim + 6 * box_count);
  }

  /// A power of two. A sparse table turns most points away at once; one that outgrows the cache
  /// must be denser, to save memory.
  static int64_t slots_for(int64_t entries) {
    constexpr int64_t sparse_slots_per_entry = 8;
    constexpr int64_t dense_slots_per_entry = 2;
    constexpr int64_t cached_slots = int64_t{1} << 19;
    constexpr int64_t fewest_slots = 64;  // a cache line of flags
    const int64_t wanted = most(dense_slots_per_entry * entries,
                                least(sparse_slots_per_entry * entries, cached_slots));
    int64_t slots = fewest_slots;
    while (slots < wanted) slots *= 2;
    return slots;
  }

  struct CellRange {
    uint32_t first_column, first_row, first_layer, columns, rows, layers;
  };

  /// The cell's number plus `integer_shift`. It never decreases with `coordinate`, so a box's cells
  /// cover all the points within its bounds.
  YAWBOX_INLINE Lanes shifted_cell(Lanes coordinate) const {
    return mul_add(coordinate, Lanes(cells_per_metre_), Lanes(integer_shift));
  }
  YAWBOX_INLINE LaneBits cell_at(Lanes coordinate) const {
    return low_bits(shifted_cell(coordinate));
  }

  /// It never decreases either. Heights too great to round share the last layers.
  YAWBOX_INLINE LaneBits layer_at(Lanes z) const {
    constexpr Real last = 1 << 20;
    return low_bits(clamp(z * layers_per_metre_, Lanes(-last), Lanes(last)) + integer_shift);
  }

  template <class Bits>
  YAWBOX_INLINE Bits slot_at(Bits column, Bits row, Bits start) const {
    return (column + row * row_step_ + start) & slot_mask_;
  }

  YAWBOX_INLINE CellRange cells_of(const BoxSet& boxes, int32_t box) const {
    const auto cell = [&](Real coordinate) { return first_lane(cell_at(coordinate)); };
    const Bounds<Real>& bounds = boxes.bounds[box];
    const uint32_t column = cell(bounds.min_x);
    const uint32_t row = cell(bounds.min_y);
    CellRange cells{column, row, 0, cell(bounds.max_x) - column + 1, cell(bounds.max_y) - row + 1,
                    1};
    if (layers_per_metre_ > 0) {
      const Heights<Real> heights = culling_heights(boxes.solids[box]);
      cells.first_layer = first_lane(layer_at(heights.bottom));
      cells.layers = first_lane(layer_at(heights.top)) - cells.first_layer + 1;
    }
    return cells;
  }

  int64_t count_entries(const BoxSet& boxes) const {
    int64_t count = 0;
    for (int64_t i = 0; i < boxes.count; ++i) {
      const CellRange cells = cells_of(boxes, boxes.indices[i]);
      count += int64_t{cells.columns} * cells.rows * cells.layers;
    }
    return count;
  }

  YAWBOX_INLINE bool spans_layers(Real per_metre) const {
    return (heights_.top - heights_.bottom) * per_metre >= fewest_layers;
  }

  /// Layers are as high as the mean box, but flat boxes cannot make them endlessly thin.
  void choose_layer(const BoxSet& boxes) {
    constexpr Real most_layers_per_cell = 256;
    Real sum = 0;
    for (int64_t i = 0; i < boxes.count; ++i) {
      const Solid<Real>& solid = boxes.solids[boxes.indices[i]];
      const Heights<Real> own = culling_heights(solid);
      heights_ = {geometry::min(heights_.bottom, own.bottom), geometry::max(heights_.top, own.top)};
      sum += 2 * solid.hz;
    }
    const Real per_metre = geometry::min(static_cast<Real>(boxes.count) / sum,
                                         most_layers_per_cell * cells_per_metre_);
    if (spans_layers(per_metre)) layers_per_metre_ = per_metre;
  }

  /// Finer cells turn more points away but take longer to fill. Tying them to the root mean square
  /// of the sizes keeps the entries linear in the input.
  void choose_cell(const BoxSet& boxes, int64_t point_count) {
    double squares = 0;
    Real finest = 0;
    for (int64_t i = 0; i < boxes.count; ++i) {
      const Bounds<Real>& bounds = boxes.bounds[boxes.indices[i]];
      const double size = grid_size(bounds);
      squares += size * size;
      finest = geometry::max(finest, finest_cell(bounds));
    }
    const auto count = static_cast<double>(boxes.count);
    const double cells_per_box = clamp(static_cast<double>(point_count) / (points_per_cell * count),
                                       1.0, double{max_cells_per_box});
    const auto cell = static_cast<Real>(geometry::sqrt(squares / count / cells_per_box));
    cells_per_metre_ = 1 / geometry::max(geometry::max(cell, finest), 1 / max_size);
  }

  YAWBOX_INLINE void insert(const BoxSet& boxes, int32_t box) {
    const Solid<Real>& solid = boxes.solids[box];
    // A cell that the box touches has its centre in `grown`. The margins cover the rounding of that
    // centre, and of the tests.
    const Bounds<Real>& bounds = boxes.bounds[box];
    const Real cell = 1 / cells_per_metre_;
    const Real half = cell / 2 + finest_cell(bounds) + culling_margin(cell + grid_size(bounds));
    const Real growth = half_extents(half, half, solid.rotation).x;
    const Solid<Lanes> grown =
        broadcast({solid.x, solid.y, 0, solid.hx + growth, solid.hy + growth, 0, solid.rotation});

    const CellRange cells = cells_of(boxes, box);
    const uint32_t start =
        scene_start<uint32_t>(jobs::id_at(boxes.scenes, box)) + cells.first_layer * layer_step_;
    const Lanes first_columns = shifted_cell(bounds.min_x) - integer_shift + lane_numbers();
    const Lanes first_row = shifted_cell(bounds.min_y) - integer_shift;
    for (uint32_t row = 0; row < cells.rows; ++row) {
      for (uint32_t column = 0; column < cells.columns; column += width) {
        const Vector3<Lanes> centres{(first_columns + static_cast<Real>(column)) * cell,
                                     (first_row + static_cast<Real>(row)) * cell, 0};
        const uint32_t touched =
            bits(contains(grown, centres)) & first_lanes(cells.columns - column);
        for_each_bit(touched, [&](int k) {
          for (uint32_t layer = 0; layer < cells.layers; ++layer) {
            push(slot_at(cells.first_column + column + k, cells.first_row + row,
                         start + layer * layer_step_),
                 box);
          }
        });
      }
    }
  }

  YAWBOX_INLINE void push(uint32_t slot, int32_t box) {
    int32_t next = no_entry;
    if (occupied_[slot] != 0) {
      if (entries_[slot].box == box) return;  // it wrapped onto itself
      next = entry_count_++;
      entries_[next] = entries_[slot];
      if (!is_crowded(slot)) ++repeats_[slot];
      if (is_crowded(slot)) has_crowds_ = true;
    }
    occupied_[slot] = 1;
    entries_[slot] = {box, next};
  }

  int64_t crowd_size_;
  Real cells_per_metre_ = 0;
  Real layers_per_metre_ = 0;  ///< 0 for one layer
  Heights<Real> heights_{infinity, -infinity};
  bool has_crowds_ = false;
  uint32_t slot_mask_ = 0;
  uint32_t row_step_ = 0;
  uint32_t layer_step_ = 0;
  int32_t entry_count_ = 0;
  std::uint8_t* occupied_ = nullptr;
  std::uint8_t* repeats_ = nullptr;  ///< a slot's boxes after the first, until it is crowded
  Entry* entries_ = nullptr;  ///< one for each slot, set only where occupied, and then the others
};

}  // namespace
}  // namespace yawbox::kernels
