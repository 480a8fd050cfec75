#pragma once

// The second step of scoring a detector: any number of records give one result.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "yawbox/matches.hpp"
#include "yawbox/report.hpp"

namespace yawbox {

/// One record or a vector of them, which must outlive it.
template <class T>
class MatchRecords {
 public:
  MatchRecords(const BoxMatches<T>& record) : first_(&record), size_(1) {}
  MatchRecords(const std::vector<BoxMatches<T>>& records)
      : first_(records.data()), size_(records.size()) {}

  const BoxMatches<T>* begin() const { return first_; }
  const BoxMatches<T>* end() const { return first_ + size_; }

 private:
  const BoxMatches<T>* first_;
  std::size_t size_;
};

enum class Average {
  macro,  ///< the mean over the scored classes alone
  none,   ///< also a value for each class
};

enum class Interpolation {
  all,  ///< the area under the whole curve, each precision raised to the best at a higher recall
  r11,  ///< KITTI's 11 samples
  r40,  ///< KITTI's 40 samples; with either, fewer than 41 boxes cannot reach 1
};

/// A threshold for each of some classes, by label or by name.
using ClassThresholds = std::map<std::int32_t, double>;
using NamedThresholds = std::map<std::string, double>;
/// With one number the classes with ground truth are scored, and with a table exactly those listed.
using Thresholds = std::variant<double, ClassThresholds, NamedThresholds>;

struct AveragePrecisionOptions {
  /// From 0 to 1; a hit must exceed it, once it is rounded to the records' precision.
  Thresholds iou_threshold = 0.5;
  Average average = Average::macro;
  /// Labels outside [0, num_classes) are disregarded. The default is the number of names, or else
  /// one more than the greatest label in the records or the table.
  std::optional<std::int64_t> num_classes;
  /// The default is those of the records.
  std::optional<std::vector<std::string>> class_names;
  Interpolation interpolation = Interpolation::all;
  /// Records that were made with `max_distance` need this in place of `iou_threshold`. A hit is
  /// less than so many metres from its box.
  std::optional<Thresholds> distance_threshold{};
};

/// The most classes that `Average::none` lists.
inline constexpr std::int64_t max_listed_classes = 1 << 24;

/// Values from 0 to 1.
struct YAWBOX_API AveragePrecision {
  /// Over the scored classes; 0 if there are none.
  double mean = 0;
  /// By label, with `Average::none`. NaN for a class that was not scored.
  std::vector<double> per_class;
  /// The names of those classes, if the options or the records gave any.
  std::vector<std::string> class_names;

  /// The entry of `per_class` with that name. Throws if there is none.
  double at(std::string_view class_name) const;
};

/// Ranks each class's predictions by falling score: equal scores by record and then by position,
/// and NaN last. In that order each is given its `Verdict`.
YAWBOX_API AveragePrecision box_average_precision(MatchRecords<float> matches,
                                                  const AveragePrecisionOptions& options = {});
YAWBOX_API AveragePrecision box_average_precision(MatchRecords<double> matches,
                                                  const AveragePrecisionOptions& options = {});

enum class Verdict : std::uint8_t {
  unscored,     ///< its class is not scored
  hit,          ///< its IoU exceeds the threshold and its box is still free; it tries no other box
  pardoned,     ///< no hit, but its IoU with an ignore region exceeds the threshold
  false_alarm,  ///< neither
};

/// How far hits are from their boxes of the truth.
struct HitErrors {
  double position = 0;  ///< between the centres in x and y, in metres
  double size = 0;      ///< 1 less the IoU that they have once centres and headings agree
  double heading = 0;   ///< in radians, from 0 to pi
};

/// How one scored class fared.
struct ClassEvaluation {
  std::int32_t label = 0;
  double iou_threshold = 0;  ///< or the `closeness` of a `distance_threshold`
  std::int64_t gt_count = 0;
  std::int64_t false_alarms = 0;
  std::int64_t pardoned = 0;
  double average_precision = 0;
  /// The curve, with an entry for each hit in rank order: entry k has recall (k + 1) / `gt_count`.
  std::vector<double> scores;
  std::vector<double> precision;
  /// The means over the hits, if there are any. `measure_hits` and `evaluate_range_bands` set them.
  std::optional<HitErrors> errors{};
  /// The greatest F1 that a least score gives, and that score: NaN without a hit.
  double best_f1 = 0;
  double best_f1_score = std::numeric_limits<double>::quiet_NaN();

  std::int64_t hits() const { return static_cast<std::int64_t>(precision.size()); }
};

struct BoxEvaluation {
  /// The scored classes, by increasing label.
  std::vector<ClassEvaluation> classes;
  /// For each prediction, of all records end to end.
  std::vector<Verdict> verdicts;
  /// For each box of the ground truth, likewise: 1 if a hit took it.
  std::vector<std::uint8_t> found;
};

/// All that lies behind `box_average_precision`: counts, curves and each box's fate.
YAWBOX_API BoxEvaluation evaluate_matches(MatchRecords<float> matches,
                                          const AveragePrecisionOptions& options = {});
YAWBOX_API BoxEvaluation evaluate_matches(MatchRecords<double> matches,
                                          const AveragePrecisionOptions& options = {});

/// Sets the `errors` of each class. `evaluation` is that of `record` alone, and `record` is what
/// `box_matches` made of these boxes.
YAWBOX_API void measure_hits(const BoxMatches<float>& record, View<const float> pred_boxes,
                             View<const float> target_boxes, BoxEvaluation& evaluation);
YAWBOX_API void measure_hits(const BoxMatches<double>& record, View<const double> pred_boxes,
                             View<const double> target_boxes, BoxEvaluation& evaluation);

/// The misses and false positives of the scored classes, for the same kind of record and
/// evaluation. Their `closest` is an IoU, or metres under `max_distance`: for a miss, the best of
/// the predictions that were paired with it.
YAWBOX_API std::vector<Mistake> list_mistakes(const BoxMatches<float>& record,
                                              const BoxEvaluation& evaluation);
YAWBOX_API std::vector<Mistake> list_mistakes(const BoxMatches<double>& record,
                                              const BoxEvaluation& evaluation);

/// The mean over the classes that have ground truth; nothing if none has.
YAWBOX_API std::optional<double> mean_average_precision(
    const std::vector<ClassEvaluation>& classes);

/// How the boxes fared whose centres lie from `from` up to `to` metres from the origin, in x and y.
struct RangeBand {
  double from = 0;
  double to = 0;  ///< not included; infinite for the last band
  /// The classes that `evaluate_matches` scores on the whole record, in the same order.
  std::vector<ClassEvaluation> classes;
};

/// Scores bands of range that meet at `edges`, which are finite, above 0 and rising. `record` is
/// what `box_matches` made of these boxes. A prediction whose IoU exceeds the threshold goes into
/// the band of its box of the truth, so every verdict stands and the bands' counts add up to the
/// whole.
YAWBOX_API std::vector<RangeBand> evaluate_range_bands(BoxMatches<float> record,
                                                       View<const float> pred_boxes,
                                                       View<const float> target_boxes,
                                                       const std::vector<double>& edges,
                                                       const AveragePrecisionOptions& options = {});
YAWBOX_API std::vector<RangeBand> evaluate_range_bands(BoxMatches<double> record,
                                                       View<const double> pred_boxes,
                                                       View<const double> target_boxes,
                                                       const std::vector<double>& edges,
                                                       const AveragePrecisionOptions& options = {});

}  // namespace yawbox
