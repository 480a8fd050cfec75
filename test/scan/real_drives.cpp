// The accuracy of velocities on real drives.

#include <map>
#include <set>

#include "scan/made_scans.hpp"
#include "scan/real_files.hpp"
#include "yawbox/scan_tracker.hpp"

namespace yawbox::test::real_drives {
namespace {

/// Steps from point to point in cm, zigzag coded: the low bytes of x, y and z, and then the high.
Cloud unpack(const std::string& bytes) {
  Cloud cloud(bytes.size() / 6);
  int sums[3] = {};
  for (std::size_t i = 0; i < cloud.size(); ++i) {
    const auto next = [&](std::size_t axis) {
      const int code = static_cast<std::uint8_t>(bytes[axis * cloud.size() + i]) +
                       256 * static_cast<std::uint8_t>(bytes[(axis + 3) * cloud.size() + i]);
      return static_cast<float>(sums[axis] += (code >> 1) ^ -(code & 1)) / 100;
    };
    cloud[i] = {next(0), next(1), next(2)};
  }
  return cloud;
}

struct Label {
  int id;
  Box<double> box;
  /// NaN where something moves that has no label.
  Vector2<double> velocity;
};

struct Frame {
  double time;
  Pose pose;
  Cloud cloud;
  std::vector<Label> labels;
};

std::vector<Frame> read_drive(const std::string& archive) {
  const TemporaryFolder folder;
  run_in(folder, "tar -xJf '" + archive + "' --transform 's|.*/||'");
  std::map<std::string, std::vector<Label>> labels;
  for (std::istringstream& row : rows_of(folder.path("truth.csv"))) {
    std::string frame, name, vx, vy;  // NOLINT(readability-isolate-declaration)
    Label label{};
    Box<double>& b = label.box;
    row >> frame >> name >> label.id >> b.x >> b.y >> b.z >> b.dx >> b.dy >> b.dz >> b.yaw >> vx >>
        vy;
    label.velocity = {std::stod(vx), std::stod(vy)};
    labels[frame].push_back(label);
  }
  std::vector<Frame> frames;
  for (std::istringstream& row : rows_of(folder.path("poses.csv"))) {
    std::string frame;
    double time = 0;
    std::array<double, 12> pose{};
    row >> frame >> time;
    for (double& value : pose) row >> value;
    frames.push_back({time, pose, unpack(folder.read(frame + ".steps")), labels[frame]});
  }
  return frames;
}

/// A mover is a label of 1 m/s or more with ten points, after its first frame. A phantom is a
/// track of over 1 m/s on none that moves.
class Score {
 public:
  void add(const Frame& frame, const std::vector<ScanTrack>& tracks,
           const std::vector<std::int32_t>& point_ids, double sector) {
    const auto is_labelled = [&](const Box<double>& box) {
      const double range = std::hypot(box.x, box.y);
      return range >= 3 && range <= 60 && std::abs(std::atan2(box.y, box.x)) <= sector;
    };
    std::vector<bool> is_on_mover(tracks.size());
    for (const auto& [id, box, velocity] : frame.labels) {
      const double speed = std::hypot(velocity.x, velocity.y);
      const bool is_known = !known_.insert(id).second;
      if (speed < 0.5) continue;
      const auto around = geometry::solid_of(
          Box<double>{box.x, box.y, box.z, box.dx + 2, box.dy + 2, 100, box.yaw});
      for (std::size_t k = 0; k < tracks.size(); ++k) {
        if (geometry::contains(around, {tracks[k].box.x, tracks[k].box.y, box.z}))
          is_on_mover[k] = true;
      }
      const std::optional<int> row = row_of(box, frame.cloud, point_ids);
      if (!row || !is_known || !(speed >= 1) || !is_labelled(box)) continue;
      const Vector2<double> given = *row < 0 ? Vector2<double>{0, 0} : tracks[*row].velocity;
      const bool is_right =
          std::hypot(given.x - velocity.x, given.y - velocity.y) <= 0.5 + 0.1 * speed;
      ++movers;
      right += is_right ? 1 : 0;
      wrong += !is_right && std::hypot(given.x, given.y) > 1 ? 1 : 0;
    }
    for (std::size_t k = 0; k < tracks.size(); ++k) {
      if (!is_on_mover[k] && is_labelled(tracks[k].box) &&
          std::hypot(tracks[k].velocity.x, tracks[k].velocity.y) > 1)
        ++phantoms;
    }
  }
  void end_drive() { known_.clear(); }
  double f1() const { return 2.0 * right / (right + wrong + phantoms + movers); }

  int movers = 0, right = 0, wrong = 0, phantoms = 0;

 private:
  /// The id that most of a label's points have, if it has ten.
  static std::optional<int> row_of(const Box<double>& box, const Cloud& cloud,
                                   const std::vector<std::int32_t>& point_ids) {
    const auto solid = geometry::solid_of(box_cast<float, double>(
        {box.x, box.y, box.z + 0.25, box.dx + 0.4, box.dy + 0.4, box.dz - 0.1, box.yaw}));
    std::map<int, int> counts;
    int total = 0;
    int best = -1;
    for (std::size_t i = 0; i < cloud.size(); ++i) {
      if (!geometry::contains(solid, cloud[i])) continue;
      ++total;
      if (point_ids[i] >= 0 && ++counts[point_ids[i]] > counts[best]) best = point_ids[i];
    }
    return total >= 10 ? std::optional(best) : std::nullopt;
  }

  std::set<int> known_;
};

/// What a `Tracker` makes of the fits alone, by cluster.
std::vector<ScanTrack> track_fits(const Found& found, const Frame& frame, Tracker& tracker) {
  std::vector<ScanTrack> tracks(found.objects.size());
  for (const TrackedObject& object :
       tracker.update(found.objects, {frame.time, frame.pose, {}, {}})) {
    if (object.is_seen)
      static_cast<Track&>(tracks[object.row]) = transform_track(object, frame.pose.inverse());
  }
  return tracks;
}

}  // namespace

TEST_CASE("On real drives, what moves gets its velocity and what stands gets none", "[real]") {
  const auto data = real_data();
  if (!data) return;
  Score posed;
  Score unposed;
  Score of_fits;
  for (const std::string name :
       {"aimotive-a", "kitti-0001a", "kitti-0005a", "kitti-0005b", "lyft-a", "lyft-c"}) {
    const double sector = name[0] == 'k' ? 38 * pi / 180 : pi;
    ScanTracker with_poses;
    ScanTracker without;
    Tracker tracker;
    for (const Frame& frame : read_drive(*data + "/motion/" + name + ".tar.xz")) {
      with_poses.update(view_of(frame.cloud), frame.time, frame.pose);
      posed.add(frame, with_poses.tracks(), with_poses.point_ids(), sector);
      without.update(view_of(frame.cloud), frame.time);
      unposed.add(frame, without.tracks(), without.point_ids(), sector);
      const Found found = detect(frame.cloud);
      of_fits.add(frame, track_fits(found, frame, tracker),
                  {found.point_ids.begin(), found.point_ids.end()}, sector);
    }
    for (Score* score : {&posed, &unposed, &of_fits}) score->end_drive();
  }
  CHECK(posed.movers > 500);
  CHECK(posed.f1() > 0.955);
  CHECK(posed.phantoms <= 5);
  CHECK(unposed.f1() > 0.955);
  CHECK(unposed.phantoms <= 6);
  CHECK(of_fits.f1() > 0.7);
  CHECK(of_fits.phantoms < 100);
}

}  // namespace yawbox::test::real_drives
