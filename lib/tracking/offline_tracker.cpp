#include "yawbox/offline_tracker.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "tracking/smoothing.hpp"
#include "tracking/track_set.hpp"

namespace yawbox {
namespace tracking {
namespace {

using TrackedFrames = std::vector<std::vector<TrackedObject>>;

/// The boxes that the online tracker took for one object.
struct Chain {
  struct Source {
    double score;
    std::int32_t label;
    std::int32_t row;
  };

  std::int32_t span() const { return detections.back().frame - detections.front().frame + 1; }

  std::vector<TimedDetection> detections;
  std::vector<Source> sources;
};

template <class Value>
Value median_or(std::vector<Value> values, Value otherwise) {
  if (values.empty()) return otherwise;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// What is usual in a drive.
struct Rhythm {
  Rhythm(const std::vector<Chain>& chains, const std::vector<double>& times) {
    std::vector<std::int32_t> steps;
    std::vector<double> periods;
    for (const Chain& chain : chains) {
      for (std::size_t k = 1; k < chain.detections.size(); ++k) {
        const auto [from, to] = std::pair(chain.detections[k - 1].frame, chain.detections[k].frame);
        steps.push_back(to - from);
        periods.push_back(times[to] - times[from]);
      }
    }
    round = median_or(std::move(steps), 1);
    constexpr double telling_time = 1;  // seconds; a detector repeats its errors for about so long
    const double third_of_drive = static_cast<double>(times.size()) / round / 3;
    constexpr double telling_rounds = 5;
    const double period = median_or(std::move(periods), usual_period);
    window =
        std::max(1.0, std::min(std::max(telling_time / period, telling_rounds), third_of_drive));

    std::vector<double> rates;
    for (const Chain& chain : chains) {
      if (static_cast<double>(chain.detections.size()) >= window)
        rates.push_back(misses_in(chain) / static_cast<double>(chain.detections.size()));
    }
    // The lower quartile, since false tracks and hidden objects are missed more often.
    std::sort(rates.begin(), rates.end());
    constexpr std::size_t fewest_tracks = 4;
    constexpr double most_usual = 0.5;  // beyond that, chains of stray boxes would pass for objects
    usual_misses = rates.size() < fewest_tracks ? 0 : std::min(rates[rates.size() / 4], most_usual);
  }

  double misses_in(const Chain& chain) const {
    std::int32_t misses = 0;
    for (std::size_t k = 1; k < chain.detections.size(); ++k) misses += misses_before(chain, k);
    return misses;
  }

  /// The rounds without a box between a chain's detection and the one before.
  std::int32_t misses_before(const Chain& chain, std::size_t k) const {
    return k == 0 ? 0 : (chain.detections[k].frame - chain.detections[k - 1].frame - 1) / round;
  }

  /// The frames that an object takes to be seen again: more than one if sensors take turns.
  std::int32_t round;
  /// The rounds that it takes to judge a track.
  double window;
  /// For each box, the misses that the detector has even on objects that it follows well.
  double usual_misses;
};

/// Learns what the scores are worth, as the online tracker does, but from the whole drive.
void weigh(std::vector<Chain>& chains, const Rhythm& rhythm) {
  std::int64_t count = 0;
  for (const Chain& chain : chains) count += static_cast<std::int64_t>(chain.sources.size());
  const std::int64_t stride = count / Reliability::max_lessons + 1;
  Reliability reliability;
  for (const Chain& chain : chains) {
    for (std::size_t k = 0; k < chain.sources.size(); ++k) {
      if (--count % stride != 0) continue;
      reliability.learn(chain.sources[k].score,
                        k + 1 < chain.sources.size() && rhythm.misses_before(chain, k + 1) == 0);
    }
  }
  Workspace workspace;
  reliability.refresh(workspace);
  for (Chain& chain : chains) {
    for (std::size_t k = 0; k < chain.sources.size(); ++k)
      chain.detections[k].reliability = reliability.of(chain.sources[k].score);
  }
}

/// Drops the stray boxes at either end, whose gaps would be filled with boxes of nothing.
void trim(Chain& chain, const Rhythm& rhythm) {
  const auto is_stray = [&](std::size_t k, std::size_t after_gap) {
    return rhythm.misses_before(chain, after_gap) >
           rhythm.window / 2 * chain.detections[k].reliability;
  };
  std::ptrdiff_t from = 0, to = chain.detections.end() - chain.detections.begin();
  while (to - from > 1 && is_stray(from, from + 1)) ++from;
  while (to - from > 1 && is_stray(to - 1, to - 1)) --to;
  chain.detections = {chain.detections.begin() + from, chain.detections.begin() + to};
  chain.sources = {chain.sources.begin() + from, chain.sources.begin() + to};
}

/// What a detector takes for an object again and again mostly stands still, as a pole does. So
/// motion over the ground speaks for a weak box, and standing against it.
double evidence_of(double reliability, MotionState motion, bool has_poses) {
  if (!has_poses) return square(reliability);
  return motion == MotionState::moving ? (1 + reliability) / 2 : square(reliability) * reliability;
}

/// Half is the mean evidence of the track's life, and half that of its best stretch, since a real
/// object scores low while it is far away. Both start from none. A miss is none too, as far as the
/// track has more of them than is usual.
double confidence_of(const Chain& chain, const std::vector<Track>& tracks, const Rhythm& rhythm,
                     bool has_poses) {
  const double gain = 1 / rhythm.window;
  const double forgiven = rhythm.usual_misses * static_cast<double>(chain.detections.size());
  const double miss_weight = 1 - std::min(forgiven / std::max(rhythm.misses_in(chain), 1.0), 1.0);
  double sum = 0, rounds = rhythm.window / 2, recent = 0, best = 0;
  for (std::size_t k = 0; k < chain.detections.size(); ++k) {
    const TimedDetection& own = chain.detections[k];
    const Track& track = tracks[own.frame - chain.detections.front().frame];
    const double evidence = evidence_of(own.reliability, track.motion, has_poses);
    const std::int32_t misses = rhythm.misses_before(chain, k);
    for (std::int32_t miss = 0; miss < misses; ++miss) recent -= miss_weight * gain * recent;
    recent += gain * (evidence - recent);
    best = std::max(best, recent);
    sum += evidence;
    rounds += 1 + miss_weight * misses;
  }
  return (sum / rounds + best) / 2;
}

std::int32_t label_of(const Chain& chain) {
  std::map<std::int32_t, double> votes;
  for (std::size_t k = 0; k < chain.sources.size(); ++k)
    votes[chain.sources[k].label] += weight_of(chain.detections[k]);
  const auto has_fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return std::max_element(votes.begin(), votes.end(), has_fewer)->first;
}

/// By id: the frames in which a track duplicates a more confident one, as the `Tracker` sees it.
std::vector<std::int32_t> count_duplicates(const TrackedFrames& frames, std::size_t ids,
                                           double max_overlap, bool has_scores) {
  std::vector<std::int32_t> counts(ids);
  std::vector<BoxPair<double>> pairs;
  Workspace workspace;
  for (const std::vector<TrackedObject>& frame : frames) {
    if (frame.size() < 2) continue;
    const View<const double> boxes(&frame[0].box.x, static_cast<std::int64_t>(frame.size()), 7,
                                   sizeof(TrackedObject), sizeof(double));
    sparse_pairs(boxes, boxes, Measure::iou3d, max_overlap, pairs, workspace);
    std::int32_t counted = -1;
    for (const auto [a, b, iou] : pairs) {
      const TrackedObject& own = frame[a];
      if (a == counted || own.confidence >= frame[b].confidence) continue;
      if (own.is_seen && (!has_scores || own.label == frame[b].label)) continue;
      ++counts[own.id];
      counted = a;
    }
  }
  return counts;
}

/// They make the online tracker report every box at once, and nothing else.
TrackerOptions linking_options(TrackerOptions options) {
  const Tracker checked({1, options.memory, options.coast, options.min_confidence,
                         options.max_overlap, options.filter});
  options.coast = 0;
  options.min_confidence = 0;
  options.max_overlap = 1;
  return options;
}

}  // namespace
}  // namespace tracking

class OfflineTracker::State {
 public:
  explicit State(const TrackerOptions& options)
      : options_(options), linker_(tracking::linking_options(options)) {}

