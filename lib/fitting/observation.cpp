#include "yawbox/observation.hpp"

#include <algorithm>
#include <functional>

#include "fitting/boxes.hpp"
#include "fitting/clusters.hpp"

namespace yawbox {
namespace fitting {
namespace {

using detail::Arguments;
using std::int64_t;

struct Interval {
  void add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  double length() const { return high - low; }

  double low = HUGE_VAL;
  double high = -HUGE_VAL;
};

/// The points near one side of a cluster.
struct FacePoints {
  /// The points' spread across a face, over its length. A circle's would be 0.05.
  static constexpr double max_roughness = 0.04;

  /// Enough points, over enough of the side, in a thin enough band.
  bool is_flat(double side_length, double tolerance) const {
    if (count < 3 || inner.length() < std::max(side_length / 2 - tolerance, tolerance))
      return false;
    const double mean = depth / count;
    const double thickness = max_roughness * all.length();
    return depth_squared / count - mean * mean <= thickness * thickness;
  }

  Interval all;
  // These leave out the ends, whose points may be another face's.
  Interval inner;
  double count = 0;
  double depth = 0;
  double depth_squared = 0;
};

/// A cluster in its box's frame. It takes over the cluster's local coordinates and its x.
template <class T>
class Outline {
 public:
  Outline(const Cluster<T>& cluster, const Frame& frame)
      : coordinates_{cluster.local_x, cluster.local_y}, spare_(cluster.x), count_(cluster.count) {
    for (int64_t i = 0; i < count_; ++i) {
      const Vector2<double> local = frame.to_local({cluster.x[i], cluster.y[i]});
      for (const int axis : {0, 1})
        coordinates_[axis][i] = static_cast<T>(geometry::clamp(along(axis, local), -1e30, 1e30));
    }
    for (const int axis : {0, 1}) {
      std::copy_n(coordinates_[axis], count_, spare_);
      limits[axis] = trimmed_spare(count_, outliers_among(count_));
    }
  }

  FacePoints points_near(int axis, double limit, double tolerance) const {
    const Interval& ends = limits[1 - axis];
    FacePoints face;
    int64_t size = 0;
    for (int64_t i = 0; i < count_; ++i) {
      const double depth = coordinates_[axis][i] - limit;
      if (std::abs(depth) > tolerance) continue;
      const double place = coordinates_[1 - axis][i];
      spare_[size++] = coordinates_[1 - axis][i];
      if (place < ends.low + tolerance || place > ends.high - tolerance) continue;
      face.inner.add(place);
      face.count += 1;
      face.depth += depth;
      face.depth_squared += depth * depth;
    }
    // Few stray points happen to lie in line with a face: one in 400, and none of a small cluster.
    constexpr int64_t points_per_stray = 400;
    constexpr int64_t least_points = 50;
    const int64_t strays = (count_ + points_per_stray - least_points) / points_per_stray;
    face.all = trimmed_spare(size, std::min(strays, size / 4));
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
  Interval trimmed_spare(int64_t size, int64_t outliers) const {
    const auto ranked = [&](const auto& precedes) {
      std::nth_element(spare_, spare_ + outliers, spare_ + size, precedes);
      return spare_[outliers];
    };
    return {ranked(std::less<>()), ranked(std::greater<>())};
  }

  T* coordinates_[2];
  T* spare_;
  int64_t count_;
};

template <class T>
void find_faces(const Cluster<T>& cluster, double face_tolerance, Observation<T>& result) {
  constexpr double shortest_flank = 2;  // metres; nothing shorter has mirrors
  const Box<T>& box = result.box;
  const Frame frame(box);
  const Outline<T> outline(cluster, frame);
  const Vector2<double> sensor = frame.to_local(result.sensor);
  const double tolerance = std::min<double>(face_tolerance, std::max(box.dx, box.dy) / 10);

  bool* const seen[2][2] = {{&result.seen.rear, &result.seen.front},
                            {&result.seen.right, &result.seen.left}};
  double body[2][2] = {{-box.dx / 2, box.dx / 2}, {-box.dy / 2, box.dy / 2}};
  int faces = 0;
  for (const int axis : {0, 1}) {
    const Interval& limits = outline.limits[axis];
    const bool is_high = along(axis, sensor) > limits.high;
    if (!is_high && along(axis, sensor) >= limits.low) continue;
    const double face = is_high ? limits.high : limits.low;
    const double length = outline.limits[1 - axis].length();
    if (!outline.points_near(axis, face, tolerance).is_flat(length, tolerance)) continue;
    *seen[axis][is_high ? 1 : 0] = true;
    ++faces;

    double& side = body[axis][is_high ? 1 : 0];
    if (length < shortest_flank || !outline.is_mirror(axis, face, side)) continue;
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
}

}  // namespace
}  // namespace fitting

const char* visibility_name(Visibility visibility) {
  if (visibility == Visibility::l_shape) return "l_shape";
  return visibility == Visibility::single_face ? "single_face" : "unknown";
}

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

Observation<float> observe_box(View<const float> points, const Box<float>& box,
                               const ObserveOptions& options, Workspace& workspace) {
  return fitting::observe_one(points, box, options, workspace);
}
Observation<double> observe_box(View<const double> points, const Box<double>& box,
                                const ObserveOptions& options, Workspace& workspace) {
  return fitting::observe_one(points, box, options, workspace);
}

void observe_boxes(View<const float> points, View<const std::int32_t> cluster_ids,
                   View<const float> boxes, const ObserveOptions& options,
                   View<Observation<float>> out, Workspace& workspace) {
  fitting::observe_all(points, cluster_ids, boxes, options, out, workspace);
}
void observe_boxes(View<const double> points, View<const std::int32_t> cluster_ids,
                   View<const double> boxes, const ObserveOptions& options,
                   View<Observation<double>> out, Workspace& workspace) {
  fitting::observe_all(points, cluster_ids, boxes, options, out, workspace);
}

}  // namespace yawbox
