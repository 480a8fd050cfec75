#include "yawbox/io/data_set.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <utility>

#include "io/kitti.hpp"
#include "yawbox/io/kitti_folder.hpp"
#include "yawbox/io/kitti_frame.hpp"
#include "yawbox/io/output_files.hpp"
#include "yawbox/io/scene_scan.hpp"

namespace yawbox::io {
namespace {

namespace fs = std::filesystem;
using detail::carried_fields;
using detail::field_names;
using detail::fields_of;
using std::int64_t;

/// The folders of labels and of scans: KITTI's; OpenPCDet's and mmdetection3d's; and those of
/// labelCloud, SUSTechPOINTS and Supervisely.
constexpr std::pair<const char*, const char*> layouts[] = {{"label_2", "velodyne"},
                                                           {"labels", "points"},
                                                           {"labels", "pointclouds"},
                                                           {"label", "lidar"},
                                                           {"ann", "pointcloud"}};

/// The labels', the scans' and the calibrations'. KITTI's download has them in training/.
std::vector<std::string> find_folders(const fs::path& given) {
  if (!detail::is_folder(given)) {
    std::error_code error;
    throw Error::system(given, "is not a folder", fs::exists(given, error) ? ENOTDIR : ENOENT);
  }
  for (const fs::path& root : {given, given / "training"}) {
    for (const auto& [labels, scans] : layouts) {
      const bool is_kitti = std::string_view(labels) == layouts[0].first;
      if (detail::is_folder(root / labels) && (is_kitti || detail::is_folder(root / scans))) {
        return {root / labels, root / scans, root / "calib"};
      }
    }
  }
  throw Error::bad_file(
      given,
      "has no label_2 folder; a data set holds velodyne, label_2 and calib, or points "
      "and labels");
}

std::string find_scan(const std::string& folder, const std::string& frame) {
  const std::string stem = fs::path(folder) / frame;
  std::error_code error;
  for (const char* extension : {".bin", ".npy", ".pcd", ".ply", ".pcd.bin"}) {
    if (fs::exists(stem + extension, error)) return stem + extension;
  }
  throw Error::system(stem + ".bin",
                      "is missing, though the frame has labels; nor is there a .npy, .pcd or .ply",
                      ENOENT);
}

bool holds_kitti_labels(const BoxFile& boxes) {
  return find_column(boxes.table.columns, field_names[0]) != nullptr &&
         boxes.label_lines.size() == boxes.table.size();
}

/// The classes of all label files, so that every split of a set numbers them alike.
TableColumn classes_in(const std::vector<FrameFile>& files, ReadOptions options) {
  options.calibration.clear();
  options.angles = AngleUnit::radians;  // neither this nor the axes bears on a class
  options.axes = KittiAxes::camera;
  Reader reader(options);
  TableColumn classes;
  for (const FrameFile& file : files) {
    try {
      const BoxTable table = reader.boxes(file.path).table;
      for (int64_t row = 0; table.labels() != nullptr && row < table.size(); ++row)
        classes.push_back((*table.labels())[row]);
    } catch (const Error&) {  // It is reported to whoever asks for that frame.
    }
  }
  return classes;
}

/// `written` has every class of the set, and may be null.
Categories number_classes(const TableColumn* written, bool are_kitti) {
  constexpr double greatest_label = 65535;  // each label below it takes a name
  auto found = Categories::for_labels();
  if (written != nullptr) found.ids(*written);
  std::vector<std::string> names = found.names();

  auto classes = Categories::for_labels();
  for (const std::string& name : names) {
    const double number = parse_number(name).value_or(-1);
    if (number != std::floor(number) || number > greatest_label) continue;
    while (static_cast<double>(classes.names().size()) <= number)
      classes.id(std::to_string(classes.names().size()));
  }
  if (!are_kitti) {
    std::sort(names.begin(), names.end(), [](std::string_view a, std::string_view b) {
      return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(),
                                          [](char p, char q) { return to_lower(p) < to_lower(q); });
    });
  } else if (classes.names().empty()) {
    names.insert(names.begin(), {"Car", "Van", "Truck", "Pedestrian", "Person_sitting", "Cyclist",
                                 "Tram", "Misc"});
  }
  for (const std::string& name : names) classes.id(name);
  return classes;
}

std::vector<std::int32_t> labels_of(const BoxFile& boxes, Categories& classes) {
  if (boxes.table.size() == 0) return {};
  if (boxes.table.labels() == nullptr) throw Error::bad_file(boxes.path, "the boxes have no class");
  return classes.ids(*boxes.table.labels());
}

/// Gives a scene the boxes of one file. `labels` are those of all files.
void set_boxes(const BoxFile& file, const FolderPart& part, const std::vector<std::int32_t>& labels,
               Scene& scene) {
  const BoxTable& table = file.table;
  const int64_t count = part.end_row - part.first_row;
  Column boxes(ValueType::float32, count, 7);
  for (int64_t row = part.first_row; row < part.end_row; ++row) {
    if (part.frame != (*table.frames())[row])
      throw Error::bad_file(part.path, "holds several frames, but has one scan");
    const Box<float> box = box_cast<float>(box_at(table.boxes(), row));
    if (!geometry::is_valid(box))
      file.fail(row, concat("the ", quote((*table.labels())[row]), " is beyond float32's range"));
    set_box(boxes.view<float>(), row - part.first_row, box);
  }
  scene.set_boxes(std::move(boxes),
                  View<const std::int32_t>(labels.data() + part.first_row, count, 1));
  if (table.scores)
    scene.set_box_column("score",
                         View<const double>(table.scores->data() + part.first_row, count, 1));
  if (!holds_kitti_labels(file)) return;

  const auto add_column = [&](const char* name, const auto& value_of) {
    std::vector<double> values(count);
    for (int64_t k = 0; k < count; ++k) values[k] = value_of(part.first_row + k);
    scene.set_box_column(name, values);
  };
  const auto field = [&](const char* name, int64_t row) {
    return find_column(table.columns, name)->number(row);
  };
  for (std::size_t k = 0; k < carried_fields; ++k)
    add_column(field_names[k], [&](int64_t row) { return field(field_names[k], row); });
  add_column("bbox_height", [&](int64_t row) { return field("bottom", row) - field("top", row); });
}

/// A box's value in a column of any type; nothing if there is no such column.
std::optional<double> attribute(const Scene& scene, const char* name, int64_t row) {
  const auto found = scene.box_columns().find(name);
  if (found == scene.box_columns().end()) return std::nullopt;
  const Column& column = found->second;
  if (column.width() != 1) {
    throw Error("write_kitti_frame: the box column " + quote(name) +
                " must have one value a box, but has " + std::to_string(column.width()));
  }
  // A float32 truncation of 0.3 must not become 0.30000001, which is beyond KITTI's limit.
  if (column.type() == ValueType::float32) {
    return parse_number(Digits(column.view<float>()(row)).view());
  }
  return with_value_type(column.type(), [&](auto value) {
    return static_cast<double>(column.view<decltype(value)>()(row));
  });
}

/// Four decimals are coarser than float32's rounding, so a label comes back as it was read.
void round_geometry(KittiObject& o) {
  constexpr double four_decimals = 1e4;
  for (double* value : fields_of(o))
    *value = std::round(*value * four_decimals) / four_decimals + 0;
}

KittiObject object_of(const KittiFrame& kitti, int64_t row, const KittiCalibration& calibration) {
  const Scene& scene = kitti.scene;
  const std::int32_t label = scene.labels()(row);
  if (static_cast<std::size_t>(label) >= scene.label_names.size()) {
    throw Error("write_kitti_frame: box " + std::to_string(row) + " has the label " +
                std::to_string(label) + ", which label_names does not name");
  }
  KittiObject object = to_kitti_object(box_cast<double>(box_at(scene.boxes(), row)), calibration);
  const bool is_ignored = attribute(scene, "ignore_mask", row).value_or(0) != 0;
  object.type = is_ignored ? "DontCare" : scene.label_names[label];
  object.truncation = object.occlusion = 0;
  const auto is_given = [&](const char* name) { return scene.box_columns().count(name) != 0; };
  if (!std::all_of(field_names + carried_fields - 4, field_names + carried_fields, is_given)) {
    object.image_box = project_to_image(object, calibration, kitti.image_width, kitti.image_height);
  }
  round_geometry(object);
  for (std::size_t k = 0; k < carried_fields; ++k) {
    if (const auto value = attribute(scene, field_names[k], row)) *fields_of(object)[k] = *value;
  }
  object.score = attribute(scene, "score", row);
  return object;
}

struct KittiPaths {
  KittiPaths(const fs::path& folder, const std::string& frame)
      : scan(folder / "velodyne" / (frame + ".bin")),
        calibration(folder / "calib" / (frame + ".txt")),
        labels(folder / "label_2" / (frame + ".txt")) {}

