// A thread for each row, running the scalar tier's own code.

#include "device.cuh"
#include "jobs/anchors.hpp"
#include "kernels/rowwise.hpp"
#include "yawbox/cuda/cuda.hpp"

namespace yawbox::cuda {
namespace {

template <class Job>
void run(const Job& job, const Workspace& workspace) {
  for_each_index(job.rows, workspace.stream,
                 [=] __device__(std::int64_t row) { kernels::compute_rows(job, row); });
}

}  // namespace

void box_corners(DeviceView<const float> boxes, DeviceView<float> corners,
                 const Workspace& workspace) {
  run(jobs::box_corners(boxes.on_device(), corners.on_device()), workspace);
}

void measure_gradients(DeviceView<const float> a, DeviceView<const float> b, Measure measure,
                       DeviceView<float> value, DeviceView<float> by_a, DeviceView<float> by_b,
                       const Workspace& workspace) {
  run(jobs::measure_gradients(a.on_device(), b.on_device(), measure, value.on_device(),
                              by_a.on_device(), by_b.on_device()),
      workspace);
}

void time_to_collision_aligned(DeviceView<const float> a, DeviceView<const float> b,
                               DeviceView<float> out, const Workspace& workspace) {
  run(jobs::time_to_collision(a.on_device(), b.on_device(), true, out.on_device()), workspace);
}

void limit_period(DeviceView<const float> values, float offset, float period, DeviceView<float> out,
                  const Workspace& workspace) {
  run(jobs::limit_period(values.on_device(), offset, period, out.on_device()), workspace);
}

void angle_to_class(DeviceView<const float> angles, std::int32_t num_heading_bins,
                    DeviceView<std::int32_t> classes, DeviceView<float> residuals,
                    const Workspace& workspace) {
  run(jobs::angle_to_class(angles.on_device(), num_heading_bins, classes.on_device(),
                           residuals.on_device()),
      workspace);
}

void class_to_angle(DeviceView<const std::int32_t> classes, DeviceView<const float> residuals,
                    std::int32_t num_heading_bins, DeviceView<float> angles,
                    const Workspace& workspace) {
  run(jobs::class_to_angle(classes.on_device(), residuals.on_device(), num_heading_bins,
                           angles.on_device()),
      workspace);
}

void direction_targets(DeviceView<const float> yaws, float offset, DeviceView<std::int32_t> targets,
                       const Workspace& workspace) {
  run(jobs::direction_targets(yaws.on_device(), offset, targets.on_device()), workspace);
}

void encode_box_residuals(DeviceView<const float> boxes, DeviceView<const float> anchors,
                          bool angle_by_sincos, DeviceView<float> encodings,
                          const Workspace& workspace) {
  run(jobs::encode_box_residuals(boxes.on_device(), anchors.on_device(), angle_by_sincos,
                                 encodings.on_device()),
      workspace);
}

void decode_box_residuals(DeviceView<const float> encodings, DeviceView<const float> anchors,
                          bool angle_by_sincos, DeviceView<float> boxes,
                          const Workspace& workspace) {
  run(jobs::decode_box_residuals(encodings.on_device(), anchors.on_device(), angle_by_sincos,
                                 boxes.on_device()),
      workspace);
}

void class_to_size(DeviceView<const std::int32_t> classes, DeviceView<const float> residuals,
                   DeviceView<const float> mean_sizes, DeviceView<float> sizes,
                   const Workspace& workspace) {
  run(jobs::class_to_size(classes.on_device(), residuals.on_device(), mean_sizes.on_device(),
                          sizes.on_device()),
      workspace);
}

void projected_ignore_mask(DeviceView<const float> boxes, DeviceView<const float> calib,
                           DeviceView<const std::int32_t> image_shape, float min_height,
                           DeviceView<std::uint8_t> mask, const Workspace& workspace) {
  run(jobs::projected_ignore_mask(boxes.on_device(), calib.on_device(), image_shape.on_device(),
                                  min_height, mask.on_device()),
      workspace);
}

void generate_anchors(const AnchorGrid& grid, const AnchorShapes& shapes, DeviceView<float> anchors,
                      const Workspace& workspace) {
  jobs::generate_anchors(grid, shapes, anchors.on_device(),
                         [&](const jobs::AnchorLayer<float>& layer) { run(layer, workspace); });
}

}  // namespace yawbox::cuda
