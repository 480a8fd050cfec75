// Gives each frame its pose.

#include <algorithm>
#include <numeric>

#include "io/timeline.hpp"

namespace yawbox::io::detail {
namespace {

/// Turns and moves evenly from one pose to the other.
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

std::string PoseFinder::drive_of(std::string_view frame) {
  const std::size_t id = frames_.id(frame);
  return id < frame_drives_.size() && frame_drives_[id] >= 0 ? drives_.names()[frame_drives_[id]]
                                                             : "";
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

std::optional<Error> PoseFinder::give_poses(Drive& drive) {
  Path& path = path_of(drive);
  std::vector<Moment>& frames = drive.frames;
  const auto count = static_cast<double>(path.rows.size());
  const auto shown = static_cast<double>(std::count_if(
      frames.begin(), frames.end(), [](const Moment& frame) { return !std::isnan(frame.place); }));
  const bool counts_from_zero =
      std::isnan(stamp_of(frames.front().number)) &&
      frames.front().number == std::floor(frames.front().number) &&
      (drive.is_numbered || (frames.front().number == 0 && count != shown));
  const double span = counts_from_zero ? frames.back().number + 1 : shown;

  // Stamped poses go by time, unless the boxes have none and there is plainly a pose for each
  // frame.
  bool goes_by_time = !path.by_time.empty() && !std::isnan(frames.front().stamp);
  const bool is_untimed = !path.by_time.empty() && !goes_by_time && !poses_.frames;
  if (is_untimed) {
    constexpr double tolerance = 0.2;
    const double period =
        ((*poses_.times)[path.by_time.back()] - (*poses_.times)[path.by_time.front()]) /
        (count - 1);
    goes_by_time =
        count != span && (rate_ ? std::abs(period * *rate_ - 1) > tolerance : count >= 2 * span);
    if (goes_by_time && !rate_) {
      throw Error::bad_file(poses_.name,
                            concat("has ", path.rows.size(), " poses for ", std::llround(span),
                                   " frames, which have no times to match them by; give the boxes "
                                   "a time column, or their ",
                                   Error::mention("rate")));
    }
  }

  for (Moment& frame : frames) {
    std::optional<std::size_t> place;
    if (poses_.frames) {
      place = named_row(path, frame);
      if (place) frame.place = static_cast<double>(*place);
    } else if (const double own = counts_from_zero ? frame.number
                                  : count == shown ? frame.place
                                                   : NAN;
               !goes_by_time && own >= 0 && own < count && own == std::floor(own)) {
      place = static_cast<std::size_t>(own);
    }
    const double time = !goes_by_time ? NAN
                        : is_untimed
                            ? (std::isnan(frame.number) ? frame.place : frame.number) / *rate_
                            : frame.stamp;
    if (!place) {
      frame.pose = pose_at(path, time);
      if (!frame.pose && !frame.rows.empty()) fail_missing(path, frame, time);
      continue;
    }
    const std::size_t row = path.rows[*place];
    if (is_taken_[row] && !frame.rows.empty())
      throw Error::bad_file(poses_.name,
                            "is for one drive, but the boxes are of several; give it a sequence "
                            "column, or a folder with a file for each");
    is_taken_[row] = is_taken_[row] || !frame.rows.empty();
    frame.pose = poses_.poses[row];
    if (poses_.times) frame.pose_time = (*poses_.times)[row];
  }
  frames.erase(
      std::remove_if(frames.begin(), frames.end(), [](const Moment& frame) { return !frame.pose; }),
      frames.end());

  if (poses_.frames || poses_.times || count < 2 * span) return std::nullopt;
  return Error::bad_file(
      poses_.name,
      concat("has ", path.rows.size(), " poses for ", std::llround(span),
             " frames, and line k is taken for frame k; poses at another rate need their times"));
}

}  // namespace yawbox::io::detail
