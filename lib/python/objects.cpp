// From points to objects: scans, fits, what a cluster shows, and tracks.

#include "shared.hpp"
#include "yawbox/eigen/fitting.hpp"
#include "yawbox/eigen/matching.hpp"
#include "yawbox/eigen/scan.hpp"
#include "yawbox/offline_tracker.hpp"

/// (xx, xy, yy).
template <>
struct yawbox::detail::NumbersOf<yawbox::Covariance2> : Numbers<double, 3> {};

namespace yawbox::python {

YAWBOX_OPTIONS(Faces, "A box's front is at +dx/2 in its own frame, and its left at +dy/2.", front,
               rear, left, right);
YAWBOX_BOTH(YAWBOX_RECORD, Observation,
            "What a cluster shows of its object. `body` is the box without a vehicle's "
            "mirrors. `top` and `clearance` are heights above the ground, or NaN without one.",
            box, body, sensor, points, range, visibility, seen, top, clearance, hidden_width);
YAWBOX_OPTIONS(FitOptions, "How a box is fitted: see `fit_box`.", method, heading, window, step,
               refine, min_distance, face_tolerance);
YAWBOX_DERIVED_FIELDS(BatchFitOptions, "BatchFitOptions", Kind::options, "", method, heading,
                      headings, window, step, refine, min_distance, face_tolerance);
YAWBOX_RECORD(Plane, "a x + b y + c z + d = 0, in any scale and sign.", a, b, c, d);
YAWBOX_OPTIONS(ObserveOptions, "", sensor, ground, face_tolerance);
YAWBOX_OPTIONS(SizePrior, "The usual size of a kind of object, in metres: by default a car's.",
               length, width, height, tolerance, name);
YAWBOX_OPTIONS(CompletionOptions, "", sensor, prior, heading, ground, priors);
YAWBOX_BOTH(YAWBOX_RECORD, Completion, "A box before and after, and where each side comes from.",
            measured, completed, length, width, height, fits_prior, prior, mismatch);
YAWBOX_OPTIONS(Lidar, "", position, beams, lowest_elevation, highest_elevation, azimuth_step,
               max_range, range_noise, ground_z, seed);
YAWBOX_OPTIONS(ScanOptions, "", sensor, max_range, robot, ground_tolerance, reach, min_points,
               mount, max_height);
YAWBOX_DERIVED_FIELDS(ClusterOptions, "ClusterOptions", Kind::options, "", is_ground, sensor,
                      max_range, robot, ground_tolerance, reach, min_points, mount, max_height);
YAWBOX_RECORD(
    Floor,
    "The floor near the sensor, in the frame of the results. The plane has a unit normal that "
    "points up, or is NaN if the floor is 'absent'.",
    status, plane);
// C++ unpacks a `Ground` into two names, so the check that all fields are listed cannot serve.
constexpr const char* ground_doc = "Each point's flag, and its height above the local ground.";
YAWBOX_DERIVED_FIELDS(Ground<float>, "Ground", Kind::record, ground_doc, is_ground, heights, floor);
YAWBOX_DERIVED_FIELDS(Ground<double>, "Ground", Kind::record, ground_doc, is_ground, heights,
                      floor);

/// Options of a scan. They ask for the double form if the mount leads to a map's frame.
template <class Options>
struct Mounted : Options {};
template <class Options>
struct Convert<Mounted<Options>> : Convert<Options> {
  static Mounted<Options> from(nb::handle value, Call& call) {
    Mounted<Options> options{Convert<Options>::from(value, call)};
    if (options.mount) widen_if_far(*options.mount * options.sensor, call);
    return options;
  }
};

struct PlacedLidar : Lidar {};
template <>
struct Convert<PlacedLidar> : Convert<Lidar> {
  static PlacedLidar from(nb::handle value, Call& call) {
    const PlacedLidar lidar{Convert<Lidar>::from(value, call)};
    widen_if_far(lidar.position, call);
    return lidar;
  }
};

template <class T>
struct DetectedObjects {
  std::vector<Box<T>> boxes;
  std::vector<Observation<T>> objects;
  Indices point_ids;
  std::vector<std::vector<Vector2<T>>> footprints;
  Floor floor;
};
YAWBOX_BOTH(YAWBOX_RECORD, DetectedObjects,
            "Each cluster's box and its observation, and each point's cluster: -1 for the ground, "
            "and -2 for a stray point. A footprint is the (N, 2) corners of a cluster's convex "
            "hull, counter-clockwise.",
            boxes, objects, point_ids, footprints, floor);

template <>
struct Convert<Covariance2> : ConvertAs<Covariance2, std::array<double, 3>> {
  static std::array<double, 3> pack(const Covariance2& c) { return {c.xx, c.xy, c.yy}; }
  static Covariance2 unpack(const std::array<double, 3>& c) { return {c[0], c[1], c[2]}; }
};

YAWBOX_OPTIONS(MatchBoxesOptions, "", by, gate, method, labels_a, labels_b);
YAWBOX_RECORD(Track,
              "`extent` is the estimate, and `box` its steady form. A covariance is (xx, xy, "
              "yy).",
              extent, box, velocity, yaw_rate, knows_front, climb_rate, position_covariance,
              velocity_covariance, motion);
YAWBOX_NATIVE(BoxFilter, true,
              "Follows one object in a fixed frame, through a detector's boxes or through fits.");
YAWBOX_DERIVED_FIELDS(TrackedObject, "TrackedObjects", Kind::columns,
                      "Tracks, with an entry in each array for each. `row` is that of the box that "
                      "it was seen as in this frame, or -1. See `Track` for the rest.",
                      id, label, age, confidence, is_seen, row, extent, box, velocity, yaw_rate,
                      knows_front, climb_rate, position_covariance, velocity_covariance, motion);
template <>
inline constexpr const char* unused_keys<TrackedObject> = "footprint top clearance";
YAWBOX_NATIVE(Tracker, true, "Follows many objects online.");
YAWBOX_NATIVE(OfflineTracker, true,
              "Tracks a detector's boxes with hindsight, for labelling logs.");

YAWBOX_DERIVED_FIELDS(ScanTrackerOptions, "ScanTrackerOptions", Kind::options, "", sensor,
                      max_range, robot, ground_tolerance, reach, min_points, mount, max_height,
                      max_points, memory, coast);
/// A `ScanTrack` that outlasts the next update.
struct KeptTrack : TrackedObject {
  std::vector<Vector2<double>> footprint;
  double top, clearance;
};
YAWBOX_DERIVED_FIELDS(KeptTrack, "ScanTracks", Kind::columns,
                      "`TrackedObjects` with a list of (N, 2) footprints, and heights above the "
                      "ground. Only those whose `motion` is 'moving' have a velocity.",
                      id, label, age, confidence, is_seen, row, extent, box, velocity, yaw_rate,
                      knows_front, climb_rate, position_covariance, velocity_covariance, motion,
                      footprint, top, clearance);

namespace {

template <class T>
void bind_scans() {
  def("detect_objects(points, **options)",
      "From a raw scan to obstacles: finds the ground, clusters the rest, and fits a box to each "
      "cluster.\n\n"
      "Lengths are in metres. `robot` is the box of the robot's own body, and `reach` the gap that "
      "a cluster bridges near the sensor.\n\n"
      "`mount` is the pose of the points' frame in a level frame whose origin is on the floor: "
      "(x, y, z, roll, pitch, yaw) in metres and radians, or a matrix. The results and `robot` are "
      "then in that frame, and `sensor` stays in the points'. A floor that cannot be trusted "
      "raises ValueError.",
      [](const PointRows<T>& points, const Mounted<ScanOptions>& options, Workspace& workspace) {
        auto found = detect_objects(points.view(), options, workspace);
        DetectedObjects<T> result{
            {}, std::move(found.objects), std::move(found.point_ids), {}, found.floor};
        for (const Observation<T>& object : result.objects) result.boxes.push_back(object.box);
        const auto corners = found.footprints.corners.begin();
        std::int32_t first = 0;
        for (const std::int32_t end : found.footprints.ends)
          result.footprints.emplace_back(corners + std::exchange(first, end), corners + end);
        return result;
      });
  def("find_ground(points, **options)", "The first step of `detect_objects`.",
      [](const PointRows<T>& points, const Mounted<ScanOptions>& options, Workspace& workspace) {
        return find_ground(points.view(), options, workspace);
      });
  def("cluster_points(points, **options)",
      "The second step of `detect_objects`: each point's id, as `fit_boxes` takes them.",
      [](const PointRows<T>& points, const Mounted<ClusterOptions>& options, Workspace& workspace) {
        return cluster_points(points.view(), options, workspace);
      });
}

template <class T>
void bind_fits() {
  def("fit_box(points, **options)",
      "The box around one cluster, or None if it has no finite point. It holds all the points, and "
      "has dx >= dy. Rows of (x, y) are at z = 0.\n\n"
      "'l_shape' lines the box up with the flat faces. `heading` is the yaw of 'given_heading', or "
      "the middle of `window`. Angles are in radians and lengths in metres.",
      [](const PointRows<T>& points, const FitOptions& options, Workspace& workspace) {
        return fit_box(points.view(), options, workspace);
      });
  def("fit_boxes(points, cluster_ids, **options)",
      "`fit_box` for each id from 0 to the greatest, with a row of NaN for an id without points. A "
      "negative id marks a point of no cluster.",
      [](const PointRows<T>& points, Ids ids, const BatchFitOptions& options,
         Workspace& workspace) { return fit_boxes(points.view(), ids, options, workspace); });
  def("convex_hull(points)", "The rows of the footprint's convex hull, counter-clockwise.",
      [](const PointRows<T>& points, Workspace& workspace) {
        return convex_hull(points.view(), workspace);
      });
  def("axis_aligned_bounds(box)", "The box of yaw 0 around one box.",
      [](const Box<T>& box) { return axis_aligned_bounds(box); });
  def("axis_aligned_area_ratio(box)", "The footprint of `axis_aligned_bounds` over the box's own.",
      [](const Box<T>& box) { return axis_aligned_area_ratio(box); });

  def("observe_box(points, box, **options)",
      "Describes a cluster and the box that was fitted to it, as seen from `sensor` (x, y).",
      [](const PointRows<T>& points, const Box<T>& box, const ObserveOptions& options,
         Workspace& workspace) { return observe_box(points.view(), box, options, workspace); });
  def("observe_boxes(points, cluster_ids, boxes, **options)",
      "`observe_box` for the ids and boxes of `fit_boxes`.",
      [](const PointRows<T>& points, Ids ids, const Rows<T>& boxes, const ObserveOptions& options,
         Workspace& workspace) {
        return observe_boxes(points.view(), ids, boxes.view(), options, workspace);
      });
  def("Observation.is_overhang(self, robot_height)",
      "Whether a robot of that height passes under the object. Never without a ground.",
      [](const Observation<T>& self, double height) { return self.is_overhang(height); });
  def("complete_box(measured, **options)",
      "Grows a box, or that of an `Observation`, to the size of `prior`, or of the first of "
      "`priors` that fits. It grows away from the sensor, and no side shrinks.",
      [](const std::variant<Box<T>, Observation<T>>& measured, const CompletionOptions& options) {
        return std::visit([&](const auto& held) { return complete_box(held, options); }, measured);
      });

  def("scan_boxes(boxes, **lidar)",
      "One turn of a simulated LiDAR, by default much like KITTI's. Returns the (N, 3) points, and "
      "the row of the box that each lies on, or -1 for the ground.",
      [](const Rows<T>& boxes, const PlacedLidar& lidar) {
        LidarScan<T> scan = scan_boxes(boxes.view(), lidar);
        const Shape shape{scan.points().rows(), 3};
        return std::tuple(shaped(std::move(scan.values), shape), std::move(scan.ids));
      });
}

std::vector<KeptTrack> kept(const std::vector<ScanTrack>& tracks) {
  std::vector<KeptTrack> result;
  result.reserve(tracks.size());
  for (const ScanTrack& track : tracks) {
    std::vector<Vector2<double>> corners(track.footprint.rows());
    for (int k = 0; k < track.footprint.rows(); ++k)
      corners[k] = {track.footprint(k, 0), track.footprint(k, 1)};
    result.push_back({track, std::move(corners), track.top, track.clearance});
  }
  return result;
}

template <class T>
void bind_updates() {
  def("ScanTracker.update(self, points, time, pose=None)",
      "Takes the next scan, and returns the tracks in the frame of `detect_objects`' boxes. Their "
      "velocities are over the ground.\n\n"
      "`time` is in seconds. `pose` takes that frame to a fixed one, and need only be roughly "
      "right. Unless `floor` can be trusted, the ground is among the tracks and all is 'unknown'.",
      [](ScanTracker& self, const PointRows<T>& points, double time,
         const std::optional<Pose>& pose) { return kept(self.update(points.view(), time, pose)); });
  def("match_boxes(boxes_a, boxes_b, **options)",
      "Matches boxes one to one. Returns for each of A its row of B, or -1.\n\n"
      "`by` is a measure, which must be above `gate`, or 'distance_bev' or the centres' distance "
      "in 'bev' or 'xyz', which must be below it. The last two need a `gate`.",
      [](const Rows<T>& a, const Rows<T>& b, const MatchBoxesOptions& options,
         Workspace& workspace) { return match_boxes(a.view(), b.view(), options, workspace); });
  def("align_heading(box, reference, turns='half')",
      "The same solid, described with the yaw nearest to `reference`.",
      [](const Box<T>& box, double reference, Turns turns) {
        return align_heading(box, reference, turns);
      });
  def("BoxFilter.update(self, time, box, sensor=None)",
      "Takes a detector's box, or the `Observation` of a fit. Returns the track, or None until a "
      "valid box has come. `time` must rise.",
      [](BoxFilter& self, double time, const std::variant<Box<T>, Observation<T>>& seen,
         std::optional<Vector2<double>> sensor) {
        if (seen.index() == 0)
          return self.update(time, box_cast<double>(std::get<0>(seen)), sensor);
        if (sensor) throw Error("BoxFilter.update: an observation has its own sensor");
        return self.update(time, std::get<1>(seen));
      });
  def("Tracker.update(self, boxes, time, *, pose=None, scores=None, labels=None)",
      "Takes a frame's boxes, or a list of `Observation`, and returns the tracks.\n\n"
      "`time` is in seconds. `pose` takes the boxes to a fixed frame, which the tracks are then "
      "in. A track has the label that most of its boxes had.",
      [](Tracker& self, const std::variant<Rows<T>, std::vector<Observation<T>>>& seen, double time,
         const std::optional<Pose>& pose, const OptionalView<const T>& scores,
         const OptionalView<const std::int32_t>& labels) {
        const TrackerFrame<T> frame{time, pose, scores, labels};
        if (seen.index() == 0) return self.update(std::get<0>(seen).view(), frame);
        return self.update(View<const Observation<T>>(std::get<1>(seen)), frame);
      });
  def("OfflineTracker.add(self, boxes, time, *, pose=None, scores=None, labels=None)",
      "Takes the next frame's boxes, as `Tracker.update` does.",
      [](OfflineTracker& self, const Rows<T>& boxes, double time, const std::optional<Pose>& pose,
         const OptionalView<const T>& scores, const OptionalView<const std::int32_t>& labels) {
        self.add(boxes.view(), {time, pose, scores, labels});
      });
}

void bind_tracking() {
  def("check_floor(floor, **options)",
      "Raises ValueError, with the cause, if ground segmentation failed. A `ScanTracker` leaves "
      "that to you. The options are those that it was given, and only shape the advice.",
      [](const Floor& floor, const Mounted<ScanOptions>& options) { check_floor(floor, options); });
  def("BoxFilter.__init__(self, **options)", "",
      [](const BoxFilterOptions& options) { return BoxFilter(options); });
  def("Tracker.__init__(self, **options)", "",
      [](const TrackerOptions& options) { return Tracker(options); });
  def("OfflineTracker.__init__(self, **options)", "",
      [](const TrackerOptions& options) { return OfflineTracker(options); });
  def("OfflineTracker.finish(self)",
      "Ends the drive, and returns the tracks of each of its frames.",
      [](OfflineTracker& self) { return self.finish(); });
  def("ScanTracker.__init__(self, **options)", "",
      [](const ScanTrackerOptions& options) { return ScanTracker(options); });
  bind_updates<float>();
  bind_updates<double>();

  def("property BoxFilter.track(self)", "What the last update returned.",
      [](BoxFilter& self) { return self.track(); });
  def("BoxFilter.predict(self, time)", "The track as it is expected at a later time.",
      [](BoxFilter& self, double time) { return self.predict(time); });
  def("property Tracker.tracks(self)", "What the last update returned.",
      [](Tracker& self) { return self.tracks(); });
  def("Tracker.predict(self, time)", "`tracks` as they are expected at a later time.",
      [](Tracker& self, double time) { return self.predict(time); });
  def("Tracker.reset(self)", "Forgets the tracks, the time and what scores are worth. Ids go on.",
      [](Tracker& self) { self.reset(); });
  def("property Tracker.overflow(self)", "The last frame's valid boxes that found no room.",
      [](Tracker& self) { return self.overflow(); });
  def("property ScanTracker.tracks(self)", "What the last update returned.",
      [](ScanTracker& self) { return kept(self.tracks()); });
  def("property ScanTracker.point_ids(self)",
      "For each point of the last scan: its track's `row`, -1 for the ground, or -2 for neither.",
      [](ScanTracker& self) { return self.point_ids(); });
  def("property ScanTracker.floor(self)", "That of the last scan.",
      [](ScanTracker& self) { return self.floor(); });
  def("property ScanTracker.pose(self)",
      "From the frame of the tracks to that of the given poses, or else to the first scan's. None "
      "if nothing showed how the sensor moved.",
      [](ScanTracker& self) { return self.pose(); });
  def("ScanTracker.reset(self)", "Forgets the scans, the floor and the time. Ids go on.",
      [](ScanTracker& self) { self.reset(); });
  def("transform_track(track, pose)", "The same track in another frame.", transform_track);
  def("transform_tracks(tracks, pose)", "`transform_track` for each of a tracker's tracks.",
      [](std::vector<TrackedObject> tracks, const Pose& pose) {
        for (Track& track : tracks) track = transform_track(track, pose);
        return tracks;
      });
}

}  // namespace

void bind_objects() {
  bind_scans<float>();
  bind_scans<double>();
  bind_fits<float>();
  bind_fits<double>();
  def("Plane.level(z)", "The level plane at that height.", Plane::level);
  bind_tracking();
}

}  // namespace yawbox::python
