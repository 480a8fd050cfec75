#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "core/scratch.hpp"

namespace yawbox::detail {

/// The one-to-one assignment of rows to columns with the greatest total weight, by the Hungarian
/// method with shortest augmenting paths. A row or column may stay single.
///
/// Rows join one at a time, in any order, and the assignment is optimal after each. A row's search
/// follows allowed pairs only, so it never leaves its connected component, and the cost does not
/// depend on the rest. Integer weights give exact sums. It lives as long as its scratch.
class Assignment {
 public:
  static constexpr std::int32_t none = -1;

  Assignment(std::int64_t rows, std::int64_t columns, Scratch& scratch)
      : rows_(scratch.take<Row>(rows)),
        columns_(scratch.take<Column>(columns)),
        reached_(scratch.take<std::int32_t>(columns)) {
    std::fill_n(rows_, rows, Row{});
    std::fill_n(columns_, columns, Column{});
  }

  static constexpr std::int64_t held_bytes(std::int64_t rows, std::int64_t columns) {
    return room_for<Row>(rows) + room_for<Column>(columns) + room_for<std::int32_t>(columns);
  }

  /// Adds a row, once. `pairs_of(r, visit)` must call `visit(column, weight)` for each allowed pair
  /// of row r, which is this row or an earlier one. Weights are finite, and one of 0 or less never
  /// matches. A row displaces others only for a strict gain. A search that would ask more than
  /// `most_asked` of them makes the best move found so far, and the result may then not be optimal.
  template <class PairsOf>
  void add_row(std::int32_t row, const PairsOf& pairs_of,
               std::int32_t most_asked = std::numeric_limits<std::int32_t>::max()) {
    // Dijkstra's search for the cheapest chain of moves. It ends at a free column, or with a row
    // that gives up its own. `reached_` lists the settled columns, and then the open ones.
    std::int32_t settled = 0;
    std::int32_t reached = 0;
    End end = {0, row, none};
    const auto scan = [&](std::int32_t from, double cost) {
      cost += rows_[from].price;
      if (cost < end.cost) end = {cost, from, none};
      pairs_of(from, [&](std::int32_t index, double weight) {
        Column& column = columns_[index];
        const double through = cost + column.price - weight;
        if (through >= std::min(end.cost, column.cost) || column.settled) return;
        if (column.row == none) {
          end = {through, from, index};
          return;
        }
        if (column.cost == unreached) reached_[reached++] = index;
        column.cost = through;
        column.finder = from;
      });
    };
    scan(row, 0);
    while (settled < std::min(reached, most_asked)) {
      std::int32_t* const next = cheapest(settled, reached, end.cost);
      if (next == nullptr) break;
      Column& column = columns_[*next];
      column.settled = true;
      std::swap(*next, reached_[settled++]);
      scan(column.row, column.cost);
    }
    rows_[row].price = -end.cost;
    reprice(reached, end.cost);
    move_along(end, row);
  }

  std::int32_t column_of(std::int32_t row) const { return rows_[row].column; }
  std::int32_t row_of(std::int32_t column) const { return columns_[column].row; }

  /// The dual solution, which proves the optimum: no pair weighs more than its two prices, a
  /// matched pair weighs just that, and whatever is single has the price 0.
  double row_price(std::int32_t row) const { return rows_[row].price; }
  double column_price(std::int32_t column) const { return columns_[column].price; }

 private:
  static constexpr double unreached = std::numeric_limits<double>::infinity();

  struct Row {
    double price = 0;
    std::int32_t column = none;
  };
  struct Column {
    double price = 0;
    std::int32_t row = none;
    // The state of one search.
    std::int32_t finder = none;
    double cost = unreached;
    bool settled = false;
  };
  /// The last move of a chain: `row` takes `column`, which is free or none.
  struct End {
    double cost;
    std::int32_t row;
    std::int32_t column;
  };

  /// The first of the cheapest open columns, or null if none costs less than `limit`.
  std::int32_t* cheapest(std::int32_t settled, std::int32_t reached, double limit) const {
    std::int32_t* found = nullptr;
    for (std::int32_t* open = reached_ + settled; open < reached_ + reached; ++open) {
      if (__builtin_expect(columns_[*open].cost >= limit, true)) continue;
      limit = columns_[*open].cost;
      found = open;
    }
    return found;
  }

  /// Makes the chain's pairs weigh just their prices, and clears the search.
  void reprice(std::int32_t reached, double chain_cost) {
    for (std::int32_t i = 0; i < reached; ++i) {
      Column& column = columns_[reached_[i]];
      if (column.settled) {
        column.price += chain_cost - column.cost;
        rows_[column.row].price -= chain_cost - column.cost;
      }
      column.cost = unreached;
      column.settled = false;
    }
  }

  /// Each row of the chain takes the column that the one after it left.
  void move_along(const End& end, std::int32_t first_row) {
    std::int32_t row = end.row;
    std::int32_t column = end.column;
    while (true) {
      if (column != none) columns_[column].row = row;
      column = std::exchange(rows_[row].column, column);
      if (row == first_row) return;
      row = columns_[column].finder;
    }
  }

  Row* rows_;
  Column* columns_;
  std::int32_t* reached_;
};

}  // namespace yawbox::detail
