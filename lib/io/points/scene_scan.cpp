#include "yawbox/io/scene_scan.hpp"

#include "yawbox/error.hpp"

namespace yawbox::io {
namespace {

void copy_values(View<const float> from, View<float> to) {
  for (std::int64_t row = 0; row < from.rows(); ++row) {
    for (std::int64_t col = 0; col < from.cols(); ++col) to.set(row, col, from(row, col));
  }
}

View<const float> column_or_none(const Scene& scene, const char* name) {
  return scene.point_columns().count(name) != 0 ? scene.point_column<float>(name)
                                                : View<const float>();
}

}  // namespace

Scene scene_of(const Scan& scan) {
  if (scan.width < 3) {
    throw Error("scene_of: width must be at least 3, but is " + std::to_string(scan.width));
  }
  const View<const float> points = scan.points();
  Scene scene(points.middle_cols(0, 3));
  if (scan.width > 3) scene.set_point_column(intensity_column, points.middle_cols(3, 1));
  if (scan.width > 4) scene.set_point_column(extra_column, points.middle_cols(4, scan.width - 4));
  return scene;
}

Scan scan_of(const Scene& scene) {
  const View<const float> intensity = column_or_none(scene, intensity_column);
  const View<const float> extra = column_or_none(scene, extra_column);
  if (intensity.cols() > 1) {
    throw Error("scan_of: intensity must be one value a point, but is " +
                std::to_string(intensity.cols()));
  }
  const int width = 4 + static_cast<int>(extra.cols());
  Scan scan{std::vector<float>(scene.point_count() * width), width};
  const View<float> points(scan.values.data(), scene.point_count(), width);
  copy_values(scene.positions(), points);
  copy_values(intensity, points.middle_cols(3, 1));
  copy_values(extra, points.middle_cols(4, extra.cols()));
  return scan;
}

}  // namespace yawbox::io
