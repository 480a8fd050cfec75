#include "yawbox/io/pose_table.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iterator>

#include "io/files/reading.hpp"
#include "io/text/fields.hpp"
#include "io/text/table_reader.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/kitti_folder.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace {

using detail::Cursor;

constexpr std::size_t matrix_size = 12;
constexpr std::size_t square_size = 16;
constexpr std::string_view number_names[] = {"r00", "r01", "r02", "tx",  "r10", "r11", "r12",
                                             "ty",  "r20", "r21", "r22", "tz",  "time"};

Pose pose_of(View<const double> numbers, const std::string& name, std::int64_t line) {
  try {
    return Pose(numbers);
  } catch (const Error& error) {
    detail::fail_at(name, line, error.what());
  }
}

void add_pose(const Pose& pose, std::int64_t line, PoseTable& table) {
  if (static_cast<std::int64_t>(table.poses.size()) == max_poses) {
    detail::fail_at(table.name, line,
                    "is past the limit of " + std::to_string(max_poses) + " poses");
  }
  table.poses.push_back(pose);
}

/// Moves to the next line that is neither empty nor a comment.
bool skip_to_row(Cursor& cursor) {
  for (; cursor.skip_blank_lines(); cursor.skip_line()) {
    const std::string_view line = cursor.rest_of_line();
    const std::size_t first = line.find_first_not_of(" \t,;\"");
    if (first != std::string_view::npos && line[first] != '#') return true;
  }
  return false;
}

char separator_of(std::string_view line) {
  for (const char mark : {';', ','}) {
    if (line.find(mark) != std::string_view::npos) return mark;
  }
  return ' ';
}

Pose read_line(Cursor cursor) {
  std::string scratch;
  const char separator = separator_of(cursor.rest_of_line());
  double numbers[square_size];
  std::size_t count = 0;
  do {
    const std::string_view field = detail::take_field(cursor, separator, scratch);
    if (field.empty() && count >= matrix_size) continue;
    std::string text(field);
    if (separator == ';') std::replace(text.begin(), text.end(), ',', '.');
    const std::optional<double> value = parse_number(text);
    if (!value || !std::isfinite(*value)) {
      cursor.fail(detail::number_problem("field " + std::to_string(count + 1), field));
    }
    if (count < square_size) numbers[count] = *value;
    ++count;
  } while (detail::skip_separator(cursor, separator));
  if (count != matrix_size && count != square_size) {
    cursor.fail("has " + std::to_string(count) +
                " numbers, but a pose is a 3 x 4 or 4 x 4 matrix, row by row");
  }
  return pose_of({numbers, static_cast<std::int64_t>(count)}, cursor.name(), cursor.line());
}

void read_table(const Cursor& cursor, PoseTable& table) {
  detail::TableReader reader(cursor, {std::begin(number_names), std::end(number_names)},
                             matrix_size);
  if (!reader.has("frame")) reader.fail("a table of poses needs a frame column");
  if (reader.has("time")) table.times.emplace();
  const TextColumn& frames = *find_column(reader.text_columns(), "frame");
  auto known = Categories::for_frames();
  for (std::int64_t row = 0; reader.next(); ++row) {
    const std::vector<double>& numbers = reader.numbers();
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      if (std::isfinite(numbers[k])) continue;
      reader.fail(detail::number_problem(number_names[k], Digits(numbers[k]).view()));
    }
    if (frames[row].empty()) reader.fail("frame is empty");
    if (known.id(frames[row]) != row)
      reader.fail("frame " + quote(frames[row]) + " has a pose already");
    add_pose(pose_of({numbers.data(), matrix_size}, table.name, reader.line()), reader.line(),
             table);
    if (table.times) table.times->push_back(numbers[matrix_size]);
  }
  table.frames = *find_column(reader.take_text_columns(), "frame");
}

/// How far the sensor goes along its own z, and across it, in metres.
struct Travel {
  double along_z = 0;
  double level = 0;
};

Travel travel_of(const std::vector<Pose>& poses) {
  Travel travel;
  for (std::size_t k = 1; k < poses.size(); ++k) {
    const Vector3<double> step = poses[k - 1].inverse() * poses[k].translation();
    travel.along_z += std::abs(step.z);
    travel.level += std::hypot(step.x, step.y);
  }
  return travel;
}

