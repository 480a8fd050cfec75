#include "cli/eval/layout.hpp"

#include <algorithm>
#include <cmath>

#include "cli/drawing/svg.hpp"
#include "cli/progress.hpp"
#include "yawbox/io/box_file.hpp"
#include "yawbox/io/text.hpp"
#include "yawbox/names.hpp"

namespace yawbox::tools {
namespace {

using Cell = ScoreTable::Cell;

std::size_t characters(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; });
}

bool is_text(const Cell& cell) { return std::holds_alternative<std::string>(cell); }

double number_of(const Cell& cell) {
  const auto* const count = std::get_if<std::int64_t>(&cell);
  return count != nullptr ? static_cast<double>(*count) : std::get<double>(cell);
}

struct RankedMistake {
  double score;  ///< infinite for a miss, and where there is none
  const MistakenBox* box;
};

/// The worst frame first, and equally bad ones in order of appearance. Each has its misses, and
/// then its false positives from the highest score down.
std::vector<std::vector<RankedMistake>> by_frame(const MistakeList& mistakes) {
  std::vector<std::vector<RankedMistake>> frames;
  std::vector<std::optional<std::size_t>> positions(mistakes.frames.size());
  for (const MistakenBox& own : mistakes.boxes) {
    std::optional<std::size_t>& position = positions[own.frame];
    if (!position) {
      position = frames.size();
      frames.emplace_back();
    }
    frames[*position].push_back(
        {own.is_miss || std::isnan(own.score) ? HUGE_VAL : own.score, &own});
  }
  for (std::vector<RankedMistake>& frame : frames) {
    std::stable_sort(frame.begin(), frame.end(),
                     [](const auto& a, const auto& b) { return a.score > b.score; });
  }
  std::stable_sort(frames.begin(), frames.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  return frames;
}

}  // namespace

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

std::string text_of(const Cell& cell, std::optional<int> decimals) {
  if (is_text(cell)) return std::get<std::string>(cell);
  const double number = number_of(cell);
  if (std::isnan(number)) return "-";
  return decimals ? fixed(number, *decimals) : io::Digits(number).string();
}

std::string text_of(const ScoreTable& table, std::size_t name_columns) {
  TextRows lines(1);
  for (const ScoreTable::Column& column : table.columns) lines.back().push_back(column.name);
  for (const std::vector<Cell>& row : table.rows) {
    lines.emplace_back();
    for (std::size_t k = 0; k < row.size(); ++k) {
      lines.back().push_back(text_of(row[k], table.columns[k].decimals));
    }
  }
  return align_columns(lines, name_columns);
}

ScoreTable part_of(const ScoreTable& table, const std::vector<std::string>& columns,
                   const std::vector<std::string>& whole_in) {
  const auto is_among = [&](std::size_t k, const std::vector<std::string>& names) {
    return std::count(names.begin(), names.end(), table.columns[k].name) > 0;
  };
  ScoreTable part;
  for (std::size_t k = 0; k < table.columns.size(); ++k) {
    if (is_among(k, columns)) part.columns.push_back(table.columns[k]);
  }
  for (const std::vector<Cell>& row : table.rows) {
    std::vector<Cell> cells;
    bool is_whole = true;
    for (std::size_t k = 0; k < row.size(); ++k) {
      if (is_among(k, columns)) cells.push_back(row[k]);
      if (is_among(k, whole_in)) is_whole = is_whole && row[k] == Cell("all");
    }
    if (is_whole) part.rows.push_back(std::move(cells));
  }
  return part;
}

void write_csv(const ScoreTable& table, io::Output& output) {
  io::CsvWriter csv(output);
  for (const ScoreTable::Column& column : table.columns) csv.text(column.name);
  csv.end_row();
  for (std::vector<Cell> row : table.rows) {
    row.resize(table.columns.size());
    for (const Cell& cell : row) {
      if (is_text(cell)) {
        csv.text(std::get<std::string>(cell));
      } else if (std::isnan(number_of(cell))) {
        csv.text("");
      } else {
        csv.number(number_of(cell));
      }
    }
    csv.end_row();
  }
}

