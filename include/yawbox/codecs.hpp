#pragma once

#include <cstdint>

#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// Expresses each box g relative to the anchor a in the same row, as OpenPCDet's ResidualCoder
/// does. With all sides first raised to 1e-5 and D = sqrt(a.dx² + a.dy²), the columns are
///
///     (g.x - a.x) / D, (g.y - a.y) / D, (g.z - a.z) / a.dz, ln(g.dx / a.dx), ln(g.dy / a.dy),
///     ln(g.dz / a.dz), g.yaw - a.yaw, and the differences of any further columns.
///
/// With `angle_by_sincos`, cos g.yaw - cos a.yaw and sin g.yaw - sin a.yaw replace the yaw column.
/// Boxes and anchors must have the same shape.
YAWBOX_API void encode_box_residuals(View<const float> boxes, View<const float> anchors,
                                     bool angle_by_sincos, View<float> encodings,
                                     Workspace& workspace);
YAWBOX_API void encode_box_residuals(View<const double> boxes, View<const double> anchors,
                                     bool angle_by_sincos, View<double> encodings,
                                     Workspace& workspace);

/// Undoes the encoding. No side is raised and no exponential capped, so a wild residual gives an
/// invalid box. With `angle_by_sincos` the yaw comes back in [-pi, pi].
YAWBOX_API void decode_box_residuals(View<const float> encodings, View<const float> anchors,
                                     bool angle_by_sincos, View<float> boxes, Workspace& workspace);
YAWBOX_API void decode_box_residuals(View<const double> encodings, View<const double> anchors,
                                     bool angle_by_sincos, View<double> boxes,
                                     Workspace& workspace);

/// The row of `mean_sizes` (T x 3) that each class names, plus its residuals (K x 3). Throws for a
/// class outside [0, T).
YAWBOX_API void class_to_size(View<const std::int32_t> classes, View<const float> residuals,
                              View<const float> mean_sizes, View<float> sizes,
                              Workspace& workspace);
YAWBOX_API void class_to_size(View<const std::int32_t> classes, View<const double> residuals,
                              View<const double> mean_sizes, View<double> sizes,
                              Workspace& workspace);

}  // namespace yawbox
