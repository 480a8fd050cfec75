#include "fuzz/targets.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>

#include "io/crc32.hpp"
#include "support/table.hpp"
#include "yawbox/average_precision.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/nuscenes_tracking.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox::test {
namespace {

using std::string_view;

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

/// Stands in for a file, since syncing one would take most of the fuzzer's time.
class Pipe {
 public:
  Pipe() {
    require(::pipe(ends_) == 0 && ::fcntl(ends_[1], F_SETPIPE_SZ, 1 << 18) > 0, "a pipe opens");
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() { ::close(ends_[0]); }

  /// Call once. Returns the path from which to read.
  template <class Write>
  std::string fill(const Write& write) {
    io::Output output(path_of(ends_[1]));
    ::close(ends_[1]);
    write(output);
    output.commit();
    return path_of(ends_[0]);
  }

 private:
  static std::string path_of(int descriptor) { return "/dev/fd/" + std::to_string(descriptor); }

  int ends_[2] = {};
};

/// For a reader that takes a folder.
struct ScratchFolder {
  ScratchFolder() { require(::mkdtemp(path.data()) != nullptr, "a folder can be made"); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code error;
    std::filesystem::remove_all(path, error);
  }

  std::string path = std::filesystem::temp_directory_path() / "yawbox-fuzz-XXXXXX";
};

template <class Value, class Write>
std::string written(const Value& value, const Write& write) {
  Pipe pipe;
  return io::read_file(pipe.fill([&](io::Output& output) { write(value, output); }));
}

/// What `read` gives, or nothing if it refuses the file.
template <class Read>
auto attempt(const std::string& name, const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error& error) {
    require(string_view(error.what()).rfind(name + ": ", 0) == 0, "a message names its file");
    return std::nullopt;
  }
}

template <class Parse>
auto parsed(string_view bytes, const Parse& parse) {
  return attempt("input", [&] { return parse(bytes, "input"); });
}

template <class Read>
auto read_as_file(string_view bytes, const Read& read) {
  Pipe pipe;
  const std::string path = pipe.fill([&](io::Output& output) { output.write(bytes); });
  return attempt(path, [&] { return read(path); });
}

void check_columns(const io::TableColumns& columns, std::int64_t rows) {
  for (const io::TableColumn& column : columns) {
    require(column.size() == rows, "a column has a text for each row");
    const std::vector<std::int32_t> ids = io::Categories::for_labels().ids(column);
    require(ids.empty() || ids[0] == 0, "ids start at 0");
    const std::optional<Column> numbers = column.numbers();
    require(!numbers || numbers->rows() == rows, "a column has a number for each row");
  }
}

void check_box_table(const io::BoxTable& table) {
  check_columns(table.columns, table.size());
  const auto write = [](const io::BoxTable& t, io::Output& out) { io::write_box_table(t, out); };
  const std::string text = written(table, write);
  io::ReadOptions options;
  options.angles = io::AngleUnit::radians;
  options.all_frames = true;
  const io::BoxTable again = io::parse_box_table(text, "copy", options);
  require(same_bits(again.values, table.values) && again.scores == table.scores &&
              written(again, write) == text,
          "a box table reads back");

  constexpr std::size_t most_filled = 101;  // frames for each that has boxes
  const auto frames =
      attempt("copy", [&] { return io::frames_in_time(again, "copy", nullptr, 10); });
  require(!frames || frames->size() <= most_filled * again.size(), "frames follow the data");
}

bool boxes(string_view bytes) {
  const auto table = parsed(bytes, [](string_view text, const std::string& name) {
    return io::parse_box_table(text, name);
  });
  if (table) check_box_table(*table);
  return table.has_value();
}

bool is_sound(const std::optional<io::PointTable>& table, string_view bytes) {
  if (!table) return false;
  check_columns(table->columns, table->size());
  const auto stored =
      std::count_if(table->columns.begin(), table->columns.end(),
                    [](const io::TableColumn& column) { return !column.is_spelled(); });
  require(table->size() * (3 + stored) <= 3 * static_cast<std::int64_t>(bytes.size()),
          "memory follows the data");
  return true;
}

bool points(string_view bytes) { return is_sound(parsed(bytes, io::parse_point_table), bytes); }

/// The same for a file whose `start` shows its format, which `read_scan` reads without a table.
bool is_sound_cloud(const std::optional<io::PointTable>& table, string_view bytes,
                    string_view start) {
  if (table && bytes.substr(0, start.size()) == start) {
    const auto expected = attempt("input", [&] { return io::scan_of(*table, "input"); });
    const auto read =
        read_as_file(bytes, [](const std::string& path) { return io::read_scan(path); });
    // An int64 that goes through a double is rounded twice.
    const auto agree = [](float a, float b) {
      return std::isnan(a) ? std::isnan(b) : std::nextafter(a, b) == b;
    };
    require(read.has_value() == expected.has_value() &&
                (!read || std::equal(read->values.begin(), read->values.end(),
                                     expected->values.begin(), expected->values.end(), agree)),
            "a scan is that of its table");
  }
  return is_sound(table, bytes);
}

bool npy(string_view bytes) {
  return is_sound_cloud(parsed(bytes, io::parse_npy), bytes, "\x93NUMPY");
}
bool ply(string_view bytes) { return is_sound_cloud(parsed(bytes, io::parse_ply), bytes, "ply\n"); }

bool scan(string_view bytes) {
  const auto read =
      read_as_file(bytes, [](const std::string& path) { return io::read_scan(path); });
  if (read) require(read->values.size() % read->width == 0, "a scan holds whole points");
  return read.has_value();
}

/// Whatever `read_boxes` takes for one file: label files, and the tools' JSON.
bool box_file(string_view bytes) {
  io::ReadOptions options;
  options.encoding = "UTF-16";
  const auto file =
      read_as_file(bytes, [&](const std::string& path) { return io::Reader(options).boxes(path); });
  if (file) check_box_table(file->table);
  return file.has_value();
}

bool matches(string_view bytes) {
  const auto record = parsed(bytes, io::parse_box_matches<float>);
  if (!record) return false;
  const std::string text = written(*record, io::write_box_matches<float>);
  const BoxMatches<float> again = io::parse_box_matches<float>(text, "copy");
  require(same_bits(again.pred_scores, record->pred_scores) &&
              written(again, io::write_box_matches<float>) == text,
          "a record reads back");
  const double mean = box_average_precision(*record).mean;
  require(mean >= 0 && mean <= 1, "average precision is from 0 to 1");
  return true;
}

bool labels(string_view bytes) {
  box_file(bytes);
  auto objects = parsed(bytes, io::parse_kitti_labels);
  if (!objects) return false;
  for (KittiObject& object : *objects) {
    // The writer is stricter about a type than the reader is.
    const auto is_unusual = [](unsigned char c) { return c < '!' || c > '~'; };
    std::replace_if(object.type.begin(), object.type.end(), is_unusual, '?');
  }
  const std::string text = written(*objects, io::write_kitti_labels);
  require(written(io::parse_kitti_labels(text, "copy"), io::write_kitti_labels) == text,
          "labels read back");

  std::vector<KittiObject> detections = *objects;
  for (KittiObject& detection : detections) detection.score = detection.score.value_or(1);
  KittiEvaluator evaluator;
  evaluator.add_frame(*objects, detections);
  for (const KittiClassReport& report : evaluator.report().classes) {
    for (const KittiScore& score : report.scores) {
      for (const KittiCurve& curve : score.curves) {
        require(curve.r11 >= 0 && curve.r11 <= 100, "a KITTI score is from 0 to 100");
      }
    }
  }
  return true;
}

bool calibration(string_view bytes) {
  const auto maps = parsed(bytes, io::parse_kitti_calibration);
  if (!maps) return false;
  for (const double part : maps->to_lidar({0, 0, 0})) {
    require(std::isfinite(part), "the camera has a place");
  }
  return true;
}

bool split(string_view bytes) {
  const auto frames = parsed(bytes, io::parse_kitti_split);
  if (!frames) return false;
  std::string text;
  for (const std::string& frame : *frames) text += "frame/" + frame + ".txt\n";
  require(io::parse_kitti_split(text, "copy") == *frames, "a split reads back");
  return true;
}

bool pcd(string_view bytes) {
  const auto cloud = parsed(bytes, io::parse_pcd);
  if (!cloud) return false;
  require(static_cast<std::int64_t>(cloud->bytes.size()) == cloud->size() * cloud->stride,
          "a cloud holds all its points");
  require(cloud->bytes.size() <= 88 * bytes.size(), "memory follows the data");
  for (const io::PcdField& field : cloud->fields) {
    require(field.offset + field.size * field.count <= cloud->stride, "a field lies in its point");
    const std::vector<double> all = cloud->values(field);
    require(all.empty() ||
                same_bits(std::vector{all.back()},
                          std::vector{cloud->value(cloud->size() - 1, field, field.count - 1)}),
            "a field's values are its points'");
  }
  check_columns(io::table_of(*cloud).columns, cloud->size());
  return true;
}

/// With the right size and checksum, which no mutation would find.
std::string sealed(std::string bytes) {
  constexpr std::size_t size_offset = 16;
  const std::uint64_t size = bytes.size();
  if (size < size_offset + sizeof size + sizeof(std::uint32_t)) return bytes;
  const std::size_t body = size - sizeof(std::uint32_t);
  detail::write(&bytes[size_offset], size);
  detail::write(&bytes[body], io::detail::crc32({bytes.data(), body}));
  return bytes;
}

bool objects(string_view bytes) {
  parsed(bytes, io::parse_objects);
  const auto stored = parsed(sealed(std::string(bytes)), io::parse_objects);
  if (!stored) return false;
  const auto write = [](const ObjectDatabase& d, io::Output& out) { io::write_objects(d, out); };
  require(io::parse_objects(written(*stored, write), "copy") == *stored, "objects read back");
  require(stored->with_min_points(0) == *stored, "every object can be selected");
  if (stored->size() == 0) return true;
  try {
    PasteBoxes paste(*stored, {{stored->contents().labels()(0), 2}}, {true, 1});
    const Scene scene = paste(stored->contents());
    require(scene.box_count() >= stored->size(), "pasting removes no box");
  } catch (const Error&) {  // Labels may lack names.
  }
  return true;
}

bool poses(string_view text) {
  std::optional<io::KittiCalibration> calibration;
  if (text.size() % 2 == 0) calibration = io::KittiCalibration::axes_only();
  const auto table = attempt("poses", [&] { return io::parse_poses(text, "poses", calibration); });
  if (!table) return false;
  const std::size_t count = table->poses.size();
  require(!table->times || table->times->size() == count, "each pose has a time");
  require(!table->frames || static_cast<std::size_t>(table->frames->size()) == count,
          "each pose has a frame");
  for (const Pose& pose : table->poses) require(pose.rotate({0, 0, 1}).z > 0, "z points up");

  static const io::BoxTable two_frames = io::parse_box_table(
      "frame,time,x,y,z,dx,dy,dz,yaw\n2,0.1,0,0,0,1,1,1,0\n0,0,0,0,0,1,1,1,0\n", "poses");
  const auto frames =
      attempt("poses", [&] { return io::frames_in_time(two_frames, "poses", &*table); });
  require(!frames || frames->front().drive != frames->back().drive ||
              frames->front().time < frames->back().time,
          "time rises");
  return true;
}

bool footprint(string_view bytes) {
  const auto ring = parsed(bytes, io::parse_footprint);
  if (!ring || ring->empty()) return ring.has_value();
  const View<const double> corners(&ring->front().x, static_cast<std::int64_t>(ring->size()), 2);
  Workspace workspace;
  const auto again = io::parse_footprint(io::footprint_text(corners, workspace), "copy");
  require(ring->size() >= 3 && again.size() <= 4 * ring->size(), "a footprint reads back");
  return true;
}

bool nuscenes_results(string_view bytes) {
  const auto table = parsed(bytes, io::parse_nuscenes_boxes);
  if (table) check_columns(table->columns, table->size());
  static const io::NuScenesSplit split{"own",
                                       false,
                                       {{{"a"}, {"b", {}, {}, "", 2}, {"c", {}, {}, "", 1}},
                                        {{{1, 2, 0, 4, 2, 2, 0}, {}, 0, 0, 0, -1, true, 0}}}};
  const auto results = read_as_file(
      bytes, [](const std::string& path) { return io::read_nuscenes_results(path, split); });
  if (!results) return false;
  const double ap = evaluate_nuscenes(split.truth, results->boxes, {2.0}).mean_ap;
  require(ap >= 0 && ap <= 1, "mAP is from 0 to 1");
  try {
    const double amota = evaluate_nuscenes_tracks(split.truth, results->boxes, true).metrics[0];
    require(amota >= 0 && amota <= 1, "AMOTA is from 0 to 1");
  } catch (const Error&) {
    require(!results->boxes.empty(), "only boxes can be refused");
  }
  return true;
}

/// The bytes are all tables, with a line of "#" after each.
bool nuscenes_tables(string_view bytes) {
  static const ScratchFolder folder;
  for (const char* table :
       {"splits", "scene", "sample", "category", "attribute", "instance", "sensor",
        "calibrated_sensor", "sample_data", "ego_pose", "sample_annotation"}) {
    const string_view text = bytes.substr(0, bytes.find('#'));
    std::ofstream(folder.path + '/' + table + ".json") << text;
    bytes.remove_prefix(std::min(text.size() + 1, bytes.size()));
  }
  io::NuScenesSplit split;
  try {
    const io::BoxTable table = io::read_boxes(folder.path).table;
    check_columns(table.columns, table.size());
    split = io::read_nuscenes_split(folder.path, "own");
  } catch (const Error& error) {
    require(string_view(error.what()).rfind(folder.path, 0) == 0, "a message names its file");
    return false;
  }
  const double ap = evaluate_nuscenes(split.truth, split.truth.boxes).mean_ap;
  require(ap >= 0 && ap <= 1, "mAP is from 0 to 1");
  return true;
}

bool waymo(string_view bytes) {
  const auto table = parsed(bytes, io::parse_waymo_boxes);
  if (table) check_columns(table->columns, table->size());
  const auto read = [&](io::WaymoFields fields) {
    return read_as_file(
        bytes, [&](const std::string& path) { return io::read_waymo_objects(path, fields); });
  };
  const auto found = read(io::WaymoFields::lidar);
  const auto mode = static_cast<WaymoMode>(bytes.size() % 3);
  const auto truth = mode == WaymoMode::let ? read(io::WaymoFields::camera) : found;
  if (!found || !truth) return false;
  try {
    for (const WaymoGroup& group : evaluate_waymo(*truth, *found, {mode, 0.5}).groups) {
      require(group.scores.aph >= 0 && group.scores.ap < 1.001F, "AP is from 0 to 1");
      for (const WaymoCounts& at : group.counts) {
        require(at.hits >= 0 && at.misses >= 0 && at.false_alarms >= 0, "no count is negative");
      }
    }
  } catch (const Error&) {  // The objects may make no truth.
  }
  return true;
}

}  // namespace

const std::vector<FuzzTarget>& fuzz_targets() {
  static const std::vector<FuzzTarget> targets = {{"boxes", boxes},
                                                  {"points", points},
                                                  {"matches", matches},
                                                  {"labels", labels},
                                                  {"calibration", calibration},
                                                  {"split", split},
                                                  {"pcd", pcd},
                                                  {"objects", objects},
                                                  {"npy", npy},
                                                  {"ply", ply},
                                                  {"scan", scan},
                                                  {"box_file", box_file},
                                                  {"poses", poses},
                                                  {"footprint", footprint},
                                                  {"nuscenes_results", nuscenes_results},
                                                  {"nuscenes_tables", nuscenes_tables},
                                                  {"waymo", waymo}};
  return targets;
}

}  // namespace yawbox::test
