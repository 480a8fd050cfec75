#pragma once

// The pairs that `match_boxes` may choose from.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "boxes/bounds_index.hpp"
#include "core/split_mix.hpp"
#include "kernels/dispatch.hpp"
#include "yawbox/matching.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox::matching {

using detail::BoundsIndex;
using detail::room_for;
using detail::Scratch;
using std::int32_t;
using std::int64_t;

/// A row of `b` that passes the gate with some row of `a`. A higher merit is better.
template <class T>
struct Candidate {
  T merit;
  int32_t row;
};

/// Whether lower values are better.
inline bool is_by_distance(const MatchBoxesOptions& options) {
  const auto* measure = std::get_if<Measure>(&options.by);
  return measure == nullptr || *measure == Measure::distance_bev;
}

template <class T>
bool takes_part(const Box<T>& box) {
  return geometry::is_valid(box) && !is_padding(row_of(box), 0);
}

/// Which pairs can pass the gate, by their centres and sides alone.
class Gate {
 public:
  explicit Gate(const MatchBoxesOptions& options)
      : is_distance_(is_by_distance(options)),
        is_by_centres_(std::holds_alternative<CentreDistance>(options.by)),
        gate_(options.gate) {}

  /// Two boxes cannot pass unless their places meet.
  template <class T>
  BoundsIndex::Place place_of(const Box<T>& box) const {
    if (!takes_part(box)) return {NAN, NAN, 0};
    if (is_distance_) return {box.x, box.y, gate_ / 2 + (is_by_centres_ ? 0 : touching_reach(box))};
    if (gate_ == -1) return {box.x, box.y, HUGE_VAL};
    // By the bound in `may_pass`, in which an area over half a width is twice a length.
    const double apart = gate_ < 0 ? 2 * std::max(box.dx, box.dy) * hull_excess() : 0;
    return {box.x, box.y, std::max(apart, touching_reach(box))};
  }

  /// For a measure. The hull of two footprints that are apart holds the outer half of each, and the
  /// trapezoid between the circles within them.
  template <class T>
  bool may_pass(const Box<T>& a, const Box<T>& b) const {
    if (gate_ >= 0 || gate_ == -1) return true;
    const double x = double{a.x} - b.x;
    const double y = double{a.y} - b.y;
    const double distance = std::sqrt(x * x + y * y);
    const double radii = (double{std::min(a.dx, a.dy)} + std::min(b.dx, b.dy)) / 2;
    const double areas = double{a.dx} * a.dy + double{b.dx} * b.dy;
    return distance <= touching_reach(a) + touching_reach(b) ||
           distance * radii <= areas * hull_excess();
  }

 private:
  template <class T>
  static double touching_reach(const Box<T>& box) {
    return (double{box.dx} + box.dy) / 2;
  }
  /// For boxes apart, GIoU passes if the hull is less than 1 / (1 + gate) times their areas.
  double hull_excess() const { return 1 / (1 + gate_) - 0.5; }

  bool is_distance_;
  bool is_by_centres_;
  double gate_;
};

/// The candidates of each row of `a`. They are kept while there is room, and otherwise found again
/// when they are asked for, so that memory has a bound whatever the data.
template <class T>
class Candidates {
 public:
  struct List {
    const Candidate<T>* begin() const { return first; }
    const Candidate<T>* end() const { return last; }

    const Candidate<T>* first = nullptr;
    const Candidate<T>* last = nullptr;
  };

  /// Until the end of its life, `scratch` must be the innermost whenever `of` is called.
  Candidates(View<const T> a, View<const T> b, const MatchBoxesOptions& options, Scratch& scratch)
      : a_(a),
        b_(b),
        options_(options),
        measure_(std::get_if<Measure>(&options.by)),
        sign_(is_by_distance(options) ? -1 : 1),
        gate_(options),
        scratch_(scratch),
        is_dense_(is_dense()),
        lists_(scratch.take<List>(a.rows())),
        values_(scratch.take<T>(is_dense_ ? block_rows * b.rows() : b.rows())) {
    std::fill_n(lists_, a.rows(), List{});
    take_room(first_room(a.rows(), b.rows()));
    if (!is_dense_ && is_by_overlap()) list_overlaps();
  }

