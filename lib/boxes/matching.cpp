#include "yawbox/matching.hpp"

#include <algorithm>
#include <cmath>

#include "boxes/bounds_index.hpp"
#include "core/arguments.hpp"
#include "core/assignment.hpp"
#include "jobs/overlap.hpp"
#include "reserve.hpp"
#include "yawbox/error.hpp"
#include "yawbox/geometry/pair.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox {
namespace {

using detail::Assignment;
using detail::BoundsIndex;
using detail::room_for;
using detail::Scratch;
using std::int32_t;
using std::int64_t;

constexpr int32_t none = Assignment::none;
/// A margin to a wider gate would lose a distance's last digits.
constexpr double max_gate = 1e9;

/// A row of `b` that passes the gate with some row of `a`. A higher merit is better.
struct Candidate {
  double merit;
  int32_t row;
};

/// Whether lower values are better.
bool is_by_distance(const MatchBoxesOptions& options) {
  const auto* measure = std::get_if<Measure>(&options.by);
  return measure == nullptr || *measure == Measure::distance_bev;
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
    if (!geometry::is_valid(box) || is_padding(row_of(box), 0)) return {NAN, NAN, 0};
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
/// when they are asked for, so that memory does not depend on the data.
template <class T>
class Candidates {
 public:
  Candidates(View<const T> a, View<const T> b, const MatchBoxesOptions& options, Scratch& scratch)
      : a_(a),
        b_(b),
        options_(options),
        gate_(options),
        workspace_(scratch.workspace()),
        index_(
            b.rows(), [&](int32_t row) { return gate_.place_of(box_at(b, row)); }, scratch),
        room_(room_to_keep(a.rows(), b.rows())),
        kept_(scratch.take<Candidate>(room_ + b.rows())),
        lists_(scratch.take<List>(a.rows())),
        near_boxes_(scratch.take<Box<T>>(b.rows())),
        values_(scratch.take<T>(b.rows())) {
    std::fill_n(lists_, a.rows(), List{});
  }

  static int64_t scratch_bytes(int64_t boxes) {
    return BoundsIndex::scratch_bytes(boxes) +
           room_for<Candidate>(room_to_keep(boxes, boxes) + boxes) + room_for<List>(boxes) +
           room_for<Box<T>>(boxes) + room_for<T>(boxes);
  }

  struct List {
    const Candidate* begin() const { return first; }
    const Candidate* end() const { return last; }

    const Candidate* first = nullptr;
    const Candidate* last = nullptr;
  };

  /// Valid until the next call.
  List of(int32_t row) {
    if (lists_[row].first != nullptr) return lists_[row];
    Candidate* const first = kept_ + used_;
    const int64_t count = find(row, first);
    if (used_ + count > room_) return {first, first + count};
    used_ += count;
    return lists_[row] = {first, first + count};
  }

 private:
  /// Enough for a crowd, or for all pairs of 256 boxes.
  static int64_t room_to_keep(int64_t a_rows, int64_t b_rows) {
    constexpr int64_t per_row = 8;
    constexpr int64_t extra = 65536;
    return std::min(a_rows * b_rows, per_row * a_rows + extra);
  }

  int64_t find(int32_t row, Candidate* out) {
    const Box<T> box = box_at(a_, row);
    if (!geometry::is_valid(box) || is_padding(a_, row)) return 0;
    int64_t near = 0;
    index_.search(gate_.place_of(box), [&](int32_t other) {
      if (options_.labels_a && (*options_.labels_a)(row) != (*options_.labels_b)(other)) return;
      near_boxes_[near] = box_at(b_, other);
      if (gate_.may_pass(box, near_boxes_[near])) out[near++].row = other;
    });
    if (near == 0) return 0;

    if (const auto* measure = std::get_if<Measure>(&options_.by)) {
      measure_boxes_aligned(View<const T>(&box.x, near, 7, 0, sizeof(T)),
                            View<const T>(&near_boxes_->x, near, 7), *measure,
                            View<T>(values_, near), workspace_);
    } else {
      for (int64_t k = 0; k < near; ++k) values_[k] = distance(box, near_boxes_[k]);
    }
    // In the boxes' own precision, as `sparse_pairs` compares.
    const T sign = is_by_distance(options_) ? -1 : 1;
    const T least = sign * static_cast<T>(options_.gate);
    int64_t count = 0;
    for (int64_t k = 0; k < near; ++k) {
      const T merit = sign * values_[k];
      if (merit > least && std::isfinite(merit)) out[count++] = {merit, out[k].row};
    }
    return count;
  }

  T distance(const Box<T>& a, const Box<T>& b) const {
    const bool has_z = std::get<CentreDistance>(options_.by) == CentreDistance::xyz;
    const Vector3<T> way{a.x - b.x, a.y - b.y, has_z ? a.z - b.z : 0};
    return std::sqrt(way.x * way.x + way.y * way.y + way.z * way.z);
  }

  View<const T> a_, b_;
  const MatchBoxesOptions& options_;
  Gate gate_;
  Workspace& workspace_;
  BoundsIndex index_;
  int64_t room_;
  int64_t used_ = 0;
  Candidate* kept_;  ///< with space for one more row after `room_`
  List* lists_;
  Box<T>* near_boxes_;
  T* values_;
};

template <class T>
void match_optimally(Candidates<T>& candidates, double worthless, int64_t b_rows,
                     View<int32_t> partners, Scratch& scratch) {
  Assignment assignment(partners.rows(), b_rows, scratch);
  const auto pairs_of = [&](int32_t row, const auto& visit) {
    for (const Candidate& other : candidates.of(row)) visit(other.row, other.merit - worthless);
  };
  for (int32_t row = 0; row < partners.rows(); ++row) assignment.add_row(row, pairs_of);
  for (int32_t row = 0; row < partners.rows(); ++row) partners.set(row, assignment.column_of(row));
}

/// Each row takes its best candidate that has no better suitor, and the one that it ousts looks
/// again. That gives the pairs of the greedy method without sorting them all (Manne and
/// Halappanavar, 2014).
template <class T>
void match_greedily(Candidates<T>& candidates, int64_t b_rows, View<int32_t> partners,
                    Scratch& scratch) {
  constexpr Candidate nobody{-HUGE_VAL, none};
  const auto beats = [](const Candidate& a, const Candidate& b) {
    return a.merit > b.merit || (a.merit == b.merit && a.row < b.row);
  };
  auto* const suitors = scratch.take<Candidate>(b_rows);
  std::fill_n(suitors, b_rows, nobody);
  for (int32_t next = 0; next < partners.rows(); ++next) {
    for (int32_t row = next; row != none;) {
      Candidate best = nobody;
      for (const Candidate& other : candidates.of(row)) {
        if (beats(other, best) && beats({other.merit, row}, suitors[other.row])) best = other;
      }
      partners.set(row, best.row);
      if (best.row == none) break;
      row = std::exchange(suitors[best.row], {best.merit, row}).row;
    }
  }
}

template <class T>
int64_t match(View<const T> a, View<const T> b, MatchBoxesOptions options, View<int32_t> partners,
              Workspace& workspace) {
  const detail::Arguments check("match_boxes");
  check.boxes("a", a);
  check.boxes("b", b);
  partners = check.list("partners", partners, a.rows());
  check.together("labels_a", options.labels_a.has_value(), "labels_b",
                 options.labels_b.has_value());
  options.labels_a = check.list("labels_a", options.labels_a, a.rows());
  options.labels_b = check.list("labels_b", options.labels_b, b.rows());
  const auto* measure = std::get_if<Measure>(&options.by);
  const bool is_giou = measure != nullptr && geometry::is_giou(*measure);
  check.require(options.gate >= (is_giou ? -1 : 0) && options.gate <= max_gate, "gate",
                is_giou ? "from -1 to 1e9" : "from 0 to 1e9", options.gate);
  if (measure != nullptr) jobs::check_attainable(check, "gate", *measure, options.gate);
  if (measure == nullptr && options.gate == 0) {
    check.fail("matching by the centres' distance needs a ", Error::mention("gate"),
               " in metres; for the IoU of the footprints, pass ", Error::mention("by", "iou_bev"));
  }
  options.gate = static_cast<T>(options.gate);

  Scratch scratch(workspace);
  Candidates<T> candidates(a, b, options, scratch);
  if (options.method == MatchMethod::greedy) {
    match_greedily(candidates, b.rows(), partners, scratch);
  } else {
    const double worthless = is_by_distance(options) ? -options.gate : std::min(options.gate, 0.0);
    match_optimally(candidates, worthless, b.rows(), partners, scratch);
  }
  int64_t pairs = 0;
  for (int64_t row = 0; row < a.rows(); ++row) pairs += partners(row) != none ? 1 : 0;
  return pairs;
}

}  // namespace

int64_t detail::matching_bytes(const Limits& limits) {
  const int64_t boxes = limits.boxes;
  return Candidates<double>::scratch_bytes(boxes) +
         std::max(Assignment::held_bytes(boxes, boxes), room_for<Candidate>(boxes));
}

int64_t match_boxes(View<const float> a, View<const float> b, const MatchBoxesOptions& options,
                    View<int32_t> partners, Workspace& workspace) {
  return match(a, b, options, partners, workspace);
}
int64_t match_boxes(View<const double> a, View<const double> b, const MatchBoxesOptions& options,
                    View<int32_t> partners, Workspace& workspace) {
  return match(a, b, options, partners, workspace);
}

}  // namespace yawbox
