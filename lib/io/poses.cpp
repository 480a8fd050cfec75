// Reads files of poses.

#include <algorithm>
#include <cmath>

#include "io/columns.hpp"
#include "io/sources.hpp"
#include "yawbox/io/kitti_folder.hpp"
#include "yawbox/io/pose_table.hpp"

namespace yawbox::io {
namespace {

using detail::Cursor;
using detail::Names;

/// A matrix row by row. The last row is optional.
const Names matrix_names = {"r00", "r01", "r02", "tx", "r10", "r11", "r12", "ty",
                            "r20", "r21", "r22", "tz", "r30", "r31", "r32", "r33"};
constexpr std::size_t matrix_size = 12;

Pose pose_of(const std::vector<double>& numbers, const std::string& name, std::int64_t line) {
  try {
    return Pose(View<const double>(numbers));
  } catch (const Error& error) {
    detail::fail_at(name, line, error.what());
  }
}

/// Without a header, the fields get the matrix's names.
detail::TableHeader find_pose_header(std::string_view text, const std::string& name,
                                     const Reader& reader) {
  Cursor first(text, name);
  if (!first.skip_comments()) throw Error::bad_file(name, "has no poses");
  // NumPy writes a header as a comment. Any other comment above the numbers is passed over.
  const std::string_view comments = text.substr(0, text.size() - first.rest().size());
  const std::string_view line = first.rest_of_line();
  const bool starts_with_number =
      line.find_first_of("0123456789") == line.find_first_not_of(" \t\"+-.");
  if (!starts_with_number || comments.find("r00") != std::string_view::npos)
    return detail::find_named_header(
        {text, name}, {matrix_names.begin(), matrix_names.begin() + matrix_size}, reader);

  detail::TableHeader header = detail::header_of_numbers(first);
  const std::size_t count = header.names.size();
  if (count != matrix_size && count != matrix_names.size())
    first.fail(
        concat("has ", count, " numbers, but a pose is a 3 x 4 or 4 x 4 matrix, row by row"));
  header.names.assign(matrix_names.begin(),
                      matrix_names.begin() + static_cast<std::ptrdiff_t>(count));
  return header;
}

/// Where frames repeat from drive to drive, the drive's name goes before theirs.
TableColumn pose_frames(const TableColumns& columns, const std::string& name,
                        const RowLines& lines) {
  TableColumn frames = *find_column(columns, "frame");
  const auto first_repeat = [&] {
    const std::vector<std::int32_t> ids = Categories::for_frames().ids(frames);
    std::int64_t row = 0;
    while (row < frames.size() && ids[row] == row) ++row;
    return row;
  };
  detail::check_frames(frames, name, lines);
  if (auto parts = detail::drive_columns(columns);
      !parts.empty() && first_repeat() < frames.size()) {
    parts.push_back(&frames);
    frames = detail::joined(parts, "frame");
  }
  const std::int64_t row = first_repeat();
  if (row == frames.size()) return frames;
  detail::fail_at(name, lines.line_of(row), "frame " + quote(frames[row]) + " has a pose already");
}

PoseTable parse_pose_rows(std::string_view text, const std::string& name, Reader& reader) {
  detail::TableHeader header = find_pose_header(text, name, reader);
  const Names numbers(
      matrix_names.begin(),
      matrix_names.begin() +
          static_cast<std::ptrdiff_t>(header.is_absent() ? header.names.size() : matrix_size));
  detail::TableReader rows(header, numbers, {});
  PoseTable table{name, {}, {}, {}};
  RowLines lines;
  for (std::int64_t row = 0; rows.next(); ++row) {
    if (row == max_poses) rows.fail(concat("is past the limit of ", max_poses, " poses"));
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      const double value = rows.numbers()[k];
      if (!std::isfinite(value))
        rows.fail(detail::number_problem(numbers[k], Digits(value).view()));
    }
    lines.add(row, rows.line());
    table.poses.push_back(pose_of(rows.numbers(), name, rows.line()));
  }

  TableColumns columns = rows.take_text_columns();
  detail::name_group(columns, "frame", reader);
  const detail::Clock clock(columns);
  if (find_column(columns, "frame") != nullptr) {
    table.frames = pose_frames(columns, name, lines);
  } else if (!columns.empty()) {
    header.start.fail("a table of poses needs a frame column");
  }
  if (clock.is_present()) table.times.emplace();
  for (std::int64_t row = 0; table.times && row < table.frames->size(); ++row) {
    if (std::isnan(table.times->emplace_back(clock.time(row))))
      detail::fail_at(name, lines.line_of(row), clock.problem(row));
  }
  if (table.poses.empty()) throw Error::bad_file(name, "has no poses");
  return table;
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
    throw Error::bad_file(name, "cannot be converted, as the calibration is no rigid motion");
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
    throw Error::bad_file(
        table.name,
        "the poses drive along z, which must point up; if they are a KITTI camera's, "
        "give its " +
            Error::mention("calibration"));
  }
  for (std::size_t k = 0; k < table.poses.size(); ++k) {
    if (table.poses[k].rotate({0, 0, 1}).z >= least_uprightness) continue;
    const std::string frame =
        table.frames ? quote((*table.frames)[static_cast<std::int64_t>(k)]) : std::to_string(k);
    throw Error::bad_file(
        table.name,
        "the pose of frame " + frame +
            " tips z over, but z must point up both in the boxes' frame and in the fixed one");
  }
}

/// An odometry sequence's file has a line `Tr`, which is already rectified.
KittiCalibration parse_calibration(std::string_view text, const std::string& name) {
  for (Cursor cursor(text, name); cursor.skip_blank_lines(); cursor.skip_line()) {
    if (cursor.take_word() != "Tr:") continue;
    std::vector<double> numbers;
    for (auto word = cursor.take_word(); !word.empty(); word = cursor.take_word()) {
      if (!std::isfinite(numbers.emplace_back(parse_number(word).value_or(NAN))))
        cursor.fail(detail::number_problem("an entry of Tr", word));
    }
    return KittiCalibration(pose_of(numbers, name, cursor.line()).matrix());
  }
  return parse_kitti_calibration(text, name);
}

}  // namespace

PoseTable parse_poses(std::string_view text, const std::string& name,
                      const std::optional<KittiCalibration>& calibration) {
  Reader reader;
  PoseTable table = parse_pose_rows(text, name, reader);
  make_upright(table, calibration);
  return table;
}

PoseTable Reader::poses(const std::string& path) {
  std::optional<KittiCalibration> calibration;
  if (std::string file = options_.calibration; !file.empty()) {
    if (detail::is_folder(file)) {
      const std::vector<FrameFile> files = list_kitti_files(file);
      if (files.empty()) throw Error::bad_file(file, "holds no calibration");
      file = files.front().path;
    }
    calibration = parse_calibration(text(file), file);
    used.calibration = true;
  }
  PoseTable table = parse_pose_rows(text(path), path, *this);
  make_upright(table, calibration);
  return table;
}

PoseTable read_poses(const std::string& path, const ReadOptions& options) {
  return Reader(options).poses(path);
}

}  // namespace yawbox::io
