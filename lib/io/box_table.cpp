#include "yawbox/io/box_table.hpp"

#include <algorithm>

#include "io/columns.hpp"

namespace yawbox::io {
namespace {

constexpr std::string_view box_names[] = {"x", "y", "z", "dx", "dy", "dz", "yaw"};
constexpr int box_width = 7;

/// One column of the CSV: a column of the table, or else numbers.
struct PrintedColumn {
  std::string_view name;
  const TableColumn* column = nullptr;
  View<const double> numbers{};
};

std::vector<PrintedColumn> printed_columns(const BoxTable& table, std::string_view first) {
  std::vector<PrintedColumn> all;
  all.reserve(box_width + 1 + table.columns.size());
  for (int k = 0; k < box_width; ++k)
    all.push_back({box_names[k], nullptr, table.boxes().middle_cols(k, 1)});
  if (table.scores) all.push_back({"score", nullptr, *table.scores});
  const auto numbers = static_cast<std::ptrdiff_t>(all.size());
  for (const TableColumn& column : table.columns) all.push_back({column.name(), &column});

  const auto bring_forward = [&](std::string_view names, auto place) {
    for (const std::string_view name : split(names, ',')) {
      const auto found = std::find_if(place, all.end(), [&](const PrintedColumn& own) {
        return !name.empty() && equal_ignoring_case(own.name, name);
      });
      if (found != all.end()) std::rotate(place++, found, found + 1);
    }
  };
  bring_forward("label,frame", all.begin() + numbers);
  bring_forward(first, all.begin());
  return all;
}

}  // namespace

void BoxTable::add_box(const Box<float>& box) {
  for (int col = 0; col < box_width; ++col)
    values.push_back(parse_number(Digits(row_of(box)(0, col)).view()).value());
}

void BoxTable::add_column(TableColumn column) {
  for (TableColumn& own : columns) {
    if (equal_ignoring_case(own.name(), column.name()))
      own.rename(detail::set_aside(own.name(), detail::names_of(columns)));
  }
  if (detail::holds_names(column)) column.spell_out();
  columns.push_back(std::move(column));
}

void BoxTable::check(const char* function) const {
  const detail::TableShape shape(function, size());
  shape.check("values", values.size(), box_width);
  if (scores) shape.check("scores", scores->size());
  shape.check(columns);
}

void write_box_table(const BoxTable& table, Output& output, std::string_view first,
                     bool has_header) {
  table.check("write_box_table");
  const std::vector<PrintedColumn> columns = printed_columns(table, first);
  CsvWriter csv(output);
  if (has_header) {
    for (const PrintedColumn& printed : columns) csv.text(printed.name);
    csv.end_row();
  }
  for (std::int64_t row = 0; row < table.size(); ++row) {
    for (const auto& [name, column, numbers] : columns) {
      column != nullptr ? csv.cell(*column, row) : csv.number(numbers(row));
    }
    csv.end_row();
  }
}

BoxTable select_rows(const BoxTable& table, View<const std::int32_t> rows) {
  table.check("select_rows");
  rows = detail::TableShape("select_rows", table.size()).check_rows(rows);
  BoxTable selected{detail::select_values(table.values, box_width, rows),
                    {},
                    detail::select_columns(table.columns, rows),
                    table.is_in_time_order,
                    table.choices};
  if (table.scores) selected.scores = detail::select_values(*table.scores, 1, rows);
  return selected;
}

}  // namespace yawbox::io
