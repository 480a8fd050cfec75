// KITTI labels as a box table, and back.

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/boxes/sources.hpp"
#include "io/files/formats.hpp"
#include "io/kitti/fields.hpp"
#include "io/kitti/label_file.hpp"
#include "io/text/rows.hpp"
#include "yawbox/error.hpp"

namespace yawbox::io {
namespace detail {
namespace {

/// The calibration that the options name, for one frame after another.
class Calibrations {
 public:
  explicit Calibrations(Reading& reading)
      : reading_(reading),
        path_(reading.options.calibration),
        is_folder_(is_folder(path_) || has_extension(path_, "/")) {
    reading.used_calibration = true;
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
    calibration_ = parse_kitti_calibration(reading_.read_text(path), path);
    require_upright(calibration_, path);
  }

  Reading& reading_;
  std::string path_;
  bool is_folder_;
  std::string frame_;
  KittiCalibration calibration_ = KittiCalibration::axes_only();
};

class KittiSource : public BoxSource {
 public:
  explicit KittiSource(Reading& reading) : reading_(reading), conventions_(reading) {
    if (reading.options.axes.value_or(KittiAxes::camera) == KittiAxes::camera)
      calibrations_.emplace(reading);
    for (std::size_t k = 0; k < carried_fields; ++k) columns().emplace_back(field_names[k]);
  }

  std::int64_t add(const KittiFile& file, std::string_view text) override {
    LabelFile labels = parse_label_file(text, file.path, reading_);
    for (std::size_t k = 0; k < labels.objects.size(); ++k) {
      KittiObject& object = labels.objects[k];
      if (object.is_dont_care()) continue;
      check_layout(labels, object, file.path);
      add_box(file, object);
      add_words(labels.lines[k], file.path);
    }
    return file_.table.size();
  }

  BoxFile finish(const std::string& path) override {
    conventions_.finish(path);
    for (TextColumn& column : words_) {
      if (!column.name().empty()) columns().push_back(std::move(column));
    }
    columns().push_back(std::move(labels_));
    file_.uncalibrated = calibrations_ && reading_.options.calibration.empty();
    if (file_.uncalibrated) {
      TextColumn& axes = columns().emplace_back(axes_column);
      while (axes.size() < file_.table.size()) axes.push_back(renamed_axes);
    }
    return std::move(file_);
  }

 private:
  std::vector<TextColumn>& columns() { return file_.table.columns; }

  /// The first object sets the columns.
  void check_layout(const LabelFile& labels, const KittiObject& object, const std::string& path) {
    const std::size_t before = labels.is_tracking ? 2 : 0;
    if (file_.table.size() == 0) {
      if (object.score) file_.table.scores.emplace();
      if (labels.is_tracking) words_ = {TextColumn("frame"), TextColumn("track")};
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
                  (labels.further_fields > 1 ? "; give its field's number, as in --columns score=16"
                                             : ""));
    }
    if (labels.is_tracking != is_tracking_ || before + labels.further_fields != words_.size()) {
      fail_at(path, object.line, "has other fields than the files before it");
    }
  }

  void add_box(const KittiFile& file, KittiObject& object) {
    for (std::size_t k = 0; k < carried_fields; ++k)
      columns()[k].push_back(Digits(*fields_of(object)[k]).view());
    conventions_.take(object, file.path);
    const Box box = calibrations_ ? to_lidar_box(object, calibrations_->of(file.frame))
                                  : conventions_.stated_box(object).value();
    const auto [x, y, z, dx, dy, dz, yaw] = solid_of<double>(object, box, file.path);
    file_.table.values.insert(file_.table.values.end(), {x, y, z, dx, dy, dz, yaw});
    if (object.score) file_.table.scores->push_back(*object.score);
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

  Reading& reading_;
  Conventions conventions_;
  /// Unless the labels are in the LiDAR's frame.
  std::optional<Calibrations> calibrations_;
  BoxFile file_;
  TextColumn labels_{"label"};
  /// The fields before and after the 15. That of the score has no name.
  std::vector<TextColumn> words_;
  bool is_tracking_ = false;
};

}  // namespace

std::unique_ptr<BoxSource> kitti_source(Reading& reading) {
  return std::make_unique<KittiSource>(reading);
}

void restore_axes(BoxFile& file, const std::string& path, Reading& reading) {
  BoxTable& table = file.table;
  const TextColumn* const axes = find_column(table.columns, axes_column);
  if (axes == nullptr) return;
  std::int64_t renamed = 0;
  for (std::int64_t row = 0; row < table.size(); ++row) renamed += (*axes)[row] == renamed_axes;
  if (renamed == 0 && table.size() > 0) return;
  if (renamed < table.size()) {
    throw Error(path + ": mixes boxes in the camera's frame, whose axes are " +
                quote(renamed_axes) + ", with others");
  }
  file.uncalibrated = reading.options.calibration.empty();
  if (file.uncalibrated) return;

  Calibrations calibrations(reading);
  const std::string stem = std::filesystem::path(path).stem();
  const View<double> boxes(table.values.data(), table.size(), 7);
  const TextColumn* const frames = table.frames();
  for (std::int64_t row = 0; row < table.size(); ++row) {
    const std::string_view frame = frames != nullptr ? (*frames)[row] : stem;
    const KittiObject object =
        to_kitti_object(box_at(table.boxes(), row), KittiCalibration::axes_only());
    set_box(boxes, row, to_lidar_box(object, calibrations.of(frame.substr(0, frame.find('/')))));
  }
  table.columns.erase(table.columns.begin() + (axes - table.columns.data()));
}

}  // namespace detail

void write_label_lines(const BoxFile& file, View<const std::int32_t> rows,
                       const std::string& path) {
  if (file.label_lines.size() != file.table.size()) {
    throw Error(file.path + ": holds no KITTI labels, so none can be written");
  }
  detail::Rows("write_label_lines", file.table.size()).choose(rows);
  std::vector<std::string> texts(std::max<std::size_t>(file.parts.size(), 1));
  if (rows.rows() == 1) rows = rows.transposed();
  for (std::int64_t k = 0; k < rows.rows(); ++k) {
    const auto part =
        std::partition_point(file.parts.begin(), file.parts.end(),
                             [&](const FolderPart& own) { return own.end_row <= rows(k); });
    texts[part - file.parts.begin()].append(file.label_lines[rows(k)]).append("\n");
  }
  if (file.parts.empty()) return write_file(path, texts.front());

  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw Error(path + ": cannot create the folder: " + error.message());
  for (std::size_t k = 0; k < texts.size(); ++k)
    write_file(path + '/' + file.parts[k].frame + ".txt", texts[k]);
}

}  // namespace yawbox::io
