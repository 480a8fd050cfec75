// Tells the formats of point files apart, and reads those that are tables or raw floats.

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/columns.hpp"
#include "io/points.hpp"
#include "io/sources.hpp"
#include "yawbox/io/pcd.hpp"
#include "yawbox/io/scene_scan.hpp"

namespace yawbox::io {
namespace {

using detail::starts_with;

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "scans are copied as they lie in memory");

enum class Format { scan, npy, ply, pcd, text };

/// Among the bytes of floats, many are control characters or are not UTF-8.
bool looks_like_text(std::string_view bytes) {
  constexpr std::size_t sample_bytes = 4096;
  constexpr std::size_t bytes_per_foreign = 8;  // a header may be in any encoding
  const bool is_utf16 = starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF");
  const std::string_view sample = bytes.substr(0, sample_bytes);
  std::size_t foreign = 0;
  for (const unsigned char c : sample) {
    if (c < ' ' && c != '\t' && c != '\n' && c != '\r' && !(is_utf16 && c == 0)) return false;
    foreign += c >= 0x80 ? 1 : 0;
  }
  return sample.find_first_of("\r\n") != std::string_view::npos &&
         (foreign * bytes_per_foreign <= sample.size() ||
          find_invalid_utf8(bytes) == std::string_view::npos);
}

/// `otherwise` is for a file that neither its content nor its name gives away.
Format format_of(std::string_view bytes, const std::string& path, Format otherwise) {
  if (starts_with(bytes, detail::npy_magic) || has_extension(path, ".npy")) return Format::npy;
  if (starts_with(bytes, "ply\n") || starts_with(bytes, "ply\r") || has_extension(path, ".ply"))
    return Format::ply;
  if (starts_with(bytes, "# .PCD") || has_extension(path, ".pcd")) return Format::pcd;
  if (looks_like_text(bytes)) return Format::text;
  if (has_extension(path, ".bin")) return Format::scan;
  detail::refuse_foreign_format(bytes, path);
  const auto extensions = {".csv", ".tsv", ".txt", ".xyz", ".pts"};
  const bool is_table = std::any_of(extensions.begin(), extensions.end(),
                                    [&](const char* own) { return has_extension(path, own); });
  return is_table ? Format::text : otherwise;
}

/// The floats of each point of a `.bin` file. Messages name the `option` that states it.
int scan_width(std::string_view bytes, const std::string& path, std::optional<int> stated,
               const char* option) {
  const int width = stated.value_or(has_extension(path, ".pcd.bin") ? 5 : 4);
  if (width < 3) throw Error(concat(Error::mention(option), " must be at least 3, but is ", width));
  if (!stated && detail::holds_waymo_objects(bytes))
    throw Error::bad_file(path, "holds Waymo's boxes, not a scan");
  if (!stated) detail::check_scan_layout(bytes, width, path, option);
  const std::size_t point_bytes = width * sizeof(float);
  if (bytes.size() % point_bytes == 0) return width;
  throw Error::bad_file(
      path, concat("its ", bytes.size(), " bytes are not a whole number of points of ", width,
                   " floats (", point_bytes, " bytes); the file is cut short, or needs another ",
                   Error::mention(option)));
}

/// `bytes` are those of the `file`.
Scan take_scan(std::vector<float> file, std::string_view bytes, const std::string& path,
               std::optional<int> stated, const char* option) {
  const int width = scan_width(bytes, path, stated, option);
  return {std::move(file), width};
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
      "coordinates' columns, as in " +
      Error::mention("columns", "x=2,y=3,z=4"));
}

PointTable parse_point_rows(std::string_view text, const std::string& name, Reader& reader) {
  const detail::Names axes = {"x", "y", "z"};
  detail::TableHeader header = detail::find_named_header({text, name}, axes, reader);
  // A fourth and last field is as in KITTI. More are colours or normals as often as not.
  detail::Names usual = axes;
  if (header.names.size() == 4) usual.emplace_back(intensity_column);
  const bool is_assumed = header.is_absent() && !detail::name_fields(header, usual, reader);
  const std::vector<std::string> units = detail::name_numbers(header, axes, axes.size(), reader);
  detail::TableReader rows(header, axes, detail::row_rules(header, 0));
  PointTable table;
  detail::reserve_pages(table.values, rows.estimate_rows() * 3);
  while (rows.next()) {
    table.values.insert(table.values.end(), rows.numbers().begin(), rows.numbers().end());
  }
  detail::convert_lengths(table.values, 3, 0, units, header);
  if (is_assumed) check_first_field(table, header);
  table.columns = rows.take_text_columns();
  detail::name_frames(table.columns, detail::RowKind::points, name, reader);
  return table;
}

