#include "tracking/odometry.hpp"

#include <algorithm>

#include "scan/cuts.hpp"
#include "tracking/registration.hpp"
#include "yawbox/geometry/elementary.hpp"

namespace yawbox::tracking {
namespace {

using detail::room_for;
using detail::Scratch;

/// So many points are tried as landmarks.
constexpr int most_landmarks = 1024;
/// So many of the last scan's points take part in a search.
constexpr int most_searched = 4096;

/// Two scans that agree less are not of one place.
constexpr double least_agreement = 0.1;

/// The support of a step that a wall gives, or two posts.
constexpr int certain = 12;

/// How much it takes to fix a step, and how much each thing gives that may be a vehicle or a
/// person.
struct Proof {
  int enough;
  int of_traffic;
};
/// Two lorries abreast look like a wall.
constexpr Proof against_a_guess{3 * certain, 0};

/// A point that is moved this far off its surface is clearly in free space, in metres.
double clear_distance(const ScanPoint& point) { return 0.3 + 0.004 * length_of(place_of(point)); }

ScanPoint shifted(ScanPoint point, Vector way) {
  point.x += static_cast<float>(way.x);
  point.y += static_cast<float>(way.y);
  return point;
}

/// Points of a scan on upright surfaces. Where beams cross a floor, a ceiling or a bank, or graze a
/// wall, they draw lines that travel with the sensor, and would show it to stand still.
struct Landmarks {
  Landmarks(const Snapshot& scan, Scratch& scratch)
      : points(scratch.take<ScanPoint>(most_landmarks + spare_points)),
        indices(scratch.take<std::int32_t>(most_landmarks)),
        weights(scratch.take<Covariance2>(most_landmarks)) {
    std::fill_n(points, most_landmarks + spare_points, ScanPoint{});
    // Small things say most about the way along a street, so they get more than their share.
    double total = 0;
    for (const Cluster& cluster : scan.clusters) total += std::sqrt(cluster.count);
    double due = 0;
    for (const Cluster& cluster : scan.clusters) {
      if (cluster.count == 0) continue;
      due += most_landmarks * std::sqrt(cluster.count) / total;
      const int wanted = std::min(static_cast<int>(due) - count, cluster.count);
      scan.sample(scan.members_of(cluster), wanted, points + count, indices + count);
      count += wanted;
      due = std::min(due, count + 1.0);
    }

    Scratch brief(scratch.workspace());
    auto* const spreads = brief.take<kernels::Spread>(count);
    auto* const lifted = brief.take<ScanPoint>(count + spare_points);
    std::copy_n(points, count + spare_points, lifted);
    scan.measure_spreads(points, count, spreads);
    for (int i = 0; i < count; ++i) {
      const Vector normal = weigh(i, spreads[i]);
      const double side = dot(normal, place_of(points[i])) < 0 ? 1 : -1;
      lifted[i] = shifted(points[i], side * clear_distance(points[i]) * normal);
    }
    scan.for_each_free({}, lifted, std::exchange(count, 0), [&](int i) {
      points[count] = points[i];
      indices[count] = indices[i];
      weights[count++] = weights[i];
    });
  }

  /// A flat face says nothing along itself. Returns its normal.
  Vector weigh(int i, const kernels::Spread& spread) const {
    const Vector place = place_of(points[i]);
    const double noise = square(0.03) + square(0.001) * dot(place, place);
    // One column of returns may lie on a wall that runs along the line of sight.
    const double sight = square(0.03) / dot(place, place);
    const Axes axes({spread.xx + sight * place.x * place.x, spread.xy + sight * place.x * place.y,
                     spread.yy + sight * place.y * place.y});
    weights[i] = axes.with_values(square(axes.minor / axes.major) / (axes.major + noise),
                                  1 / (axes.minor + noise));
    return axes.minor_axis();
  }

  int count = 0;
  ScanPoint* points;  ///< cluster by cluster
  std::int32_t* indices;
  Covariance2* weights;
};

/// A step that has been fitted to two scans.
struct Alignment {
  Step step;
  /// The share of landmarks that it brings onto the last scan, less twice that in free space.
  double agreement = 0;
  Covariance2 information{};
};

class Aligner {
 public:
  Aligner(const Snapshot& now, const Snapshot& last, const Landmarks& marks, Scratch& scratch)
      : now_(now), last_(last), marks_(marks), nearest_(scratch.take<Neighbour>(most_landmarks)) {}

