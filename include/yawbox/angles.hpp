#pragma once

#include <cstdint>

#include "yawbox/geometry/number.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// Wraps each value into [-offset x period, (1 - offset) x period); rounding never takes a result
/// out of that interval. A value that is not finite gives NaN. `out` may be `values` itself.
YAWBOX_API void limit_period(View<const float> values, float offset, float period, View<float> out,
                             Workspace& workspace);
YAWBOX_API void limit_period(View<const double> values, double offset, double period,
                             View<double> out, Workspace& workspace);

/// Splits each angle into one of N bins, of which bin k is centred on k x 2 pi / N, and a residual
/// from that centre. An angle that is not finite gives class 0 and a NaN residual.
YAWBOX_API void angle_to_class(View<const float> angles, std::int32_t num_heading_bins,
                               View<std::int32_t> classes, View<float> residuals,
                               Workspace& workspace);
YAWBOX_API void angle_to_class(View<const double> angles, std::int32_t num_heading_bins,
                               View<std::int32_t> classes, View<double> residuals,
                               Workspace& workspace);

/// class x 2 pi / N + residual, not wrapped. One bin stands for data without headings, and gives 0.
YAWBOX_API void class_to_angle(View<const std::int32_t> classes, View<const float> residuals,
                               std::int32_t num_heading_bins, View<float> angles,
                               Workspace& workspace);
YAWBOX_API void class_to_angle(View<const std::int32_t> classes, View<const double> residuals,
                               std::int32_t num_heading_bins, View<double> angles,
                               Workspace& workspace);

/// An anchor head's direction class: floor(((yaw - offset) mod 2 pi) / pi), always 0 or 1.
YAWBOX_API void direction_targets(View<const float> yaws, float offset, View<std::int32_t> targets,
                                  Workspace& workspace);
YAWBOX_API void direction_targets(View<const double> yaws, double offset,
                                  View<std::int32_t> targets, Workspace& workspace);

}  // namespace yawbox
