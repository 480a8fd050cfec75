#include "yawbox/io/pcd.hpp"

#ifdef YAWBOX_HAS_LZF
#include <lzf.h>
#endif

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <iterator>
#include <limits>

#include "io/points.hpp"
#include "io/sources.hpp"

namespace yawbox::io {
namespace {

using detail::Cursor;
using detail::fail_at;
using detail::number_problem;
using std::int64_t;
using std::to_string;
using yawbox::detail::read;

// The header.

enum class PcdEncoding { ascii, binary, binary_compressed };

struct PcdHeader {
  PcdCloud cloud;                ///< all but its bytes
  std::vector<PcdField> layout;  ///< the cloud's fields and the padding between them
  PcdEncoding encoding;
};

bool is_padding(const PcdField& field) { return field.name == std::string_view("_"); }

constexpr int64_t max_points = 2'000'000'000;  // rows are numbered in 32 bits
constexpr int64_t max_point_bytes = 1 << 20;   // far above any descriptor; sizes cannot overflow

/// One line of the header.
struct Entry {
  [[noreturn]] void fail(const std::string& problem) const {
    fail_at(*file, line, keyword + (' ' + problem));
  }
  void expect(std::size_t count) const {
    if (words.size() != count)
      fail("has " + to_string(words.size()) + " values, but needs " + to_string(count));
  }
  int64_t integer(std::size_t index, int64_t most) const {
    const double value = parse_number(words[index]).value_or(-1);
    if (!(value >= 0 && value <= static_cast<double>(most) && value == std::floor(value))) {
      fail("is " + quote(words[index]) + ", but must be a whole number from 0 to " +
           to_string(most));
    }
    return static_cast<int64_t>(value);
  }
  bool is_given() const { return line != 0; }

  const char* keyword;
  const std::string* file = nullptr;
  int64_t line = 0;
  std::vector<std::string_view> words{};
};

struct Entries {
  /// Up to and with DATA.
  Entries(Cursor& cursor, bool ends_at_zero) {
    for (; !data.is_given(); cursor.skip_line()) {
      if (!cursor.skip_blank_lines()) {
        cursor.fail(
            ends_at_zero
                ? "there is a zero byte before any DATA line; the file is damaged, or is not PCD"
                : "the PCD header ends without a DATA line");
      }
      const std::string_view keyword = cursor.take_word();
      if (keyword[0] != '#') read(find(keyword, cursor), cursor);
    }
    if (!size.is_given() && !type.is_given()) {  // up to version 0.5, all fields are floats
      size.words.assign(fields.words.size(), "4");
      type.words.assign(fields.words.size(), "F");
      size.file = type.file = data.file;
      size.line = type.line = data.line;
    }
    for (const Entry* entry : {&fields, &size, &type}) {
      if (!entry->is_given()) data.fail(std::string("must come after ") + entry->keyword);
    }
    if (!width.is_given() && !points.is_given()) data.fail("must come after WIDTH or POINTS");
  }

  Entry version{"VERSION"}, fields{"FIELDS"}, size{"SIZE"}, type{"TYPE"}, count{"COUNT"};
  Entry width{"WIDTH"}, height{"HEIGHT"}, viewpoint{"VIEWPOINT"}, points{"POINTS"}, data{"DATA"};

 private:
  Entry& find(std::string_view keyword, const Cursor& cursor) {
    if (equal_ignoring_case(keyword, "COLUMNS")) return fields;  // its name up to version 0.5
    for (Entry* entry :
         {&version, &fields, &size, &type, &count, &width, &height, &viewpoint, &points, &data}) {
      if (equal_ignoring_case(keyword, entry->keyword)) return *entry;
    }
    cursor.fail(quote(keyword) + " is not a keyword of a PCD header, which ends with a DATA line");
  }