  Alignment align(Step step) const {
    constexpr int most_rounds = 10;
    constexpr int rough_rounds = 2;
    constexpr double settled = 0.003;  // metres, at the sensor and 20 m from it
    Alignment result;
    for (int round = 0; round < most_rounds; ++round) {
      if (round <= rough_rounds) level(step, round == 0 ? 0.1 : 0.03);
      const Pose pose = step.pose();
      last_.find_nearest(rigid_of(pose), marks_.points, marks_.count, nearest_);
      // The errors are taken in the new scan's frame, in which the weights are.
      const Pose back = pose.inverse();
      LeastSquares sums(1);
      for (int i = 0; i < marks_.count; ++i) {
        if (!(nearest_[i].squared_distance < square(0.5)) || is_on_mover(i)) continue;
        const Vector place = place_of(marks_.points[i]);
        sums.add(place, flat(back * position_of(last_.points[nearest_[i].index])) - place,
                 marks_.weights[i], round < rough_rounds ? 20 : 4);
      }
      const auto [x, y, turn] = sums.solve();
      step.shift = step.shift + flat(pose.rotate({x, y, 0}));
      step.yaw = Step::wrap(step.yaw + turn);
      result.information = sums.information();
      if (round > 0 && length_of({x, y}) + 20 * std::abs(turn) < settled) break;
    }
    result.step = step;
    result.agreement = agreement(step);
    return result;
  }

  /// The best of the steps that a vote proposes, with the sensor turned by `yaw`.
  Alignment search(Step step, double elapsed, Workspace& workspace) const {
    constexpr int voters = 128;
    constexpr int proposals = 3;
    Scratch scratch(workspace);
    auto* const earlier = scratch.take<ScanPoint>(most_searched);
    int count = 0;
    for (int i = 0; i < last_.size; i += last_.size / most_searched + 1)
      earlier[count++] = last_.points[i];
    step.shift = {0, 0};
    const Pose pose = step.pose();
    ShiftVote vote(elapsed, scratch);
    for (int i = 0; i < marks_.count; i += marks_.count / voters + 1)
      vote.add(pose * position_of(marks_.points[i]), earlier, count);
    Alignment best = align(step);
    for (int k = 0; k < proposals; ++k) {
      const std::optional<Vector> shift = vote.take_best();
      if (!shift) break;
      step.shift = -1 * *shift;
      const Alignment other = align(step);
      if (other.agreement > best.agreement) best = other;
    }
    return best;
  }

  /// Whether enough witnesses rule out a step that differs along `direction`.
  bool is_fixed(const Step& step, Vector direction, Proof proof) const {
    const Pose pose = step.pose();
    last_.find_nearest(rigid_of(pose), marks_.points, marks_.count, nearest_);
    bool objects[most_landmarks] = {};
    for (const double way : {-0.5, 0.5}) {
      const Pose nudged = pose * Pose::level(way * direction.x, way * direction.y, 0, 0);
      last_.for_each_free(nudged, marks_.points, marks_.count, [&](int i) {
        objects[i] = nearest_[i].squared_distance < square(0.25) && !is_on_mover(i);
      });
    }
    int support = 0;
    for (int first = 0, end = 0; first < marks_.count && support < proof.enough; first = end) {
      Face face;
      for (; end < marks_.count && marks_.points[end].cluster == marks_.points[first].cluster;
           ++end) {
        if (objects[end]) add_to(face, end, direction);
      }
      support += support_of(face, direction, proof);
    }
    return support >= proof.enough;
  }

 private:
  /// The landmarks of one cluster that face along a direction.
  struct Face {
    int count = 0;
    int still = 0;
    detail::Interval<double> width;
    ScanPoint ends[2]{};
    float top = 0;
  };

  void add_to(Face& face, int i, Vector direction) const {
    const double across = cross(direction, place_of(marks_.points[i]));
    if (across < face.width.low) face.ends[0] = marks_.points[i];
    if (across > face.width.high) face.ends[1] = marks_.points[i];
    face.width.add(across);
    face.top = std::max(face.top, now_.heights[marks_.indices[i]]);
    ++face.count;
    face.still += origin_of(i).flow.state == MotionState::still ? 1 : 0;
  }