  std::string scan;
  std::string calibration;
  std::string labels;
};

/// Reads labels under the options, which default to the set's own calibration.
BoxFile read_labels(const std::string& name, const std::vector<FrameFile>& files,
                    ReadOptions options, const std::string& calibration, bool are_kitti) {
  const bool has_own = options.calibration.empty();
  if (has_own) options.calibration = calibration;
  Reader reader(options);
  BoxFile boxes = detail::read_box_folder(name, files, reader, {},
                                          are_kitti ? detail::kitti_source(reader) : nullptr);
  reader.used.calibration |= has_own;
  reader.used.scan_width = true;  // the caller knows the scans
  reader.refuse_idle_option(name);
  return boxes;
}

}  // namespace

DataSet::DataSet(const std::string& folder, const std::string& split, const ReadOptions& options)
    : scan_width_(options.scan_width), folders_(find_folders(folder)) {
  const std::string& labels = folders_[0];
  const std::vector<FrameFile> all = detail::require_label_files(labels);
  std::vector<FrameFile> files =
      split.empty() ? all
                    : detail::listed_files(read_kitti_split(split, options.encoding), all, labels);
  std::sort(files.begin(), files.end(), [](const FrameFile& a, const FrameFile& b) {
    return frame_precedes(a.frame, b.frame);
  });
  for (const FrameFile& file : files) scans_.push_back(find_scan(folders_[1], file.frame));
  const auto is_bin = [](const std::string& path) { return has_extension(path, ".bin"); };
  if (scan_width_ && std::none_of(scans_.begin(), scans_.end(), is_bin))
    throw Error(concat(folder, ": ", Error::mention("scan_width"),
                       " has no effect: no file is a .bin scan"));

  // The slash makes it a folder even if it is missing, which matters only to KITTI labels.
  boxes_ = read_labels(labels, files, options, folders_[2] + '/', false);
  const TableColumn written = files.size() < all.size() ? classes_in(all, options) : TableColumn();
  classes_ = number_classes(written.size() > 0 ? &written : boxes_.table.labels(),
                            holds_kitti_labels(boxes_));
  labels_ = labels_of(boxes_, classes_);
}