  template <class T>
  void add(View<const T> boxes, TrackerFrame<T> frame) {
    const detail::Arguments check("OfflineTracker::add");
    const double elapsed = times_.empty() ? 0 : frame.time - times_.back();
    check.require(!(elapsed < 0), "the time since the last frame", "at least 0", elapsed);
    frame.scores = check.list("scores", frame.scores, boxes.rows());
    frame.labels = check.list("labels", frame.labels, boxes.rows());
    for (const TrackedObject& object : linker_.update(boxes, frame)) {
      if (!object.is_seen) continue;
      const auto place = static_cast<std::size_t>(object.id - first_link_);
      chains_.resize(std::max(chains_.size(), place + 1));
      chains_[place].detections.push_back({tracking::measurement_of(boxes, object.row, frame.pose),
                                           static_cast<std::int32_t>(times_.size())});
      chains_[place].sources.push_back({frame.scores ? (*frame.scores)(object.row) : 1.0,
                                        frame.labels ? (*frame.labels)(object.row) : 0,
                                        object.row});
      has_scores_ = has_scores_ || frame.scores;
      lacks_pose_ = lacks_pose_ || !frame.pose;
    }
    times_.push_back(frame.time);
  }

  tracking::TrackedFrames finish() {
    first_link_ += static_cast<std::int64_t>(chains_.size());
    const tracking::Rhythm rhythm(chains_, times_);
    if (has_scores_) tracking::weigh(chains_, rhythm);
    tracking::TrackedFrames frames(times_.size());
    for (std::size_t place = 0; place < chains_.size(); ++place) add_track(place, rhythm, frames);
    number_tracks(frames);
    linker_.reset();
    chains_.clear();
    times_.clear();
    has_scores_ = lacks_pose_ = false;
    return frames;
  }

