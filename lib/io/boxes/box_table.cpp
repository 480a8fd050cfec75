#include "yawbox/io/box_table.hpp"

#include <algorithm>
#include <iterator>

#include "io/text/rows.hpp"

namespace yawbox::io {
namespace {

constexpr std::string_view number_names[] = {"x", "y", "z", "dx", "dy", "dz", "yaw", "score"};
constexpr int box_width = 7;
constexpr int score_index = 7;

/// `label`, `frame` and the rest, but for `leading`.
std::vector<const TextColumn*> trailing_columns(const BoxTable& table, const TextColumn* leading) {
  std::vector<const TextColumn*> order;
  const auto add = [&](const TextColumn* column) {
    const bool is_placed = std::find(order.begin(), order.end(), column) != order.end();
    if (column != nullptr && column != leading && !is_placed) order.push_back(column);
  };
  add(table.labels());
  add(table.frames());
  for (const TextColumn& column : table.columns) add(&column);
  return order;
}

}  // namespace

std::int64_t RowLines::line_of(std::int64_t row) const {
  const auto after = std::partition_point(runs_.begin(), runs_.end(),
                                          [row](const Run& run) { return run.first_row <= row; });
  return after == runs_.begin() ? 0 : row + std::prev(after)->offset;
}

void write_box_table(const BoxTable& table, Output& output, std::string_view leading_column) {
  const detail::Rows rows("write_box_table", table.size());
  rows.check("values", table.values, box_width);
  if (table.scores) rows.check("scores", *table.scores, 1);
  rows.check(table.columns);

  const TextColumn* const leading =
      leading_column.empty() ? nullptr : find_column(table.columns, leading_column);
  const std::vector<const TextColumn*> trailing = trailing_columns(table, leading);

  CsvWriter csv(output);
  if (leading != nullptr) csv.text(leading->name());
  for (int k = 0; k < box_width; ++k) csv.text(number_names[k]);
  if (table.scores) csv.text(number_names[score_index]);
  for (const TextColumn* column : trailing) csv.text(column->name());
  csv.end_row();

  const View<const double> boxes = table.boxes();
  for (std::int64_t row = 0; row < boxes.rows(); ++row) {
    if (leading != nullptr) csv.text((*leading)[row]);
    for (int k = 0; k < box_width; ++k) csv.number(boxes(row, k));
    if (table.scores) csv.number((*table.scores)[row]);
    for (const TextColumn* column : trailing) csv.text((*column)[row]);
    csv.end_row();
  }
}

BoxTable select_rows(const BoxTable& table, View<const std::int32_t> rows) {
  detail::Rows all("select_rows", table.size());
  all.choose(rows);
  BoxTable selected{all.pick("values", table.values, box_width), {}, all.pick(table.columns)};
  if (table.scores) selected.scores = all.pick("scores", *table.scores, 1);
  return selected;
}

}  // namespace yawbox::io
