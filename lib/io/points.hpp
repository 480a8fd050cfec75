#pragma once

// What the formats of point files share.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/text.hpp"
#include "yawbox/io/point_table.hpp"

namespace yawbox::io::detail {
inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// Throws if the floats of a `.bin` file plainly are not points of that width. The message names
/// the `option` that states it.
void check_scan_layout(std::string_view bytes, int width, const std::string& path,
                       const char* option);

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

/// Calls `visit` with a zero of the C++ type of that kind ('f', 'i' or 'u') and size.
template <class Visit>
auto with_binary_type(char kind, std::size_t size, const Visit& visit) {
  if (kind == 'f') return size == 4 ? visit(float{}) : visit(double{});
  const bool is_signed = kind == 'i';
  if (size == 1) return is_signed ? visit(std::int8_t{}) : visit(std::uint8_t{});
  if (size == 2) return is_signed ? visit(std::int16_t{}) : visit(std::uint16_t{});
  if (size == 4) return is_signed ? visit(std::int32_t{}) : visit(std::uint32_t{});
  return is_signed ? visit(std::int64_t{}) : visit(std::uint64_t{});
}

/// The columns of a plain array of `count` rows: x, y, z, intensity, field_5 and so on.
std::vector<BinaryField> array_fields(BinaryField value, std::size_t width, std::size_t count,
                                      bool is_by_column = false);

/// A file's points before they are decoded. The fields are of types that C++ has, or float16.
struct PointRecords {
  /// It holds all `count` points.
  const char* data() const { return rewritten.empty() ? in_file : rewritten.data(); }

  const char* in_file;
  std::size_t count;
  std::vector<BinaryField> fields;
  /// Stands in for a file's text, or for bytes in which the points have no fixed places.
  std::string rewritten{};
  bool is_array = false;
  std::array<double, 3> sensor{};
};

PointRecords npy_records(std::string_view bytes, const std::string& name);
PointRecords ply_records(std::string_view bytes, const std::string& name);
PointRecords pcd_records(std::string_view bytes, const std::string& name);

/// Throws unless x, y and z are among the fields.
PointTable decode_points(const PointRecords& records, const std::string& name);
/// Whether the positions are float32, and the records name neither a sensor's place nor frames.
bool is_plain_scan(const PointRecords& records, const std::string& name);
/// `scan_of` that table, without making it. The scan may take over the `file` that holds the
/// records. `may_lie_far` leaves out `check_fits_float32`.
Scan decode_scan(const PointRecords& records, std::vector<float>& file, const std::string& name,
                 bool may_lie_far = false);

}  // namespace yawbox::io::detail
