#include <algorithm>

#include "support/clusters.hpp"
#include "support/columns.hpp"
#include "support/head_trials.hpp"
#include "support/reference.hpp"
#include "support/trial.hpp"
#include "yawbox/angles.hpp"
#include "yawbox/average_precision.hpp"
#include "yawbox/box_filter.hpp"
#include "yawbox/codecs.hpp"
#include "yawbox/collision.hpp"
#include "yawbox/corners.hpp"
#include "yawbox/distance.hpp"
#include "yawbox/lidar.hpp"
#include "yawbox/matching.hpp"
#include "yawbox/nms.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/points.hpp"
#include "yawbox/projection.hpp"
#include "yawbox/tracker.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox::test {
namespace {

using std::int32_t;
using std::int64_t;
using Ids = std::vector<int32_t>;

/// Whole groups, but not whole packs of lanes.
constexpr int64_t rows = 21;
constexpr int64_t point_rows = 150;

Ids groups_of(int64_t count) {
  Ids ids = row_numbers(count);
  for (int32_t& id : ids) id %= Trial::groups;
  return ids;
}

/// Labels or ids, of which one counts as an option.
Ids ids_of(Trial& t, Ids ids) {
  ids[1] = t.option(ids[1]);
  return ids;
}

template <class T>
Table<T> boxes_of(Trial& t, int draw = 0, int64_t count = rows) {
  return t.data<T>(parked_cars(count, 2 * std::sqrt(count), t.seed + draw));
}
template <class T>
Table<T> numbers_of(Trial& t, int64_t cols, int64_t count = rows) {
  return t.data<T>(normal_table(count, cols, 0, 2, t.seed));
}
template <class T>
Box<T> box_option(Trial& t) {
  const auto o = [&](T usual) { return t.option(usual); };
  return {o(5), o(1), o(0), o(4), o(2), o(1), o(1)};
}
Plane ground_option(Trial& t) {
  return {t.option(0.0), t.option(0.0), t.option(1.0), t.option(2.0)};
}
template <class T>
void record(Trial& t, const Box<T>& box, bool is_spared = false) {
  for (const T value : values_of(row_of(box))) is_spared ? t.keep(value) : t.note(value);
}

template <class T>
void overlap(Trial& t) {
  const Table<T> a = boxes_of<T>(t), b = boxes_of<T>(t, 1);
  Table<T> matrix(rows, rows), list(rows, 1);
  using Call = void (*)(View<const T>, View<const T>, View<T>, Workspace&);
  for (const Call call : {Call{boxes_iou_bev}, Call{boxes_iou3d}, Call{boxes_iou_nearest_bev}}) {
    call(a, b, matrix, t.workspace);
    t.keep_rows(matrix, true);
  }
  for (const Call call : {Call{boxes_iou_bev_aligned}, Call{boxes_iou3d_aligned}}) {
    call(a, b, list, t.workspace);
    t.keep_rows(list);
  }
  const auto measure = t.option(static_cast<Measure>(t.seed % 12));
  measure_boxes(a, b, measure, matrix, t.workspace);
  t.keep_rows(matrix, true);
  measure_boxes_aligned(a, b, measure, list, t.workspace);
  t.keep_rows(list);
  Table<T> by_a(rows, 7), by_b(rows, 7);
  measure_gradients(a, b, t.option(measures_with_gradients[t.seed % 6]), list, by_a, by_b,
                    t.workspace);
  for (const Table<T>& table : {list, by_a, by_b}) t.keep_rows(table);
  if (measure == Measure::distance_bev) return;

  std::vector<BoxPair<T>> pairs;
  sparse_pairs(boxes_of<T>(t, 0, point_rows), boxes_of<T>(t, 1, point_rows), measure,
               t.option<T>(0), pairs, t.workspace);
  for (const BoxPair<T>& pair : pairs) {
    if (Trial::is_spared(pair.a) && Trial::is_spared(pair.b)) t.keep(pair.value);
  }
}

template <class T>
void corners(Trial& t) {
  Table<T> out(rows, 24), volume(rows, rows), iou(rows, rows);
  box_corners(boxes_of<T>(t), out, t.workspace);
  t.keep_rows(out);
  // A corner at another finite place would tilt its solid, which is misuse.
  Table<T> spoilt = t.data<T>(Table<float>(out));
  for (std::size_t i = 0; i < out.values.size(); ++i) {
    if (std::isfinite(spoilt.values[i])) spoilt.values[i] = out.values[i];
  }
  box3d_overlap(out, spoilt, volume, iou, t.workspace);
  t.keep_rows(volume, true);
  t.keep_rows(iou, true);

  Table<std::uint8_t> mask(rows, 1);
  const Ids shape = {t.option(375), t.option(1242)};
  projected_ignore_mask(boxes_of<T>(t), numbers_of<T>(t, 12), shape, t.option<T>(25), mask,
                        t.workspace);
  t.keep_rows(mask);
}

template <class T>
void suppression(Trial& t) {
  const Ids batch = groups_of(point_rows), labels = ids_of(t, Ids(point_rows));
  NmsOptions options{t.option(static_cast<NmsMode>(t.seed % 4)), false, labels, {}, {}, {}};
  if (t.seed % 3 != 0) options.batch = batch;
  options.pre_max_keep = t.option<int64_t>(point_rows);
  options.max_keep = t.option<int64_t>(point_rows);
  Ids keep(point_rows);
  keep.resize(nms3d(boxes_of<T>(t, 0, point_rows), numbers_of<T>(t, 1, point_rows),
                    t.option<T>(0.1F), options, keep, t.workspace));
  for (const int32_t row : keep) options.batch&& Trial::is_spared(row) ? t.keep(row) : t.note(row);
}

template <class T>
void points(Trial& t) {
  const Table<T> cloud = numbers_of<T>(t, 3, point_rows), boxes = boxes_of<T>(t);
  Table<std::uint8_t> mask(point_rows, rows), inside(point_rows, 1);
  points_in_boxes(cloud, boxes, mask, t.workspace);
  t.keep_rows(mask, true);
  points_in_oriented_box(cloud, box_option<T>(t), inside, t.workspace);
  t.keep_rows(inside);

  const Ids pos_batch = ids_of(t, groups_of(point_rows)), box_batch = ids_of(t, groups_of(rows));
  Table<int32_t> counts(rows, 1), first(point_rows, 1);
  count_points_in_boxes(cloud, boxes, {pos_batch, box_batch}, counts, t.workspace);
  t.keep_rows(counts);
  first_box_of_points(cloud, boxes, {pos_batch, box_batch}, first, t.workspace);
  t.keep_rows(first);
}

template <class T>
void codecs(Trial& t) {
  const Table<T> angles = numbers_of<T>(t, 1);
  const Ids classes = ids_of(t, groups_of(rows));
  Table<T> list(rows, 1), sizes(rows, 3), boxes(rows, 7), codes(rows, 7 + t.seed % 2);
  Table<int32_t> bins(rows, 1);
  limit_period(angles, t.option<T>(0.5), t.option<T>(3), list, t.workspace);
  t.keep_rows(list);
  angle_to_class(angles, t.option(12), bins, list, t.workspace);
  t.keep_rows(bins);
  t.keep_rows(list);
  class_to_angle(classes, angles, t.option(12), list, t.workspace);
  t.keep_rows(list);
  direction_targets(angles, t.option<T>(1), bins, t.workspace);
  t.keep_rows(bins);
  class_to_size(classes, numbers_of<T>(t, 3), numbers_of<T>(t, 3), sizes, t.workspace);
  t.keep_rows(sizes);
  encode_box_residuals(boxes_of<T>(t), boxes_of<T>(t, 1), codes.cols == 8, codes, t.workspace);
  t.keep_rows(codes);
  decode_box_residuals(numbers_of<T>(t, codes.cols), boxes_of<T>(t), codes.cols == 8, boxes,
                       t.workspace);
  t.keep_rows(boxes);
}

AnchorGrid grid_option(Trial& t) {
  return {{t.option(0.0), t.option(0.0), 0, t.option(9.0), t.option(9.0), 0},
          {t.option(7), t.option(3)},
          t.option(static_cast<AnchorSpacing>(t.seed % 2))};
}

template <class T>
void anchors(Trial& t) {
  const AnchorShapes shapes{{{t.option(4.0), 2, t.option(1.5)}}, {t.option(0.0)}, {t.option(-1.0)}};
  const AnchorGrid grid = grid_option(t);
  t.keep(static_cast<double>(anchor_count(grid, shapes)));
  Table<T> made(rows, 7);
  generate_anchors(grid, shapes, made, t.workspace);
  t.keep_rows(made);

  const Ids batch = ids_of(t, groups_of(rows)), labels = ids_of(t, Ids(rows, 1));
  const AssignOptions options{t.seed % 2 == 0, t.option(static_cast<ForceMatch>(t.seed / 2 % 2)),
                              batch, t.option(Trial::groups)};
  for (const Table<T>& all : {made, boxes_of<T>(t, 1)}) {
    Table<int32_t> classes(Trial::groups, rows);
    Table<T> targets(Trial::groups * rows, 7);
    assign_anchor_targets(all, boxes_of<T>(t), labels, t.option<T>(0.5), t.option<T>(0.25), options,
                          classes.values, targets, t.workspace);
    same_bits(all.values, made.values) ? t.keep_rows(classes) : t.note_all(classes.values);
    t.note_all(targets.values);
  }
}

template <class Head, class Outputs, class Decode>
void decode(Trial& t, Head head, Outputs outputs, const Decode& call) {
  for (Table<float>* table : tables_of(outputs)) *table = t.data<float>(*table);
  head.selection = {
      {t.option(0.1F)}, t.option<int64_t>(50), t.option(static_cast<NmsMode>(t.seed % 4)),
      t.option(0.2F),   t.seed % 2 == 0,       t.option<int64_t>(rows)};
  Found found(rows, 7);
  found.keep_first(call(head, tensors_of(outputs), found.views(), t.workspace));
  t.note_all(found.boxes.values);
}

void anchor_head(Trial& t) {
  AnchorHead head = pointpillars_kitti();
  head.grid.feature_map_size = {7, 3};
  const AnchorOutputs outputs = random_outputs(head, -2, t.seed);
  head.grid = grid_option(t);
  head.classes[0] = {{t.option(4.0), 2, t.option(1.5)}, t.option(-1.0)};
  head.rotations[0] = t.option(0.0);
  head.direction_offset = t.option(1.0F);
  decode(t, head, outputs, decode_anchor_head);
}

void heatmap_head(Trial& t) {
  HeatmapHead head;
  head.feature_map_size = {7, 3};
  const HeatmapOutputs outputs = random_outputs(head, 2, -2, t.seed);
  head.feature_map_size = {t.option(7), t.option(3)};
  head.cell_size = {t.option(1.0F), 1};
  head.origin = {0, t.option(0.0F)};
  head.rotation_order = t.option(RotationOrder::cos_sin);
  head.centre_range = {t.option(-9.0F), -9, -9, 9, t.option(9.0F), 9};
  decode(t, head, outputs, decode_heatmap_head);
}

template <class T>
void distances(Trial& t) {
  const Table<T> boxes = boxes_of<T>(t), footprint = numbers_of<T>(t, 2);
  Table<T> out(rows, 1);
  distances_to_point(boxes, Table<T>{{t.option<T>(1), t.option<T>(2)}}, out, t.workspace);
  t.keep_rows(out);
  distances_to_box(boxes, box_option<T>(t), out, t.workspace);
  t.keep_rows(out);
  distances_to_footprint(boxes, Table<T>{{0, 0}, {t.option<T>(1), 0}, {1, t.option<T>(1)}}, out,
                         t.workspace);
  t.keep_rows(out);
  distances_to_footprint(boxes, footprint, out, t.workspace);
  t.note_all(out.values);
}

template <class T>
void collisions(Trial& t) {
  const Table<T> cars = t.data<T>(moving_cars(rows, 40, t.seed));
  Table<T> matrix(rows, rows), list(rows, 1);
  time_to_collision(cars, cars, matrix, t.workspace);
  t.keep_rows(matrix, true);
  time_to_collision_aligned(cars, t.data<T>(moving_cars(rows, 40, ~t.seed)), list, t.workspace);
  t.keep_rows(list);

  // Every path has a row of the spoilt group.
  const std::vector<double> times = {t.option(0.0), t.option(0.5), t.option(1.0)};
  const Table<T> paths = t.data<T>(arcs(rows, {0, 0.5, 1}, 1, t.seed));
  std::vector<double> time(rows);
  Ids obstacle(rows);
  check_paths(paths, cars, times, {t.option(0.1), t.seed % 2 == 0}, {time, obstacle, list},
              t.workspace);
  t.note_all(time);
  t.note_all(obstacle);
  t.keep(std::none_of(time.begin(), time.end(), [](double x) { return std::isnan(x); }));
}

template <class T>
Table<T> cluster_of(Trial& t) {
  Random random(t.seed);
  return t.data<T>(l_shape(any_car(random), t.seed % 5 == 4 ? 9 : point_rows, 0.02, random));
}

template <class T>
void fitting(Trial& t) {
  const Table<T> cloud = cluster_of<T>(t);
  const auto method = static_cast<FitMethod>(t.seed % 7);
  const bool has_window = method < FitMethod::min_area && t.seed % 2 == 0;
  BatchFitOptions options;
  options.method = t.option(method);
  if (has_window || method == FitMethod::given_heading) options.heading = t.option(0.5);
  if (has_window) options.window = t.option(0.3);
  options.step = t.option(0.1);
  options.min_distance = t.option(0.01);
  options.face_tolerance = t.option(0.1);
  // A heading that is given, but not finite, is the one way to get no box.
  if (method != FitMethod::given_heading || std::isfinite(options.heading.value_or(0)))
    record(t, fit_box(cloud, options, t.workspace).value());

  const Table<double> headings = numbers_of<double>(t, 1, Trial::groups);
  if (options.heading) options.headings = headings.view();
  options.heading.reset();
  Table<T> boxes(Trial::groups, 7);
  fit_boxes(cloud, ids_of(t, groups_of(cloud.rows)), options, boxes, t.workspace);
  t.keep_rows(boxes);
  Ids hull(cloud.rows);
  hull.resize(convex_hull(cloud, hull, t.workspace));
  t.note_all(hull);
}

template <class T>
void observation(Trial& t) {
  const Table<T> cloud = cluster_of<T>(t);
  const Ids ids = groups_of(cloud.rows);
  Table<T> boxes(Trial::groups, 7);
  fit_boxes(cloud, ids, {}, boxes, t.workspace);
  const ObserveOptions options{{t.option(0.0), t.option(0.0)}, ground_option(t), t.option(0.15)};
  record(t, observe_box(cloud, box_option<T>(t), options, t.workspace).body);
  std::vector<Observation<T>> seen(Trial::groups);
  observe_boxes(cloud, ids_of(t, ids), t.data<T>(Table<float>(boxes)), options, seen, t.workspace);
  for (int k = 0; k < Trial::groups; ++k) record(t, seen[k].body, Trial::is_spared(k));
}

template <class T>
void single_boxes(Trial& t) {
  CompletionOptions options{{t.option(0.0), t.option(0.0)},
                            {t.option(4.5), t.option(1.8), t.option(1.5), t.option(0.25)},
                            t.option(1.0),
                            ground_option(t)};
  if (t.seed % 2 == 0) options.heading.reset();
  const double reference = t.option(2.0);
  const Turns turns = t.option(Turns::quarter);
  const Table<T> boxes = boxes_of<T>(t);
  for (int64_t row = 0; row < rows; ++row) {
    const Box<T> box = box_at(boxes.view(), row);
    record(t, complete_box(box, options).completed, Trial::is_spared(row));
    record(t, align_heading(box, reference, turns));
    record(t, axis_aligned_bounds(box));
    t.note(axis_aligned_area_ratio(box));
  }
}

/// Once the spoilt frames are over, there must be a valid track again.
template <class T>
void filter(Trial& t) {
  BoxFilter follower(
      {t.option(1.5), t.option(2.6), t.option(0.15), t.option(0.08), t.option(4.0), t.option(2.5)});
  const Box<double> car{10, 5, 0, 4.5, 1.75, 1.5, 0.5};
  Table<float> frames(rows, 7);
  for (int64_t row = 0; row < rows; ++row) set_box<float>(frames, row, box_cast<float>(car));
  const Table<T> fits = t.data<T>(frames);
  const Vector2<double> sensor{t.option(0.0), t.option(0.0)};
  double time = t.option(0.0);
  for (int64_t row = 1; row < rows; ++row) {
    Observation<T> seen{};
    seen.box = seen.body = box_at(fits.view(), t.seed % 2 == 0 ? row : row / 7 * 3 + 1);
    seen.sensor = sensor;
    seen.seen = {false, true, true, false};
    time += row == 9 ? t.option(0.1) : 0.1;
    if (t.seed % 3 == 0) {
      follower.update(time, seen.box, sensor);
    } else {
      follower.update(time, seen);
    }
  }
  for (int frame = 0; frame < 30; ++frame) follower.update(time += 0.1, car, {0, 0});
  const Box<double>& last = follower.track().value().box;
  record(t, last);
  t.keep(geometry::is_valid(last));
}

template <class T>
void matching(Trial& t) {
  const Ids labels = groups_of(rows);
  MatchBoxesOptions options{t.option(t.seed % 2 == 0 ? Measure::giou3d : Measure::iou_bev),
                            t.option(t.seed % 2 == 0 ? -0.5 : 0.1),
                            t.option(t.seed % 3 == 0 ? MatchMethod::greedy : MatchMethod::optimal),
                            labels, labels};
  if (t.seed % 5 == 0)
    options = {CentreDistance::xyz, t.option(3.0), options.method, labels, labels};
  Ids partners(rows);
  match_boxes(boxes_of<T>(t, 0, rows), boxes_of<T>(t, 1, rows), options, partners, t.workspace);
  for (int64_t row = 0; row < rows; ++row) {
    if (Trial::is_spared(row)) t.keep(partners[row]);
  }
}

/// Each group has a label of its own, and nothing is hidden, so the spared tracks stay as they are.
template <class T>
void tracker(Trial& t) {
  TrackerOptions options{t.option<int64_t>(200), t.option(3.0), t.option(0.35),
                         t.option(0.0),          t.option(1.0), {}};
  options.filter.position_noise = t.option(0.08);
  Tracker follower(options);
  const Ids labels = groups_of(rows);
  TrackerFrame<T> frame{t.option(0.0), Pose::level(t.option(1.0), 0, 0, t.option(1.0)), {}, labels};
  for (int step = 0; step < 4; ++step, frame.time += t.option(0.1)) {
    const Table<T> boxes = boxes_of<T>(t, 0, rows);
    std::vector<Observation<T>> seen(rows);
    for (int64_t row = 0; row < rows; ++row) seen[row].body = box_at(boxes.view(), row);
    const auto& tracks =
        t.seed % 2 == 0 ? follower.update(boxes, frame) : follower.update(seen, frame);
    for (const TrackedObject& object : tracks)
      record(t, object.box, Trial::is_spared(object.label));
  }
}

template <class T>
void ray_caster(Trial& t) {
  const Lidar lidar{{t.option(-9.0), t.option(0.0), t.option(1.0)},
                    t.option(4),
                    t.option(-0.3),
                    t.option(0.1),
                    t.option(0.1),
                    t.option(50.0),
                    t.option(0.02),
                    t.option(-2.0),
                    t.option(t.seed)};
  const LidarScan<T> scan = scan_boxes(boxes_of<T>(t), lidar);
  t.note_all(scan.values);
  t.keep(std::all_of(scan.values.begin(), scan.values.end(), [](T v) { return std::isfinite(v); }));
}

void scenes(Trial& t) {
  Scene scene(numbers_of<float>(t, 3, point_rows).view(), boxes_of<float>(t).view(),
              ids_of(t, groups_of(rows)));
  scene.set_point_column("instance", ids_of(t, groups_of(point_rows)));
  scene.set_point_column("segment", ids_of(t, groups_of(point_rows)));
  scene.set_box_column("height", numbers_of<float>(t, 1).view());

  InstanceOptions instances;
  instances.ignore_index = t.option(-1);
  instances.method = t.option(static_cast<FitMethod>(t.seed % 6));
  const Scene fitted = InstanceToBox(instances)(scene, t.workspace);
  for (int64_t row = 0; row < fitted.box_count(); ++row) {
    record(t, box_at(fitted.boxes(), row), fitted.labels()(row) != 1);
  }

  RelabelOptions tables;
  tables.mapping = {{0, t.option(0)}, {1, 1}, {t.option(2), 2}};
  tables.ignore_fields["height"] = {t.option(-1.0), t.option(1.0)};
  const Scene flagged = RelabelBoxes(tables)(scene);
  Table<std::uint8_t> flags(flagged.box_count(), 1);
  flags.values = values_of(flagged.box_column<std::uint8_t>("ignore_mask"));
  t.keep_rows(flags);

  ObjectDatabase objects = cut_boxes(scene, {}, t.workspace).with_min_points(t.option<int64_t>(0));
  objects.append(objects.select(Ids{t.option(1)}));
  scene.select_boxes(Ids{0, t.option(1)});
  scene.select_points(ids_of(t, row_numbers(rows)));
  PasteBoxes paste(objects, {{t.option(1), t.option<int64_t>(3)}, {2, 2}}, {true, t.seed});
  scene.append(paste(scene, t.workspace));
  t.note_all(values_of(scene.positions()));
}

template <class T>
void evaluation(Trial& t) {
  const Table<T> found = boxes_of<T>(t), truth = boxes_of<T>(t), scores = numbers_of<T>(t, 1);
  const Ids labels = ids_of(t, groups_of(rows)), batch = ids_of(t, Ids(rows));
  std::vector<std::uint8_t> ignored(rows);
  ignored[0] = ignored[1] = 1;
  BoxMatches<T> matches = box_matches(Predictions<T>{found, scores, labels, batch},
                                      Targets<T>{truth, labels, batch, ignored},
                                      {t.option(Measure::iou3d), {}}, t.workspace);
  matches.pred_iou[4] = t.option(matches.pred_iou[4]);
  matches.pred_ignore_iou[4] = t.option(matches.pred_ignore_iou[4]);
  matches.pred_gt[4] = t.option(matches.pred_gt[4]);

  AveragePrecisionOptions options;
  const double threshold = t.option(0.5);
  options.iou_threshold = threshold;
  if (t.seed % 2 == 0) options.iou_threshold = ClassThresholds{{t.option(0), threshold}, {1, 0.5}};
  if (t.seed % 2 == 1) options.num_classes = t.option<int64_t>(Trial::groups);
  options.average = t.option(Average::none);
  options.interpolation = t.option(static_cast<Interpolation>(t.seed % 3));
  for (const ClassEvaluation& one : evaluate_matches(matches, options).classes) {
    Trial::is_spared(one.label) ? t.keep(one.average_precision) : t.note(one.average_precision);
  }
  t.note(box_average_precision(matches, options).mean);
}

template <class T>
void add_exercises(const std::string& type, std::vector<Exercise>& all) {
  all.insert(all.end(), {{type + " overlap", overlap<T>},
                         {type + " corners", corners<T>},
                         {type + " suppression", suppression<T>},
                         {type + " points", points<T>},
                         {type + " codecs", codecs<T>},
                         {type + " anchors", anchors<T>},
                         {type + " distances", distances<T>},
                         {type + " collisions", collisions<T>},
                         {type + " fitting", fitting<T>},
                         {type + " observation", observation<T>},
                         {type + " single_boxes", single_boxes<T>},
                         {type + " filter", filter<T>},
                         {type + " matching", matching<T>},
                         {type + " tracker", tracker<T>},
                         {type + " ray_caster", ray_caster<T>},
                         {type + " evaluation", evaluation<T>}});
}

}  // namespace

std::vector<Exercise> exercises() {
  std::vector<Exercise> all = {
      {"anchor_head", anchor_head}, {"heatmap_head", heatmap_head}, {"scenes", scenes}};
  add_exercises<float>("float", all);
  add_exercises<double>("double", all);
  return all;
}

}  // namespace yawbox::test
