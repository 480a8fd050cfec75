#pragma once

// The matcher of the tracking metrics: the best one-to-one choice among the pairs of a frame.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/assignment.hpp"

namespace yawbox::evaluation {

/// A row and a column, both from 0, that may go together.
struct Link {
  std::int32_t row;
  std::int32_t column;
  double value;
};

/// Calls `take(link)` for those with the greatest sum of `weight(link)`. The links must be in order
/// of their rows, and one that weighs 0 is never taken.
template <class AnyLink, class Weight, class Take>
void assign(const AnyLink* first, const AnyLink* last, std::int32_t rows, std::int32_t columns,
            Workspace& workspace, const Weight& weight, const Take& take) {
  if (first == last) return;
  detail::Scratch scratch(workspace);
  auto* const weights = scratch.take<double>(last - first);
  auto* const starts = scratch.take<std::ptrdiff_t>(rows);
  detail::Assignment assignment(rows, columns, scratch);
  const auto pairs_of = [&](std::int32_t row, const auto& visit) {
    for (const AnyLink* link = first + starts[row]; link != last && link->row == row; ++link) {
      if (weights[link - first] > 0) visit(link->column, weights[link - first]);
    }
  };
  for (const AnyLink* link = first; link != last;) {
    const std::int32_t row = link->row;
    starts[row] = link - first;
    for (; link != last && link->row == row; ++link) weights[link - first] = weight(*link);
    assignment.add_row(row, pairs_of);
  }
  for (const AnyLink* link = first; link != last; ++link) {
    if (assignment.column_of(link->row) == link->column) take(*link);
  }
}

}  // namespace yawbox::evaluation
