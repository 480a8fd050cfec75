#include "tracking/changes.hpp"

#include "tracking/registration.hpp"

namespace yawbox::tracking {
namespace {

using detail::room_for;
using detail::Scratch;
using std::int32_t;

constexpr int most_leads = 1024;
constexpr int most_departures = 1024;

/// Fewer changed points are noise, or leaves in the wind.
bool is_telling(int32_t changed, const Cluster& cluster) {
  return changed >= 3 && changed >= 0.08 * cluster.count;
}

Comparison compare(const Snapshot& now, const History& history, Scratch& scratch) {
  constexpr double middle_age = 0.25;
  Comparison scans{now};
  const auto take = [&](const Snapshot& earlier) {
    scans.references[scans.count++] = Reference(now, earlier, scratch);
  };
  const Snapshot* const oldest = history.end() - 1;
  const Snapshot* middle = history.begin() + 1;
  while (middle + 1 < oldest && now.time - middle->time < middle_age) ++middle;
  take(history.last());
  if (middle < oldest) take(*middle);
  if (oldest != history.begin()) take(*oldest);
  return scans;
}

int32_t* zero_for_each(const std::vector<Cluster>& clusters, Scratch& scratch) {
  auto* const counts = scratch.take<int32_t>(static_cast<int32_t>(clusters.size()));
  std::fill_n(counts, clusters.size(), 0);
  return counts;
}

/// What an earlier scan has where a sample is now.
struct Past {
  Past(const Sample& sample, const Reference& reference) {
    Neighbour nearest[Sample::most];
    reference.scan->find_nearest(rigid_of(reference.to_then), sample.points, sample.count, nearest);
    const auto is_near = [&](Neighbour n) { return n.squared_distance < sample.tolerance; };
    was_there = 2 * std::count_if(nearest, nearest + sample.count, is_near) >= sample.count;
    origin = Origin(reference, nearest, sample.count);
  }

  bool was_there;
  Origin origin;
};

}  // namespace

Changes::Changes(const Snapshot& now, const History& history, Scratch& scratch)
    : scans_(compare(now, history, scratch)),
      leads_(most_leads, scratch),
      departures_(most_departures, scratch),
      arrivals_(zero_for_each(now.clusters, scratch)) {
  count_arrivals(scratch.workspace());
  find_departures(scans_.last(), scratch.workspace());
  if (scans_.count > 1) find_departures(scans_.oldest(), scratch.workspace());
  for (const Snapshot& earlier : history) find_leads(earlier, &earlier == history.begin());
}

std::int64_t Changes::scratch_bytes(std::int64_t clusters, std::int64_t points) {
  return FreePoints::scratch_bytes(points) * 2 * Comparison::most_references +
         room_for<Lead>(most_leads) + room_for<Departure>(most_departures) +
         2 * room_for<int32_t>(clusters);
}

void Changes::count_arrivals(Workspace& workspace) {
  for (const Reference& reference : scans_) {
    Scratch scratch(workspace);
    int32_t* const counts = zero_for_each(scans_.now.clusters, scratch);
    for (const int32_t i : reference.arrived) {
      const int32_t k = scans_.now.points[i].cluster;
      arrivals_[k] = std::max(arrivals_[k], ++counts[k]);
    }
  }
}

/// What drives away from the sensor enters no free space, but leaves some.
void Changes::find_departures(const Reference& reference, Workspace& workspace) {
  const std::vector<Cluster>& clusters = reference.scan->clusters;
  Scratch scratch(workspace);
  int32_t* const counts = zero_for_each(clusters, scratch);
  for (const int32_t i : reference.left) ++counts[reference.scan->points[i].cluster];
  for (std::size_t k = 0; k < clusters.size(); ++k) {
    if (!is_telling(counts[k], clusters[k])) continue;
    Area area;
    for (const int32_t i : reference.scan->members_of(clusters[k])) {
      if (reference.left.has(i)) area.add(flat(reference.position_now(i)));
    }
    departures_.add({area, &clusters[k], &reference == &scans_.last()});
  }
}

/// Older scans lead to what has been hidden since.
void Changes::find_leads(const Snapshot& earlier, bool is_last) {
  constexpr double longest_hidden = 0.65;  // seconds
  const Snapshot& now = scans_.now;
  const double age = now.time - earlier.time;
  if (!is_last && age > longest_hidden) return;
  const Pose to_now = now.pose.inverse() * earlier.pose;
  for (const Cluster& cluster : earlier.clusters) {
    if (is_last ? cluster.flow.evidence == 0 : !cluster.flow.is_moving()) continue;
    const auto is_newer = [&](const Lead& lead) {
      return lead.cluster->track == cluster.track && lead.flow().is_moving();
    };
    if (std::any_of(leads_.begin(), leads_.end(), is_newer)) continue;
    const Vector shift = age * unrotate(cluster.flow.velocity(), now.heading);
    leads_.add({&earlier, &cluster, age, shift,
                cluster.area.moved_by(Pose::level(shift.x, shift.y, 0, 0) * to_now)});
  }
}

bool Changes::may_move(const Cluster& cluster) const {
  constexpr float highest_underside = 2;  // metres; what floats higher is a crown or a sign
  if (!cluster.heights.is_empty() && cluster.heights.low > highest_underside) return false;
  const auto is_led = [&](const Lead& lead) { return lead.reaches(cluster.area); };
  if (is_telling(arrivals_of(cluster), cluster) ||
      std::any_of(leads_.begin(), leads_.end(), is_led))
    return true;
  const double reach = ShiftVote::fastest * scans_.last().age;
  bool is_in_reach = false;
  for (const auto& [area, earlier, is_recent] : departures_) {
    if (area.is_within(is_recent ? 0.5 : 1, cluster.area)) return true;
    is_in_reach = is_in_reach || (is_recent && area.is_within(reach, cluster.area));
  }
  return is_in_reach && !Past(Sample(scans_.now, cluster, 16), scans_.last()).was_there;
}

Flow Changes::standing(const Cluster& cluster) const {
  constexpr double telling_age = 0.45;  // seconds, in which a walk would show
  const Sample sample(scans_.now, cluster, 6);
  const auto [was_there, origin] = Past(sample, scans_.last());
  Flow flow;
  flow.claim = origin.claim(cluster.count);
  // A long flank that slides along itself stays in place, and changes only at its ends.
  const Flow before = origin.cluster != nullptr ? origin.cluster->flow : Flow();
  constexpr double passing_time = 3;
  flow.suspect_for = before.evidence > 0 ? passing_time : before.suspect_for - scans_.last().age;
  const Past long_ago(sample, scans_.oldest());
  const auto is_own = [&](const Lead& lead) {
    return lead.reaches(cluster.area) && cluster.count < 2 * lead.cluster->count;
  };
  if (flow.suspect_for > 0 || arrivals_of(cluster) > std::min(cluster.count / 4, 9) ||
      (long_ago.origin.cluster != nullptr && has_left(*long_ago.origin.cluster)) ||
      std::any_of(leads_.begin(), leads_.end(), is_own))
    return flow;
  if ((was_there && before.state == MotionState::still) ||
      (scans_.oldest().age >= telling_age && long_ago.was_there))
    flow.state = MotionState::still;
  return flow;
}

bool Changes::has_left(const Cluster& earlier) const {
  return std::any_of(departures_.begin(), departures_.end(),
                     [&](const Departure& departure) { return departure.cluster == &earlier; });
}

}  // namespace yawbox::tracking
