#pragma once

// Views of a sensor_msgs PointCloud2, from ROS 1 or ROS 2. The functions are templates over the
// message, so this header needs nothing from ROS.
//
// Each reads the message where it lies if two strides describe it, and otherwise (padded rows,
// another number type, fields unevenly spaced) gathers into `buffer`, which allocates only to grow.
// The view lasts as long as both do, unchanged. `T` is float or double, or
// `int32_t` for ids.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "yawbox/error.hpp"
#include "yawbox/view.hpp"

namespace yawbox::adapters {
namespace impl {

/// PointField's constants. The last three are ROS 2's.
enum FieldType {
  int8 = 1,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  float32,
  float64,
  int64,
  uint64,
  boolean
};

/// Calls `visit` with a value of the field's type; returns false for an unknown type.
template <class Visit>
bool with_type(int type, const Visit& visit) {
  const auto try_as = [&](FieldType candidate, auto sample) {
    return type == candidate && (visit(sample), true);
  };
  return try_as(int8, std::int8_t()) || try_as(uint8, std::uint8_t()) ||
         try_as(int16, std::int16_t()) || try_as(uint16, std::uint16_t()) ||
         try_as(int32, std::int32_t()) || try_as(uint32, std::uint32_t()) ||
         try_as(float32, float()) || try_as(float64, double()) || try_as(int64, std::int64_t()) ||
         try_as(uint64, std::uint64_t()) || try_as(boolean, std::uint8_t());
}

[[noreturn]] inline void fail(const std::string& problem) {
  throw_error("PointCloud2: " + problem);
}

struct Field {
  std::int64_t offset;
  int type;
};

template <class Cloud>
Field find_field(const Cloud& cloud, std::string_view name) {
  for (const auto& field : cloud.fields) {
    if (std::string_view(field.name.data(), field.name.size()) != name) continue;
    const Field found{field.offset, field.datatype};
    std::int64_t size = 0;
    if (!with_type(found.type, [&](auto sample) { size = sizeof sample; })) {
      fail("field " + std::string(name) + " has the unknown datatype " +
           std::to_string(found.type));
    }
    if (found.offset + size > cloud.point_step) {
      fail("field " + std::string(name) + " ends at byte " + std::to_string(found.offset + size) +
           ", past the point_step of " + std::to_string(cloud.point_step));
    }
    return found;
  }
  fail("has no field " + std::string(name));
}

/// Returns the bytes from one row to the next.
template <class Cloud>
std::int64_t checked_row_step(const Cloud& cloud) {
  if (cloud.is_bigendian) fail("big-endian data is not supported");
  const std::uint64_t row_size = std::uint64_t{cloud.width} * cloud.point_step;
  // With one row the step has no use, and some drivers leave it 0.
  const std::uint64_t step = cloud.height == 1 ? row_size : cloud.row_step;
  if (step < row_size)
    fail("row_step is " + std::to_string(step) + ", but a row takes " + std::to_string(row_size) +
         " bytes");
  const std::uint64_t needed = (cloud.height - std::uint64_t{1}) * step + row_size;
  if (cloud.data.size() < needed)
    fail("data has " + std::to_string(cloud.data.size()) + " bytes, but its points take " +
         std::to_string(needed));
  return static_cast<std::int64_t>(step);
}

/// An id that is NaN or does not fit becomes -1, which marks a point of no cluster.
template <class T>
T converted(double value) {
  if (std::is_integral_v<T> && !(value >= INT32_MIN && value <= INT32_MAX)) return -1;
  return static_cast<T>(value);
}

template <class T, std::size_t count, class Cloud>
View<const T> columns_of(const Cloud& cloud, const std::array<std::string_view, count>& names,
                         std::vector<T>& buffer) {
  static_assert(std::is_floating_point_v<T> || std::is_same_v<T, std::int32_t>);
  constexpr FieldType own_type = std::is_integral_v<T> ? int32 : sizeof(T) == 4 ? float32 : float64;
  constexpr auto cols = static_cast<std::int64_t>(count);
  if (cloud.width == 0 || cloud.height == 0) return {buffer.data(), 0, cols};
  std::array<Field, count> fields{};
  for (std::size_t k = 0; k < count; ++k) fields[k] = find_field(cloud, names[k]);
  const std::int64_t row_step = checked_row_step(cloud);
  const std::int64_t width = cloud.width;
  const std::int64_t rows = width * cloud.height;

  const std::int64_t spacing =
      count == 1 ? std::int64_t{sizeof(T)} : fields[1 % count].offset - fields[0].offset;
  bool is_strided = row_step == width * cloud.point_step;
  for (std::int64_t k = 0; k < cols; ++k) {
    is_strided = is_strided && fields[k].type == own_type &&
                 fields[k].offset == fields[0].offset + k * spacing;
  }
  if (is_strided)
    return {cloud.data.data() + fields[0].offset, rows, cols, cloud.point_step, spacing};

  buffer.resize(rows * cols);
  for (std::int64_t k = 0; k < cols; ++k) {
    with_type(fields[k].type, [&](auto sample) {
      const View<const decltype(sample)> image(cloud.data.data() + fields[k].offset, cloud.height,
                                               width, row_step, cloud.point_step);
      for (std::int64_t row = 0; row < image.rows(); ++row) {
        for (std::int64_t col = 0; col < width; ++col)
          buffer[(row * width + col) * cols + k] =
              converted<T>(static_cast<double>(image(row, col)));
      }
    });
  }
  return {buffer.data(), rows, cols};
}

}  // namespace impl

/// The fields x, y and z, a row for each point. Throws for big-endian data, a missing field, and a
/// field or row that overruns its space.
template <class Cloud, class T>
View<const T> points_of(const Cloud& cloud, std::vector<T>& buffer) {
  return impl::columns_of<T, 3>(cloud, {"x", "y", "z"}, buffer);
}

/// One field of any type, such as "intensity", as a column.
template <class Cloud, class T>
View<const T> field_of(const Cloud& cloud, std::string_view name, std::vector<T>& buffer) {
  return impl::columns_of<T, 1>(cloud, {name}, buffer);
}

// The view would outlive the message.
template <class Cloud, class T>
void points_of(const Cloud&& cloud, std::vector<T>& buffer) = delete;
template <class Cloud, class T>
void field_of(const Cloud&& cloud, std::string_view name, std::vector<T>& buffer) = delete;

}  // namespace yawbox::adapters
