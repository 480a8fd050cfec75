// Stacks that touch form pieces. Pieces within reach of each other join, unless each looks like an
// object of its own. What one box would then fit badly is cut.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "core/interval.hpp"
#include "core/radix_sort.hpp"
#include "core/scratch.hpp"
#include "kernels/scan.hpp"
#include "scan/steps.hpp"
#include "yawbox/geometry/box.hpp"
#include "yawbox/scan.hpp"

namespace yawbox::scan {
namespace {

using detail::room_for;
using detail::Scratch;
using geometry::Vector2;
using kernels::VoxelGrid;
using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

// Clustering works on stacks of voxels, in the grid's order. So it depends on neither the order of
// the points nor how many share a voxel.

/// The filled voxels above one another in one column, with no gap that is beyond reach.
struct Stack {
  float x, y;  ///< of the column's middle, in metres from the sensor
  int32_t points;
  int32_t index;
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
  Span span(int32_t stack) const { return spans_[stack]; }

  /// Calls `visit(a, b)` for each pair of neighbours that are within reach in height, unless their
  /// `labels`, which it may change, are equal.
  template <class Visit>
  void for_each_pair(const Neighbourhood& neighbours, const int32_t* labels,
                     const Visit& visit) const {
    for (int32_t a = 0; a < size_; ++a) {
      uint64_t reached = layers_[a];
      for (int k = 0; k < layers_in_reach; ++k) reached |= reached << 1 | reached >> 1;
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

 private:
  static constexpr int side = kernels::VoxelGrid::side;

  uint64_t eight_flags(int32_t column) const { return detail::read<uint64_t>(is_filled_ + column); }
  int32_t list_columns(const uint32_t* voxels, int32_t count, int32_t* filled);
  void add_column(int32_t column, uint64_t layers, float column_size);

  std::uint8_t* is_filled_;  // for each column of the grid
  int32_t* first_;           // for each filled one, its lowest stack
  int32_t* columns_;         // this and the rest are for each stack
  uint64_t* layers_;
  Stack* stacks_;
  Span* spans_;
  int32_t size_ = 0;
};

constexpr int grid_columns = VoxelGrid::side * VoxelGrid::side;

uint32_t column_of(uint32_t voxel) { return voxel >> VoxelGrid::layer_bits; }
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
      stacks_(scratch.take<Stack>(count)),
      spans_(scratch.take<Span>(count)) {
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
    voxels[i] = stack;
  }
  for (int32_t i = 0; i < count; ++i) ++stacks_[voxels[i]].points;
}

int64_t Stacks::scratch_bytes(int64_t count) {
  return room_for<std::uint8_t>(grid_columns) + room_for<int32_t>(grid_columns) +
         2 * room_for<int32_t>(count + 1) + 2 * room_for<uint64_t>(count) + room_for<Stack>(count) +
         room_for<Span>(count);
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
    constexpr int sensor_layer = VoxelGrid::layers / 2;
    return static_cast<float>(layer - sensor_layer) * VoxelGrid::layer_height * width;
  };
  first_[column] = size_;
  for (; layers != 0; ++size_) {
    const uint64_t own = lowest_stack(layers);
    layers ^= own;
    columns_[size_] = column;
    layers_[size_] = own;
    stacks_[size_] = {u * width, v * width, 0, size_};
    spans_[size_] = {height_of(__builtin_ctzll(own)),
                     height_of(VoxelGrid::layers - 1 - __builtin_clzll(own))};
  }
}

// Cutting a cluster that one box would fit badly, such as a wall round a corner.

/// In metres, with room for a van, for mirrors and for the size of a column.
constexpr float longest_car = 5.5F;
constexpr float widest_vehicle = 3.4F;

using Interval = detail::Interval<float>;

/// The unit vector along which the stacks spread most.
Vector2<float> main_axis(const Stack* stacks, int64_t count) {
  Vector2<double> sum{};
  double excess = 0;  // of the moment in x over that in y
  double product = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Vector2<double> place{stacks[i].x, stacks[i].y};
    sum = sum + place;
    excess += place.x * place.x - place.y * place.y;
    product += place.x * place.y;
  }
  const auto size = static_cast<double>(count);
  excess -= (sum.x * sum.x - sum.y * sum.y) / size;
  const double skew = 2 * (product - sum.x * sum.y / size);
  const double root = std::sqrt(excess * excess + skew * skew);
  const Vector2<double> axis =
      excess >= 0 ? Vector2<double>{root + excess, skew} : Vector2<double>{skew, root - excess};
  const double norm = std::sqrt(axis.x * axis.x + axis.y * axis.y);
  if (norm == 0) return {1, 0};
  return {static_cast<float>(axis.x / norm), static_cast<float>(axis.y / norm)};
}

/// A cluster in slices along an axis. The sensor is at 0 in both directions.
class Profile {
 public:
  static constexpr int slices = 16;

