#pragma once

// The life of tracks, from their first sighting until they are forgotten. Both trackers are built
// on it.

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>

#include "tracking/pairing.hpp"
#include "tracking/reliability.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/tracker.hpp"

namespace yawbox::tracking {

/// A track's confidence moves this share of the way to each frame's evidence, so it weighs about
/// the last seven. That evidence is the reliability of its box.
inline constexpr double confidence_gain = 0.15;
/// A round without a box says a little less than a box of the lowest score.
inline constexpr double evidence_of_a_miss = 0.15;
/// Most false boxes come only once or twice, and are not worth remembering for long.
inline constexpr int misses_per_sighting = 2;

/// One box alone reaches the default of `min_confidence` only if it is as good as the best.
inline double first_confidence(double reliability) {
  constexpr double of_the_worst = 0.3;  // two or three good boxes make up for it
  constexpr double of_the_best = TrackerOptions().min_confidence;
  return of_the_best - (of_the_best - of_the_worst) * (1 - reliability);
}

/// Without a pose, tracks move with the sensor's own braking and turning too.
inline BoxFilterOptions motion_options(BoxFilterOptions options, bool has_pose) {
  constexpr double unposed_factor = 2.5;
  if (!has_pose) options.acceleration *= unposed_factor;
  return options;
}

template <class T>
Detection measurement_of(View<const T> boxes, std::int32_t row, const std::optional<Pose>& pose) {
  if (is_padding(boxes, row)) return {fitting::invalid_box<double>, {}};
  const Box<double> box = box_cast<double>(box_at(boxes, row));
  if (!pose) return {box, Vector{0, 0}};
  return {transform_box(box, *pose), Vector{pose->translation().x, pose->translation().y}};
}

template <class T>
Fit measurement_of(View<const Observation<T>> observations, std::int32_t row,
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

class TrackSet {
 public:
  explicit TrackSet(const TrackerOptions& options) : options_(options) {
    const std::int64_t count = options.capacity;
    objects_.reserve(count);
    before_jump_.objects.reserve(count);
    tracks_.reserve(count);
    predicted_.reserve(count);
    const std::int64_t sightings = std::max(detail::room_for<Sighting<Detection>>(count),
                                            detail::room_for<Sighting<Fit>>(count));
    detail::Scratch(workspace_)
        .take<std::byte>(sightings + Pairing<Fit>::scratch_bytes(count) +
                         2 * detail::room_for<std::int32_t>(count) + Reliability::scratch_bytes());
  }

  template <class Rows, class T>
  void update(const Rows& rows, TrackerFrame<T> frame) {
    const detail::Arguments check("Tracker::update");
    frame.scores = check.list("scores", frame.scores, rows.rows());
    frame.labels = check.list("labels", frame.labels, rows.rows());
    const double elapsed = move_clock(check, frame.time);

    motion_options_ = motion_options(options_.filter, frame.pose.has_value());
    move_objects(elapsed);
    {
      detail::Scratch scratch(workspace_);
      using Measurement = decltype(measurement_of(rows, 0, frame.pose));
      auto* sightings =
          scratch.take<Sighting<Measurement>>(std::min(rows.rows(), options_.capacity));
      follow(sightings, gather(rows, frame, sightings), scratch);
    }
    reliability_.refresh(workspace_);
    report(frame.scores.has_value());
  }

  /// Throws what `update` would for a time in another unit than seconds.
  void check_time(const detail::Arguments& check, double time) {
    stamps_.note(check, time, options_.memory);
  }

  const std::vector<TrackedObject>& predict(double time) {
    const detail::Arguments check("Tracker::predict");
    check_seconds(check, time);
    const double elapsed = rounds_.frame() == 0 ? 0 : time - rounds_.time();
    check.require(elapsed >= 0, "the time since the last frame", "at least 0", elapsed);
    predicted_.clear();
    for (const Object& object : objects_) {
      if (!object.is_reported) continue;
      Filter filter = object.filter;
      filter.predict(elapsed, motion_options_);
      if (!filter.has_overflowed()) predicted_.push_back(describe(object, filter, time));
    }
    return predicted_;
  }

  void reset() {
    objects_.clear();
    tracks_.clear();
    reliability_.reset();
    rounds_ = {};
    stamps_ = {};
    before_jump_.is_kept = false;
    overflow_ = 0;
  }

  const std::vector<TrackedObject>& tracks() const { return tracks_; }
  std::int64_t overflow() const { return overflow_; }
  /// For what is reported without being followed.
  std::int64_t take_id() { return next_id_++; }

 private:
  using Place = detail::BoundsIndex::Place;

  static constexpr std::int32_t none = -1;

  /// Returns the time since the last frame. Only the frame after a jump shows whether that was a
  /// gap or a wrong stamp, so the objects are kept as they were before it.
  double move_clock(const detail::Arguments& check, double time) {
    constexpr double wild_step = 60;  // seconds; to go back by less is to mix up the frames' order
    const double usual_step = stamps_.step;
    check_time(check, time);
    if (time < rounds_.time() && before_jump_.is_kept && time >= before_jump_.rounds.time()) {
      objects_.swap(before_jump_.objects);
      rounds_ = before_jump_.rounds;
      stamps_.step = time - rounds_.time();
    } else if (rounds_.frame() == 1 && time < rounds_.time() - wild_step) {
      reset();
    }
    const double elapsed = rounds_.frame() == 0 ? 0 : time - rounds_.time();
    check.require(elapsed >= 0, "the time since the last frame", "at least 0", elapsed);
    if (elapsed > 0) {  // else it is another sensor's frame, with the same stamp
      before_jump_.is_kept = elapsed > options_.memory ||
                             (usual_step > 0 && elapsed > 2 * std::max(usual_step, usual_period));
      if (before_jump_.is_kept) {
        before_jump_.objects = objects_;
        before_jump_.rounds = rounds_;
      }
    }
    rounds_.start_frame(time);
    return elapsed;
  }

  void move_objects(double elapsed) {
    erase_where(objects_, [&](const Object& object) {
      return rounds_.time() - object.time > options_.memory ||
             object.misses > misses_per_sighting * object.sightings ||
             object.filter.has_overflowed();
    });
    for (Object& object : objects_) object.filter.predict(elapsed, motion_options_);
  }

  /// Writes the valid rows, or the best of them, and returns their number.
  template <class Rows, class T, class Entry>
  std::int32_t gather(const Rows& rows, const TrackerFrame<T>& frame, Entry* out) {
    const auto is_better = [](const Entry& a, const Entry& b) {
      return a.score > b.score || (a.score == b.score && a.row < b.row);
    };
    std::int32_t count = 0;
    overflow_ = 0;
    for (std::int32_t row = 0; row < rows.rows(); ++row) {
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
    for (std::int32_t i = 0; i < count; ++i) {
      out[i].measurement.reliability = frame.scores ? reliability_.of(out[i].score) : 1;
    }
    return count;
  }

  /// Gives each sighting to a track, or to a new one.
  template <class Measurement>
  void follow(const Sighting<Measurement>* sightings, std::int32_t count,
              detail::Scratch& scratch) {
    using Kind = typename Pairing<Measurement>::Step;
    const BoxFilterOptions& options = options_.filter;
    const Pairing<Measurement> pairing(objects_, sightings, count, rounds_, options, scratch);
    const auto known = static_cast<std::int32_t>(objects_.size());
    std::int64_t newcomers = count;
    for (std::int32_t row = 0; row < known; ++row) {
      const auto* const pair = pairing.pair_of(row);
      if (pair == nullptr) continue;
      Object& object = objects_[row];
      const Measurement& measurement = sightings[pair->sighting].measurement;
      if (object.misses == 0) reliability_.learn(object.score, pair->step != Kind::leap);
      if (pair->step == Kind::leap) {
        // It shows neither the object nor its speed to be real, so only the id and labels go on.
        object.filter = Filter(measurement, options);
        object.start_time = rounds_.time();
        object.start_place = object.filter.motion().ground.position;
        object.leap_velocity = pair->velocity;
        object.confidence = 0;
        object.sightings = 0;
      } else {
        if (pair->step == Kind::second_leap)
          object.filter.leap(measurement, pair->velocity, options);
        object.filter.correct(measurement, options);
        rounds_.learn(object);
      }
      credit(object, sightings[pair->sighting]);
      --newcomers;
    }
    for (Object& object : objects_) {
      if (is_seen(object) || !rounds_.is_known()) continue;
      if (rounds_.since(object) < static_cast<double>(object.misses + 1)) continue;
      if (object.misses++ == 0) reliability_.learn(object.score, false);
      object.confidence += confidence_gain * (evidence_of_a_miss - object.confidence);
    }
    make_room(known + newcomers - options_.capacity, scratch);
    for (std::int32_t i = 0; i < count; ++i) {
      if (pairing.is_taken(i)) continue;
      objects_.push_back({Filter(sightings[i].measurement, options), rounds_.time()});
      objects_.back().leap_velocity = pairing.vetoed_leap(i);
      credit(objects_.back(), sightings[i]);
    }
  }

  bool is_seen(const Object& object) const { return object.frame == rounds_.frame(); }

  template <class Entry>
  void credit(Object& object, const Entry& sighting) {
    const double evidence = sighting.measurement.reliability;
    object.confidence += confidence_gain * (evidence - object.confidence);
    if (object.sightings == 0 || evidence == 1) {
      object.confidence = std::max(object.confidence, first_confidence(evidence));
    }
    ++object.sightings;
    object.labels.add(sighting.label);
    object.misses = 0;
    object.frame = rounds_.frame();
    object.time = rounds_.time();
    object.score = sighting.score;
    object.row = sighting.row;
  }

  /// Drops the tracks that have been unseen for longest. A frame's sightings fit the capacity, so
  /// there are enough unseen ones.
  void make_room(std::int64_t excess, detail::Scratch& scratch) {
    if (excess <= 0) return;
    const auto count = static_cast<std::int64_t>(objects_.size());
    auto* const order = scratch.take<std::int32_t>(count);
    std::iota(order, order + count, 0);
    std::nth_element(order, order + excess - 1, order + count, [&](std::int32_t a, std::int32_t b) {
      return std::pair(objects_[a].frame, b) < std::pair(objects_[b].frame, a);
    });
    for (std::int64_t i = 0; i < excess; ++i) objects_[order[i]].sightings = 0;
    erase_where(objects_, [](const Object& object) { return object.sightings == 0; });
  }

  void report(bool has_scores) {
    detail::Scratch scratch(workspace_);
    const auto known = static_cast<std::int32_t>(objects_.size());
    auto* const believed = scratch.take<std::int32_t>(known);
    std::int32_t count = 0;
    bool has_several_labels = false;
    for (std::int32_t i = 0; i < known; ++i) {
      Object& object = objects_[i];
      object.is_reported = object.is_duplicate = false;
      const bool is_recent = rounds_.time() - object.time <= options_.coast;
      if (is_recent && object.confidence >= options_.min_confidence &&
          !object.filter.has_overflowed()) {
        believed[count++] = i;
        has_several_labels =
            has_several_labels || object.labels.winner() != objects_[believed[0]].labels.winner();
      }
    }
    const auto footprint = [&](std::int32_t i) {
      const Box<double> box = objects_[believed[i]].filter.motion().box();
      return Place{box.x, box.y, (box.dx + box.dy) / 2};
    };
    const detail::BoundsIndex index(count, footprint, scratch);

    tracks_.clear();
    for (std::int32_t i = 0; i < count; ++i) {
      Object& object = objects_[believed[i]];
      if (!is_seen(object) || (has_scores && has_several_labels)) {
        index.search(footprint(i), [&](std::int32_t other) {
          object.is_duplicate =
              object.is_duplicate || duplicates(object, objects_[believed[other]]);
        });
      }
      if (object.is_duplicate) continue;
      object.is_reported = true;
      if (object.id == none) object.id = take_id();
      tracks_.push_back(describe(object, object.filter, rounds_.time()));
    }
  }

  TrackedObject describe(const Object& object, const Filter& filter, double time) const {
    return {filter.proven_track(),
            object.id,
            object.labels.winner(),
            time - object.first_time,
            object.confidence,
            is_seen(object),
            is_seen(object) ? object.row : none};
  }

  /// A detector often gives one object two labels, as a cyclist and a pedestrian. Boxes of one
  /// label have been through its own suppression, so both stand if both are seen.
  bool duplicates(const Object& object, const Object& other) const {
    if (object.confidence >= other.confidence) return false;
    if (object.labels.winner() == other.labels.winner() && is_seen(object)) return false;
    return boxes_iou3d(object.filter.motion().box(), other.filter.motion().box()) >
           options_.max_overlap;
  }

  TrackerOptions options_;
  BoxFilterOptions motion_options_;  ///< of the last frame
  Workspace workspace_;
  Reliability reliability_;
  std::vector<Object> objects_;
  Rounds rounds_;
  struct {
    bool is_kept = false;
    std::vector<Object> objects;
    Rounds rounds;
  } before_jump_;
  Stamps stamps_;
  std::vector<TrackedObject> tracks_, predicted_;
  std::int64_t next_id_ = 0;
  std::int64_t overflow_ = 0;
};

}  // namespace yawbox::tracking
