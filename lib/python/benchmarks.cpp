// The nuScenes and Waymo benchmarks.

#include "evaluation.hpp"
#include "yawbox/io/nuscenes.hpp"
#include "yawbox/io/waymo.hpp"

namespace yawbox::python {

YAWBOX_COLUMNS(NuScenesBox, "NuScenesBoxes",
               "Annotations or predictions in the global frame, with an entry in each array for "
               "each. `sample` is a position in the truth's samples, and `label` and `attribute` "
               "are positions in `nuscenes_classes` and `nuscenes_attributes`.",
               box, velocity, score, sample, label, attribute, has_points);
YAWBOX_OPTIONS(NuScenesRack, "A bicycle rack. Cycles in it do not count.", centre, sides, rotation);
YAWBOX_OPTIONS(NuScenesSample, "A key frame, and where the vehicle is in it.", token, ego, racks);
YAWBOX_RECORD(NuScenesTruth, "A split's samples and annotations.", samples, boxes);
YAWBOX_OPTIONS(NuScenesOptions, "", mistakes_at);
YAWBOX_RECORD(NuScenesClassReport,
              "`ap` and `precision` go by `nuscenes_distances`, and `errors` by `nuscenes_errors`.",
              truths, predictions, ap, precision, mean_ap, errors);
YAWBOX_RECORD(NuScenesReport, "mAP, the five errors and NDS. `classes` go by `nuscenes_classes`.",
              classes, mean_ap, errors, error_scores, nds, mistakes, notes);
YAWBOX_RECORD(io::NuScenesSplit, "A split's name and its truth.", name, is_built_in, truth);
YAWBOX_RECORD(io::NuScenesResults, "A result file's boxes, and its `meta` as JSON.", boxes, meta);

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
              frames, groups, means, mistakes, notes);

void bind_benchmarks() {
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
  def("read_nuscenes_results(path, split, *, progress=None)",
      "Reads a result file, which must have every sample of the split.",
      [](const Path& path, const io::NuScenesSplit& split, const ProgressCallback& progress) {
        return io::read_nuscenes_results(path, split, progress);
      });
  def("evaluate_nuscenes(truth, predictions, **options)",
      "The numbers of the nuScenes devkit. `mistakes_at` lists the mistakes at that distance.",
      evaluate_nuscenes);
  def("nuscenes_label_of(category)", "The label of a category such as 'vehicle.bus.rigid'.",
      [](const std::string& category) { return nuscenes_label_of(category); });
  def("nuscenes_yaw(rotation)", "The heading of the quaternion (w, x, y, z).", nuscenes_yaw);
  def("nuscenes_split(name)", "The scenes of a built-in split, such as 'val'.",
      [](const std::string& name) { return nuscenes_split(name); });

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

}  // namespace yawbox::python
