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

/// A number for each point, such as its intensity.
struct Channel {
  std::string name;
  std::vector<double> values;
};

/// Points with what a file says about them. The vectors have one entry per point.
struct PointTable {
  /// Packed rows of (x, y, z). They may be NaN, as sensors write for a missing return.
  std::vector<double> values;
  std::vector<TextColumn> columns;
  /// Where the points were seen from, if the file says so.
  std::array<double, 3> sensor{};
  /// The other fields of a .npy or PLY file, which would take long to turn into text.
  std::vector<Channel> channels{};

  std::int64_t size() const { return static_cast<std::int64_t>(values.size() / 3); }
  View<const double> points() const { return {values.data(), size(), 3}; }
};

/// Reads a text table whose header names x, y and z, or that has no header and starts with them.
/// `name` stands for the text in messages.
YAWBOX_API PointTable parse_point_table(std::string_view text, const std::string& name);

/// Reads an array of N rows that start with x, y and z, or one of records with those fields.
YAWBOX_API PointTable parse_npy(std::string_view bytes, const std::string& name);
/// Reads the vertices of an ASCII or binary PLY file.
YAWBOX_API PointTable parse_ply(std::string_view bytes, const std::string& name);

/// Moves the channels among the columns, as text.
YAWBOX_API void spell_out_channels(PointTable& table);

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

/// A `.bin` file does not record its width. One that is given is believed; otherwise it is the
/// usual one, and this throws if the numbers plainly follow another layout. A .npy file gives all
/// its values too, and a PCD or PLY file its positions and any intensity.
YAWBOX_API Scan read_scan(const std::string& path, std::optional<int> width = {});
/// What the name says: 5 for `.pcd.bin`, and otherwise 4.
YAWBOX_API int usual_scan_width(const std::string& path);
YAWBOX_API void write_scan(View<const float> points, Output& output);
YAWBOX_API PointTable positions_of(const Scan& scan);

/// Reads the positions of a `.bin` scan, as `read_scan` does; a .npy, PCD or PLY file; or otherwise
/// a table. Throws for an option that has no bearing on the file.
YAWBOX_API PointTable read_points(const std::string& path, const ReadOptions& options);
YAWBOX_API PointTable read_points(const std::string& path, std::optional<int> scan_width = {});

}  // namespace yawbox::io
