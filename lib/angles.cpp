#include "yawbox/angles.hpp"

#include <cmath>

#include "arguments.hpp"
#include "kernels/dispatch.hpp"

namespace yawbox {
namespace {

template <class T>
void wrap(View<const T> values, T offset, T period, View<T> out, const Workspace& workspace) {
  const detail::Arguments check("limit_period");
  check.require(period > 0 && std::isfinite(period), "period", "finite and above 0", period);
  check.require(-offset * period < (1 - offset) * period, "offset",
                "small enough to leave an interval", offset);
  check.shape("out", out, values.rows(), values.cols());
  if (out.size() == 0) return;
  if (values.cols() > values.rows()) {  // lanes run down the longer axis
    values = values.transposed();
    out = out.transposed();
  }
  for (std::int64_t col = 0; col < values.cols(); ++col) {
    kernels::kernels_for<T>(workspace).limit_periods(values.middle_cols(col, 1), offset, period,
                                                     out.middle_cols(col, 1));
  }
}

}  // namespace

void limit_period(View<const float> values, float offset, float period, View<float> out,
                  Workspace& workspace) {
  wrap(values, offset, period, out, workspace);
}
void limit_period(View<const double> values, double offset, double period, View<double> out,
                  Workspace& workspace) {
  wrap(values, offset, period, out, workspace);
}

}  // namespace yawbox
