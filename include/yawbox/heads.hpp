#pragma once

// From a detector's raw tensors to final boxes in one call: score, threshold, keep the best
// `pre_max`, suppress, keep `post_max`. Only predictions that pass the threshold are decoded.
// `decode_model` runs several heads in one call, and yawbox/presets.hpp has well-known models.
//
// Arithmetic is float32, and equal scores go to the lower source index. A prediction is dropped,
// and takes no place under a cap, if a class logit is NaN, its best logit is infinite, or another
// of its numbers is not finite or decodes to an invalid box.

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "yawbox/anchors.hpp"
#include "yawbox/geometry/pair.hpp"
#include "yawbox/tensor.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

inline constexpr int max_head_classes = 128;
inline constexpr int max_anchors_per_cell = 64;
inline constexpr int max_distance_bands = 8;
/// The most that a head's distance bands times its classes may be.
inline constexpr int max_band_thresholds = 256;

/// A cap that lets everything through.
inline constexpr std::int64_t no_cap = std::numeric_limits<std::int64_t>::max();

/// Which predictions become detections. The defaults are those of KITTI PointPillars. The caps
/// apply in the order `pre_max`, `class_pre_max`, `class_post_max`, `post_max`.
struct Selection {
  /// One for all classes, or one for each. A score passes if it is at least the threshold.
  std::vector<float> score_thresholds = {0.1F};
  std::int64_t pre_max = 4096;
  NmsMode nms_mode = NmsMode::bev;
  float nms_threshold = 0.01F;
  bool nms_per_class = false;
  std::int64_t post_max = 500;

  // These need `nms_per_class`. Each is empty, or has one value for all classes or one for each.
  std::vector<float> class_nms_thresholds{};   ///< in place of `nms_threshold`
  std::vector<std::int64_t> class_pre_max{};   ///< the most of a class that NMS sees
  std::vector<std::int64_t> class_post_max{};  ///< the most detections of a class
};

/// Where a head writes, best first. Each needs room for `post_max` rows.
template <template <class> class ViewOf>
struct BasicDetectionViews {
  ViewOf<float> boxes;  ///< 7 columns, then those of the velocity if the head has one
  ViewOf<float> scores;
  ViewOf<std::int32_t> labels;   ///< the class's channel, from 0
  ViewOf<std::int32_t> sources;  ///< the anchor's index, or the cell's
};
using DetectionViews = BasicDetectionViews<Borrowed>;

struct AnchorClass {
  std::array<double, 3> size{};
  double bottom_height = 0;
  /// For `assign_anchor_targets`; decoding does not use them.
  float matched_threshold = 0.6F;
  float unmatched_threshold = 0.45F;
};

/// How tensors with a row for each anchor order them. A cell is row x columns + column, and an
/// anchor's type is class x rotations + rotation.
enum class AnchorOrder {
  cell_major,  ///< cell x types + type, as in tensors with a row for each cell
  type_major,  ///< type x cells + cell: OpenPCDet's multi-head models
};

/// The head of SECOND and PointPillars.
struct AnchorHead {
  AnchorGrid grid;
  std::vector<AnchorClass> classes;
  std::vector<double> rotations;
  float direction_offset = 0.78539F;
  Selection selection;
  /// Yaw has two residuals: the differences of its cosine and sine from the anchor's.
  bool angle_by_sincos = false;
  /// How many residuals follow those of the box, such as 2 for a velocity. Another width is an
  /// error. If it is unset the width decides, but 8 and 10 need `angle_by_sincos`.
  std::optional<std::int32_t> extra_columns{};
  /// Tensors with a row for each anchor are refused without it, since their shape cannot tell.
  std::optional<AnchorOrder> anchor_order{};
  /// Let the best `pre_max` anchors put forward every class that passes, and not their best alone.
  /// It needs `nms_per_class`.
  bool every_class = false;
  /// If there are any, the logits must have as many classes.
  std::vector<std::string> class_names{};
  /// The network ends in a sigmoid, so that `class_logits` holds scores.
  bool sigmoid_applied = false;
};

/// OpenPCDet's and NVIDIA's PointPillars for KITTI: Car, Pedestrian and Cyclist.
YAWBOX_API AnchorHead pointpillars_kitti();

/// All three have a row for each cell, which holds its anchors' numbers one anchor after another,
/// or all have a row for each anchor.
template <class TensorType>
struct BasicAnchorTensors {
  TensorType class_logits;      ///< one for each class
  TensorType residuals;         ///< seven or eight; any more, such as a velocity, are passed on
  TensorType direction_logits;  ///< two; absent for a model that has none
};
using AnchorTensors = BasicAnchorTensors<Tensor>;

/// An anchor's score is the sigmoid of its best class's logit. Its box is that of
/// `decode_box_residuals`. With k the index of the larger direction logit and o the offset, the yaw
/// r then becomes limit_period(r - o, 0, pi) + o + k pi. Returns the number of detections.
YAWBOX_API std::int64_t decode_anchor_head(const AnchorHead& head, const AnchorTensors& tensors,
                                           const DetectionViews& out, Workspace& workspace);

enum class RotationOrder {
  sin_cos,  ///< mmdetection3d, Autoware and NVIDIA
  cos_sin,  ///< OpenPCDet
};