  int support_of(const Face& face, Vector direction, Proof proof) const {
    constexpr float tallest_person = 2.1F;
    constexpr double widest_post = 1.2;
    if (face.count < 2) return 0;
    const double width = face.width.length();
    if (width > 3 * scan::widest_vehicle) return 2 * certain;
    if (width > scan::widest_vehicle || (width > widest_post && is_walled_in(face, direction)))
      return certain;
    if (width <= widest_post && face.top > tallest_person) return certain / 2;
    return proof.of_traffic * (2 * face.still > face.count ? 2 : 1);
  }

  /// Whether something nearer hides what is beside both its ends, as at the end of a corridor.
  bool is_walled_in(const Face& face, Vector direction) const {
    const Vector beside = 0.6 * Vector{-direction.y, direction.x};
    const ScanPoint places[spare_points] = {shifted(face.ends[0], -1 * beside),
                                            shifted(face.ends[1], beside)};
    const Rigid towards_sensor{{0.3F, 0, 0, 0, 0, 0.3F, 0, 0, 0, 0, 0.3F, 0}};
    return now_.sees_through(rigid_of({}), places, 2) == 0 &&
           now_.sees_through(towards_sensor, places, 2) == 0b11;
  }

  const Cluster& origin_of(int i) const { return last_.cluster_of(nearest_[i].index); }
  bool is_on_mover(int i) const { return origin_of(i).flow.evidence > 0; }

  /// Sets the height, roll and pitch. Errors of more than `usual` metres count for little.
  void level(Step& step, double usual) const {
    const Pose pose = step.pose();
    LeastSquares sums(1);
    for (const GroundCell& cell : now_.ground) {
      if (cell.count == 0) continue;
      const Vector3<double> moved = pose * Vector3<double>{cell.x, cell.y, cell.z};
      const GroundCell* const before = last_.ground_at(flat(moved));
      if (before == nullptr) continue;
      const double error = before->z - moved.z;
      sums.add({1, cell.y, -cell.x}, error, 1 / (1 + square(error / usual)));
    }
    const auto [z, roll, pitch] = sums.solve();
    step.z += z;
    step.roll = Step::wrap(step.roll + roll);
    step.pitch = Step::wrap(step.pitch + pitch);
  }

  /// It takes the nearest points of the last round.
  double agreement(const Step& step) const {
    double sum = 0;
    for (int i = 0; i < marks_.count; ++i)
      sum += std::max(1 - nearest_[i].squared_distance / square(0.3), 0.0);
    last_.for_each_free(step.pose(), marks_.points, marks_.count, [&](int /*i*/) { sum -= 2; });
    return sum / std::max(marks_.count, 1);
  }

