#include "cli/drawing/trails.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

/// The rows by their frames' numbers. Frames that have names stay in the file's order.
std::vector<std::int32_t> rows_in_time(const io::TextColumn& frames) {
  std::vector<double> numbers(frames.size());
  for (std::int64_t row = 0; row < frames.size(); ++row) {
    const double number = io::parse_number(frames[row]).value_or(0);
    numbers[row] = std::isnan(number) ? 0 : number;
  }
  std::vector<std::int32_t> rows(frames.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::stable_sort(rows.begin(), rows.end(),
                   [&](std::int32_t a, std::int32_t b) { return numbers[a] < numbers[b]; });
  return rows;
}

}  // namespace

std::vector<Trail> take_trails(BoxLayer& layer) {
  const io::BoxTable& table = layer.table;
  const io::TextColumn* const tracks = io::find_column(table.columns, "track");
  if (tracks == nullptr || table.frames() == nullptr) return {};
  auto frames = io::Categories::for_frames();
  frames.ids(*table.frames());
  if (frames.names().size() < 2) return {};

  // Some trackers number each class from 0.
  const std::vector<std::int32_t> ids = io::Categories::for_frames().ids(*tracks);
  const std::vector<std::int32_t> labels = table.labels() != nullptr
                                               ? io::Categories::for_labels().ids(*table.labels())
                                               : std::vector<std::int32_t>(table.size());
  std::map<std::pair<std::int32_t, std::int32_t>, std::size_t> places;
  std::vector<Trail> trails;
  std::vector<std::int32_t> last_rows;
  for (const std::int32_t row : rows_in_time(*table.frames())) {
    const std::string_view track = (*tracks)[row];
    std::size_t place = trails.size();
    if (!track.empty() && track.front() != '-') {
      place = places.try_emplace({labels[row], ids[row]}, place).first->second;
    }
    trails.resize(std::max(trails.size(), place + 1));
    last_rows.resize(trails.size());
    trails[place].push_back({table.boxes()(row, 0), table.boxes()(row, 1)});
    last_rows[place] = row;
  }
  layer.table = io::select_rows(table, last_rows);
  layer.has_track_captions = true;
  return trails;
}

void draw_trails(Svg& svg, const MapFrame& map, const std::vector<Trail>& trails,
                 std::string_view colour, std::int64_t limit) {
  constexpr double least_step = 1;          // pixels; a shorter one does not show
  constexpr std::size_t most_bends = 2000;  // XML parsers refuse very long attributes
  if (trails.empty()) return;
  svg.open("g", {{"class", "trails"},
                 {"stroke", colour},
                 {"stroke-opacity", 0.7},
                 {"stroke-linejoin", "round"},
                 {"fill", "none"}});
  std::vector<Pixel> line;
  const auto finish_line = [&] {
    if (line.size() > 1) svg.element("polyline", {{"points", Svg::points(line)}});
    line.clear();
  };
  for (const Trail& trail : trails) {
    for (std::size_t k = 1; k < trail.size() && limit > 0; ++k) {
      const auto [from, to] = std::pair(trail[k - 1], trail[k]);
      if (!map.window.holds(from.x, from.y) && !map.window.holds(to.x, to.y)) {
        finish_line();
        continue;
      }
      if (line.size() == most_bends) finish_line();
      if (line.empty()) line.push_back(map.pixel(from.x, from.y));
      const Pixel next = map.pixel(to.x, to.y);
      if (std::hypot(next.x - line.back().x, next.y - line.back().y) < least_step) continue;
      line.push_back(next);
      --limit;
    }
    finish_line();
  }
  svg.close();
}

}  // namespace yawbox::tools
