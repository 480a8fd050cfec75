#include "yawbox/io/point_table.hpp"

#include <cstring>

#include "io/text/rows.hpp"
#include "io/text/table_reader.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/pcd.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "scans are copied as they lie in memory");

namespace yawbox::io {

PointTable positions_of(const Scan& scan) {
  const View<const float> points = scan.points();
  PointTable table;
  table.values.reserve(points.rows() * 3);
  for (std::int64_t row = 0; row < points.rows(); ++row) {
    for (int axis = 0; axis < 3; ++axis) table.values.push_back(points(row, axis));
  }
  return table;
}

PointTable parse_point_table(std::string_view text, const std::string& name) {
  detail::TableReader reader({text, name}, {"x", "y", "z"}, 3);
  PointTable table;
  table.values.reserve(reader.estimate_rows() * 3);
  while (reader.next()) {
    table.values.insert(table.values.end(), reader.numbers().begin(), reader.numbers().end());
  }
  table.columns = reader.take_text_columns();
  return table;
}

PointTable select_rows(const PointTable& table, View<const std::int32_t> rows) {
  detail::Rows all("select_rows", table.size());
  all.choose(rows);
  return {all.pick("values", table.values, 3), all.pick(table.columns), table.sensor};
}

Scan read_scan(const std::string& path, int width) {
  if (width < 3) {
    throw Error("read_scan: width must be at least 3, but is " + std::to_string(width));
  }
  const std::string bytes = read_file(path);
  const std::size_t point_bytes = width * sizeof(float);
  if (bytes.size() % point_bytes != 0) {
    throw Error(path + ": its " + std::to_string(bytes.size()) +
                " bytes are not a whole number of points of " + std::to_string(width) +
                " floats (" + std::to_string(point_bytes) +
                " bytes); the file is cut short, or its points have another width");
  }
  Scan scan{std::vector<float>(bytes.size() / sizeof(float)), width};
  if (!bytes.empty()) std::memcpy(scan.values.data(), bytes.data(), bytes.size());
  return scan;
}

int usual_scan_width(const std::string& path) { return has_extension(path, ".pcd.bin") ? 5 : 4; }

void write_scan(View<const float> points, Output& output) {
  for (std::int64_t row = 0; row < points.rows(); ++row) {
    for (std::int64_t col = 0; col < points.cols(); ++col) {
      output.write({points.address(row, col), sizeof(float)});
    }
  }
}

PointTable read_points(const std::string& path, const ReadOptions& options) {
  return read_points(path, options.scan_width);
}

PointTable read_points(const std::string& path, std::optional<int> scan_width) {
  if (has_extension(path, ".bin")) {
    return positions_of(read_scan(path, scan_width.value_or(usual_scan_width(path))));
  }
  if (has_extension(path, ".pcd")) return table_of(read_pcd(path));
  return parse_point_table(read_file(path), path);
}

}  // namespace yawbox::io
