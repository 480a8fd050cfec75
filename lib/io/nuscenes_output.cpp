// Writes submissions to the nuScenes benchmarks.

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "io/columns.hpp"
#include "io/json.hpp"
#include "io/sources.hpp"
#include "yawbox/io/nuscenes.hpp"
#include "yawbox/nuscenes_tracking.hpp"

namespace yawbox::io {
namespace submission {
namespace {

bool is_tracked(int label) {
  return std::count(nuscenes_track_labels.begin(), nuscenes_track_labels.end(), label) > 0;
}

/// Empty if the benchmark takes it.
std::string_view fault_of(const NuScenesBox& own, std::size_t samples, bool is_track) {
  if (static_cast<std::size_t>(own.sample) >= samples ||
      static_cast<std::size_t>(own.label) >= nuscenes_classes.size() ||
      static_cast<std::size_t>(own.attribute + 1) > nuscenes_attributes.size())
    return "has a sample, label or attribute that is not in its list";
  if (!is_valid(own.box) || !std::isfinite(own.score) || std::isinf(own.velocity.x) ||
      std::isinf(own.velocity.y))
    return "has a negative side, or a number that is not finite";
  if ((own.track >= 0) != is_track) return "has a track while the first has none, or the reverse";
  return is_track && !is_tracked(own.label) ? "is of a class that is not tracked" : "";
}

/// An unknown velocity is a bare NaN, which is what the devkit reads.
void append_list(const char* key, std::initializer_list<double> numbers, std::string& text) {
  text.append(",\"").append(key).append("\":[");
  for (const double number : numbers)
    text.append(std::isnan(number) ? "NaN" : Digits(number).view()) += ',';
  text.back() = ']';
}

void append_box(const NuScenesBox& own, const std::string& token,
                const std::vector<std::string>& tracks, std::string& text) {
  const auto [x, y, z, dx, dy, dz, yaw] = own.box;
  text.append("{\"sample_token\":").append(token);
  append_list("translation", {x, y, z}, text);
  append_list("size", {dy, dx, dz}, text);
  append_list("rotation", {std::cos(yaw / 2), 0, 0, std::sin(yaw / 2)}, text);
  append_list("velocity", {own.velocity.x, own.velocity.y}, text);
  const char* const kind = own.track >= 0 ? "tracking" : "detection";
  text += concat(",\"", kind, "_name\":\"", nuscenes_classes[own.label], "\",\"", kind,
                 "_score\":", Digits(own.score).view());
  if (own.track >= 0) {
    const bool is_named = static_cast<std::size_t>(own.track) < tracks.size();
    text +=
        ",\"tracking_id\":" + json_text(is_named ? tracks[own.track] : std::to_string(own.track));
  } else {
    text += concat(",\"attribute_name\":\"",
                   own.attribute < 0 ? "" : nuscenes_attributes[own.attribute], '"');
  }
  text += own.has_points ? "}" : ",\"num_pts\":0}";
}

std::string checked_meta(const std::string& meta) {
  if (meta.empty()) return "{}";
  detail::JsonReader json({std::string_view(meta), "meta"});
  std::string text = json.read_json();
  json.finish();
  return text;
}

}  // namespace
}  // namespace submission

void write_nuscenes_results(const NuScenesResults& results, const std::vector<std::string>& samples,
                            Output& output) {
  constexpr const char* function = "write_nuscenes_results";
  std::vector<std::vector<const NuScenesBox*>> lists(samples.size());
  for (const NuScenesBox& own : results.boxes) {
    if (is_padding(row_of(own.box), 0)) continue;
    const std::string_view fault =
        submission::fault_of(own, samples.size(), results.boxes.front().track >= 0);
    if (!fault.empty())
      throw Error::misuse(function, concat("box ", &own - results.boxes.data(), ' ', fault));
    lists[own.sample].push_back(&own);
    if (lists[own.sample].size() <= max_nuscenes_sample_boxes) continue;
    throw Error::misuse(function,
                        concat("the sample ", quote(samples[own.sample]), " has more than the ",
                               max_nuscenes_sample_boxes, " boxes that the benchmark allows"));
  }
  std::vector<std::string_view> sorted(samples.begin(), samples.end());
  std::sort(sorted.begin(), sorted.end());
  if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end()); twice != sorted.end())
    throw Error::misuse(function, concat("the sample ", quote(*twice), " is listed twice"));

  output.write("{\"meta\":" + submission::checked_meta(results.meta) + ",\"results\":{");
  for (std::size_t k = 0; k < samples.size(); ++k) {
    const std::string token = json_text(samples[k]);
    std::string text = concat(k > 0 ? ",\n" : "\n", token, ":[");
    for (const NuScenesBox* own : lists[k]) {
      if (own != lists[k].front()) text += ',';
      submission::append_box(*own, token, results.tracks, text);
    }
    output.write(text + ']');
  }
  output.write("}}\n");
}

void write_nuscenes_table(const BoxTable& table, const std::string& model, Output& output) {
  constexpr const char* function = "write_nuscenes_table";
  table.check(function);
  const auto column = [&](const char* name) -> const TableColumn& {
    const TableColumn* const found = find_column(table.columns, name);
    if (found != nullptr && table.scores) return *found;
    throw Error::misuse(function, concat("the table needs scores and the column ", name));
  };
  const TableColumn &frames = column("frame"), &labels = column("label");
  const TableColumn &vx = column("vx"), &vy = column("vy");
  auto names = Categories::for_frames();
  const TableColumn* const tracks = find_column(table.columns, "track");
  const TableColumn* const attributes = find_column(table.columns, "attribute");
  const std::vector<std::int32_t> ids =
      tracks != nullptr ? names.ids(*tracks) : std::vector<std::int32_t>(table.size(), -1);
  const auto position = [](const auto& list, const std::string& name) {
    const auto found = std::find(list.begin(), list.end(), name);
    return static_cast<std::int8_t>(found == list.end() ? -1 : found - list.begin());
  };

  std::vector<std::string> samples;
  NuScenesResults results{{}, detail::read_nuscenes_outline(model, samples), names.names()};
  std::unordered_map<std::string_view, std::int32_t> positions;
  for (const std::string& token : samples) positions.emplace(token, positions.size());
  std::vector<NuScenesBox> boxes;
  for (std::int64_t row = 0; row < table.size(); ++row) {
    const auto sample = positions.find(frames.text(row));
    if (sample == positions.end())
      throw Error::bad_file(model, "lacks the sample " + quote(frames.text(row)));
    const std::int8_t label = position(nuscenes_classes, labels.text(row));
    if (label < 0 || (tracks != nullptr && !submission::is_tracked(label))) continue;
    boxes.push_back(
        {box_at(table.boxes(), row),
         {vx.number(row), vy.number(row)},
         (*table.scores)[row],
         sample->second,
         label,
         position(nuscenes_attributes, attributes != nullptr ? attributes->text(row) : ""),
         true,
         ids[row]});
  }
  std::stable_sort(boxes.begin(), boxes.end(), [](auto& a, auto& b) { return a.score > b.score; });
  std::vector<int> counts(samples.size());
  std::copy_if(
      boxes.begin(), boxes.end(), std::back_inserter(results.boxes),
      [&](const NuScenesBox& own) { return ++counts[own.sample] <= max_nuscenes_sample_boxes; });
  write_nuscenes_results(results, samples, output);
}

}  // namespace yawbox::io
