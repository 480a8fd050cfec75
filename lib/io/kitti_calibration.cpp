#include "yawbox/io/kitti_calibration.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "io/kitti.hpp"
#include "yawbox/angles.hpp"
#include "yawbox/corners.hpp"

namespace yawbox::io {
namespace {

Point transform(const Matrix3x4& m, const Point& p) {
  Point image{};
  for (std::size_t i = 0; i < 3; ++i) {
    image[i] = m[4 * i] * p[0] + m[4 * i + 1] * p[1] + m[4 * i + 2] * p[2] + m[4 * i + 3];
  }
  return image;
}

/// `linear`, a 3 x 3 matrix at the front of its array, times `m`.
Matrix3x4 multiply(const Matrix3x4& linear, const Matrix3x4& m) {
  Matrix3x4 product{};
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t j = 0; j < 4; ++j) {
      for (std::size_t k = 0; k < 3; ++k) product[4 * i + j] += linear[3 * i + k] * m[4 * k + j];
    }
  }
  return product;
}

/// The true inverse: the stored rotations are not exactly orthonormal.
std::optional<Matrix3x4> invert(const Matrix3x4& m) {
  const auto at = [&](std::size_t i, std::size_t j) { return m[4 * (i % 3) + j % 3]; };
  const auto cofactor = [&](std::size_t i, std::size_t j) {
    return at(i + 1, j + 1) * at(i + 2, j + 2) - at(i + 1, j + 2) * at(i + 2, j + 1);
  };
  const double determinant = m[0] * cofactor(0, 0) + m[1] * cofactor(0, 1) + m[2] * cofactor(0, 2);
  constexpr double singular_below = 1e-12;  // a rotation's is 1, so this is only rounding
  if (!std::isfinite(determinant) || std::abs(determinant) < singular_below) return std::nullopt;

  Matrix3x4 inverse{};
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t j = 0; j < 3; ++j) {
      inverse[4 * i + j] = cofactor(j, i) / determinant;
      inverse[4 * i + 3] -= inverse[4 * i + j] * m[4 * j + 3];
    }
  }
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!std::all_of(inverse.begin(), inverse.end(), is_finite)) return std::nullopt;
  return inverse;
}

/// A matrix of the file, under its names in the object and the tracking benchmark.
struct MatrixEntry {
  std::string key;
  std::string_view other_key;
  std::size_t columns;
  std::optional<Matrix3x4> numbers;
};

void read_entry(detail::Cursor& cursor, MatrixEntry& entry) {
  std::array<double, 16> given{};
  std::size_t count = 0;
  for (auto word = cursor.take_word(); !word.empty() && word[0] != '#';
       word = cursor.take_word(), ++count) {
    const auto value = parse_number(word);
    if (!value || !std::isfinite(*value)) {
      cursor.fail(detail::number_problem("an entry of " + entry.key, word));
    }
    if (count < given.size()) given[count] = *value;
  }
  const std::size_t size = 3 * entry.columns;
  if (count != size && count != given.size()) {
    cursor.fail(entry.key + " has " + std::to_string(count) + " numbers, but needs " +
                std::to_string(size) + ", or 16");
  }
  const std::size_t stride = count == size ? entry.columns : 4;
  if (count == given.size()) {
    const bool shifts = entry.columns == 3 && (given[3] != 0 || given[7] != 0 || given[11] != 0);
    if (shifts || given[12] != 0 || given[13] != 0 || given[14] != 0 || given[15] != 1) {
      cursor.fail(entry.key +
                  " has 16 numbers, but is not a matrix padded with 0 0 0 1, row by row");
    }
  }
  Matrix3x4 numbers{};
  for (std::size_t k = 0; k < size; ++k)
    numbers[k] = given[k / entry.columns * stride + k % entry.columns];
  if (entry.numbers && *entry.numbers != numbers)
    cursor.fail(entry.key + " is given twice, with other numbers");
  entry.numbers = numbers;
}