Pose lidar_to_camera(const KittiCalibration& calibration, const std::string& name) {
  const Point origin = calibration.to_camera({0, 0, 0});
  Matrix3x4 matrix{};
  for (std::size_t col = 0; col < 4; ++col) {
    Point unit{};
    if (col < 3) unit[col] = 1;
    const Point moved = calibration.to_camera(unit);
    for (std::size_t row = 0; row < 3; ++row) {
      matrix[4 * row + col] = col < 3 ? moved[row] - origin[row] : origin[row];
    }
  }
  try {
    return matrix;
  } catch (const Error&) {
    throw Error(name + ": cannot be converted, as the calibration is no rigid motion");
  }
}

void make_upright(PoseTable& table, const std::optional<KittiCalibration>& calibration) {
  // A parked sensor's poses jitter in any direction, and no road climbs so steeply.
  constexpr double plain_distance = 2;
  constexpr double plain_slope = 2;
  // The cosine of 60 degrees. No vehicle leans so far, and a camera's axes lean by 90.
  constexpr double least_uprightness = 0.5;

  const Travel travel = travel_of(table.poses);
  if (calibration && travel.along_z > travel.level) {
    const Pose to_camera = lidar_to_camera(*calibration, table.name);
    const Pose to_lidar = to_camera.inverse();
    for (Pose& pose : table.poses) pose = to_lidar * pose * to_camera;
  } else if (travel.along_z > std::max(plain_distance, plain_slope * travel.level)) {
    throw Error(table.name +
                ": the poses drive along z, which must point up; if they are a KITTI camera's, "
                "give its calibration with --calib");
  }
  for (std::size_t k = 0; k < table.poses.size(); ++k) {
    if (table.poses[k].rotate({0, 0, 1}).z >= least_uprightness) continue;
    const std::string frame =
        table.frames ? quote((*table.frames)[static_cast<std::int64_t>(k)]) : std::to_string(k);
    throw Error(table.name + ": the pose of frame " + frame +
                " tips z over, but z must point up both in the boxes' frame and in the fixed one");
  }
}

/// A header has a name, where a pose starts with a number.
bool starts_with_number(std::string_view line) {
  const std::size_t first = line.find_first_not_of(" \t\"+-.");
  return first != std::string_view::npos && line[first] >= '0' && line[first] <= '9';
}

/// An odometry sequence's file has a line `Tr`, which is already rectified.
KittiCalibration parse_calibration(std::string_view text, const std::string& name) {
  for (Cursor cursor(text, name); cursor.skip_blank_lines(); cursor.skip_line()) {
    if (cursor.take_word() != "Tr:") continue;
    cursor.skip_blanks();
    return KittiCalibration(read_line(cursor).matrix());
  }
  return parse_kitti_calibration(text, name);
}

}  // namespace

PoseTable parse_poses(std::string_view text, const std::string& name,
                      const std::optional<KittiCalibration>& calibration) {
  PoseTable table{name, {}, {}, {}};
  const Cursor start(text, name);
  Cursor row = start;
  if (!skip_to_row(row)) throw Error(name + ": has no poses");
  // NumPy writes a header as a comment.
  const std::string_view before = text.substr(0, text.size() - row.rest().size());
  const bool has_header = before.find("r00") != std::string_view::npos &&
                          before.find("frame") != std::string_view::npos;
  if (starts_with_number(row.rest_of_line()) && !has_header) {
    for (; skip_to_row(row); row.skip_line()) add_pose(read_line(row), row.line(), table);
  } else {
    read_table(start, table);
  }
  make_upright(table, calibration);
  return table;
}

PoseTable read_poses(const std::string& path, const ReadOptions& options) {
  detail::Reading reading(options);
  std::optional<KittiCalibration> calibration;
  if (std::string file = options.calibration; !file.empty()) {
    std::error_code error;
    if (std::filesystem::is_directory(file, error)) {
      const std::vector<KittiFile> files = list_kitti_files(file);
      if (files.empty()) throw Error(file + ": holds no calibration");
      file = files.front().path;
    }
    calibration = parse_calibration(reading.read_text(file), file);
  }
  return parse_poses(reading.read_text(path), path, calibration);
}

}  // namespace yawbox::io
