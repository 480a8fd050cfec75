#pragma once

// The KITTI object benchmark, by the rules of its devkit, in double precision.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "yawbox/io/kitti_folder.hpp"
#include "yawbox/io/kitti_labels.hpp"
#include "yawbox/progress.hpp"

namespace yawbox::io {

enum class KittiMetric {
  bbox,   ///< image boxes
  aos,    ///< image boxes, each hit weighted by how well its viewing angle agrees
  bev,    ///< footprints
  box3d,  ///< solids
};

/// "bbox", "aos", "bev" or "3d".
YAWBOX_API const char* metric_name(KittiMetric metric);

/// The order of every array of three below. Each level includes the objects of those before it.
inline constexpr std::array<const char*, 3> kitti_difficulties = {"easy", "moderate", "hard"};

struct KittiCurve {
  /// The devkit's samples of precision (for `aos`, of similarity), at recalls 0, 1/40, ..., 1.
  std::array<double, 41> precision{};
  /// AP in percent: the official one, and that of older papers.
  double r40 = 0;
  double r11 = 0;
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
};

struct KittiReport {
  std::int64_t frames = 0;
  /// Car, Pedestrian and Cyclist.
  std::array<KittiClassReport, 3> classes;
  /// For the user: why a metric is absent, why no label counts, and what was left out.
  std::vector<std::string> notes;
};

/// Takes frames one at a time, and keeps only what decides the scores.
class YAWBOX_API KittiEvaluator {
 public:
  KittiEvaluator();
  KittiEvaluator(KittiEvaluator&&) noexcept;
  KittiEvaluator& operator=(KittiEvaluator&&) noexcept;
  ~KittiEvaluator();

  /// The order of objects decides ties, so keep that of the files. Throws, and adds nothing, if a
  /// detection has no score or NaN.
  void add_frame(const std::vector<KittiObject>& labels,
                 const std::vector<KittiObject>& detections);

  /// The scores of the frames so far.
  KittiReport report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct KittiFolderOptions {
  /// The frame numbers to score, such as "000008"; a repeated one counts once. The default is every
  /// label file.
  std::optional<std::vector<std::string>> frames;
  /// Counts frames.
  ProgressCallback progress;
};

/// Scores a folder of result files, or its `data` subfolder, against a folder of label files.
/// Throws if a frame lacks either file, or a result its score. If both are the same folder, labels
/// serve as their own results with a score of 1.
YAWBOX_API KittiReport evaluate_kitti(const std::string& label_folder,
                                      const std::string& result_folder,
                                      const KittiFolderOptions& options = {});

}  // namespace yawbox::io
