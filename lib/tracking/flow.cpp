#include "tracking/flow.hpp"

#include "tracking/registration.hpp"

namespace yawbox::tracking {
namespace {

/// The mean velocity over the last `age` seconds is that of half as long ago.
Vector mean_velocity(const PlanarTrend& pace, double age) {
  return pace.position - age / 2 * pace.velocity;
}

void advance(PlanarTrend& pace, double elapsed, double jerk) {
  pace.position = pace.position + elapsed * pace.velocity;
  pace.spread(elapsed, jerk);
}

/// Takes a shift over `age` seconds, with its information. Both are along the axes of `heading`.
void correct_pace(PlanarTrend& pace, Vector shift, const Covariance2& information, double age,
                  const geometry::Rotation<double>& heading) {
  // In square metres. An object shows other faces as time passes, and poses drift.
  const double least_variance = square(0.03) * (1 + 10 * square(age));
  const Axes axes(information);
  const Vector measured = 1 / age * rotate(shift, heading);
  advance(pace, -age / 2, 0);
  for (const auto& [axis, known] :
       {std::pair(axes.major_axis, axes.major), std::pair(axes.minor_axis(), axes.minor)}) {
    const Vector direction = rotate(axis, heading);
    pace.correct(direction, dot(direction, measured - pace.position),
                 std::sqrt(1 / (known + 1) + least_variance) / age);
  }
  advance(pace, age / 2, 0);
}

}  // namespace

Sample::Sample(const Snapshot& scan, const Cluster& cluster, Members members, int wanted)
    : size(members.count),
      count(std::min(wanted, size)),
      area(cluster.area),
      heights(cluster.heights),
      range(length_of(area.centre())),
      tolerance(square(0.2 + 0.004 * range)) {
  scan.sample(members, count, points, indices);
  std::fill_n(points + count, spare_points, ScanPoint{});
}

Origin::Origin(const Reference& reference, const Neighbour* nearest, int count) {
  const Cluster* clusters[Sample::most];
  int hits = 0;
  for (int i = 0; i < count; ++i) {
    if (nearest[i].squared_distance < square(kernels::PointGrid::cell_size))
      clusters[hits++] = &reference.scan->cluster_of(nearest[i].index);
  }
  std::ptrdiff_t most = 0;
  for (int i = 0; i + most < hits; ++i) {
    const std::ptrdiff_t votes = std::count(clusters + i, clusters + hits, clusters[i]);
    if (votes > most) cluster = clusters[i];
    most = std::max(most, votes);
  }
  share = static_cast<double>(most) / std::max(count, 1);
}

FlowEstimator::Move FlowEstimator::expected(const Flow& flow, double age) const {
  return {age * unrotate(mean_velocity(flow.pace, age), scans_.now.heading), age * flow.turn_rate};
}

Hypothesis FlowEstimator::moving_with(const Flow& flow) const {
  Hypothesis hypothesis{flow};
  for (int k = 0; k < scans_.count; ++k) {
    const Reference& reference = scans_.references[k];
    const Rigid to_then = rigid_of(reference.to_then * undo(expected(flow, reference.age)));
    Neighbour nearest[Sample::most];
    reference.scan->find_nearest(to_then, sample_.points, sample_.count, nearest);
    add(hypothesis, k, check(reference, to_then, nearest, /*has_moved=*/false), nearest);
  }
  return hypothesis;
}

Hypothesis FlowEstimator::following(const Lead& lead) {
  Hypothesis hypothesis{lead.cluster->flow, &lead};
  PlanarTrend& pace = hypothesis.flow.pace;
  constexpr double jerk = 5.5;    // m/s³
  constexpr double wander = 0.3;  // the variance that the velocity gains in a second
  advance(pace, lead.age, jerk);
  pace.covariance.xx += wander * lead.age;
  pace.covariance.yy += wander * lead.age;
  refine(hypothesis);
  return hypothesis;
}

std::optional<Hypothesis> FlowEstimator::starting_from(Vector shift) {
  constexpr double speed_noise = 5;
  constexpr double acceleration_noise = 1.4;
  Hypothesis hypothesis;
  hypothesis.flow.pace = {1 / scans_.last().age * rotate(shift, scans_.now.heading), speed_noise,
                          acceleration_noise};
  return refine(hypothesis) ? std::optional(hypothesis) : std::nullopt;
}

/// By the spread of its neighbours, so that a flank says little along itself.
void FlowEstimator::weigh_points() {
  if (std::exchange(has_weights_, true)) return;
  kernels::Spread spreads[Sample::most];
  scans_.now.measure_spreads(sample_.points, sample_.count, spreads);
  for (int i = 0; i < sample_.count; ++i) {
    const double noise = square(spreads[i].count < 3 ? 0.145 : 0.04);  // a lone point is vague
    const Axes axes({spreads[i].xx, spreads[i].xy, spreads[i].yy});
    const double across = axes.minor + noise;
    weights_[i] = axes.with_values(across / square(axes.major + noise), 1 / across);
  }
}

/// Each scan's shift corrects the velocity, which then gives the start for the next older one.
bool FlowEstimator::refine(Hypothesis& hypothesis) {
  weigh_points();
  Flow& flow = hypothesis.flow;
  double matched = 0;
  int on_movers = 0;
  for (int k = 0; k < scans_.count; ++k) {
    const Reference& reference = scans_.references[k];
    const double age = reference.age;
    Move move = expected(flow, age);
    Neighbour nearest[Sample::most];
    const Covariance2 information = align(reference, move, nearest);
    const Match match =
        check(reference, rigid_of(reference.to_then * undo(move)), nearest, /*has_moved=*/true);
    if (k == 0 && match.share < Match::least_share && hypothesis.lead == nullptr) return false;
    add(hypothesis, k, match, nearest);
    matched += match.share * sample_.count;
    for (int i = 0; i < sample_.count; ++i) {
      if (nearest[i].squared_distance < sample_.tolerance &&
          reference.scan->cluster_of(nearest[i].index).flow.evidence > 0)
        ++on_movers;
    }
    if (match.share < Match::least_share) continue;
    flow.turn_rate = move.turn / age;
    correct_pace(flow.pace, move.shift, information, age, scans_.now.heading);
  }
  if (on_movers < 0.3 * matched) hypothesis.lead = nullptr;
  return true;
}

Pose FlowEstimator::undo(const Move& move) const {
  const Vector centre = sample_.area.centre();
  const Vector shift = centre - move.shift - unrotate(centre, geometry::sincos(move.turn));
  return Pose::level(shift.x, shift.y, 0, -move.turn);
}

/// Robust ICP. It leaves the points that are nearest after the move, and returns the information of
/// the shift.
Covariance2 FlowEstimator::align(const Reference& reference, Move& move, Neighbour* nearest) const {
  constexpr int most_rounds = 5;
  constexpr double settled = 0.02;  // metres
  // Neighbours' errors are alike, so more points tell no more than this many.
  constexpr double independent_points = 8;
  constexpr double usual_turn_rate = 0.16;
  // A turn can be told only from what is long and well seen.
  const double lever = sample_.area.diagonal() > 3 && sample_.size >= 60 ? 1 : 0;
  Covariance2 information{};
  for (int round = 0;; ++round) {
    const Pose back = undo(move);
    reference.scan->find_nearest(rigid_of(reference.to_then * back), sample_.points, sample_.count,
                                 nearest);
    if (round == most_rounds) break;
    const detail::Similarity undone{back.matrix()};
    const Vector pivot = sample_.area.centre() - move.shift;
    LeastSquares sums(/*damping=*/10);
    sums.add({0, 0, 1}, move.turn, 1 / square(usual_turn_rate * reference.age));
    for (int i = 0; i < sample_.count; ++i) {
      if (!(nearest[i].squared_distance < square(0.45))) continue;
      const Vector place = flat(undone.of_point(position_of(sample_.points[i])));
      sums.add(lever * (place - pivot), flat(reference.position_now(nearest[i].index)) - place,
               weights_[i], round == 0 ? 20 : 6);
    }
    const auto [x, y, turn] = sums.solve();
    move = {move.shift - Vector{x, y}, move.turn - turn};
    information = sums.information();
    if (length_of({x, y}) + std::abs(turn) < settled) break;
  }
  const double share = std::min(independent_points / sample_.count, 1.0);
  return {share * information.xx, share * information.xy, share * information.yy};
}

Match FlowEstimator::check(const Reference& reference, const Rigid& to_then,
                           const Neighbour* nearest, bool has_moved) const {
  const Snapshot& now = scans_.now;
  const std::uint64_t is_free =
      reference.scan->sees_through(to_then, sample_.points, sample_.count);
  Match match;
  const auto credit = [&](int i, bool has_left) {
    match.share += (1 - 0.65 * nearest[i].squared_distance / sample_.tolerance) / sample_.count;
    if (has_moved && (has_left || reference.arrived.has(sample_.indices[i]))) ++match.proofs;
  };
  // An earlier point that has stayed, as part of something else, is no match.
  ScanPoint doubtful[Sample::most + spare_points] = {};
  int owners[Sample::most];
  int doubts = 0;
  for (int i = 0; i < sample_.count; ++i) {
    const std::int32_t index = nearest[i].index;
    if (!(nearest[i].squared_distance < sample_.tolerance)) {
      match.conflicts += static_cast<int>(is_free >> i & 1);
    } else if (!has_moved || reference.left.has(index) ||
               reference.scan->cluster_of(index).flow.is_moving()) {
      credit(i, reference.left.has(index));
    } else {
      owners[doubts] = i;
      doubtful[doubts++] = reference.scan->points[index];
    }
  }
  Neighbour successors[Sample::most];
  now.find_nearest(rigid_of(reference.to_then.inverse()), doubtful, doubts, successors);
  for (int k = 0; k < doubts; ++k) {
    if (!(successors[k].squared_distance < sample_.tolerance / 4) ||
        sample_.stands_for(now.points[successors[k].index]))
      credit(owners[k], false);
  }
  return match;
}

void FlowEstimator::add(Hypothesis& hypothesis, int k, const Match& match,
                        const Neighbour* nearest) const {
  hypothesis.matches[k] = match;
  hypothesis.score += match.score(sample_);
  if (k == 0) hypothesis.origin = Origin(scans_.last(), nearest, sample_.count);
}

}  // namespace yawbox::tracking
