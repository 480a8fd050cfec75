#include "fitting/clusters.hpp"
#include "fitting/headings.hpp"

namespace yawbox {
namespace fitting {
namespace {

using detail::Arguments;
using kernels::Criterion;

/// A rectangle has five degrees of freedom, so that this few points show no faces.
constexpr std::int64_t few_points = 5;
/// Lengths that differ by no more than this many rounding steps count as equal: turning a point and
/// taking a difference cost a few each.
constexpr int rounding_steps = 8;

void check_options(const Arguments& check, const FitOptions& options, bool has_headings) {
  const FitMethod method = options.method;
  check.require(method >= FitMethod::l_shape && method <= FitMethod::given_heading, "method",
                "a FitMethod", static_cast<int>(method));
  const bool has_heading = has_headings || options.heading;
  if (method == FitMethod::given_heading) {
    if (!has_heading) check.fail("the method given_heading needs a heading");
    if (options.window) check.fail("the method given_heading takes no window");
  } else if (method == FitMethod::min_area || method == FitMethod::axis_aligned) {
    if (has_heading || options.window)
      check.fail("the methods min_area and axis_aligned take no heading or window");
  } else {
    check.together("heading", has_heading, "window", options.window.has_value());
  }
  if (options.window) check.require(*options.window >= 0, "window", "at least 0", *options.window);
  constexpr double slack = 1e-5;  // admits a limit that was rounded to float32, or to six digits
  check.require(options.step >= (1 - slack) * finest_step && options.step <= (1 + slack) * pi / 4,
                "step", "from pi/1800 to pi/4 radians", options.step);
  check_positive(check, "min_distance", options.min_distance);
  check_positive(check, "face_tolerance", options.face_tolerance);
}

template <class T>
geometry::Bounds<T> bounds_at(const Cluster<T>& cluster, geometry::Rotation<T> rotation) {
  return cluster.kernels->turned_bounds(cluster, {cluster.middle.x, cluster.middle.y}, rotation);
}

template <class T>
Vector2<T> sides_at(const Cluster<T>& cluster, T yaw) {
  const geometry::Bounds<T> bounds = bounds_at(cluster, geometry::sincos(yaw));
  return {bounds.max_x - bounds.min_x, bounds.max_y - bounds.min_y};
}

/// The least side whose half, as `solid_of` takes it, covers both `low` and `high`.
template <class T>
T side_covering(T low, T high) {
  return 2 * std::max(std::abs(low), std::abs(high));
}

template <class T>
Box<T> box_at_yaw(const Cluster<T>& cluster, T yaw) {
  const geometry::Rotation<T> rotation = geometry::sincos(yaw);
  const geometry::Bounds<T> around = bounds_at(cluster, rotation);
  const Vector3<T>& middle = cluster.middle;
  const Vector2<T> centre =
      Vector2<T>{middle.x, middle.y} +
      geometry::rotate<T>({(around.min_x + around.max_x) / 2, (around.min_y + around.max_y) / 2},
                          rotation);
  // Measuring again from the rounded centre, just as `contains` will, leaves no point outside.
  const geometry::Bounds<T> reach = cluster.kernels->turned_bounds(cluster, centre, rotation);
  return {centre.x,
          centre.y,
          middle.z,
          side_covering(reach.min_x, reach.max_x),
          side_covering(reach.min_y, reach.max_y),
          side_covering(cluster.low.z - middle.z, cluster.high.z - middle.z),
          yaw};
}

/// `heading` in [-period / 2, period / 2). Within rounding of the upper end it is the lower one.
template <class T>
T yaw_within(double heading, double period) {
  const auto yaw = static_cast<T>(wrapped(heading, period));
  const auto limit = static_cast<T>(period / 2);
  return yaw < limit * (1 - 2 * std::numeric_limits<T>::epsilon()) ? yaw + 0 : -limit;
}

/// The box with a side along `heading`, described with the longer side first.
template <class T>
Box<T> box_along(const Cluster<T>& cluster, double heading) {
  const Box<T> near_x = box_at_yaw(cluster, yaw_within<T>(heading, quarter_turn));
  const auto is_longer = [](T a, T b) {
    return a > b * (1 + rounding_steps * std::numeric_limits<T>::epsilon());
  };
  if (is_longer(near_x.dx, near_x.dy)) return near_x;
  if (is_longer(near_x.dy, near_x.dx)) {
    const Box<T> near_y = box_at_yaw(cluster, yaw_within<T>(near_x.yaw + quarter_turn, pi));
    if (near_y.dx > near_y.dy) return near_y;
  }
  Box<T> square = near_x;
  square.dx = square.dy = std::max(near_x.dx, near_x.dy);
  return square;
}

/// If the points lie on one line, its heading, which a search would only come near.
template <class T>
std::optional<double> heading_of_line(const Cluster<T>& cluster) {
  // Such a line is a diagonal of the bounds.
  const double width = double{cluster.high.x} - cluster.low.x;
  const double depth = double{cluster.high.y} - cluster.low.y;
  // Far from the origin rounding is so coarse that a small object would pass for a line.
  constexpr double max_relative_thickness = 1e-3;
  const double thickness =
      std::min(rounding_steps * rounding_of(cluster), max_relative_thickness * (width + depth));
  for (const double rise : {depth, -depth}) {
    const T heading = heading_along<T>(width, rise);
    const Vector2<T> sides = sides_at(cluster, heading);
    if (std::min(sides.x, sides.y) <= thickness) return heading;
  }
  return std::nullopt;
}

template <class T>
double best_heading(const Cluster<T>& cluster, const FitOptions& options, double hint) {
  if (options.method == FitMethod::min_area) return min_area_heading(cluster, options);

  std::optional<Window> window;
  if (options.window && *options.window < quarter_turn / 2 && std::isfinite(hint)) {
    hint = wrapped(hint, quarter_turn);
    window = {hint - *options.window, hint + *options.window};
  }
  if (const std::optional<double> line = heading_of_line(cluster)) {
    if (!window) return *line;
    if (cluster.low.x == cluster.high.x && cluster.low.y == cluster.high.y) return hint;
    return std::clamp(hint + wrapped(*line - hint, quarter_turn), window->low, window->high);
  }
  if (options.method == FitMethod::l_shape) {
    if (cluster.count <= few_points && !window) return min_area_heading(cluster, options);
    return l_shape_heading(cluster, window, options);
  }

  const Criterion criterion = options.method == FitMethod::closeness  ? Criterion::closeness
                              : options.method == FitMethod::variance ? Criterion::variance
                                                                      : Criterion::area;
  if (const auto found = search_heading(cluster, criterion, window, options)) return *found;
  return window ? hint : min_area_heading(cluster, options);
}

/// `heading` is NaN if none is given.
template <class T>
std::optional<Box<T>> fit(const Cluster<T>& cluster, const FitOptions& options, double heading) {
  if (cluster.count == 0) return std::nullopt;
  if (options.method == FitMethod::axis_aligned) return box_at_yaw(cluster, T{0});
  if (options.method != FitMethod::given_heading)
    return box_along(cluster, best_heading(cluster, options, heading));
  if (!std::isfinite(heading)) return std::nullopt;
  return box_at_yaw(cluster, static_cast<T>(heading));
}

template <class T>
std::optional<Box<T>> fit_one(View<const T> points, const FitOptions& options,
                              Workspace& workspace) {
  const Arguments check("fit_box");
  check.table("points", points, 2);
  check_options(check, options, false);
  detail::Scratch scratch(workspace);
  return fit(load_cluster(points, scratch), options, options.heading.value_or(NAN));
}

template <class T>
void fit_all(View<const T> points, View<const std::int32_t> cluster_ids,
             const BatchFitOptions& options, View<T> boxes, Workspace& workspace) {
  const Arguments check("fit_boxes");
  check.table("points", points, 2);
  check.boxes("boxes", boxes);
  check_options(check, options, options.headings.has_value());
  const auto headings = check.list("headings", options.headings, boxes.rows());
  const auto body = [&](const detail::Group& group, const Cluster<T>& cluster) {
    const double heading = headings ? (*headings)(group.id) : options.heading.value_or(NAN);
    set_box(boxes, group.id, fit(cluster, options, heading).value_or(invalid_box<T>));
  };
  for_each_cluster<T>(check, points, cluster_ids, boxes.rows(), workspace, body);
}

}  // namespace

template <class T>
Box<T> default_fit(const Cluster<T>& cluster) {
  return fit(cluster, {}, NAN).value_or(invalid_box<T>);
}

template Box<float> default_fit(const Cluster<float>&);
template Box<double> default_fit(const Cluster<double>&);

}  // namespace fitting

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define YAWBOX_OVERLOADS(T)                                                             \
  std::optional<Box<T>> fit_box(View<const T> points, const FitOptions& options,        \
                                Workspace& workspace) {                                 \
    return fitting::fit_one(points, options, workspace);                                \
  }                                                                                     \
                                                                                        \
  void fit_boxes(View<const T> points, View<const std::int32_t> cluster_ids,            \
                 const BatchFitOptions& options, View<T> boxes, Workspace& workspace) { \
    fitting::fit_all(points, cluster_ids, options, boxes, workspace);                   \
  }
// NOLINTEND(bugprone-macro-parentheses)
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
