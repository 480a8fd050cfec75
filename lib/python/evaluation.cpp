// Average precision, and the benchmarks.

#include "shared.hpp"
#include "yawbox/io/box_evaluation.hpp"
#include "yawbox/io/kitti_evaluation.hpp"
#include "yawbox/io/match_file.hpp"
#include "yawbox/io/nuscenes.hpp"
#include "yawbox/io/text.hpp"
#include "yawbox/io/track_evaluation.hpp"
#include "yawbox/io/waymo.hpp"
#include "yawbox/nuscenes_tracking.hpp"

namespace yawbox::python {

YAWBOX_BOTH(
    YAWBOX_OPTIONS, Predictions,
    "A detector's boxes. `batch` holds scene ids, and `ignore_mask` marks boxes to discard.", boxes,
    scores, labels, batch, ignore_mask);
YAWBOX_BOTH(YAWBOX_OPTIONS, Targets,
            "The boxes to find. `ignore_mask` marks those that need not be found, and on which a "
            "prediction is no false positive.",
            boxes, labels, batch, ignore_mask);
YAWBOX_BOTH(YAWBOX_OPTIONS, BoxMatches,
            "All that average precision needs to know of a batch, at any threshold. It is "
            "small, and can be pickled.\n\n"
            "`pred_gt` is the position in `gt_labels` of each prediction's best box, or -1. "
            "`pred_index` and `gt_index` are rows of the input.",
            pred_scores, pred_labels, pred_iou, pred_gt, pred_ignore_iou, gt_labels, pred_index,
            gt_index, max_distance, class_names, measure);
YAWBOX_COLUMNS(
    Mistake, "Mistakes",
    "Misses, each a row of the truth, and false positives, each a row of the predictions. "
    "`closest` is the best IoU, or the least distance, to a box of the other side.",
    is_miss, row, closest);
YAWBOX_OPTIONS(MatchOptions, "", measure, max_distance, progress, class_names);
YAWBOX_OPTIONS(AveragePrecisionOptions, "", iou_threshold, average, num_classes, class_names,
               interpolation, distance_threshold);
YAWBOX_RECORD(HitErrors, "Means over the hits, in metres, as 1 less an IoU, and in radians.",
              position, size, heading);
YAWBOX_RECORD(ClassEvaluation,
              "How one class fared. `scores` and `precision` have an entry for each hit, and entry "
              "k has the recall (k + 1) / `gt_count`.",
              label, iou_threshold, gt_count, false_alarms, pardoned, average_precision, scores,
              precision, errors, best_f1, best_f1_score);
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

/// A dict by name. Of two with one name the first counts, as for `Report::at`.
template <>
struct ConvertVector<Score> {
  static nb::object to(const std::vector<Score>& scores) {
    nb::dict by_name;
    for (const Score& score : scores)
      by_name.attr("setdefault")(to_python(score.name), score.value);
    return std::move(by_name);
  }
  static std::string annotation(Flow) { return "dict[str, float]"; }
};

/// A dict for each row, without the columns that do not apply to it.
template <>
struct Convert<ScoreTable> {
  static nb::object to(const ScoreTable& table) {
    nb::list rows;
    for (const auto& cells : table.rows) {
      nb::dict row;
      for (std::size_t k = 0; k < cells.size(); ++k) {
        if (cells[k] != ScoreTable::Cell())
          row[to_python(table.columns[k].name)] = to_python(cells[k]);
      }
      rows.append(row);
    }
    return std::move(rows);
  }
  static std::string annotation(Flow) { return "list[dict[str, Any]]"; }
};

YAWBOX_RECORD(PrecisionCurve, "An AP, and rows of recall and precision from 0 to 1.", name, score,
              points);
YAWBOX_RECORD(Chart, "Curves that belong on the same axes.", title, curves, group, y_name, x_name);
YAWBOX_COLUMNS(
    MistakenBox, "MistakenBoxes",
    "Misses and false positives. `frame` and `label` are positions in the list's `frames` "
    "and `labels`, and `row` says where the box is in its file.",
    is_miss, level, frame, label, row, closest, score, box, kind, track, previous_track);
YAWBOX_RECORD(
    MistakeList,
    "The errors of an evaluation that had `with_mistakes=True`, in the order of the frames. "
    "`closest` is an IoU, or in metres if `by_distance`.",
    boxes, frames, labels, by_distance, has_levels, uncalibrated, has_kinds, has_tracks, tracks,
    sequences);
YAWBOX_RECORD(Resampling, "`count` resamples of so many frames or sequences.", units, count, seed);
YAWBOX_RECORD(Difference, "A score less that of the first set, and its 95% interval if it has one.",
              name, value, low, high);
YAWBOX_RECORD(Report,
              "One set of results, scored. `scores` go by name, with NaN for no value, and `table` "
              "has a dict for each row that the command prints.",
              title, method, scores, table, curves, charts, mistakes, notes, axes, resampling,
              resampled_unit, differences);
YAWBOX_OPTIONS(io::SliceColumn, "A column of the truth, and perhaps where its bands meet.", name,
               edges);
/// A name alone stands for a column without edges.
template <>
struct ConvertVector<io::SliceColumn> : ConvertList<io::SliceColumn> {
  static std::vector<io::SliceColumn> from(nb::handle value, Call& call) {
    return ConvertList::from(support("as_named")(value), call);
  }
  static std::string annotation(Flow flow) {
    return ConvertList::annotation(flow) + (flow == Flow::in ? " | Iterable[str]" : "");
  }
};
YAWBOX_OPTIONS(io::BoxEvaluationOptions, "", mode, threshold, class_thresholds, classes, ranges,
               min_score, interpolation, with_mistakes, progress, read, thresholds, slices,
               resamples, seed);

YAWBOX_OPTIONS(
    TrackBoxes,
    "The truth or the tracks, with an entry in each array for each box. `frames` rise with time.",
    boxes, ids, frames, labels, sequences, ignore_mask);
YAWBOX_OPTIONS(TrackMetricOptions, "", mode, threshold, with_mistakes);
YAWBOX_RECORD(TrackMetrics,
              "One class in one sequence, or in all if that is None. The ratios run up to 1.",
              label, sequence, hota, deta, assa, detre, detpr, assre, asspr, loca,
              hota_by_threshold, mota, motp, clr_tp, clr_fn, clr_fp, idsw, frag, mt, pt, ml, idf1,
              idr, idp, idtp, idfn, idfp);
YAWBOX_COLUMNS(
    IdSwitch, "IdSwitches",
    "Rows of the tracks: each hit whose object had another track, and its last hit before.", row,
    previous_row, similarity);
YAWBOX_RECORD(TrackEvaluation, "`metrics` go by label: each sequence, and then all.", metrics,
              mistakes, switches);
YAWBOX_OPTIONS(io::TrackEvaluationOptions, "", mode, threshold, class_thresholds, classes,
               with_mistakes, progress, read);

YAWBOX_RECORD(KittiCurve, "Precision at the recalls 0, 1/40, ..., 1, and AP in percent.", precision,
              r40, r11, resampled_r40);
YAWBOX_RECORD(KittiScore, "One metric at one overlap, with a curve for easy, moderate and hard.",
              metric, min_overlap, is_official, curves);
YAWBOX_RECORD(KittiClassReport, "`labels` counts those of easy, moderate and hard.", name, labels,
              detections, scores, all_labels);
YAWBOX_RECORD(KittiReport, "The scores of each class, and notes on what was left out.", frames,
              classes, notes, mistakes, resampling);
YAWBOX_OPTIONS(io::KittiFolderOptions, "", frames, progress, read, mistakes_at, mistakes_difficulty,
               resamples, seed);

struct KittiPair {
  std::vector<KittiObject> labels, detections;
};
YAWBOX_FIELDS(KittiPair, "_KittiPair", Kind::record, "", labels, detections);
/// It keeps its frames, to be pickled.
struct KittiEvaluator {
  void add(KittiPair frame) {
    scores.add_frame(frame.labels, frame.detections);
    frames.push_back(std::move(frame));
  }

