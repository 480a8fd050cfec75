#include "yawbox/io/kitti_frame.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "io/kitti/fields.hpp"
#include "yawbox/box.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/kitti_boxes.hpp"
#include "yawbox/io/output_files.hpp"
#include "yawbox/io/scene_scan.hpp"

namespace yawbox::io {
namespace {

using detail::carried_fields;
using detail::field_names;
using detail::fields_of;
using std::int64_t;

void set_objects(const std::vector<KittiObject>& objects, const KittiCalibration& calibration,
                 const std::string& path, Scene& scene) {
  scene.label_names = detail::kitti_types();
  std::vector<float> boxes;
  std::vector<std::int32_t> labels;
  for (const KittiObject& object : objects) {
    const auto [x, y, z, dx, dy, dz, yaw] =
        detail::solid_of<float>(object, to_lidar_box(object, calibration), path);
    boxes.insert(boxes.end(), {x, y, z, dx, dy, dz, yaw});
    labels.push_back(detail::label_of(object.type, scene.label_names));
  }
  scene.set_boxes(View<const float>(boxes.data(), static_cast<int64_t>(labels.size()), 7), labels);

  const auto add_column = [&](const char* name, const auto& value_of) {
    std::vector<double> values(objects.size());
    std::transform(objects.begin(), objects.end(), values.begin(), value_of);
    scene.set_box_column(name, values);
  };
  for (std::size_t k = 0; k < carried_fields; ++k) {
    add_column(field_names[k], [k](const KittiObject& o) { return *fields_of(o)[k]; });
  }
  add_column("bbox_height",
             [](const KittiObject& o) { return o.image_box.bottom - o.image_box.top; });
  if (!objects.empty() && objects.front().score) {
    add_column("score", [](const KittiObject& o) { return *o.score; });
  }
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

}  // namespace

KittiFramePaths kitti_frame_paths(const std::string& folder, const std::string& frame) {
  const std::filesystem::path root = folder;
  return {root / "velodyne" / (frame + ".bin"), root / "calib" / (frame + ".txt"),
          root / "label_2" / (frame + ".txt")};
}

KittiFrame read_kitti_frame(const std::string& folder, const std::string& frame,
                            std::optional<int> scan_width) {
  const KittiFramePaths paths = kitti_frame_paths(folder, frame);
  KittiFrame kitti;
  kitti.scene = scene_of(read_scan(paths.scan, scan_width));
  kitti.calibration = read_file(paths.calibration);

  std::vector<KittiObject> objects;
  std::error_code error;
  const auto label_folder = std::filesystem::path(paths.labels).parent_path();
  // A link that leads nowhere is a fault to report, not a set without labels.
  if (std::filesystem::exists(std::filesystem::symlink_status(label_folder, error))) {
    for (KittiObject& object : read_kitti_labels(paths.labels)) {
      if (object.is_dont_care()) {
        kitti.dont_care.push_back(std::move(object));
      } else {
        objects.push_back(std::move(object));
      }
    }
  }
  const KittiCalibration calibration =
      parse_kitti_calibration(kitti.calibration, paths.calibration);
  if (!objects.empty()) detail::require_upright(calibration, paths.calibration);
  set_objects(objects, calibration, paths.labels, kitti.scene);
  return kitti;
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

  const KittiFramePaths paths = kitti_frame_paths(folder, frame);
  OutputFiles files;
  write_kitti_labels(objects, files.add(paths.labels));
  write_scan(scan_of(kitti.scene).points(), files.add(paths.scan));
  files.add(paths.calibration).write(kitti.calibration);
  files.commit();
}

}  // namespace yawbox::io
