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

/// A cluster in its box's frame. It takes over the cluster's local coordinates and its z.
template <class T>
class LocalCluster {
 public:
  LocalCluster(const Cluster<T>& cluster, const Box<T>& box)
      : cluster_(cluster), coordinates_{cluster.local_x, cluster.local_y} {
    const geometry::Bounds<T> all =
        cluster.kernels->turn_points(cluster, {box.x, box.y}, geometry::sincos(box.yaw));
    const int64_t outliers = outliers_among(cluster.count);
    limits[0] = trimmed(cluster.local_x, {all.min_x, all.max_x}, outliers);
    limits[1] = trimmed(cluster.local_y, {all.min_y, all.max_y}, outliers);
  }

  /// Enough points, over enough of the side, in a thin enough band.
  bool is_flat(int axis, double face, double tolerance) const {
    // The ends are left out, as their points may be another face's.
    const Interval& side = limits[1 - axis];
    const kernels::BandPoints<T> near = points_in(axis, face, {-tolerance, tolerance},
                                                  {side.low + tolerance, side.high - tolerance});
    const double least_length = std::max(side.length() / 2 - tolerance, tolerance);
    if (near.count < 3 || length_of(near.inner) < least_length) return false;

    // The points' spread across a face, over its length. A circle's would be 0.05.
    constexpr double max_roughness = 0.04;
    const double variance = near.depth_squared / near.count - square(near.depth / near.count);
    // Few stray points happen to lie in line with a face: one in 400, and none of a small cluster.
    constexpr int64_t points_per_stray = 400;
    constexpr int64_t least_points = 50;
    const int64_t strays = (cluster_.count + points_per_stray - least_points) / points_per_stray;
    const Interval places =
        trimmed(cluster_.z, near.all, std::min(strays, static_cast<int64_t>(near.all_count) / 4));
    return variance <= square(max_roughness * places.length());
  }

  /// Whether what stands out from a face, as far as the box's side at `end`, could be a mirror.
  bool is_mirror(int axis, double face, double end) const {
    constexpr double most_reach = 0.35;   // a truck's stands out this far, and a car's 0.2 m
    constexpr double most_length = 0.5;   // along the vehicle, with its arm
    constexpr double range_noise = 0.05;  // nearer points are the face's own
    const double reach = std::abs(end - face);
    if (reach <= range_noise || reach > most_reach) return false;
    const Interval outside =
        end > face ? Interval{range_noise, HUGE_VAL} : Interval{-HUGE_VAL, -range_noise};
    return length_of(points_in(axis, face, outside, {}).all) <= most_length;
  }

  Interval limits[2];

 private:
  static kernels::Extent<T> extent_of(Interval interval) {
    return {static_cast<T>(interval.low), static_cast<T>(interval.high)};
  }
  static double length_of(kernels::Extent<T> extent) {
    return Interval{extent.low, extent.high}.length();
  }

  /// Leaves their places along the face in z.
  kernels::BandPoints<T> points_in(int axis, double face, Interval depths, Interval inner) const {
    const kernels::Band<T> band{coordinates_[axis], coordinates_[1 - axis], static_cast<T>(face),
                                extent_of(depths), extent_of(inner)};
    return cluster_.kernels->measure_band(band, cluster_.count, cluster_.z);
  }

  Interval trimmed(const T* values, kernels::Extent<T> all, int64_t outliers) const {
    const auto [low, high] =
        cluster_.kernels->trim_values(values, cluster_.count, all, static_cast<T>(outliers));
    return {low, high};
  }

  const Cluster<T>& cluster_;
  const T* coordinates_[2];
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
    if (!local.is_flat(axis, face, tolerance)) continue;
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
Interval heights_above(const Plane& ground, const Cluster<T>& cluster) {
  Interval heights;
  for (int64_t i = 0; i < cluster.count; ++i)
    heights.add(ground.a * cluster.x[i] + ground.b * cluster.y[i] + ground.c * cluster.z[i] +
                ground.d);
  return heights;
}

template <class T>
Observation<T> observe(const Cluster<T>& cluster, const Box<T>& box,
                       const ObserveOptions& options) {
  Observation<T> result{box, box, options.sensor, cluster.count, NAN, Visibility::unknown, {},
                        NAN, NAN};
  if (cluster.count == 0) return result;

  if (options.ground) {
    const Interval heights = heights_above(*options.ground, cluster);
    result.top = static_cast<T>(heights.high);
    result.clearance = static_cast<T>(heights.low);
  }
  if (!is_finite(options.sensor)) return result;

  const Vector2<T> sensor{static_cast<T>(options.sensor.x), static_cast<T>(options.sensor.y)};
  result.range = std::sqrt(cluster.kernels->least_squared_distance(cluster, sensor));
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
  return observe(load_cluster(points, scratch), box, checked(check, options));
}

template <class T>
void observe_all(View<const T> points, View<const std::int32_t> cluster_ids, View<const T> boxes,
                 ObserveOptions options, View<Observation<T>> out, Workspace& workspace) {
  const Arguments check("observe_boxes");
  check.points("points", points);
  check.boxes("boxes", boxes);
  out = check.list("out", out, boxes.rows());
  options = checked(check, options);
  const auto body = [&](const detail::Group& group, const Cluster<T>& cluster) {
    out.set(group.id, observe(cluster, box_at(boxes, group.id), options));
  };
  for_each_cluster<T>(check, points, cluster_ids, boxes.rows(), workspace, body);
  measure_hiding(out);
}

}  // namespace

template <class T>
Observation<T> default_observation(const Cluster<T>& cluster, const Box<T>& box,
                                   Vector2<double> sensor) {
  ObserveOptions options;
  options.sensor = sensor;
  return observe(cluster, box, options);
}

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

template Observation<float> default_observation(const Cluster<float>&, const Box<float>&,
                                                Vector2<double>);
template Observation<double> default_observation(const Cluster<double>&, const Box<double>&,
                                                 Vector2<double>);
template void measure_hiding(View<Observation<float>>);
template void measure_hiding(View<Observation<double>>);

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
