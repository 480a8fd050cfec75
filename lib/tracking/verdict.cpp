#include "tracking/verdict.hpp"

#include "tracking/registration.hpp"

namespace yawbox::tracking {
namespace {

using detail::List;
using detail::room_for;
using detail::Scratch;
using std::int32_t;

constexpr int most_proposals = 5;
constexpr int most_sources = 64;
constexpr int most_voted_on = 600;

bool is_moving(const Lead* lead) { return lead != nullptr && lead->flow().is_moving(); }

/// Among the clusters of the last scan that may have become the sample.
ShiftVote vote_on(const Sample& sample, const Cluster* in_place, const Changes& changes,
                  Scratch& scratch) {
  constexpr int voters = 16;
  const Reference& last = changes.scans().last();
  ShiftVote vote(last.age, scratch);
  const Area area = sample.area.moved_by(last.to_then);
  List<Members> sources(most_sources, scratch);
  int32_t total = 0;
  for (const Cluster& cluster : last.scan->clusters) {
    if (!cluster.area.is_within(vote.reach(), area)) continue;
    const bool is_alike = cluster.count < 3 * sample.size && sample.size < 3 * cluster.count;
    if (is_alike || &cluster == in_place || cluster.flow.evidence > 0 ||
        changes.has_left(cluster)) {
      sources.add(last.scan->members_of(cluster));
      total += cluster.count;
    }
  }
  List<ScanPoint> earlier(most_voted_on, scratch);
  const int32_t step = total / most_voted_on + 1;
  for (const auto [first, count] : sources) {
    for (int32_t k = std::min(step, count) / 2; k < count; k += step) {
      const auto [x, y, z] = last.position_now(first[k]);
      earlier.add({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z), 0});
    }
  }
  for (int i = 0; i < sample.count; i += (sample.count - 1) / voters + 1)
    vote.add(position_of(sample.points[i]), earlier.begin(), earlier.size());
  return vote;
}

/// From two leads, from rest, and from a vote, for as long as none explains the points.
void propose(const Sample& sample, const Hypothesis& still, const Changes& changes,
             List<Hypothesis>& proposals, Workspace& workspace) {
  const Comparison& scans = changes.scans();
  FlowEstimator estimator(scans, sample);
  const Lead* first = nullptr;
  for (const Lead& lead : changes.leads()) {
    if (!lead.reaches(sample.area)) continue;
    constexpr double same_speed = 1.5;
    if (first != nullptr &&
        (first->cluster->track == lead.cluster->track ||
         length_of(first->flow().velocity() - lead.flow().velocity()) < same_speed))
      continue;
    proposals.add(estimator.following(lead));
    if (std::exchange(first, &lead) != nullptr) break;
  }
  const auto is_settled = [&](const Hypothesis& h) {
    return is_moving(h.lead) && h.score > still.score + 0.3 && h.matches[0].share > 0.75;
  };
  if (std::any_of(proposals.begin(), proposals.end(), is_settled)) return;

  const auto start_from = [&](Vector shift) {
    if (const auto hypothesis = estimator.starting_from(shift)) proposals.add(*hypothesis);
  };
  if (still.matches[0].share > Match::least_share) start_from({0, 0});
  if (still.matches[0].score(sample) >= 0.8) return;

  Scratch scratch(workspace);
  ShiftVote vote = vote_on(sample, still.origin.cluster, changes, scratch);
  for (int k = 0; k < 2; ++k) {
    const std::optional<Vector> shift = vote.take_best();
    if (!shift) break;
    const auto is_alike = [&](const Hypothesis& h) {
      const Vector own = scans.last().age * unrotate(h.flow.velocity(), scans.now.heading);
      return length_of(own - *shift) < 0.2;
    };
    if (std::none_of(proposals.begin(), proposals.end(), is_alike)) start_from(*shift);
  }
}

/// A scan takes time, so in one that was not deskewed still things seem to move.
double least_speed(const Sample& sample, Vector own) {
  constexpr double of_a_walk = 0.6;
  constexpr double turn_time = 0.15;  // seconds, with a margin
  const double nearest = std::max(sample.area.distance_to({0, 0}), 3.0);
  const double bearing_rate =
      std::abs(cross(own, sample.area.centre())) / std::max(sample.range, 1.0) / nearest;
  return of_a_walk + length_of(own) * bearing_rate * turn_time / (2 * pi);
}

/// What all earlier scans say of a motion, beside standing still.
struct Testimony {
  Testimony(const Hypothesis& moving, const Hypothesis& still, const Sample& sample,
            const Comparison& scans)
      : gain(moving.score - still.score), clear_gain(scans.count == 1 ? 0.1 : 0.25) {
    // A car that passes shows other faces a second later, so then the oldest scan has no veto.
    const bool is_plain =
        2 * (still.matches[0].conflicts + still.matches[1].conflicts) >= sample.count;
    int arrivals = 0;
    for (int k = 0; k < scans.count; ++k) {
      proofs += moving.matches[k].proofs;
      if (k < 2 || !is_plain) conflicts += moving.matches[k].conflicts;
      share = std::max(share, moving.matches[k].share);
      arrivals += still.matches[k].conflicts;
    }
    const Vector velocity = unrotate(moving.flow.velocity(), scans.now.heading);
    const double speed = length_of(velocity);
    const double receding = dot(velocity, sample.area.centre()) / (speed * sample.range);
    // What comes into view may look like something that has gone from elsewhere. Only what recedes
    // can move without entering free space.
    if (arrivals == 0 && receding < 0.5) proofs = 0;
    // The last returns of a grazed wall travel with the sensor, and have no rear to follow.
    detail::Interval<double> across;
    for (int i = 0; i < sample.count; ++i) across.add(cross(velocity, place_of(sample.points[i])));
    if (across.length() < 0.15 * speed && (arrivals == 0 || receding > 0.95)) share = 0;
  }

