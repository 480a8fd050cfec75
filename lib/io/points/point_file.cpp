#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "io/boxes/sources.hpp"
#include "io/columns/groups.hpp"
#include "io/columns/named_table.hpp"
#include "io/files/formats.hpp"
#include "io/points/sources.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/pcd.hpp"
#include "yawbox/io/scene_scan.hpp"
#include "yawbox/io/text.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "scans are copied as they lie in memory");

namespace yawbox::io {
namespace {

using detail::starts_with;

enum class Format { scan, npy, ply, pcd, text };

/// `otherwise` is for a file that neither its start nor its name gives away.
Format format_of(std::string_view bytes, const std::string& path, Format otherwise) {
  if (starts_with(bytes, detail::npy_magic) || has_extension(path, ".npy")) return Format::npy;
  if (starts_with(bytes, "ply\n") || starts_with(bytes, "ply\r") || has_extension(path, ".ply"))
    return Format::ply;
  if (starts_with(bytes, "# .PCD") || has_extension(path, ".pcd")) return Format::pcd;
  return has_extension(path, ".bin") ? Format::scan : otherwise;
}

Scan parse_scan(std::string_view bytes, const std::string& path, std::optional<int> stated) {
  const int width = stated.value_or(usual_scan_width(path));
  if (width < 3)
    throw Error("read_scan: width must be at least 3, but is " + std::to_string(width));
  if (!stated && detail::holds_waymo_objects(bytes))
    throw Error(path + ": holds Waymo's boxes, not a scan");
  if (!stated) detail::check_scan_layout(bytes, width, path);
  const std::size_t point_bytes = width * sizeof(float);
  if (bytes.size() % point_bytes != 0) {
    throw Error(path + ": its " + std::to_string(bytes.size()) +
                " bytes are not a whole number of points of " + std::to_string(width) +
                " floats (" + std::to_string(point_bytes) +
                " bytes); the file is cut short, or needs another --scan-width");
  }
  Scan scan{std::vector<float>(bytes.size() / sizeof(float)), width};
  if (!bytes.empty()) std::memcpy(scan.values.data(), bytes.data(), bytes.size());
  return scan;
}

/// Without a header, whole numbers before fractions are an index or a frame rather than x.
void check_first_field(const PointTable& table, const detail::TableHeader& header) {
  const auto is_whole = [&](int axis) {
    for (std::int64_t row = 0; row < table.size(); ++row) {
      const double value = table.points()(row, axis);
      if (value != std::floor(value) || (axis == 0 && value < 0)) return false;
    }
    return true;
  };
  if (header.names.size() == 3 || !is_whole(0) || is_whole(1) || is_whole(2)) return;
  header.start.fail(
      "there is no header, and the first column looks like an index; give the "
      "coordinates' columns, as in --columns x=2,y=3,z=4");
}

PointTable parse_point_rows(std::string_view text, const std::string& name,
                            detail::Reading& reading) {
  const detail::Names axes = {"x", "y", "z"};
  detail::TableHeader header = detail::find_named_header({text, name}, axes, reading);
  // A fourth and last field is as in KITTI. More are colours or normals as often as not.
  detail::Names usual = axes;
  if (header.names.size() == 4) usual.emplace_back(intensity_column);
  const bool is_assumed = header.is_absent() && !detail::name_fields(header, usual, reading);
  const std::vector<std::string> units = detail::name_numbers(header, axes, reading);
  detail::TableReader reader(header, axes, detail::row_rules(header, 0));
  for (const std::string_view axis : axes) {
    if (!reader.has(axis)) reader.fail("--columns leaves no column for " + std::string(axis));
  }
  PointTable table;
  table.values.reserve(reader.estimate_rows() * 3);
  while (reader.next()) {
    table.values.insert(table.values.end(), reader.numbers().begin(), reader.numbers().end());
  }
  detail::convert_lengths(table.values, 3, 0, units, header);
  if (is_assumed) check_first_field(table, header);
  table.columns = reader.take_text_columns();
  detail::name_frames(table.columns, detail::RowKind::points, name, reading);
  return table;
}

PointTable parse_cloud(std::string_view bytes, Format format, const std::string& path) {
  if (format == Format::pcd) return table_of(parse_pcd(bytes, path));
  return format == Format::npy ? parse_npy(bytes, path) : parse_ply(bytes, path);
}

/// A cloud is one scan unless it says otherwise, so only a plain name or a choice makes frames.
void name_cloud_frames(PointTable& table, detail::Reading& reading) {
  detail::ColumnNames names;
  for (const Channel& channel : table.channels) names.emplace_back(channel.name);
  if (!detail::find_source("frame", names, reading.options.columns).columns.empty())
    spell_out_channels(table);
  detail::name_group(table.columns, "frame", reading);
}

/// The values that follow a point's position in a scan.
std::vector<Channel> scan_channels(PointTable& table, Format format) {
  if (format == Format::npy) return std::move(table.channels);
  for (const char* name : {intensity_column, "reflectance"}) {
    for (Channel& channel : table.channels) {
      if (equal_ignoring_case(channel.name, name)) return {std::move(channel)};
    }
    const TextColumn* const column = find_column(table.columns, name);
    if (column == nullptr) continue;
    Channel channel{name, {}};
    for (std::int64_t row = 0; row < table.size(); ++row)
      channel.values.push_back(parse_number((*column)[row]).value_or(NAN));
    return {std::move(channel)};
  }
  return {};
}

}  // namespace

PointTable detail::read_point_file(const std::string& path, Reading& reading) {
  std::string bytes = read_file(path);
  const Format format = format_of(bytes, path, Format::text);
  if (format == Format::scan) {
    reading.used_scan_width = true;
    return positions_of(parse_scan(bytes, path, reading.options.scan_width));
  }
  if (format == Format::text) {
    refuse_foreign_format(bytes, path);
    return parse_point_rows(reading.decode(std::move(bytes), path), path, reading);
  }
  PointTable table = parse_cloud(bytes, format, path);
  name_cloud_frames(table, reading);
  return table;
}

PointTable parse_point_table(std::string_view text, const std::string& name) {
  detail::Reading reading({});
  return parse_point_rows(text, name, reading);
}

Scan read_scan(const std::string& path, std::optional<int> width) {
  const std::string bytes = read_file(path);
  const Format format = format_of(bytes, path, Format::scan);
  if (format == Format::scan) return parse_scan(bytes, path, width);
  PointTable table = parse_cloud(bytes, format, path);
  check_fits_float32(table.points(), path);
  const std::vector<Channel> channels = scan_channels(table, format);
  Scan scan{{}, 3 + static_cast<int>(channels.size())};
  scan.values.reserve(table.size() * scan.width);
  for (std::int64_t row = 0; row < table.size(); ++row) {
    for (const int axis : {0, 1, 2})
      scan.values.push_back(static_cast<float>(table.points()(row, axis)));
    for (const Channel& channel : channels)
      scan.values.push_back(static_cast<float>(channel.values[row]));
  }
  return scan;
}

}  // namespace yawbox::io
