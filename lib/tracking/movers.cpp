#include "tracking/movers.hpp"

#include <limits>

#include "scan/cuts.hpp"
#include "tracking/verdict.hpp"

namespace yawbox::tracking {
namespace {

using detail::List;
using detail::Scratch;
using std::int32_t;

/// Cuts what moves out of the clusters of what stands.
class Cutter {
 public:
  Cutter(Snapshot& now, const Changes& changes, Workspace& workspace)
      : now_(now), changes_(changes), workspace_(workspace) {}

  /// What moved before, and has joined another cluster.
  void cut_followed(const Lead& lead) {
    constexpr double margin = 0.3;
    constexpr double farthest = 0.25;  // from one of its earlier points
    const auto is_heir = [&](const Cluster& cluster) {
      return cluster.flow.evidence > 0 && cluster.flow.claim.track == lead.cluster->track;
    };
    if (std::any_of(now_.clusters.begin(), now_.clusters.end(), is_heir)) return;
    const Rigid to_then = rigid_of(lead.scan->pose.inverse() * now_.pose *
                                   Pose::level(-lead.shift.x, -lead.shift.y, 0, 0));
    for (const Cluster& cluster : now_.clusters) {
      if (cluster.flow.evidence > 0 || !lead.area.is_within(0, cluster.area)) continue;
      Scratch scratch(workspace_);
      List<int32_t> part(cluster.count, scratch);
      for (const int32_t i : now_.members_of(cluster)) {
        if (lead.area.distance_to(place_of(now_.points[i])) > margin) continue;
        Neighbour nearest{};
        lead.scan->find_nearest(to_then, &now_.points[i], 1, &nearest);
        if (nearest.squared_distance < square(farthest) &&
            &lead.scan->cluster_of(nearest.index) == lead.cluster)
          part.add(i);
      }
      if (try_cut(part)) return;
    }
  }

  /// A person beside a wall shares its cluster, and shows as a column of points in free space.
  void cut_people() {
    const Comparison& scans = changes_.scans();
    if (scans.count < 2) return;
    Scratch scratch(workspace_);
    auto* const marks = scratch.take<Mark>(now_.size);
    std::fill_n(marks, now_.size, Mark::plain);
    List<int32_t> seeds(now_.size, scratch);
    const auto sow = [&](int32_t i) {
      const Cluster& cluster = now_.cluster_of(i);
      if (marks[i] != Mark::plain || cluster.flow.evidence > 0 || now_.heights[i] > tallest ||
          cluster.area.diagonal() < 1.5 || cluster.heights.low > highest_underside)
        return;
      marks[i] = Mark::seed;
      seeds.add(i);
    };
    for (const int32_t i : scans.oldest().arrived) sow(i);
    for (const int32_t i : scans.references[1].arrived) sow(i);
    for (const int32_t seed : seeds) {
      if (marks[seed] == Mark::seed) cut_column(seed, marks);
    }
  }

 private:
  enum class Mark : std::uint8_t { plain, seed, spent };

  /// Of a person, in metres.
  static constexpr float tallest = 2.2F;
  static constexpr float highest_underside = 1.1F;
  static constexpr float least_seen = 0.4F;
  static constexpr double radius = 0.4;

  void cut_column(int32_t seed, Mark* marks) {
    Vector centre = place_of(now_.points[seed]);
    const auto for_each_near = [&](const auto& visit) {
      now_.for_each_around(centre, [&](int32_t i) {
        const Vector way = place_of(now_.points[i]) - centre;
        if (now_.points[i].cluster == now_.points[seed].cluster && marks[i] != Mark::spent &&
            dot(way, way) < square(radius) && !(now_.heights[i] > tallest))
          visit(i);
      });
    };
    Area around;
    for_each_near([&](int32_t i) {
      if (marks[i] == Mark::seed) around.add(place_of(now_.points[i]));
    });
    if (around.diagonal() == 0) return;
    centre = around.centre();

    Scratch scratch(workspace_);
    List<int32_t> part(now_.size, scratch);
    detail::Interval<float> span;
    int seeds = 0;
    for_each_near([&](int32_t i) {
      part.add(i);
      if (marks[i] != Mark::seed) return;
      ++seeds;
      span.add(now_.points[i].z);
    });
    if (seeds < 4 || seeds < 0.3 * part.size() || span.length() < least_seen) return;
    for (const int32_t i : part) marks[i] = Mark::spent;
    try_cut(part);
  }

  /// Makes a cluster of these points of a larger one, if they move.
  bool try_cut(const List<int32_t>& points) {
    constexpr int fewest = 5;
    if (cuts_ == most_cuts || points.size() < fewest) return false;
    const Cluster& parent = now_.cluster_of(*points.begin());
    const Members members{points.begin(), points.size()};
    Cluster part;
    now_.measure(members, part);
    if (parent.count - part.count < fewest || part.heights.length() < least_seen ||
        part.heights.low > highest_underside)
      return false;
    part.flow = judge_motion(Sample(now_, part, members), changes_, workspace_);
    if (part.flow.evidence == 0) return false;
    Claim& claim = part.flow.claim;
    if (claim.track == parent.flow.claim.track && !claim.is_proven) claim = {};
    now_.split(members, part);
    ++cuts_;
    return true;
  }

