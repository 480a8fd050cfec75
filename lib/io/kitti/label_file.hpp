#pragma once

// KITTI label files with all that people add to them.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/boxes/headings.hpp"
#include "io/text/lines.hpp"
#include "yawbox/io/kitti_boxes.hpp"
#include "yawbox/io/kitti_folder.hpp"

namespace yawbox::io::detail {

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

LabelFile parse_label_file(std::string_view text, const std::string& name, Reading& reading);
/// For readers that take one frame from each file.
void refuse_tracking_labels(const LabelFile& file, const std::string& name);

/// `list_kitti_files`, but it throws if there are none.
std::vector<KittiFile> require_label_files(const std::string& folder);
/// Those of the files that are among `frames`, each once. Throws for a frame without one.
std::vector<KittiFile> listed_files(const std::vector<std::string>& frames,
                                    const std::vector<KittiFile>& files, const std::string& folder);
/// Where a frame's file would lie among the others.
std::string path_for(const std::string& frame, const std::vector<KittiFile>& others,
                     const std::string& folder);

/// Watches a file's or a folder's labels for signs that they do not follow KITTI's conventions.
class Conventions {
 public:
  explicit Conventions(Reading& reading) : reading_(reading), headings_(reading) {}

  /// Makes the object's angles radians.
  void take(KittiObject& object, const std::string& path);
  /// Nothing unless the options say that the object is in the LiDAR's frame.
  std::optional<Box> stated_box(const KittiObject& object) const;
  /// Throws if the objects lie as they would in the LiDAR's frame, and no option says that they do.
  void finish(const std::string& path);

 private:
  Reading& reading_;
  Headings headings_;
  double count_ = 0;
  /// The sums of the locations' |x|, |y| and |z|.
  Point sums_{};
};

}  // namespace yawbox::io::detail
