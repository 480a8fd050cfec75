#include "yawbox/io/box_table.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "io/text/rows.hpp"
#include "io/text/table_reader.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace {

constexpr std::string_view number_names[] = {"x", "y", "z", "dx", "dy", "dz", "yaw", "score"};
constexpr int box_width = 7;
constexpr int score_index = 7;
/// About a millisecond of parsing, beside which the callback costs nothing.
constexpr int rows_per_progress = 4096;

void check_numbers(const detail::TableReader& reader) {
  for (int k = 0; k <= score_index; ++k) {
    const double value = reader.numbers()[k];
    if (!std::isfinite(value)) {
      reader.fail(detail::number_problem(number_names[k], Digits(value).view()));
    }
    if (k >= 3 && k < 6 && value < 0) {
      reader.fail(std::string(number_names[k]) + " is " + Digits(value).string() +
                  ", but a side cannot be negative");
    }
  }
}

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

BoxTable parse_box_table(std::string_view text, const std::string& name) {
  RowLines lines;
  return parse_box_table(text, name, lines, {});
}

BoxTable parse_box_table(std::string_view text, const std::string& name, RowLines& lines,
                         const ProgressCallback& progress) {
  detail::TableReader reader({text, name}, {std::begin(number_names), std::end(number_names)},
                             box_width);
  BoxTable table;
  const std::size_t rows = reader.estimate_rows();
  table.values.reserve(rows * box_width);
  if (reader.has("score")) table.scores.emplace().reserve(rows);
  reader.reserve_text(rows);
  const bool has_labels = reader.has("label");
  const TextColumn* const frames =
      reader.has("frame") ? find_column(reader.text_columns(), "frame") : nullptr;

  const auto bytes = static_cast<std::int64_t>(text.size());
  lines = {};
  for (std::int64_t row = 0; reader.next(); ++row) {
    if (progress && row % rows_per_progress == 0) progress(bytes - reader.bytes_left(), bytes);
    lines.add(row, reader.line());
    check_numbers(reader);
    if (frames != nullptr && (*frames)[frames->size() - 1].empty()) reader.fail("frame is empty");
    const std::vector<double>& numbers = reader.numbers();
    table.values.insert(table.values.end(), numbers.begin(), numbers.begin() + box_width);
    if (table.scores) table.scores->push_back(numbers[score_index]);
  }

  table.columns = reader.take_text_columns();
  for (TextColumn& column : table.columns) {
    if (has_labels && &column == table.labels()) column.rename("label");
    if (frames != nullptr && &column == table.frames()) column.rename("frame");
  }
  return table;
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
