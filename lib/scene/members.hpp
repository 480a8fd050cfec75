#pragma once

#include <cstdint>
#include <vector>

#include "core/radix_sort.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::detail {

/// A point, as `key`, and a box that holds it, as `index`.
using Member = Keyed<std::uint32_t>;

/// Every point in every box, by increasing point.
std::vector<Member> find_members(View<const float> points, View<const float> boxes,
                                 Workspace& workspace);

/// Adds `sign`, 1 or -1, times the centre of box k to the points that end at `ends[k]`.
void shift_by_centres(View<float> points, View<const float> boxes,
                      const std::vector<std::int64_t>& ends, float sign);

}  // namespace yawbox::detail
