#include "yawbox/io/point_table.hpp"

#include <cmath>

#include "io/text/rows.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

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

PointTable select_rows(const PointTable& table, View<const std::int32_t> rows) {
  detail::Rows all("select_rows", table.size());
  all.choose(rows);
  PointTable selected{all.pick("values", table.values, 3), all.pick(table.columns), table.sensor};
  for (const Channel& channel : table.channels) {
    selected.channels.push_back(
        {channel.name, all.pick("the channel " + quote(channel.name), channel.values, 1)});
  }
  return selected;
}

void spell_out_channels(PointTable& table) {
  for (const Channel& channel : table.channels) {
    TextColumn& column = table.columns.emplace_back(channel.name);
    for (const double value : channel.values) {
      const auto narrow = static_cast<float>(value);
      column.push_back(
          (narrow == value && value != std::floor(value) ? Digits(narrow) : Digits(value)).view());
    }
  }
  table.channels.clear();
}

void check_fits_float32(View<const double> rows, const std::string& name) {
  constexpr double farthest = 16384;  // metres; from here on float32's step is 2 mm
  for (std::int64_t row = 0; row < rows.rows(); ++row) {
    for (int axis = 0; axis < 3; ++axis) {
      const double value = rows(row, axis);
      if (!std::isfinite(value) || std::abs(value) <= farthest) continue;
      throw Error(name + ": row " + std::to_string(row) + " has the coordinate " +
                  Digits(value).string() +
                  ", but a scene is in float32, within 16384 m of the sensor");
    }
  }
}

int usual_scan_width(const std::string& path) { return has_extension(path, ".pcd.bin") ? 5 : 4; }

void write_scan(View<const float> points, Output& output) {
  for (std::int64_t row = 0; row < points.rows(); ++row) {
    for (std::int64_t col = 0; col < points.cols(); ++col) {
      output.write({points.address(row, col), sizeof(float)});
    }
  }
}

}  // namespace yawbox::io
