#include "yawbox/pose.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "boxes/in_double.hpp"
#include "boxes/similarity.hpp"
#include "core/arguments.hpp"
#include "core/fill.hpp"
#include "core/parallel.hpp"
#include "kernels/dispatch.hpp"
#include "yawbox/error.hpp"
#include "yawbox/geometry/moving.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using detail::Similarity;
using std::int64_t;

using Matrix = std::array<double, 12>;
using Vector = Vector3<double>;

/// How far R Rᵀ may be from the identity: a rotation typed with two decimals passes.
constexpr double rigid_tolerance = 0.02;

Vector row_of(const Matrix& m, std::size_t row) {
  return {m[4 * row], m[4 * row + 1], m[4 * row + 2]};
}

double dot(const Vector& a, const Vector& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

Vector cross(const Vector& a, const Vector& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

Matrix from_columns(const Vector& x, const Vector& y, const Vector& z, const Vector& t) {
  return {x.x, y.x, z.x, t.x, x.y, y.y, z.y, t.y, x.z, y.z, z.z, t.z};
}

bool is_rotation(const Matrix& m) {
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j <= i; ++j) {
      const double expected = i == j ? 1 : 0;
      if (!(std::abs(dot(row_of(m, i), row_of(m, j)) - expected) <= rigid_tolerance)) return false;
    }
  }
  return dot(row_of(m, 0), cross(row_of(m, 1), row_of(m, 2))) > 0;
}

template <class T>
Matrix checked_matrix(View<const T> numbers) {
  const detail::Arguments check("Pose");
  const std::int64_t cols = numbers.cols();
  if ((numbers.size() != 12 && numbers.size() != 16) ||
      (cols != 4 && cols != 1 && numbers.rows() != 1)) {
    check.fail("the matrix must be 3 x 4, 4 x 4 or a list of their rows, but is ", numbers.rows(),
               " x ", cols);
  }
  std::array<double, 16> all{};
  all[15] = 1;
  for (std::int64_t i = 0; i < numbers.size(); ++i) all[i] = numbers(i / cols, i % cols);

  Matrix matrix;
  if (!std::all_of(all.begin(), all.end(), [](double value) { return std::isfinite(value); })) {
    matrix.fill(NAN);
    return matrix;
  }
  std::copy_n(all.begin(), matrix.size(), matrix.begin());
  const double last_row_error =
      std::abs(all[12]) + std::abs(all[13]) + std::abs(all[14]) + std::abs(all[15] - 1);
  if (last_row_error > rigid_tolerance) {
    check.fail("the last row must be 0 0 0 1; the numbers go row by row");
  }
  if (!is_rotation(matrix)) {
    check.fail("the first three columns must be a rotation; the numbers go row by row");
  }
  return matrix;
}

/// Enough rows to be worth a thread.
constexpr int64_t grain = 8192;

/// `to` may be `from`.
template <class T>
void move_some_points(const Similarity& map, View<const T> from, View<T> to,
                      const Workspace& workspace) {
  const int64_t done = kernels::kernels_for<T>(workspace).move_points(map.matrix.data(), from, to);
  if (const int64_t further = from.cols() - 4; further > 0) {
    detail::copy(from.middle_rows(0, done).middle_cols(4, further),
                 to.middle_rows(0, done).middle_cols(4, further));
  }
  detail::copy(from.middle_rows(done, to.rows() - done), to.middle_rows(done, to.rows() - done));
  // A local copy stays in registers, where the stores might have changed the caller's.
  const Similarity own = map;
  for (int64_t row = done; row < to.rows(); ++row) {
    const Vector point = own.of_point({to(row, 0), to(row, 1), to(row, 2)});
    to.set(row, 0, static_cast<T>(point.x));
    to.set(row, 1, static_cast<T>(point.y));
    to.set(row, 2, static_cast<T>(point.z));
  }
}