  /// In a reserved workspace, and without what the measures take.
  static int64_t scratch_bytes(int64_t boxes) {
    return BoundsIndex::scratch_bytes(boxes) +
           room_for<Candidate<T>>(first_room(boxes, boxes) + boxes) + room_for<List>(boxes) +
           room_for<Box<T>>(boxes) + room_for<T>(block_rows * boxes);
  }

  /// Valid until the next call.
  List of(int32_t row) {
    if (row < listed_rows_ || lists_[row].first != nullptr) return lists_[row];
    if (limit_ - free_ < b_.rows() && taken_ < most_kept && scratch_.may_grow())
      take_room(std::max(std::min(taken_, most_kept - taken_), b_.rows()));
    const List list{free_, is_dense_ ? find_in_matrix(row) : find_in_tree(row)};
    keep(row, list);
    return list;
  }

 private:
  /// The rows of a matrix that are measured together.
  static constexpr int64_t block_rows = 32;
  static constexpr int64_t most_kept = int64_t{1} << 23;

  /// Enough for a street, or for all pairs of 256 boxes.
  static int64_t first_room(int64_t a_rows, int64_t b_rows) {
    constexpr int64_t per_row = 8;
    constexpr int64_t extra = 65536;
    return std::min(a_rows * b_rows, per_row * a_rows + extra);
  }

  /// There is space for one more row after it.
  void take_room(int64_t count) {
    free_ = scratch_.take<Candidate<T>>(count + b_.rows());
    limit_ = free_ + count;
    taken_ += count;
  }

  bool keep(int32_t row, const List& list) {
    if (list.last > limit_) return false;
    free_ += list.last - list.first;
    lists_[row] = list;
    return true;
  }

  /// Whether the pairs are so few, or a sample shows so many to be near, that a tree would not pay.
  bool is_dense() const {
    constexpr int64_t few_pairs = 1024;
    constexpr int samples = 64;
    constexpr int many_near = samples / 4;
    if (a_.rows() * b_.rows() <= few_pairs) return true;
    int near = 0;
    for (int k = 1; k <= samples; ++k) {
      const std::uint64_t bits = detail::split_mix(k * detail::split_mix_step);
      const auto row = static_cast<int32_t>((bits >> 32) * a_.rows() >> 32);
      const auto other = static_cast<int32_t>((bits & UINT32_MAX) * b_.rows() >> 32);
      // The search for overlaps measures its pairs before it looks at their labels.
      if (!is_by_overlap() && !have_one_label(row, other)) continue;
      const Box<T> a = box_at(a_, row);
      const Box<T> b = box_at(b_, other);
      const BoundsIndex::Place p = gate_.place_of(a);
      const BoundsIndex::Place q = gate_.place_of(b);
      if (!(std::max(std::abs(p.x - q.x), std::abs(p.y - q.y)) <= p.reach + q.reach)) continue;
      if (passes(measure_ != nullptr ? measure_boxes(a, b, *measure_) : distance(a, b))) ++near;
    }
    return near >= many_near;
  }

  /// In the boxes' own precision, as `sparse_pairs` compares.
  bool passes(T value) const {
    const T merit = sign_ * value;
    return (merit > sign_ * static_cast<T>(options_.gate)) & (merit < geometry::infinity);
  }

  bool is_by_overlap() const { return measure_ != nullptr && geometry::is_zero_apart(*measure_); }

  bool have_one_label(int32_t row, int32_t other) const {
    return !options_.labels_a || (*options_.labels_a)(row) == (*options_.labels_b)(other);
  }

  T distance(const Box<T>& a, const Box<T>& b) const {
    const bool has_z = std::get<CentreDistance>(options_.by) == CentreDistance::xyz;
    const Vector3<T> way{a.x - b.x, a.y - b.y, has_z ? a.z - b.z : 0};
    return std::sqrt(way.x * way.x + way.y * way.y + way.z * way.z);
  }

