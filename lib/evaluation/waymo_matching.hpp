#pragma once

// Waymo's matcher: at each cutoff of the score, the assignment of greatest total weight.

#include <cstdint>
#include <utility>
#include <vector>

#include "core/assignment.hpp"
#include "yawbox/waymo.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::evaluation::waymo {

inline constexpr int cutoff_count = 101;
inline constexpr std::int32_t none = -1;

/// A pair that may be matched.
struct Link {
  std::int32_t prediction;
  std::int32_t truth;
  std::int32_t weight;
};

/// The boxes of one group in one frame, numbered in the order of their files.
struct Contest {
  /// By prediction: the highest cutoff at which it takes part.
  std::vector<int> last_cutoffs;
  std::int32_t truths = 0;
  /// By prediction, and then by truth.
  std::vector<Link> links;
  /// Where each prediction's links start, and then their number.
  std::vector<std::int32_t> first_links;

  std::int32_t predictions() const { return static_cast<std::int32_t>(last_cutoffs.size()); }
};

/// A link is a match at the cutoffs from `first` to `last`.
struct Match {
  std::int32_t link;
  int first;
  int last;
};

class Matcher {
 public:
  /// By link. The result lasts until the next call.
  const std::vector<Match>& match(const Contest& contest, Workspace& workspace);

 private:
  /// A prediction in a cluster of linked boxes.
  struct Entry {
    std::int32_t cluster;
    int last_cutoff;
    std::int32_t prediction;
  };

  void list_clusters(const Contest& contest);
  bool match_clusters(const Contest& contest, Workspace& workspace);
  bool is_only_optimum(const Contest& contest, const detail::Assignment& solver, const Entry* first,
                       const Entry* end);
  void match_as_official(const Contest& contest);

  std::vector<Match> matches_;
  std::vector<Entry> entries_;
  std::vector<std::int32_t> parents_;
  std::vector<std::int32_t> link_counts_;
  std::vector<std::pair<std::int32_t, std::int32_t>> moves_;
  std::vector<std::uint8_t> is_reached_;
};

/// Throws if the two seem to be swapped, or one lacks a field without which nothing can match.
void refuse_slips(const WaymoObjects& truth, const WaymoObjects& predictions, WaymoMode mode);

}  // namespace yawbox::evaluation::waymo
