#pragma once

#include <cstdint>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

// Points are rows of (x, y, z); further columns are ignored. A box's surface counts as inside, with
// no tolerance. An invalid box holds nothing, and a point that is not finite is in no box.

/// Scene ids for packed scenes, in any order: a box holds only points of its own scene. Give both
/// or neither.
template <template <class> class ViewOf>
struct BasicPointsOptions {
  OptionalView<const std::int32_t, ViewOf> pos_batch;
  OptionalView<const std::int32_t, ViewOf> box_batch;
};
using PointsOptions = BasicPointsOptions<View>;

/// The N x K mask of N points in K boxes.
YAWBOX_API void points_in_boxes(View<const float> points, View<const float> boxes,
                                View<std::uint8_t> mask, Workspace& workspace);
YAWBOX_API void points_in_boxes(View<const double> points, View<const double> boxes,
                                View<std::uint8_t> mask, Workspace& workspace);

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

/// The number of points in each box. A point inside several boxes counts for each.
YAWBOX_API void count_points_in_boxes(View<const float> points, View<const float> boxes,
                                      const PointsOptions& options, View<std::int32_t> counts,
                                      Workspace& workspace);
YAWBOX_API void count_points_in_boxes(View<const double> points, View<const double> boxes,
                                      const PointsOptions& options, View<std::int32_t> counts,
                                      Workspace& workspace);

/// For each point the lowest index of a box that holds it, or -1.
YAWBOX_API void first_box_of_points(View<const float> points, View<const float> boxes,
                                    const PointsOptions& options, View<std::int32_t> first,
                                    Workspace& workspace);
YAWBOX_API void first_box_of_points(View<const double> points, View<const double> boxes,
                                    const PointsOptions& options, View<std::int32_t> first,
                                    Workspace& workspace);

/// The mask of the points in one box. A `HalfLengthBox` goes in as well.
YAWBOX_API void points_in_oriented_box(View<const float> points, const Box<float>& box,
                                       View<std::uint8_t> mask, Workspace& workspace);
YAWBOX_API void points_in_oriented_box(View<const double> points, const Box<double>& box,
                                       View<std::uint8_t> mask, Workspace& workspace);

}  // namespace yawbox
