// Stacks that touch form pieces. Pieces within reach of each other join, unless each looks like an
// object of its own. What hangs overhead is kept from what stands. What one box would then fit
// badly is cut.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "core/radix_sort.hpp"
#include "core/scratch.hpp"
#include "scan/cuts.hpp"
#include "scan/stacks.hpp"
#include "scan/steps.hpp"
#include "yawbox/scan.hpp"

namespace yawbox::scan {
namespace {

using detail::room_for;
using detail::Scratch;
using std::int32_t;
using std::int64_t;
using std::uint32_t;

constexpr Neighbourhood touching(2);
constexpr Neighbourhood within_reach(columns_in_reach* columns_in_reach + 1);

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
  explicit Piece(const Stack& stack)
      : bottom_(stack.bottom), top_(stack.top), hangs_(stack.hangs()) {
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
  /// Far away the beams cut such a part off more coarsely.
  bool carries(const Piece& hanging) const {
    const float range = std::max(std::abs(hanging.low_[0]), std::abs(hanging.low_[1]));
    const bool surrounds_sensor = low_[0] < 0 && high_[0] > 0 && low_[1] < 0 && high_[1] > 0;
    if (surrounds_sensor || width() > widest_vehicle || hanging.length() > 1.0F + 0.06F * range)
      return false;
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

void bridge_gaps(Stacks& stacks, Sets& sets, Workspace& workspace) {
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
  stacks.tag_large_sets(piece_of, scratch);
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
      hangs &= stacks[i].hangs();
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
  Stacks stacks(voxels, count, options.column_size, scratch);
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
         std::max(list + room_for<Piece>(points), 2 * list + room_for<Stack>(points));
}

}  // namespace yawbox::scan
