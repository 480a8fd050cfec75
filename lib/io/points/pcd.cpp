#include "yawbox/io/pcd.hpp"

#ifdef YAWBOX_HAS_LZF
#include <lzf.h>
#endif

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "io/points/pcd_header.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace {

using detail::Cursor;
using detail::PcdHeader;
using std::int64_t;
using std::to_string;

/// Calls `visit` with a zero of the field's type.
template <class Visit>
auto with_type(const PcdField& field, const Visit& visit) {
  if (field.type == 'F') return field.size == 4 ? visit(float{}) : visit(double{});
  const bool is_signed = field.type == 'I';
  if (field.size == 1) return is_signed ? visit(std::int8_t{}) : visit(std::uint8_t{});
  if (field.size == 2) return is_signed ? visit(std::int16_t{}) : visit(std::uint16_t{});
  if (field.size == 4) return is_signed ? visit(std::int32_t{}) : visit(std::uint32_t{});
  return is_signed ? visit(std::int64_t{}) : visit(std::uint64_t{});
}

template <class T>
T load(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
std::optional<T> parse_value(std::string_view word) {
  if constexpr (std::is_integral_v<T>) {
    T value{};
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error == std::errc() && end == word.data() + word.size()) return value;
  }
  const std::optional<double> number = parse_number(word);
  if (!number) return std::nullopt;
  if constexpr (std::is_integral_v<T>) {  // as NumPy writes them: 2.000e+02
    using Limits = std::numeric_limits<T>;
    const bool fits = *number >= Limits::min() && *number < std::ldexp(1.0, Limits::digits);
    if (!fits || *number != std::floor(*number)) return std::nullopt;
  }
  return static_cast<T>(*number);
}

void store_word(std::string_view word, const PcdField& field, char* to, const Cursor& cursor) {
  with_type(field, [&](auto zero) {
    const auto value = parse_value<decltype(zero)>(word);
    if (value) return void(std::memcpy(to, &*value, sizeof zero));
    if (!parse_number(word)) cursor.fail(detail::number_problem(field.name, word));
    cursor.fail(quote(field.name) + " is " + quote(word) + ", which is no value of TYPE " +
                field.type + " and SIZE " + to_string(field.size));
  });
}

int64_t value_count(const std::vector<PcdField>& fields) {
  int64_t count = 0;
  for (const PcdField& field : fields) count += field.count;
  return count;
}

/// The memory grows with the rows that are there.
void read_ascii(Cursor& cursor, PcdHeader& header) {
  PcdCloud& cloud = header.cloud;
  // PCL writes no values for padding, but reads them.
  const int64_t unpadded = value_count(cloud.fields);
  const int64_t padded = value_count(header.layout);
  int64_t row = 0;
  for (; cursor.skip_blank_lines(); cursor.skip_line()) {
    Cursor counter = cursor;
    int64_t words = 0;
    for (auto word = counter.take_word(); !word.empty() && word[0] != '#';
         word = counter.take_word())
      ++words;
    if (words == 0) continue;
    if (++row > cloud.size())
      cursor.fail("there are more rows than the header's " + to_string(cloud.size()) + " points");
    if (words != unpadded && words != padded) {
      cursor.fail("row " + to_string(row) + " has " + to_string(words) +
                  " values with spaces between them, but the fields need " + to_string(unpadded));
    }
    if (row * cloud.stride > max_file_bytes) cursor.fail("the points take more than 4 GiB");
    cloud.bytes.resize(row * cloud.stride);
    char* const point = cloud.bytes.data() + (row - 1) * cloud.stride;
    for (const PcdField& field : words == padded ? header.layout : cloud.fields) {
      for (int64_t k = 0; k < field.count; ++k) {
        const std::string_view word = cursor.take_word();
        if (!detail::is_padding(field))
          store_word(word, field, point + field.offset + k * field.size, cursor);
      }
    }
  }
  if (row < cloud.size()) {
    cursor.fail("the file ends after " + to_string(row) + " of the header's " +
                to_string(cloud.size()) + " points");
  }
}

/// The first `size` bytes, which only filler may follow: PCL rounds its files up to whole pages.
std::string_view take_data(std::string_view data, int64_t size, const std::string& name) {
  const auto available = static_cast<int64_t>(data.size());
  const std::string sizes = name + ": the header promises " + to_string(size) +
                            " bytes of data, but the file has " + to_string(available);
  if (available < size) throw Error(sizes + "; it is cut short");
  if (data.find_first_not_of(std::string_view("\0\r\n", 3), size) != std::string_view::npos)
    throw Error(sizes + "; the header is wrong, or the file is damaged");
  return data.substr(0, size);
}

