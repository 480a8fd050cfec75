#pragma once

// KITTI label files, with all that people add to them.

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/sources.hpp"
#include "yawbox/io/kitti_boxes.hpp"

namespace yawbox::io::detail {
/// A label's fields between the type and the score.
inline constexpr const char* field_names[] = {
    "truncation", "occlusion", "alpha",  "left", "top", "right", "bottom",
    "height",     "width",     "length", "x",    "y",   "z",     "rotation_y"};

/// The first of them describe the view from the camera, and are carried along beside the box.
inline constexpr std::size_t carried_fields = 7;

/// In the order of `field_names`.
template <class Object>
auto fields_of(Object& o) {
  auto& box = o.image_box;
  auto& [x, y, z] = o.location;
  return std::array{
      &o.truncation, &o.occlusion, &o.alpha,  &box.left, &box.top, &box.right, &box.bottom,
      &o.height,     &o.width,     &o.length, &x,        &y,       &z,         &o.rotation_y};
}

/// The type and those fields.
inline constexpr std::size_t label_fields = 15;

/// Throws unless the camera's y axis points down in the LiDAR's frame, as that of labels does.
void require_upright(const KittiCalibration& calibration, const std::string& path);

/// Where an object stands in the text.
struct LabelLine {
  std::string_view whole;
  /// In a tracking label, the frame and the track.
  std::string_view before;
  /// The fields after the 15 of a label.
  std::string_view after;
};

struct LabelFile {
  std::vector<KittiObject> objects;
  std::vector<LabelLine> lines;
  bool is_tracking = false;
  /// The fields after the 15, of which one may be the score.
  std::size_t further_fields = 0;
  std::optional<std::size_t> score_field;
};

/// Whether the line is a label, even a faulty one: a type and many numbers.
bool is_like_kitti_label(Cursor line);

/// Objects stand near one level, which is one of y for a camera and one of z for a LiDAR. Few or
/// near objects may show neither.
class UpAxis {
 public:
  void add(const Point& location);
  bool is_plainly_z() const;
  bool is_plainly_y() const;

 private:
  double count_ = 0;
  Point sums_{};
  Point sizes_{};  ///< the sums of absolute values
  Point squares_{};
  bool are_all_alongside_ = true;
};

/// Those that the options state for KITTI labels.
inline std::optional<KittiAxes> label_axes(const Reader& reader) {
  return reader.options().axes == KittiAxes::legacy ? std::nullopt : reader.options().axes;
}

/// Reads the files of one folder, or a single one, and watches for signs that they do not follow
/// KITTI's conventions.
class LabelReader {
 public:
  explicit LabelReader(Reader& reader) : reader_(reader), headings_(reader) {}

  /// The angles come out in radians. The result points into `text`.
  LabelFile parse(std::string_view text, const std::string& path);
  /// The objects of one frame, in the camera's axes whatever the file's are.
  std::vector<KittiObject> read_frame(const std::string& path);

  /// Nothing unless the options say that the object is in the LiDAR's frame.
  std::optional<Box<double>> stated_box(const KittiObject& object) const;

  /// Throws if the objects lie as they would in the LiDAR's frame, and no option says that they do.
  void finish(const std::string& path);

 private:
  Reader& reader_;
  Headings headings_;
  UpAxis up_;
};

/// How to say that labels are in the LiDAR's frame.
std::string lidar_axes_advice();

}  // namespace yawbox::io::detail
