#pragma once

// Which box is of which object.

#include <algorithm>
#include <cmath>
#include <vector>

#include "boxes/bounds_index.hpp"
#include "core/assignment.hpp"
#include "tracking/object.hpp"

namespace yawbox::tracking {

/// How many times the one's length, width and height are the other's, multiplied together.
inline double size_ratio(const Box<double>& a, const Box<double>& b) {
  constexpr double slack = 0.5;  // metres, so that two thin sides are alike
  const auto ratio = [](double x, double y) {
    return (std::max(x, y) + slack) / (std::min(x, y) + slack);
  };
  return ratio(std::max(a.dx, a.dy), std::max(b.dx, b.dy)) *
         ratio(std::min(a.dx, a.dy), std::min(b.dx, b.dy)) * ratio(a.dz, b.dz);
}

/// Pairs a frame's sightings with the objects, in a time that does not depend on how vague those
/// are. It lives as long as its scratch.
template <class Measurement>
class Pairing {
 public:
  static constexpr std::int32_t none = detail::Assignment::none;

  Pairing(const std::vector<Object>& objects, const Sighting<Measurement>* sightings,
          std::int32_t count, const Rounds& rounds, const BoxFilterOptions& options,
          detail::Scratch& scratch)
      : sightings_(sightings),
        count_(count),
        options_(options),
        index_(
            count, [this](std::int32_t i) { return place_of(sightings_[i].measurement); }, scratch),
        assignment_(static_cast<std::int64_t>(objects.size()), count, scratch),
        choices_(scratch.take<Choices>(static_cast<std::int64_t>(objects.size()))) {
    const auto pairs_of = [this](std::int32_t row, const auto& visit) {
      for (const Pair& pair : choices_[row]) visit(pair.sighting, pair.weight);
    };
    const auto known = static_cast<std::int32_t>(objects.size());
    grant_claims(objects);
    for (std::int32_t row = 0; row < known; ++row) {
      if (choices_[row].count == 0) find_choices(Seeker(objects[row], rounds), choices_[row]);
      assignment_.add_row(row, pairs_of, most_displaced);
    }
    for (std::int32_t row = 0; row < known; ++row) {
      const Pair* const pair = assigned_to(row);
      choices_[row].is_vetoed =
          pair != nullptr && pair->step == Step::leap && has_rival(objects, row, rounds.time());
    }
  }

  static std::int64_t scratch_bytes(std::int64_t count) {
    return detail::BoundsIndex::scratch_bytes(count) +
           detail::Assignment::held_bytes(count, count) + detail::room_for<Choices>(count);
  }

  enum class Step {
    usual,
    leap,         ///< beyond all that the filter expects of a new object
    second_leap,  ///< like the one before
  };
  struct Pair {
    std::int32_t sighting;
    Step step;
    double weight;
    Vector velocity;  ///< of a leap
  };

  /// The object's pair, or null.
  const Pair* pair_of(std::int32_t row) const {
    return choices_[row].is_vetoed ? nullptr : assigned_to(row);
  }
  bool is_taken(std::int32_t sighting) const {
    const std::int32_t row = assignment_.row_of(sighting);
    return row != none && pair_of(row) != nullptr;
  }
  /// For a sighting that is not taken: the velocity of a leap to it that a rival vetoed.
  std::optional<Vector> vetoed_leap(std::int32_t sighting) const {
    const std::int32_t row = assignment_.row_of(sighting);
    return row == none ? std::nullopt : std::optional(assigned_to(row)->velocity);
  }

 private:
  using Place = detail::BoundsIndex::Place;

  /// Errors have longer tails than a Gaussian, and losing a track costs more than one poor
  /// correction. So pairs are judged as if measurements were this much noisier.
  static constexpr double association_factor = 1.5;
  /// In m/s: what is followed, and a margin for the noise of two boxes.
  static constexpr double max_speed = 110;
  /// The `size_ratio` up to which two boxes look like one object.
  static constexpr double alike = 1.5;

  // After a gap in a crowd every box may be of every object, and the best of so many nearly equal
  // assignments is no truer than a good one. So an object looks at about this many of the nearest
  // boxes, keeps the best few, and asks only so many other objects to give way.
  static constexpr int enough_boxes = 6;
  static constexpr int most_pairs = 6;
  static constexpr int most_displaced = 8;

  /// An object's best pairs, by falling weight.
  struct Choices {
    const Pair* begin() const { return pairs; }
    const Pair* end() const { return pairs + count; }

    void add(const Pair& pair) {
      if (count == most_pairs && pair.weight <= pairs[count - 1].weight) return;
      count = std::min(count + 1, most_pairs);
      int i = count - 1;
      for (; i > 0 && pairs[i - 1].weight < pair.weight; --i) pairs[i] = pairs[i - 1];
      pairs[i] = pair;
    }

    Pair pairs[most_pairs];
    int count;
    bool is_vetoed;
  };

