#include "yawbox/tracker.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>

#include "boxes/bounds_index.hpp"
#include "core/assignment.hpp"
#include "tracking/filter.hpp"
#include "tracking/reliability.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox {
namespace {

using namespace tracking;
using detail::Assignment;
using detail::BoundsIndex;
using detail::room_for;
using detail::Scratch;
using std::int32_t;
using std::int64_t;

// Which measurement is of which track.

using Place = BoundsIndex::Place;

/// Errors have longer tails than a Gaussian, and losing a track costs more than one poor
/// correction. So pairs are judged as if measurements were this much noisier.
constexpr double association_factor = 1.5;

/// Where the two must meet for `affinity` to be worth asking.
template <class Measurement>
Place place_of(const Measurement& measurement, const BoxFilterOptions& options) {
  const Box<double>& box = measurement.box;
  const double noise = association_factor * Measurement::Model::noise_of(measurement, options);
  return {box.x, box.y, (box.dx + box.dy) / 2 + gate_sigmas * noise};
}
Place place_of(const Motion& motion) {
  const Covariance2& c = motion.ground.covariance;
  const double noise = std::sqrt(std::max(c.xx, c.yy));
  return {motion.ground.position.x, motion.ground.position.y,
          (motion.sides[0] + motion.sides[1]) / 2 + gate_sigmas * noise};
}

/// How many times the one's length, width and height are the other's, multiplied together.
double size_ratio(const Box<double>& a, const Box<double>& b) {
  constexpr double slack = 0.5;  // metres, so that two thin sides are alike
  const auto ratio = [](double x, double y) {
    return (std::max(x, y) + slack) / (std::min(x, y) + slack);
  };
  return ratio(std::max(a.dx, a.dy), std::max(b.dx, b.dy)) *
         ratio(std::min(a.dx, a.dy), std::min(b.dx, b.dy)) * ratio(a.dz, b.dz);
}

/// New objects are so rare that a track outweighs one even if it may be anywhere in an area of 150
/// square metres. Below 10 Hz that grows as a new track's doubt does. Returns its log.
double log_area_for(double elapsed) {
  constexpr double usual_area = 150;
  constexpr double usual_period = 0.1;
  return std::log(usual_area * square(std::max(elapsed / usual_period, 1.0)));
}

/// The log of the odds that a measurement is of this track, and not of a new object. They cannot
/// pair unless it is above 0. A vague track spreads its claim thin, so it yields to a sure one.
template <class Measurement>
double affinity(const Measurement& measurement, const Motion& motion, double log_area,
                const BoxFilterOptions& options) {
  const Box<double>& box = measurement.box;
  const double gap = std::abs(box.z - motion.z.value) - (box.dz + motion.sides[2]) / 2;
  if (gap > 0 && !motion.z.admits(gap, options.position_noise)) return 0;

  Offset offset = Measurement::Model::offset_of(measurement, motion, options);
  offset.noise = association_factor * offset.noise;
  const Covariance2 c = motion.covariance_of(offset);
  const double determinant = c.xx * c.yy - square(c.xy);
  const double squared_sigmas = variance_along(offset.error, {c.yy, -c.xy, c.xx}) / determinant;
  if (!(squared_sigmas <= square(gate_sigmas) && determinant > 0)) return 0;
  return log_area - squared_sigmas / 2 -
         std::log(std::sqrt(determinant) * size_ratio(box, motion.box()));
}

// Which tracks to keep, and which to report.

constexpr int32_t none = Assignment::none;

/// A track's confidence moves this share of the way to each frame's evidence, so it weighs about
/// the last seven. That evidence is the reliability of its box.
constexpr double confidence_gain = 0.15;
/// A frame without a box says about as much as a box of the lowest score.
constexpr double evidence_of_a_miss = 0.2;
/// Most false boxes come only once or twice, and are not worth remembering for long.
constexpr int misses_per_sighting = 2;

/// One box alone reaches the default of `min_confidence` only if it is as good as the best.
double first_confidence(double reliability) {
  constexpr double of_the_worst = 0.3;  // two or three good boxes make up for it
  constexpr double of_the_best = TrackerOptions().min_confidence;
  return of_the_best - (of_the_best - of_the_worst) * (1 - reliability);
}

/// A valid box of this frame.
template <class Measurement>
struct Sighting {
  Measurement measurement;
  double score;
  int32_t label;
  int32_t row;
};

struct Object {
  Filter filter;
  int32_t label;
  double first_time;
  int64_t id = none;  ///< until it is reported
  double confidence = 0;
  int64_t sightings = 0;
  int64_t misses = 0;  ///< since the last sighting, of which the rest tells
  double time = 0;
  double score = 0;
  int32_t row = none;
};

template <class T>
Detection measurement_of(View<const T> boxes, int32_t row, const std::optional<Pose>& pose) {
  const Box<double> box = box_cast<double>(box_at(boxes, row));
  if (!pose) return {box, Vector{0, 0}};
  return {transform_box(box, *pose), Vector{pose->translation().x, pose->translation().y}};
}

template <class T>
Fit measurement_of(View<const Observation<T>> observations, int32_t row,
                   const std::optional<Pose>& pose) {
  const Fit fit = fit_of(observations(row));
  if (!pose) return fit;
  const Vector3<double> sensor = *pose * Vector3<double>{fit.sensor.x, fit.sensor.y, 0};
  return {transform_box(fit.box, *pose), fit.seen, {sensor.x, sensor.y}};
}

template <class Items, class Predicate>
void erase_where(Items& items, const Predicate& predicate) {
  items.erase(std::remove_if(items.begin(), items.end(), predicate), items.end());
}

}  // namespace

