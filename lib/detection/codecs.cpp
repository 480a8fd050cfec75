// What a detector's training computes row by row: residuals, classes of angle and size, and masks.

#include "yawbox/codecs.hpp"

#include "jobs/rowwise.hpp"
#include "kernels/dispatch.hpp"
#include "yawbox/angles.hpp"
#include "yawbox/projection.hpp"

namespace yawbox {
namespace {

template <class T>
void run_with_known_classes(const jobs::ClassToSize<T>& job, const Workspace& workspace) {
  const View<const std::int32_t> classes = job.classes;
  const auto count = static_cast<std::uint32_t>(job.mean_sizes.rows());
  // A loop over a packed list is vectorised if it has no exit.
  int may_fail = classes.row_stride() != sizeof count ? 1 : 0;
  for (std::int64_t row = 0, end = may_fail != 0 ? 0 : job.rows; row < end; ++row)
    may_fail |= int{detail::read<std::uint32_t>(classes.address(0) + row * sizeof count) >= count};
  for (std::int64_t row = 0; may_fail != 0 && row < job.rows; ++row) {
    if (static_cast<std::uint32_t>(classes(row)) < count) continue;
    detail::Arguments("class_to_size")
        .element(false, "classes", row, "a row of mean_sizes", classes(row));
  }
  kernels::run(job, workspace);
}

}  // namespace

#define YAWBOX_OVERLOADS(T)                                                                        \
  void encode_box_residuals(View<const T> boxes, View<const T> anchors, bool angle_by_sincos,      \
                            View<T> encodings, Workspace& workspace) {                             \
    kernels::run(jobs::encode_box_residuals(boxes, anchors, angle_by_sincos, encodings),           \
                 workspace);                                                                       \
  }                                                                                                \
                                                                                                   \
  void decode_box_residuals(View<const T> encodings, View<const T> anchors, bool angle_by_sincos,  \
                            View<T> boxes, Workspace& workspace) {                                 \
    kernels::run(jobs::decode_box_residuals(encodings, anchors, angle_by_sincos, boxes),           \
                 workspace);                                                                       \
  }                                                                                                \
                                                                                                   \
  void class_to_size(View<const std::int32_t> classes, View<const T> residuals,                    \
                     View<const T> mean_sizes, View<T> sizes, Workspace& workspace) {              \
    run_with_known_classes(jobs::class_to_size(classes, residuals, mean_sizes, sizes), workspace); \
  }                                                                                                \
                                                                                                   \
  void limit_period(View<const T> values, T offset, T period, View<T> out, Workspace& workspace) { \
    kernels::run(jobs::limit_period(values, offset, period, out), workspace);                      \
  }                                                                                                \
                                                                                                   \
  void angle_to_class(View<const T> angles, std::int32_t num_heading_bins,                         \
                      View<std::int32_t> classes, View<T> residuals, Workspace& workspace) {       \
    kernels::run(jobs::angle_to_class(angles, num_heading_bins, classes, residuals), workspace);   \
  }                                                                                                \
                                                                                                   \
  void class_to_angle(View<const std::int32_t> classes, View<const T> residuals,                   \
                      std::int32_t num_heading_bins, View<T> angles, Workspace& workspace) {       \
    kernels::run(jobs::class_to_angle(classes, residuals, num_heading_bins, angles), workspace);   \
  }                                                                                                \
                                                                                                   \
  void direction_targets(View<const T> yaws, T offset, View<std::int32_t> targets,                 \
                         Workspace& workspace) {                                                   \
    kernels::run(jobs::direction_targets(yaws, offset, targets), workspace);                       \
  }                                                                                                \
                                                                                                   \
  void projected_ignore_mask(View<const T> boxes, View<const T> calib,                             \
                             View<const std::int32_t> image_shape, T min_height,                   \
                             View<std::uint8_t> mask, Workspace& workspace) {                      \
    kernels::run(jobs::projected_ignore_mask(boxes, calib, image_shape, min_height, mask),         \
                 workspace);                                                                       \
  }
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