  const Pair* assigned_to(std::int32_t row) const {
    for (const Pair& pair : choices_[row]) {
      if (pair.sighting == assignment_.column_of(row)) return &pair;
    }
    return nullptr;
  }

  /// Where points show which object a box continues, that pair outweighs any that boxes suggest.
  void grant_claims(const std::vector<Object>& objects) {
    constexpr double overwhelming = 1000;
    for (std::size_t row = 0; row < objects.size(); ++row) choices_[row].count = 0;
    for (std::int32_t i = 0; i < count_; ++i) {
      const Flow* const flow = flow_of(sightings_[i].measurement);
      if (flow == nullptr) continue;
      const Claim& claim = flow->claim;
      // Clusters are reported at first sight, so their ids rise.
      const auto object = std::partition_point(objects.begin(), objects.end(),
                                               [&](const Object& o) { return o.id < claim.track; });
      if (object == objects.end() || object->id != claim.track) continue;
      Choices& choices = choices_[object - objects.begin()];
      if (choices.count > 0 &&
          !flow_of(sightings_[choices.pairs[0].sighting].measurement)->claim.is_weaker_than(claim))
        continue;
      choices.pairs[0] = {i, Step::usual, overwhelming, {}};
      choices.count = 1;
    }
  }

  /// An object, with what all its pairs share.
  struct Seeker {
    Seeker(const Object& seeking, const Rounds& rounds)
        : object(seeking), age(rounds.time() - object.start_time) {
      constexpr double usual_area = 70;
      const double passed = rounds.since(object);
      const double period = (rounds.time() - object.time) / std::max(passed, 1.0);
      area = usual_area * square(std::max(period / usual_period, 1.0));
      // After a miss and so many seconds, most boxes in sight would be within reach.
      constexpr double last_chance = 0.5;
      const bool is_due =
          rounds.may_be_turn_of(object) && (passed < 1.5 || (passed < 2.5 && age < last_chance));
      is_new = object.time - object.start_time < usual_period / 2 && age > 0 && is_due;
    }

    const Object& object;
    double age;
    /// New objects are so rare that a track outweighs one even if it may be anywhere in this many
    /// square metres. Below 10 Hz that grows as a new track's doubt does.
    double area;
    /// Whether it has been seen too briefly to show its speed, and is due back, missed at most
    /// once.
    bool is_new;
  };

  /// Where the two must meet for a pair to be worth weighing.
  Place place_of(const Measurement& measurement) const {
    const Box<double>& box = measurement.box;
    const double noise = association_factor * Measurement::Model::noise_of(measurement, options_);
    return {box.x, box.y, Measurement::play * (box.dx + box.dy) + gate_sigmas * noise};
  }

  void find_choices(const Seeker& seeker, Choices& choices) const {
    constexpr double first_doubt = 1;  // metres; more than a steady track has
    const Motion& motion = seeker.object.filter.motion();
    const auto [x, y] = motion.ground.position;
    const Covariance2& c = motion.ground.covariance;
    const double size = Measurement::play * (motion.sides[0] + motion.sides[1]);
    const double whole_doubt = std::max(gate_sigmas * std::sqrt(std::max(c.xx, c.yy)),
                                        seeker.is_new ? max_speed * seeker.age - size : 0);
    // A new object may have passed many that stand still.
    const int enough = seeker.is_new ? 4 * enough_boxes : enough_boxes;
    const auto consider = [&](std::int32_t i) {
      const Pair pair = weigh(seeker, i);
      if (pair.weight > 0) choices.add(pair);
    };
    double doubt = count_ > 4 * enough ? first_doubt : whole_doubt;
    // Most objects are nearly that sure and have few boxes in reach, so one search serves.
    if (doubt < whole_doubt && size + whole_doubt < 3 * (size + first_doubt)) {
      std::int32_t near[enough_boxes];
      int boxes = 0;
      index_.search({x, y, size + whole_doubt},
                    [&](std::int32_t i) { near[std::min(boxes++, enough_boxes - 1)] = i; });
      if (boxes < enough_boxes) {
        std::for_each(near, near + boxes, consider);
        return;
      }
    }
    // Counting is cheap, and the boxes in reach grow as its square.
    while (doubt < whole_doubt) {
      int boxes = 0;
      index_.search({x, y, size + doubt}, [&](std::int32_t) { ++boxes; });
      if (boxes >= enough) break;
      doubt = (size + doubt) * std::sqrt(3.0 * enough / (boxes + 1)) - size;
    }
    index_.search({x, y, size + std::min(doubt, whole_doubt)}, consider);
  }

