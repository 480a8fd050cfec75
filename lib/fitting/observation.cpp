#include "yawbox/observation.hpp"

#include <algorithm>
#include <array>

#include "core/interval.hpp"
#include "fitting/boxes.hpp"
#include "fitting/clusters.hpp"
#include "yawbox/geometry/elementary.hpp"
#include "yawbox/names.hpp"

namespace yawbox {
namespace fitting {
namespace {

using detail::Arguments;
using std::int64_t;

using Interval = detail::Interval<double>;

/// The points near one side of a cluster.
struct FacePoints {
  /// The points' spread across a face, over its length. A circle's would be 0.05.
  static constexpr double max_roughness = 0.04;

  /// Enough points, over enough of the side, in a thin enough band.
  bool is_flat(double side_length, double tolerance) const {
    if (count < 3 || places.length() < std::max(side_length / 2 - tolerance, tolerance))
      return false;
    const double mean = depth / count;
    const double thickness = max_roughness * all.length();
    return depth_squared / count - mean * mean <= thickness * thickness;
  }

  Interval all;
  // These leave out the ends, whose points may be another face's.
  Interval places;
  double count = 0;
  double depth = 0;
  double depth_squared = 0;
};

/// Moves each end of `bounds` inwards, by bisection, until `outliers` of the values lie beyond it.
template <class T>
Interval trimmed(const T* values, int64_t count, Interval bounds, int64_t outliers) {
  constexpr int bisections = 11;  // to 2 mm of a car's length
  double step = bounds.length();
  for (int round = 0; outliers > 0 && round < bisections; ++round) {
    step /= 2;
    const auto low = static_cast<T>(bounds.low + step);
    const auto high = static_cast<T>(bounds.high - step);
    std::int32_t below = 0;
    std::int32_t above = 0;
    for (int64_t i = 0; i < count; ++i) {
      below += values[i] < low ? 1 : 0;
      above += values[i] > high ? 1 : 0;
    }
    bounds.low += below <= outliers ? step : 0;
    bounds.high -= above <= outliers ? step : 0;
  }
  return bounds;
}

/// A cluster in its box's frame. It takes over the cluster's local coordinates and its x.
template <class T>
class LocalCluster {
 public:
  LocalCluster(const Cluster<T>& cluster, const Box<T>& box)
      : coordinates_{cluster.local_x, cluster.local_y}, spare_(cluster.x), count_(cluster.count) {
    const Vector2<T> centre{box.x, box.y};
    const geometry::Rotation<T> rotation = geometry::sincos(box.yaw);
    for (int64_t i = 0; i < count_; ++i) {
      // Not `unrotate`, whose fused operations are calls outside the kernels.
      const Vector2<T> offset = Vector2<T>{cluster.x[i], cluster.y[i]} - centre;
      cluster.local_x[i] = offset.x * rotation.cos + offset.y * rotation.sin;
      cluster.local_y[i] = offset.y * rotation.cos - offset.x * rotation.sin;
    }
    const geometry::Bounds<T> all = cluster.kernels->turned_bounds(cluster, centre, rotation);
    limits[0] = trimmed(cluster.local_x, count_, {all.min_x, all.max_x}, outliers_among(count_));
    limits[1] = trimmed(cluster.local_y, count_, {all.min_y, all.max_y}, outliers_among(count_));
  }

  FacePoints points_near(int axis, double limit, double tolerance) const {
    const Interval inner{limits[1 - axis].low + tolerance, limits[1 - axis].high - tolerance};
    FacePoints face;
    int64_t size = 0;
    for (int64_t i = 0; i < count_; ++i) {
      const double depth = coordinates_[axis][i] - limit;
      const double place = coordinates_[1 - axis][i];
      if (std::abs(depth) > tolerance) continue;
      face.all.add(place);
      spare_[size++] = coordinates_[1 - axis][i];
      if (place < inner.low || place > inner.high) continue;
      face.places.add(place);
      face.count += 1;
      face.depth += depth;
      face.depth_squared += depth * depth;
    }
    // Few stray points happen to lie in line with a face: one in 400, and none of a small cluster.
    constexpr int64_t points_per_stray = 400;
    constexpr int64_t least_points = 50;
    const int64_t strays = (count_ + points_per_stray - least_points) / points_per_stray;
    face.all = trimmed(spare_, size, face.all, std::min(strays, size / 4));
    return face;
  }

