// Reads files of poses.

#include <algorithm>
#include <cmath>

#include "io/sources.hpp"
#include "io/timeline.hpp"
#include "yawbox/io/kitti_folder.hpp"

namespace yawbox::io {
namespace {

using detail::Cursor;
using detail::Names;

/// Row by row. The last row is optional.
const Names matrix_names = {"r00", "r01", "r02", "tx", "r10", "r11", "r12", "ty",
                            "r20", "r21", "r22", "tz", "r30", "r31", "r32", "r33"};
constexpr std::ptrdiff_t matrix_size = 12;
/// In the order of TUM's files.
const Names quaternion_names = {"x", "y", "z", "qx", "qy", "qz", "qw"};
/// The first fields of KITTI's GPS records, in degrees, metres and radians.
const Names oxts_names = {"lat", "lon", "alt", "roll", "pitch", "yaw"};
constexpr std::size_t oxts_size = 30;

Pose matrix_pose(const std::vector<double>& numbers, const std::string& name, std::int64_t line) {
  try {
    return Pose(View<const double>(numbers));
  } catch (const Error& error) {
    detail::fail_at(name, line, error.what());
  }
}

/// East, north and up by Mercator's projection, which is true to scale at the `latitude`.
Pose oxts_pose(const std::vector<double>& numbers, double latitude) {
  constexpr double earth_radius = 6378137;
  const double scale = earth_radius * std::cos(detail::radians_of(latitude));
  const double east = scale * detail::radians_of(numbers[1]);
  const double north = scale * std::asinh(std::tan(detail::radians_of(numbers[0])));
  // A heading may count whole turns, which `Pose` would take for degrees.
  const auto angle = [&](int k) { return std::remainder(numbers[k], 2 * pi); };
  return {east, north, numbers[2], angle(3), angle(4), angle(5)};
}

/// A file's header, and the names of its pose's numbers.
struct PoseLayout {
  detail::TableHeader header;
  Names numbers;
};

/// Without a header the count of numbers tells, and one before a pose is its frame or its time.
PoseLayout layout_by_count(const Cursor& first) {
  PoseLayout layout{detail::header_of_numbers(first), matrix_names};
  std::vector<std::string>& names = layout.header.names;
  const std::size_t count = names.size();
  if (count == oxts_size) {
    layout.numbers = oxts_names;
  } else if (count == quaternion_names.size() + 1) {
    layout.numbers = quaternion_names;
  } else if (count == matrix_size || count == matrix_size + 1) {
    layout.numbers.resize(matrix_size);
  } else if (count != matrix_names.size() && count != matrix_names.size() + 1) {
    first.fail(concat(
        "has ", count,
        " numbers, but a pose is a 3 x 4 or 4 x 4 matrix, perhaps after a frame or a time; TUM's "
        "time x y z qx qy qz qw; or 30 of KITTI's oxts. Any other order needs a header"));
  }
  const bool has_lead = count == layout.numbers.size() + 1;
  if (has_lead) names.front() = "time";
  std::copy(layout.numbers.begin(), layout.numbers.end(), names.begin() + (has_lead ? 1 : 0));
  return layout;
}

PoseLayout find_layout(std::string_view text, const std::string& name, Reader& reader) {
  const Cursor start(text, name);
  for (const Names& numbers :
       {Names(matrix_names.begin(), matrix_names.begin() + matrix_size), quaternion_names}) {
    if (std::optional<detail::TableHeader> header = detail::header_naming(start, numbers, reader))
      return {std::move(*header), numbers};
  }
  // Comments and empty rows may stand above the numbers.
  for (Cursor row = start; row.skip_comments(); row.skip_line()) {
    const std::string_view line = row.rest_of_line();
    const std::size_t first = line.find_first_not_of(" \t,;|\"+-.");
    if (first == std::string_view::npos) continue;
    if (detail::is_count(line.substr(first, 1))) return layout_by_count(row);
    row.fail(concat("the header ", quote(line),
                    " must name r00, r01, r02, tx and so on to tz, or x, y, z, qw, qx, qy and qz"));
  }
  throw Error::bad_file(name, "has no poses");
}

/// Whole numbers that are no timestamps count frames, also as NumPy writes them: 1.000e+00.
bool counts_frames(const TableColumn& lead) {
  for (std::int64_t row = 0; row < lead.size(); ++row) {
    const double number = lead.number(row);
    if (number < 0 || number != std::floor(number) || !std::isnan(detail::stamp_of(number)))
      return false;
  }
  return true;
}

void take_columns(TableColumns columns, const RowLines& lines, Reader& reader, PoseTable& table) {
  const detail::Choices& choices = reader.options().columns;
  detail::note_timing_choices(columns, reader);
  detail::name_group(columns, "frame", reader);
  if (const auto drives = detail::drive_columns(columns, choices); !drives.empty())
    table.drives = detail::joined(drives, "drive");
  if (const TableColumn* const frames = find_column(columns, "frame")) {
    detail::check_frames(*frames, table.name, lines);
    table.frames = *frames;
    const std::vector<std::int32_t> ids = Categories::for_frames().ids(
        table.drives ? detail::joined({&*table.drives, frames}, "frame") : *frames);
    for (std::int64_t row = 0; row < frames->size(); ++row) {
      if (ids[row] != row)
        detail::fail_at(table.name, lines.line_of(row),
                        "frame " + quote((*frames)[row]) + " has a pose already");
    }
  }
  const detail::Clock clock(columns, choices);
  if (clock.column() == nullptr) return;
  table.times.emplace();
  for (std::int64_t row = 0; row < clock.column()->size(); ++row) {
    if (std::isnan(table.times->emplace_back(clock.time(row))))
      detail::fail_at(table.name, lines.line_of(row), clock.problem(row));
  }
}

/// Reads one file after another. GPS records all take the first one's scale.
class PoseParser {
 public:
  explicit PoseParser(Reader& reader) : reader_(reader) {}

