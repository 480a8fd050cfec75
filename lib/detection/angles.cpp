#include "yawbox/angles.hpp"

#include "jobs/rowwise.hpp"
#include "kernels/dispatch.hpp"

namespace yawbox {

void limit_period(View<const float> values, float offset, float period, View<float> out,
                  Workspace& workspace) {
  kernels::run(jobs::limit_period(values, offset, period, out), workspace);
}
void limit_period(View<const double> values, double offset, double period, View<double> out,
                  Workspace& workspace) {
  kernels::run(jobs::limit_period(values, offset, period, out), workspace);
}

void angle_to_class(View<const float> angles, std::int32_t num_heading_bins,
                    View<std::int32_t> classes, View<float> residuals, Workspace& workspace) {
  kernels::run(jobs::angle_to_class(angles, num_heading_bins, classes, residuals), workspace);
}
void angle_to_class(View<const double> angles, std::int32_t num_heading_bins,
                    View<std::int32_t> classes, View<double> residuals, Workspace& workspace) {
  kernels::run(jobs::angle_to_class(angles, num_heading_bins, classes, residuals), workspace);
}

void class_to_angle(View<const std::int32_t> classes, View<const float> residuals,
                    std::int32_t num_heading_bins, View<float> angles, Workspace& workspace) {
  kernels::run(jobs::class_to_angle(classes, residuals, num_heading_bins, angles), workspace);
}
void class_to_angle(View<const std::int32_t> classes, View<const double> residuals,
                    std::int32_t num_heading_bins, View<double> angles, Workspace& workspace) {
  kernels::run(jobs::class_to_angle(classes, residuals, num_heading_bins, angles), workspace);
}

void direction_targets(View<const float> yaws, float offset, View<std::int32_t> targets,
                       Workspace& workspace) {
  kernels::run(jobs::direction_targets(yaws, offset, targets), workspace);
}
void direction_targets(View<const double> yaws, double offset, View<std::int32_t> targets,
                       Workspace& workspace) {
  kernels::run(jobs::direction_targets(yaws, offset, targets), workspace);
}

}  // namespace yawbox