  yawbox::KittiEvaluator scores;
  std::vector<KittiPair> frames;
};
YAWBOX_NATIVE(KittiEvaluator, true, "The KITTI benchmark on frames in memory, one at a time.");

YAWBOX_COLUMNS(NuScenesBox, "NuScenesBoxes",
               "Annotations or predictions in the global frame, with an entry in each array for "
               "each. `sample` is a position in the truth's samples, and `label` and `attribute` "
               "are positions in `nuscenes_classes` and `nuscenes_attributes`.",
               box, velocity, score, sample, label, attribute, has_points, track);
YAWBOX_OPTIONS(NuScenesRack, "A bicycle rack. Cycles in it do not count.", centre, sides, rotation);
YAWBOX_OPTIONS(NuScenesSample, "A key frame, and where the vehicle is in it.", token, ego, racks,
               scene, timestamp);
YAWBOX_RECORD(NuScenesTruth, "A split's samples and annotations.", samples, boxes);
YAWBOX_OPTIONS(NuScenesOptions, "", mistakes_at);
YAWBOX_RECORD(NuScenesClassReport,
              "`ap` and `precision` go by `nuscenes_distances`, and `errors` by `nuscenes_errors`.",
              truths, predictions, ap, precision, mean_ap, errors);
YAWBOX_RECORD(NuScenesReport, "mAP, the five errors and NDS. `classes` go by `nuscenes_classes`.",
              classes, mean_ap, errors, error_scores, nds, mistakes, notes);
YAWBOX_RECORD(io::NuScenesSplit, "A split's name and its truth.", name, is_built_in, truth);
YAWBOX_RECORD(io::NuScenesResults,
              "A result file's boxes, and its `meta` as JSON, and for tracks their names.", boxes,
              meta, tracks);

YAWBOX_OPTIONS(WaymoFrame, "A segment's name and a time stamp.", context, timestamp, camera);
YAWBOX_COLUMNS(WaymoObject, "WaymoBoxes",
               "Labels or predictions in the vehicle's frame, with an entry in each array for "
               "each. `frame` is a position in the list of frames, and `type` one in "
               "`waymo_types`. A label needs `points`, and `score` is float32.",
               box, frame, type, has_camera, in_no_label_zone, score, points, level,
               most_visible_camera);
YAWBOX_RECORD(WaymoObjects, "The truth or the predictions.", frames, objects);
YAWBOX_OPTIONS(WaymoOptions, "", mode, mistakes_at, progress);
YAWBOX_COLUMNS(WaymoCounts, "WaymoCounts", "The tallies at the score cutoffs 0, 0.01, ..., 1.",
               hits, false_alarms, misses, heading_accuracy, affinity);
YAWBOX_RECORD(WaymoScores, "From 0 to 1.", ap, aph, apl);
YAWBOX_RECORD(WaymoGroup, "One type at one level: everywhere, in a band of range or for a camera.",
              name, type, level, part, scores, counts, curve);
YAWBOX_RECORD(WaymoMean, "The mean over vehicles, pedestrians and cyclists.", level, part, scores);
YAWBOX_RECORD(WaymoReport, "The groups in the order of the official tools, and their means.",
              frames, groups, means, mistakes, notes, mode);

namespace {

template <std::size_t count>
std::vector<std::string> names_of(const std::array<const char*, count>& names) {
  return {names.begin(), names.end()};
}

template <class T>
void bind_matches() {
  using Records = std::vector<BoxMatches<T>>;
  def("batches box_matches(preds, target, **options)",
      "Reduces a batch to a record of each prediction's best match.\n\n"
      "Either argument is a dict with `boxes`, and as needed `scores`, `labels`, `batch` and "
      "`ignore_mask`; or a list with such a dict for each frame. Rows of zeros are padding. Labels "
      "may be names, and `batch` any ids. Give the batches of one score the same `class_names`.",
      [](const Predictions<T>& preds, const Targets<T>& target, const MatchOptions& options,
         Workspace& workspace) { return box_matches(preds, target, options, workspace); });
  def("box_average_precision(matches, **options)",
      "Scores one record or many, from 0 to 1. A hit must exceed `iou_threshold`, which may be a "
      "dict by label or by name. Records made with `max_distance` need `distance_threshold` in its "
      "place, in metres.\n\n"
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
      "The misses and false positives in the evaluation of one record.",
      [](const BoxMatches<T>& record, const BoxEvaluation& evaluation) {
        return list_mistakes(record, evaluation);
      });
  def("batches convention_notes(preds, target, *, class_names=None)",
      "Sentences for the user, if the two seem to follow different conventions for z, sides or "
      "yaw.",
      [](const Predictions<T>& preds, const Targets<T>& target,
         const std::optional<std::vector<std::string>>&) {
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

void bind_kitti_rules() {
  def("constant kitti_difficulties()", "", [] { return names_of(kitti_difficulties); });
  def("evaluate_kitti(label_folder, result_folder, **options)",
      "Scores a folder of result files by the rules of KITTI's devkit. `frames` names those to "
      "score, such as '000008': by default every label file.",
      [](const Path& labels, const Path& results, const io::KittiFolderOptions& options) {
        return io::evaluate_kitti(labels, results, options);
      });
  def("compare_kitti(label_folder, result_folders, classes=(), **options)",
      "Scores several folders of results. Each `Report` but the first has its `differences` from "
      "that, with intervals.",
      [](const Path& labels, const std::vector<Path>& sets, const std::vector<std::string>& classes,
         const io::KittiFolderOptions& options) {
        std::vector<Report> reports;
        for (const KittiReport& scored :
             io::evaluate_kitti_sets(labels, {sets.begin(), sets.end()}, options))
          reports.push_back(report_of(scored, classes));
        compare_reports(reports);
        return reports;
      });
  def("kitti_means(classes)", "The mean of each score over those classes that have labels.",
      kitti_means);
  def("kitti_mistakes(labels, detections, metric, difficulty)",
      "One frame's misses and false positives, at a position in `kitti_difficulties`.",
      kitti_mistakes);
  def("KittiEvaluator.__init__(self, frames=())", "`frames` has pairs for `add_frame`.",
      [](std::vector<KittiPair> frames) {
        KittiEvaluator evaluator;
        for (KittiPair& frame : frames) evaluator.add(std::move(frame));
        return evaluator;
      });
  def("KittiEvaluator._arguments(self)", "",
      [](KittiEvaluator& self) { return std::tuple(self.frames); });
  def("KittiEvaluator.add_frame(self, labels, detections)", "The order of objects decides ties.",
      [](KittiEvaluator& self, std::vector<KittiObject> labels,
         std::vector<KittiObject> detections) {
        self.add({std::move(labels), std::move(detections)});
      });
  def("KittiEvaluator.report(self)", "The scores of the frames so far.",
      [](KittiEvaluator& self) { return self.scores.report(); });
}

void bind_nuscenes() {
  def("constant nuscenes_classes()", "", [] { return names_of(nuscenes_classes); });
  def("constant nuscenes_attributes()", "", [] { return names_of(nuscenes_attributes); });
  def("constant nuscenes_errors()", "", [] { return names_of(nuscenes_errors); });
  def("constant nuscenes_distances()", "", [] { return nuscenes_distances; });
  def("constant nuscenes_ranges()", "", [] { return nuscenes_ranges; });
  def("read_nuscenes_split(folder, name='', *, progress=None)",
      "Reads a split's annotations from a folder of tables, such as nuscenes/v1.0-trainval. The "
      "default split is val, or mini_val for v1.0-mini.",
      [](const Path& folder, const std::string& name, const ProgressCallback& progress) {
        return io::read_nuscenes_split(folder, name, progress);
      });
  def("read_nuscenes_results(path, split, *, progress=None, tracks=False)",
      "Reads a result file, which must have every sample of the split.",
      [](const Path& path, const io::NuScenesSplit& split, const ProgressCallback& progress,
         bool tracks) { return io::read_nuscenes_results(path, split, progress, tracks); });
  def("evaluate_nuscenes(truth, predictions, **options)",
      "The numbers of the nuScenes devkit. `mistakes_at` lists the mistakes at that distance.",
      evaluate_nuscenes);
  def("evaluate_nuscenes_tracks(split, tracks, *, with_mistakes=False)",
      "AMOTA and the other numbers of the nuScenes devkit, for boxes that have a `track`.",
      [](const io::NuScenesSplit& split, const std::vector<NuScenesBox>& tracks,
         bool with_mistakes) {
        return report_of(evaluate_nuscenes_tracks(split.truth, tracks, with_mistakes), split.truth,
                         split.name);
      });
  def("write_nuscenes_results(boxes, samples, path, meta=None)",
      "Writes a submission of detections, or of tracks if the boxes have a `track`. `samples` has "
      "the token of every sample of the split, and `meta` flags such as {'use_lidar': True}.",
      [](std::vector<NuScenesBox> boxes, const std::vector<std::string>& samples, const Path& path,
         const std::optional<std::map<std::string, bool>>& meta) {
        std::vector<std::string> flags;
        for (const auto& [name, is_set] : meta.value_or(std::map<std::string, bool>()))
          flags.push_back(io::json_text(name) + (is_set ? ":true" : ":false"));
        write_whole(path, [&](io::Output& output) {
          io::write_nuscenes_results({std::move(boxes), '{' + detail::join(flags) + '}'}, samples,
                                     output);
        });
      });
  def("nuscenes_label_of(category)", "The label of a category such as 'vehicle.bus.rigid'.",
      [](const std::string& category) { return nuscenes_label_of(category); });
  def("nuscenes_yaw(rotation)", "The heading of the quaternion (w, x, y, z).", nuscenes_yaw);
  def("nuscenes_split(name)", "The scenes of a built-in split, such as 'val'.",
      [](const std::string& name) { return nuscenes_split(name); });
}

void bind_track_metrics() {
  def("track_metrics(truth, tracks, **options)",
      "HOTA, CLEAR and Identity, as TrackEval has them. Either argument may be a dict with "
      "`boxes`, "
      "`ids` and `frames`, and as needed `labels`, `sequences` and `ignore_mask`, all of "
      "integers.\n\n"
      "`threshold` is the least similarity of a hit: an IoU, or for mode='distance' 1 less the "
      "distance over 2 m.",
      track_metrics);
  def("evaluate_tracks(truth, tracks, **options)",
      "Scores two files or folders of tracks, as `yawbox eval tracks` does. The scores are in "
      "percent, and named 'hota', 'mota', 'idf1' or 'Car/hota'.",
      [](const Path& truth, const Path& tracks, const io::TrackEvaluationOptions& options) {
        return io::evaluate_tracks(truth, tracks, options);
      });
  def("evaluate_track_sets(truth, tracks, **options)", "`evaluate_tracks` for a list of files.",
      [](const Path& truth, const std::vector<Path>& sets,
         const io::TrackEvaluationOptions& options) {
        return io::evaluate_track_sets(truth, {sets.begin(), sets.end()}, options);
      });
}

void bind_waymo() {
  def("constant waymo_types()", "", [] { return names_of(waymo_types); });
  def("constant waymo_cameras()", "", [] { return names_of(waymo_cameras); });
  def("read_waymo_objects(path, fields='lidar', *, progress=None)",
      "Reads a .bin file of labels or predictions. The truth of mode 'let' needs fields='camera'.",
      [](const Path& path, io::WaymoFields fields, const ProgressCallback& progress) {
        return io::read_waymo_objects(path, fields, progress);
      });
  def("evaluate_waymo(truth, predictions, **options)",
      "The numbers of Waymo's official tools. `mistakes_at` lists the mistakes at that score.",
      evaluate_waymo);
}

}  // namespace

void bind_evaluation() {
  bind_matches<float>();
  bind_matches<double>();
  def("mean_average_precision(classes)", "The mean over the classes that have ground truth.",
      mean_average_precision);
  def("closeness(distance)",
      "What a record made with `max_distance` holds in place of an IoU, for a distance in metres.",
      closeness);
  def("distance_of(closeness)", "Undoes `closeness`.", distance_of);
  def("evaluate_boxes(truth, predictions, **options)",
      "Scores two files or folders of boxes, as `yawbox eval boxes` does. The scores are AP in "
      "percent, named 'mean', 'Car' and 'Car/30-50m', and the hits' errors, as "
      "'Car/size_error'.\n\n"
      "`threshold` is an IoU, by default 0.5, or for mode='distance' metres, by default 2. "
      "`class_thresholds` is a dict by name, and `read` one of the options of `read_boxes`. "
      "`thresholds` is a list to score at, and `slices` one such as [{'name': 'points', 'edges': "
      "[10, 50]}].",
      [](const Path& truth, const Path& predictions, const io::BoxEvaluationOptions& options) {
        return io::evaluate_boxes(truth, predictions, options);
      });
  def("evaluate_box_sets(truth, predictions, **options)",
      "`evaluate_boxes` for a list of predictions, whose reports then have the same classes, and "
      "their `differences` from the first.",
      [](const Path& truth, const std::vector<Path>& sets,
         const io::BoxEvaluationOptions& options) {
        return io::evaluate_box_sets(truth, {sets.begin(), sets.end()}, options);
      });
  bind_track_metrics();
  bind_kitti_rules();
  bind_nuscenes();
  bind_waymo();
}

}  // namespace yawbox::python