  /// Whether the poses are those of KITTI's IMU.
  bool has_read_oxts() const { return latitude_.has_value(); }

  PoseTable parse(std::string_view text, const std::string& name) {
    auto [header, numbers] = find_layout(text, name, reader_);
    const std::vector<std::string> units =
        header.is_absent() ? std::vector<std::string>()
                           : detail::name_numbers(header, numbers, numbers.size(), reader_);
    for (const std::string& unit : units) {
      if (!unit.empty() && unit != "m")
        header.start.fail("the header has the unit " + quote(unit) + ", but poses are in metres");
    }
    detail::TableReader rows(header, numbers, {});
    PoseTable table{name, {}, {}, {}};
    RowLines lines;
    for (std::int64_t row = 0; rows.next(); ++row) {
      if (row == max_poses) rows.fail(concat("is past the limit of ", max_poses, " poses"));
      lines.add(row, rows.line());
      table.poses.push_back(pose_in(rows, numbers, name));
    }
    if (table.poses.empty()) throw Error::bad_file(name, "has no poses");

    TableColumns columns = rows.take_text_columns();
    if (numbers == oxts_names) columns.clear();
    if (header.is_absent() && !columns.empty() && counts_frames(columns.front()))
      columns.front().rename("frame");
    take_columns(std::move(columns), lines, reader_, table);
    return table;
  }

 private:
  Pose pose_in(const detail::TableReader& rows, const Names& names, const std::string& name) {
    const std::vector<double>& n = rows.numbers();
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (!std::isfinite(n[k])) rows.fail(detail::number_problem(names[k], Digits(n[k]).view()));
    }
    if (n.size() == oxts_names.size()) {
      if (std::abs(n[0]) >= 90)
        rows.fail("has 30 numbers as KITTI's oxts do, but the first is no latitude");
      if (!latitude_) latitude_ = n[0];
      return oxts_pose(n, *latitude_);
    }
    if (n.size() != quaternion_names.size()) return matrix_pose(n, name, rows.line());
    constexpr double rounding = 0.05;  // of parts with two decimals
    if (!(std::abs(n[3] * n[3] + n[4] * n[4] + n[5] * n[5] + n[6] * n[6] - 1) < rounding))
      rows.fail("qx, qy, qz and qw are no unit quaternion");
    return detail::pose_of({n[0], n[1], n[2]}, n[6], n[3], n[4], n[5]);
  }