/// The name that starts a line. The colon after it is optional.
std::string_view take_key(detail::Cursor& cursor) {
  cursor.skip_blanks();
  const std::string_view key = cursor.take_until(
      [](char c) { return c == ':' || detail::is_blank(c) || detail::is_line_end(c); });
  cursor.skip_blanks();
  if (cursor.peek() == ':') cursor.advance();
  return key;
}

/// Turns rotation_y into yaw, and yaw into rotation_y.
double other_heading(double angle) { return -angle - pi / 2; }

/// A linear map of the level plane, row by row.
using Matrix2x2 = std::array<double, 4>;

/// Takes the camera's (forward, left) to the LiDAR's (x, y).
Matrix2x2 level_part(const KittiCalibration& calibration) {
  const Matrix3x4& m = calibration.camera_to_lidar();
  return {m[2], -m[0], m[6], -m[4]};
}

/// Exact for the identity, and within pi of the heading, so that nothing is wrapped.
double turned(double heading, const Matrix2x2& m) {
  const double c = std::cos(heading);
  const double s = std::sin(heading);
  const double x = m[0] * c + m[1] * s;
  const double y = m[2] * c + m[3] * s;
  return heading + std::atan2(c * y - s * x, c * x + s * y);
}

/// The corners as (u, v, s), taken in the camera's own upright frame.
std::array<Point, 8> image_corners(const KittiObject& object, const KittiCalibration& calibration) {
  const KittiCalibration axes = KittiCalibration::axes_only();
  const Box<double> box = to_lidar_box(object, axes);
  std::array<Point, 8> corners{};
  Workspace workspace;
  box_corners(row_of(box), View<double>(&corners, 1, 24, sizeof corners, sizeof(double)),
              workspace);
  for (Point& corner : corners) corner = calibration.to_image(axes.to_camera(corner));
  return corners;
}

}  // namespace

KittiCalibration::KittiCalibration(const Matrix3x4& lidar_to_camera,
                                   const std::optional<Matrix3x4>& camera_to_image)
    : lidar_to_camera_(lidar_to_camera), camera_to_image_(camera_to_image) {
  const auto inverse = invert(lidar_to_camera);
  if (!inverse) throw Error("KittiCalibration: lidar_to_camera has no inverse");
  camera_to_lidar_ = *inverse;
}

KittiCalibration KittiCalibration::axes_only() {
  return KittiCalibration({0, -1, 0, 0, 0, 0, -1, 0, 1, 0, 0, 0});
}

Point KittiCalibration::to_camera(const Point& lidar) const {
  return transform(lidar_to_camera_, lidar);
}

Point KittiCalibration::to_lidar(const Point& camera) const {
  return transform(camera_to_lidar_, camera);
}

const Matrix3x4& KittiCalibration::camera_to_image() const {
  if (!camera_to_image_) throw Error("KittiCalibration: projecting to the image needs P2");
  return *camera_to_image_;
}

Point KittiCalibration::to_image(const Point& camera) const {
  return transform(camera_to_image(), camera);
}

Matrix3x4 KittiCalibration::lidar_to_image() const {
  const Matrix3x4& p = camera_to_image();
  Matrix3x4 product = multiply({p[0], p[1], p[2], p[4], p[5], p[6], 0, 0, 1}, lidar_to_camera_);
  product[3] += p[3];
  product[7] += p[7];
  return product;
}

KittiCalibration parse_kitti_calibration(std::string_view text, const std::string& name) {
  MatrixEntry rectification{"R0_rect", "R_rect", 3, {}};
  MatrixEntry lidar{"Tr_velo_to_cam", "Tr_velo_cam", 4, {}};
  MatrixEntry projection{"P2", "P2", 4, {}};
  // Sets with several cameras, as Waymo's is once converted, keep their labels in the first.
  MatrixEntry first_lidar{"Tr_velo_to_cam_0", "Tr_velo_to_cam0", 4, {}};

  for (detail::Cursor cursor(text, name); cursor.skip_blank_lines(); cursor.skip_line()) {
    const std::string_view key = take_key(cursor);
    for (MatrixEntry* entry : {&rectification, &lidar, &projection, &first_lidar}) {
      if (equal_ignoring_case(key, entry->key) || equal_ignoring_case(key, entry->other_key)) {
        read_entry(cursor, *entry);
      }
    }
  }

  if (!lidar.numbers) lidar.numbers = first_lidar.numbers;
  if (!rectification.numbers || !lidar.numbers) {
    throw Error::bad_file(name, "has no " + (lidar.numbers ? rectification : lidar).key +
                                    " line; a KITTI calibration needs R0_rect and Tr_velo_to_cam");
  }
  const Matrix3x4 lidar_to_camera = multiply(*rectification.numbers, *lidar.numbers);
  if (!invert(lidar_to_camera))
    throw Error::bad_file(name, "R0_rect x Tr_velo_to_cam has no inverse");
  return KittiCalibration(lidar_to_camera, projection.numbers);
}

