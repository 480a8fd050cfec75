#pragma once

#include <algorithm>
#include <cstdint>

#include "core/fill.hpp"
#include "yawbox/view.hpp"

namespace yawbox::detail {

/// Few enough boxes to stay in the first-level cache.
inline constexpr std::int64_t boxes_at_a_time = 256;

/// Calls `visit(first_row, some)` with copies in double of the boxes' first seven columns.
template <class T, class Visit>
void for_boxes_in_double(View<const T> boxes, const Visit& visit) {
  double values[boxes_at_a_time][7];
  for (std::int64_t first = 0; first < boxes.rows(); first += boxes_at_a_time) {
    const View<double> some(values[0], std::min(boxes_at_a_time, boxes.rows() - first), 7);
    copy(boxes.middle_rows(first, some.rows()).middle_cols(0, 7), some);
    visit(first, some);
  }
}

}  // namespace yawbox::detail
