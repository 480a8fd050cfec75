#pragma once

// How one cluster has moved: a proposed velocity is refined by registering its points against the
// earlier scans, and is then checked against their free space.

#include "tracking/comparison.hpp"

namespace yawbox::tracking {

/// Some points of a cluster, or of a part of one, which stand for all of them.
struct Sample {
  static constexpr int most = 32;

  Sample(const Snapshot& scan, const Cluster& cluster, Members members, int wanted = most);
  Sample(const Snapshot& scan, const Cluster& cluster, int wanted = most)
      : Sample(scan, cluster, scan.members_of(cluster), wanted) {}

  bool stands_for(const ScanPoint& point) const {
    return point.cluster == points[0].cluster && area.distance_to(place_of(point)) == 0;
  }

  std::int32_t size;  ///< of what it stands for
  int count;
  Area area;
  detail::Interval<float> heights;
  double range;
  /// Points that are nearer than the root of this, in metres, are on one surface.
  double tolerance;
  ScanPoint points[most + spare_points];
  std::int32_t indices[most];
};

/// The cluster on which most of some nearest points lie, if any, and their share.
struct Origin {
  Origin() = default;
  Origin(const Reference& reference, const Neighbour* nearest, int count);

  Claim claim(std::int32_t points) const {
    return cluster == nullptr ? Claim() : Claim{cluster->track, false, share * points};
  }

  const Cluster* cluster = nullptr;
  double share = 0;
};

/// An earlier cluster that moved, carried on to the present.
struct Lead {
  const Flow& flow() const { return cluster->flow; }
  bool reaches(const Area& other) const { return area.is_within(0.4, other); }

  const Snapshot* scan;
  const Cluster* cluster;
  double age;
  Vector shift;  ///< since then, along the present axes
  Area area;
};

/// What one earlier scan says of a motion.
struct Match {
  /// Less is chance.
  static constexpr double least_share = 0.2;

  double score(const Sample& sample) const { return share - 2.0 * conflicts / sample.count; }

  double share = 0;   ///< of the points that land on its points, with less for a loose fit
  int conflicts = 0;  ///< points that land in its free space
  int proofs = 0;     ///< points that land well, and have come through free space or left some
};

struct Hypothesis {
  Flow flow;
  const Lead* lead = nullptr;  ///< from which it started, if the points bear that out
  Match matches[Comparison::most_references] = {};
  double score = 0;
  Origin origin{};  ///< in the last scan
};

class FlowEstimator {
 public:
  FlowEstimator(const Comparison& scans, const Sample& sample) : scans_(scans), sample_(sample) {}

  /// This takes the motion as it is, and the other two refine it.
  Hypothesis moving_with(const Flow& flow) const;
  Hypothesis following(const Lead& lead);
  /// `shift` is since the last scan, along the present axes. Nothing if that scan refutes it.
  std::optional<Hypothesis> starting_from(Vector shift);

 private:
  /// Of the sample since an earlier scan: a turn about its centre, and a shift along present axes.
  struct Move {
    Vector shift;
    double turn;
  };

  Move expected(const Flow& flow, double age) const;
  void weigh_points();
  bool refine(Hypothesis& hypothesis);
  Covariance2 align(const Reference& reference, Move& move, Neighbour* nearest) const;
  Pose undo(const Move& move) const;
  Match check(const Reference& reference, const Rigid& to_then, const Neighbour* nearest,
              bool has_moved) const;
  void add(Hypothesis& hypothesis, int k, const Match& match, const Neighbour* nearest) const;

  const Comparison& scans_;
  const Sample& sample_;
  bool has_weights_ = false;
  Covariance2 weights_[Sample::most];
};

}  // namespace yawbox::tracking
