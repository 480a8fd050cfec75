// KITTI labels as a box table. Every path from labels to boxes goes through here.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "io/columns.hpp"
#include "io/kitti.hpp"
#include "yawbox/io/footprint.hpp"

namespace yawbox::io::detail {
namespace {
/// The calibration that the options name, for one frame after another.
class Calibrations {
 public:
  explicit Calibrations(Reader& reader)
      : reader_(reader),
        path_(reader.options().calibration),
        is_folder_(is_folder(path_) || has_extension(path_, "/")) {
    reader.used.calibration = true;
    if (!path_.empty() && !is_folder_) read(path_);
  }

  const KittiCalibration& of(std::string_view frame) {
    if (is_folder_ && frame != frame_) {
      frame_ = frame;
      read(std::filesystem::path(path_) / (frame_ + ".txt"));
    }
    return calibration_;
  }

 private:
  void read(const std::string& path) {
    calibration_ = parse_kitti_calibration(reader_.text(path), path);
    require_upright(calibration_, path);
    reader_.used.calibration_files.push_back(path);
  }

  Reader& reader_;
  std::string path_;
  bool is_folder_;
  std::string frame_;
  KittiCalibration calibration_ = KittiCalibration::axes_only();
};

class KittiSource : public BoxSource {
 public:
  explicit KittiSource(Reader& reader) : reader_(reader), label_reader_(reader) {
    if (label_axes(reader).value_or(KittiAxes::camera) == KittiAxes::camera)
      calibrations_.emplace(reader);
  }

  std::int64_t add(const FrameFile& file, std::string_view text) override {
    const LabelFile labels = label_reader_.parse(text, file.path);
    for (std::size_t k = 0; k < labels.objects.size(); ++k) {
      const KittiObject& object = labels.objects[k];
      if (object.is_dont_care()) {
        file_.dont_care.push_back(object);
        continue;
      }
      check_layout(labels, object, file.path);
      add_object(file, object);
      add_words(labels.lines[k], file.path);
    }
    return file_.table.size();
  }

  BoxFile finish(const std::string& path) override {
    label_reader_.finish(path);
    TableColumns& columns = file_.table.columns;
    for (std::size_t k = 0; k < carried_fields; ++k)
      columns.emplace_back(field_names[k], carried_[k]);
    for (TableColumn& column : words_) {
      if (!column.name().empty()) columns.push_back(std::move(column));
    }
    columns.push_back(std::move(labels_));
    file_.uncalibrated = calibrations_ && reader_.options().calibration.empty();
    if (file_.uncalibrated) {
      TableColumn& axes = columns.emplace_back(axes_column);
      while (axes.size() < file_.table.size()) axes.push_back(renamed_axes);
    }
    return std::move(file_);
  }

 private:
  /// The first object sets the columns.
  void check_layout(const LabelFile& labels, const KittiObject& object, const std::string& path) {
    const std::size_t before = labels.is_tracking ? 2 : 0;
    if (file_.table.size() == 0) {
      if (object.score) file_.table.scores.emplace();
      if (labels.is_tracking) words_ = {TableColumn("frame"), TableColumn("track")};
      for (std::size_t k = 0; k < labels.further_fields; ++k) {
        const std::string name = "field_" + std::to_string(before + label_fields + k + 1);
        words_.emplace_back(labels.score_field == k ? "" : name);
      }
      is_tracking_ = labels.is_tracking;
    }
    if (object.score.has_value() != file_.table.scores.has_value()) {
      fail_at(path, object.line,
              std::string(object.score ? "has a score" : "has no score") +
                  ", unlike the files before it" +
                  (labels.further_fields > 1
                       ? "; give its field's number, as in " + mention_choice("score", "16")
                       : ""));
    }
    if (labels.is_tracking != is_tracking_ || before + labels.further_fields != words_.size()) {
      fail_at(path, object.line, "has other fields than the files before it");
    }
  }

  void add_object(const FrameFile& file, const KittiObject& object) {
    const auto fail = [&](const char* problem) {
      fail_at(file.path, object.line, "the " + quote(object.type) + problem);
    };
    // Detectors in 2D write placeholders.
    if (std::min({object.height, object.width, object.length}) < 0)
      fail(" has a negative size, so it has no 3D box");
    const Box<double> box = calibrations_ ? to_lidar_box(object, calibrations_->of(file.frame))
                                          : label_reader_.stated_box(object).value();
    if (!std::isfinite(box.x) || !std::isfinite(box.y) || !std::isfinite(box.z) ||
        !std::isfinite(box.yaw))
      fail(" is beyond float64's range");

    file_.lines.add(file_.table.size(), object.line);
    file_.table.add_box(box);
    if (object.score) file_.table.scores->push_back(*object.score);
    for (std::size_t k = 0; k < carried_fields; ++k) carried_[k].push_back(*fields_of(object)[k]);
    labels_.push_back(object.type);
  }