  static void read(Entry& entry, Cursor& cursor) {
    if (entry.is_given()) cursor.fail(entry.keyword + std::string(" is given twice"));
    entry.file = &cursor.name();
    entry.line = cursor.line();
    for (auto word = cursor.take_word(); !word.empty() && word[0] != '#';
         word = cursor.take_word()) {
      if (entry.words.size() == max_columns)
        entry.fail("has more than " + to_string(max_columns) + " values");
      entry.words.push_back(word);
    }
  }
};

PcdEncoding encoding_of(const Entry& data) {
  data.expect(1);
  const char* const names[] = {"ascii", "binary", "binary_compressed"};
  for (std::size_t i = 0; i < std::size(names); ++i) {
    if (equal_ignoring_case(data.words[0], names[i])) return static_cast<PcdEncoding>(i);
  }
  data.fail("is " + quote(data.words[0]) + ", but must be ascii, binary or binary_compressed");
}

PcdField field_of(const Entries& entries, std::size_t index) {
  const std::string_view type = entries.type.words[index];
  const std::size_t kind = std::string_view("fiub").find(to_lower(type[0]));
  if (type.size() != 1 || kind == std::string_view::npos)
    entries.type.fail("is " + quote(type) + ", but must be F, I, U or B");
  // A boolean is an unsigned 0 or 1.
  PcdField field{std::string(entries.fields.words[index]), "FIUU"[kind],
                 static_cast<int>(entries.size.integer(index, max_point_bytes)),
                 entries.count.is_given() ? entries.count.integer(index, max_point_bytes) : 1, 0};
  const bool is_wide = field.size == 4 || field.size == 8;
  const bool is_narrow = field.type != 'F' && (field.size == 1 || field.size == 2);
  if (!is_wide && !is_narrow && !is_padding(field)) {
    entries.size.fail("of " + quote(field.name) + " is " + to_string(field.size) +
                      ", but must be " + (field.type == 'F' ? "4 or 8" : "1, 2, 4 or 8"));
  }
  return field;
}

void read_fields(const Entries& entries, PcdHeader& header) {
  PcdCloud& cloud = header.cloud;
  const std::size_t count = entries.fields.words.size();
  for (const Entry* entry : {&entries.size, &entries.type, &entries.count}) {
    if (entry->is_given()) entry->expect(count);
  }
  for (std::size_t i = 0; i < count; ++i) {
    PcdField field = field_of(entries, i);
    if (header.encoding == PcdEncoding::ascii) {
      if (field.type == 'F') field.size = sizeof(double);
      if (is_padding(field)) field.size = 0;  // rows may leave it out, so no data would bound it
    }
    field.offset = cloud.stride;
    cloud.stride += field.size * field.count;
    if (cloud.stride > max_point_bytes)
      entries.fields.fail("take more than " + to_string(max_point_bytes) + " bytes a point");
    header.layout.push_back(field);
    if (is_padding(field) || field.count == 0) continue;
    if (cloud.field(field.name) != nullptr)
      entries.fields.fail("has " + quote(field.name) + " twice");
    cloud.fields.push_back(field);
  }
  for (const std::string axis : {"x", "y", "z"}) {
    const PcdField* field = cloud.field(axis);
    if (field == nullptr) entries.fields.fail("has no " + axis + ", but needs x, y and z");
    if (field->count != 1) entries.count.fail("of " + axis + " must be 1");
  }
}

void read_shape(const Entries& entries, PcdCloud& cloud) {
  const auto single = [](const Entry& entry) {
    entry.expect(1);
    return entry.integer(0, max_points);
  };
  cloud.width = single(entries.width.is_given() ? entries.width : entries.points);
  if (entries.width.is_given() && entries.height.is_given()) cloud.height = single(entries.height);
  if (cloud.size() > max_points)
    entries.height.fail("makes more than " + to_string(max_points) + " points");
  if (entries.points.is_given() && single(entries.points) != cloud.size()) {
    entries.points.fail("is " + to_string(single(entries.points)) + ", but WIDTH x HEIGHT is " +
                        to_string(cloud.size()));
  }
}

void read_viewpoint(const Entry& entry, PcdCloud& cloud) {
  if (!entry.is_given()) return;
  entry.expect(cloud.viewpoint.size());
  for (std::size_t i = 0; i < cloud.viewpoint.size(); ++i) {
    cloud.viewpoint[i] = parse_number(entry.words[i]).value_or(NAN);
    if (!std::isfinite(cloud.viewpoint[i]))
      fail_at(*entry.file, entry.line, number_problem(entry.keyword, entry.words[i]));
  }
}

/// Leaves the cursor at the first byte of the data. `ends_at_zero` says why its text may end early.
PcdHeader parse_pcd_header(Cursor& cursor, bool ends_at_zero) {
  const Entries entries(cursor, ends_at_zero);
  PcdHeader header{{}, {}, encoding_of(entries.data)};
  read_fields(entries, header);
  read_shape(entries, header.cloud);
  read_viewpoint(entries.viewpoint, header.cloud);
  return header;
}

// The data.

template <class Visit>
auto with_type(const PcdField& field, const Visit& visit) {
  return detail::with_binary_type(to_lower(field.type), field.size, visit);
}

template <class T>
std::optional<T> parse_value(std::string_view word) {
  if constexpr (std::is_integral_v<T>) {
    T value{};
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error == std::errc() && end == word.data() + word.size()) return value;
  }
  const std::optional<double> number = detail::read_number(word);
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
    if (!parse_number(word)) cursor.fail(number_problem(field.name, word));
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
  std::vector<std::string_view> row_words;
  int64_t row = 0;
  for (; cursor.skip_blank_lines(); cursor.skip_line()) {
    row_words.clear();
    int64_t words = 0;
    for (auto word = cursor.take_word(); !word.empty() && word[0] != '#';
         word = cursor.take_word()) {
      if (++words <= padded) row_words.emplace_back(word.data(), word.size());
    }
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
    auto word = row_words.begin();
    for (const PcdField& field : words == padded ? header.layout : cloud.fields) {
      for (int64_t k = 0; k < field.count; ++k, ++word) {
        if (!is_padding(field))
          store_word(*word, field, point + field.offset + k * field.size, cursor);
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
  const std::string sizes = "the header promises " + to_string(size) +
                            " bytes of data, but the file has " + to_string(available);
  if (available < size) throw Error::bad_file(name, sizes + "; it is cut short");
  if (data.find_first_not_of(std::string_view("\0\r\n", 3), size) != std::string_view::npos)
    throw Error::bad_file(name, sizes + "; the header is wrong, or the file is damaged");
  return data.substr(0, size);
}

std::string decompress([[maybe_unused]] std::string_view packed,
                       [[maybe_unused]] std::uint32_t size, const std::string& name) {
#ifdef YAWBOX_HAS_LZF
  constexpr std::size_t max_ratio = 88;  // LZF's longest match, 264 bytes, takes 3
  if (size > max_ratio * packed.size()) {
    throw Error::bad_file(name, to_string(packed.size()) + " compressed bytes cannot hold the " +
                                    to_string(size) + " that the header promises");
  }
  // liblzf reads a byte past a stream that ends within a match, which the copy's terminator covers.
  const std::string source(packed);
  std::string bytes(size, '\0');
  if (lzf_decompress(source.c_str(), source.size(), bytes.data(), size) != size)
    throw Error::bad_file(name, "the compressed data is damaged: it does not decode to " +
                                    to_string(size) + " bytes");
  return bytes;
#else
  throw Error::bad_file(name, "binary_compressed data needs a build of yawbox with liblzf");
#endif
}

/// Two sizes, then LZF of each field's values in turn.
void read_compressed(std::string_view data, PcdHeader& header, const std::string& name) {
  PcdCloud& cloud = header.cloud;
  constexpr std::size_t sizes_bytes = 2 * sizeof(std::uint32_t);
  if (cloud.size() == 0) return;
  if (data.size() < sizes_bytes)
    throw Error::bad_file(name, "the file ends before its compressed data");
  const auto size = read<std::uint32_t>(data.data() + sizeof(std::uint32_t));
  const std::string_view packed =
      take_data(data.substr(sizes_bytes), read<std::uint32_t>(data.data()), name);

  // PCL leaves padding out of compressed data; other writers keep it.
  if (size != cloud.size() * cloud.stride) {
    cloud.stride = 0;
    for (PcdField& field : cloud.fields) {
      field.offset = cloud.stride;
      cloud.stride += field.size * field.count;
    }
  }
  if (size != cloud.size() * cloud.stride) {
    throw Error::bad_file(name, "the compressed data holds " + to_string(size) +
                                    " bytes, but the header's points need " +
                                    to_string(cloud.size() * cloud.stride));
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

/// Returns binary data where it lies. Data of another encoding goes into the cloud's bytes.
std::string_view parse_cloud(std::string_view bytes, const std::string& name, PcdCloud& cloud) {
  // A cursor takes only text, and the header ends before the first zero byte of any binary data.
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  Cursor cursor(text, name);
  PcdHeader header = parse_pcd_header(cursor, text.size() < bytes.size());
  const std::string_view data = bytes.substr(text.size() - cursor.rest().size());
  if (header.encoding == PcdEncoding::binary_compressed) {
    read_compressed(data, header, name);
  } else if (header.encoding == PcdEncoding::ascii) {
    if (text.size() < bytes.size()) {
      throw Error::bad_file(name,
                            "DATA is ascii, but the file has a zero byte; it is binary or damaged");
    }
    read_ascii(cursor, header);
  }
  cloud = std::move(header.cloud);
  return header.encoding == PcdEncoding::binary ? take_data(data, cloud.size() * cloud.stride, name)
                                                : std::string_view();
}

detail::PointRecords records_of(const PcdCloud& cloud, const char* data) {
  detail::PointRecords records{data, static_cast<std::size_t>(cloud.size()), {}};
  for (const PcdField& field : cloud.fields) {
    if (field.count != 1) continue;
    records.fields.push_back(
        {field.name, to_lower(field.type), static_cast<std::size_t>(field.size), false,
         static_cast<std::size_t>(field.offset), static_cast<std::size_t>(cloud.stride)});
  }
  records.sensor = {cloud.viewpoint[0], cloud.viewpoint[1], cloud.viewpoint[2]};
  return records;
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
                   [=](auto zero) { return static_cast<double>(read<decltype(zero)>(address)); });
}

std::vector<double> PcdCloud::values(const PcdField& field) const {
  std::vector<double> all(size() * field.count);
  with_type(field, [&](auto zero) {
    for (int64_t index = 0; size() > 0 && index < field.count; ++index) {
      const char* const first = bytes.data() + field.offset + index * field.size;
      for (int64_t point = 0; point < size(); ++point)
        all[point * field.count + index] =
            static_cast<double>(read<decltype(zero)>(first + point * stride));
    }
  });
  return all;
}

PcdCloud parse_pcd(std::string_view bytes, const std::string& name) {
  PcdCloud cloud;
  const std::string_view binary = parse_cloud(bytes, name, cloud);
  cloud.bytes += binary;
  return cloud;
}

PcdCloud read_pcd(const std::string& path) { return parse_pcd(detail::read_data_file(path), path); }

PointTable table_of(const PcdCloud& cloud) {
  return detail::decode_points(records_of(cloud, cloud.bytes.data()), "table_of");
}

detail::PointRecords detail::pcd_records(std::string_view bytes, const std::string& name) {
  PcdCloud cloud;
  const std::string_view binary = parse_cloud(bytes, name, cloud);
  PointRecords records = records_of(cloud, binary.data());
  records.rewritten = std::move(cloud.bytes);
  return records;
}

}  // namespace yawbox::io
