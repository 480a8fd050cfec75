#include "yawbox/distance.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "fitting/boxes.hpp"
#include "fitting/clusters.hpp"
#include "yawbox/geometry/distance.hpp"

namespace yawbox {
namespace fitting {
namespace {

using detail::Arguments;
using std::int64_t;
using Point = Vector2<double>;
using Solid = geometry::Solid<double>;

/// In double, on the rotation that `T` gives.
template <class T>
Solid wide_solid_of(const Box<T>& box) {
  return geometry::solid_of(box_cast<double>(box), Frame(box).rotation);
}

/// A segment is a footprint of no width.
Solid solid_between(Point start, Point end) {
  const Point edge = end - start;
  const double length = std::sqrt(edge.x * edge.x + edge.y * edge.y);
  Solid solid{start.x + edge.x / 2, start.y + edge.y / 2, 0, length / 2, 0, 0, {1, 0}};
  if (length > 0) solid.rotation = {edge.x / length, edge.y / length};
  return solid;
}

/// One of the edges that face the solid's centre is nearest. If none does, the hull holds it.
template <class T>
double distance_to_hull(Solid solid, const Hull<T>& hull) {
  // Taken about the solid's centre, map coordinates cost no accuracy.
  const Point centre{std::exchange(solid.x, 0), std::exchange(solid.y, 0)};
  const auto vertex = [&](int64_t i) { return Point{hull[i].x, hull[i].y} - centre; };
  double nearest = HUGE_VAL;
  bool holds_centre = true;
  for (int64_t i = 0; i < hull.size; ++i) {
    const Point start = vertex(i);
    const Point end = vertex(i + 1);
    if (cross(start, end) > 0) continue;
    nearest = std::min(nearest, signed_distance(solid, solid_between(start, end)));
    holds_centre = false;
  }
  return holds_centre ? 0 : nearest;
}

/// Writes each valid box's `distance_of(solid)`, with 0 in place of a push.
template <class T, class Distance>
void measure(const Arguments& check, View<const T> boxes, const Distance& distance_of,
             View<T> out) {
  check.boxes("boxes", boxes);
  out = check.list("out", out, boxes.rows());
  for (int64_t row = 0; row < boxes.rows(); ++row) {
    const Solid solid = wide_solid_of(box_at(boxes, row));
    const double distance = is_valid(solid) ? distance_of(solid) : NAN;
    out.set(row, static_cast<T>(distance <= 0 ? 0 : distance));
  }
}

template <class T>
void to_box(const Arguments& check, View<const T> boxes, const Box<T>& box, View<T> out) {
  const Solid other = wide_solid_of(box);
  const auto distance_of = [&](const Solid& solid) { return signed_distance(solid, other); };
  measure(check, boxes, distance_of, out);
}

template <class T>
void to_point(View<const T> boxes, View<const T> point, View<T> out) {
  const Arguments check("distances_to_point");
  point = check.list("point", point, point.size() == 3 ? 3 : 2);
  to_box(check, boxes, {point(0), point(1), 0, 0, 0, 0, 0}, out);
}

template <class T>
void to_footprint(View<const T> boxes, View<const T> footprint, View<T> out, Workspace& workspace) {
  const Arguments check("distances_to_footprint");
  check.table("footprint", footprint, 2);
  if (footprint.rows() == 0) check.fail("footprint must have at least one row");
  detail::Scratch scratch(workspace);
  const Cluster<T> cluster = load_cluster(footprint.middle_cols(0, 2), scratch);
  const Hull<T> hull = hull_of(cluster);
  // Skipping a vertex that is not finite would shrink the robot.
  const auto distance_of = [&](const Solid& solid) {
    return cluster.count == footprint.rows() ? distance_to_hull(solid, hull) : NAN;
  };
  measure(check, boxes, distance_of, out);
}

}  // namespace
}  // namespace fitting

#define YAWBOX_OVERLOADS(T)                                                              \
  void distances_to_point(View<const T> boxes, View<const T> point, View<T> out,         \
                          Workspace& /*workspace*/) {                                    \
    fitting::to_point(boxes, point, out);                                                \
  }                                                                                      \
                                                                                         \
  void distances_to_box(View<const T> boxes, const Box<T>& box, View<T> out,             \
                        Workspace& /*workspace*/) {                                      \
    fitting::to_box(detail::Arguments("distances_to_box"), boxes, box, out);             \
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
