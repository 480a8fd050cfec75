#include "yawbox/pose.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "boxes/similarity.hpp"
#include "core/arguments.hpp"

namespace yawbox {
namespace {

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
    check.fail("the matrix must be 3 x 4, 4 x 4 or a list of their rows, but is " +
               std::to_string(numbers.rows()) + " x " + std::to_string(cols));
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

}  // namespace

Pose::Pose(View<const double> matrix) : matrix_(checked_matrix(matrix)) {}
Pose::Pose(View<const float> matrix) : matrix_(checked_matrix(matrix)) {}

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

}  // namespace yawbox