  /// The weight is the log of the odds that the box is of this object, and not of a new one. A
  /// vague track spreads its claim thin, so it yields to a sure one.
  Pair weigh(const Seeker& seeker, std::int32_t i) const {
    const Object& object = seeker.object;
    const Motion& motion = object.filter.motion();
    const Measurement& measurement = sightings_[i].measurement;
    const Box<double>& box = measurement.box;
    Pair pair{i, Step::usual, 0, {}};
    const double gap = std::abs(box.z - motion.z.value) - (box.dz + motion.sides[2]) / 2;
    if (gap > 0 && !motion.z.admits(gap, options_.position_noise)) return pair;

    // Detectors mistake one vehicle for another, whatever sizes they give them. Among small
    // things, which stand close together, only a box of the same size is the same object.
    const bool is_other_label = sightings_[i].label != object.labels.winner();
    if (is_other_label && std::min(box.dx, motion.sides[0]) <= options_.max_width &&
        size_ratio(box, motion.box()) > alike)
      return pair;

    Offset offset = Measurement::Model::offset_of(measurement, motion, options_);
    if (is_other_label && std::abs(offset.error.y) > motion.sides[1]) return pair;  // a neighbour
    offset.noise = association_factor * offset.noise;
    const Covariance2 c = motion.covariance_of(offset);
    const double determinant = c.xx * c.yy - square(c.xy);
    const double squared_sigmas = variance_along(offset.error, {c.yy, -c.xy, c.xx}) / determinant;
    if (squared_sigmas <= square(gate_sigmas) && determinant > 0) {
      const double spread = std::sqrt(determinant) * size_ratio(box, motion.box());
      pair.weight = std::log(seeker.area / spread) - squared_sigmas / 2;
    }
    if (seeker.is_new && flow_of(measurement) == nullptr) weigh_speed(seeker, offset.error, pair);

    // A box goes first to a track of its label, but to any other before a duplicate of that.
    if (is_other_label) pair.weight /= 2;
    if (object.is_duplicate) pair.weight /= 4;
    return pair;
  }

  /// The filter expects a town's speeds of a new object. The few that are faster get a thin tail,
  /// which is thickest along their length, and is always outweighed by standing still.
  void weigh_speed(const Seeker& seeker, Vector error, Pair& pair) const {
    constexpr double most_weight = 3;
    constexpr double halving_speed = 70;
    const Motion& motion = seeker.object.filter.motion();
    const Measurement& measurement = sightings_[pair.sighting].measurement;
    const Vector velocity = 1 / seeker.age * (error - motion.to_local(seeker.object.start_place));
    if (length_of(velocity) > max_speed || size_ratio(measurement.box, motion.box()) > alike)
      return;
    pair.velocity = motion.to_world(velocity);
    if (const std::optional<Vector>& before = seeker.object.leap_velocity) {
      constexpr double most_change = 0.2;
      const double noise = gate_sigmas * Measurement::Model::noise_of(measurement, options_);
      if (length_of(pair.velocity - *before) >
          most_change * length_of(*before) + noise / seeker.age)
        return;
      pair.step = Step::second_leap;
      pair.weight = std::max(pair.weight, most_weight);
      return;
    }
    if (pair.weight <= 0) pair.step = Step::leap;
    pair.weight =
        std::max(pair.weight, measurement.reliability * most_weight /
                                  (1 + square(effort_of(velocity, motion) / halving_speed)));
  }

  /// The length of a way along an object's axes, in which going sideways counts for more, the
  /// longer the object is.
  double effort_of(Vector way, const Motion& motion) const {
    constexpr double most_stretch = 8;  // a heading is good to about the inverse of this
    const double aspect = motion.sides[0] / std::max(motion.sides[1], options_.position_noise);
    return length_of({way.x, std::clamp(square(aspect), 1.0, most_stretch) * way.y});
  }

  /// Whether a slow object of the same size stands about as near as the leap goes. In a parked row
  /// or a crowd, it is likelier that one was missed and another has appeared.
  bool has_rival(const std::vector<Object>& objects, std::int32_t row, double time) const {
    constexpr double margin = 1.5;
    constexpr double in_line =
        2.5;  // so much farther along the leap, as more of a row may be missing
    constexpr double slow_speed = 20;
    const Motion& motion = objects[row].filter.motion();
    const auto centre = [&](std::int32_t i) {
      return Vector{sightings_[i].measurement.box.x, sightings_[i].measurement.box.y};
    };
    const Vector leap = motion.to_local(centre(assignment_.column_of(row)));
    const auto [x, y] = motion.ground.position;
    bool found = false;
    index_.search({x, y, margin * in_line * length_of(leap)}, [&](std::int32_t i) {
      if (found || assignment_.row_of(i) == none) return;
      const Object& owner = objects[assignment_.row_of(i)];
      const Vector way = motion.to_local(centre(i));
      const Vector shortened = way - (1 - 1 / in_line) * dot(way, leap) / dot(leap, leap) * leap;
      found = length_of(centre(i) - owner.start_place) < slow_speed * (time - owner.start_time) &&
              effort_of(shortened, motion) < margin * effort_of(leap, motion) &&
              size_ratio(sightings_[i].measurement.box, motion.box()) <= alike;
    });
    return found;
  }

  const Sighting<Measurement>* sightings_;
  std::int32_t count_;
  const BoxFilterOptions& options_;
  detail::BoundsIndex index_;
  detail::Assignment assignment_;
  Choices* choices_;
};

}  // namespace yawbox::tracking
