#pragma once

// What the tracker keeps of one object, of one box, and of the time.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "tracking/filter.hpp"

namespace yawbox::tracking {

/// In seconds: that of most LiDARs, for which the constants were chosen.
inline constexpr double usual_period = 0.1;

/// A valid box of this frame.
template <class Measurement>
struct Sighting {
  Measurement measurement;
  double score;
  std::int32_t label;
  std::int32_t row;
};

/// Counts the labels of an object's boxes. A fifth label takes the place of the rarest.
class LabelVotes {
 public:
  /// In a tie, the one that led before.
  std::int32_t winner() const { return votes_[0].label; }

  void add(std::int32_t label) {
    std::size_t i = 0;
    while (i + 1 < votes_.size() && votes_[i].label != label) ++i;
    votes_[i] = {label, votes_[i].label == label ? votes_[i].count + 1 : 1};
    for (; i > 0 && votes_[i].count > votes_[i - 1].count; --i) std::swap(votes_[i], votes_[i - 1]);
  }

 private:
  struct Vote {
    std::int32_t label;
    std::int64_t count;
  };
  std::array<Vote, 4> votes_{};  ///< by falling count
};

struct Object {
  Filter filter;
  double first_time;
  /// When and where the filter started, which it does again after a leap.
  double start_time = first_time;
  Vector start_place = filter.motion().ground.position;
  /// That of the leap to the start. Any two boxes make one, so it counts only if a third agrees.
  std::optional<Vector> leap_velocity{};
  LabelVotes labels{};
  std::int64_t id = -1;  ///< until it is reported
  double confidence = 0;
  bool is_reported = false;
  bool is_duplicate = false;
  std::int64_t sightings = 0;
  std::int64_t misses = 0;  ///< since the last sighting, of which the rest tells
  std::int64_t frame = 0;
  double time = 0;
  double score = 0;
  std::int32_t row = -1;
};

/// What the times so far show of their unit.
struct Stamps {
  /// Refuses stamps that have all been too far apart to be in seconds, and to be tracked with this
  /// `memory`. Refused ones are noted too, so that one short step ends the errors.
  void note(const detail::Arguments& check, double time, double memory) {
    constexpr double long_step = 5;  // the milliseconds between frames at 200 Hz
    constexpr int telling_steps = 3;
    check_seconds(check, time);
    const double next = time - std::exchange(last, time).value_or(time);
    if (next > 0) {
      // A sensor's steps are even, but for a lost frame, unlike those between rare events.
      const bool is_even = next < 2.5 * step && step < 2.5 * next;
      step = next;
      are_seconds = are_seconds || step <= std::max(long_step, memory);
      long_steps = is_even ? std::min(long_steps + 1, telling_steps) : 1;
    }
    check.require(are_seconds || long_steps < telling_steps, "the time between frames",
                  "in seconds, not in ms, us or ns, and within memory", step);
  }

  std::optional<double> last;
  double step = 0;  ///< the last that was above 0
  int long_steps = 0;
  bool are_seconds = false;
};

/// Tells when an object should have been seen again. Sensors that feed a tracker in turn each see
/// only some objects, so a frame without one is not yet a miss. A round is as many frames as
/// objects usually take to come back, or as shared the last stamp, and lasts at least
/// `usual_period`.
class Rounds {
 public:
  void start_frame(double time) {
    if (time != time_) last_stamp_frames_ = frame_ - std::exchange(stamp_start_, frame_);
    ++frame_;
    time_ = time;
  }
  std::int64_t frame() const { return frame_; }
  double time() const { return time_; }

  /// Until an object has come back, nothing shows how many sensors there are.
  bool is_known() const { return median_ > 0; }

  /// Call before an object that has come back is credited with it.
  void learn(const Object& object) {
    constexpr double most_change = 1.01;  // small steps towards each value settle on the median
    const auto frames = static_cast<double>(frame_ - object.frame);
    median_ =
        is_known() ? std::clamp(frames, median_ / most_change, median_ * most_change) : frames;
    median_frames_ = std::llround(median_);
  }

  /// How many have passed since the object was seen.
  double since(const Object& object) const {
    constexpr double jitter = 0.001;  // seconds
    return std::min(static_cast<double>(frame_ - object.frame) / static_cast<double>(length()),
                    (time_ - object.time + jitter) / usual_period);
  }

  /// Whether this frame may be from the sensor that last saw the object.
  bool may_be_turn_of(const Object& object) const {
    const std::int64_t frames = frame_ - object.frame;
    return frames == 1 || frames == length() || since(object) >= 1;
  }

 private:
  std::int64_t length() const { return std::max(median_frames_, last_stamp_frames_); }

  std::int64_t frame_ = 0;
  double time_ = 0;
  double median_ = 0;  ///< of the frames from one sighting to the next
  std::int64_t median_frames_ = 1;
  std::int64_t stamp_start_ = 0;  ///< the frames before the present stamp
  std::int64_t last_stamp_frames_ = 0;
};

}  // namespace yawbox::tracking