/// The boxes whose centre is nearer to (0, 0) than `max_distance`, and in no earlier band.
struct DistanceBand {
  float max_distance = 0;               ///< in metres
  std::vector<float> score_thresholds;  ///< one for all classes, or one for each
};

/// The head of CenterPoint. A cell's index is row x columns + column.
struct HeatmapHead {
  std::array<std::int32_t, 2> feature_map_size{};  ///< columns, rows
  std::array<float, 2> cell_size{};                ///< in metres: the voxel size times the stride
  std::array<float, 2> origin{};                   ///< the least x and y of the point cloud range
  RotationOrder rotation_order = RotationOrder::sin_cos;
  /// Exchange the first two sides, and take -yaw - pi/2: the original CenterPoint, NVIDIA's,
  /// Autoware's, and mmdetection3d's before 1.0.
  bool legacy_axes = false;
  /// Let each cell put forward its best class alone, and not every class.
  bool best_class_only = false;
  /// (x0, y0, z0, x1, y1, z1), ends included. A box centred outside is dropped.
  std::optional<std::array<float, 6>> centre_range;
  Selection selection;
  /// Let a box outside `centre_range` take a place under `pre_max` before it is dropped, as in
  /// OpenPCDet and mmdetection3d.
  bool range_after_pre_max = false;
  /// If it is set, the velocity must have this many channels.
  std::optional<std::int32_t> extra_columns{};
  /// Each r is from 0 to 1, for all classes or for each. After the threshold and `pre_max`, a score
  /// s becomes s^(1 - r) x q^r, where q is (`iou` + 1) / 2 kept within 0 to 1.
  std::vector<float> iou_rectifiers{};
  /// For all classes or for each. A box is dropped if its rotation pair is shorter.
  std::vector<float> min_rotation_norms{};
  /// Nearest first. A score must pass its band's threshold as well as the selection's, and a box
  /// beyond the last band is dropped.
  std::vector<DistanceBand> distance_bands{};
  /// If there are any, the logits must have as many classes.
  std::vector<std::string> class_names{};
  /// The network ends in a sigmoid, so that `class_logits` holds scores; or in an exponential, so
  /// that `log_sides` holds metres.
  bool sigmoid_applied = false;
  bool exp_applied = false;
};

/// Each has a row for each cell.
template <class TensorType>
struct BasicHeatmapTensors {
  TensorType class_logits;  ///< before the sigmoid
  TensorType offset;        ///< x and y, in cells
  TensorType z;             ///< of the centre
  TensorType log_sides;     ///< three
  TensorType rotation;      ///< two
  TensorType velocity;      ///< passed on; absent for a model that has none
  TensorType iou{};         ///< one, from -1 to 1; present if there are `iou_rectifiers`
};
using HeatmapTensors = BasicHeatmapTensors<Tensor>;

/// x is (column + offset) x `cell_size` + `origin`, with no half cell, and y likewise from the row.
/// There is no max-pooling. Returns the number of detections.
YAWBOX_API std::int64_t decode_heatmap_head(const HeatmapHead& head, const HeatmapTensors& tensors,
                                            const DetectionViews& out, Workspace& workspace);

// A detector of one or more heads, or tasks, in one call.

/// Each head selects its own detections, and must have `class_names`. Its labels follow those of
/// the heads before it.
using AnchorModel = std::vector<AnchorHead>;
using HeatmapModel = std::vector<HeatmapHead>;

/// The name of each label.
YAWBOX_API std::vector<std::string> class_names(const AnchorModel& model);
YAWBOX_API std::vector<std::string> class_names(const HeatmapModel& model);

/// What to allocate at start-up.
struct ModelSizes {
  std::int64_t max_detections = 0;  ///< the rows of each output
  std::int64_t box_columns = 0;     ///< 7, and the heads' `extra_columns`
  Limits cpu;                       ///< for `Workspace::reserve`
  Limits gpu;                       ///< for `cuda::scratch_bytes`
};

YAWBOX_API ModelSizes sizes_of(const AnchorModel& model);
YAWBOX_API ModelSizes sizes_of(const HeatmapModel& model);

/// An argument with the tensors of each head, in the model's order. It borrows a list in braces, a
/// vector, an array, or the tensors of the only head.
template <class Tensors>
class EachHead {
 public:
  EachHead(const Tensors* first, std::size_t size) : first_(first), size_(size) {}
  EachHead(const Tensors& only) : EachHead(&only, 1) {}
  EachHead(std::initializer_list<Tensors> list) : EachHead(list.begin(), list.size()) {}
  EachHead(const std::vector<Tensors>& list) : EachHead(list.data(), list.size()) {}
  template <std::size_t count>
  EachHead(const std::array<Tensors, count>& list) : EachHead(list.data(), count) {}

  std::size_t size() const { return size_; }
  const Tensors& operator[](std::size_t head) const { return first_[head]; }

 private:
  const Tensors* first_;
  std::size_t size_;
};

/// Writes the detections of one head after another, each head's best first, and returns their
/// number. A source is an index into the tensors of the head that the label belongs to.
YAWBOX_API std::int64_t decode_model(const AnchorModel& model, EachHead<AnchorTensors> tensors,
                                     const DetectionViews& out, Workspace& workspace);
YAWBOX_API std::int64_t decode_model(const HeatmapModel& model, EachHead<HeatmapTensors> tensors,
                                     const DetectionViews& out, Workspace& workspace);

}  // namespace yawbox
