#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/io/file.hpp"
#include "yawbox/io/read_options.hpp"
#include "yawbox/io/table.hpp"
#include "yawbox/view.hpp"

namespace yawbox::io {

/// Points with what a file says about them. The vectors have one entry per point.
struct PointTable {
  /// Packed rows of (x, y, z). They may be NaN, as sensors write for a missing return.
  std::vector<double> values;
  std::vector<TextColumn> columns;
  /// Where the points were seen from, if the file says so.
  std::array<double, 3> sensor{};

  std::int64_t size() const { return static_cast<std::int64_t>(values.size() / 3); }
  View<const double> points() const { return {values.data(), size(), 3}; }
};

/// Reads a text table whose header names x, y and z. `name` stands for the text in messages.
YAWBOX_API PointTable parse_point_table(std::string_view text, const std::string& name);

/// The given rows, in the given order.
YAWBOX_API PointTable select_rows(const PointTable& table, View<const std::int32_t> rows);

/// A `.bin` file: packed rows of `width` little-endian floats, the first three being x, y, z.
struct Scan {
  std::vector<float> values;
  int width = 4;

  std::int64_t size() const { return static_cast<std::int64_t>(values.size()) / width; }
  View<const float> points() const { return {values.data(), size(), width}; }
};

/// The file does not record its width: KITTI's is 4, nuScenes' 5.
YAWBOX_API Scan read_scan(const std::string& path, int width = 4);
/// What the name says: 5 for `.pcd.bin`, and otherwise 4.
YAWBOX_API int usual_scan_width(const std::string& path);
YAWBOX_API void write_scan(View<const float> points, Output& output);
YAWBOX_API PointTable positions_of(const Scan& scan);

/// Reads points by the file's extension: the positions of a `.bin` scan (4 floats a point, or 5 in
/// `.pcd.bin`, unless `scan_width` is given), a `.pcd` cloud, and otherwise a table.
YAWBOX_API PointTable read_points(const std::string& path, const ReadOptions& options);
YAWBOX_API PointTable read_points(const std::string& path, std::optional<int> scan_width = {});

}  // namespace yawbox::io
