#include "yawbox/matching.hpp"

#include <algorithm>

#include "boxes/candidates.hpp"
#include "core/arguments.hpp"
#include "core/assignment.hpp"
#include "jobs/overlap.hpp"
#include "reserve.hpp"
#include "yawbox/error.hpp"
#include "yawbox/geometry/pair.hpp"

namespace yawbox {
namespace {

using detail::Assignment;
using detail::room_for;
using detail::Scratch;
using matching::Candidate;
using matching::Candidates;
using matching::is_by_distance;
using std::int32_t;
using std::int64_t;

constexpr int32_t none = Assignment::none;
/// A margin to a wider gate would lose a distance's last digits.
constexpr double max_gate = 1e9;

template <class T>
void match_optimally(Candidates<T>& candidates, double worthless, int64_t b_rows,
                     View<int32_t> partners, Scratch& scratch) {
  Assignment assignment(partners.rows(), b_rows, scratch);
  const auto pairs_of = [&](int32_t row, const auto& visit) {
    for (const Candidate<T>& other : candidates.of(row)) visit(other.row, other.merit - worthless);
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
  constexpr Candidate<T> nobody{-geometry::infinity, none};
  const auto beats = [](const Candidate<T>& a, const Candidate<T>& b) {
    return a.merit > b.merit || (a.merit == b.merit && a.row < b.row);
  };
  auto* const suitors = scratch.take<Candidate<T>>(b_rows);
  std::fill_n(suitors, b_rows, nobody);
  for (int32_t next = 0; next < partners.rows(); ++next) {
    for (int32_t row = next; row != none;) {
      Candidate<T> best = nobody;
      for (const Candidate<T>& other : candidates.of(row)) {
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
  return Candidates<double>::scratch_bytes(boxes) + overlap_bytes(limits) +
         std::max(Assignment::held_bytes(boxes, boxes), room_for<Candidate<double>>(boxes));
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
