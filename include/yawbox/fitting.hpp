#pragma once

#include <cstdint>
#include <optional>

#include "yawbox/box.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

// Points are rows of (x, y, z); further columns are ignored, and a point that is not finite is
// skipped. A fitted box holds all its points under `points_in_boxes`, and does not depend on their
// order beyond rounding. It has dx >= dy and a yaw in [-pi/2, pi/2), or [-pi/4, pi/4) for a square,
// unless the method is `axis_aligned` or `given_heading`.

enum class FitMethod {
  /// Finds the flat faces and lines the box up with them. Mirrors and stray points do not turn it.
  /// Without a `window`, five points or fewer get `min_area`.
  l_shape,
  /// The searches of Zhang, Xu, Dong and Dolan (2017), which measure from the outermost points.
  /// They seek the greatest sum of 1 / (a point's distance to its nearest side), the least variance
  /// of those distances, and the least area.
  closeness,
  variance,
  area,
  /// The exact smallest rectangle. Of areas equal up to rounding, the greatest closeness wins.
  min_area,
  axis_aligned,
  given_heading,
};

/// Angles are in radians and lengths in metres.
struct FitOptions {
  FitMethod method = FitMethod::l_shape;
  /// The yaw of `given_heading`, or the middle of `window`. If it is not finite there is no window,
  /// and under `given_heading` no box.
  std::optional<double> heading;
  /// Keeps a side of an `l_shape` or searched box within this angle of `heading`.
  std::optional<double> window;

  /// Between the headings that a search tries: from 0.1 to 45 degrees.
  double step = pi / 180;
  /// Whether a search goes on around its best heading, down to a 64th of `step`.
  bool refine = true;
  /// Closeness counts a point that is nearer than this to a side as this far from it.
  double min_distance = 0.01;

  /// How far from a face `l_shape` looks for the face's points: some five times the range noise.
  double face_tolerance = 0.1;
};

/// The box around one cluster, or nothing if it has no finite point. Rows of (x, y) are at z = 0.
YAWBOX_API std::optional<Box<float>> fit_box(View<const float> points, const FitOptions& options,
                                             Workspace& workspace);
YAWBOX_API std::optional<Box<double>> fit_box(View<const double> points, const FitOptions& options,
                                              Workspace& workspace);

struct BatchFitOptions : FitOptions {
  /// One per cluster, in place of `heading`.
  OptionalView<const double> headings;
};

/// Row k of `boxes` (K x 7) gets the box around the points whose id is k, or NaN if there are none.
/// Ids come in any order and must be below K; a negative one marks a point of no cluster.
YAWBOX_API void fit_boxes(View<const float> points, View<const std::int32_t> cluster_ids,
                          const BatchFitOptions& options, View<float> boxes, Workspace& workspace);
YAWBOX_API void fit_boxes(View<const double> points, View<const std::int32_t> cluster_ids,
                          const BatchFitOptions& options, View<double> boxes, Workspace& workspace);

/// Writes the rows of the footprint's convex hull to the front of `vertices`, which needs a slot
/// per point, and returns their number. They run counter-clockwise from the least (x, y), and none
/// is repeated or collinear; of equal points the first stands. Two columns are enough. Exact for
/// all float32 input, and for doubles that are 0 or from 1e-140 to 1e150 in size.
YAWBOX_API std::int64_t convex_hull(View<const float> points, View<std::int32_t> vertices,
                                    Workspace& workspace);
YAWBOX_API std::int64_t convex_hull(View<const double> points, View<std::int32_t> vertices,
                                    Workspace& workspace);

/// The box of yaw 0 around `box`; NaN if that is invalid.
YAWBOX_API Box<float> axis_aligned_bounds(const Box<float>& box);
YAWBOX_API Box<double> axis_aligned_bounds(const Box<double>& box);

/// The footprint of `axis_aligned_bounds` over the box's own: 1 if they are the same, and infinite
/// for a slanted line.
YAWBOX_API float axis_aligned_area_ratio(const Box<float>& box);
YAWBOX_API double axis_aligned_area_ratio(const Box<double>& box);

}  // namespace yawbox
