#include "io/points/pcd_header.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io::detail {
namespace {

using std::int64_t;
using std::to_string;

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
    for (const Entry* entry : {&fields, &size, &type}) {
      if (!entry->is_given()) data.fail(std::string("must come after ") + entry->keyword);
    }
    if (!width.is_given() && !points.is_given()) data.fail("must come after WIDTH or POINTS");
  }

  Entry version{"VERSION"}, fields{"FIELDS"}, size{"SIZE"}, type{"TYPE"}, count{"COUNT"};
  Entry width{"WIDTH"}, height{"HEIGHT"}, viewpoint{"VIEWPOINT"}, points{"POINTS"}, data{"DATA"};

 private:
  Entry& find(std::string_view keyword, const Cursor& cursor) {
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
  const std::size_t kind = std::string_view("fiu").find(to_lower(type[0]));
  if (type.size() != 1 || kind == std::string_view::npos)
    entries.type.fail("is " + quote(type) + ", but must be F, I or U");
  PcdField field{std::string(entries.fields.words[index]), "FIU"[kind],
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

}  // namespace

PcdHeader parse_pcd_header(Cursor& cursor, bool ends_at_zero) {
  const Entries entries(cursor, ends_at_zero);
  PcdHeader header{{}, {}, encoding_of(entries.data)};
  read_fields(entries, header);
  read_shape(entries, header.cloud);
  read_viewpoint(entries.viewpoint, header.cloud);
  return header;
}

}  // namespace yawbox::io::detail
