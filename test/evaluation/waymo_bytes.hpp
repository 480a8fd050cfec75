#pragma once

// Writes Waymo's files, for the tests and the benchmarks.

#include <cstdint>
#include <string>

#include "yawbox/waymo.hpp"

namespace yawbox::test {

inline std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

inline std::string integer_field(int number, std::int64_t value) {
  return varint(std::uint64_t{8} * number) + varint(value);
}

inline std::string bytes_field(int number, const std::string& bytes) {
  return varint(8 * number + 2) + varint(bytes.size()) + bytes;
}

/// A float or a double.
template <class T>
std::string real_field(int number, T value) {
  return varint(8 * number + (sizeof value == 8 ? 1 : 5)) +
         std::string(reinterpret_cast<const char*>(&value), sizeof value);
}

/// A file of one object. One with points is a label, for the LiDAR and the cameras alike.
inline std::string waymo_bytes(const WaymoObject& object, const WaymoFrame& frame) {
  const auto [x, y, z, dx, dy, dz, yaw] = object.box;
  std::string box;
  int number = 0;
  for (const double value : {x, y, z, dy, dx, dz, yaw}) box += real_field(++number, value);
  std::string label = bytes_field(1, box) + integer_field(3, object.type);
  if (object.points > 0) {
    label += integer_field(7, object.points) +
             bytes_field(11, waymo_cameras[object.most_visible_camera]) + bytes_field(12, box) +
             integer_field(13, object.points);
  }
  std::string fields =
      bytes_field(1, label) + bytes_field(4, frame.context) + integer_field(5, frame.timestamp);
  if (object.score != 1) fields += real_field(2, object.score);
  if (object.in_no_label_zone) fields += integer_field(3, 1);
  return bytes_field(1, fields);
}

}  // namespace yawbox::test
