#pragma once

// The detection metrics of the Waymo Open Dataset on boxes in memory, by the rules of its official
// tools and with their float32 sums. Positions are in the vehicle's frame.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/report.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// Types and cameras have Waymo's numbers, which are positions in these lists.
inline constexpr std::array<const char*, 5> waymo_types = {"UNKNOWN", "VEHICLE", "PEDESTRIAN",
                                                           "SIGN", "CYCLIST"};
inline constexpr std::array<const char*, 6> waymo_cameras = {
    "UNKNOWN", "FRONT", "FRONT_LEFT", "FRONT_RIGHT", "SIDE_LEFT", "SIDE_RIGHT"};

/// The most boxes that the truth, or the predictions, may have in one frame.
inline constexpr std::int32_t max_waymo_frame_boxes = 10'000;

enum class WaymoMode {
  box3d,  ///< AP and APH by the IoU of the solids
  bev,    ///< the same for the footprints
  let,    ///< LET-3D-AP, APH and APL, which forgive errors along the line of sight
};

struct WaymoFrame {
  std::string context;  ///< the segment's name
  std::int64_t timestamp = 0;
  std::int32_t camera = 0;  ///< 0 for 3D boxes
};

/// A label or a prediction.
struct WaymoObject {
  Box<double> box{};
  std::int32_t frame = 0;  ///< a position in the list of frames
  std::uint8_t type = 0;   ///< one of type 0 is not scored
  /// Whether it is for its frame's camera alone, among the camera groups of `let`.
  bool has_camera = false;

  // Of a prediction.
  bool in_no_label_zone = false;
  float score = 1;

  // Of a label.
  /// LiDAR points; for `let`, those of the top LiDAR. Without any, the label does not count.
  std::int32_t points = 0;
  /// 1 or 2; 0 leaves it to the points.
  std::uint8_t level = 0;
  /// For `let`, where a label without one does not count.
  std::uint8_t most_visible_camera = 0;
};

/// The truth or the predictions. Their lists of frames need not agree.
struct WaymoObjects {
  std::vector<WaymoFrame> frames;
  /// Within a frame, their order decides ties. A frame with a tie takes quadratic time.
  std::vector<WaymoObject> objects;
};

struct WaymoOptions {
  WaymoMode mode = WaymoMode::box3d;
  /// List the mistakes of each type at level 2, at this cutoff of the score, which is
  /// rounded down to one of 0, 0.01, ..., 1.
  std::optional<double> mistakes_at{};
  /// Counts frames.
  ProgressCallback progress{};
};

/// The tally at one cutoff of the score.
struct WaymoCounts {
  std::int64_t hits = 0;
  std::int64_t false_alarms = 0;
  std::int64_t misses = 0;
  /// Sums over the hits. Outside `let`, each affinity is 1.
  float heading_accuracy = 0;
  float affinity = 0;
};

/// From 0 to 1. Outside `let`, APL equals AP.
struct WaymoScores {
  float ap = 0;
  float aph = 0;
  float apl = 0;
};

/// One type at one level: everywhere, in one band of range, or for one camera.
struct WaymoGroup {
  /// As the official tools print it: "RANGE_TYPE_VEHICLE_[0, 30)_LEVEL_1".
  std::string name;
  int type = 0;
  int level = 0;
  /// "all", "0-30m", "30-50m", "50m+", or a camera's name.
  std::string part;
  WaymoScores scores;
  /// At the cutoffs 0, 0.01, ..., 1.
  std::array<WaymoCounts, 101> counts{};
  /// The recalls and precisions whose area is the AP, from the highest recall down.
  std::vector<Vector2<float>> curve;
};

/// The mean over vehicles, pedestrians and cyclists, which the leaderboard calls ALL_NS.
struct WaymoMean {
  int level = 0;
  std::string part;
  WaymoScores scores;
};

struct WaymoReport {
  std::int64_t frames = 0;
  /// In the order of the official tools.
  std::vector<WaymoGroup> groups;
  std::vector<WaymoMean> means;
  /// Their `closest` is an IoU.
  std::vector<Mistake> mistakes;
  /// For the user: types that score 0 for want of boxes, frames that only one side has, and
  /// conventions that seem mixed up.
  std::vector<std::string> notes;
  WaymoMode mode = WaymoMode::box3d;
};

/// Throws if no label counts, if the two seem to be swapped or share no frame, and for a frame,
/// type, level or camera that is not in its list.
YAWBOX_API WaymoReport evaluate_waymo(const WaymoObjects& truth, const WaymoObjects& predictions,
                                      const WaymoOptions& options = {});

/// `scored` is what `evaluate_waymo` made of these objects. The scores are named as
/// "VEHICLE/L2/aph" and "mean/L2/aph/0-30m". Throws if the two seem to be swapped, or a mistake has
/// no box among them.
YAWBOX_API Report report_of(const WaymoReport& scored, const WaymoObjects& truth,
                            const WaymoObjects& predictions);

/// "CONTEXT:TIMESTAMP", and ":CAMERA" after that unless it is 0.
YAWBOX_API std::string waymo_frame_name(const WaymoFrame& frame);

/// The level of a label: the stated one, or else 2 for up to 5 points and 1 for more.
inline int waymo_level(const WaymoObject& label) {
  constexpr int most_hard_points = 5;
  if (label.level != 0) return label.level;
  return label.points <= most_hard_points ? 2 : 1;
}

}  // namespace yawbox