class Tracker::State {
 public:
  explicit State(const TrackerOptions& options) : options_(options) {
    const int64_t count = options.capacity;
    objects_.reserve(count);
    tracks_.reserve(count);
    const int64_t sightings =
        std::max(room_for<Sighting<Detection>>(count), room_for<Sighting<Fit>>(count));
    Scratch(workspace_)
        .take<std::byte>(sightings + BoundsIndex::scratch_bytes(count) +
                         Assignment::held_bytes(count, count) + 2 * room_for<int32_t>(count) +
                         Reliability::scratch_bytes());
  }

  template <class Rows, class T>
  void update(const Rows& rows, TrackerFrame<T> frame) {
    const detail::Arguments check("Tracker::update");
    frame.scores = check.list("scores", frame.scores, rows.rows());
    frame.labels = check.list("labels", frame.labels, rows.rows());
    check.finite("time", frame.time);
    const double elapsed = frame.time - time_.value_or(frame.time);
    check.require(elapsed >= 0, "the time since the last frame", "at least 0", elapsed);
    time_ = frame.time;

    // Without a pose, tracks move with the sensor's own braking and turning too.
    constexpr double unposed_factor = 2.5;
    BoxFilterOptions motion = options_.filter;
    if (!frame.pose) motion.acceleration *= unposed_factor;
    predict(elapsed, motion);
    {
      Scratch scratch(workspace_);
      using Measurement = decltype(measurement_of(rows, 0, frame.pose));
      auto* sightings =
          scratch.take<Sighting<Measurement>>(std::min(rows.rows(), options_.capacity));
      follow(sightings, gather(rows, frame, sightings), log_area_for(elapsed), scratch);
    }
    reliability_.refresh(workspace_);
    report(frame.scores.has_value());
  }

  const std::vector<TrackedObject>& tracks() const { return tracks_; }
  int64_t overflow() const { return overflow_; }

 private:
  void predict(double elapsed, const BoxFilterOptions& options) {
    erase_where(objects_, [&](const Object& object) {
      return *time_ - object.time > options_.memory ||
             object.misses > misses_per_sighting * object.sightings ||
             object.filter.has_overflowed();
    });
    for (Object& object : objects_) object.filter.predict(elapsed, options);
  }