 private:
  /// Adds it if it is believed. Its id is its place for now.
  void add_track(std::size_t place, const tracking::Rhythm& rhythm,
                 tracking::TrackedFrames& frames) {
    tracking::Chain& chain = chains_[place];
    if (chain.detections.empty()) return;
    tracking::trim(chain, rhythm);
    const std::vector<Track> tracks = tracking::smooth_track(
        chain.detections, times_, tracking::motion_options(options_.filter, !lacks_pose_));
    const double confidence = tracking::confidence_of(chain, tracks, rhythm, !lacks_pose_);
    if (confidence < options_.min_confidence) return;

    const std::int32_t first = chain.detections.front().frame;
    const std::int32_t label = tracking::label_of(chain);
    for (std::int32_t frame = first, next = 0; frame < first + chain.span(); ++frame) {
      const bool is_seen = chain.detections[next].frame == frame;
      const std::int32_t row = is_seen ? chain.sources[next++].row : -1;
      if (!is_valid(tracks[frame - first].box)) continue;  // a wild box can overflow the smoother
      frames[frame].push_back({tracks[frame - first], static_cast<std::int64_t>(place), label,
                               times_[frame] - times_[first], confidence, is_seen, row});
    }
  }

  /// Drops those that are duplicates for most of their lives.
  void number_tracks(tracking::TrackedFrames& frames) {
    const std::vector<std::int32_t> duplicates =
        tracking::count_duplicates(frames, chains_.size(), options_.max_overlap, has_scores_);
    std::vector<std::int64_t> ids(chains_.size(), -1);
    for (std::vector<TrackedObject>& frame : frames) {
      tracking::erase_where(frame, [&](const TrackedObject& own) {
        return 2 * duplicates[own.id] > chains_[own.id].span();
      });
      for (TrackedObject& own : frame) {
        if (ids[own.id] < 0) ids[own.id] = next_id_++;
        own.id = ids[own.id];
      }
      std::sort(frame.begin(), frame.end(), [](auto& a, auto& b) { return a.id < b.id; });
    }
  }

  TrackerOptions options_;
  Tracker linker_;
  std::int64_t first_link_ = 0;  ///< the linker's first id in this drive
  std::int64_t next_id_ = 0;
  std::vector<tracking::Chain> chains_;
  std::vector<double> times_;
  bool has_scores_ = false;
  bool lacks_pose_ = false;
};

OfflineTracker::OfflineTracker(const TrackerOptions& options)
    : state_(std::make_unique<State>(options)) {}
OfflineTracker::OfflineTracker(OfflineTracker&& other) noexcept = default;
OfflineTracker& OfflineTracker::operator=(OfflineTracker&& other) noexcept = default;
OfflineTracker::~OfflineTracker() = default;

void OfflineTracker::add(View<const float> boxes, const TrackerFrame<float>& frame) {
  state_->add(boxes, frame);
}
void OfflineTracker::add(View<const double> boxes, const TrackerFrame<double>& frame) {
  state_->add(boxes, frame);
}

std::vector<std::vector<TrackedObject>> OfflineTracker::finish() { return state_->finish(); }

}  // namespace yawbox
