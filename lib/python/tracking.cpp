// Boxes over time: matching, the filter and the tracker.

#include "objects.hpp"
#include "yawbox/eigen/matching.hpp"
#include "yawbox/tracker.hpp"

/// (xx, xy, yy).
template <>
struct yawbox::detail::NumbersOf<yawbox::Covariance2> : Numbers<double, 3> {};

namespace yawbox::python {

template <>
struct Convert<Covariance2> : ConvertAs<Covariance2, std::array<double, 3>> {
  static std::array<double, 3> pack(const Covariance2& c) { return {c.xx, c.xy, c.yy}; }
  static Covariance2 unpack(const std::array<double, 3>& c) { return {c[0], c[1], c[2]}; }
};

YAWBOX_OPTIONS(MatchBoxesOptions, "", by, gate, method, labels_a, labels_b);
YAWBOX_OPTIONS(BoxFilterOptions, "Metres, seconds and radians.", min_speed, max_width, max_shift,
               position_noise, acceleration, yaw_acceleration);
YAWBOX_RECORD(Track,
              "`extent` is the estimate, and `box` its steady form. `position_covariance` is (xx, "
              "xy, yy).",
              extent, box, velocity, yaw_rate, knows_front, climb_rate, position_covariance);
YAWBOX_NATIVE(BoxFilter, true,
              "Follows one object in a fixed frame, through a detector's boxes or through fits.");
YAWBOX_OPTIONS(TrackerOptions, "", capacity, memory, coast, min_confidence, max_overlap, filter);
YAWBOX_DERIVED_FIELDS(TrackedObject, "TrackedObjects", Kind::columns,
                      "Tracks, with an entry in each array for each. `row` is that of the box that "
                      "it was seen as in this frame, or -1. See `Track` for the rest.",
                      id, label, age, confidence, is_seen, row, extent, box, velocity, yaw_rate,
                      knows_front, climb_rate, position_covariance);
YAWBOX_NATIVE(Tracker, true, "Follows many objects online.");

namespace {

template <class T>
void bind_updates() {
  def("match_boxes(boxes_a, boxes_b, **options)",
      "Matches boxes one to one. Returns for each of A its row of B, or -1.\n\n"
      "`by` is a measure, which must be above `gate`, or the centres' distance in 'bev' or 'xyz', "
      "which must be below it.",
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
      "in. A track takes only boxes of its own label.",
      [](Tracker& self, const std::variant<Rows<T>, std::vector<Observation<T>>>& seen, double time,
         const std::optional<Pose>& pose, const OptionalView<const T>& scores,
         const OptionalView<const std::int32_t>& labels) {
        const TrackerFrame<T> frame{time, pose, scores, labels};
        if (seen.index() == 0) return self.update(std::get<0>(seen).view(), frame);
        return self.update(View<const Observation<T>>(std::get<1>(seen)), frame);
      });
}

}  // namespace

void bind_tracking() {
  def("BoxFilter.__init__(self, **options)", "",
      [](const BoxFilterOptions& options) { return BoxFilter(options); });
  def("Tracker.__init__(self, **options)", "",
      [](const TrackerOptions& options) { return Tracker(options); });
  bind_updates<float>();
  bind_updates<double>();

  def("property BoxFilter.track(self)", "What the last update returned.",
      [](BoxFilter& self) { return self.track(); });
  def("BoxFilter.predict(self, time)", "The track as it is expected at a later time.",
      [](BoxFilter& self, double time) { return self.predict(time); });
  def("property Tracker.tracks(self)", "What the last update returned.",
      [](Tracker& self) { return self.tracks(); });
  def("property Tracker.overflow(self)", "The last frame's valid boxes that found no room.",
      [](Tracker& self) { return self.overflow(); });
  def("transform_track(track, pose)", "The same track in another frame.", transform_track);
  def("transform_tracks(tracks, pose)", "`transform_track` for each of a tracker's tracks.",
      [](std::vector<TrackedObject> tracks, const Pose& pose) {
        for (Track& track : tracks) track = transform_track(track, pose);
        return tracks;
      });
}

}  // namespace yawbox::python
