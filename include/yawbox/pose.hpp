#pragma once

// Moving points and boxes to another frame, and enlarging boxes. The arithmetic is in double, and
// each result is rounded once. `out` has the input's shape, and may be the input itself.
//
// float32 is refused under a pose that shifts by over 131 km along an axis, as to UTM coordinates.

#include <array>
#include <optional>
#include <type_traits>

#include "yawbox/box.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// A rigid motion, which takes p to R p + t.
class YAWBOX_API Pose {
 public:
  /// No motion.
  Pose() = default;

  /// [R t] as 3 x 4 or 4 x 4, or as a list of those rows. Throws if R scales, shears or mirrors by
  /// more than numbers typed with two decimals would. A number that is not finite is no error: what
  /// is moved by it becomes NaN.
  explicit Pose(View<const double> matrix);
  explicit Pose(View<const float> matrix);

  /// The same from an Eigen matrix, a `std::array` or a `std::vector`.
  template <class Matrix, class T = detail::ScalarIn<Matrix>,
            class = decltype(std::declval<const Matrix&>().size())>
  Pose(const Matrix& matrix) : Pose(View<const T>(matrix)) {}

  /// From an `Eigen::Isometry3d`, or another transform of Eigen's.
  template <class Transform, class = typename Transform::LinearPart>
  Pose(const Transform& transform) : Pose(transform.matrix()) {}

  /// Turns by `roll`, `pitch` and `yaw` about the fixed x, y and z axes, in that order, as ROS
  /// does, and then shifts. Throws for an angle of more than a turn, which is likely to be in
  /// degrees.
  Pose(double x, double y, double z, double roll, double pitch, double yaw);

  /// Turns about the vertical by `yaw`, and then shifts.
  static Pose level(double x, double y, double z, double yaw);

  Pose inverse() const;
  /// `first`, and then this.
  Pose operator*(const Pose& first) const;

  Vector3<double> operator*(const Vector3<double>& point) const;
  /// R v, for a direction or a velocity.
  Vector3<double> rotate(const Vector3<double>& vector) const;
  Vector3<double> translation() const { return {matrix_[3], matrix_[7], matrix_[11]}; }

  /// [R t], row by row.
  const std::array<double, 12>& matrix() const { return matrix_; }

 private:
  std::array<double, 12> matrix_{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
};

/// Further columns are copied.
YAWBOX_API void transform_points(View<const float> points, const Pose& pose, View<float> out,
                                 Workspace& workspace);
YAWBOX_API void transform_points(View<const double> points, const Pose& pose, View<double> out,
                                 Workspace& workspace);

/// A box stays upright under a tilted pose, and heads where its x axis was turned to. The new yaw
/// is in [-pi, pi]. An invalid box stays invalid.
YAWBOX_API Box<float> transform_box(const Box<float>& box, const Pose& pose);
YAWBOX_API Box<double> transform_box(const Box<double>& box, const Pose& pose);

/// What boxes of nine or more columns hold after the yaw. Such boxes are refused without it.
enum class FurtherColumns {
  velocity,  ///< vx and vy, as the heads write them, which turn with the box; the rest is copied
  other,     ///< such as a score and a label: all are copied
};

YAWBOX_API void transform_boxes(View<const float> boxes, const Pose& pose,
                                std::optional<FurtherColumns> further, View<float> out,
                                Workspace& workspace);
YAWBOX_API void transform_boxes(View<const double> boxes, const Pose& pose,
                                std::optional<FurtherColumns> further, View<double> out,
                                Workspace& workspace);

/// How far each face moves outwards, in metres.
struct Margin {
  Margin(double all) : sideways(all), vertical(all) {}
  Margin(double sideways_margin, double vertical_margin)
      : sideways(sideways_margin), vertical(vertical_margin) {}

  double sideways;
  double vertical;
};

/// Each side grows by twice the margin. A negative one shrinks it, but not below 0. Invalid boxes
/// and further columns are copied.
YAWBOX_API void enlarge_boxes(View<const float> boxes, Margin margin, View<float> out,
                              Workspace& workspace);
YAWBOX_API void enlarge_boxes(View<const double> boxes, Margin margin, View<double> out,
                              Workspace& workspace);

}  // namespace yawbox