  bool is_proven() const { return proofs >= 3; }

  /// Few points give little at a time, and a good fit without free space gives only half.
  double evidence(const Sample& sample) const {
    if (is_proven() && 4 * conflicts <= proofs && share >= 0.5 && gain >= clear_gain)
      return std::min({2.0, proofs / 10.0, gain / clear_gain / 2, sample.count / 12.0});
    if (gain >= 1.2 && conflicts <= 1 && share >= 0.7) return 0.5;
    return gain > clear_gain && 4 * (conflicts - 1) <= proofs ? -0.3 : -1.5;
  }

  double gain, clear_gain;
  int proofs = 0;
  int conflicts = 0;
  double share = 0;
};

/// One beam's arc on a bank or a roof travels with the sensor, and matches well.
bool may_be_an_arc(const Sample& sample, bool is_proven, double speed, Vector own) {
  if (sample.heights.is_empty()) return false;
  const auto [low, high] = sample.heights;
  const bool is_low = high - low < 0.45F && high < 0.6 + 0.002 * sample.range;
  if (!is_proven) return is_low || high - low < 0.1F;
  return is_low && sample.area.diagonal() > 1.5 && speed < 2 * length_of(own);
}

/// The lead of a hypothesis, or of another with about its velocity.
const Lead* lead_of(const Hypothesis& best, const List<Hypothesis>& proposals) {
  const double speed = length_of(best.flow.velocity());
  if (best.lead != nullptr || speed <= 1) return best.lead;
  for (const Hypothesis& other : proposals) {
    if (other.lead != nullptr &&
        length_of(other.flow.velocity() - best.flow.velocity()) < 2 + 0.1 * speed)
      return other.lead;
  }
  return nullptr;
}

}  // namespace

Flow judge_motion(const Sample& sample, const Changes& changes, Workspace& workspace) {
  const Comparison& scans = changes.scans();
  const Hypothesis still = FlowEstimator(scans, sample).moving_with({});
  Scratch scratch(workspace);
  List<Hypothesis> proposals(most_proposals, scratch);
  propose(sample, still, changes, proposals, workspace);
  if (proposals.size() == 0) return {};
  const auto merit = [](const Hypothesis& h) {
    return h.score + (h.lead == nullptr ? 0 : 0.1) + (is_moving(h.lead) ? 0.2 : 0);
  };
  const Hypothesis& best =
      *std::max_element(proposals.begin(), proposals.end(),
                        [&](const auto& a, const auto& b) { return merit(a) < merit(b); });
  const Testimony testimony(best, still, sample, scans);
  Flow flow = best.flow;
  const double speed = length_of(flow.velocity());
  const Vector own = -1 / scans.last().age * flat(scans.last().to_now.of_point({0, 0, 0}));
  if (may_be_an_arc(sample, testimony.is_proven(), speed, own)) return {};

  const Lead* lead = lead_of(best, proposals);
  const bool is_fast = speed > (is_moving(lead) ? 0.7 : 1) * least_speed(sample, own);
  const double evidence = is_fast ? testimony.evidence(sample) : -Flow::most_evidence / 2;
  // Motion spreads to something far larger only on its own evidence.
  if (lead != nullptr && evidence <= 0 && sample.size > 3 * lead->cluster->count) return {};
  flow.evidence =
      std::min((lead != nullptr ? lead->flow().evidence : 0) + evidence, Flow::most_evidence);
  if (flow.evidence <= 0) return {};
  // Within so long a leap a piece often finds its like, so it takes a second scan.
  constexpr double fastest_at_once = 30;
  const bool is_shown = flow.evidence >= 1 && (lead != nullptr || speed < fastest_at_once);
  flow.state =
      is_fast && (is_shown || is_moving(lead)) ? MotionState::moving : MotionState::unknown;
  flow.claim = lead == nullptr ? best.origin.claim(sample.size)
                               : Claim{lead->cluster->track, testimony.is_proven(),
                                       sample.size * (1 + best.matches[0].share)};
  return flow;
}

std::int64_t verdict_bytes() {
  return room_for<Hypothesis>(most_proposals) + ShiftVote::scratch_bytes() +
         room_for<Members>(most_sources) + room_for<ScanPoint>(most_voted_on);
}

}  // namespace yawbox::tracking
