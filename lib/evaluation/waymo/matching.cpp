#include "evaluation/waymo/matching.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

#include "core/assignment.hpp"

// The official tools solve a padded square afresh at each cutoff. Here the links fall into clusters
// that share no box, most of them a single link. A cluster's predictions are added by falling
// score, so one pass serves all cutoffs. Only where two assignments tie does the official order
// matter.

namespace yawbox::evaluation::waymo {

using detail::Assignment;
using std::int32_t;

const std::vector<Match>& Matcher::match(const Contest& contest, Workspace& workspace) {
  matches_.clear();
  if (contest.links.empty()) return matches_;
  // A link of weight 0 ties with no link at all.
  const bool has_weightless = std::any_of(contest.links.begin(), contest.links.end(),
                                          [](const Link& link) { return link.weight == 0; });
  if (has_weightless || !match_clusters(contest, workspace)) match_as_official(contest);
  const auto by_link = [](const Match& a, const Match& b) { return a.link < b.link; };
  if (!std::is_sorted(matches_.begin(), matches_.end(), by_link)) {
    std::sort(matches_.begin(), matches_.end(), by_link);
  }
  return matches_;
}

/// Matches the links that stand alone, and lists the predictions of the others.
void Matcher::list_clusters(const Contest& contest) {
  // A cluster is a tree of truths, whose root counts its links.
  parents_.resize(contest.truths);
  std::iota(parents_.begin(), parents_.end(), 0);
  link_counts_.assign(contest.truths, 0);
  const auto root_of = [this](int32_t truth) {
    while (parents_[truth] != truth) truth = parents_[truth] = parents_[parents_[truth]];
    return truth;
  };
  for (const Link& link : contest.links) {
    const int32_t root = root_of(contest.links[contest.first_links[link.prediction]].truth);
    parents_[root_of(link.truth)] = root;
  }
  for (const Link& link : contest.links) ++link_counts_[root_of(link.truth)];

  entries_.clear();
  for (int32_t prediction = 0; prediction < contest.predictions(); ++prediction) {
    const int32_t link = contest.first_links[prediction];
    if (link == contest.first_links[prediction + 1]) continue;
    const int32_t cluster = root_of(contest.links[link].truth);
    const int last_cutoff = contest.last_cutoffs[prediction];
    if (link_counts_[cluster] == 1) {
      matches_.push_back({link, 0, last_cutoff});
    } else {
      entries_.push_back({cluster, last_cutoff, prediction});
    }
  }
  std::sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.cluster, b.last_cutoff) < std::tie(b.cluster, a.last_cutoff);
  });
}

/// False if there is a tie.
bool Matcher::match_clusters(const Contest& contest, Workspace& workspace) {
  list_clusters(contest);
  if (entries_.empty()) return true;
  detail::Scratch scratch(workspace);
  Assignment solver(contest.predictions(), contest.truths, scratch);
  const auto links_of = [&](int32_t prediction, const auto& visit) {
    for (int32_t k = contest.first_links[prediction]; k < contest.first_links[prediction + 1];
         ++k) {
      visit(contest.links[k].truth, contest.links[k].weight);
    }
  };

  const Entry* const end = entries_.data() + entries_.size();
  const Entry* first = entries_.data();
  for (const Entry* entry = first; entry != end; ++entry) {
    if (entry->cluster != first->cluster) first = entry;
    solver.add_row(entry->prediction, links_of);
    const Entry* const next = entry + 1;
    const int next_cutoff = next != end && next->cluster == entry->cluster ? next->last_cutoff : -1;
    if (next_cutoff == entry->last_cutoff) continue;
    if (!is_only_optimum(contest, solver, first, next)) return false;
    for (const Entry* own = first; own != next; ++own) {
      const int32_t truth = solver.column_of(own->prediction);
      if (truth == Assignment::none) continue;
      int32_t link = contest.first_links[own->prediction];
      while (contest.links[link].truth != truth) ++link;
      matches_.push_back({link, next_cutoff + 1, entry->last_cutoff});
    }
  }
  return true;
}

/// Another optimum moves predictions along links that cost exactly their prices, and leaves only
/// boxes of price 0 unmatched. Such moves form a ring, if being unmatched is taken as one more
/// seat.
bool Matcher::is_only_optimum(const Contest& contest, const Assignment& solver, const Entry* first,
                              const Entry* end) {
  const int32_t outside = contest.truths;
  moves_.clear();
  for (const Entry* entry = first; entry != end; ++entry) {
    const int32_t own = entry->prediction;
    const int32_t seat =
        solver.column_of(own) == Assignment::none ? outside : solver.column_of(own);
    if (seat != outside && solver.row_price(own) == 0) moves_.emplace_back(seat, outside);
    if (seat != outside && solver.column_price(seat) == 0) moves_.emplace_back(outside, seat);
    for (int32_t k = contest.first_links[own]; k < contest.first_links[own + 1]; ++k) {
      const auto [prediction, truth, weight] = contest.links[k];
      if (truth == seat || weight != solver.row_price(own) + solver.column_price(truth)) continue;
      moves_.emplace_back(seat, truth);
      if (solver.row_of(truth) == Assignment::none) moves_.emplace_back(truth, outside);
    }
  }
  // A move from a seat that no move leads to is in no ring.
  is_reached_.resize(outside + 1);
  for (std::size_t before = 0; before != moves_.size();) {
    before = moves_.size();
    for (const auto& [from, to] : moves_) is_reached_[from] = 0;
    for (const auto& [from, to] : moves_) is_reached_[to] = 1;
    const auto is_loose = [&](const auto& move) { return is_reached_[move.first] == 0; };
    moves_.erase(std::remove_if(moves_.begin(), moves_.end(), is_loose), moves_.end());
  }
  return moves_.empty();
}

void Matcher::match_as_official(const Contest& contest) {
  matches_.clear();
  std::array<bool, cutoff_count> is_last{};
  for (const int cutoff : contest.last_cutoffs) is_last[cutoff] = true;
  for (int first = 0, last = 0; last < cutoff_count; ++last) {
    if (!is_last[last]) continue;
    for (const int32_t link : official_matches(contest, last))
      matches_.push_back({link, first, last});
    first = last + 1;
  }
}

}  // namespace yawbox::evaluation::waymo
