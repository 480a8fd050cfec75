#pragma once

#include <cstdint>
#include <vector>

#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// The rows of a point and of a box that holds it.
struct PointInBox {
  std::int32_t point;
  std::int32_t box;
};

/// The entries that `points_in_boxes` would set, by point and then by box, in time and memory that
/// follow the points, the boxes and those entries. It replaces the contents of `out`, and allocates
/// only if that must grow.
YAWBOX_API void sparse_points_in_boxes(View<const float> points, View<const float> boxes,
                                       std::vector<PointInBox>& out, Workspace& workspace);
YAWBOX_API void sparse_points_in_boxes(View<const double> points, View<const double> boxes,
                                       std::vector<PointInBox>& out, Workspace& workspace);

}  // namespace yawbox
