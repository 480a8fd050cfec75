#include "yawbox/io/point_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "io/columns.hpp"
#include "io/points.hpp"
#include "io/sources.hpp"
#include "yawbox/io/scene_scan.hpp"

namespace yawbox::io {
namespace {

using detail::BinaryField;
using std::int64_t;
using std::size_t;

/// IEEE 754's float16.
struct Half {
  operator float() const {  // NOLINT(google-explicit-constructor): it converts on to any number
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    float size = fraction == 0 ? INFINITY : NAN;
    if (exponent < 31) {
      const int whole = exponent == 0 ? 2 * fraction : 1024 + fraction;
      size = std::ldexp(static_cast<float>(whole), exponent - 25);
    }
    return (bits >> 15) != 0 ? -size : size;
  }
  std::uint16_t bits;
};

/// Decodes `count` values of a field, from the point `first` on, to every `step`-th of `to`.
template <class To>
void decode(const char* data, const BinaryField& field, size_t first, size_t count, To* to,
            size_t step) {
  const char* const from = data + field.offset + first * field.stride;
  const auto decode_as = [&, stride = field.stride](auto value) {
    const auto decode_all = [&](bool is_big_endian) {
      for (size_t k = 0; k < count; ++k) {
        char bytes[sizeof value];
        std::memcpy(bytes, from + k * stride, sizeof bytes);
        if (is_big_endian) std::reverse(bytes, bytes + sizeof bytes);
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number here
        to[k * step] = static_cast<To>(yawbox::detail::read<decltype(value)>(bytes));
      }
    };
    field.is_big_endian ? decode_all(true) : decode_all(false);
  };
  if (field.type == 'f' && field.size == sizeof(Half)) return decode_as(Half{});
  detail::with_binary_type(field.type, field.size, decode_as);
}

/// Integers widen, so that sums and differences of them do not wrap.
ValueType column_type(const BinaryField& field) {
  if (field.type == 'f')
    return field.size <= sizeof(float) ? ValueType::float32 : ValueType::float64;
  return field.size < sizeof(std::int32_t) ? ValueType::int32 : ValueType::int64;
}

/// Unsigned numbers that int64 does not hold are spelled.
TableColumn column_of(const BinaryField& field, Column values) {
  if (field.type != 'u' || field.size != sizeof(int64_t)) return {field.name, std::move(values)};
  const View<int64_t> bits = values.view<int64_t>();
  int64_t least = 0;
  for (int64_t row = 0; row < bits.rows(); ++row) least = std::min(least, bits(row));
  if (least == 0) return {field.name, std::move(values)};
  TableColumn column(field.name);
  for (int64_t row = 0; row < bits.rows(); ++row)
    column.push_back(std::to_string(static_cast<std::uint64_t>(bits(row))));
  return column;
}

/// The places of x, y and z among the fields.
std::array<size_t, 3> find_axes(const std::vector<BinaryField>& fields, const std::string& name) {
  std::array<size_t, 3> axes{};
  for (const size_t axis : {0, 1, 2}) {
    const std::string_view own = std::string_view("xyz").substr(axis, 1);
    const auto is_axis = [own](const BinaryField& field) {
      return equal_ignoring_case(field.name, own);
    };
    if (std::count_if(fields.begin(), fields.end(), is_axis) != 1) {
      throw Error::bad_file(name, "the points must have one field " + quote(own));
    }
    axes[axis] = std::find_if(fields.begin(), fields.end(), is_axis) - fields.begin();
  }
  return axes;
}

/// Each field takes a pass of its own, over as many points as stay in the cache.
constexpr size_t block_points = 512;

/// Those that follow x, y and z in a scan.
std::vector<const TableColumn*> scan_columns(const PointTable& table) {
  std::vector<const TableColumn*> kept;
  const TableColumn* const intensity = intensity_of(table);
  if (intensity != nullptr) kept.push_back(intensity);
  for (const TableColumn& column : table.columns) {
    if (table.is_array && &column != intensity) kept.push_back(&column);
  }
  return kept;
}

/// The same choice among a file's fields, with x, y and z first.
std::vector<BinaryField> scan_fields(const detail::PointRecords& records, const std::string& name) {
  const std::array<size_t, 3> axes = find_axes(records.fields, name);
  std::vector<BinaryField> kept = {records.fields[axes[0]], records.fields[axes[1]],
                                   records.fields[axes[2]]};
  std::vector<BinaryField> others;
  PointTable outline{{}, {}, {}, records.is_array};
  for (size_t k = 0; k < records.fields.size(); ++k) {
    if (std::find(axes.begin(), axes.end(), k) != axes.end()) continue;
    outline.columns.emplace_back(others.emplace_back(records.fields[k]).name);
  }
  for (const TableColumn* column : scan_columns(outline))
    kept.push_back(others[column - outline.columns.data()]);
  return kept;
}

/// Metres. From here on float32's step is 2 mm.
constexpr float farthest_in_float32 = 16384;

/// Whether none of these floats is that large. It has no branch, so that it is vectorised.
bool are_all_near(const void* floats, size_t count) {
  int far = 0;
  for (size_t k = 0; k < count; ++k) {
    const char* const value = static_cast<const char*>(floats) + k * sizeof(float);
    far |= std::abs(yawbox::detail::read<float>(value)) >= farthest_in_float32 ? -1 : 0;
  }
  return far == 0;
}

void copy_values(View<const float> from, View<float> to) {
  for (std::int64_t row = 0; row < from.rows(); ++row) {
    for (std::int64_t col = 0; col < from.cols(); ++col) to.set(row, col, from(row, col));
  }
}

View<const float> column_or_none(const Scene& scene, const char* name) {
  return scene.point_columns().count(name) != 0 ? scene.point_column<float>(name)
                                                : View<const float>();
}

}  // namespace

namespace detail {

std::vector<BinaryField> array_fields(BinaryField value, size_t width, size_t count,
                                      bool is_by_column) {
  const std::string names[] = {"x", "y", "z", intensity_column};
  std::vector<BinaryField> fields;
  value.stride = (is_by_column ? 1 : width) * value.size;
  for (size_t k = 0; k < width; ++k) {
    value.name = k < std::size(names) ? names[k] : concat("field_", k + 1);
    value.offset = k * (is_by_column ? count : 1) * value.size;
    fields.push_back(value);
  }
  return fields;
}

PointTable decode_points(const PointRecords& records, const std::string& name) {
  const char* const data = records.data();
  const size_t count = records.count;
  const std::vector<BinaryField>& fields = records.fields;
  const std::array<size_t, 3> axes = find_axes(fields, name);
  std::vector<std::pair<const BinaryField*, Column>> others;
  for (size_t k = 0; k < fields.size(); ++k) {
    if (std::find(axes.begin(), axes.end(), k) != axes.end()) continue;
    others.emplace_back(&fields[k], Column(column_type(fields[k]), static_cast<int64_t>(count)));
  }
  PointTable table{{}, {}, records.sensor, records.is_array};
  reserve_pages(table.values, 3 * count);
  for (size_t first = 0; first < count; first += block_points) {
    const size_t size = std::min(block_points, count - first);
    table.values.resize(3 * (first + size));
    for (const size_t axis : {0, 1, 2})
      decode(data, fields[axes[axis]], first, size, &table.values[3 * first + axis], 3);
    for (auto& other : others) {
      with_value_type(other.second.type(), [&](auto zero) {
        decode(data, *other.first, first, size,
               reinterpret_cast<decltype(zero)*>(other.second.bytes()) + first, 1);
      });
    }
  }
  for (auto& [field, values] : others)
    table.columns.push_back(column_of(*field, std::move(values)));
  return table;
}

bool is_plain_scan(const PointRecords& records, const std::string& name) {
  for (const size_t axis : find_axes(records.fields, name)) {
    if (column_type(records.fields[axis]) != ValueType::float32) return false;
  }
  ColumnNames names;
  for (const BinaryField& field : records.fields) names.emplace_back(field.name);
  return records.sensor == std::array<double, 3>{} &&
         find_source("frame", names, {}).columns.empty();
}

Scan decode_scan(const PointRecords& records, std::vector<float>& file, const std::string& name,
                 bool may_lie_far) {
  const std::vector<BinaryField> kept = scan_fields(records, name);
  const size_t width = kept.size();
  const size_t stride = kept[0].stride;
  // Whether the first `count` fields are reals of that size, one after another.
  const auto are_adjacent = [&](size_t count, size_t size) {
    size_t offset = kept[0].offset;
    return std::all_of(kept.data(), kept.data() + count, [&](const BinaryField& field) {
      return field.type == 'f' && field.size == size && !field.is_big_endian &&
             field.offset == std::exchange(offset, offset + size);
    });
  };
  const auto are_packed = [&](size_t size) {
    return stride == width * size && are_adjacent(width, size);
  };
  // Packed floats only move to the start of the memory that they were read into.
  const bool is_in_place = are_packed(sizeof(float)) && records.rewritten.empty();
  const bool has_packed_doubles = are_packed(sizeof(double));
  const bool has_float_positions = are_adjacent(3, sizeof(float));
  Scan scan{is_in_place ? std::move(file) : std::vector<float>(), static_cast<int>(width)};
  if (!is_in_place) reserve_pages(scan.values, records.count * width);

  bool seems_far = false;
  for (size_t first = 0; first < records.count; first += block_points) {
    const size_t size = std::min(block_points, records.count - first);
    if (!is_in_place) scan.values.resize(width * (first + size));
    float* const block = &scan.values[width * first];
    const char* const from = records.data() + kept[0].offset + first * stride;
    if (is_in_place) {
      std::memmove(block, from, size * stride);
    } else if (has_packed_doubles) {
      for (size_t k = 0; k < size * width; ++k)
        block[k] = static_cast<float>(yawbox::detail::read<double>(from + k * sizeof(double)));
    } else if (has_float_positions) {
      for (size_t k = 0; k < size; ++k)
        std::memcpy(block + k * width, from + k * stride, 3 * sizeof(float));
    } else {
      for (const size_t k : {0, 1, 2})
        decode(records.data(), kept[k], first, size, block + k, width);
    }
    // Before the other fields come, since a time or an intensity may be large.
    seems_far |= !may_lie_far && !are_all_near(block, width * size);
    if (is_in_place || has_packed_doubles) continue;
    for (size_t k = 3; k < width; ++k)
      decode(records.data(), kept[k], first, size, block + k, width);
  }
  scan.values.resize(records.count * width);
  if (seems_far) {
    const PointRecords moved{reinterpret_cast<const char*>(scan.values.data()), records.count,
                             array_fields(kept[0], width, records.count)};
    check_fits_float32(decode_points(is_in_place ? moved : records, name).points(), name);
  }
  return scan;
}

}  // namespace detail

PointTable select_rows(const PointTable& table, View<const std::int32_t> rows) {
  const detail::TableShape shape("select_rows", table.size());
  shape.check("values", table.values.size(), 3);
  shape.check(table.columns);
  rows = shape.check_rows(rows);
  return {detail::select_values(table.values, 3, rows), detail::select_columns(table.columns, rows),
          table.sensor, table.is_array};
}

PointClusters clusters_of(const TableColumn& column, const std::vector<std::string>& ignored) {
  auto values = equal_ignoring_case(column.name(), "label") ? Categories::for_labels()
                                                            : Categories::for_frames();
  for (const std::string& value : ignored) values.id(value);
  const size_t ignored_count = values.names().size();
  PointClusters clusters{values.ids(column), TableColumn(column.name())};

  constexpr std::int32_t unclustered = -1;
  std::vector<std::int32_t> numbers(values.names().size(), unclustered - 1);
  for (size_t id = ignored_count; id < numbers.size(); ++id) {
    const std::string& value = values.names()[id];
    const bool is_cluster = !value.empty() && !(parse_number(value).value_or(0) < 0);
    numbers[id] = is_cluster ? static_cast<std::int32_t>(clusters.values.size()) : unclustered;
    if (is_cluster) clusters.values.push_back(value);
  }
  for (std::int32_t& id : clusters.ids) {
    id = numbers[id];
    clusters.unclustered += id == unclustered ? 1 : 0;
  }
  return clusters;
}

void check_fits_float32(View<const double> rows, const std::string& name) {
  for (std::int64_t row = 0; row < rows.rows(); ++row) {
    for (int axis = 0; axis < 3; ++axis) {
      const double value = rows(row, axis);
      if (!std::isfinite(value) || std::abs(value) <= farthest_in_float32) continue;
      throw Error::bad_file(name, "row " + std::to_string(row) + " has the coordinate " +
                                      Digits(value).string() +
                                      ", but a scene is in float32, within 16384 m of the sensor");
    }
  }
}

const TableColumn* intensity_of(const PointTable& table) {
  const TableColumn* const intensity = find_column(table.columns, intensity_column);
  return intensity != nullptr ? intensity : find_column(table.columns, "reflectance");
}

Scan scan_of(const PointTable& table, const std::string& name) {
  detail::TableShape("scan_of", table.size()).check(table.columns);
  check_fits_float32(table.points(), name);
  const std::vector<const TableColumn*> kept = scan_columns(table);
  const int width = 3 + static_cast<int>(kept.size());
  Scan scan{std::vector<float>(table.size() * width), width};
  float* next = scan.values.data();
  for (int64_t row = 0; row < table.size(); ++row) {
    for (const int axis : {0, 1, 2}) *next++ = static_cast<float>(table.values[3 * row + axis]);
    for (const TableColumn* column : kept) {
      const double value = column->number(row);
      // A point without a return may have an empty cell.
      if (std::isnan(value) && !column->text(row).empty() && !parse_number(column->text(row)))
        throw Error::bad_file(
            name,
            concat("row ", row, ": ", detail::number_problem(column->name(), column->text(row))));
      *next++ = static_cast<float>(value);
    }
  }
  return scan;
}

void write_scan(View<const float> points, Output& output) {
  if (points.cols() > max_plain_columns && points.rows() < points.cols() && points.rows() > 0) {
    throw Error::misuse("write_scan",
                        concat("points is ", points.rows(), " x ", points.cols(),
                               ", but must have a row for each point: pass its .transpose()"));
  }
  if (points.size() == 0) return;
  const size_t size = points.size() * sizeof(float);
  const bool is_packed = yawbox::detail::is_packed(points, sizeof(float));
  output.write({is_packed ? points.address(0) : Column(points).bytes(), size});
}

Scene scene_of(const Scan& scan) {
  if (scan.width < 3) {
    throw Error("scene_of: width must be at least 3, but is " + std::to_string(scan.width));
  }
  const View<const float> points = scan.points();
  Scene scene(points.middle_cols(0, 3));
  if (scan.width > 3) scene.set_point_column(intensity_column, points.middle_cols(3, 1));
  if (scan.width > 4) scene.set_point_column(extra_column, points.middle_cols(4, scan.width - 4));
  return scene;
}

Scan scan_of(const Scene& scene) {
  const View<const float> intensity = column_or_none(scene, intensity_column);
  const View<const float> extra = column_or_none(scene, extra_column);
  if (intensity.cols() > 1) {
    throw Error("scan_of: intensity must be one value a point, but is " +
                std::to_string(intensity.cols()));
  }
  const int width = 4 + static_cast<int>(extra.cols());
  Scan scan{std::vector<float>(scene.point_count() * width), width};
  const View<float> points(scan.values.data(), scene.point_count(), width);
  copy_values(scene.positions(), points);
  copy_values(intensity, points.middle_cols(3, 1));
  copy_values(extra, points.middle_cols(4, extra.cols()));
  return scan;
}

}  // namespace yawbox::io
