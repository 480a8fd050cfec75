#include "yawbox/io/object_file.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>
#include <vector>

#include "io/crc32.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are copied as they lie in memory");

namespace yawbox::io {
namespace {

using std::int64_t;
using std::string_view;
using std::to_string;
using std::uint32_t;
using std::uint64_t;

// object_file.hpp describes the format.

constexpr string_view magic = "YAWBOXDB";

struct FileHeader {
  char magic[8];
  uint32_t version;
  uint32_t array_count;
  uint64_t file_size;
};

struct ArrayHeader {
  char type[4];
  uint32_t name_size;
  uint64_t rows;
  uint64_t width;
};

using Checksum = uint32_t;

/// NumPy's codes, in the order of `ValueType`.
constexpr string_view type_codes[] = {"<f4 ", "<f8 ", "<i4 ", "<i8 ", "|u1 "};

constexpr string_view point_prefix = "point/";
constexpr string_view box_prefix = "box/";

constexpr std::size_t padded(std::size_t size) { return (size + 7) / 8 * 8; }

template <class T>
string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Packed rows that lie elsewhere.
struct Array {
  template <class T>
  Array(std::string array_name, View<const T> values)
      : name(std::move(array_name)),
        bytes(values.address(0), values.size() * sizeof(T)),
        header{{},
               static_cast<uint32_t>(name.size()),
               static_cast<uint64_t>(values.rows()),
               static_cast<uint64_t>(values.cols())} {
    type_codes[static_cast<int>(value_type_of<T>())].copy(header.type, sizeof header.type);
  }

