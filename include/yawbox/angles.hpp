#pragma once

#include "yawbox/pi.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// Wraps each value into [-offset x period, (1 - offset) x period); rounding never takes a result
/// out of that interval. A value that is not finite gives NaN. `out` may be `values` itself.
YAWBOX_API void limit_period(View<const float> values, float offset, float period, View<float> out,
                             Workspace& workspace);
YAWBOX_API void limit_period(View<const double> values, double offset, double period,
                             View<double> out, Workspace& workspace);

}  // namespace yawbox
