#include "yawbox/distance.hpp"

#include <algorithm>
#include <cmath>

#include "boxes/in_double.hpp"
#include "fitting/boxes.hpp"
#include "fitting/clusters.hpp"
#include "kernels/dispatch.hpp"

namespace yawbox {
namespace fitting {
namespace {

using detail::Arguments;
using std::int64_t;
using Point = Vector2<double>;
using Solid = geometry::Solid<double>;

/// A segment is a footprint of no width.
Solid solid_between(Point start, Point end) {
  const Point edge = end - start;
  const double length = std::sqrt(edge.x * edge.x + edge.y * edge.y);
  Solid solid{start.x + edge.x / 2, start.y + edge.y / 2, 0, length / 2, 0, 0, {1, 0}};
  if (length > 0) solid.rotation = {edge.x / length, edge.y / length};
  return solid;
}

/// Writes the distances to a shape of `count` parts, `part_at(i)`, whose centres are given from
/// `origin`: so map coordinates cost no accuracy. Three or more parts are the edges of a convex
/// polygon, anticlockwise.
template <class T, class PartAt>
void measure(const Arguments& check, View<const T> boxes, Point origin, int64_t count,
             const PartAt& part_at, View<T> out, const Workspace& workspace) {
  check.boxes("boxes", boxes);
  out = check.list("out", out, boxes.rows());
  detail::for_boxes_in_double(boxes, [&](int64_t first, View<double> some) {
    const int64_t rows = some.rows();
    double nearest[detail::boxes_at_a_time];
    double depths[detail::boxes_at_a_time];
    std::fill_n(nearest, rows, HUGE_VAL);
    // A depth stays above 0 only for a centre inside a polygon.
    std::fill_n(depths, rows, count > 2 ? HUGE_VAL : 0);
    constexpr int64_t parts_at_a_time = 16;
    Solid parts[parts_at_a_time];
    for (int64_t next = 0; next < count; next += parts_at_a_time) {
      const int64_t size = std::min(parts_at_a_time, count - next);
      for (int64_t k = 0; k < size; ++k) parts[k] = part_at(next + k);
      kernels::run_in_double(
          jobs::Distances<double>{rows, some, origin, parts, size, {nearest, rows}, {depths, rows}},
          workspace);
    }
    for (int64_t i = 0; i < rows; ++i) {
      const bool is_met = nearest[i] <= 0 || (depths[i] > 0 && nearest[i] > 0);
      out.set(first + i, static_cast<T>(is_met ? 0 : nearest[i]));
    }
  });
}

template <class T>
void to_box(const Arguments& check, View<const T> boxes, const Box<T>& box, View<T> out,
            const Workspace& workspace) {
  const Solid part = geometry::solid_of(box_cast<double>(box));
  const auto part_at = [&](int64_t /*i*/) { return part; };
  measure(check, boxes, {0, 0}, 1, part_at, out, workspace);
}

template <class T>
void to_point(View<const T> boxes, View<const T> point, View<T> out, const Workspace& workspace) {
  const Arguments check("distances_to_point");
  point = check.list("point", point, point.size() == 3 ? 3 : 2);
  to_box(check, boxes, {point(0), point(1), 0, 0, 0, 0, 0}, out, workspace);
}

template <class T>
void to_footprint(View<const T> boxes, View<const T> footprint, View<T> out, Workspace& workspace) {
  const Arguments check("distances_to_footprint");
  check.table("footprint", footprint, 2);
  if (footprint.rows() == 0) check.fail("footprint must have at least one row");
  detail::Scratch scratch(workspace);
  const Cluster<T> cluster = load_cluster(footprint.middle_cols(0, 2), scratch);
  // Skipping a vertex that is not finite would shrink the robot.
  if (cluster.count < footprint.rows()) return to_box(check, boxes, invalid_box<T>, out, workspace);
  const Hull<T> hull = hull_of(cluster);
  const Point origin{hull[0].x, hull[0].y};
  const auto vertex = [&](int64_t i) { return Point{hull[i].x, hull[i].y} - origin; };
  const auto edge_at = [&](int64_t i) { return solid_between(vertex(i), vertex(i + 1)); };
  measure(check, boxes, origin, hull.size, edge_at, out, workspace);
}

}  // namespace
}  // namespace fitting

#define YAWBOX_OVERLOADS(T)                                                              \
  void distances_to_point(View<const T> boxes, View<const T> point, View<T> out,         \
                          Workspace& workspace) {                                        \
    fitting::to_point(boxes, point, out, workspace);                                     \
  }                                                                                      \
                                                                                         \
  void distances_to_box(View<const T> boxes, const Box<T>& box, View<T> out,             \
                        Workspace& workspace) {                                          \
    fitting::to_box(detail::Arguments("distances_to_box"), boxes, box, out, workspace);  \
  }                                                                                      \
                                                                                         \
  void distances_to_footprint(View<const T> boxes, View<const T> footprint, View<T> out, \
                              Workspace& workspace) {                                    \
    fitting::to_footprint(boxes, footprint, out, workspace);                             \
  }
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
