#include <algorithm>
#include <cstring>

#include "io/points/sources.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io::detail {
namespace {

template <class T, bool is_big_endian>
void decode_as(const char* from, std::size_t stride, std::size_t count, double* to,
               std::size_t step) {
  for (std::size_t k = 0; k < count; ++k) {
    char bytes[sizeof(T)];
    std::memcpy(bytes, from + k * stride, sizeof bytes);
    if (is_big_endian) std::reverse(bytes, bytes + sizeof bytes);
    T value;
    std::memcpy(&value, bytes, sizeof value);
    to[k * step] = static_cast<double>(value);
  }
}

using Decoder = void (*)(const char*, std::size_t, std::size_t, double*, std::size_t);

template <class T>
Decoder decoder_as(const BinaryField& field) {
  return field.is_big_endian ? decode_as<T, true> : decode_as<T, false>;
}

template <class Signed>
Decoder integer_decoder(const BinaryField& field) {
  return field.type == 'i' ? decoder_as<Signed>(field)
                           : decoder_as<std::make_unsigned_t<Signed>>(field);
}

Decoder decoder_of(const BinaryField& field) {
  if (field.type == 'f')
    return field.size == sizeof(float) ? decoder_as<float>(field) : decoder_as<double>(field);
  switch (field.size) {
    case 1:
      return integer_decoder<std::int8_t>(field);
    case 2:
      return integer_decoder<std::int16_t>(field);
    case 4:
      return integer_decoder<std::int32_t>(field);
    default:
      return integer_decoder<std::int64_t>(field);
  }
}

}  // namespace

std::array<std::size_t, 3> find_axes(const std::vector<BinaryField>& fields,
                                     const std::string& name) {
  std::array<std::size_t, 3> axes{};
  for (const std::size_t axis : {0, 1, 2}) {
    const std::string_view own = std::string_view("xyz").substr(axis, 1);
    const auto is_axis = [own](const BinaryField& field) {
      return equal_ignoring_case(field.name, own);
    };
    if (std::count_if(fields.begin(), fields.end(), is_axis) != 1) {
      throw Error(name + ": the points must have one field " + quote(own));
    }
    axes[axis] = std::find_if(fields.begin(), fields.end(), is_axis) - fields.begin();
  }
  return axes;
}

PointTable decode_points(const char* data, std::size_t count,
                         const std::vector<BinaryField>& fields, const std::string& name) {
  const std::array<std::size_t, 3> axes = find_axes(fields, name);
  PointTable table;
  table.values.reserve(3 * count);
  for (std::size_t k = 0; k < fields.size(); ++k) {
    if (std::find(axes.begin(), axes.end(), k) != axes.end()) continue;
    table.channels.push_back({fields[k].name, {}});
    table.channels.back().values.reserve(count);
  }
  // Each field takes a pass of its own, over as many points as stay in the cache.
  constexpr std::size_t block = 1024;
  for (std::size_t first = 0; first < count; first += block) {
    const std::size_t size = std::min(block, count - first);
    table.values.resize(3 * (first + size));
    auto channel = table.channels.begin();
    for (std::size_t k = 0; k < fields.size(); ++k) {
      const BinaryField& field = fields[k];
      const char* const from = data + field.offset + first * field.stride;
      const std::size_t axis = std::find(axes.begin(), axes.end(), k) - axes.begin();
      if (axis < axes.size()) {
        decoder_of(field)(from, field.stride, size, &table.values[3 * first + axis], 3);
      } else {
        channel->values.resize(first + size);
        decoder_of(field)(from, field.stride, size, &(channel++)->values[first], 1);
      }
    }
  }
  return table;
}

}  // namespace yawbox::io::detail
