#pragma once

// The KITTI object benchmark on objects in memory, by the rules of its devkit, in double precision.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "yawbox/detail/ascii.hpp"
#include "yawbox/detail/attributes.hpp"
#include "yawbox/report.hpp"

namespace yawbox {

/// A rectangle in pixels.
struct ImageBox {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

/// A label or a detection, with the fields of a KITTI line, in the rectified camera frame.
struct KittiObject {
  std::string type;
  double truncation = -1;
  double occlusion = -1;
  double alpha = -10;  ///< the viewing angle; -10 means "not given"
  ImageBox image_box;
  double height = 0;
  double width = 0;
  double length = 0;
  std::array<double, 3> location{};  ///< the centre of the bottom face
  double rotation_y = 0;
  std::optional<double> score;
  std::int64_t line = 0;  ///< where it was read, from 1

  bool is_dont_care() const { return equal_ignoring_case(type, "DontCare"); }
};

enum class KittiMetric {
  bbox,   ///< image boxes
  aos,    ///< image boxes, each hit weighted by how well its viewing angle agrees
  bev,    ///< footprints
  box3d,  ///< solids
};

/// "bbox", "aos", "bev" or "3d".
YAWBOX_API const char* metric_name(KittiMetric metric);

/// The order of every array of three below. Each level includes the objects of those before it.
/// Their image boxes are higher than 40, 25 and 25 pixels, with occlusion up to 0, 1 and 2 and
/// truncation up to 0.15, 0.3 and 0.5.
inline constexpr std::array<const char*, 3> kitti_difficulties = {"easy", "moderate", "hard"};

struct KittiCurve {
  /// The devkit's samples of precision (for `aos`, of similarity), at recalls 0, 1/40, ..., 1.
  /// A sample at which no detection counts is 0, where the devkit has NaN.
  std::array<double, 41> precision{};
  /// AP in percent: the official one, and that of older papers.
  double r40 = 0;
  double r11 = 0;
  /// In each resample of the frames, if there are any. Only the official overlaps have them.
  std::vector<double> resampled_r40{};
};

/// One metric of one class, at one overlap.
struct KittiScore {
  KittiMetric metric = KittiMetric::bbox;
  double min_overlap = 0;
  /// False for the looser overlaps that the Python ports add for `bev` and `3d`.
  bool is_official = true;
  std::array<KittiCurve, 3> curves;
};

struct KittiClassReport {
  std::string name;
  /// The labels that count at each difficulty. With fewer than 41, AP cannot reach 100.
  std::array<std::int64_t, 3> labels{};
  std::int64_t detections = 0;
  /// By metric, the official overlap first. A metric that no detection supports is absent.
  std::vector<KittiScore> scores;
  /// The labels of this type, whether or not they count.
  std::int64_t all_labels = 0;
};

struct KittiReport {
  std::int64_t frames = 0;
  /// Car, Pedestrian and Cyclist.
  std::array<KittiClassReport, 3> classes;
  /// For the user: why a metric is absent, why no label counts, what was left out, and
  /// conventions that seem mixed up. One about a single class starts with its name and a colon.
  std::vector<std::string> notes;
  /// Only `io::evaluate_kitti` lists them, and only if asked to.
  MistakeList mistakes{};
  Resampling resampling{};
};

/// Takes frames one at a time, and keeps only what decides the scores.
class YAWBOX_API KittiEvaluator {
 public:
  KittiEvaluator();
  KittiEvaluator(KittiEvaluator&&) noexcept;
  KittiEvaluator& operator=(KittiEvaluator&&) noexcept;
  ~KittiEvaluator();

  /// The order of objects decides ties, so keep that of the source. Throws, and adds nothing, if a
  /// detection has no score or NaN.
  void add_frame(const std::vector<KittiObject>& labels,
                 const std::vector<KittiObject>& detections);

  /// The scores of the frames so far, and those of so many resamples of them. To pair the resamples
  /// of two evaluators, give both the same frames in the same order.
  KittiReport report(std::int64_t resamples = 0, std::uint64_t seed = 0) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The mean of each score over those of `classes` that have labels. A class that lacks the score
/// counts as 0. `min_overlap` is NaN, since the classes differ in it.
YAWBOX_API std::vector<KittiScore> kitti_means(const std::vector<KittiClassReport>& classes);

/// The classes of those names in any letter case, or by default all, and then one named "mean" with
/// their `kitti_means` and the sum of their labels. Throws for another name.
YAWBOX_API std::vector<KittiClassReport> kitti_classes_and_mean(
    const KittiReport& scored, const std::vector<std::string>& classes = {});

/// Of the same classes. Its scores are R40 at the official overlaps, named as "Car/3d/moderate".
YAWBOX_API Report report_of(const KittiReport& scored,
                            const std::vector<std::string>& classes = {});

/// One frame's misses and false positives of the three classes, at the official overlaps and a
/// position in `kitti_difficulties`, whatever their scores. Their `closest` is an IoU.
YAWBOX_API std::vector<Mistake> kitti_mistakes(const std::vector<KittiObject>& labels,
                                               const std::vector<KittiObject>& detections,
                                               KittiMetric metric, int difficulty);

}  // namespace yawbox