  /// Writes the valid rows, or the best of them, and returns their number.
  template <class Rows, class T, class Entry>
  int32_t gather(const Rows& rows, const TrackerFrame<T>& frame, Entry* out) {
    const auto is_better = [](const Entry& a, const Entry& b) {
      return a.score > b.score || (a.score == b.score && a.row < b.row);
    };
    int32_t count = 0;
    overflow_ = 0;
    for (int32_t row = 0; row < rows.rows(); ++row) {
      const Entry entry{measurement_of(rows, row, frame.pose),
                        frame.scores ? (*frame.scores)(row) : 1.0,
                        frame.labels ? (*frame.labels)(row) : 0, row};
      if (!is_valid(entry.measurement) || !std::isfinite(entry.score)) continue;
      reliability_.note(entry.score);
      if (count < options_.capacity) {
        new (out + count++) Entry(entry);
        continue;
      }
      if (overflow_++ == 0) std::make_heap(out, out + count, is_better);
      if (!is_better(entry, out[0])) continue;
      std::pop_heap(out, out + count, is_better);
      out[count - 1] = entry;
      std::push_heap(out, out + count, is_better);
    }
    for (int32_t i = 0; i < count; ++i) {
      out[i].measurement.reliability = frame.scores ? reliability_.of(out[i].score) : 1;
    }
    return count;
  }

  /// Gives each sighting to a track, or to a new one.
  template <class Entry>
  void follow(const Entry* sightings, int32_t count, double log_area, Scratch& scratch) {
    const BoxFilterOptions& options = options_.filter;
    const BoundsIndex index(
        count, [&](int32_t i) { return place_of(sightings[i].measurement, options); }, scratch);
    const auto pairs_of = [&](int32_t row, const auto& visit) {
      const Object& object = objects_[row];
      const Motion& motion = object.filter.motion();
      index.search(place_of(motion), [&](int32_t i) {
        if (sightings[i].label != object.label) return;
        const double odds = affinity(sightings[i].measurement, motion, log_area, options);
        if (odds > 0) visit(i, odds);
      });
    };
    const auto known = static_cast<int32_t>(objects_.size());
    Assignment assignment(known, count, scratch);
    for (int32_t row = 0; row < known; ++row) assignment.add_row(row, pairs_of);

    int64_t newcomers = count;
    for (int32_t row = 0; row < known; ++row) {
      Object& object = objects_[row];
      const int32_t i = assignment.column_of(row);
      if (object.misses == 0) reliability_.learn(object.score, i != none);
      if (i == none) {
        ++object.misses;
        object.confidence += confidence_gain * (evidence_of_a_miss - object.confidence);
      } else {
        object.filter.correct(sightings[i].measurement, options);
        credit(object, sightings[i]);
        --newcomers;
      }
    }
    make_room(known + newcomers - options_.capacity, scratch);
    for (int32_t i = 0; i < count; ++i) {
      if (assignment.row_of(i) != none) continue;
      objects_.push_back({Filter(sightings[i].measurement, options), sightings[i].label, *time_});
      credit(objects_.back(), sightings[i]);
    }
  }

  template <class Entry>
  void credit(Object& object, const Entry& sighting) {
    const double evidence = sighting.measurement.reliability;
    object.confidence += confidence_gain * (evidence - object.confidence);
    if (object.sightings == 0 || evidence == 1) {
      object.confidence = std::max(object.confidence, first_confidence(evidence));
    }
    ++object.sightings;
    object.misses = 0;
    object.time = *time_;
    object.score = sighting.score;
    object.row = sighting.row;
  }

  /// Drops the tracks that have been unseen for longest. A frame's sightings fit the capacity, so
  /// there are enough unseen ones.
  void make_room(int64_t excess, Scratch& scratch) {
    if (excess <= 0) return;
    const auto count = static_cast<int64_t>(objects_.size());
    auto* const order = scratch.take<int32_t>(count);
    std::iota(order, order + count, 0);
    std::nth_element(order, order + excess - 1, order + count, [&](int32_t a, int32_t b) {
      return std::pair(objects_[a].misses, a) > std::pair(objects_[b].misses, b);
    });
    for (int64_t i = 0; i < excess; ++i) objects_[order[i]].sightings = 0;
    erase_where(objects_, [](const Object& object) { return object.sightings == 0; });
  }

