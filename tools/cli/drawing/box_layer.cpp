#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "cli/drawing/layers.hpp"
#include "yawbox/corners.hpp"
#include "yawbox/io/footprint.hpp"
#include "yawbox/io/pose_table.hpp"
#include "yawbox/names.hpp"

namespace yawbox::tools {
namespace {

constexpr double caption_size = 11;
/// Among more boxes than this, captions hide more than they tell.
constexpr std::size_t max_captions = 400;
/// In characters: a longer label would cover the neighbouring boxes.
constexpr std::size_t longest_label = 24;
/// In pixels. SVG has no infinity.
constexpr double farthest = 1e9;

/// The corners of the boxes, one box at a time, so that millions take no memory.
class BoxCorners {
 public:
  explicit BoxCorners(const io::BoxTable& table) : boxes_(table.boxes()) {}

  /// Front left, front right, rear right, rear left.
  std::array<std::array<double, 2>, 4> operator[](std::int64_t row) {
    double c[24];
    box_corners(boxes_.middle_rows(row, 1), View<double>(c, 1, 24), workspace_);
    return {{{c[0], c[1]}, {c[3], c[4]}, {c[6], c[7]}, {c[9], c[10]}}};
  }

  Window bounds(std::int64_t row) {
    const auto corners = (*this)[row];
    Window window{corners[0][0], corners[0][1], corners[0][0], corners[0][1]};
    for (const auto& [x, y] : corners) window.include(x, y);
    return window;
  }