  /// Whether what stands out from a face, as far as the box's side at `end`, could be a mirror.
  bool is_mirror(int axis, double face, double end) const {
    constexpr double most_reach = 0.35;   // a truck's stands out this far, and a car's 0.2 m
    constexpr double most_length = 0.5;   // along the vehicle, with its arm
    constexpr double range_noise = 0.05;  // nearer points are the face's own
    const double reach = std::abs(end - face);
    if (reach <= range_noise || reach > most_reach) return false;
    const double outwards = end > face ? 1 : -1;
    Interval places;
    for (int64_t i = 0; i < count_; ++i) {
      if (outwards * (coordinates_[axis][i] - face) > range_noise)
        places.add(coordinates_[1 - axis][i]);
    }
    return places.length() <= most_length;
  }

  Interval limits[2];

 private:
  T* coordinates_[2];
  T* spare_;
  int64_t count_;
};

template <class T>
void find_faces(const Cluster<T>& cluster, double face_tolerance, Observation<T>& result) {
  const Box<T>& box = result.box;
  const LocalCluster<T> local(cluster, box);
  const Vector2<double> sensor = Frame(box).to_local(result.sensor);
  const double tolerance = std::min<double>(face_tolerance, std::max(box.dx, box.dy) / 10);

  bool* const seen[2][2] = {{&result.seen.rear, &result.seen.front},
                            {&result.seen.right, &result.seen.left}};
  double body[2][2] = {{-box.dx / 2, box.dx / 2}, {-box.dy / 2, box.dy / 2}};
  int faces = 0;
  for (const int axis : {0, 1}) {
    const Interval& limits = local.limits[axis];
    const bool is_high = along(axis, sensor) > limits.high;
    if (!is_high && along(axis, sensor) >= limits.low) continue;
    const double face = is_high ? limits.high : limits.low;
    const double length = local.limits[1 - axis].length();
    if (!local.points_near(axis, face, tolerance).is_flat(length, tolerance)) continue;
    *seen[axis][is_high ? 1 : 0] = true;
    ++faces;

    double& side = body[axis][is_high ? 1 : 0];
    if (length < shortest_flank || !local.is_mirror(axis, face, side)) continue;
    side = face;
    result.body = with_limits(box, {body[0][0], body[1][0], body[0][1], body[1][1]});
  }
  result.visibility = static_cast<Visibility>(faces);
}

template <class T>
Interval heights_above(const Plane& ground, View<const T> points) {
  Interval heights;
  for (int64_t row = 0; row < points.rows(); ++row) {
    const double height = ground.a * points(row, 0) + ground.b * points(row, 1) +
                          ground.c * points(row, 2) + ground.d;
    if (std::isfinite(height)) heights.add(height);
  }
  return heights;
}

template <class T>
Observation<T> observe(View<const T> points, const Cluster<T>& cluster, const Box<T>& box,
                       const ObserveOptions& options) {
  Observation<T> result{box, box, options.sensor, cluster.count, NAN, Visibility::unknown, {},
                        NAN, NAN};
  if (cluster.count == 0) return result;

  if (options.ground) {
    const Interval heights = heights_above(*options.ground, points);
    result.top = static_cast<T>(heights.high);
    result.clearance = static_cast<T>(heights.low);
  }
  if (!is_finite(options.sensor)) return result;

  double nearest = HUGE_VAL;
  for (int64_t i = 0; i < cluster.count; ++i) {
    const Vector2<double> ray = Vector2<double>{cluster.x[i], cluster.y[i]} - options.sensor;
    nearest = std::min(nearest, ray.x * ray.x + ray.y * ray.y);
  }
  result.range = static_cast<T>(std::sqrt(nearest));
  if (geometry::is_valid(box)) find_faces(cluster, options.face_tolerance, result);
  return result;
}

// What hides what, from the range of the nearest object at each bearing.

constexpr int bearings = 1024;  // a third of a degree apart, as a sparse sensor's firings are
constexpr double bearing_step = 2 * pi / bearings;

/// The bearings that a box covers, which may run past either end of the turn.
struct Silhouette {
  int first, last;
  double range;  ///< of its centre
};

template <class T>
std::optional<Silhouette> silhouette_of(const Observation<T>& object) {
  constexpr double farthest = 1e6;  // metres; past any sensor, and safe to square in float32
  const Box<T>& box = object.box;
  const Vector2<double> ray = Vector2<double>{box.x, box.y} - object.sensor;
  const double range = std::sqrt(ray.x * ray.x + ray.y * ray.y);
  if (!geometry::is_valid(box) || !(range + box.dx + box.dy < farthest)) return std::nullopt;

  const auto angle = [](double y, double x) {
    return geometry::atan2(static_cast<float>(y), static_cast<float>(x)) / bearing_step;
  };
  const double middle = angle(ray.y, ray.x);
  const Frame frame(box);
  double low = 0;
  double high = 0;
  for (const double x : {-box.dx / 2, box.dx / 2}) {
    for (const double y : {-box.dy / 2, box.dy / 2}) {
      const Vector2<double> corner = frame.to_world({x, y}) - object.sensor;
      const double turn = angle(cross(ray, corner), ray.x * corner.x + ray.y * corner.y);
      low = std::min(low, turn);
      high = std::max(high, turn);
    }
  }
  return Silhouette{static_cast<int>(std::floor(middle + low)),
                    static_cast<int>(std::floor(middle + high)), range};
}

/// Rays pass over what is flat, and under a branch.
template <class T>
bool can_hide(const Observation<T>& object) {
  constexpr double least_height = 0.5;
  constexpr double most_clearance = 1.5;
  return object.box.dz >= least_height && !object.is_overhang(most_clearance);
}

class Skyline {
 public:
  Skyline() { ranges_.fill(HUGE_VAL); }

