#include "yawbox/codecs.hpp"

#include "jobs/rowwise.hpp"
#include "kernels/dispatch.hpp"

namespace yawbox {
namespace {

template <class T>
void run_with_known_classes(const jobs::ClassToSize<T>& job, const Workspace& workspace) {
  const detail::Arguments check("class_to_size");
  for (std::int64_t row = 0; row < job.rows; ++row) {
    const std::int32_t kind = job.classes(row);
    check.element(kind >= 0 && kind < job.mean_sizes.rows(), "classes", row, "a row of mean_sizes",
                  kind);
  }
  kernels::run(job, workspace);
}

}  // namespace

void encode_box_residuals(View<const float> boxes, View<const float> anchors, bool angle_by_sincos,
                          View<float> encodings, Workspace& workspace) {
  kernels::run(jobs::encode_box_residuals(boxes, anchors, angle_by_sincos, encodings), workspace);
}
void encode_box_residuals(View<const double> boxes, View<const double> anchors,
                          bool angle_by_sincos, View<double> encodings, Workspace& workspace) {
  kernels::run(jobs::encode_box_residuals(boxes, anchors, angle_by_sincos, encodings), workspace);
}

void decode_box_residuals(View<const float> encodings, View<const float> anchors,
                          bool angle_by_sincos, View<float> boxes, Workspace& workspace) {
  kernels::run(jobs::decode_box_residuals(encodings, anchors, angle_by_sincos, boxes), workspace);
}
void decode_box_residuals(View<const double> encodings, View<const double> anchors,
                          bool angle_by_sincos, View<double> boxes, Workspace& workspace) {
  kernels::run(jobs::decode_box_residuals(encodings, anchors, angle_by_sincos, boxes), workspace);
}

void class_to_size(View<const std::int32_t> classes, View<const float> residuals,
                   View<const float> mean_sizes, View<float> sizes, Workspace& workspace) {
  run_with_known_classes(jobs::class_to_size(classes, residuals, mean_sizes, sizes), workspace);
}
void class_to_size(View<const std::int32_t> classes, View<const double> residuals,
                   View<const double> mean_sizes, View<double> sizes, Workspace& workspace) {
  run_with_known_classes(jobs::class_to_size(classes, residuals, mean_sizes, sizes), workspace);
}

}  // namespace yawbox
