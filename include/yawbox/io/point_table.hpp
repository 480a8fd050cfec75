#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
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
  /// The other fields. After x, y and z, those of an array are `intensity`, `field_5` and so on.
  TableColumns columns;
  /// Where the points were seen from, if the file says so.
  std::array<double, 3> sensor{};
  /// It is from a .bin or .npy file, all of whose values a `Scan` keeps.
  bool is_array = false;

  std::int64_t size() const { return static_cast<std::int64_t>(values.size() / 3); }
  View<const double> points() const { return {values.data(), size(), 3}; }
};

/// Reads a text table whose header names x, y and z, or that has no header and starts with them.
/// `name` stands for the text in messages.
YAWBOX_API PointTable parse_point_table(std::string_view text, const std::string& name);

/// Reads an array of N rows that start with x, y and z, or one of records with those fields. It
/// may be H x W, of any real or integer type, in either byte order and in C or Fortran order.
YAWBOX_API PointTable parse_npy(std::string_view bytes, const std::string& name);
/// Reads the vertices of an ASCII or binary PLY file.
YAWBOX_API PointTable parse_ply(std::string_view bytes, const std::string& name);

/// Throws if the points are of several frames.
YAWBOX_API void check_one_scan(const PointTable& table, const std::string& name);

/// The column `intensity`, or else `reflectance`, or null.
YAWBOX_API const TableColumn* intensity_of(const PointTable& table);

/// Throws unless float32 holds each row's x, y and z to a millimetre.
YAWBOX_API void check_fits_float32(View<const double> rows, const std::string& name);

/// The given rows, in the given order.
YAWBOX_API PointTable select_rows(const PointTable& table, View<const std::int32_t> rows);

/// A `.bin` file: packed rows of `width` little-endian floats, the first three being x, y, z.
struct Scan {
  std::vector<float> values;
  int width = 4;

  std::int64_t size() const { return static_cast<std::int64_t>(values.size()) / width; }
  View<const float> points() const { return {values.data(), size(), width}; }
};

/// In float32: all values of an array, its intensity first, and otherwise the positions and any
/// `intensity` or `reflectance`. `name` stands for the table in messages.
YAWBOX_API Scan scan_of(const PointTable& table, const std::string& name);

/// Reads a `.bin`, .npy, PCD or PLY file, or otherwise a table. A `.bin` file does not record its
/// width. One that is given is believed; otherwise it is 4, or 5 for `.pcd.bin`, and this throws if
/// the numbers plainly follow another layout. It also throws for an option that has no bearing.
YAWBOX_API PointTable read_points(const std::string& path, const ReadOptions& options);
YAWBOX_API PointTable read_points(const std::string& path, std::optional<int> scan_width = {});

/// The same, but binary positions in float32 give a `Scan`, which spares two conversions. A file
/// that gives the sensor's place or has frames remains a table.
YAWBOX_API std::variant<Scan, PointTable> read_scan_or_points(const std::string& path,
                                                              const ReadOptions& options);

/// `scan_of` what `read_points` gives. Binary data under an unknown name is read as a `.bin` file.
YAWBOX_API Scan read_scan(const std::string& path, std::optional<int> width = {});
YAWBOX_API void write_scan(View<const float> points, Output& output);

/// What a column of ids, such as the `cluster` of `detect`, makes of the points.
struct PointClusters {
  /// For `fit_boxes`: from 0 in order of first appearance, and negative for no cluster.
  std::vector<std::int32_t> ids;
  /// The column's value for each cluster.
  TableColumn values;
  /// The points whose value is negative or empty, and is not among the `ignored`.
  std::int64_t unclustered = 0;
};

/// A negative number, an empty value and the `ignored` are no cluster.
YAWBOX_API PointClusters clusters_of(const TableColumn& column,
                                     const std::vector<std::string>& ignored = {});

}  // namespace yawbox::io