 private:
  View<const double> boxes_;
  Workspace workspace_;
};

Pixel between(Pixel a, Pixel b, double share) {
  return {a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
}

/// A chevron that points at the middle of the front edge.
std::vector<Pixel> heading_mark(const std::vector<Pixel>& outline) {
  return {between(outline[0], outline[3], 0.3), between(outline[0], outline[1], 0.5),
          between(outline[1], outline[2], 0.3)};
}

void draw_footprint(Svg& svg, const MapFrame& map, std::string_view text, double clearance) {
  constexpr double overhead = 2;  // metres; a filled ceiling would hide what stands under it
  constexpr std::size_t most_corners = 128;  // more do not show, and the picture's size is bounded
  const std::vector<Vector2<double>> ring = io::parse_footprint(text, io::footprint_column);
  std::vector<Pixel> outline;
  const std::size_t count = std::min(ring.size(), most_corners);
  for (std::size_t k = 0; k < count; ++k) {
    const auto [x, y] = ring[k * ring.size() / count];
    const Pixel at = map.pixel(x, y);
    outline.push_back(
        {std::clamp(at.x, -farthest, farthest), std::clamp(at.y, -farthest, farthest)});
  }
  if (outline.empty()) return;
  svg.element("polygon", {{"class", "footprint"},
                          {"points", Svg::points(outline)},
                          {"stroke-width", 0.6},
                          {"fill-opacity", clearance > overhead ? 0.0 : 0.3}});
}

std::string caption_of(const BoxLayer& layer, std::int64_t row, double speed) {
  if (layer.has_speed_captions) return speed > 0 ? fixed(speed, 1) + " m/s" : "";
  const io::BoxTable& table = layer.table;
  std::string caption =
      table.labels() != nullptr ? Svg::shorten((*table.labels())[row], longest_label) : "";
  const char* const gap = caption.empty() ? "" : " ";
  if (layer.has_track_captions) {
    const std::string track = io::find_column(table.columns, "track")->text(row);
    if (!track.empty()) caption += gap + ('#' + Svg::shorten(track, longest_label));
  } else if (table.scores && !std::isnan((*table.scores)[row])) {
    caption += gap + fixed((*table.scores)[row], 2);
  }
  return caption;
}

/// Whether it has one frame's tracks, and no class but the one that `track` gives for want of any.
bool holds_unnamed_tracks(const io::BoxTable& table) {
  if (io::find_column(table.columns, "motion") == nullptr) return false;
  for (std::int64_t row = 0; row < table.size(); ++row) {
    if (table.labels() != nullptr && (*table.labels())[row] != "object") return false;
    if (table.frames() != nullptr && (*table.frames())[row] != (*table.frames())[0]) return false;
  }
  return true;
}

/// Places for a caption of that size around a box, the best first.
std::array<Window, 4> caption_places(const Window& box, double width, double height) {
  constexpr double gap = 2;
  const auto at = [&](double left, double top) {
    return Window{left, top, left + width, top + height};
  };
  const double centred_left = (box.min_x + box.max_x - width) / 2;
  const double centred_top = (box.min_y + box.max_y - height) / 2;
  return {at(centred_left, box.min_y - gap - height), at(centred_left, box.max_y + gap),
          at(box.max_x + gap, centred_top), at(box.min_x - gap - width, centred_top)};
}

}  // namespace

std::vector<BoxLayer> layers_by_label(const std::string& name, const io::BoxTable& table) {
  const bool is_by_motion = holds_unnamed_tracks(table);
  const io::TableColumn* const column =
      is_by_motion ? io::find_column(table.columns, "motion") : table.labels();
  if (column == nullptr) return {{name, table}};
  auto labels = io::Categories::for_labels();
  if (is_by_motion) {
    // All of them, so that each keeps its colour from frame to frame.
    for (const EnumName& state : enum_names<MotionState>) labels.id(state.full);
  }
  const std::vector<std::int32_t> ids = labels.ids(*column);
  if (ids.empty() || labels.names().size() > layer_colours.size()) return {{name, table}};

  std::vector<std::vector<std::int32_t>> rows(labels.names().size());
  for (std::size_t row = 0; row < ids.size(); ++row) {
    rows[ids[row]].push_back(static_cast<std::int32_t>(row));
  }
  std::vector<BoxLayer> layers;
  for (std::size_t id = 0; id < rows.size(); ++id) {
    const std::string& label = labels.names()[id];
    layers.push_back({label.empty() ? "no label" : label, io::select_rows(table, rows[id])});
    layers.back().has_speed_captions = is_by_motion;
  }
  // Colours then do not depend on the order of the rows.
  std::sort(layers.begin(), layers.end(),
            [](const BoxLayer& a, const BoxLayer& b) { return a.name < b.name; });
  return layers;
}

bool is_error_list(const io::BoxTable& table) {
  return io::find_column(table.columns, "error") != nullptr &&
         io::find_column(table.columns, "frame_errors") != nullptr;
}

std::vector<BoxLayer> layers_by_error(const io::BoxTable& table) {
  // Positions in `layer_colours`. The first two are left for the truth and the predictions.
  const std::map<std::string, std::size_t> colours = {
      {"missed", 2},     {"miss", 2},        {"placement", 3}, {"class", 4},
      {"background", 5}, {"false_alarm", 5}, {"duplicate", 6}, {"id_switch", 6}};
  const io::TableColumn& errors = *io::find_column(table.columns, "error");
  const io::TableColumn* const kinds = io::find_column(table.columns, "error_kind");
  std::map<std::pair<std::string, bool>, std::vector<std::int32_t>> groups;
  for (std::int32_t row = 0; row < table.size(); ++row) {
    const std::string kind = (kinds != nullptr ? *kinds : errors).text(row);
    groups[{colours.count(kind) != 0 ? kind : "other", errors.text(row) == "miss"}].push_back(row);
  }
  std::vector<BoxLayer> layers;
  for (const auto& [key, rows] : groups) {
    const auto& [kind, is_miss] = key;
    BoxLayer& layer = layers.emplace_back(BoxLayer{
        is_miss && kind.rfind("miss", 0) != 0 ? kind + ": truth" : kind,
        io::select_rows(table, rows), is_miss ? BoxLayer::Style::dashed : BoxLayer::Style::solid});
    layer.has_trails = false;
    layer.colour = layer_colours[colours.count(kind) != 0 ? colours.at(kind) : 7];
    if (const io::TableColumn* const scores = io::find_column(layer.table.columns, "confidence")) {
      layer.table.scores.emplace();
      for (std::int64_t row = 0; row < scores->size(); ++row)
        layer.table.scores->push_back(scores->number(row));
    }
  }
  return layers;
}

std::vector<Window> footprint_bounds(const io::BoxTable& table) {
  BoxCorners corners(table);
  std::vector<Window> bounds(table.size());
  for (std::int64_t row = 0; row < table.size(); ++row) bounds[row] = corners.bounds(row);
  return bounds;
}

void open_layer_style(Svg& svg, BoxLayer::Style style, std::string_view colour) {
  svg.open("g", {{"stroke", colour},
                 {"stroke-width", 1.4},
                 {"stroke-dasharray", style == BoxLayer::Style::dashed ? "4 3" : "none"},
                 {"stroke-linejoin", "round"},
                 {"fill", colour},
                 {"fill-opacity", style == BoxLayer::Style::solid ? 0.1 : 0.0}});
}

void draw_arrow(Svg& svg, Pixel tail, Pixel tip) {
  constexpr double longest_head = 7;  // pixels
  const double share = std::min(longest_head / std::hypot(tip.x - tail.x, tip.y - tail.y), 0.5);
  const Pixel neck = between(tip, tail, share);
  const Pixel side{(tip.y - neck.y) / 2, (neck.x - tip.x) / 2};
  svg.element("polyline", {{"class", "velocity"},
                           {"points", Svg::points({tail,
                                                   tip,
                                                   {neck.x + side.x, neck.y + side.y},
                                                   {neck.x - side.x, neck.y - side.y},
                                                   tip})},
                           {"stroke-width", 2},
                           {"fill-opacity", 1}});
}

std::int64_t BoxPainter::draw(const BoxLayer& layer, std::int64_t limit) {
  BoxCorners corners(layer.table);
  const io::TableColumn* const footprints = io::footprints_of(layer.table);
  const io::TableColumn* const clearances = io::find_column(layer.table.columns, "clearance");
  const io::TableColumn* const vx = io::find_column(layer.table.columns, "vx");
  const io::TableColumn* const vy = io::find_column(layer.table.columns, "vy");
  std::int64_t drawn = 0;
  open_layer_style(svg_, layer.style, layer.colour);
  for (std::int64_t row = 0; row < layer.table.size() && drawn < limit; ++row) {
    const Window bounds = corners.bounds(row);
    if (!map_.window.meets(bounds)) continue;
    ++drawn;
    if (footprints != nullptr)
      draw_footprint(svg_, map_, (*footprints)[row],
                     clearances != nullptr ? clearances->number(row) : 0);
    std::vector<Pixel> outline;
    for (const auto& [x, y] : corners[row]) outline.push_back(map_.pixel(x, y));
    svg_.element("polygon", {{"points", Svg::points(outline)}});
    if (layer.has_headings)
      svg_.element("polyline", {{"points", Svg::points(heading_mark(outline))}});
    const double speed =
        vx != nullptr && vy != nullptr ? std::hypot(vx->number(row), vy->number(row)) : 0;
    constexpr double shortest = 2;  // pixels
    if (speed * map_.pixels_per_metre > shortest && speed * map_.pixels_per_metre < farthest) {
      const Box<double> box = box_at(layer.table.boxes(), row);
      draw_arrow(svg_, map_.pixel(box.x, box.y),
                 map_.pixel(box.x + vx->number(row), box.y + vy->number(row)));
      has_arrows_ = true;
    }
    const Pixel top_left = map_.pixel(bounds.min_x, bounds.max_y);
    const Pixel bottom_right = map_.pixel(bounds.max_x, bounds.min_y);
    captions_.push_back({layer.has_captions ? caption_of(layer, row, speed) : "",
                         layer.colour,
                         {top_left.x, top_left.y, bottom_right.x, bottom_right.y}});
  }
  svg_.close();
  return drawn;
}

void BoxPainter::draw_captions() {
  if (captions_.size() > max_captions) return;
  const Window area{map_.corner.x, map_.corner.y, map_.corner.x + map_.width(),
                    map_.corner.y + map_.height()};
  std::vector<Window> taken;
  const auto is_free = [&](const Window& place) {
    const auto meets = [&place](const Window& other) { return place.meets(other); };
    return area.holds(place.min_x, place.min_y) && area.holds(place.max_x, place.max_y) &&
           std::none_of(taken.begin(), taken.end(), meets);
  };
  const auto is_clear = [&](const Window& place) {
    const auto covers = [&place](const Caption& other) { return place.meets(other.box); };
    return is_free(place) && std::none_of(captions_.begin(), captions_.end(), covers);
  };

  svg_.open("g", {{"font-size", caption_size}, {"text-anchor", "middle"}});
  for (const Caption& caption : captions_) {
    if (caption.text.empty()) continue;
    const double width = Svg::text_width(caption.text) * caption_size + 2;
    const auto places = caption_places(caption.box, width, caption_size + 2);
    auto place = std::find_if(places.begin(), places.end(), is_clear);
    if (place == places.end()) place = std::find_if(places.begin(), places.end(), is_free);
    if (place == places.end()) continue;
    taken.push_back(*place);
    svg_.element("rect", {{"x", place->min_x},
                          {"y", place->min_y},
                          {"width", place->width()},
                          {"height", place->height()},
                          {"rx", 2},
                          {"fill", map_background},
                          {"fill-opacity", 0.7}});
    svg_.element(
        "text",
        {{"x", place->min_x + width / 2}, {"y", place->max_y - 2.5}, {"fill", caption.colour}},
        caption.text);
  }
  svg_.close();
}

std::vector<Trail> take_trails(BoxLayer& layer) {
  const io::BoxTable& table = layer.table;
  const io::TableColumn* const tracks = io::find_column(table.columns, "track");
  if (!layer.has_trails || tracks == nullptr || table.frames() == nullptr) return {};
  const std::vector<io::TimedFrame> frames = io::frames_in_order(table);
  if (frames.size() < 2) return {};

  // Some trackers number each class from 0.
  const std::vector<std::int32_t> ids = io::Categories::for_frames().ids(*tracks);
  const std::vector<std::int32_t> labels = table.labels() != nullptr
                                               ? io::Categories::for_labels().ids(*table.labels())
                                               : std::vector<std::int32_t>(table.size());
  std::map<std::pair<std::int32_t, std::int32_t>, std::size_t> places;
  std::vector<Trail> trails;
  std::vector<std::int32_t> last_rows;
  for (const io::TimedFrame& frame : frames) {
    if (&frame != frames.data() && frame.drive != (&frame - 1)->drive) places.clear();
    for (const std::int32_t row : frame.rows) {
      const std::string track = tracks->text(row);
      std::size_t place = trails.size();
      if (!track.empty() && track.front() != '-') {
        place = places.try_emplace({labels[row], ids[row]}, place).first->second;
      }
      trails.resize(std::max(trails.size(), place + 1));
      last_rows.resize(trails.size());
      trails[place].push_back({table.boxes()(row, 0), table.boxes()(row, 1)});
      last_rows[place] = row;
    }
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
