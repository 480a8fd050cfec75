// Gives each frame its pose.

#include <algorithm>
#include <iterator>
#include <tuple>

#include "io/timeline.hpp"

namespace yawbox::io::detail {

Pose between(const Pose& from, const Pose& to, double share) {
  // The turn's quaternion, at a length that suits any turn short of a half.
  const auto m = (from.inverse() * to).matrix();
  const double w = 1 + m[0] + m[5] + m[10];
  const Vector3<double> axis{m[9] - m[6], m[2] - m[8], m[4] - m[1]};
  const double length = std::hypot(axis.x, axis.y, axis.z);
  const double half_angle = share * std::atan2(length, w);
  const double scale = length > 0 ? std::sin(half_angle) / length : 0;
  return from * pose_of({share * m[3], share * m[7], share * m[11]}, std::cos(half_angle),
                        scale * axis.x, scale * axis.y, scale * axis.z);
}

namespace {

/// The frames that the files show, and those from number 0 to the last, or 0 if they are not
/// counted.
std::pair<double, double> counts_of(const Drive& drive) {
  const std::vector<Moment>& frames = drive.frames;
  const auto shown = std::count_if(frames.begin(), frames.end(),
                                   [](const Moment& frame) { return !std::isnan(frame.place); });
  const double first = frames.front().number;
  // A number within a name may as well count from 1.
  const bool is_counted = !drive.names_tick && first == std::floor(first) &&
                          (drive.is_numbered ? first >= 0 : first == 0);
  return {static_cast<double>(shown), is_counted ? frames.back().number + 1 : 0};
}

/// The last frames may have no boxes.
bool has_one_for_each(double poses, double frames) {
  constexpr double most_share = 1.1;
  return poses >= frames && poses <= most_share * frames + 1;
}

std::string seconds(double time) {
  return concat(Digits(std::round(time * 1000) / 1000).view(), " s");
}

}  // namespace

Pose pose_of(const Vector3<double>& position, double qw, double qx, double qy, double qz) {
  const double s = 2 / (qw * qw + qx * qx + qy * qy + qz * qz);
  return Matrix3x4{1 - s * (qy * qy + qz * qz), s * (qx * qy - qz * qw),
                   s * (qx * qz + qy * qw),     position.x,
                   s * (qx * qy + qz * qw),     1 - s * (qx * qx + qz * qz),
                   s * (qy * qz - qx * qw),     position.y,
                   s * (qx * qz - qy * qw),     s * (qy * qz + qx * qw),
                   1 - s * (qx * qx + qy * qy), position.z};
}

PoseFinder::PoseFinder(const PoseTable& poses, std::optional<double> rate)
    : poses_(poses), rate_(rate), is_taken_(poses.poses.size()) {
  const TableShape shape("frames_in_time", static_cast<std::int64_t>(poses.poses.size()));
  if (poses.frames) shape.check("poses.frames", poses.frames->size());
  if (poses.times) shape.check("poses.times", poses.times->size());
  if (poses.drives) shape.check("poses.drives", poses.drives->size());

  const std::vector<std::int32_t> ids =
      poses.drives ? drives_.ids(*poses.drives) : std::vector<std::int32_t>(poses.poses.size());
  paths_.resize(std::max<std::size_t>(drives_.names().size(), 1));
  for (std::size_t row = 0; row < ids.size(); ++row) {
    Path& path = paths_[ids[row]];
    const std::string frame =
        poses.frames ? poses.frames->text(static_cast<std::int64_t>(row)) : "";
    if (poses.frames && static_cast<std::size_t>(path.frames.id(frame)) != path.rows.size())
      throw Error::bad_file(poses.name, "has two poses for frame " + quote(frame));
    path.rows.push_back(row);
    if (poses.times && !std::isnan((*poses.times)[row])) path.by_time.push_back(row);
  }
  for (Path& path : paths_) {
    std::stable_sort(path.by_time.begin(), path.by_time.end(), [&](std::size_t a, std::size_t b) {
      return (*poses.times)[a] < (*poses.times)[b];
    });
  }
  if (paths_.size() < 2 || !poses.frames) return;
  const std::vector<std::int32_t> frames = frames_.ids(*poses.frames);
  frame_drives_.resize(frames_.names().size(), unknown_drive);
  for (std::size_t row = 0; row < frames.size(); ++row)
    frame_drives_[frames[row]] =
        frame_drives_[frames[row]] == unknown_drive ? ids[row] : several_drives;
}

std::string PoseFinder::drive_of(std::string_view frame, std::string_view file) {
  if (paths_.size() < 2) return "";
  const std::size_t id = frames_.id(frame);
  const std::size_t drive =
      id < frame_drives_.size() && frame_drives_[id] >= 0 ? frame_drives_[id] : drives_.id(file);
  return drive < paths_.size() ? drives_.names()[drive] : "";
}

void PoseFinder::fail_shared() const {
  throw Error::bad_file(poses_.name,
                        "is for one drive, but the boxes are of several; give it a sequence "
                        "column, or a folder with a file for each");
}

PoseFinder::Path& PoseFinder::path_of(const Drive& drive) {
  const Moment& first = drive.frames.front();
  if (!poses_.drives || (first.drive.empty() && paths_.size() == 1)) return paths_.front();
  if (first.drive.empty())
    throw Error::bad_file(
        poses_.name,
        "is of several drives, but nothing says which has the frame " + quote(first.name));
  const std::size_t id = drives_.id(first.drive);
  if (id >= paths_.size())
    throw Error::bad_file(poses_.name, "has no pose for the drive " + quote(first.drive));
  return paths_[id];
}

std::optional<std::size_t> PoseFinder::named_row(Path& path, const Moment& frame) const {
  for (const std::string_view name : {std::string_view(frame.name), frame.own_name()}) {
    if (const std::size_t id = path.frames.id(name); id < path.rows.size()) return id;
  }
  return std::nullopt;
}

std::optional<Pose> PoseFinder::pose_at(const Path& path, double time) const {
  constexpr double rounding = 1e-3;    // seconds, to which stamps are often written
  constexpr double longest_gap = 2.5;  // seconds; within a longer one, a vehicle may be anywhere
  if (path.by_time.empty() || std::isnan(time)) return std::nullopt;
  const std::vector<double>& times = *poses_.times;
  const auto next = std::partition_point(path.by_time.begin(), path.by_time.end(),
                                         [&](std::size_t row) { return times[row] < time; });
  const std::size_t to = next == path.by_time.end() ? next[-1] : *next;
  const std::size_t from = next == path.by_time.begin() ? to : next[-1];
  if (from != to && times[to] - times[from] <= longest_gap)
    return between(poses_.poses[from], poses_.poses[to],
                   (time - times[from]) / (times[to] - times[from]));
  for (const std::size_t row : {from, to}) {
    if (std::abs(times[row] - time) <= rounding) return poses_.poses[row];
  }
  return std::nullopt;
}

void PoseFinder::fail_missing(const Path& path, const Moment& frame, double time) const {
  std::string reason;
  if (!std::isnan(time) && !path.by_time.empty()) {
    const double first = (*poses_.times)[path.by_time.front()];
    const double last = (*poses_.times)[path.by_time.back()];
    reason = concat(" at ", seconds(time),
                    time > first && time < last
                        ? "; its times have a gap there"
                        : concat("; its times run from ", seconds(first), " to ", seconds(last)));
  } else if (!poses_.frames) {
    reason = concat("; its ", path.rows.size(),
                    " are for the frames from 0, or else for each frame in turn");
  }
  throw Error::bad_file(poses_.name, concat("has no pose for frame ", quote(frame.name), reason));
}

PoseFinder::Matching PoseFinder::matching_for(Path& path, const Drive& drive) const {
  const auto [first, last] = std::tie(drive.frames.front(), drive.frames.back());
  const bool has_stamps = !path.by_time.empty() && !std::isnan(first.stamp);
  if (poses_.frames) {
    // Poses at a rate of their own may have a counter of their own.
    const auto [from, to] = std::pair(named_row(path, first), named_row(path, last));
    const bool counts_others =
        has_stamps && from && to &&
        run_apart(last.stamp - first.stamp, time_of(path.rows[*to]) - time_of(path.rows[*from]));
    return counts_others && pose_at(path, first.stamp) && pose_at(path, last.stamp)
               ? Matching::by_stamp
               : Matching::by_name;
  }
  if (has_stamps) return Matching::by_stamp;

  const auto count = static_cast<double>(path.rows.size());
  const auto [shown, span] = counts_of(drive);
  if (count == shown) return Matching::in_turn;
  const Matching by_line = span > 0 ? Matching::by_number : Matching::in_turn;
  if (path.by_time.empty() || has_one_for_each(count, span)) return by_line;

  constexpr double rate_tolerance = 0.05;  // a sensor's rate is only nominal
  const double start = time_of(path.by_time.front());
  const double period = (time_of(path.by_time.back()) - start) / (count - 1);
  if (rate_ && std::abs(period * *rate_ - 1) < rate_tolerance) return by_line;
  // Only a clock that starts with the drive has the frames' numbers over the rate for its times.
  const bool starts_at_zero = std::abs(start) < 1;
  if (rate_ && starts_at_zero) return Matching::by_rate;
  throw Error::bad_file(
      poses_.name,
      concat("has ", path.rows.size(), " poses for ", std::llround(std::max(shown, span)),
             " frames, which have no times to match them by; give the boxes a time column",
             rate_ ? ""
                   : concat(", or their ", Error::mention("rate"),
                            starts_at_zero ? "" : " if it is the poses' too")));
}

std::optional<Error> PoseFinder::give_poses(Drive& drive) {
  Path& path = path_of(drive);
  std::vector<Moment>& frames = drive.frames;
  const Matching matching = matching_for(path, drive);
  const auto count = static_cast<double>(path.rows.size());
  const auto [shown, span] = counts_of(drive);

  std::vector<double> times;
  for (Moment& frame : frames) {
    double line = NAN;
    double time = NAN;
    switch (matching) {
      case Matching::by_name:
        if (const auto named = named_row(path, frame))
          line = frame.place = static_cast<double>(*named);
        time = frame.stamp;
        break;
      case Matching::by_stamp:
        time = frame.stamp;
        break;
      case Matching::by_rate:
        time = (std::isnan(frame.number) ? frame.place : frame.number) / *rate_;
        break;
      case Matching::by_number:
        line = frame.number;
        break;
      case Matching::in_turn:
        if (count == shown) line = frame.place;
    }
    if (line < count && line == std::floor(line)) {
      const std::size_t row = path.rows[static_cast<std::size_t>(line)];
      if (is_taken_[row] && !frame.rows.empty()) fail_shared();
      is_taken_[row] = is_taken_[row] || !frame.rows.empty();
      frame.pose = poses_.poses[row];
      if (poses_.times) frame.pose_time = time_of(row);
    } else if ((frame.pose = pose_at(path, time))) {
      times.push_back(time);
    } else if (!frame.rows.empty()) {
      fail_missing(path, frame, time);
    }
  }
  frames.erase(
      std::remove_if(frames.begin(), frames.end(), [](const Moment& frame) { return !frame.pose; }),
      frames.end());

  if (!times.empty()) {
    const auto later = path.taken_times.lower_bound(times.back());
    if (later != path.taken_times.begin() && std::prev(later)->second > times.front())
      fail_shared();
    path.taken_times[times.front()] = times.back();
  }
  if (matching != Matching::by_number || poses_.times || has_one_for_each(count, span))
    return std::nullopt;
  return Error::bad_file(
      poses_.name,
      concat("has ", path.rows.size(), " poses for ", std::llround(span),
             " frames, and line k is taken for frame k; poses at another rate need their times"));
}

}  // namespace yawbox::io::detail