  Reader& reader_;
  std::optional<double> latitude_;
};

/// How far the sensor goes along its own z, and across it, in metres.
struct Travel {
  double along_z = 0;
  double level = 0;
};

Travel travel_of(const PoseTable& table) {
  const std::vector<Pose>& poses = table.poses;
  Travel travel;
  for (std::int64_t k = 1; k < static_cast<std::int64_t>(poses.size()); ++k) {
    if (table.drives && (*table.drives)[k] != (*table.drives)[k - 1]) continue;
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

/// Makes them the level frame's. The fixed frame is either level, as a map is, or leans as the
/// sensor does, as where odometry starts from its first scan.
void take_mount(std::vector<Pose>& poses, const Pose& mount) {
  const Pose to_points = mount.inverse();
  double gain = 0;  // in uprightness, if the fixed frame is levelled too
  for (Pose& pose : poses) {
    pose = pose * to_points;
    const Vector3<double> up = pose.rotate({0, 0, 1});
    gain += mount.rotate(up).z - up.z;
  }
  if (!(gain > 0)) return;
  for (Pose& pose : poses) pose = mount * pose;
}

void make_upright(PoseTable& table, const std::optional<KittiCalibration>& calibration,
                  const std::optional<Pose>& mount) {
  // A parked sensor's poses jitter in any direction, and no road climbs so steeply.
  constexpr double plain_distance = 2;
  constexpr double plain_slope = 2;
  // The cosine of 60 degrees. No vehicle leans so far, and a camera's axes lean by 90.
  constexpr double least_uprightness = 0.5;

  Travel travel = travel_of(table);
  const bool are_of_camera = calibration && travel.along_z > travel.level;
  if (are_of_camera) {
    const Pose to_camera = lidar_to_camera(*calibration, table.name);
    const Pose to_lidar = to_camera.inverse();
    for (Pose& pose : table.poses) pose = to_lidar * pose * to_camera;
  }
  if (mount) {
    take_mount(table.poses, *mount);
    travel = travel_of(table);
  }
  if (!are_of_camera && travel.along_z > std::max(plain_distance, plain_slope * travel.level)) {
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
            " tips z over, but z must point up both in the boxes' frame and in the fixed one" +
            (mount ? "" : "; if the sensor is tilted, give its " + Error::mention("mount")));
  }
}

/// The 3 x 4 matrix on the line of a calibration that starts with one of the keys.
std::optional<Pose> find_matrix(std::string_view text, const std::string& name, const Names& keys) {
  for (Cursor cursor(text, name); cursor.skip_blank_lines(); cursor.skip_line()) {
    std::string_view key = cursor.take_word();
    if (key.back() == ':') key.remove_suffix(1);
    if (std::find(keys.begin(), keys.end(), key) == keys.end()) continue;
    std::vector<double> numbers;
    for (auto word = cursor.take_word(); !word.empty(); word = cursor.take_word()) {
      if (!std::isfinite(numbers.emplace_back(parse_number(word).value_or(NAN))))
        cursor.fail(detail::number_problem(concat("an entry of ", key), word));
    }
    return matrix_pose(numbers, name, cursor.line());
  }
  return std::nullopt;
}

/// Of a folder: the file with the poses' name, or else the one that the labels took, or else any if
/// they are all alike.
std::string calibration_for(const std::string& poses, Reader& reader) {
  const std::string& given = reader.options().calibration;
  if (!detail::is_folder(given)) return given;
  const std::vector<FrameFile> files = list_kitti_files(given);
  if (const FrameFile* const own = find_kitti_file(files, frame_of_file(poses))) return own->path;
  std::vector<std::string> paths = reader.used.calibration_files;
  if (paths.empty())
    std::transform(files.begin(), files.end(), std::back_inserter(paths),
                   [](const FrameFile& file) { return file.path; });
  if (paths.empty()) throw Error::bad_file(given, "holds no calibration");
  const std::string first = read_file(paths.front());
  for (const std::string& path : paths) {
    if (read_file(path) != first)
      throw Error::bad_file(given, concat("has no file named as ", poses,
                                          " is, and its files differ; give one file as ",
                                          Error::mention("calibration")));
  }
  return paths.front();
}

/// Makes the poses the LiDAR's, by the calibration that goes with the file or folder `path`.
void calibrate(PoseTable& table, bool are_of_imu, const std::string& path, Reader& reader,
               const std::optional<Pose>& mount) {
  if (reader.options().calibration.empty()) return make_upright(table, std::nullopt, mount);
  reader.used.calibration = true;
  const std::string file = calibration_for(path, reader);
  const std::string text = reader.text(file);
  if (const auto imu_to_lidar = find_matrix(text, file, {"Tr_imu_velo", "Tr_imu_to_velo"});
      imu_to_lidar && are_of_imu) {
    for (Pose& pose : table.poses) pose = pose * imu_to_lidar->inverse();
  }
  // An odometry sequence's file has a line `Tr`, which is already rectified.
  const std::optional<Pose> rectified = find_matrix(text, file, {"Tr"});
  make_upright(
      table,
      rectified ? KittiCalibration(rectified->matrix()) : parse_kitti_calibration(text, file),
      mount);
}

/// A file with one pose is a frame, as in KITTI's raw data, and any other is a drive.
PoseTable read_pose_folder(const std::string& folder, Reader& reader,
                           const std::optional<Pose>& mount) {
  PoseParser parser(reader);
  PoseTable all{folder, {}, TableColumn("frame"), std::vector<double>(), TableColumn("drive")};
  bool has_frames = true;
  for (const FrameFile& file : list_kitti_files(folder)) {
    PoseTable part = parser.parse(reader.text(file.path), file.path);
    const bool is_frame = part.poses.size() == 1 && !part.frames;
    if (!is_frame) calibrate(part, parser.has_read_oxts(), file.path, reader, mount);
    has_frames = has_frames && (is_frame || part.frames);
    for (std::size_t k = 0; k < part.poses.size(); ++k) {
      all.poses.push_back(part.poses[k]);
      all.frames->push_back(part.frames ? (*part.frames)[static_cast<std::int64_t>(k)]
                                        : file.frame);
      const double stamp = is_frame ? detail::stamp_of(parse_number(file.frame).value_or(0)) : NAN;
      if (part.times || !std::isnan(stamp))
        all.times->push_back(part.times ? (*part.times)[k] : stamp);
      if (!is_frame) all.drives->push_back(file.frame);
    }
  }
  const std::size_t count = all.poses.size();
  if (count == 0) throw Error::bad_file(folder, "holds no file of poses");
  if (!has_frames) all.frames.reset();
  if (all.times->size() != count) all.times.reset();
  if (all.drives->size() == 0) {
    all.drives.reset();
    calibrate(all, parser.has_read_oxts(), folder, reader, mount);
  } else if (all.drives->size() != static_cast<std::int64_t>(count)) {
    throw Error::bad_file(
        folder,
        "has files of one pose, which are frames, beside files of several, which are drives");
  }
  return all;
}

}  // namespace

PoseTable parse_poses(std::string_view text, const std::string& name,
                      const std::optional<KittiCalibration>& calibration) {
  Reader reader;
  PoseTable table = PoseParser(reader).parse(text, name);
  make_upright(table, calibration, std::nullopt);
  return table;
}

PoseTable Reader::poses(const std::string& path, const std::optional<Pose>& mount) {
  if (detail::is_folder(path)) return read_pose_folder(path, *this, mount);
  PoseParser parser(*this);
  PoseTable table = parser.parse(text(path), path);
  calibrate(table, parser.has_read_oxts(), path, *this, mount);
  return table;
}

PoseTable read_poses(const std::string& path, const ReadOptions& options) {
  return Reader(options).poses(path);
}

}  // namespace yawbox::io