Scene DataSet::scene(std::size_t frame) const {
  Scene scene = scene_of(detail::read_scan(scans_.at(frame), scan_width_, "scan_width"));
  scene.label_names = label_names();
  set_boxes(boxes_, frames()[frame], labels_, scene);
  return scene;
}

KittiFrame read_kitti_frame(const std::string& folder, const std::string& frame,
                            const ReadOptions& options) {
  const KittiPaths paths(folder, frame);
  KittiFrame kitti;
  kitti.scene = scene_of(detail::read_scan(paths.scan, options.scan_width, "scan_width"));
  fs::path calibration = options.calibration.empty() ? paths.calibration : options.calibration;
  if (detail::is_folder(calibration)) calibration /= frame + ".txt";
  kitti.calibration = Reader(options).text(calibration);
  parse_kitti_calibration(kitti.calibration, calibration);

  // A link that leads nowhere is a fault to report, not a set without labels.
  std::error_code error;
  std::vector<FrameFile> files;
  if (fs::exists(fs::symlink_status(fs::path(folder) / "label_2", error)))
    files.push_back({frame, paths.labels});
  BoxFile boxes =
      read_labels(paths.labels, files, options, (fs::path(folder) / "calib/").string(), true);
  Categories classes = number_classes(boxes.table.labels(), true);
  set_boxes(boxes, {frame, paths.labels, 0, boxes.table.size()}, labels_of(boxes, classes),
            kitti.scene);
  kitti.scene.label_names = classes.names();
  kitti.dont_care = std::move(boxes.dont_care);
  return kitti;
}

KittiFrame read_kitti_frame(const std::string& folder, const std::string& frame,
                            std::optional<int> scan_width) {
  ReadOptions options;
  options.scan_width = scan_width;
  return read_kitti_frame(folder, frame, options);
}

void write_kitti_frame(const KittiFrame& kitti, const std::string& folder,
                       const std::string& frame) {
  const KittiCalibration calibration =
      parse_kitti_calibration(kitti.calibration, "write_kitti_frame: calibration");
  std::vector<KittiObject> objects;
  for (int64_t row = 0; row < kitti.scene.box_count(); ++row) {
    objects.push_back(object_of(kitti, row, calibration));
  }
  objects.insert(objects.end(), kitti.dont_care.begin(), kitti.dont_care.end());

  const KittiPaths paths(folder, frame);
  OutputFiles files;
  write_kitti_labels(objects, files.add(paths.labels));
  write_scan(scan_of(kitti.scene).points(), files.add(paths.scan));
  files.add(paths.calibration).write(kitti.calibration);
  files.commit();
}

}  // namespace yawbox::io