  const Snapshot& now_;
  const Snapshot& last_;
  const Landmarks& marks_;
  Neighbour* nearest_;
};

}  // namespace

Step Step::of(const Pose& pose) {
  // In float, whose arctangent is the same everywhere.
  const auto angle = [](double y, double x) -> double {
    return geometry::atan2(static_cast<float>(y), static_cast<float>(x));
  };
  const auto& m = pose.matrix();
  return {{m[3], m[7]},
          m[11],
          angle(m[9], m[10]),
          angle(-m[8], length_of({m[9], m[10]})),
          angle(m[4], m[0])};
}

std::int64_t Odometry::scratch_bytes() {
  constexpr std::int64_t marks = most_landmarks + spare_points;
  return 2 * room_for<ScanPoint>(marks) + room_for<std::int32_t>(marks) +
         room_for<Covariance2>(marks) + room_for<kernels::Spread>(marks) +
         2 * room_for<Neighbour>(marks) + room_for<ScanPoint>(most_searched) +
         ShiftVote::scratch_bytes();
}

/// Nearest points hide a step that is less than the gap between two rays, and such errors add up.
/// So a slow sensor keeps to one earlier scan for as long as it can.
const Snapshot* Odometry::find_anchor(const History& history) {
  const auto is_near = [&](const Snapshot& scan) {
    constexpr double farthest = 0.5;  // metres
    return length_of(flat(scan.pose.translation()) - flat(history.last().pose.translation())) <
           farthest;
  };
  const Snapshot* anchor = nullptr;
  for (const Snapshot* scan = history.begin() + 1; scan < history.end(); ++scan) {
    if (is_near(*scan) && (anchor == nullptr || scan->time == anchor_time_)) anchor = scan;
  }
  if (anchor != nullptr) anchor_time_ = anchor->time;
  return anchor;
}

Odometry::Result Odometry::follow(const Snapshot& now, const History& history, double rise,
                                  const std::optional<Step>& given, Workspace& workspace) {
  Scratch scratch(workspace);
  const Snapshot& last = history.last();
  const Landmarks marks(now, scratch);
  const Aligner aligner(now, last, marks, scratch);
  const double elapsed = now.time - last.time;
  Step expected = pace_.value_or(Step()).scaled(elapsed);
  expected.z = rise;
  expected.roll = expected.pitch = 0;
  const Step guess = given.value_or(expected);
  Alignment best = aligner.align(guess);

  const auto is_poor = [&] { return best.agreement < 0.8 * agreement_.value_or(0.5); };
  // Traffic may bear out the pace that the sensor is known to have had, but sets no other.
  const auto proof_of = [&](const Step& step) -> Proof {
    if (given) return {certain, 0};
    if (!pace_) return {certain + certain / 2, 0};
    // In metres: for noise, uneven stamps, hard braking, and the time in which the pace was not
    // known.
    const double usual = 0.1 + 0.1 * length_of(expected.shift) +
                         (5 * elapsed + 0.5 * (last.time - pace_time_)) * elapsed;
    if (length_of(step.shift - expected.shift) > usual) return against_a_guess;
    return agreement_ ? Proof{certain / 2, certain / 4} : Proof{certain, 1};
  };
  const auto is_fixed = [&](const Alignment& alignment) {
    const Axes axes(alignment.information);
    const Proof proof = given ? against_a_guess : proof_of(alignment.step);
    return aligner.is_fixed(alignment.step, axes.minor_axis(), proof) &&
           aligner.is_fixed(alignment.step, axes.major_axis, proof);
  };
  const auto consider = [&](const Alignment& other) {
    if (other.agreement > best.agreement + (given ? 0.1 : 0.02) && is_fixed(other)) best = other;
  };
  if (given && agreement_ && (is_poor() || length_of(best.step.shift - expected.shift) > 0.3))
    consider(aligner.align(expected));
  if (!agreement_ || is_poor()) consider(aligner.search(expected, elapsed, workspace));
  for (const double turn : {0.05, -0.05, 0.1, -0.1, 0.15, -0.15}) {
    if (!is_poor() || given) break;
    Step turned = expected;
    turned.yaw = Step::wrap(expected.yaw + turn);
    consider(aligner.search(turned, elapsed, workspace));
  }

  // What the scene does not fix stays as it was guessed.
  const Axes axes(best.information);
  const Proof proof = proof_of(best.step);
  const bool is_firm = aligner.is_fixed(best.step, axes.major_axis, proof);
  bool is_known = is_firm && aligner.is_fixed(best.step, axes.minor_axis(), proof);
  if (!is_firm) {
    best.step.shift = guess.shift;
    best.step.yaw = guess.yaw;
  } else if (!is_known) {
    const Vector loose =
        flat(best.step.pose().rotate({axes.minor_axis().x, axes.minor_axis().y, 0}));
    best.step.shift = best.step.shift + dot(guess.shift - best.step.shift, loose) * loose;
  } else if (const Snapshot* const anchor = find_anchor(history)) {
    const Pose to_anchor = anchor->pose.inverse() * last.pose;
    const Alignment held =
        Aligner(now, *anchor, marks, scratch).align(Step::of(to_anchor * best.step.pose()));
    const Step step = Step::of(to_anchor.inverse() * held.step.pose());
    if (held.agreement > least_agreement && length_of(step.shift - best.step.shift) < 0.05)
      best.step = step;
  }
  is_known = given || (is_known && best.agreement > least_agreement);
  agreement_ = is_known ? std::optional(best.agreement) : std::nullopt;
  if (is_known) {
    pace_ = best.step.scaled(1 / elapsed);
    pace_time_ = now.time;
  }
  return {best.step, is_known};
}

}  // namespace yawbox::tracking
