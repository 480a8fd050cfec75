#include "cli/eval/sheet.hpp"

#include <algorithm>
#include <cmath>

#include "cli/drawing/svg.hpp"
#include "yawbox/io/table.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

std::size_t characters(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

Cell::Cell(std::optional<double> value, int decimals) : text("-"), is_numeric(true) {
  if (!value || std::isnan(*value)) return;
  number = value;
  text = fixed(*value, decimals);
}

Cell exact(double value) {
  Cell cell(value, 0);
  cell.text = io::Digits(value).string();
  return cell;
}

void Sheet::write_table(io::Output& output) const {
  TextRows lines = {columns};
  for (const std::vector<Cell>& row : rows) {
    lines.emplace_back();
    for (const Cell& cell : row) lines.back().push_back(cell.text);
  }
  output.write(align_columns(lines, name_columns));
}

void Sheet::write_csv(io::Output& output) const {
  io::CsvWriter csv(output);
  for (const std::string& name : columns) csv.text(name);
  csv.end_row();
  for (std::vector<Cell> row : rows) {
    row.resize(columns.size());
    for (const Cell& cell : row) {
      if (cell.number) {
        csv.number(*cell.number);
      } else {
        csv.text(cell.is_numeric ? "" : cell.text);
      }
    }
    csv.end_row();
  }
}

void Sheet::write_json(JsonWriter& json) const {
  const auto write_members = [&](const std::vector<Cell>& row) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      if (row[k].is_numeric) {
        json.key(columns[k]).number(row[k].number);
      } else if (!row[k].text.empty()) {
        json.key(columns[k]).text(row[k].text);
      }
    }
  };
  json.list([&] {
    for (const std::vector<Cell>& row : rows) json.object([&] { write_members(row); });
  });
}

std::string align_columns(const TextRows& rows, std::size_t left_columns) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t k = 0; k < row.size(); ++k)
      widths[k] = std::max(widths[k], characters(row[k]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t k = 0; k < row.size(); ++k) {
      const std::string padding(widths[k] - characters(row[k]), ' ');
      line.append(k < left_columns ? row[k] + padding : padding + row[k]).append("  ");
    }
    line.erase(line.find_last_not_of(' ') + 1);
    // A name from a file must not steer the terminal.
    const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
    std::replace_if(line.begin(), line.end(), is_control, ' ');
    text.append(line).append("\n");
  }
  return text;
}

}  // namespace yawbox::tools