PointTable parse_text(std::string bytes, const std::string& path, Reader& reader) {
  detail::refuse_foreign_format(bytes, path);
  return parse_point_rows(reader.decode(std::move(bytes), path), path, reader);
}

/// Of any format but text.
detail::PointRecords records_in(std::string_view bytes, Format format, const std::string& path,
                                Reader& reader) {
  if (format == Format::npy) return detail::npy_records(bytes, path);
  if (format == Format::ply) return detail::ply_records(bytes, path);
  if (format == Format::pcd) return detail::pcd_records(bytes, path);

  reader.used.scan_width = true;
  const std::size_t width = scan_width(bytes, path, reader.options().scan_width, "scan_width");
  if (width > max_columns)
    throw Error(concat(Error::mention("scan_width"), " must be at most ", max_columns));
  const std::size_t count = bytes.size() / sizeof(float) / width;
  return {
      bytes.data(), count, detail::array_fields({"", 'f', sizeof(float)}, width, count), {}, true};
}

PointTable framed_points(const detail::PointRecords& records, const std::string& path,
                         Reader& reader) {
  PointTable table = detail::decode_points(records, path);
  // A cloud is one scan unless it says otherwise, so only a plain name or a choice makes frames.
  detail::name_group(table.columns, "frame", reader);
  return table;
}

}  // namespace

PointTable Reader::points(const std::string& path) {
  std::string bytes = detail::read_data_file(path);
  const Format format = format_of(bytes, path, Format::text);
  return format == Format::text
             ? parse_text(std::move(bytes), path, *this)
             : framed_points(records_in(bytes, format, path, *this), path, *this);
}

std::variant<Scan, PointTable> read_scan_or_points(const std::string& path,
                                                   const ReadOptions& options) {
  Reader reader(options);
  std::vector<float> file;
  const std::string_view bytes = detail::read_data_file(path, file);
  const Format format = format_of(bytes, path, Format::text);
  std::variant<Scan, PointTable> points;
  if (format == Format::scan && options.columns.empty()) {
    reader.used.scan_width = true;
    points = take_scan(std::move(file), bytes, path, options.scan_width, "scan_width");
  } else if (format == Format::text) {
    points = parse_text(std::string(bytes), path, reader);
  } else if (const detail::PointRecords records = records_in(bytes, format, path, reader);
             options.columns.empty() && is_plain_scan(records, path)) {
    points = decode_scan(records, file, path, /*may_lie_far=*/true);
  } else {
    points = framed_points(records, path, reader);
  }
  reader.refuse_idle_option(path);
  return points;
}

PointTable read_points(const std::string& path, const ReadOptions& options) {
  Reader reader(options);
  PointTable table = reader.points(path);
  reader.refuse_idle_option(path);
  return table;
}

PointTable read_points(const std::string& path, std::optional<int> scan_width) {
  ReadOptions options;
  options.scan_width = scan_width;
  return Reader(options).points(path);
}

void check_one_scan(const PointTable& table, const std::string& name) {
  const TableColumn* const frames = find_column(table.columns, "frame");
  if (frames != nullptr && detail::splits(*frames, nullptr))
    throw Error::bad_file(name, "holds several frames; keep each scan in a file of its own");
}

PointTable parse_point_table(std::string_view text, const std::string& name) {
  Reader reader;
  return parse_point_rows(text, name, reader);
}

Scan detail::read_scan(const std::string& path, std::optional<int> width, const char* option) {
  std::vector<float> file;
  const std::string_view bytes = read_data_file(path, file);
  const Format format = format_of(bytes, path, Format::scan);
  if (format == Format::scan) return take_scan(std::move(file), bytes, path, width, option);
  Reader reader;
  if (format != Format::text)
    return decode_scan(records_in(bytes, format, path, reader), file, path);
  const PointTable table = parse_text(std::string(bytes), path, reader);
  check_one_scan(table, path);
  return scan_of(table, path);
}

Scan read_scan(const std::string& path, std::optional<int> width) {
  return detail::read_scan(path, width, "width");
}

}  // namespace yawbox::io
