#include <algorithm>

#include "boxes/similarity.hpp"
#include "core/arguments.hpp"
#include "core/parallel.hpp"
#include "yawbox/geometry/elementary.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using detail::Similarity;
using std::int64_t;

/// Enough rows to be worth a thread.
constexpr int64_t grain = 8192;

template <class T>
Box<T> mapped(const Similarity& map, const Box<T>& original) {
  const Box<double> box = box_cast<double>(original);
  const Vector3<double> centre = map.of_point({box.x, box.y, box.z});
  const geometry::Rotation<double> rotation = geometry::sincos(box.yaw);
  const Vector3<double> heading = map.of_vector({rotation.cos, rotation.sin, 0});
  return box_cast<T>(Box<double>{centre.x, centre.y, centre.z, box.dx * map.scale,
                                 box.dy * map.scale, box.dz * map.scale,
                                 geometry::atan2(heading.y, heading.x)});
}

/// Copies `in` to `out` a few rows at a time, and lets `change` work on them there.
template <class T, class Change>
void copy_and_change(const Arguments& check, View<const T> in, View<T> out, Workspace& workspace,
                     const Change& change) {
  check.shape("out", out, in.rows(), in.cols());
  detail::parallel_for(workspace, in.rows(), grain, [&](int64_t begin, int64_t end, int) {
    for (int64_t row = begin; row < end; ++row) {
      for (int64_t col = 0; col < in.cols(); ++col) out.set(row, col, in(row, col));
    }
    change(out.middle_rows(begin, end - begin));
  });
}

template <class T>
void move_points(View<const T> points, const Pose& pose, View<T> out, Workspace& workspace) {
  const Arguments check("transform_points");
  check.points("points", points);
  copy_and_change(check, points, out, workspace,
                  [&](View<T> rows) { detail::map_points({pose.matrix()}, rows); });
}

template <class T>
void move_boxes(View<const T> boxes, const Pose& pose, FurtherColumns further, View<T> out,
                Workspace& workspace) {
  const Arguments check("transform_boxes");
  check.boxes("boxes", boxes);
  copy_and_change(check, boxes, out, workspace,
                  [&](View<T> rows) { detail::map_boxes({pose.matrix()}, further, rows); });
}

template <class T>
void enlarge(View<const T> boxes, Margin margin, View<T> out, Workspace& workspace) {
  const Arguments check("enlarge_boxes");
  check.boxes("boxes", boxes);
  check.finite("margin", margin.sideways);
  check.finite("margin", margin.vertical);
  const auto grown = [](T side, double by) { return static_cast<T>(std::max(side + 2 * by, 0.0)); };
  copy_and_change(check, boxes, out, workspace, [&](View<T> rows) {
    for (int64_t row = 0; row < rows.rows(); ++row) {
      Box<T> box = box_at(rows, row);
      if (!geometry::is_valid(box)) continue;
      box.dx = grown(box.dx, margin.sideways);
      box.dy = grown(box.dy, margin.sideways);
      box.dz = grown(box.dz, margin.vertical);
      set_box(rows, row, box);
    }
  });
}

}  // namespace

namespace detail {

template <class T>
void map_points(const Similarity& map, View<T> points) {
  // A local copy stays in registers, where the stores might have changed the caller's.
  const Similarity own = map;
  for (int64_t row = 0; row < points.rows(); ++row) {
    const Vector3<double> point = own.of_point({points(row, 0), points(row, 1), points(row, 2)});
    points.set(row, 0, static_cast<T>(point.x));
    points.set(row, 1, static_cast<T>(point.y));
    points.set(row, 2, static_cast<T>(point.z));
  }
}

template <class T>
void map_vectors(const Similarity& map, View<T> vectors) {
  const bool has_z = vectors.cols() > 2;
  for (int64_t row = 0; row < vectors.rows(); ++row) {
    const Vector3<double> vector =
        map.of_vector({vectors(row, 0), vectors(row, 1), has_z ? vectors(row, 2) : 0});
    vectors.set(row, 0, static_cast<T>(vector.x));
    vectors.set(row, 1, static_cast<T>(vector.y));
    if (has_z) vectors.set(row, 2, static_cast<T>(vector.z));
  }
}

template <class T>
void map_boxes(const Similarity& map, FurtherColumns further, View<T> boxes) {
  for (int64_t row = 0; row < boxes.rows(); ++row)
    set_box(boxes, row, mapped(map, box_at(boxes, row)));
  if (further == FurtherColumns::velocity && boxes.cols() >= 9)
    map_vectors(map, boxes.middle_cols(7, 2));
}

template void map_points(const Similarity&, View<float>);
template void map_boxes(const Similarity&, FurtherColumns, View<float>);
template void map_vectors(const Similarity&, View<float>);
template void map_vectors(const Similarity&, View<double>);

}  // namespace detail

void transform_points(View<const float> points, const Pose& pose, View<float> out,
                      Workspace& workspace) {
  move_points(points, pose, out, workspace);
}
void transform_points(View<const double> points, const Pose& pose, View<double> out,
                      Workspace& workspace) {
  move_points(points, pose, out, workspace);
}

Box<float> transform_box(const Box<float>& box, const Pose& pose) {
  return mapped({pose.matrix()}, box);
}
Box<double> transform_box(const Box<double>& box, const Pose& pose) {
  return mapped({pose.matrix()}, box);
}

void transform_boxes(View<const float> boxes, const Pose& pose, FurtherColumns further,
                     View<float> out, Workspace& workspace) {
  move_boxes(boxes, pose, further, out, workspace);
}
void transform_boxes(View<const double> boxes, const Pose& pose, FurtherColumns further,
                     View<double> out, Workspace& workspace) {
  move_boxes(boxes, pose, further, out, workspace);
}

void enlarge_boxes(View<const float> boxes, Margin margin, View<float> out, Workspace& workspace) {
  enlarge(boxes, margin, out, workspace);
}
void enlarge_boxes(View<const double> boxes, Margin margin, View<double> out,
                   Workspace& workspace) {
  enlarge(boxes, margin, out, workspace);
}

}  // namespace yawbox
