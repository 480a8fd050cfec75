// The Hungarian method in the very order of the official tools, which decides between equal totals.
//
// They pad the weights with zeros to a square, and scan every cell of a row. Prices never fall
// below 0, so a cell of weight 0 has no slack only if both of its prices are 0. It is therefore
// enough to scan a row's links, and all columns once for the first row of price 0.

#include <algorithm>
#include <limits>

#include "evaluation/waymo/matching.hpp"

namespace yawbox::evaluation::waymo {
namespace {

using std::int32_t;

constexpr int32_t none = -1;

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

std::vector<int32_t> official_matches(const Contest& contest, int cutoff) {
  return Square(contest, cutoff).matches();
}

}  // namespace yawbox::evaluation::waymo
