// The steps from a scan to tracks, in their order.

#include "yawbox/scan_tracker.hpp"

#include <cstring>

#include "reserve.hpp"
#include "scan/detect.hpp"
#include "tracking/movers.hpp"
#include "tracking/odometry.hpp"
#include "tracking/track_set.hpp"

namespace yawbox {
namespace tracking {

/// A scan's clusters, as a `TrackSet` takes them.
template <class T>
struct ClusterRows {
  std::int64_t rows() const { return observations.rows(); }

  View<const Observation<T>> observations;
  const Cluster* clusters;
};

template <class T>
Fit measurement_of(const ClusterRows<T>& rows, std::int32_t row, const std::optional<Pose>& pose) {
  Fit fit = measurement_of(rows.observations, row, pose);
  fit.flow = &rows.clusters[row].flow;
  return fit;
}

namespace {

/// From the frame of the results to a snapshot's.
Pose levelling_of(const std::optional<scan::Incline>& floor, const Vector3<double>& sensor) {
  const std::array<float, 9> r = floor.value_or(scan::Incline{}).levelling();
  const std::array<float, 12> turn{r[0], r[1], r[2], 0, r[3], r[4], r[5], 0, r[6], r[7], r[8], 0};
  return Pose(turn) * Pose::level(-sensor.x, -sensor.y, -sensor.z, 0);
}

bool is_finite(const Pose& pose) {
  return std::all_of(pose.matrix().begin(), pose.matrix().end(),
                     [](double value) { return std::isfinite(value); });
}

/// `box`, grown as little as it takes to hold a footprint and the heights of `fit`.
Box<double> holding(Box<double> box, View<const double> footprint, const Box<double>& fit) {
  const fitting::Frame frame(box);
  geometry::Bounds<double> limits{};
  limits.min_x = -(limits.max_x = box.dx / 2);
  limits.min_y = -(limits.max_y = box.dy / 2);
  for (std::int64_t i = 0; i < footprint.rows(); ++i) {
    const auto [x, y] = frame.to_local({footprint(i, 0), footprint(i, 1)});
    limits.min_x = std::min(limits.min_x, x);
    limits.max_x = std::max(limits.max_x, x);
    limits.min_y = std::min(limits.min_y, y);
    limits.max_y = std::max(limits.max_y, y);
  }
  const double low = std::min(box.z - box.dz / 2, fit.z - fit.dz / 2);
  const double high = std::max(box.z + box.dz / 2, fit.z + fit.dz / 2);
  box.z = (low + high) / 2;
  box.dz = high - low;
  return fitting::with_limits(box, limits);
}

}  // namespace
}  // namespace tracking

class ScanTracker::State {
 public:
  explicit State(const ScanTrackerOptions& options)
      : options_(options),
        history_(most_clusters(options), options.max_points),
        set_(tracker_options(options)) {
    const Limits limits{most_clusters(options), options.max_points};
    point_ids.reserve(limits.points);
    tracks.reserve(limits.boxes + TrackerOptions().capacity);
    std::apply([&](auto&... each) { (each.reserve(limits), ...); }, described_);
    corners_.reserve(limits.points + 4 * TrackerOptions().capacity);
    using namespace tracking;
    const std::int64_t bytes =
        detail::scan_bytes(limits, 1) +
        std::max({Snapshot::scratch_bytes(limits.points), Odometry::scratch_bytes(),
                  movers_bytes(limits.boxes, options.max_points)});
    std::memset(detail::Scratch(workspace).take<std::byte>(bytes), 0, bytes);
  }