  Snapshot& now_;
  const Changes& changes_;
  Workspace& workspace_;
  int cuts_ = 0;
};

/// The bounds of a cluster along a direction and across it.
Area outline_of(const Snapshot& scan, const Cluster& cluster, Vector course) {
  Area outline;
  for (const int32_t i : scan.members_of(cluster))
    outline.add(unrotate(place_of(scan.points[i]), {course.x, course.y}));
  return outline;
}

/// By how much a part's points fit the motion of the whole better than another.
double gain_of(const Cluster& part, Flow whole, const Flow& rival, const Comparison& scans) {
  const double speed = length_of(whole.velocity());
  if (part.flow.evidence > 0 &&
      length_of(part.flow.velocity() - whole.velocity()) < 0.5 + 0.1 * speed)
    return std::numeric_limits<double>::infinity();
  const Sample sample(scans.now, part, 16);
  const FlowEstimator estimator(scans, sample);
  whole.turn_rate = 0;
  return estimator.moving_with(whole).score - estimator.moving_with(rival).score;
}

/// Whether an outline lies within a body's, or is a sliver in line with a vehicle's: a flank that
/// is seen almost edge on returns columns of points, far apart.
bool lies_in(const Area& body, const Area& outline) {
  constexpr double margin = 0.5;
  constexpr double narrowest_vehicle = 1.2;
  Area both = body;
  both.add(outline);
  const bool is_sliver = body.y.length() > narrowest_vehicle && outline.y.length() < 0.2;
  const double longest =
      std::max<double>(body.x.length() + margin, is_sliver ? scan::longest_car : 0);
  return both.x.length() < longest && both.y.length() < body.y.length() + margin;
}

/// Windows and shadows break a vehicle into several clusters. One within its outline is its own
/// unless the points show it to stand, and one that has come off it if they agree.
void adopt_parts(int32_t number, Snapshot& now, const Comparison& scans) {
  constexpr double widest_gap = 1.5;
  Cluster& whole = now.clusters[number];
  const Vector velocity = unrotate(whole.flow.velocity(), now.heading);
  const Vector course = 1 / length_of(velocity) * velocity;
  const Area body = outline_of(now, whole, course);
  for (Cluster& part : now.clusters) {
    if (!whole.area.is_within(scan::longest_car, part.area) || &part == &whole || part.whole >= 0 ||
        part.count > whole.count || part.heights.low > whole.heights.high + 0.3F)
      continue;
    const Area outline = outline_of(now, part, course);
    const bool is_inside = lies_in(body, outline) && !(part.heights.high > whole.heights.high + 1);
    Claim& claim = whole.flow.claim;
    const Claim& other = part.flow.claim;
    const bool has_come_off =
        other.track == claim.track && other.track >= 0 && body.is_within(widest_gap, outline);
    detail::Interval<double> width = body.y;
    width.add(outline.y);
    if (!(is_inside || has_come_off) || width.length() > scan::widest_vehicle) continue;
    if (is_inside ? gain_of(part, whole.flow, {}, scans) < -0.3
                  : gain_of(part, whole.flow, part.flow, scans) < 0.1)
      continue;
    for (Cluster& piece : now.clusters) {
      if (&piece == &part || piece.whole == &part - now.clusters.data()) piece.whole = number;
    }
    // The oldest id goes on.
    if (other.is_proven && (!claim.is_proven || other.track < claim.track))
      claim = {other.track, true, claim.points + other.points};
  }
}

}  // namespace

void find_movers(Snapshot& now, const History& history, Workspace& workspace) {
  Scratch scratch(workspace);
  const Changes changes(now, history, scratch);
  for (Cluster& cluster : now.clusters) {
    if (cluster.count == 0) continue;
    if (changes.may_move(cluster))
      cluster.flow = judge_motion(Sample(now, cluster), changes, workspace);
    if (cluster.flow.evidence == 0) cluster.flow = changes.standing(cluster);
  }
  Cutter cutter(now, changes, workspace);
  for (const Lead& lead : changes.leads()) cutter.cut_followed(lead);
  cutter.cut_people();
  for (int32_t k = 0; k < static_cast<int32_t>(now.clusters.size()); ++k) {
    if (now.clusters[k].flow.is_moving() && now.clusters[k].whole < 0)
      adopt_parts(k, now, changes.scans());
  }
}

std::int64_t movers_bytes(std::int64_t clusters, std::int64_t points) {
  return Changes::scratch_bytes(clusters, points) + 3 * detail::room_for<int32_t>(points) +
         verdict_bytes();
}

}  // namespace yawbox::tracking
