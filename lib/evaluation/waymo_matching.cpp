#include "evaluation/waymo_matching.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <tuple>

// The official tools solve a padded square afresh at each cutoff. Here the links fall into clusters
// that share no box, most of them a single link. A cluster's predictions are added by falling
// score, so one pass serves all cutoffs. Only where two assignments tie does the official order
// matter.

namespace yawbox::evaluation::waymo {

using detail::Assignment;
using std::int32_t;

namespace {

/// The Hungarian method in the very order of the official tools, at one cutoff. Its choice between
/// equal totals depends on every box of the contest, even on those that overlap nothing.
///
/// They pad the weights with zeros to a square, and scan every cell of a row. Prices never fall
/// below 0, so a cell of weight 0 has no slack only if both of its prices are 0. It is therefore
/// enough to scan a row's links, and all columns once for the first row of price 0.
class Square {
 public:
  Square(const Contest& contest, int cutoff) : links_(contest.links) {
    for (int32_t own = 0; own < contest.predictions(); ++own) {
      if (contest.last_cutoffs[own] < cutoff) continue;
      Row& row = rows_.emplace_back(Row{contest.first_links[own], contest.first_links[own + 1]});
      for (int32_t k = row.first_link; k < row.end_link; ++k) {
        row.price = std::max(row.price, links_[k].weight);
      }
    }
    rows_.resize(std::max<std::size_t>(rows_.size(), contest.truths));
    columns_.resize(rows_.size());
  }

  std::vector<int32_t> matches() {
    for (int32_t row = 0; row < size(); ++row) seat(row);
    std::vector<int32_t> matched;
    for (const Row& row : rows_) {
      for (int32_t k = row.first_link; k < row.end_link; ++k) {
        if (links_[k].truth == row.column) matched.push_back(k);
      }
    }
    return matched;
  }

 private:
  struct Row {
    int32_t first_link = 0;
    int32_t end_link = 0;
    int32_t price = 0;
    int32_t column = none;
  };
  struct Column {
    int32_t price = 0;
    int32_t row = none;
    int32_t finder = none;  ///< the row that put it in the queue
  };

  int32_t size() const { return static_cast<int32_t>(rows_.size()); }
  int32_t slack(const Row& row, const Link& link) const {
    return row.price + columns_[link.truth].price - link.weight;
  }

  void seat(int32_t new_row) {
    reached_.assign(1, new_row);
    queue_.clear();
    has_scanned_all_ = false;
    scan(new_row);
    for (std::size_t next = 0;; ++next) {
      if (next == queue_.size()) change_prices();
      const int32_t column = queue_[next];
      if (columns_[column].row == none) return move_into(column);
      reached_.push_back(columns_[column].row);
      scan(reached_.back());
    }
  }

  void scan(int32_t own) {
    const Row& row = rows_[own];
    const auto enqueue = [&](int32_t column) {
      if (columns_[column].finder != none) return;
      columns_[column].finder = own;
      queue_.push_back(column);
    };
    const bool scans_all = row.price == 0 && !std::exchange(has_scanned_all_, true);
    int32_t column = scans_all ? 0 : size();
    const auto scan_zeros_before = [&](int32_t end) {
      for (; column < end; ++column) {
        if (columns_[column].price == 0) enqueue(column);
      }
    };
    for (int32_t k = row.first_link; k < row.end_link; ++k) {
      scan_zeros_before(links_[k].truth);
      if (slack(row, links_[k]) == 0) enqueue(links_[k].truth);
    }
    scan_zeros_before(size());
  }

  /// Once every column of the queue has been visited.
  void change_prices() {
    int32_t least = std::numeric_limits<int32_t>::max();
    for (const int32_t own : reached_) {
      const Row& row = rows_[own];
      least = std::min(least, row.price);  // some column is free, and so has the price 0
      for (int32_t k = row.first_link; k < row.end_link; ++k) {
        if (columns_[links_[k].truth].finder == none)
          least = std::min(least, slack(row, links_[k]));
      }
    }
    for (const int32_t own : reached_) rows_[own].price -= least;
    for (const int32_t column : queue_) columns_[column].price += least;
    for (const int32_t own : reached_) scan(own);
  }

  void move_into(int32_t column) {
    while (column != none) {
      const int32_t finder = columns_[column].finder;
      columns_[column].row = finder;
      column = std::exchange(rows_[finder].column, column);
    }
    for (const int32_t queued : queue_) columns_[queued].finder = none;
  }

  const std::vector<Link>& links_;
  std::vector<Row> rows_;
  std::vector<Column> columns_;

  // Of the row that is being seated.
  std::vector<int32_t> reached_;
  std::vector<int32_t> queue_;
  bool has_scanned_all_ = false;
};

}  // namespace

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
    for (const int32_t link : Square(contest, last).matches())
      matches_.push_back({link, first, last});
    first = last + 1;
  }
}

}  // namespace yawbox::evaluation::waymo
