#include "yawbox/io/box_file.hpp"

#include <filesystem>
#include <utility>

#include "io/kitti/fields.hpp"
#include "io/text/lines.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/kitti_boxes.hpp"
#include "yawbox/io/kitti_folder.hpp"

namespace yawbox::io {
namespace {

bool is_folder(const std::string& path) {
  std::error_code error;
  return path != "-" && std::filesystem::is_directory(path, error);
}

/// A table starts with names; a label, even a faulty one, with a type and many numbers.
bool holds_kitti_labels(std::string_view text, const std::string& path) {
  detail::Cursor cursor(text, path);
  // A frame without objects has an empty file, but an empty table is an export that failed.
  if (!cursor.skip_blank_lines()) return has_extension(path, ".txt");
  if (cursor.peek() == '#') return false;
  std::int64_t numbers = 0;
  std::int64_t names = 0;
  for (auto word = cursor.take_word(); !word.empty(); word = cursor.take_word()) {
    const bool starts_like_number = word.find_first_of("+-.0123456789") == 0;
    if (starts_like_number) {
      ++numbers;
    } else {
      ++names;
    }
  }
  constexpr int least_header_names = 7;    // x to yaw
  constexpr int least_label_numbers = 10;  // of 14, so that a damaged label gets a label's message
  return names >= 1 && names < least_header_names && numbers >= least_label_numbers;
}

/// Gathers the objects of label files in a box table, with all that their lines say.
class LabelTable {
 public:
  LabelTable(std::string calibration_path, bool has_frames)
      : calibration_path_(std::move(calibration_path)),
        calibrates_each_frame_(is_folder(calibration_path_)),
        has_frames_(has_frames) {
    if (!calibration_path_.empty() && !calibrates_each_frame_) {
      calibration_ = read_kitti_calibration(calibration_path_);
    }
    for (std::size_t k = 0; k < detail::carried_fields; ++k) {
      table_.columns.emplace_back(detail::field_names[k]);
    }
  }

  void add(const KittiFile& file, std::string_view text) {
    const std::vector<KittiObject> objects = parse_kitti_labels(text, file.path);
    if (calibrates_each_frame_) {
      calibration_ = read_kitti_calibration(calibration_path_ + '/' + file.frame + ".txt");
    }
    for (const KittiObject& object : objects) {
      if (!object.is_dont_care()) add(file, object);
    }
  }

  BoxFile finish() {
    table_.columns.push_back(std::move(labels_));
    if (has_frames_) table_.columns.push_back(std::move(frames_));
    return {std::move(table_), calibration_path_.empty()};
  }

 private:
  void add(const KittiFile& file, const KittiObject& object) {
    const auto [x, y, z, dx, dy, dz, yaw] =
        detail::solid_of<double>(object, calibration_, file.path);
    if (table_.size() == 0 && object.score) table_.scores.emplace();
    if (object.score.has_value() != table_.scores.has_value()) {
      detail::fail_at(file.path, object.line,
                      std::string(object.score ? "has a score" : "has no score") +
                          ", unlike the files before it");
    }

    table_.values.insert(table_.values.end(), {x, y, z, dx, dy, dz, yaw});
    if (object.score) table_.scores->push_back(*object.score);
    labels_.push_back(object.type);
    frames_.push_back(file.frame);
    for (std::size_t k = 0; k < detail::carried_fields; ++k) {
      table_.columns[k].push_back(Digits(*detail::fields_of(object)[k]).view());
    }
  }

  std::string calibration_path_;
  bool calibrates_each_frame_;
  bool has_frames_;
  KittiCalibration calibration_ = KittiCalibration::axes_only();
  BoxTable table_;
  TextColumn labels_{"label"};
  TextColumn frames_{"frame"};
};

BoxFile read_label_folder(const std::string& folder, const std::string& calibration,
                          const ProgressCallback& progress) {
  const std::vector<KittiFile> files = list_kitti_files(folder);
  if (files.empty()) {
    throw Error(folder + ": is a folder, but holds no KITTI label file named like 000008.txt");
  }
  LabelTable labels(calibration, true);
  const auto count = static_cast<std::int64_t>(files.size());
  for (std::int64_t i = 0; i < count; ++i) {
    labels.add(files[i], read_file(files[i].path));
    if (progress) progress(i + 1, count);
  }
  return labels.finish();
}

}  // namespace

BoxFile read_boxes(const std::string& path, const ReadOptions& options,
                   const ProgressCallback& progress) {
  return read_boxes(path, options.calibration, progress);
}

BoxFile read_boxes(const std::string& path, const std::string& calibration,
                   const ProgressCallback& progress) {
  if (is_folder(path)) return read_label_folder(path, calibration, progress);
  const std::string text = read_file(path);
  if (!holds_kitti_labels(text, path)) {
    BoxFile file;
    file.table = parse_box_table(text, path, file.lines, progress);
    return file;
  }
  LabelTable labels(calibration, false);
  labels.add({std::filesystem::path(path).stem(), path}, text);
  return labels.finish();
}

}  // namespace yawbox::io