  void report(bool has_scores) {
    Scratch scratch(workspace_);
    const auto known = static_cast<int32_t>(objects_.size());
    auto* const believed = scratch.take<int32_t>(known);
    int32_t count = 0;
    bool has_several_labels = false;
    for (int32_t i = 0; i < known; ++i) {
      const Object& object = objects_[i];
      const bool is_recent = object.misses == 0 || *time_ - object.time <= options_.coast;
      if (is_recent && object.confidence >= options_.min_confidence &&
          !object.filter.has_overflowed()) {
        believed[count++] = i;
        has_several_labels = has_several_labels || object.label != objects_[believed[0]].label;
      }
    }
    const auto footprint = [&](int32_t i) {
      const Box<double> box = objects_[believed[i]].filter.motion().box();
      return Place{box.x, box.y, (box.dx + box.dy) / 2};
    };
    const BoundsIndex index(count, footprint, scratch);

    tracks_.clear();
    for (int32_t i = 0; i < count; ++i) {
      Object& object = objects_[believed[i]];
      const bool is_seen = object.misses == 0;
      bool is_duplicate = false;
      if (!is_seen || (has_scores && has_several_labels)) {
        index.search(footprint(i), [&](int32_t other) {
          is_duplicate = is_duplicate || duplicates(object, objects_[believed[other]]);
        });
      }
      if (is_duplicate) continue;
      if (object.id == none) object.id = next_id_++;
      tracks_.push_back({object.filter.track(), object.id, object.label, *time_ - object.first_time,
                         object.confidence, is_seen, is_seen ? object.row : none});
    }
  }

  /// A detector often gives one object two labels, as a cyclist and a pedestrian. Boxes of one
  /// label have been through its own suppression, so both stand if both are seen.
  bool duplicates(const Object& object, const Object& other) const {
    if (object.confidence >= other.confidence) return false;
    if (object.label == other.label && object.misses == 0) return false;
    return boxes_iou3d(object.filter.motion().box(), other.filter.motion().box()) >
           options_.max_overlap;
  }

  TrackerOptions options_;
  Workspace workspace_;
  Reliability reliability_;
  std::vector<Object> objects_;
  std::vector<TrackedObject> tracks_;
  std::optional<double> time_;
  int64_t next_id_ = 0;
  int64_t overflow_ = 0;
};

Tracker::Tracker(const TrackerOptions& options) {
  const detail::Arguments check("Tracker");
  check.require(options.capacity >= 1 && options.capacity <= max_tracks, "capacity",
                "from 1 to 1000000", static_cast<double>(options.capacity));
  check.not_negative("memory", options.memory);
  check.not_negative("coast", options.coast);
  for (const auto& [name, share] : {std::pair("min_confidence", options.min_confidence),
                                    std::pair("max_overlap", options.max_overlap)}) {
    check.require(share >= 0 && share <= 1, name, "from 0 to 1", share);
  }
  check_options(check, options.filter);
  state_ = std::make_unique<State>(options);
}

Tracker::Tracker(Tracker&& other) noexcept = default;
Tracker& Tracker::operator=(Tracker&& other) noexcept = default;
Tracker::~Tracker() = default;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define YAWBOX_OVERLOADS(T)                                                                  \
  const std::vector<TrackedObject>& Tracker::update(View<const T> boxes,                     \
                                                    const TrackerFrame<T>& frame) {          \
    detail::Arguments("Tracker::update").boxes("boxes", boxes);                              \
    state_->update(boxes, frame);                                                            \
    return tracks();                                                                         \
  }                                                                                          \
                                                                                             \
  const std::vector<TrackedObject>& Tracker::update(View<const Observation<T>> observations, \
                                                    const TrackerFrame<T>& frame) {          \
    const detail::Arguments check("Tracker::update");                                        \
    state_->update(check.list("observations", observations, observations.size()), frame);    \
    return tracks();                                                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

const std::vector<TrackedObject>& Tracker::tracks() const { return state_->tracks(); }

int64_t Tracker::overflow() const { return state_->overflow(); }

}  // namespace yawbox