void write_csv(const MistakeList& mistakes, const std::optional<std::string>& set, bool with_header,
               io::Output& output) {
  io::CsvWriter csv(output);
  if (with_header) {
    // A miss has no score, and a column named `score` could not be left empty.
    for (const char* name : {"frame", "frame_errors", "error", "label", "confidence",
                             mistakes.by_distance ? "distance" : "iou", "row", "x", "y", "z", "dx",
                             "dy", "dz", "yaw"}) {
      csv.text(name);
    }
    if (mistakes.has_kinds) csv.text("error_kind");
    if (mistakes.has_tracks) csv.text("track").text("previous_track");
    if (!mistakes.sequences.empty()) csv.text("sequence");
    if (mistakes.has_levels) csv.text("level");
    if (mistakes.uncalibrated) csv.text(io::axes_column);
    if (set) csv.text("results");
    csv.end_row();
  }
  const auto write_if = [&](bool has_value, double value) -> io::CsvWriter& {
    return has_value ? csv.number(value) : csv.text("");
  };
  Progress progress("listing errors");
  std::int64_t done = 0;
  for (const std::vector<RankedMistake>& frame : by_frame(mistakes)) {
    const auto count = static_cast<std::int64_t>(frame.size());
    for (const auto [score, own] : frame) {
      csv.text(mistakes.frames[own->frame]).integer(count);
      csv.text(own->is_miss ? "miss" : own->previous_track < 0 ? "false_alarm" : "id_switch");
      csv.text(mistakes.labels[own->label]);
      write_if(std::isfinite(score), score);
      write_if(std::isfinite(own->closest), own->closest).integer(own->row);
      const auto [x, y, z, dx, dy, dz, yaw] = own->box;
      for (const double value : {x, y, z, dx, dy, dz, std::remainder(yaw, 2 * pi)})
        csv.number(value);
      if (mistakes.has_kinds) csv.text(short_name_of(own->kind));
      for (const std::int32_t track : {own->track, own->previous_track}) {
        if (mistakes.has_tracks) csv.text(track < 0 ? "" : mistakes.tracks[track].c_str());
      }
      if (!mistakes.sequences.empty()) csv.text(mistakes.sequences[own->frame]);
      if (mistakes.has_levels) write_if(own->is_miss, own->level);
      if (mistakes.uncalibrated) csv.text(io::renamed_axes);
      if (set) csv.text(*set);
      csv.end_row();
    }
    progress.update(done += count, static_cast<std::int64_t>(mistakes.boxes.size()));
  }
}

Json::Json(const std::string& text) : text_(io::json_text(text)) {}

Json::Json(double number) : text_(std::isfinite(number) ? io::Digits(number).view() : "null") {}

Json::Json(const ScoreTable& table) {
  std::vector<Json> rows;
  for (const std::vector<Cell>& row : table.rows) {
    Members members;
    for (std::size_t k = 0; k < row.size(); ++k) {
      const auto* const text = std::get_if<std::string>(&row[k]);
      if (text != nullptr && text->empty()) continue;
      members.emplace_back(table.columns[k].name,
                           text != nullptr ? Json(*text) : Json(number_of(row[k])));
    }
    rows.push_back(object(members));
  }
  *this = list(rows);
}

Json Json::object(const Members& members) {
  Json json = raw("{");
  for (const auto& [key, value] : members) json.add(Json(key).text_ + ": " + value.text_);
  return json.close('}');
}

Json Json::list(const std::vector<Json>& items) {
  Json json = raw("[");
  for (const Json& item : items) json.add(item.text_);
  return json.close(']');
}

Json Json::raw(std::string text) {
  Json json;
  json.text_ = std::move(text);
  return json;
}

void Json::add(const std::string& item) {
  text_ += text_.size() > 1 ? ",\n  " : "\n  ";
  for (const char c : item) {
    text_ += c;
    if (c == '\n') text_ += "  ";
  }
}

Json Json::close(char bracket) { return raw(text_ + (text_.size() > 1 ? "\n" : "") + bracket); }

}  // namespace yawbox::tools
