#include "yawbox/io/kitti_labels.hpp"

#include <algorithm>
#include <cmath>

#include "io/kitti/fields.hpp"
#include "io/text/decimal.hpp"
#include "io/text/lines.hpp"
#include "yawbox/error.hpp"

namespace yawbox::io {
namespace {

using detail::Cursor;
using detail::field_names;
using detail::fields_of;

constexpr std::size_t label_fields = 15;
constexpr std::size_t result_fields = 16;

/// Throws if the line at `cursor` has the wrong number of fields.
void check_field_count(Cursor cursor) {
  const std::string_view line = cursor.rest_of_line();
  std::size_t count = 0;
  bool starts_with_ids = true;
  for (auto word = cursor.take_word(); !word.empty(); word = cursor.take_word(), ++count) {
    if (count < 3) starts_with_ids &= parse_number(word).has_value() == (count < 2);
  }
  if (count == label_fields || count == result_fields) return;
  const bool is_tracking =
      starts_with_ids && count >= label_fields + 2 && count <= result_fields + 2;
  cursor.fail(quote(line) + " has " + std::to_string(count) + (count == 1 ? " field" : " fields") +
              ", but a KITTI label has 15, or 16 with a score" +
              (is_tracking ? "; it looks like a tracking label, which starts with a frame and a "
                             "track id"
                           : ""));
}

double take_number(Cursor& cursor, std::string_view name, const Cursor& line) {
  // Nearly every field is a bare number, whose end the conversion finds by itself.
  cursor.skip_blanks();
  const std::string_view rest = cursor.rest();
  double bare = 0;
  const auto result = detail::read_decimal(rest.data(), rest.data() + rest.size(), bare);
  Cursor after = cursor;
  after.advance(result.ptr - rest.data());
  const bool is_whole_word = after.at_line_end() || detail::is_blank(after.peek());
  if (result.ec == std::errc() && is_whole_word && std::isfinite(bare)) {
    cursor = after;
    return bare;
  }

  const std::string_view word = cursor.take_word();
  const auto value = parse_number(word);
  if (value && std::isfinite(*value)) return *value;
  check_field_count(line);
  cursor.fail(detail::number_problem(name, word));
}

void read_object(Cursor& cursor, KittiObject& object) {
  const Cursor line = cursor;
  object.line = cursor.line();
  object.type = cursor.take_word();
  const auto numbers = fields_of(object);
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    *numbers[k] = take_number(cursor, field_names[k], line);
  }
  cursor.skip_blanks();
  if (cursor.at_line_end()) return;
  object.score = take_number(cursor, "score", line);
  if (!cursor.take_word().empty()) check_field_count(line);
}

/// A line that lost a field would otherwise pass for a label among results.
void check_scores_agree(const std::vector<KittiObject>& objects, const std::string& name) {
  const KittiObject* first = nullptr;
  for (const KittiObject& object : objects) {
    if (object.is_dont_care()) continue;
    if (first == nullptr) first = &object;
    if (object.score.has_value() == first->score.has_value()) continue;
    detail::fail_at(name, object.line,
                    std::string(object.score ? "has a score" : "has no score") +
                        " (a 16th field), unlike line " + std::to_string(first->line));
  }
}

void append_object(const KittiObject& object, std::size_t index, std::string& text) {
  const auto fail = [index](const std::string& problem) {
    throw Error("write_kitti_labels: object " + std::to_string(index) + ": " + problem);
  };
  const auto append = [&](std::string_view name, double value) {
    const Digits digits(value);
    if (!std::isfinite(value)) fail(detail::number_problem(name, digits.view()));
    text.append(" ").append(digits.view());
  };

  const auto splits_word = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  if (object.type.empty() || std::any_of(object.type.begin(), object.type.end(), splits_word)) {
    fail("the type must be one word, but is " + quote(object.type));
  }
  text += object.type;
  const auto numbers = fields_of(object);
  for (std::size_t k = 0; k < numbers.size(); ++k) append(field_names[k], *numbers[k]);
  if (object.score) append("score", *object.score);
  text += '\n';
}

}  // namespace

std::vector<KittiObject> parse_kitti_labels(std::string_view text, const std::string& name) {
  std::vector<KittiObject> objects;
  Cursor cursor(text, name);
  for (; cursor.skip_blank_lines(); cursor.skip_line()) read_object(cursor, objects.emplace_back());
  check_scores_agree(objects, name);
  return objects;
}

std::vector<KittiObject> read_kitti_labels(const std::string& path) {
  return parse_kitti_labels(read_file(path), path);
}

void write_kitti_labels(const std::vector<KittiObject>& objects, Output& output) {
  std::string text;
  for (std::size_t i = 0; i < objects.size(); ++i) append_object(objects[i], i, text);
  output.write(text);
}

}  // namespace yawbox::io
