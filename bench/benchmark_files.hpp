#pragma once

// Made-up files in the formats and proportions of the nuScenes and Waymo validation sets.

#include <string>

namespace yawbox::bench {

/// ROOT/v1.0-trainval, whose split val has so many of its samples, and ROOT/results.json with 500
/// predictions for each of those.
void write_nuscenes_files(const std::string& root, int samples);

/// NAME-truth.bin with 75 labels a frame, and NAME-predictions.bin. `with_tables` adds the boxes
/// that count as NAME-truth.csv and NAME-predictions.csv.
void write_waymo_files(const std::string& name, int frames, int predictions, bool with_tables);

}  // namespace yawbox::bench
