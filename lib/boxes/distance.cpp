#include "yawbox/distance.hpp"

#include <algorithm>

#include "core/fill.hpp"
#include "fitting/boxes.hpp"
#include "fitting/clusters.hpp"

namespace yawbox {
namespace fitting {
namespace {

using detail::Arguments;
using std::int64_t;
using Point = Vector2<double>;

double squared_length(Point v) { return v.x * v.x + v.y * v.y; }

double squared_distance_to_edge(Point point, Point start, Point edge) {
  const Point offset = point - start;
  const double share =
      geometry::clamp((offset.x * edge.x + offset.y * edge.y) / squared_length(edge), 0.0, 1.0);
  return squared_length({offset.x - share * edge.x, offset.y - share * edge.y});
}

/// From the rectangle with half sides `half` about the origin to a convex polygon, whose vertices
/// run counter-clockwise and come round again at `vertex(count)`.
template <class VertexAt>
double distance_to_polygon(Point half, int64_t count, const VertexAt& vertex) {
  // Unless a side of one shape parts them they overlap; if one does, a vertex is nearest.
  double nearest = HUGE_VAL;
  bool is_parted = false;
  Point start = vertex(0);
  geometry::Bounds<double> bounds{start.x, start.y, start.x, start.y};
  for (int64_t i = 0; i < count; ++i) {
    const Point end = vertex(i + 1);
    const Point edge = end - start;
    bounds = {std::min(bounds.min_x, end.x), std::min(bounds.min_y, end.y),
              std::max(bounds.max_x, end.x), std::max(bounds.max_y, end.y)};
    const Point outside{std::max(std::abs(end.x) - half.x, 0.0),
                        std::max(std::abs(end.y) - half.y, 0.0)};
    nearest = std::min(nearest, squared_length(outside));
    // The corner that reaches farthest towards the edge's inner side.
    const Point corner{std::copysign(half.x, -edge.y), std::copysign(half.y, edge.x)};
    if (geometry::cross(edge, corner - start) < 0) {
      is_parted = true;
      nearest = std::min(nearest, squared_distance_to_edge(corner, start, edge));
    }
    start = end;
  }
  is_parted = is_parted || !geometry::meet(bounds, {-half.x, -half.y, half.x, half.y});
  return is_parted ? std::sqrt(nearest) : 0;
}

template <class T, class VertexAt>
void measure(const Arguments& check, View<const T> boxes, int64_t count, const VertexAt& vertex,
             View<T> out) {
  check.boxes("boxes", boxes);
  out = check.list("out", out, boxes.rows());
  detail::fill(out, NAN);
  for (int64_t row = 0; row < boxes.rows() && count > 0; ++row) {
    const Box<T> box = box_at(boxes, row);
    if (!geometry::is_valid(box)) continue;
    const Frame frame(box);
    const auto local = [&](int64_t i) { return frame.to_local(vertex(i)); };
    out.set(row, static_cast<T>(distance_to_polygon({box.dx / 2, box.dy / 2}, count, local)));
  }
}

template <class T>
void to_point(View<const T> boxes, View<const T> point, View<T> out) {
  const Arguments check("distances_to_point");
  point = check.list("point", point, point.size() == 3 ? 3 : 2);
  const Point place{point(0), point(1)};
  const bool is_finite = std::isfinite(place.x) && std::isfinite(place.y);
  measure(
      check, boxes, is_finite ? 1 : 0, [&](int64_t) { return place; }, out);
}

template <class T>
void to_box(View<const T> boxes, const Box<T>& box, View<T> out) {
  const Frame frame(box);
  const Point half{box.dx / 2, box.dy / 2};
  const Point corners[] = {frame.to_world(half), frame.to_world({-half.x, half.y}),
                           frame.to_world({-half.x, -half.y}), frame.to_world({half.x, -half.y})};
  measure(
      Arguments("distances_to_box"), boxes, geometry::is_valid(box) ? 4 : 0,
      [&](int64_t i) { return corners[i % 4]; }, out);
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
  measure(
      check, boxes, cluster.count == footprint.rows() ? hull.size : 0,
      [&](int64_t i) {
        return Point{hull[i].x, hull[i].y};
      },
      out);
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
    fitting::to_box(boxes, box, out);                                                    \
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
