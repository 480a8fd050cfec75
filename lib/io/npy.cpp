// NumPy's .npy format, versions 1 to 3: a Python dict that describes the array, and then its bytes.

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "io/points.hpp"

namespace yawbox::io {
namespace {

using detail::BinaryField;
using std::size_t;
using std::to_string;

struct NpyArray {
  /// A plain array has one, without a name.
  std::vector<BinaryField> fields;
  size_t item_size = 0;
  bool is_by_column = false;
  std::vector<size_t> shape;
};

/// In a double it cannot wrap, and is exact at any size that a file has.
double product_of(const std::vector<size_t>& shape) {
  double product = 1;
  for (const size_t side : shape) product *= static_cast<double>(side);
  return product;
}

class HeaderParser {
 public:
  HeaderParser(std::string_view text, const std::string& name) : text_(text), name_(name) {}

  NpyArray parse() {
    expect('{');
    for (int entry = 0; entry < 3; ++entry) {
      const std::string_view key = take_text();
      expect(':');
      if (key == "descr" && array_.item_size == 0) {
        skip("[") ? take_fields(0) : take_type("", false);
      } else if (key == "shape" && array_.shape.empty()) {
        array_.shape = take_shape();
      } else if (key == "fortran_order") {
        array_.is_by_column = skip("True");
        if (!array_.is_by_column && !skip("False")) fail();
      } else {
        fail();
      }
      skip(",");
    }
    expect('}');
    if (array_.item_size == 0) fail();
    return array_;
  }

 private:
  [[noreturn]] void fail() const {
    throw Error::bad_file(
        name_, "the .npy header is damaged, or describes no array of numbers, at " + quote(text_));
  }

  bool skip(std::string_view word) {
    text_ = detail::trim(text_);
    const bool is_next = detail::starts_with(text_, word);
    if (is_next) text_.remove_prefix(word.size());
    return is_next;
  }
  void expect(char c) {
    if (!skip({&c, 1})) fail();
  }

  std::string_view take_text() {
    const char mark = skip("\"") ? '"' : '\'';
    if (mark == '\'') expect(mark);
    const std::string_view text = text_.substr(0, text_.find(mark));
    text_.remove_prefix(text.size());
    expect(mark);
    return text;
  }

  size_t take_number(std::string_view& text) const {
    std::uint32_t value = 0;
    const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
    if (result.ec != std::errc()) fail();
    text.remove_prefix(result.ptr - text.data());
    return value;
  }

  std::vector<size_t> take_shape() {
    std::vector<size_t> shape;
    for (expect('('); !skip(")"); skip(",")) {
      shape.push_back(take_number(text_));
      skip("L");  // Python 2's
    }
    return shape;
  }

  /// Takes a field's shape, if it has one, and adds its values of `size` bytes to the item's size.
  /// Returns whether it has just one.
  bool take_values(size_t size, bool is_field) {
    const double count = is_field && skip(",") ? product_of(take_shape()) : 1;
    if (!(count * static_cast<double>(size) <= max_file_bytes)) fail();
    array_.item_size += static_cast<size_t>(count * static_cast<double>(size));
    return count == 1;
  }

  /// A type such as '<f4'. As in a PCD, a field that is not one number is passed over.
  void take_type(std::string_view name, bool is_field) {
    const std::string_view type = take_text();
    const auto refuse = [&] {
      throw Error::bad_file(name_, "holds values of the type " + quote(type) +
                                       "; save the points as an array of float32 or float64");
    };
    if (type.size() < 3 || type[1] == 'O') refuse();
    const char kind = type[1] == 'b' ? 'u' : type[1];
    std::string_view digits = type.substr(2);
    const size_t size = take_number(digits) * (kind == 'U' ? sizeof(char32_t) : 1);
    const bool is_number = (kind == 'f' || kind == 'i' || kind == 'u') &&
                           (size == 2 || size == 4 || size == 8 || (size == 1 && kind != 'f'));
    if (!is_number && !is_field) refuse();
    const size_t offset = array_.item_size;
    if (take_values(size, is_field) && is_number)
      array_.fields.push_back({std::string(name), kind, size, type[0] == '>', offset});
  }

  /// Those after a bracket. A record within a record is passed over.
  void take_fields(int depth) {
    constexpr int deepest = 16;
    if (depth > deepest) fail();
    for (; !skip("]"); skip(",")) {
      expect('(');
      const std::string_view name = take_text();
      expect(',');
      if (skip("[")) {
        const size_t count = array_.fields.size();
        const size_t offset = array_.item_size;
        take_fields(depth + 1);
        array_.fields.resize(count);
        take_values(std::exchange(array_.item_size, offset) - offset, true);
      } else {
        take_type(name, true);
      }
      expect(')');
    }
  }