  /// One search for all rows, whose lists are kept up to the first that finds no room.
  void list_overlaps() {
    listed_rows_ = a_.rows();
    const auto take_row = [&](const BoxPair<T>* pairs, int64_t count) {
      if (pairs->a >= listed_rows_) return;
      Candidate<T>* end = free_;
      for (const BoxPair<T>* pair = pairs; pair < pairs + count; ++pair) {
        if (passes(pair->value) && have_one_label(pair->a, pair->b))
          *end++ = {pair->value, pair->b};
      }
      if (!keep(pairs->a, {free_, end})) listed_rows_ = pairs->a;
    };
    Workspace& workspace = scratch_.workspace();
    kernels::kernels_for<T>(workspace).sparse_pairs(
        a_, b_, *measure_, static_cast<T>(options_.gate), take_row, workspace);
  }

  // These two write a row's candidates from `free_` on, and return their end.

  Candidate<T>* find_in_matrix(int32_t row) {
    const Box<T> box = box_at(a_, row);
    if (!takes_part(box)) return free_;
    const auto count = static_cast<int32_t>(b_.rows());
    const T* values = values_;
    if (measure_ == nullptr) {
      for (int32_t j = 0; j < count; ++j) values_[j] = distance(box, box_at(b_, j));
    } else {
      if (row < block_.first || row >= block_.end) {
        // Rows are first asked for in order, and later one here and one there.
        const int64_t rows = row < block_.reached ? 1 : std::min(block_rows, a_.rows() - row);
        measure_boxes(a_.middle_rows(row, rows), b_, *measure_, View<T>(values_, rows, count),
                      scratch_.workspace());
        block_ = {row, row + rows, std::max(block_.reached, row + rows)};
      }
      values += (row - block_.first) * count;
    }
    Candidate<T>* end = free_;
    for (int32_t j = 0; j < count; ++j) {
      *end = {sign_ * values[j], j};
      end += int{passes(values[j])} & int{have_one_label(row, j)};
    }
    // An overlap is proof enough of a box that takes part.
    if (is_by_overlap()) return end;
    return std::remove_if(free_, end,
                          [&](Candidate<T> c) { return !takes_part(box_at(b_, c.row)); });
  }

  Candidate<T>* find_in_tree(int32_t row) {
    const Box<T> box = box_at(a_, row);
    if (!takes_part(box)) return free_;
    if (!index_) {
      index_.emplace(
          b_.rows(), [&](int32_t other) { return gate_.place_of(box_at(b_, other)); }, scratch_);
      near_boxes_ = scratch_.take<Box<T>>(b_.rows());
    }
    int64_t near = 0;
    index_->search(gate_.place_of(box), [&](int32_t other) {
      if (!have_one_label(row, other)) return;
      near_boxes_[near] = box_at(b_, other);
      if (gate_.may_pass(box, near_boxes_[near])) free_[near++].row = other;
    });
    if (measure_ == nullptr) {
      for (int64_t k = 0; k < near; ++k) values_[k] = distance(box, near_boxes_[k]);
    } else if (near > 0) {
      measure_boxes_aligned(View<const T>(&box.x, near, 7, 0, sizeof(T)),
                            View<const T>(&near_boxes_->x, near, 7), *measure_,
                            View<T>(values_, near), scratch_.workspace());
    }
    Candidate<T>* end = free_;
    for (int64_t k = 0; k < near; ++k) {
      if (passes(values_[k])) *end++ = {sign_ * values_[k], free_[k].row};
    }
    return end;
  }

  View<const T> a_, b_;
  const MatchBoxesOptions& options_;
  const Measure* measure_;  ///< null for the centres' distance
  T sign_;
  Gate gate_;
  Scratch& scratch_;
  bool is_dense_;
  List* lists_;
  T* values_;
  int64_t listed_rows_ = 0;
  Candidate<T>* free_ = nullptr;
  Candidate<T>* limit_ = nullptr;
  int64_t taken_ = 0;
  /// The rows whose values are at hand, and the end of all that ever were.
  struct {
    int64_t first = 0, end = 0, reached = 0;
  } block_;
  std::optional<BoundsIndex> index_;
  Box<T>* near_boxes_ = nullptr;
};

}  // namespace yawbox::matching
