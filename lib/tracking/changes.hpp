#pragma once

// The screening of a scan: few of its clusters have anything that has changed near them.

#include "core/list.hpp"
#include "tracking/flow.hpp"
#include "tracking/history.hpp"

namespace yawbox::tracking {

/// It lives as long as its scratch.
class Changes {
 public:
  Changes(const Snapshot& now, const History& history, detail::Scratch& scratch);
  static std::int64_t scratch_bytes(std::int64_t clusters, std::int64_t points);

  /// These two take a cluster as it was when the changes were found.
  bool may_move(const Cluster& cluster) const;
  /// The flow of what is not known to move: `still` or `unknown`.
  Flow standing(const Cluster& cluster) const;

  /// Whether an earlier cluster has left free space behind.
  bool has_left(const Cluster& earlier) const;

  const Comparison& scans() const { return scans_; }
  const detail::List<Lead>& leads() const { return leads_; }

 private:
  /// Where points of an earlier cluster have gone from.
  struct Departure {
    Area area;
    const Cluster* cluster;
    bool is_recent;  ///< since the last scan
  };

  void count_arrivals(Workspace& workspace);
  void find_departures(const Reference& reference, Workspace& workspace);
  void find_leads(const Snapshot& earlier, bool is_last);
  std::int32_t arrivals_of(const Cluster& cluster) const {
    return arrivals_[&cluster - scans_.now.clusters.data()];
  }

  Comparison scans_;
  detail::List<Lead> leads_;
  detail::List<Departure> departures_;
  /// For each cluster, the most points that stand in the free space of one earlier scan.
  std::int32_t* arrivals_;
};

}  // namespace yawbox::tracking
