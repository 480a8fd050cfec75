#pragma once

// The first step of scoring a detector: each batch is reduced to a small record.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "yawbox/geometry/pair.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// A detector's boxes. Every list has one entry per box. `labels` and `batch` may each be left out
/// of both this and the `Targets`: there is then one class, 0, or one scene.
template <class T>
struct Predictions {
  Borrowed<const T> boxes;
  Borrowed<const T> scores;
  OptionalView<const std::int32_t> labels{};
  OptionalView<const std::int32_t> batch{};  ///< scene ids, in any order
  /// A prediction whose entry is not 0 is discarded.
  OptionalView<const std::uint8_t> ignore_mask{};
};

/// The boxes that the detector should find.
template <class T>
struct Targets {
  Borrowed<const T> boxes;
  OptionalView<const std::int32_t> labels{};
  OptionalView<const std::int32_t> batch{};
  /// A box whose entry is not 0 is an ignore region: it need not be found, and a prediction on it
  /// is no false positive. The others are the ground truth.
  OptionalView<const std::uint8_t> ignore_mask{};
};

/// What the evaluations of files pair boxes by.
enum class MatchMode {
  bev,       ///< the IoU of the footprints
  box3d,     ///< the IoU of the solids
  distance,  ///< the distance of the centres in x and y
};

struct MatchOptions {
  /// `iou3d`, `iou_bev` or `iou_nearest_bev`.
  Measure measure = Measure::iou3d;
  /// Counts predictions.
  ProgressCallback progress;
  /// Pairs boxes by the distance of their centres in x and y, up to this many metres, and not by
  /// `measure`. The record then has the `closeness` of a pair wherever it would have its IoU.
  std::optional<double> max_distance{};
  /// What the labels from 0 are called. A greater label is an error.
  std::vector<std::string> class_names{};
};

/// A distance in metres as a number that serves like an IoU: it is 1 at best, and falls towards 0.
inline double closeness(double distance) { return 1 / (1 + distance); }
/// The way back. A closeness of 0 stands for a pair that is out of reach, and gives infinity.
inline double distance_of(double closeness) { return 1 / closeness - 1; }

/// All that average precision needs to know of a batch, at any threshold. Predictions are in
/// order of scene id, and otherwise of input; the ground truth keeps its order. Boxes are
/// comparable if they have the same scene and label.
template <class T>
struct BoxMatches {
  std::vector<T> pred_scores;
  std::vector<std::int32_t> pred_labels;
  /// The greatest IoU with a comparable box of the ground truth, which may be 0; -1 if there is
  /// none.
  std::vector<T> pred_iou;
  /// That box's position in `gt_labels`, the earliest on a tie; -1 if there is none.
  std::vector<std::int32_t> pred_gt;
  /// The greatest IoU with a comparable ignore region; -1 if there is none.
  std::vector<T> pred_ignore_iou;
  std::vector<std::int32_t> gt_labels;

  /// The input rows of the predictions and of the ground truth. Scoring does not need them.
  std::vector<std::int32_t> pred_index;
  std::vector<std::int32_t> gt_index;

  /// As in the `MatchOptions`.
  std::optional<double> max_distance{};
  std::vector<std::string> class_names{};
  /// Nothing under `max_distance`, or where a file does not say.
  std::optional<Measure> measure{};
};

/// Finds each prediction's best match. Time grows with the boxes and the pairs that overlap. An
/// invalid box overlaps nothing, so it ends as a false positive or a miss. Seven zeros are no box,
/// but the padding of a batch.
///
/// This is for offline work: it allocates, whatever the workspace has reserved.
YAWBOX_API BoxMatches<float> box_matches(const Predictions<float>& preds,
                                         const Targets<float>& target, const MatchOptions& options,
                                         Workspace& workspace);
YAWBOX_API BoxMatches<double> box_matches(const Predictions<double>& preds,
                                          const Targets<double>& target,
                                          const MatchOptions& options, Workspace& workspace);

template <class T>
BoxMatches<T> box_matches(const Predictions<T>& preds, const Targets<T>& target,
                          const MatchOptions& options = {}) {
  return box_matches(preds, target, options, *OptionalWorkspace());
}

/// Sentences for the user, if most predictions differ from the nearest box of the truth in one
/// plain way: z at the bottom of the box, length and width exchanged, or headings turned or
/// mirrored.
YAWBOX_API std::vector<std::string> convention_notes(const Predictions<float>& preds,
                                                     const Targets<float>& target);
YAWBOX_API std::vector<std::string> convention_notes(const Predictions<double>& preds,
                                                     const Targets<double>& target);

}  // namespace yawbox