  Profile(const Stack* stacks, int64_t count, Vector2<float> axis) : axis_(axis) {
    for (int64_t i = 0; i < count; ++i) along.add(place_of(stacks[i]));
    slices_per_metre_ = along.length() > 0 ? slices / along.length() : 0;
    for (int64_t i = 0; i < count; ++i) {
      const int slice = slice_of(stacks[i]);
      sides_[slice].add(stacks[i].y * axis_.x - stacks[i].x * axis_.y);
      points_[slice] += stacks[i].points;
    }
    for (const Interval& side : sides_) across.add(side);
  }

  int slice_of(const Stack& stack) const {
    return std::min(static_cast<int>((place_of(stack) - along.low) * slices_per_metre_),
                    slices - 1);
  }

  /// Whether the side towards the sensor lies, on average, well behind a string stretched over it.
  /// The sensor has seen that space to be free. A vehicle, being convex, has none.
  bool is_hollow() const {
    if (across.holds_zero()) return false;
    Vector2<float> fronts[slices];
    Vector2<float> hull[slices];
    int count = 0;
    int corners = 0;
    for (int slice = 0; slice < slices; ++slice) {
      if (points_[slice] == 0) continue;
      const Vector2<float> front{static_cast<float>(slice),
                                 across.low >= 0 ? sides_[slice].low : -sides_[slice].high};
      while (corners >= 2 &&
             cross(hull[corners - 1] - hull[corners - 2], front - hull[corners - 2]) <= 0)
        --corners;
      fronts[count++] = hull[corners++] = front;
    }
    float depth = 0;
    for (int i = 1, next = 1; i < count; ++i) {
      if (fronts[i].x > hull[next].x) ++next;
      const Vector2<float> string = hull[next] - hull[next - 1];
      depth += cross(string, fronts[i] - hull[next - 1]) / string.x;
    }
    // Gaps in a vehicle's returns look like a hollow too, and more so with the range.
    constexpr float near_depth = 0.4F;
    constexpr float depth_per_metre = 0.02F;
    const Vector2<float> middle{(along.low + along.high) / 2, (across.low + across.high) / 2};
    const float range = std::sqrt(middle.x * middle.x + middle.y * middle.y);
    return depth > (near_depth + depth_per_metre * range) * static_cast<float>(count);
  }

  /// The first slice of the second part, for the least area of both parts' boxes. It is 0 if no cut
  /// leaves both their points.
  int best_cut(int64_t min_points) const {
    constexpr int fewest_slices = 3;  // so that the cuts end soon
    int best = 0;
    float least = HUGE_VALF;
    for (int cut = fewest_slices; cut <= slices - fewest_slices; ++cut) {
      Interval parts[2];
      int64_t points[2] = {};
      for (int slice = 0; slice < slices; ++slice) {
        parts[slice < cut ? 0 : 1].add(sides_[slice]);
        points[slice < cut ? 0 : 1] += points_[slice];
      }
      // Of cuts that save about the same, the one nearer the middle makes fewer boxes in the end.
      constexpr float off_middle_cost = 0.1F;
      const float area =
          parts[0].length() * static_cast<float>(cut) +
          parts[1].length() * static_cast<float>(slices - cut) +
          across.length() * off_middle_cost * static_cast<float>(std::abs(cut - slices / 2));
      if (area >= least || std::min(points[0], points[1]) < min_points) continue;
      least = area;
      best = cut;
    }
    return best;
  }

  Interval along;
  Interval across;

 private:
  float place_of(const Stack& stack) const { return stack.x * axis_.x + stack.y * axis_.y; }

