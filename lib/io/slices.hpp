#pragma once

// The ways to cut the boxes of an evaluation into slices.

#include <string>
#include <vector>

#include "io/box_sets.hpp"
#include "yawbox/io/box_evaluation.hpp"

namespace yawbox::io::detail {

struct Slices {
  bool is_by_range;
  std::vector<std::string> names{};
  /// By row: a position among the names, or for a prediction -1 if it counts in each.
  std::vector<std::int32_t> of_truth{}, of_preds{};
};

/// Bands of the distance from the origin. Throws for boxes that seem to lie on a map.
Slices slices_by_range(const BoxSet& truth, const BoxSet& found, const std::vector<double>& edges);

/// Throws if the truth lacks the column.
Slices slices_by_column(const BoxSets& all, const BoxSet& found, const SliceColumn& choice);

}  // namespace yawbox::io::detail
