// From points to objects: scans, fits and what a cluster shows.

#include "objects.hpp"

#include "yawbox/eigen/fitting.hpp"
#include "yawbox/eigen/scan.hpp"

namespace yawbox::python {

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
YAWBOX_OPTIONS(ScanOptions, "", sensor, max_range, robot, ground_tolerance, reach, min_points);
YAWBOX_DERIVED_FIELDS(ClusterOptions, "ClusterOptions", Kind::options, "", is_ground, sensor,
                      max_range, robot, ground_tolerance, reach, min_points);
YAWBOX_BOTH(YAWBOX_RECORD, Ground, "Each point's flag, and its height above the local ground.",
            is_ground, heights);

template <class T>
struct DetectedObjects {
  std::vector<Box<T>> boxes;
  std::vector<Observation<T>> objects;
  Indices point_ids;
};
YAWBOX_BOTH(YAWBOX_RECORD, DetectedObjects,
            "Each cluster's box and its observation, and each point's cluster: -1 for the ground, "
            "and -2 for a stray point.",
            boxes, objects, point_ids);

namespace {

template <class T>
void bind_scans() {
  def("detect_objects(points, **options)",
      "From a raw scan to obstacles: finds the ground, clusters the rest, and fits a box to each "
      "cluster.\n\n"
      "Lengths are in metres. `robot` is the box of the robot's own body, and `reach` the gap that "
      "a cluster bridges near the sensor.",
      [](const Rows<T>& points, const ScanOptions& options, Workspace& workspace) {
        auto [objects, point_ids] = detect_objects(points.view(), options, workspace);
        std::vector<Box<T>> boxes;
        boxes.reserve(objects.size());
        for (const Observation<T>& object : objects) boxes.push_back(object.box);
        return DetectedObjects<T>{std::move(boxes), std::move(objects), std::move(point_ids)};
      });
  def("find_ground(points, **options)", "The first step of `detect_objects`.",
      [](const Rows<T>& points, const ScanOptions& options, Workspace& workspace) {
        return find_ground(points.view(), options, workspace);
      });
  def("cluster_points(points, **options)",
      "The second step of `detect_objects`: each point's id, as `fit_boxes` takes them.",
      [](const Rows<T>& points, const ClusterOptions& options, Workspace& workspace) {
        return cluster_points(points.view(), options, workspace);
      });
}

template <class T>
void bind_fits() {
  def("fit_box(points, **options)",
      "The box around one cluster, or None if it has no finite point. It holds all the points, and "
      "has dx >= dy.\n\n"
      "'l_shape' lines the box up with the flat faces. `heading` is the yaw of 'given_heading', or "
      "the middle of `window`. Angles are in radians and lengths in metres.",
      [](const Rows<T>& points, const FitOptions& options, Workspace& workspace) {
        return fit_box(points.view(), options, workspace);
      });
  def("fit_boxes(points, cluster_ids, **options)",
      "`fit_box` for each id from 0 to the greatest, with a row of NaN for an id without points. A "
      "negative id marks a point of no cluster.",
      [](const Rows<T>& points, Ids ids, const BatchFitOptions& options, Workspace& workspace) {
        return fit_boxes(points.view(), ids, options, workspace);
      });
  def("convex_hull(points)", "The rows of the footprint's convex hull, counter-clockwise.",
      [](const Rows<T>& points, Workspace& workspace) {
        return convex_hull(points.view(), workspace);
      });
  def("axis_aligned_bounds(box)", "The box of yaw 0 around one box.",
      [](const Box<T>& box) { return axis_aligned_bounds(box); });
  def("axis_aligned_area_ratio(box)", "The footprint of `axis_aligned_bounds` over the box's own.",
      [](const Box<T>& box) { return axis_aligned_area_ratio(box); });

  def("observe_box(points, box, **options)",
      "Describes a cluster and the box that was fitted to it, as seen from `sensor` (x, y).",
      [](const Rows<T>& points, const Box<T>& box, const ObserveOptions& options,
         Workspace& workspace) { return observe_box(points.view(), box, options, workspace); });
  def("observe_boxes(points, cluster_ids, boxes, **options)",
      "`observe_box` for the ids and boxes of `fit_boxes`.",
      [](const Rows<T>& points, Ids ids, const Rows<T>& boxes, const ObserveOptions& options,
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
      [](const Rows<T>& boxes, const Lidar& lidar) {
        LidarScan<T> scan = scan_boxes(boxes.view(), lidar);
        const Shape shape{scan.points().rows(), 3};
        return std::tuple(shaped(std::move(scan.values), shape), std::move(scan.ids));
      });
}

}  // namespace

void bind_objects() {
  bind_scans<float>();
  bind_scans<double>();
  bind_fits<float>();
  bind_fits<double>();
  def("Plane.level(z)", "The level plane at that height.", Plane::level);
}

}  // namespace yawbox::python
