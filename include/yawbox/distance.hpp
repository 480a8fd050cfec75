#pragma once

#include "yawbox/box.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

// Distances in x and y to the footprints of N boxes: 0 where the two touch or overlap. `out` has N
// values. An invalid box gives NaN, as does a point, box or footprint that is not finite, so write
// a collision check as `!(distance > margin)`.

/// `point` is (x, y) or (x, y, z).
YAWBOX_API void distances_to_point(View<const float> boxes, View<const float> point,
                                   View<float> out, Workspace& workspace);
YAWBOX_API void distances_to_point(View<const double> boxes, View<const double> point,
                                   View<double> out, Workspace& workspace);

YAWBOX_API void distances_to_box(View<const float> boxes, const Box<float>& box, View<float> out,
                                 Workspace& workspace);
YAWBOX_API void distances_to_box(View<const double> boxes, const Box<double>& box, View<double> out,
                                 Workspace& workspace);

/// `footprint` has at least one row of (x, y), in any order. It stands for its convex hull, so a
/// concave robot is never nearer than reported.
YAWBOX_API void distances_to_footprint(View<const float> boxes, View<const float> footprint,
                                       View<float> out, Workspace& workspace);
YAWBOX_API void distances_to_footprint(View<const double> boxes, View<const double> footprint,
                                       View<double> out, Workspace& workspace);

}  // namespace yawbox
