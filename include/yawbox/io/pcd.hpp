#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/io/point_table.hpp"

namespace yawbox::io {

struct PcdField {
  std::string name;
  char type;            ///< 'F', 'I' or 'U'
  int size;             ///< of one value, in bytes
  std::int64_t count;   ///< values in each point
  std::int64_t offset;  ///< in bytes from the start of a point
};

/// A PCD file's points, one after another whatever the file's encoding. The reals of an ASCII file
/// are held in 8 bytes, so that they keep all their digits.
struct YAWBOX_API PcdCloud {
  std::int64_t size() const { return width * height; }
  /// The field of that name in any letter case, or null.
  const PcdField* field(std::string_view name) const;
  double value(std::int64_t point, const PcdField& field, std::int64_t index = 0) const;
  /// All of a field, point by point.
  std::vector<double> values(const PcdField& field) const;

  std::vector<PcdField> fields;  ///< without the padding, `_`
  std::int64_t width = 0;
  std::int64_t height = 1;  ///< above 1 in an organised cloud
  /// The sensor's position and quaternion: x, y, z, w, qx, qy, qz.
  std::array<double, 7> viewpoint{0, 0, 0, 1, 0, 0, 0};
  std::int64_t stride = 0;
  std::string bytes;
};

/// Reads `ascii`, `binary` and `binary_compressed` data with the fields x, y and z. The header is
/// never trusted for more memory than the data can fill. `name` stands for the bytes in messages.
YAWBOX_API PcdCloud parse_pcd(std::string_view bytes, const std::string& name);
YAWBOX_API PcdCloud read_pcd(const std::string& path);

/// The positions, and a column for each other field of one value.
YAWBOX_API PointTable table_of(const PcdCloud& cloud);

}  // namespace yawbox::io
