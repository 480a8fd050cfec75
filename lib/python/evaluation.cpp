// Average precision, and the KITTI benchmark.

#include "evaluation.hpp"

#include "files.hpp"
#include "yawbox/average_precision.hpp"
#include "yawbox/io/kitti_evaluation.hpp"
#include "yawbox/io/match_file.hpp"

namespace yawbox::python {

YAWBOX_BOTH(
    YAWBOX_OPTIONS, Predictions,
    "A detector's boxes. `batch` holds scene ids, and `ignore_mask` marks boxes to discard.", boxes,
    scores, labels, batch, ignore_mask);
YAWBOX_BOTH(YAWBOX_OPTIONS, Targets,
            "The boxes to find. `ignore_mask` marks those that need not be found, and on which a "
            "prediction is no false alarm.",
            boxes, labels, batch, ignore_mask);
/// What torch-pointcloud's detections carry, and matching has no use for.
template <class T>
inline constexpr const char* unused_keys<Predictions<T>> = "class_probs velocity";
template <class T>
inline constexpr const char* unused_keys<Targets<T>> = "class_probs scores velocity";
YAWBOX_OPTIONS(MatchOptions, "", measure, max_distance, progress);
YAWBOX_OPTIONS(AveragePrecisionOptions, "", iou_threshold, average, num_classes, class_names,
               interpolation);
YAWBOX_RECORD(HitErrors, "Means over the hits, in metres, as 1 less an IoU, and in radians.",
              position, size, heading);
YAWBOX_RECORD(ClassEvaluation,
              "How one class fared. `scores` and `precision` have an entry for each hit, and entry "
              "k has the recall (k + 1) / `gt_count`.",
              label, iou_threshold, gt_count, false_alarms, pardoned, average_precision, scores,
              precision, errors);
YAWBOX_RECORD(BoxEvaluation,
              "`verdicts` has 'hit', 'false_alarm', 'pardoned' or 'unscored' for each prediction "
              "of all records, end to end, and `found` a flag for each box of the truth.",
              classes, verdicts, found);

/// `from` is a keyword in Python.
template <>
struct Fields<RangeBand> : RangeBand {
  auto tied() { return std::tie(from, to, classes); }
  static constexpr RecordInfo info = {"RangeBand", "The boxes from `near` up to `far` metres.",
                                      "near, far, classes", Kind::record};
};

/// As torch-pointcloud has it: the mean, an array by label, or a dict by name.
struct Averaged : AveragePrecision {
  Average average;
};
template <>
struct Convert<Averaged> {
  static nb::object to(const Averaged& result) {
    if (result.average == Average::macro) return to_python(result.mean);
    if (result.class_names.empty()) return to_python(result.per_class);
    nb::dict by_name;
    for (const std::string& name : result.class_names) by_name[to_python(name)] = result.at(name);
    return std::move(by_name);
  }
  static std::string annotation(Flow) { return "Any"; }
};

YAWBOX_RECORD(KittiCurve, "Precision at the recalls 0, 1/40, ..., 1, and AP in percent.", precision,
              r40, r11);
YAWBOX_RECORD(KittiScore, "One metric at one overlap, with a curve for easy, moderate and hard.",
              metric, min_overlap, is_official, curves);
YAWBOX_RECORD(KittiClassReport, "`labels` counts those of easy, moderate and hard.", name, labels,
              detections, scores, all_labels);
YAWBOX_RECORD(KittiReport, "The scores of each class, and notes on what was left out.", frames,
              classes, notes);
YAWBOX_OPTIONS(io::KittiFolderOptions, "", frames, progress, read, on_frame);
YAWBOX_NATIVE(KittiEvaluator, true, "The KITTI benchmark on frames in memory, one at a time.");

namespace {

template <class T>
void bind_matches() {
  using Records = std::vector<BoxMatches<T>>;
  def("box_matches(preds, target, **options)",
      "Reduces a batch to a record of each prediction's best match. Either argument may be a dict "
      "with `boxes`, and as needed `scores`, `labels`, `batch` and `ignore_mask`.",
      [](const Predictions<T>& preds, const Targets<T>& target, const MatchOptions& options,
         Workspace& workspace) { return box_matches(preds, target, options, workspace); });
  def("box_average_precision(matches, **options)",
      "Scores one record or many, from 0 to 1. A hit must exceed `iou_threshold`, which may be a "
      "dict by label.\n\n"
      "Returns the mean over the classes. With `average='none'` it is an array by label, with NaN "
      "for a class not scored, or a dict if there are `class_names`.",
      [](const Records& records, const AveragePrecisionOptions& options) {
        return Averaged{box_average_precision(records, options), options.average};
      });
  def("evaluate_matches(matches, **options)",
      "All that lies behind `box_average_precision`: counts, curves and each box's fate.",
      [](const Records& records, const AveragePrecisionOptions& options) {
        return evaluate_matches(records, options);
      });
  def("measure_hits(record, pred_boxes, target_boxes, evaluation)",
      "A copy of the evaluation of one record, with the `errors` of each class.",
      [](const BoxMatches<T>& record, const Rows<T>& preds, const Rows<T>& targets,
         BoxEvaluation evaluation) {
        measure_hits(record, preds, targets, evaluation);
        return evaluation;
      });
  def("list_mistakes(record, evaluation)",
      "The misses and false alarms in the evaluation of one record.",
      [](const BoxMatches<T>& record, const BoxEvaluation& evaluation) {
        return list_mistakes(record, evaluation);
      });
  def("convention_notes(preds, target)",
      "Sentences for the user, if the two seem to follow different conventions for z, sides or "
      "yaw.",
      [](const Predictions<T>& preds, const Targets<T>& target) {
        return convention_notes(preds, target);
      });
  def("evaluate_range_bands(record, pred_boxes, target_boxes, edges, **options)",
      "Scores the bands of range that meet at `edges`. `record` is what `box_matches` made of "
      "these boxes.",
      [](BoxMatches<T> record, const Rows<T>& preds, const Rows<T>& targets,
         const std::vector<double>& edges, const AveragePrecisionOptions& options) {
        return evaluate_range_bands(std::move(record), preds, targets, edges, options);
      });

  def("write_box_matches(record, path)", "Writes CSV that reads back exactly, but for the indices.",
      [](const BoxMatches<T>& record, const Path& path) {
        io::Output output(path);
        io::write_box_matches(record, output);
        output.commit();
      });
  def("read_box_matches(path, dtype=np.float64)",
      "Reads a record. `dtype` should be the one that was written; the command writes float64.",
      [](const Path& path, Precision<T>) { return io::read_box_matches<T>(path); });
}

void bind_kitti() {
  def("constant kitti_difficulties()", "", [] { return names_of(kitti_difficulties); });
  def("evaluate_kitti(label_folder, result_folder, **options)",
      "Scores a folder of result files by the rules of KITTI's devkit. `frames` names those to "
      "score, such as '000008': by default every label file.",
      [](const Path& labels, const Path& results, const io::KittiFolderOptions& options) {
        return io::evaluate_kitti(labels, results, options);
      });
  def("kitti_means(classes)", "The mean of each score over those classes that have labels.",
      kitti_means);
  def("kitti_mistakes(labels, detections, metric, difficulty)",
      "One frame's misses and false alarms, at a position in `kitti_difficulties`.",
      kitti_mistakes);
  def("KittiEvaluator.__init__(self)", "", [] { return KittiEvaluator(); });
  def("KittiEvaluator.add_frame(self, labels, detections)", "The order of objects decides ties.",
      [](KittiEvaluator& self, const std::vector<KittiObject>& labels,
         const std::vector<KittiObject>& detections) { self.add_frame(labels, detections); });
  def("KittiEvaluator.report(self)", "The scores of the frames so far.",
      [](KittiEvaluator& self) { return self.report(); });
}

}  // namespace

void bind_evaluation() {
  bind_matches<float>();
  bind_matches<double>();
  def("mean_average_precision(classes)", "The mean over the classes that have ground truth.",
      mean_average_precision);
  def("closeness(distance)",
      "The threshold that stands for a distance in metres, for records made with `max_distance`.",
      closeness);
  def("distance_of(closeness)", "Undoes `closeness`.", distance_of);
  bind_kitti();
}

}  // namespace yawbox::python