  template <class T>
  void update(View<const T> points, double time, std::optional<Pose> given) {
    const detail::Arguments check("ScanTracker::update");
    check.points("points", points);
    if (std::isfinite(time)) set_.check_time(check, time);
    if (given && !tracking::is_finite(*given)) given.reset();
    if (std::isfinite(time) && !history_.is_empty() && time < history_.last().time) reset();
    tracks.clear();
    pose.reset();
    point_ids.assign(points.rows(), stray_id);
    if (scan::lies_far_from(points, options_.sensor)) {
      floor = {FloorStatus::far_sensor, {NAN, NAN, NAN, NAN}};
      return;
    }

    detail::Scratch scratch(workspace);
    const scan::Segments<T> scan = scan::segment(points, options_, last_floor_, point_ids, scratch);
    floor = scan.floor;
    // A sensor that gave nothing has not seen a clear road.
    const auto is_stray = [](std::int32_t id) { return id == stray_id; };
    if (std::all_of(point_ids.begin(), point_ids.end(), is_stray))
      floor.status = FloorStatus::too_little;
    else if (scan.plane)
      last_floor_ = scan.plane;
    scan::Obstacles obstacles = scan.obstacles;
    constexpr double least_step = 1e-4;  // seconds
    const bool is_later =
        std::isfinite(time) && (history_.is_empty() || time >= history_.last().time + least_step);
    const bool is_followed = is_later && floor.is_trusted();
    tracking::Snapshot& now = history_.present();
    if (is_followed) {
      const Pose levelling = tracking::levelling_of(scan.plane, scan.sensor);
      now.take(scan.rays, levelling * Pose::level(scan.sensor.x, scan.sensor.y, scan.sensor.z, 0),
               scan.heights, point_ids.data(), obstacles, workspace);
      now.time = time;
      locate(now, levelling, scan.plane ? -scan.plane->offset : 0, given);
      if (!history_.is_empty()) tracking::find_movers(now, history_, workspace);
      number_cuts(now, scan.rays, obstacles);
      merge_parts(now, obstacles);
    }

    auto& [observations, footprints] = std::get<Described<T>>(described_);
    scan::describe_objects(scan.points, scan.heights, obstacles, {scan.sensor.x, scan.sensor.y},
                           observations, &footprints, workspace);
    if (is_followed) {
      set_.update(tracking::ClusterRows<T>{observations, now.clusters.data()},
                  TrackerFrame<T>{time, place_.to_tracks, {}, {}});
    }
    report(std::get<Described<T>>(described_), is_followed);
    if (is_followed) history_.keep_present();
  }

  void reset() {
    history_.clear();
    set_.reset();
    odometry_ = {};
    place_ = {};
    last_floor_.reset();
    tracks.clear();
    point_ids.clear();
    floor = {};
    pose.reset();
  }

  Workspace workspace;
  std::vector<ScanTrack> tracks;
  std::vector<std::int32_t> point_ids;
  Floor floor;
  std::optional<Pose> pose;

 private:
  template <class T>
  struct Described {
    void reserve(const Limits& limits) {
      observations.reserve(limits.boxes);
      footprints.reserve(limits);
    }

    std::vector<Observation<T>> observations;
    Footprints<T> footprints;
  };

  /// Of the last scan that was followed.
  struct Place {
    double height = 0;            ///< of the sensor, above the floor
    std::optional<Pose> given;    ///< from its snapshot to the caller's fixed frame
    std::optional<Pose> refined;  ///< the same, as the scans show it
    /// In the frame of the tracks, which is laid flat so that no hill tilts it.
    tracking::Vector position{0, 0};
    double yaw = 0;
    Pose to_tracks;  ///< from the frame of its results
  };

  static std::int64_t most_clusters(const ScanTrackerOptions& options) {
    return options.max_points / options.min_points + tracking::most_cuts;
  }

  static TrackerOptions tracker_options(const ScanTrackerOptions& options) {
    TrackerOptions result;
    result.memory = options.memory;
    result.coast = options.coast;
    return result;
  }