void detail::require_upright(const KittiCalibration& calibration, const std::string& path) {
  const Matrix3x4& m = calibration.camera_to_lidar();
  constexpr double least_cosine = 0.5;  // a roadside camera may look down by 45 degrees
  if (-m[9] > least_cosine * std::hypot(m[1], m[5], m[9])) return;
  throw Error::bad_file(
      path,
      "the camera's y axis does not point down, so the labels do not look like camera coordinates" +
          lidar_axes_advice());
}

KittiCalibration read_kitti_calibration(const std::string& path) {
  return parse_kitti_calibration(read_file(path), path);
}

Box<double> to_lidar_box(const KittiObject& object, const KittiCalibration& calibration) {
  const auto [x, y, bottom] = calibration.to_lidar(object.location);
  const double z = bottom + object.height / 2;
  const double yaw = turned(other_heading(object.rotation_y), level_part(calibration));
  return {x, y, z, object.length, object.width, object.height, yaw};
}

KittiObject to_kitti_object(const Box<double>& box, const KittiCalibration& calibration) {
  const auto [x, y, z, dx, dy, dz, yaw] = box;
  KittiObject object;
  object.height = dz;
  object.width = dy;
  object.length = dx;
  object.location = calibration.to_camera({x, y, z - dz / 2});
  const auto [a, b, c, d] = level_part(calibration);
  object.rotation_y = other_heading(turned(yaw, {d, -b, -c, a}));  // the inverse, but for its scale
  object.alpha = object.rotation_y - std::atan2(object.location[0], object.location[2]);
  return object;
}

ImageBox project_to_image(const KittiObject& object, const KittiCalibration& calibration,
                          int image_width, int image_height) {
  if (image_width < 1 || image_height < 1) {
    throw Error("project_to_image: the image must be at least 1 x 1, but is " +
                std::to_string(image_width) + " x " + std::to_string(image_height));
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  ImageBox bounds{infinity, infinity, -infinity, -infinity};
  const auto include = [&bounds](double u, double v) {
    bounds = {std::min(bounds.left, u), std::min(bounds.top, v), std::max(bounds.right, u),
              std::max(bounds.bottom, v)};
  };

  // A corner behind the camera would land on the wrong side of the image. The box is convex, so its
  // part in front is spanned by the corners there and the cuts on the way to those behind.
  constexpr double nearest = 1e-3;  // metres; the cuts lie just in front, where division is safe
  const std::array<Point, 8> corners = image_corners(object, calibration);
  for (const Point& front : corners) {
    if (!(front[2] >= nearest)) continue;
    include(front[0] / front[2], front[1] / front[2]);
    for (const Point& back : corners) {
      if (!(back[2] < nearest)) continue;
      const double t = (front[2] - nearest) / (front[2] - back[2]);
      include((front[0] + t * (back[0] - front[0])) / nearest,
              (front[1] + t * (back[1] - front[1])) / nearest);
    }
  }
  if (bounds.left > bounds.right) return {};

  const auto clip = [](double pixel, int size) { return std::clamp(pixel, 0.0, size - 1.0); };
  return {clip(bounds.left, image_width), clip(bounds.top, image_height),
          clip(bounds.right, image_width), clip(bounds.bottom, image_height)};
}

}  // namespace yawbox::io