  void add_words(const LabelLine& line, const std::string& path) {
    file_.label_lines.push_back(line.whole);
    auto column = words_.begin();
    for (const std::string_view part : {line.before, line.after}) {
      Cursor cursor(part, path);
      for (auto word = cursor.take_word(); !word.empty(); word = cursor.take_word())
        (column++)->push_back(word);
    }
  }

  Reader& reader_;
  LabelReader label_reader_;
  /// Unless the labels are in the LiDAR's frame.
  std::optional<Calibrations> calibrations_;
  BoxFile file_;
  std::vector<double> carried_[carried_fields];
  TableColumn labels_{"label"};
  /// The fields before and after the 15. That of the score has no name.
  TableColumns words_;
  bool is_tracking_ = false;
};

/// Whether a table is in a camera's axes. One option serves all files, so it passes over a table
/// that plainly is not. A table's own column of axes settles the matter.
bool has_camera_axes(const BoxTable& table, const std::string& path, Reader& reader) {
  const std::optional<KittiAxes>& stated = reader.options().axes;
  if (const TableColumn* const own = find_column(table.columns, axes_column);
      own != nullptr && table.size() > 0) {
    const bool is_camera = (*own)[0] == "camera";
    for (std::int64_t row = 1; row < table.size(); ++row) {
      if (((*own)[row] == "camera") != is_camera)
        throw Error::bad_file(path, "mixes boxes whose axes are \"camera\" with others");
    }
    reader.used.axes |= is_camera && stated == KittiAxes::camera;
    if (is_camera || (*own)[0] == "lidar" || (*own)[0] == renamed_axes) return is_camera;
  }
  UpAxis up;
  const View<const double> boxes = table.boxes();
  for (std::int64_t row = 0; row < table.size(); ++row)
    up.add({boxes(row, 0), boxes(row, 1), boxes(row, 2)});
  if (stated == KittiAxes::camera) {
    if (up.is_plainly_z()) {
      reader.used.other_axes = path;
      return false;
    }
    if (!up.is_plainly_y() && table.size() > 0) reader.used.doubtful_axes = path;
    return reader.used.axes = true;
  }
  // A script cannot know which of its tables will need this said.
  reader.used.axes |= stated == KittiAxes::lidar;
  if (stated == KittiAxes::lidar || stated == KittiAxes::legacy || !up.is_plainly_y()) return false;
  throw Error::bad_file(
      path, concat("its z looks like a depth rather than a height; if the boxes are in a camera's "
                   "axes, as in KITTI labels, give ",
                   Error::mention("axes", "camera"), "; if z is up, give ",
                   Error::mention("axes", "lidar")));
}

}  // namespace

void take_camera_axes(BoxTable& table, const std::string& path, Reader& reader) {
  if (!has_camera_axes(table, path, reader)) return;
  const View<double> boxes(table.values.data(), table.size(), 7);
  TableColumn axes(axes_column);
  for (std::int64_t row = 0; row < table.size(); ++row) {
    const Box<double> box = box_at(table.boxes(), row);
    KittiObject object;
    object.location = {box.x, box.y, box.z};
    object.length = box.dx;
    object.width = box.dy;
    object.height = box.dz;
    object.rotation_y = box.yaw;
    set_box(boxes, row, to_lidar_box(object, KittiCalibration::axes_only()));
    axes.push_back(renamed_axes);
  }
  drop_footprints(table);
  table.add_column(std::move(axes));
}

std::unique_ptr<BoxSource> kitti_source(Reader& reader) {
  return std::make_unique<KittiSource>(reader);
}

void restore_axes(BoxFile& file, const std::string& path, Reader& reader) {
  BoxTable& table = file.table;
  const TableColumn* const axes = find_column(table.columns, axes_column);
  if (axes == nullptr) return;
  std::int64_t renamed = 0;
  for (std::int64_t row = 0; row < table.size(); ++row) renamed += (*axes)[row] == renamed_axes;
  if (renamed == 0 && table.size() > 0) return;
  if (renamed < table.size()) {
    throw Error::bad_file(path, "mixes boxes in the camera's frame, whose axes are " +
                                    quote(renamed_axes) + ", with others");
  }
  file.uncalibrated = reader.options().calibration.empty();
  if (file.uncalibrated) return;

  Calibrations calibrations(reader);
  const std::string stem = std::filesystem::path(path).stem();
  const View<double> boxes(table.values.data(), table.size(), 7);
  const TableColumn* const frames = table.frames();
  for (std::int64_t row = 0; row < table.size(); ++row) {
    const std::string_view frame = frames != nullptr ? (*frames)[row] : stem;
    const KittiObject object =
        to_kitti_object(box_at(table.boxes(), row), KittiCalibration::axes_only());
    set_box(boxes, row, to_lidar_box(object, calibrations.of(frame.substr(0, frame.find('/')))));
  }
  table.columns.erase(table.columns.begin() + (axes - table.columns.data()));
  drop_footprints(table);
}

}  // namespace yawbox::io::detail