  /// Gives the snapshot its pose. Unless the step to it is known, the earlier ones are of no use.
  void locate(tracking::Snapshot& now, const Pose& levelling, double height,
              std::optional<Pose> given) {
    using tracking::Step;
    if (given) given = *given * levelling.inverse();
    std::optional<Step> given_step;
    if (given && place_.given) given_step = Step::of(place_.given->inverse() * *given);

    const bool is_first = !place_.refined;
    const double elapsed = is_first ? 0 : now.time - history_.last().time;
    tracking::Odometry::Result found{given_step.value_or(Step()), given.has_value() || is_first};
    if (!is_first && elapsed <= tracking::History::longest_gap) {
      found = odometry_.follow(now, history_, height - place_.height, given_step, workspace);
      now.pose = history_.last().pose * found.step.pose();
    }
    if (is_first || elapsed > tracking::History::longest_gap || !found.is_known) {
      history_.clear();
      now.pose = {};
    }

    Pose refined = is_first ? levelling.inverse() : *place_.refined * found.step.pose();
    if (given) {
      // The scans are better from one to the next, but drift. A jump is a new fix of the map.
      constexpr double settling_time = 0.3;
      constexpr double jump = 1;  // metres
      const Step error = Step::of(refined.inverse() * *given);
      refined = history_.is_empty() || !given_step || tracking::length_of(error.shift) > jump
                    ? *given
                    : refined * error.scaled(elapsed / (elapsed + settling_time)).pose();
    }
    if (found.is_known || given) pose = refined * levelling;

    const tracking::Vector position =
        place_.position + rotate(found.step.shift, geometry::sincos(place_.yaw));
    const double yaw = Step::wrap(place_.yaw + found.step.yaw);
    now.heading = geometry::sincos(yaw);
    place_ = {height,   given, refined,
              position, yaw,   Pose::level(position.x, position.y, height, yaw) * levelling};
  }

  /// A point of a cluster that was cut goes with the nearest of those that were kept.
  void number_cuts(const tracking::Snapshot& now, const kernels::Rays& rays,
                   scan::Obstacles& obstacles) {
    using namespace tracking;
    const auto clusters = static_cast<std::int32_t>(now.clusters.size());
    const Rigid in_place = rigid_of({});
    for (std::int32_t k = obstacles.clusters; k < clusters; ++k) {
      const Cluster& part = now.clusters[k];
      for (std::int32_t i = 0; i < obstacles.count; ++i) {
        if (obstacles.ids[i] != part.parent) continue;
        const std::int32_t row = obstacles.rows[i];
        if (part.area.distance_to({rays.x[row], rays.y[row]}) > 0.15) continue;
        const ScanPoint point[spare_points] = {{rays.x[row], rays.y[row], rays.z[row], 0}};
        Neighbour nearest{};
        now.find_nearest(in_place, point, 1, &nearest);
        if (nearest.squared_distance < 1 && now.points[nearest.index].cluster == k)
          point_ids[row] = obstacles.ids[i] = k;
      }
    }
    obstacles.clusters = clusters;
  }

  /// The parts of a mover become one cluster.
  void merge_parts(tracking::Snapshot& now, scan::Obstacles& obstacles) {
    const auto is_part = [](const tracking::Cluster& cluster) { return cluster.whole >= 0; };
    if (std::none_of(now.clusters.begin(), now.clusters.end(), is_part)) return;
    detail::Scratch scratch(workspace);
    auto* const numbers = scratch.take<std::int32_t>(obstacles.clusters);
    now.merge_parts(numbers);
    obstacles.clusters = static_cast<std::int32_t>(now.clusters.size());
    for (std::int32_t i = 0; i < obstacles.count; ++i) {
      std::int32_t& id = obstacles.ids[i];
      if (id >= 0) point_ids[obstacles.rows[i]] = id = numbers[id];
    }
  }

