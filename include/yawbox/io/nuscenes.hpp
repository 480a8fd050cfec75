#pragma once

// The tables and result files of nuScenes. The benchmark's rules are in yawbox/nuscenes.hpp. In a
// build without RapidJSON, every reader here throws. Of the tables, scene, sample,
// sample_annotation, instance, category, attribute, sample_data, calibrated_sensor, sensor and
// ego_pose are read.

#include <string>
#include <string_view>
#include <vector>

#include "yawbox/io/box_table.hpp"
#include "yawbox/nuscenes.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::io {

/// The benchmark's limit on the predictions for one sample.
inline constexpr int max_nuscenes_sample_boxes = 500;

struct NuScenesSplit {
  std::string name;
  /// False for one from the folder's splits.json.
  bool is_built_in = true;
  NuScenesTruth truth;
};

/// Reads the annotations of a split from a folder of tables, such as nuscenes/v1.0-trainval. The
/// split is built in, or named in splits.json; by default it is val, or mini_val for v1.0-mini.
/// `progress` counts bytes, for one table after another.
YAWBOX_API NuScenesSplit read_nuscenes_split(const std::string& folder,
                                             const std::string& name = {},
                                             const ProgressCallback& progress = {});

struct NuScenesResults {
  /// In the order in which the devkit ranks equal scores: that of the file for a built-in split,
  /// and else that of the samples.
  std::vector<NuScenesBox> boxes;
  /// The file's `meta`, as JSON.
  std::string meta;
  /// For a tracking submission: the `tracking_id` of each `track` of the boxes.
  std::vector<std::string> tracks{};
};

/// Reads tracks if told so, or if the boxes are no detections. Throws if a sample of the split is
/// missing. Other samples are an error for a built-in split, and are otherwise skipped. `progress`
/// counts bytes.
YAWBOX_API NuScenesResults read_nuscenes_results(const std::string& path,
                                                 const NuScenesSplit& split,
                                                 const ProgressCallback& progress = {},
                                                 bool are_tracks = false);

/// A file of detection or tracking results as a box table. The frame is the sample's token, and
/// `vx`, `vy`, `attribute` and any `track` are further columns. None of the benchmark's classes,
/// filters or limits applies. `name` stands for the text in messages.
YAWBOX_API BoxTable parse_nuscenes_boxes(std::string_view text, const std::string& name);

/// Writes a submission with a list for each of the samples, whose tokens these are. It is one of
/// tracks if the boxes have them; those without a name in `tracks` go by their numbers. An empty
/// `meta` stands for {}. Throws for anything that the benchmark would refuse.
YAWBOX_API void write_nuscenes_results(const NuScenesResults& results,
                                       const std::vector<std::string>& samples, Output& output);

/// Writes what `fuse_files` or `track_table` made of the result file `model`, as a submission with
/// the same samples and `meta`: of tracks if there is such a column. It has the classes that are
/// scored, and each sample's 500 best boxes. AMOTA gains from tracking with a `min_confidence` of
/// 0.
YAWBOX_API void write_nuscenes_table(const BoxTable& table, const std::string& model,
                                     Output& output);

}  // namespace yawbox::io
