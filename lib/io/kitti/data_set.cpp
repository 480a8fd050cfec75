#include "yawbox/io/data_set.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "io/boxes/sources.hpp"
#include "io/files/formats.hpp"
#include "io/kitti/fields.hpp"
#include "io/kitti/label_file.hpp"
#include "io/points/sources.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/scene_scan.hpp"

namespace yawbox::io {
namespace {

namespace fs = std::filesystem;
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
  if (!detail::is_folder(given)) throw Error(given.string() + ": is not a folder");
  for (const fs::path& root : {given, given / "training"}) {
    for (const auto& [labels, scans] : layouts) {
      const bool is_kitti = std::string_view(labels) == layouts[0].first;
      if (detail::is_folder(root / labels) && (is_kitti || detail::is_folder(root / scans))) {
        return {root / labels, root / scans, root / "calib"};
      }
    }
  }
  throw Error(given.string() +
              ": has no label_2 folder; a data set holds velodyne, label_2 and calib, or points "
              "and labels");
}

std::string find_scan(const std::string& folder, const std::string& frame) {
  const std::string stem = fs::path(folder) / frame;
  std::error_code error;
  for (const char* extension : {".bin", ".npy", ".pcd", ".ply", ".pcd.bin"}) {
    if (fs::exists(stem + extension, error)) return stem + extension;
  }
  throw Error(stem +
              ".bin: is missing, though the frame has labels; nor is there a .npy, .pcd or .ply");
}

std::vector<double> numbers_of(const TextColumn& column, const FolderPart& part) {
  std::vector<double> numbers;
  for (int64_t row = part.first_row; row < part.end_row; ++row)
    numbers.push_back(parse_number(column[row]).value());
  return numbers;
}

/// The carried fields are the table's first columns.
void set_kitti_columns(const BoxTable& table, const FolderPart& part, Scene& scene) {
  for (std::size_t k = 0; k < detail::carried_fields; ++k) {
    scene.set_box_column(detail::field_names[k], numbers_of(table.columns[k], part));
  }
  std::vector<double> heights = numbers_of(*find_column(table.columns, "bottom"), part);
  const std::vector<double> tops = numbers_of(*find_column(table.columns, "top"), part);
  std::transform(heights.begin(), heights.end(), tops.begin(), heights.begin(), std::minus<>());
  scene.set_box_column("bbox_height", heights);
}

}  // namespace

DataSet::DataSet(const std::string& folder, const std::string& split, const ReadOptions& options)
    : options_(options), folders_(find_folders(folder)) {
  const std::string& labels = folders_[0];
  const std::vector<KittiFile> all = detail::require_label_files(labels);
  std::vector<KittiFile> files =
      split.empty() ? all
                    : detail::listed_files(read_kitti_split(split, options.encoding), all, labels);
  std::sort(files.begin(), files.end(), [&](const KittiFile& a, const KittiFile& b) {
    return find_kitti_file(all, a.frame) < find_kitti_file(all, b.frame);
  });
  for (const KittiFile& file : files) scans_.push_back(find_scan(folders_[1], file.frame));

  detail::Reading reading(options);
  // The slash makes it a folder even if it is missing, which matters only to KITTI labels.
  if (options.calibration.empty()) reading.options.calibration = folders_[2] + '/';
  labels_ = detail::read_box_folder(labels, files, reading, {});
  if (labels_.table.size() > 0 && labels_.table.labels() == nullptr)
    throw Error(labels + ": the boxes have no class");
  reading.used_calibration |= options.calibration.empty();
  reading.used_scan_width = std::any_of(scans_.begin(), scans_.end(), [](const std::string& path) {
    return has_extension(path, ".bin");
  });
  reading.refuse_idle_option(folder);
}

Scene DataSet::scene(std::size_t frame) const {
  const FolderPart& part = labels_.parts.at(frame);
  const BoxTable& table = labels_.table;
  const bool is_kitti = labels_.label_lines.size() == table.size();
  Scene scene = scene_of(read_scan(scans_[frame], options_.scan_width));
  if (is_kitti) scene.label_names = detail::kitti_types();

  const int64_t count = part.end_row - part.first_row;
  std::vector<float> boxes;
  std::vector<std::int32_t> labels;
  for (int64_t row = part.first_row; row < part.end_row; ++row) {
    if (part.frame != (*table.frames())[row])
      throw Error(part.path + ": holds several frames, but has one scan");
    for (int col = 0; col < 7; ++col) boxes.push_back(static_cast<float>(table.boxes()(row, col)));
    labels.push_back(detail::label_of(std::string((*table.labels())[row]), scene.label_names));
  }
  if (!std::all_of(boxes.begin(), boxes.end(), [](float value) { return std::isfinite(value); })) {
    throw Error(part.path + ": a box is beyond float32's range");
  }
  scene.set_boxes(View<const float>(boxes.data(), count, 7), labels);
  if (is_kitti) set_kitti_columns(table, part, scene);
  if (table.scores)
    scene.set_box_column("score",
                         View<const double>(table.scores->data() + part.first_row, count, 1));
  return scene;
}

}  // namespace yawbox::io