std::string decompress([[maybe_unused]] std::string_view packed,
                       [[maybe_unused]] std::uint32_t size, const std::string& name) {
#ifdef YAWBOX_HAS_LZF
  constexpr std::size_t max_ratio = 88;  // LZF's longest match, 264 bytes, takes 3
  if (size > max_ratio * packed.size()) {
    throw Error(name + ": " + to_string(packed.size()) + " compressed bytes cannot hold the " +
                to_string(size) + " that the header promises");
  }
  // liblzf reads a byte past a stream that ends within a match, which the copy's terminator covers.
  const std::string source(packed);
  std::string bytes(size, '\0');
  if (lzf_decompress(source.c_str(), source.size(), bytes.data(), size) != size)
    throw Error(name + ": the compressed data is damaged: it does not decode to " +
                to_string(size) + " bytes");
  return bytes;
#else
  throw Error(name + ": binary_compressed data needs a build of yawbox with liblzf");
#endif
}

/// Two sizes, then LZF of each field's values in turn.
void read_compressed(std::string_view data, PcdHeader& header, const std::string& name) {
  PcdCloud& cloud = header.cloud;
  constexpr std::size_t sizes_bytes = 2 * sizeof(std::uint32_t);
  if (cloud.size() == 0) return;
  if (data.size() < sizes_bytes) throw Error(name + ": the file ends before its compressed data");
  const auto size = load<std::uint32_t>(data.data() + sizeof(std::uint32_t));
  const std::string_view packed =
      take_data(data.substr(sizes_bytes), load<std::uint32_t>(data.data()), name);

  // PCL leaves padding out of compressed data; other writers keep it.
  if (size != cloud.size() * cloud.stride) {
    cloud.stride = 0;
    for (PcdField& field : cloud.fields) {
      field.offset = cloud.stride;
      cloud.stride += field.size * field.count;
    }
  }
  if (size != cloud.size() * cloud.stride) {
    throw Error(name + ": the compressed data holds " + to_string(size) +
                " bytes, but the header's points need " + to_string(cloud.size() * cloud.stride));
  }
  const std::string by_field = decompress(packed, size, name);
  cloud.bytes.resize(size);
  for (const PcdField& field : cloud.fields) {
    const int64_t length = field.size * field.count;
    const char* const values = by_field.data() + field.offset * cloud.size();
    for (int64_t i = 0; i < cloud.size(); ++i)
      std::memcpy(cloud.bytes.data() + i * cloud.stride + field.offset, values + i * length,
                  length);
  }
}

TextColumn column_of(const PcdCloud& cloud, const PcdField& field) {
  TextColumn column(field.name);
  with_type(field, [&](auto zero) {
    for (int64_t i = 0; i < cloud.size(); ++i) {
      const auto value = load<decltype(zero)>(cloud.bytes.data() + i * cloud.stride + field.offset);
      if constexpr (std::is_integral_v<decltype(zero)>) {
        column.push_back(to_string(value));
      } else {
        column.push_back(Digits(value).view());
      }
    }
  });
  return column;
}

}  // namespace

const PcdField* PcdCloud::field(std::string_view name) const {
  for (const PcdField& candidate : fields) {
    if (equal_ignoring_case(candidate.name, name)) return &candidate;
  }
  return nullptr;
}

double PcdCloud::value(int64_t point, const PcdField& field, int64_t index) const {
  const char* const address = bytes.data() + point * stride + field.offset + index * field.size;
  return with_type(field,
                   [=](auto zero) { return static_cast<double>(load<decltype(zero)>(address)); });
}

PcdCloud parse_pcd(std::string_view bytes, const std::string& name) {
  // A cursor takes only text, and the header ends before the first zero byte of any binary data.
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  Cursor cursor(text, name);
  PcdHeader header = detail::parse_pcd_header(cursor, text.size() < bytes.size());
  const std::string_view data = bytes.substr(text.size() - cursor.rest().size());
  PcdCloud& cloud = header.cloud;
  if (header.encoding == detail::PcdEncoding::binary) {
    cloud.bytes = take_data(data, cloud.size() * cloud.stride, name);
  } else if (header.encoding == detail::PcdEncoding::binary_compressed) {
    read_compressed(data, header, name);
  } else if (text.size() == bytes.size()) {
    read_ascii(cursor, header);
  } else {
    throw Error(name + ": DATA is ascii, but the file has a zero byte; it is binary or damaged");
  }
  return std::move(cloud);
}

PcdCloud read_pcd(const std::string& path) { return parse_pcd(read_file(path), path); }

PointTable table_of(const PcdCloud& cloud) {
  const PcdField* const axes[] = {cloud.field("x"), cloud.field("y"), cloud.field("z")};
  for (const PcdField* axis : axes) {
    if (axis == nullptr) throw Error("table_of: the cloud must have the fields x, y and z");
  }
  PointTable table;
  table.sensor = {cloud.viewpoint[0], cloud.viewpoint[1], cloud.viewpoint[2]};
  table.values.reserve(3 * cloud.size());
  for (int64_t i = 0; i < cloud.size(); ++i) {
    for (const PcdField* axis : axes) table.values.push_back(cloud.value(i, *axis));
  }
  for (const PcdField& field : cloud.fields) {
    const bool is_axis = &field == axes[0] || &field == axes[1] || &field == axes[2];
    if (!is_axis && field.count == 1) table.columns.push_back(column_of(cloud, field));
  }
  return table;
}

}  // namespace yawbox::io
