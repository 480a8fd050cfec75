#pragma once

// The readers of each kind of point file.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files/reading.hpp"
#include "yawbox/io/point_table.hpp"

namespace yawbox::io::detail {

PointTable read_point_file(const std::string& path, Reading& reading);

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// Throws if the floats of a `.bin` file plainly are not points of that width.
void check_scan_layout(std::string_view bytes, int width, const std::string& path);

/// One number of each point, in a binary file.
struct BinaryField {
  std::string name;
  char type;  ///< 'f', 'i' or 'u'
  std::size_t size;
  bool is_big_endian = false;
  /// In bytes: from the data's start to the first point's, and from one point's to the next.
  std::size_t offset = 0;
  std::size_t stride = 0;
};

/// The places of x, y and z among the fields. Throws if one is missing.
std::array<std::size_t, 3> find_axes(const std::vector<BinaryField>& fields,
                                     const std::string& name);

/// The data must hold all `count` points, and the fields be of types that C++ has.
PointTable decode_points(const char* data, std::size_t count,
                         const std::vector<BinaryField>& fields, const std::string& name);

}  // namespace yawbox::io::detail