template <class T>
void move_some_boxes(const Similarity& map, bool with_velocity, View<T> boxes,
                     const Workspace& workspace) {
  detail::for_boxes_in_double<T>(boxes, [&](int64_t first, View<double> some) {
    jobs::MoveBoxes<double> job{some.rows(), some, {}, map.scale};
    std::copy(map.matrix.begin(), map.matrix.end(), job.matrix);
    kernels::run_in_double(job, workspace);
    detail::copy<double>(some, boxes.middle_rows(first, some.rows()).middle_cols(0, 7));
  });
  if (with_velocity) detail::map_vectors(map, boxes.middle_cols(7, 2));
}

/// Copies `in` to `out` a few rows at a time, and lets `change` work on them there.
template <class T, class Change>
void copy_and_change(const Arguments& check, View<const T> in, View<T> out, Workspace& workspace,
                     const Change& change) {
  check.shape("out", out, in.rows(), in.cols());
  detail::parallel_for(workspace, in.rows(), grain, [&](int64_t begin, int64_t end, int) {
    detail::copy(in.middle_rows(begin, end - begin), out.middle_rows(begin, end - begin));
    change(out.middle_rows(begin, end - begin));
  });
}

template <class T>
void move_points(View<const T> points, const Pose& pose, View<T> out, Workspace& workspace) {
  const Arguments check("transform_points");
  check.points("points", points);
  check.shape("out", out, points.rows(), points.cols());
  if (points.rows() > 0) detail::check_precision<T>(check, pose);
  detail::parallel_for(workspace, points.rows(), grain, [&](int64_t begin, int64_t end, int) {
    move_some_points({pose.matrix()}, points.middle_rows(begin, end - begin),
                     out.middle_rows(begin, end - begin), workspace);
  });
}

template <class T>
void move_boxes(View<const T> boxes, const Pose& pose, std::optional<FurtherColumns> further,
                View<T> out, Workspace& workspace) {
  const Arguments check("transform_boxes");
  check.boxes("boxes", boxes);
  if (boxes.rows() > 0) detail::check_precision<T>(check, pose);
  const bool with_velocity = detail::has_velocity(check, boxes.cols(), further);
  copy_and_change(check, boxes, out, workspace, [&](View<T> rows) {
    move_some_boxes({pose.matrix()}, with_velocity, rows, workspace);
  });
}

template <class T>
void enlarge(View<const T> boxes, Margin margin, View<T> out, Workspace& workspace) {
  const Arguments check("enlarge_boxes");
  check.boxes("boxes", boxes);
  check.finite("margin", margin.sideways);
  check.finite("margin", margin.vertical);
  const auto grown = [](T side, double by) { return static_cast<T>(std::max(side + 2 * by, 0.0)); };
  copy_and_change(check, boxes, out, workspace, [=](View<T> rows) {
    for (int64_t row = 0; row < rows.rows(); ++row) {
      const Box<T> box = box_at(rows, row);
      if (!geometry::is_valid(box)) continue;
      rows.set(row, 3, grown(box.dx, margin.sideways));
      rows.set(row, 4, grown(box.dy, margin.sideways));
      rows.set(row, 5, grown(box.dz, margin.vertical));
    }
  });
}

}  // namespace

Pose::Pose(View<const double> matrix) : matrix_(checked_matrix(matrix)) {}
Pose::Pose(View<const float> matrix) : matrix_(checked_matrix(matrix)) {}

Pose::Pose(double x, double y, double z, double roll, double pitch, double yaw) {
  constexpr double turn = 6.3;  // as it may be typed
  for (const double angle : {roll, pitch, yaw})
    Arguments("Pose").require(!(std::abs(angle) > turn), "an angle", "in radians", angle);
  const geometry::Rotation<double> r = geometry::sincos(roll);
  const geometry::Rotation<double> p = geometry::sincos(pitch);
  matrix_ = from_columns({p.cos, 0, -p.sin}, {p.sin * r.sin, r.cos, p.cos * r.sin},
                         {p.sin * r.cos, -r.sin, p.cos * r.cos}, {});
  *this = level(x, y, z, yaw) * *this;
}

Pose Pose::level(double x, double y, double z, double yaw) {
  const geometry::Rotation<double> turn = geometry::sincos(yaw);
  return from_columns({turn.cos, turn.sin, 0}, {-turn.sin, turn.cos, 0}, {0, 0, 1}, {x, y, z});
}

