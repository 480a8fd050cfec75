#pragma once

// The nuScenes detection benchmark on boxes in memory, by the rules of its devkit in the
// configuration detection_cvpr_2019. Positions are in the global frame.

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/report.hpp"

namespace yawbox {

/// Labels and attributes are positions in these lists.
inline constexpr std::array<const char*, 10> nuscenes_classes = {
    "car",        "truck",      "bus",     "trailer",      "construction_vehicle",
    "pedestrian", "motorcycle", "bicycle", "traffic_cone", "barrier"};
inline constexpr std::array<const char*, 8> nuscenes_attributes = {
    "vehicle.moving",      "vehicle.stopped",
    "vehicle.parked",      "cycle.with_rider",
    "cycle.without_rider", "pedestrian.moving",
    "pedestrian.standing", "pedestrian.sitting_lying_down"};

/// By label: a box counts if it is nearer than this to the vehicle, in metres.
inline constexpr std::array<int, 10> nuscenes_ranges = {50, 50, 50, 50, 50, 40, 40, 40, 30, 30};
/// A hit is nearer than this to its box of the truth, in metres. There is an AP for each.
inline constexpr std::array<double, 4> nuscenes_distances = {0.5, 1, 2, 4};
/// The position there of the distance at which the hits' errors are measured.
inline constexpr std::size_t nuscenes_error_distance = 2;
/// The errors of position, size, heading, velocity and attribute.
inline constexpr std::array<const char*, 5> nuscenes_errors = {"trans_err", "scale_err",
                                                               "orient_err", "vel_err", "attr_err"};

/// An annotation or a prediction.
struct NuScenesBox {
  /// `dx` is the length, which nuScenes lists second.
  Box<double> box{};
  /// NaN if it is not known.
  Vector2<double> velocity{std::numeric_limits<double>::quiet_NaN(),
                           std::numeric_limits<double>::quiet_NaN()};
  double score = 0;
  std::int32_t sample = 0;  ///< a position in the list of samples
  std::int8_t label = 0;
  std::int8_t attribute = -1;  ///< -1 for none
  /// A box that neither LiDAR nor radar saw does not count.
  bool has_points = true;
  /// From 0: the object of an annotation, or the track of a tracker's box. -1 for a detection.
  std::int32_t track = -1;
};

/// A bicycle rack, which may be tilted. Cycles whose centres lie in it do not count.
struct NuScenesRack {
  Vector3<double> centre{};
  Vector3<double> sides{};                     ///< length, width, height
  std::array<double, 4> rotation{1, 0, 0, 0};  ///< the quaternion w, x, y, z
};

struct NuScenesSample {
  std::string token;  ///< not needed for scoring
  /// Where the vehicle is at the LiDAR's key frame.
  Vector2<double> ego{};
  std::vector<NuScenesRack> racks{};
  /// The scene's name, and the time in microseconds. Only tracks need them for scoring.
  std::string scene{};
  std::int64_t timestamp = 0;
};

struct NuScenesTruth {
  std::vector<NuScenesSample> samples;
  /// Of two that are equally near a prediction, the earlier is taken.
  std::vector<NuScenesBox> boxes;
};

struct NuScenesOptions {
  /// List the mistakes at this one of `nuscenes_distances`.
  std::optional<double> mistakes_at;
};

struct NuScenesClassReport {
  /// The boxes that count.
  std::int64_t truths = 0;
  std::int64_t predictions = 0;
  /// By distance: AP, and the precision at recalls 0, 0.01, ..., 1.
  std::array<double, 4> ap{};
  std::array<std::array<double, 101>, 4> precision{};
  double mean_ap = 0;
  /// NaN for an error that the class does not have.
  std::array<double, 5> errors{};
};

/// AP and NDS run from 0 to 1.
struct NuScenesReport {
  std::array<NuScenesClassReport, 10> classes;
  double mean_ap = 0;
  /// The means over the classes, and what each adds to NDS: 1 less the error, but at least 0.
  std::array<double, 5> errors{};
  std::array<double, 5> error_scores{};
  double nds = 0;
  /// Their `closest` is a distance in metres.
  std::vector<Mistake> mistakes;
  /// For the user: classes that score 0 for want of boxes, and conventions that seem mixed up.
  std::vector<std::string> notes;
};

/// Of two predictions with equal scores, the later goes first. Throws for a sample, label or
/// attribute that is not in its list, and for a score that is NaN.
YAWBOX_API NuScenesReport evaluate_nuscenes(const NuScenesTruth& truth,
                                            const std::vector<NuScenesBox>& predictions,
                                            const NuScenesOptions& options = {});

/// `scored` is what `evaluate_nuscenes` made of these boxes, and `split` names them in the title.
/// The scores are "NDS", "mAP", the `nuscenes_errors`, and the AP of each class by its name. Throws
/// if a mistake has no box among them.
YAWBOX_API Report report_of(const NuScenesReport& scored, const NuScenesTruth& truth,
                            const std::vector<NuScenesBox>& predictions, const std::string& split);

/// The label of a category such as "vehicle.bus.rigid"; nothing if it is not scored.
YAWBOX_API std::optional<std::int8_t> nuscenes_label_of(std::string_view category);

/// Where the quaternion w, x, y, z, of any length, turns the x axis to.
YAWBOX_API double nuscenes_yaw(const std::array<double, 4>& rotation);

/// The names of the scenes in train, val, test, mini_train, mini_val, train_detect or train_track.
/// Empty for any other name.
YAWBOX_API std::vector<std::string> nuscenes_split(std::string_view name);

}  // namespace yawbox