  template <class T>
  void report(const Described<T>& described, bool is_followed) {
    const auto& [observations, footprints] = described;
    corners_.clear();
    corners_.reserve(footprints.corners.size() + 4 * set_.tracks().size());
    for (const Vector2<T>& corner : footprints.corners) corners_.push_back({corner.x, corner.y});

    // Each cluster starts as something new, which it stays if it is not followed.
    for (std::size_t k = 0; k < observations.size(); ++k) {
      ScanTrack track{};
      track.box = track.extent = box_cast<double>(observations[k].box);
      track.id = -1;
      track.is_seen = true;
      track.row = static_cast<std::int32_t>(k);
      track.confidence = TrackerOptions().min_confidence;
      const std::int32_t first = k == 0 ? 0 : footprints.ends[k - 1];
      track.footprint = {&corners_[first].x, footprints.ends[k] - first, 2};
      track.top = observations[k].top;
      track.clearance = observations[k].clearance;
      tracks.push_back(track);
    }
    if (is_followed) {
      const Pose to_results = place_.to_tracks.inverse();
      for (const TrackedObject& object : set_.tracks()) add_followed(object, to_results);
    }
    for (ScanTrack& track : tracks) {
      if (track.id >= 0) continue;
      const Track first = tracking::Filter(tracking::fit_of(observations[track.row]), {}).track();
      track.id = set_.take_id();
      track.position_covariance = first.position_covariance;
      track.velocity_covariance = first.velocity_covariance;
    }
  }

  void add_followed(TrackedObject object, const Pose& to_results) {
    const bool is_moving = object.motion == MotionState::moving;
    if (!object.is_seen && !(is_moving && object.knows_front && pose)) return;
    const Box<double> above_floor = object.box;
    static_cast<Track&>(object) = transform_track(object, to_results);
    if (!object.is_seen) {
      const fitting::Frame frame(object.box);
      for (const auto& [x, y] : {std::pair(1, 1), {-1, 1}, {-1, -1}, {1, -1}})
        corners_.push_back(frame.to_world({x * object.box.dx / 2, y * object.box.dy / 2}));
      const double floor_height = floor.status == FloorStatus::absent ? NAN : 0;
      tracks.push_back({object,
                        {&corners_.end()[-4].x, 4, 2},
                        above_floor.z + above_floor.dz / 2 - floor_height,
                        above_floor.z - above_floor.dz / 2 - floor_height});
      return;
    }
    ScanTrack& track = tracks[object.row];
    object.box = is_moving ? tracking::holding(object.box, track.footprint, track.box)
                           : align_heading(track.box, object.box.yaw, Turns::quarter);
    static_cast<TrackedObject&>(track) = object;
    history_.present().clusters[object.row].track = object.id;
  }

  ScanTrackerOptions options_;
  std::optional<scan::Incline> last_floor_;
  tracking::History history_;
  tracking::Odometry odometry_;
  Place place_;
  tracking::TrackSet set_;
  std::tuple<Described<float>, Described<double>> described_;
  std::vector<Vector2<double>> corners_;
};

ScanTracker::ScanTracker(const ScanTrackerOptions& options) {
  const detail::Arguments check("ScanTracker");
  scan::check_options(check, options);
  constexpr std::int64_t most_points = 20'000'000;
  check.require(options.max_points >= 1 && options.max_points <= most_points, "max_points",
                "from 1 to 20000000", static_cast<double>(options.max_points));
  check.not_negative("memory", options.memory);
  check.not_negative("coast", options.coast);
  state_ = std::make_unique<State>(options);
}

ScanTracker::ScanTracker(ScanTracker&& other) noexcept = default;
ScanTracker& ScanTracker::operator=(ScanTracker&& other) noexcept = default;
ScanTracker::~ScanTracker() = default;

const std::vector<ScanTrack>& ScanTracker::update(View<const float> points, double time,
                                                  const std::optional<Pose>& pose) {
  state_->update(points, time, pose);
  return tracks();
}

const std::vector<ScanTrack>& ScanTracker::update(View<const double> points, double time,
                                                  const std::optional<Pose>& pose) {
  state_->update(points, time, pose);
  return tracks();
}

const std::vector<ScanTrack>& ScanTracker::tracks() const { return state_->tracks; }
const std::vector<std::int32_t>& ScanTracker::point_ids() const { return state_->point_ids; }
const Floor& ScanTracker::floor() const { return state_->floor; }
const std::optional<Pose>& ScanTracker::pose() const { return state_->pose; }
void ScanTracker::reset() { state_->reset(); }
Workspace& ScanTracker::workspace() { return state_->workspace; }

}  // namespace yawbox