  std::string name;
  string_view bytes;
  ArrayHeader header;
};

void add_columns(string_view prefix, const Columns& columns, std::vector<Array>& arrays) {
  for (const auto& entry : columns) {
    with_value_type(entry.second.type(), [&](auto value) {
      arrays.emplace_back(std::string(prefix) + entry.first, entry.second.view<decltype(value)>());
    });
  }
}

std::vector<std::uint8_t> join_names(const std::vector<std::string>& names) {
  std::vector<std::uint8_t> joined;
  for (const std::string& name : names) {
    if (name.find('\0') != std::string::npos) {
      throw Error("write_objects: the label name " + quote(name) + " holds a zero byte");
    }
    joined.insert(joined.end(), name.begin(), name.end());
    joined.push_back(0);
  }
  return joined;
}

std::vector<std::string> split_names(View<const std::uint8_t> joined) {
  std::vector<std::string> names;
  for (string_view rest(joined.address(0), joined.size()); !rest.empty();) {
    const std::size_t end = rest.find('\0');
    if (end == string_view::npos) throw Error("the last label name has no end");
    names.emplace_back(rest.substr(0, end));
    rest.remove_prefix(end + 1);
  }
  return names;
}

/// Checks the header and the checksum, and leaves in `bytes` what lies between them.
FileHeader unwrap(string_view& bytes, const std::string& name) {
  const auto fail = [&](const std::string& problem) { throw Error::bad_file(name, problem); };
  const std::string size = to_string(bytes.size());
  if (bytes.empty()) fail("is empty, so it is cut short or not an object database");
  if (bytes.substr(0, magic.size()) != magic.substr(0, bytes.size())) {
    fail("is not an object database, which starts with YAWBOXDB; `yawbox cut` makes one");
  }
  if (bytes.size() < sizeof(FileHeader) + sizeof(Checksum)) {
    fail("is cut short: its " + size + " bytes are too few for a header and a checksum");
  }
  const auto header = yawbox::detail::read<FileHeader>(bytes.data());
  if (header.version > object_file_version) {
    fail("has format version " + to_string(header.version) + ", later than the version " +
         to_string(object_file_version) + " that this yawbox reads; use a newer yawbox");
  }
  if (header.version == 0) fail("is altered: there is no format version 0");
  if (header.file_size != bytes.size()) {
    fail(std::string(header.file_size > bytes.size() ? "is cut short" : "is altered") +
         ": it has " + size + " bytes, but its header says " + to_string(header.file_size));
  }
  bytes.remove_suffix(sizeof(Checksum));
  if (detail::crc32(bytes) != yawbox::detail::read<Checksum>(bytes.data() + bytes.size())) {
    fail("is altered: its checksum does not match its contents");
  }
  bytes.remove_prefix(sizeof(FileHeader));
  return header;
}

/// Takes `count` items and their padding off the front of `rest`.
string_view take(string_view& rest, uint64_t count, uint64_t item_size = 1) {
  if (count > rest.size() / item_size || padded(count * item_size) > rest.size()) {
    throw Error("an array runs past the end of the file");
  }
  const string_view taken = rest.substr(0, count * item_size);
  rest.remove_prefix(padded(taken.size()));
  return taken;
}

Columns parse_arrays(string_view rest, uint32_t count) {
  Columns arrays;
  for (uint32_t k = 0; k < count; ++k) {
    const auto header = yawbox::detail::read<ArrayHeader>(take(rest, sizeof(ArrayHeader)).data());
    const string_view name = take(rest, header.name_size);
    const string_view code(header.type, sizeof header.type);
    const auto* const known = std::find(std::begin(type_codes), std::end(type_codes), code);
    if (known == std::end(type_codes)) {
      throw Error("the array " + quote(name) + " has the unknown type " + quote(code));
    }
    const auto type = static_cast<ValueType>(known - type_codes);
    const auto width = static_cast<int64_t>(header.width);
    const string_view values = take(rest, header.rows, Column(type, 0, width).row_bytes());
    Column column(type, static_cast<int64_t>(header.rows), width);
    std::copy(values.begin(), values.end(), column.bytes());
    if (!arrays.emplace(name, std::move(column)).second) {
      throw Error("there are two arrays named " + quote(name));
    }
  }
  if (!rest.empty()) throw Error(to_string(rest.size()) + " bytes follow the last array");
  return arrays;
}

ObjectDatabase assemble(Columns arrays) {
  const auto extract = [&](const char* name) {
    auto node = arrays.extract(name);
    if (!node) throw Error("the array " + quote(name) + " is missing");
    return std::move(node.mapped());
  };
  Column ends = extract("ends");
  Column positions = extract("positions");
  Column boxes = extract("boxes");
  Column labels = extract("labels");
  Column label_names = extract("label_names");
  Columns point_columns;
  Columns box_columns;
  for (auto& [name, column] : arrays) {
    if (name.rfind(point_prefix, 0) == 0) {
      point_columns.emplace(name.substr(point_prefix.size()), std::move(column));
    } else if (name.rfind(box_prefix, 0) == 0) {
      box_columns.emplace(name.substr(box_prefix.size()), std::move(column));
    } else {
      throw Error("the array " + quote(name) + " is unknown");
    }
  }

  Scene contents;
  contents.set_points(std::move(positions), std::move(point_columns));
  contents.set_boxes(std::move(boxes), std::move(labels), std::move(box_columns));
  contents.label_names = split_names(label_names.view<std::uint8_t>());
  if (ends.width() != 1) throw Error("the array \"ends\" must have a width of 1");
  const View<const int64_t> stored_ends = ends.view<int64_t>();
  std::vector<int64_t> own_ends(stored_ends.rows());
  for (int64_t row = 0; row < stored_ends.rows(); ++row) own_ends[row] = stored_ends(row);
  return {std::move(contents), std::move(own_ends)};
}

}  // namespace

ObjectDatabase parse_objects(string_view bytes, const std::string& name) {
  const FileHeader header = unwrap(bytes, name);
  try {
    return assemble(parse_arrays(bytes, header.array_count));
  } catch (const Error& error) {
    throw Error::bad_file(name, std::string("was written wrongly: ") + error.what());
  }
}

ObjectDatabase read_objects(const std::string& path) {
  return parse_objects(read_file(path), path);
}

void write_objects(const ObjectDatabase& objects, Output& output) {
  const Scene& contents = objects.contents();
  const std::vector<std::uint8_t> label_names = join_names(contents.label_names);
  std::vector<Array> arrays = {{"ends", View<const int64_t>(objects.ends())},
                               {"positions", contents.positions()},
                               {"boxes", contents.boxes()},
                               {"labels", contents.labels()},
                               {"label_names", View<const std::uint8_t>(label_names)}};
  add_columns(point_prefix, contents.point_columns(), arrays);
  add_columns(box_prefix, contents.box_columns(), arrays);

  FileHeader header{{},
                    object_file_version,
                    static_cast<uint32_t>(arrays.size()),
                    sizeof(FileHeader) + sizeof(Checksum)};
  magic.copy(header.magic, sizeof header.magic);
  for (const Array& array : arrays) {
    header.file_size +=
        sizeof array.header + padded(array.name.size()) + padded(array.bytes.size());
  }
  if (header.file_size > max_file_bytes) {
    throw Error("write_objects: the file would have " + to_string(header.file_size) +
                " bytes, beyond the limit of " + to_string(max_file_bytes >> 30) +
                " GiB; split the objects");
  }

  Checksum checksum = 0;
  const auto write = [&](string_view bytes) {
    constexpr std::size_t piece = 1 << 16;  // `Output` copies what it is given
    for (std::size_t at = 0; at < bytes.size(); at += piece) {
      checksum = detail::crc32(bytes.substr(at, piece), checksum);
      output.write(bytes.substr(at, piece));
    }
  };
  write(bytes_of(header));
  for (const Array& array : arrays) {
    for (const string_view part : {bytes_of(array.header), string_view(array.name), array.bytes}) {
      write(part);
      write(std::string(padded(part.size()) - part.size(), '\0'));
    }
  }
  output.write(bytes_of(checksum));
}

void write_objects(const ObjectDatabase& objects, const std::string& path) {
  Output output(path);
  write_objects(objects, output);
  output.commit();
}

}  // namespace yawbox::io