  std::string_view text_;
  const std::string& name_;
  NpyArray array_;
};

/// Returns the header's text, and leaves the data.
std::string_view take_header(std::string_view& bytes, const std::string& name) {
  constexpr size_t version_bytes = 2;
  constexpr size_t max_header_bytes = 1 << 16;  // version 1's, and enough for thousands of fields
  const size_t start = detail::npy_magic.size() + version_bytes;
  if (!detail::starts_with(bytes, detail::npy_magic) ||
      bytes.size() < start + sizeof(std::uint32_t)) {
    throw Error::bad_file(name, "does not start as a .npy file does");
  }
  const int version = static_cast<unsigned char>(bytes[detail::npy_magic.size()]);
  if (version < 1 || version > 3)
    throw Error::bad_file(name,
                          "is of .npy version " + to_string(version) + ", but 1 to 3 are read");
  const size_t size_bytes = version == 1 ? 2 : 4;
  std::uint32_t size = 0;
  std::memcpy(&size, bytes.data() + start, size_bytes);
  bytes.remove_prefix(start + size_bytes);
  if (size > max_header_bytes)
    throw Error::bad_file(name, "the .npy header is longer than the limit of 64 KiB");
  if (size > bytes.size()) throw Error::bad_file(name, "the file ends within its header");
  const std::string_view header = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return header;
}

[[noreturn]] void fail_shape(const NpyArray& array, const std::string& name) {
  throw Error::bad_file(
      name, "the array's shape is " + quote(join(array.shape, " x ")) +
                ", but points are N rows of x, y, z and any other values; reshape or transpose it");
}

/// The items of an array in Fortran's order, in C's.
std::string by_row(std::string_view bytes, const NpyArray& array) {
  std::vector<size_t> sides = array.shape;
  sides.erase(std::remove(sides.begin(), sides.end(), 1), sides.end());
  std::string rows(bytes.size(), '\0');
  for (size_t from = 0; from < bytes.size() / array.item_size; ++from) {
    size_t to = 0;
    size_t rest = from;
    for (const size_t side : sides) {
      to = to * side + rest % side;
      rest /= side;
    }
    bytes.copy(&rows[to * array.item_size], array.item_size, from * array.item_size);
  }
  return rows;
}

/// A field for each column of a plain array.
void split_columns(NpyArray& array, size_t items, const std::string& name) {
  const std::vector<size_t>& shape = array.shape;
  if (shape.size() < 2 || shape.back() < 3) fail_shape(array, name);
  const size_t width = shape.back();
  const size_t count = items / width;
  constexpr size_t widest_usual =
      18;  // nuScenes' radar; more, in a few rows, is a transposed array
  if (width > max_columns || (width > widest_usual && width > count)) fail_shape(array, name);
  array.fields = detail::array_fields(array.fields.front(), width, count, array.is_by_column);
}

}  // namespace

detail::PointRecords detail::npy_records(std::string_view bytes, const std::string& name) {
  NpyArray array = HeaderParser(take_header(bytes, name), name).parse();
  const double promised = product_of(array.shape) * static_cast<double>(array.item_size);
  if (promised != static_cast<double>(bytes.size())) {
    throw Error::bad_file(name, "the header promises " + Digits(promised).string() +
                                    " bytes of data, but the file has " + to_string(bytes.size()));
  }
  size_t count = bytes.size() / array.item_size;
  const bool is_plain = array.fields.size() == 1 && array.fields.front().name.empty();
  std::string rows;
  // An image's points are numbered row by row, as NumPy's reshape numbers them.
  if (array.is_by_column && array.shape.size() > (is_plain ? 2 : 1)) {
    rows = by_row(bytes, array);
    array.is_by_column = false;
  }
  if (is_plain) {
    if (count == 0 && array.shape.size() == 1)
      return {nullptr, 0, array_fields(array.fields[0], 3, 0)};
    split_columns(array, count, name);
    count /= array.fields.size();
  } else {
    for (BinaryField& field : array.fields) field.stride = array.item_size;
  }
  return {bytes.data(), count, std::move(array.fields), std::move(rows), true};
}

PointTable parse_npy(std::string_view bytes, const std::string& name) {
  return detail::decode_points(detail::npy_records(bytes, name), name);
}

}  // namespace yawbox::io