  void add(const Silhouette& shape) {
    for (int bearing = shape.first; bearing <= shape.last; ++bearing)
      ranges_[index_of(bearing)] = std::min(ranges_[index_of(bearing)], shape.range);
  }

  /// The width, at `range`, of the shadow that begins beside `edge` and goes on in `direction`.
  double shadow_width(int edge, int direction, double range) const {
    constexpr int most_steps = bearings / 8;
    const auto is_hidden = [&](int step) {
      return ranges_[index_of(edge + direction * step)] < range;
    };
    // No firing need fall on the very first bearing.
    int steps = is_hidden(2) ? 2 : 0;
    while (steps > 0 && steps < most_steps && is_hidden(steps + 1)) ++steps;
    return steps * bearing_step * range;
  }

 private:
  static unsigned index_of(int bearing) { return static_cast<unsigned>(bearing) % bearings; }

  std::array<double, bearings> ranges_;
};

/// Sets each object's `hidden_width`. They share a sensor.
template <class T>
void measure_hiding(View<Observation<T>> objects) {
  Skyline skyline;
  for (std::int64_t k = 0; k < objects.rows(); ++k) {
    const Observation<T> object = objects(k);
    if (!can_hide(object)) continue;
    if (const auto shape = silhouette_of(object)) skyline.add(*shape);
  }
  for (std::int64_t k = 0; k < objects.rows(); ++k) {
    Observation<T> object = objects(k);
    const auto shape = silhouette_of(object);
    if (!shape) continue;
    object.hidden_width = static_cast<T>(skyline.shadow_width(shape->first, -1, object.range) +
                                         skyline.shadow_width(shape->last, 1, object.range));
    objects.set(k, object);
  }
}

ObserveOptions checked(const Arguments& check, ObserveOptions options) {
  check_positive(check, "face_tolerance", options.face_tolerance);
  options.ground = normalised(options.ground);
  return options;
}

template <class T>
Observation<T> observe_one(View<const T> points, const Box<T>& box, const ObserveOptions& options,
                           Workspace& workspace) {
  const Arguments check("observe_box");
  check.points("points", points);
  detail::Scratch scratch(workspace);
  return observe(points, load_cluster(points, scratch), box, checked(check, options));
}

template <class T>
void observe_all(View<const T> points, View<const std::int32_t> cluster_ids, View<const T> boxes,
                 ObserveOptions options, View<Observation<T>> out, Workspace& workspace) {
  const Arguments check("observe_boxes");
  check.points("points", points);
  check.boxes("boxes", boxes);
  out = check.list("out", out, boxes.rows());
  options = checked(check, options);
  const auto body = [&](int64_t id, View<const T> own, const Cluster<T>& cluster) {
    out.set(id, observe(own, cluster, box_at(boxes, id), options));
  };
  for_each_cluster<T>(check, points, cluster_ids, boxes.rows(), workspace, body);
  measure_hiding(out);
}

}  // namespace

template <class T>
void fit_and_observe(const Arguments& check, View<const T> points,
                     View<const std::int32_t> cluster_ids, Vector2<double> sensor,
                     View<Observation<T>> out, Workspace& workspace) {
  ObserveOptions options;
  options.sensor = sensor;
  const auto body = [&](int64_t id, View<const T> own, const Cluster<T>& cluster) {
    out.set(id, observe(own, cluster, default_fit(cluster), options));
  };
  for_each_cluster<T>(check, points, cluster_ids, out.rows(), workspace, body);
  measure_hiding(out);
}

template void fit_and_observe(const Arguments&, View<const float>, View<const std::int32_t>,
                              Vector2<double>, View<Observation<float>>, Workspace&);
template void fit_and_observe(const Arguments&, View<const double>, View<const std::int32_t>,
                              Vector2<double>, View<Observation<double>>, Workspace&);

}  // namespace fitting

const char* visibility_name(Visibility visibility) { return name_of(visibility); }

const char* faces_name(Faces faces) {
  constexpr const char* names[4][4] = {
      {"none", "left", "right", "left+right"},
      {"front", "front+left", "front+right", "front+left+right"},
      {"rear", "rear+left", "rear+right", "rear+left+right"},
      {"front+rear", "front+rear+left", "front+rear+right", "front+rear+left+right"}};
  return names[(faces.front ? 1 : 0) + (faces.rear ? 2 : 0)]
              [(faces.left ? 1 : 0) + (faces.right ? 2 : 0)];
}

std::optional<Faces> faces_named(std::string_view name) {
  for (int set = 0; set < 16; ++set) {
    const Faces faces{(set & 1) != 0, (set & 2) != 0, (set & 4) != 0, (set & 8) != 0};
    if (name == faces_name(faces)) return faces;
  }
  return std::nullopt;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define YAWBOX_OVERLOADS(T)                                                                        \
  Observation<T> observe_box(View<const T> points, const Box<T>& box,                              \
                             const ObserveOptions& options, Workspace& workspace) {                \
    return fitting::observe_one(points, box, options, workspace);                                  \
  }                                                                                                \
                                                                                                   \
  void observe_boxes(View<const T> points, View<const std::int32_t> cluster_ids,                   \
                     View<const T> boxes, const ObserveOptions& options, View<Observation<T>> out, \
                     Workspace& workspace) {                                                       \
    fitting::observe_all(points, cluster_ids, boxes, options, out, workspace);                     \
  }
// NOLINTEND(bugprone-macro-parentheses)
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