  Vector2<float> axis_;
  float slices_per_metre_;
  Interval sides_[slices];
  int64_t points_[slices] = {};
};

bool is_larger_than_a_vehicle(const Profile& profile) {
  constexpr float longest_vehicle = 20;
  constexpr float thickest_wall =
      1.5F;  // with a hedge before it; any length of that may stay whole
  const float length = profile.along.length();
  const float width = profile.across.length();
  return (length > longest_car && width > widest_vehicle) ||
         (length > longest_vehicle && width > thickest_wall);
}

int64_t cut(const Profile& profile, Stack* stacks, int64_t count, int64_t min_points) {
  const int first_slices = profile.best_cut(min_points);
  // Not `std::partition`, whose order, and with it the later sums, differs between libraries.
  int64_t first = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (profile.slice_of(stacks[i]) < first_slices) std::swap(stacks[i], stacks[first++]);
  }
  return first;
}

/// If the box around the stacks would be no object's, moves those of one part to the front and
/// returns their number. Otherwise returns 0. Both parts keep `min_points`.
int64_t cut_if_unfit(Stack* stacks, int64_t count, int64_t min_points) {
  const Vector2<float> axis = main_axis(stacks, count);
  const Profile side(stacks, count, axis);
  const bool holds_sensor = side.along.holds_zero() && side.across.holds_zero();
  if (holds_sensor || is_larger_than_a_vehicle(side) || side.is_hollow())
    return cut(side, stacks, count, min_points);
  if (!side.across.holds_zero()) return 0;
  // The sensor looks along it, as into a corridor.
  const Profile end(stacks, count, {-axis.y, axis.x});
  return end.is_hollow() ? cut(end, stacks, count, min_points) : 0;
}

// Joining stacks.

constexpr Neighbourhood touching(0, 2);
constexpr Neighbourhood within_reach(2, columns_in_reach* columns_in_reach + 1);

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
  Piece(const Stack& stack, Span span) : span_(span) {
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
    span_ = {std::min(span_.bottom, other.span_.bottom), std::max(span_.top, other.span_.top)};
    stacks_ = std::max(stacks_, other.stacks_);
  }
  void add_touching(const Piece& other) {
    const int32_t stacks = stacks_ + other.stacks_;
    add(other);
    stacks_ = stacks;
  }

  /// Whether this and `other` are two objects, and not one with a gap in its returns.
  bool stands_apart_from(const Piece& other) const {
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

  bool is_person() const {
    constexpr float shortest_person = 1.1F;
    constexpr int fewest_stacks = 6;  // more than one firing leaves on a flank that it grazes
    return stacks_ >= fewest_stacks && span_.top - span_.bottom >= shortest_person &&
           length() < widest_person;
  }
  bool is_fragment() const { return length() < widest_person && !is_person(); }

  float low_[directions];
  float high_[directions];
  Span span_;
  int32_t stacks_ = 1;  // the most that touch each other
};

void join_touching(const Stacks& stacks, Sets& sets) {
  stacks.for_each_pair(touching, sets.parents(),
                       [&](int32_t a, int32_t b) { sets.join(sets.find(a), sets.find(b)); });
}

void bridge_gaps(const Stacks& stacks, Sets& sets, Workspace& workspace) {
  Scratch scratch(workspace);
  auto* pieces = scratch.take<Piece>(stacks.size());
  const int32_t* piece_of = sets.flattened();
  for (int32_t i = 0; i < stacks.size(); ++i) {
    const Piece own(stacks.data()[i], stacks.span(i));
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

/// Gives the stacks their ids, set by set.
struct Numbering {
  void add(Stack* stacks, int64_t count) {
    int64_t points = 0;
    for (int64_t i = 0; i < count; ++i) points += stacks[i].points;
    const bool is_cluster = points >= min_points;
    if (const int64_t first = is_cluster ? cut_if_unfit(stacks, count, min_points) : 0) {
      add(stacks, first);
      add(stacks + first, count - first);
      return;
    }
    const int32_t id = is_cluster ? clusters++ : stray_id;
    for (int64_t i = 0; i < count; ++i) ids[stacks[i].index] = id;
  }

  int64_t min_points;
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

int32_t link_clusters(uint32_t* voxels, int32_t count, float column_size, int64_t min_points,
                      int32_t* ids, Workspace& workspace) {
  Scratch scratch(workspace);
  const Stacks stacks(voxels, count, column_size, scratch);
  Sets sets(stacks.size(), scratch);
  join_touching(stacks, sets);
  bridge_gaps(stacks, sets, workspace);
  Numbering numbering{min_points, scratch.take<int32_t>(stacks.size())};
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
