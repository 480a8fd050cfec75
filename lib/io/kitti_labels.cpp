#include "yawbox/io/kitti_labels.hpp"

#include <algorithm>
#include <cmath>

#include "io/columns.hpp"
#include "io/kitti.hpp"

namespace yawbox::io {
namespace {

using detail::Cursor;
using detail::field_names;
using detail::fields_of;

using detail::label_fields;
using detail::LabelFile;

/// Fewer than a label has, so that two lines that ran together are refused.
constexpr std::size_t max_further_fields = 12;

constexpr double sensor_height = 3;  // metres, at most
constexpr double beside_sensor = 6;  // metres; nearer objects do not show which axis is up

/// Whether a y is that of the road below a vehicle's camera.
bool is_road_level(double y) { return y >= 1 && y <= 2.5; }

std::size_t count_words(Cursor cursor) {
  std::size_t count = 0;
  while (!cursor.take_word().empty()) ++count;
  return count;
}

bool starts_with_ids(Cursor line) {
  return parse_number(line.take_word()) && parse_number(line.take_word()) &&
         !parse_number(line.take_word());
}

/// Throws if the line at `cursor` has too few or too many fields.
void check_field_count(const Cursor& cursor) {
  const std::size_t count = count_words(cursor);
  const std::size_t least = label_fields + (starts_with_ids(cursor) ? 2 : 0);
  if (count >= least && count <= least + max_further_fields) return;
  cursor.fail(quote(cursor.rest_of_line()) + " has " + std::to_string(count) +
              (count == 1 ? " field" : " fields") + ", but a KITTI label has " +
              std::to_string(least) +
              (count < least ? ", or one more with a score" : ", and at most 12 more"));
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

void read_object(Cursor& cursor, LabelFile& file) {
  const Cursor start = cursor;
  detail::LabelLine& line = file.lines.emplace_back();
  if (file.is_tracking) {
    if (!starts_with_ids(start))
      cursor.fail("does not start with a frame and a track, unlike the lines before it");
    for (int k = 0; k < 2; ++k) cursor.take_word();
    line.before = start.rest().substr(0, start.rest().size() - cursor.rest().size());
  }
  KittiObject& object = file.objects.emplace_back();
  object.line = cursor.line();
  object.type = cursor.take_word();
  const auto numbers = fields_of(object);
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    *numbers[k] = take_number(cursor, field_names[k], start);
  }
  line.after = cursor.take_until([](char c) { return c == '#' || detail::is_line_end(c); });
  line.whole = start.rest().substr(0, start.rest().size() - cursor.rest().size());
}

/// A line that lost a field would otherwise pass for a label among results.
void count_further_fields(LabelFile& file, const std::string& name) {
  const KittiObject* first = nullptr;
  for (std::size_t k = 0; k < file.objects.size(); ++k) {
    const KittiObject& object = file.objects[k];
    const std::size_t count = count_words({file.lines[k].after, name});
    if (count > max_further_fields)
      detail::fail_at(name, object.line,
                      "has more than the limit of 12 fields after those of a KITTI label");
    if (object.is_dont_care()) continue;
    if (first == nullptr) {
      first = &object;
      file.further_fields = count;
    }
    if (count == file.further_fields) continue;
    const char* const problem = count + file.further_fields > 1 ? "has another number of fields"
                                : count == 1                    ? "has a score (a 16th field)"
                                                                : "has no score (a 16th field)";
    detail::fail_at(name, object.line, problem + (", unlike line " + std::to_string(first->line)));
  }
}

std::string_view word_at(std::string_view text, std::size_t index, const std::string& name) {
  Cursor cursor(text, name);
  while (index-- > 0) cursor.take_word();
  return cursor.take_word();
}

/// Alone, a 16th field is the score unless it is a name. Among others it may as well be a camera's
/// number, so it must look like one.
bool starts_with_scores(const LabelFile& file, const std::string& name) {
  bool has_fraction = false;
  for (std::size_t k = 0; k < file.lines.size(); ++k) {
    if (file.objects[k].is_dont_care()) continue;
    const std::string_view word = word_at(file.lines[k].after, 0, name);
    const auto value = parse_number(word);
    if (file.further_fields == 1)
      return value || word.find_first_not_of("0123456789+-.,%") == std::string_view::npos;
    if (!value || *value < 0 || *value > 1) return false;
    has_fraction |= !detail::is_count(word);
  }
  return has_fraction || file.further_fields == 0;
}

void read_scores(LabelFile& file, const std::string& name, Reader& reader) {
  const std::size_t first = label_fields + (file.is_tracking ? 2 : 0) + 1;
  detail::Source stated;
  if (!reader.options().columns.empty()) {
    detail::ColumnNames numbers;
    for (std::size_t k = 0; k < file.further_fields; ++k)
      numbers.emplace_back(std::to_string(first + k));
    stated = detail::find_source("score", numbers, reader.options().columns);
  }
  if (stated.choice) reader.used.columns[*stated.choice] = true;
  if (!stated.columns.empty()) file.score_field = stated.columns[0];
  if (!stated.choice && starts_with_scores(file, name)) file.score_field = 0;

  for (std::size_t k = 0; file.score_field && k < file.lines.size(); ++k) {
    KittiObject& object = file.objects[k];
    const std::string_view word = word_at(file.lines[k].after, *file.score_field, name);
    if (word.empty()) continue;
    object.score = parse_number(word);
    if (!object.score || !std::isfinite(*object.score))
      detail::fail_at(name, object.line, detail::number_problem("score", word));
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

LabelFile parse_label_file(std::string_view text, const std::string& name, Reader& reader) {
  LabelFile file;
  Cursor cursor(text, name);
  cursor.require_utf8();
  file.is_tracking = cursor.skip_comments() && starts_with_ids(cursor);
  for (; cursor.skip_comments(); cursor.skip_line()) read_object(cursor, file);
  count_further_fields(file, name);
  read_scores(file, name, reader);
  return file;
}

void refuse_tracking_labels(const LabelFile& file, const std::string& name) {
  if (!file.is_tracking) return;
  detail::fail_at(
      name, file.objects.front().line,
      "is a tracking label, which starts with a frame and a track; `eval boxes` and read_boxes "
      "take those");
}

}  // namespace

std::vector<KittiObject> parse_kitti_labels(std::string_view text, const std::string& name) {
  Reader reader;
  LabelFile file = parse_label_file(text, name, reader);
  refuse_tracking_labels(file, name);
  return std::move(file.objects);
}

std::vector<KittiObject> read_kitti_labels(const std::string& path) {
  return parse_kitti_labels(read_file(path), path);
}

void write_kitti_labels(const std::vector<KittiObject>& objects, Output& output) {
  std::string text;
  for (std::size_t i = 0; i < objects.size(); ++i) append_object(objects[i], i, text);
  output.write(text);
}

namespace detail {

bool is_like_kitti_label(Cursor line) {
  const bool starts_with_type = starts_with_ids(line) || !parse_number(Cursor(line).take_word());
  std::size_t numbers = 0;
  std::size_t names = 0;
  for (auto word = line.take_word(); !word.empty(); word = line.take_word()) {
    if (word.back() == ',' || word.back() == ';' || word == "|") return false;
    ++(word.find_first_of("+-.0123456789") == 0 ? numbers : names);
  }
  constexpr std::size_t least_numbers =
      10;  // of 14, so that a damaged label gets a label's message
  return numbers > names && numbers >= (starts_with_type ? least_numbers : label_fields);
}

void UpAxis::add(const Point& location) {
  ++count_;
  for (const int axis : {0, 1, 2}) {
    sums_[axis] += location[axis];
    sizes_[axis] += std::abs(location[axis]);
    squares_[axis] += location[axis] * location[axis];
  }
  constexpr double road_side = 15;  // metres; four lanes
  const auto [x, y, z] = location;
  are_all_alongside_ &= std::abs(x) < road_side && is_road_level(y) && z > 0;
}

bool UpAxis::is_plainly_z() const {
  const auto [x, y, z] = sizes_;
  return !are_all_alongside_ && z < std::max(y, sensor_height * count_) &&
         std::hypot(x, y) > beside_sensor * count_;
}

bool UpAxis::is_plainly_y() const {
  // What a camera sees lies ahead of it, within its range, and on ground that is a little below it.
  constexpr double camera_range = 150;  // metres, on average
  const double depth = sums_[2] / count_;
  const double level = sums_[1] / count_;
  if (!(depth > beside_sensor && depth < camera_range && level > 0 && level < sensor_height))
    return false;
  const auto spread = [&](int axis) {
    return std::sqrt(std::max(squares_[axis] / count_ - std::pow(sums_[axis] / count_, 2), 0.0));
  };
  // A z that is large but level is an altitude, and one that grows far slower than x is a hill.
  constexpr double flatness = 3;
  if (spread(0) > flatness * std::max(spread(2), beside_sensor)) return false;
  if (is_road_level(level) && spread(1) < 1) return true;
  return spread(1) < sensor_height && spread(2) > std::max(sensor_height, flatness * spread(1));
}

LabelFile LabelReader::parse(std::string_view text, const std::string& path) {
  constexpr double not_given = -10;
  LabelFile file = parse_label_file(text, path, reader_);
  for (KittiObject& object : file.objects) {
    if (object.is_dont_care()) continue;
    if (object.rotation_y != not_given || object.length > 0) {
      object.rotation_y = headings_.take(object.rotation_y, path, object.line);
    }
    if (reader_.options().angles == AngleUnit::degrees && object.alpha != not_given) {
      object.alpha = radians_of(object.alpha);
    }
    if (object.length > 0) up_.add(object.location);
  }
  return file;
}

std::vector<KittiObject> LabelReader::read_frame(const std::string& path) {
  const std::string text = reader_.text(path);
  LabelFile file = parse(text, path);
  refuse_tracking_labels(file, path);
  for (KittiObject& object : file.objects) {
    const auto box = stated_box(object);
    if (!box || object.length <= 0) continue;
    const KittiObject moved = to_kitti_object(*box, KittiCalibration::axes_only());
    object.location = moved.location;
    object.rotation_y = moved.rotation_y;
  }
  return std::move(file.objects);
}

std::optional<Box<double>> LabelReader::stated_box(const KittiObject& object) const {
  const KittiAxes axes = label_axes(reader_).value_or(KittiAxes::camera);
  if (axes == KittiAxes::camera) return std::nullopt;
  const auto [x, y, z] = object.location;
  const double rise = axes == KittiAxes::lidar_bottom ? object.height / 2 : 0;
  return Box<double>{x, y, z + rise, object.length, object.width, object.height, object.rotation_y};
}

void LabelReader::finish(const std::string& path) {
  headings_.finish(path);
  reader_.used.angles = true;
  reader_.used.axes |= label_axes(reader_).has_value();
  reader_.used.other_axes = path;
  if (label_axes(reader_) || !up_.is_plainly_z()) return;
  throw Error::bad_file(
      path, concat("the labels do not look like camera coordinates, as their z is a height rather "
                   "than a depth",
                   lidar_axes_advice(), "; otherwise give ", Error::mention("axes", "camera")));
}

std::string lidar_axes_advice() {
  return concat("; if they are in the LiDAR's frame, give ", Error::mention("axes", "lidar"),
                " (z is the centre) or ", Error::mention("axes", "lidar_bottom"), ", and no ",
                Error::mention("calibration"));
}

}  // namespace detail

}  // namespace yawbox::io
