// The vertices of a PLY file, as Greg Turk's "The PLY Polygon File Format" defines it.

#include <algorithm>
#include <cmath>

#include "io/points.hpp"

namespace yawbox::io {
namespace {

using detail::BinaryField;
using detail::Cursor;
using detail::PointRecords;
using std::size_t;
using std::to_string;

struct Type {
  std::string_view name;
  std::string_view other_name;
  char kind;
  size_t size;
};

constexpr Type types[] = {{"char", "int8", 'i', 1},     {"uchar", "uint8", 'u', 1},
                          {"short", "int16", 'i', 2},   {"ushort", "uint16", 'u', 2},
                          {"int", "int32", 'i', 4},     {"uint", "uint32", 'u', 4},
                          {"long", "int64", 'i', 8},    {"ulong", "uint64", 'u', 8},
                          {"float", "float32", 'f', 4}, {"double", "float64", 'f', 8}};

/// A property of several values, which is passed over. PCL writes a point's padding so.
struct List {
  size_t fields_before;
  size_t bytes_before;  ///< of those fields
  size_t length_size;
  size_t item_size;
};

struct Element {
  std::string_view name;
  size_t count;
  std::vector<BinaryField> fields{};
  size_t size = 0;  ///< of the fields
  std::vector<List> lists{};
};

struct Header {
  std::string_view format;
  std::vector<Element> elements;
};

void add_element(Cursor& cursor, Header& header) {
  const std::string_view name = cursor.take_word();
  const std::string_view count = cursor.take_word();
  constexpr double most = 2e9;  // rows are numbered in 32 bits
  if (!detail::is_count(count) || !(parse_number(count).value_or(NAN) <= most)) {
    cursor.fail("the element's count is " + quote(count) + ", but must be from 0 to 2000000000");
  }
  header.elements.push_back({name, static_cast<size_t>(parse_number(count).value())});
}

const Type& type_named(std::string_view word, const Cursor& cursor) {
  for (const Type& type : types) {
    if (type.name == word || type.other_name == word) return type;
  }
  cursor.fail(quote(word) + " is no type of PLY's");
}

void add_property(Cursor& cursor, Header& header) {
  if (header.elements.empty()) cursor.fail("a property comes before any element");
  Element& element = header.elements.back();
  const std::string_view word = cursor.take_word();
  if (word == "list") {
    const Type length = type_named(cursor.take_word(), cursor);
    const Type item = type_named(cursor.take_word(), cursor);
    element.lists.push_back({element.fields.size(), element.size, length.size, item.size});
    return;
  }
  const Type type = type_named(word, cursor);
  std::string_view name = cursor.take_word();
  constexpr std::string_view cloud_compare = "scalar_";
  if (detail::starts_with(name, cloud_compare)) name.remove_prefix(cloud_compare.size());
  element.fields.push_back({std::string(name), type.kind, type.size,
                            header.format == "binary_big_endian", element.size});
  element.size += type.size;
}

/// Leaves the cursor at the end of the header's last line.
Header parse_header(Cursor& cursor) {
  if (cursor.take_word() != "ply") cursor.fail("a PLY file must start with \"ply\"");
  Header header;
  size_t entries = 0;
  for (cursor.skip_line(); cursor.skip_blank_lines(); cursor.skip_line()) {
    const std::string_view keyword = cursor.take_word();
    if (keyword == "comment" || keyword == "obj_info") continue;
    if (++entries > max_columns)
      cursor.fail("the header has more than the limit of " + to_string(max_columns) + " entries");
    if (keyword == "format" && header.format.empty()) {
      header.format = cursor.take_word();
    } else if (header.format != "ascii" && header.format != "binary_little_endian" &&
               header.format != "binary_big_endian") {
      cursor.fail(
          "the format must come first, and be ascii, binary_little_endian or binary_big_endian");
    } else if (keyword == "element") {
      add_element(cursor, header);
    } else if (keyword == "property") {
      add_property(cursor, header);
    } else if (keyword == "end_header") {
      cursor.skip_blanks();
      return header;
    } else {
      cursor.fail(quote(keyword) + " is no keyword of a PLY header");
    }
  }
  cursor.fail("the header has no end_header");
}

void take_value(Cursor& cursor, const BinaryField& field, std::string& rows) {
  const std::string_view word = cursor.take_word();
  const std::optional<double> value = detail::read_number(word);
  if (!value) cursor.fail(detail::number_problem(quote(field.name), word));
  rows.append(reinterpret_cast<const char*>(&*value), sizeof(double));
}

void skip_list(Cursor& cursor) {
  const std::string_view length = cursor.take_word();
  if (!detail::is_count(length)) cursor.fail(quote(length) + " is not the length of a list");
  for (double left = parse_number(length).value_or(HUGE_VAL); left > 0; --left) {
    if (cursor.take_word().empty()) cursor.fail("ends within a list");
  }
}

PointRecords read_ascii(Cursor cursor, size_t lines_before, Element& vertices, bool is_last) {
  std::vector<BinaryField>& fields = vertices.fields;
  // The values keep all their digits, as rows of doubles.
  for (size_t k = 0; k < fields.size(); ++k)
    fields[k] = {fields[k].name,     'f',
                 sizeof(double),     false,
                 k * sizeof(double), fields.size() * sizeof(double)};
  detail::decode_points({nullptr, 0, fields}, cursor.name());  // a missing axis shows first
  std::string rows;
  cursor.skip_line();
  for (; lines_before > 0 && cursor.skip_blank_lines(); --lines_before) cursor.skip_line();
  for (size_t row = 0; row < vertices.count; ++row, cursor.skip_line()) {
    if (!cursor.skip_blank_lines()) {
      cursor.fail("the file ends after " + to_string(row) + " of the header's " +
                  to_string(vertices.count) + " vertices");
    }
    size_t k = 0;
    for (const List& list : vertices.lists) {
      for (; k < list.fields_before; ++k) take_value(cursor, fields[k], rows);
      skip_list(cursor);
    }
    for (; k < fields.size(); ++k) take_value(cursor, fields[k], rows);
    if (!cursor.take_word().empty())
      cursor.fail("has more than the header's " + to_string(fields.size()) + " values");
  }
  if (is_last && cursor.skip_blank_lines())
    cursor.fail("has more than the header's " + to_string(vertices.count) + " vertices");
  return {nullptr, vertices.count, fields, std::move(rows)};
}

/// Takes the rows of an element with lists off the data. Returns them without the lists.
std::string take_rows(std::string_view& data, const Element& element, bool is_big_endian,
                      const std::string& name) {
  const auto take = [&](size_t count, size_t size) {
    if (count > data.size() / size) {
      throw Error::bad_file(name, "the file ends within the element " + quote(element.name) +
                                      ", or the length of a list is wrong");
    }
    const std::string_view bytes = data.substr(0, count * size);
    data.remove_prefix(bytes.size());
    return bytes;
  };
  std::string rows;
  for (size_t row = 0; row < element.count; ++row) {
    size_t done = 0;
    for (const List& list : element.lists) {
      rows += take(list.bytes_before - done, 1);
      done = list.bytes_before;
      std::string digits(take(list.length_size, 1));
      if (!is_big_endian) std::reverse(digits.begin(), digits.end());
      size_t length = 0;
      for (const unsigned char digit : digits) length = (length << 8) | digit;
      take(length, list.item_size);
    }
    rows += take(element.size - done, 1);
  }
  return rows;
}

PointRecords read_binary(std::string_view data, Header& header, const Element* vertices,
                         const std::string& name) {
  const size_t total = data.size();
  const auto fail_size = [&](size_t more) {
    throw Error::bad_file(name, "the header promises " + to_string(total - data.size() + more) +
                                    " bytes of data, but the file has " + to_string(total));
  };
  for (Element* element = header.elements.data();; ++element) {
    std::string stripped;
    const char* const rows = data.data();
    if (element->lists.empty()) {
      const size_t size = element->count * element->size;
      if (size > data.size()) fail_size(size);
      data.remove_prefix(size);
    } else {
      stripped = take_rows(data, *element, header.format == "binary_big_endian", name);
    }
    if (element != vertices) continue;
    const bool is_last = element == &header.elements.back();
    if (is_last && data.find_first_not_of("\r\n") != std::string_view::npos) fail_size(0);
    for (BinaryField& field : element->fields) field.stride = element->size;
    return {rows, element->count, element->fields, std::move(stripped)};
  }
}

}  // namespace

PointRecords detail::ply_records(std::string_view bytes, const std::string& name) {
  // A cursor takes only text, and the header ends before the first zero byte of any binary data.
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  Cursor cursor(text, name);
  const bool ends_lines_in_two = cursor.rest().substr(cursor.rest_of_line().size(), 2) == "\r\n";
  Header header = parse_header(cursor);
  const bool is_ascii = header.format == "ascii";

  size_t lines_before = 0;
  for (Element& element : header.elements) {
    if (element.name != "vertex") {
      lines_before += element.count;
      continue;
    }
    const bool is_last = &element == &header.elements.back();
    if (is_ascii && text.size() < bytes.size())
      throw Error::bad_file(name, "the format is ascii, but the file has a zero byte");
    if (is_ascii) return read_ascii(cursor, lines_before, element, is_last);
    const size_t start = text.size() - cursor.rest().size() + (ends_lines_in_two ? 2 : 1);
    return read_binary(bytes.substr(std::min(start, bytes.size())), header, &element, name);
  }
  throw Error::bad_file(name, "has no vertex element");
}

PointTable parse_ply(std::string_view bytes, const std::string& name) {
  return detail::decode_points(detail::ply_records(bytes, name), name);
}

}  // namespace yawbox::io
