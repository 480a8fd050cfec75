#pragma once

// HOTA, CLEAR and Identity for tracks of 3D boxes in memory, by the rules of TrackEval.

#include <array>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "yawbox/average_precision.hpp"
#include "yawbox/error.hpp"

namespace yawbox {

/// The truth, or a tracker's output. Every list has one entry per box, in any order. `labels` and
/// `sequences` may each be left out of both sides.
struct TrackBoxes {
  Borrowed<const double> boxes;
  /// Within one sequence and label, an id stands for one object.
  Borrowed<const std::int32_t> ids;
  /// They rise with time, and may start again in each sequence.
  Borrowed<const std::int32_t> frames;
  OptionalView<const std::int32_t> labels{};
  OptionalView<const std::int32_t> sequences{};
  /// A box whose entry is not 0 is left out. One of the truth takes the track's box on it along.
  OptionalView<const std::uint8_t> ignore_mask{};
};

/// In `MatchMode::distance`, the similarity falls from 1 to 0 over this many metres.
inline constexpr double similarity_reach = 2;

struct TrackMetricOptions {
  /// What the similarity of two boxes is: their IoU, or 1 less their distance over the reach.
  MatchMode mode = MatchMode::box3d;
  /// The least similarity of a hit in CLEAR and Identity, above 0 and up to 1. HOTA tries its own.
  /// With a table, only the classes listed are scored.
  std::variant<double, ClassThresholds> threshold = 0.5;
  bool with_mistakes = false;
};

/// HOTA's thresholds are 0.05, 0.1, ..., 0.95.
inline constexpr std::size_t hota_threshold_count = 19;

/// One class in one sequence, or in all. The names are TrackEval's, and the ratios run up to 1.
struct TrackMetrics {
  std::int32_t label = 0;
  std::optional<std::int32_t> sequence;  ///< nothing for all, pooled

  double hota = 0, deta = 0, assa = 0, detre = 0, detpr = 0, assre = 0, asspr = 0, loca = 0;
  std::array<double, hota_threshold_count> hota_by_threshold{};

  double mota = 0;  ///< may be negative
  double motp = 0;  ///< the hits' mean similarity
  std::int64_t clr_tp = 0, clr_fn = 0, clr_fp = 0, idsw = 0, frag = 0, mt = 0, pt = 0, ml = 0;

  double idf1 = 0, idr = 0, idp = 0;
  std::int64_t idtp = 0, idfn = 0, idfp = 0;
};

/// A hit whose object had another track before.
struct IdSwitch {
  /// Rows of the tracks: the hit, and the object's last hit before it.
  std::int32_t row = 0;
  std::int32_t previous_row = 0;
  double similarity = 0;
};

struct TrackEvaluation {
  /// By label: each sequence, if any were given, and then all.
  std::vector<TrackMetrics> metrics;
  /// Those of CLEAR, if they were asked for. `closest` is a similarity.
  std::vector<Mistake> mistakes;
  std::vector<IdSwitch> switches;
};

/// Two boxes of one frame and label have the same id.
class YAWBOX_API RepeatedId : public Error {
 public:
  RepeatedId(bool is_in_truth, std::int32_t later_row);

  bool is_truth;
  std::int32_t row;
};

/// Classes and sequences are scored apart. Time and memory grow with the boxes and the pairs that
/// are similar at all. Throws `RepeatedId`. This is for offline work, and allocates.
YAWBOX_API TrackEvaluation track_metrics(const TrackBoxes& truth, const TrackBoxes& tracks,
                                         const TrackMetricOptions& options = {});

}  // namespace yawbox