Pose Pose::inverse() const {
  // Transposing is not enough: a file's six decimals would be metres off at map coordinates.
  const Vector rows[] = {row_of(matrix_, 0), row_of(matrix_, 1), row_of(matrix_, 2)};
  Pose result;
  result.matrix_ =
      from_columns(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1]), {});
  const double determinant = dot(rows[0], cross(rows[1], rows[2]));
  for (double& value : result.matrix_) value /= determinant;
  const Vector shift = result.rotate(translation());
  result.matrix_[3] = -shift.x;
  result.matrix_[7] = -shift.y;
  result.matrix_[11] = -shift.z;
  return result;
}

Pose Pose::operator*(const Pose& first) const {
  const auto turned_column = [&](int col) {
    return rotate({first.matrix_[col], first.matrix_[4 + col], first.matrix_[8 + col]});
  };
  Pose result;
  result.matrix_ = from_columns(turned_column(0), turned_column(1), turned_column(2),
                                *this * first.translation());
  return result;
}

Vector Pose::operator*(const Vector& point) const {
  return detail::Similarity{matrix_}.of_point(point);
}

Vector Pose::rotate(const Vector& vector) const {
  return detail::Similarity{matrix_}.of_vector(vector);
}

namespace detail {

template <class T>
void check_precision(const Arguments& check, const Pose& pose) {
  // Up to here float32 rounds by 4 mm at most. A square of MGRS lies within it, and UTM beyond.
  constexpr double most_float_shift = 1 << 17;
  const auto [x, y, z] = pose.translation();
  const double shift = std::max({std::abs(x), std::abs(y), std::abs(z)});
  if (geometry::is_double<T> || !std::isfinite(shift) || shift <= most_float_shift) return;
  check.fail(
      "the pose shifts by over 131 km, where float32 rounds by centimetres or more; take "
      "the origin of the map near the data, or use float64, which a scene cannot hold");
}

bool has_velocity(const Arguments& check, int64_t cols, std::optional<FurtherColumns> further) {
  if (cols < 9) return false;
  if (further) return further == FurtherColumns::velocity;
  check.fail("the boxes have ", cols, " columns: pass ", Error::mention("further", "velocity"),
             " if the two after the yaw are vx and vy, or else ",
             Error::mention("further", "other"));
}

template <class T>
void map_points(const Similarity& map, View<T> points) {
  move_some_points<T>(map, points, points, Workspace());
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
void map_boxes(const Similarity& map, bool with_velocity, View<T> boxes) {
  move_some_boxes(map, with_velocity, boxes, Workspace());
}

template void map_points(const Similarity&, View<float>);
template void check_precision<float>(const Arguments&, const Pose&);
template void map_boxes(const Similarity&, bool, View<float>);
template void map_vectors(const Similarity&, View<float>);
template void map_vectors(const Similarity&, View<double>);

}  // namespace detail

#define YAWBOX_OVERLOADS(T)                                                                        \
  void transform_points(View<const T> points, const Pose& pose, View<T> out,                       \
                        Workspace& workspace) {                                                    \
    move_points(points, pose, out, workspace);                                                     \
  }                                                                                                \
                                                                                                   \
  Box<T> transform_box(const Box<T>& box, const Pose& pose) {                                      \
    detail::check_precision<T>(Arguments("transform_box"), pose);                                  \
    return box_cast<T>(geometry::moved_box(box_cast<double>(box), pose.matrix().data(), 1));       \
  }                                                                                                \
                                                                                                   \
  void transform_boxes(View<const T> boxes, const Pose& pose,                                      \
                       std::optional<FurtherColumns> further, View<T> out, Workspace& workspace) { \
    move_boxes(boxes, pose, further, out, workspace);                                              \
  }                                                                                                \
                                                                                                   \
  void enlarge_boxes(View<const T> boxes, Margin margin, View<T> out, Workspace& workspace) {      \
    enlarge(boxes, margin, out, workspace);                                                        \
  }
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
