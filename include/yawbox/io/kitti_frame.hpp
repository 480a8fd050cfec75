#pragma once

#include <optional>
#include <string>
#include <vector>

#include "yawbox/io/kitti_labels.hpp"
#include "yawbox/io/read_options.hpp"
#include "yawbox/scene.hpp"

namespace yawbox::io {

/// A frame of a folder that holds velodyne/, calib/ and label_2/.
struct KittiFrame {
  /// In the LiDAR's frame, with the point column `intensity`. The box columns are double:
  /// `truncation`, `occlusion`, `alpha`, `left`, `top`, `right`, `bottom`, `bbox_height` and, for
  /// results, `score`. The labels 0 to 7 are Car, Van, Truck, Pedestrian, Person_sitting, Cyclist,
  /// Tram and Misc; other types follow in `label_names` as they turn up.
  Scene scene;
  /// The DontCare lines, which have no 3D box.
  std::vector<KittiObject> dont_care;
  /// The whole calibration file, for `parse_kitti_calibration`.
  std::string calibration;
  /// In pixels. The files do not give it, and it serves only to clip new image boxes.
  int image_width = 1242;
  int image_height = 375;
};

/// `frame` is the files' stem: "000008". Where there is no label_2/, as in KITTI's test set, the
/// scene has no boxes. The labels are checked as by `read_boxes`, and `options` settle the same
/// doubts.
YAWBOX_API KittiFrame read_kitti_frame(const std::string& folder, const std::string& frame,
                                       const ReadOptions& options);
YAWBOX_API KittiFrame read_kitti_frame(const std::string& folder, const std::string& frame,
                                       std::optional<int> scan_width = {});

/// Writes the three files, and puts none in place before all are complete. Boxes need
/// `label_names`; those that the box column `ignore_mask` flags become DontCare. Without their
/// columns, `alpha` and the image box are worked out, and truncation and occlusion are 0.
YAWBOX_API void write_kitti_frame(const KittiFrame& kitti, const std::string& folder,
                                  const std::string& frame);

}  // namespace yawbox::io
