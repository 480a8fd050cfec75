// Reads submissions to the nuScenes benchmarks.

#include "io/nuscenes_records.hpp"
#include "yawbox/nuscenes_tracking.hpp"

namespace yawbox::io {
namespace {

using detail::BoxColumns;
using detail::Index;
using detail::JsonReader;
using detail::Node;
using std::int32_t;

void check_sample(const Node& record, std::string_view sample_token) {
  // The devkit would filter such a box in one sample, and match it in the other.
  if (const Node own = record["sample_token"]; own.text() != sample_token) {
    own.fail("is " + quote(own.text()) + ", but the box is listed under another sample");
  }
}

/// Numbers the ids of a tracking submission.
class TrackIds {
 public:
  int32_t of(std::string_view id, std::vector<std::string>& names) {
    if (const int32_t* const known = numbers_.find(id)) return *known;
    names.emplace_back(id);
    return numbers_.add(id) = static_cast<int32_t>(names.size() - 1);
  }

 private:
  Index<int32_t> numbers_{""};
};

std::int8_t tracked_label(const Node& record) {
  static const auto names = [] {
    std::vector<std::string_view> tracked(nuscenes_track_labels.size());
    for (std::size_t k = 0; k < tracked.size(); ++k)
      tracked[k] = nuscenes_classes[nuscenes_track_labels[k]];
    return tracked;
  }();
  return nuscenes_track_labels[position_of(record["tracking_name"].text(), names, "class of tracks",
                                           record)];
}

NuScenesBox read_prediction(const Node& record, std::string_view sample_token, bool is_track) {
  check_sample(record, sample_token);
  NuScenesBox box;
  box.box = upright_box(record);
  const auto [vx, vy] = record["velocity"].numbers<2>(true);
  box.velocity = {vx, vy};
  box.score = record[is_track ? "tracking_score" : "detection_score"].number();
  if (is_track) {
    box.label = tracked_label(record);
  } else {
    box.label = position_of(record["detection_name"].text(),
                            detail::sized_names<nuscenes_classes>(), "class", record);
    box.attribute = attribute_named(record["attribute_name"].text(), record);
  }
  const std::optional<Node> points = record.find("num_pts");
  box.has_points = !points || std::trunc(points->number()) != 0;
  return box;
}

/// Calls `read_sample(token)` to consume each sample's list. Returns `meta`, or an empty text.
template <class ReadSample>
std::string read_submission(JsonReader& json, const ReadSample& read_sample) {
  std::string meta;
  bool has_results = false;
  json.each_member([&](const std::string& key) {
    if (key == "meta") {
      meta = json.read_json();
    } else if (key == "results") {
      has_results = true;
      json.each_member(read_sample);
    } else {
      json.skip();
    }
  });
  json.finish();
  if (!has_results) {
    throw Error::bad_file(json.window().name(),
                          "has no \"results\", so it is no nuScenes result file");
  }
  return meta;
}

}  // namespace

NuScenesResults read_nuscenes_results(const std::string& path, const NuScenesSplit& split,
                                      const ProgressCallback& progress, bool are_tracks) {
  const std::vector<NuScenesSample>& samples = split.truth.samples;
  std::unordered_map<std::string_view, std::int32_t> missing;
  for (std::size_t i = 0; i < samples.size(); ++i) missing.emplace(samples[i].token, i);
  const auto positions = missing;

  detail::refuse_recording(path);
  JsonReader json({path, progress});
  NuScenesResults results;
  constexpr std::int64_t least_box_bytes = 150;  // its keys and brackets
  detail::reserve_pages(results.boxes,
                        std::min<std::size_t>(json.window().total() / least_box_bytes,
                                              samples.size() * max_nuscenes_sample_boxes));
  TrackIds track_ids;
  results.meta = read_submission(json, [&](const std::string& token) {
    const auto sample = positions.find(token);
    if (sample == positions.end()) {
      if (split.is_built_in) json.fail("this sample is not in the split " + quote(split.name));
      return json.skip();
    }
    if (missing.erase(token) == 0) json.fail("this sample is listed twice");
    int count = 0;
    json.each_item([&] {
      const Node record = json.read();
      if (results.boxes.empty() && record.has("tracking_name") && !record.has("detection_name"))
        are_tracks = true;
      NuScenesBox& box = results.boxes.emplace_back(read_prediction(record, token, are_tracks));
      box.sample = sample->second;
      if (are_tracks) box.track = track_ids.of(record["tracking_id"].name(), results.tracks);
      if (++count <= max_nuscenes_sample_boxes) return;
      json.fail("the benchmark allows a sample " + std::to_string(max_nuscenes_sample_boxes) +
                " boxes at most");
    });
  });

  for (const NuScenesSample& sample : samples) {
    if (missing.count(sample.token) == 0) continue;
    throw Error::bad_file(path, "lacks " + std::to_string(missing.size()) + " of the " +
                                    std::to_string(samples.size()) + " samples of the split " +
                                    quote(split.name) + ", starting with " + quote(sample.token) +
                                    ". A sample without detections needs an empty list");
  }
  if (results.meta.empty()) {
    throw Error::bad_file(path, "has no \"meta\", which the benchmark requires; it may be {}");
  }
  if (!split.is_built_in) {
    std::stable_sort(results.boxes.begin(), results.boxes.end(),
                     [](const auto& a, const auto& b) { return a.sample < b.sample; });
  }
  return results;
}

std::string detail::read_nuscenes_outline(const std::string& path,
                                          std::vector<std::string>& samples) {
  JsonReader json({path, ProgressCallback()});
  return read_submission(json, [&](const std::string& token) {
    samples.push_back(token);
    json.each_item([&] { json.skip(); });
  });
}

bool detail::holds_nuscenes_results(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  const std::string_view key = text.substr(std::min(text.find('"'), text.size()));
  return first != std::string_view::npos && text[first] == '{' &&
         (starts_with(key, "\"meta\"") || starts_with(key, "\"results\""));
}

BoxTable parse_nuscenes_boxes(std::string_view text, const std::string& name) {
  JsonReader json({text, name});
  BoxTable table;
  BoxColumns columns;
  std::vector<double>& scores = table.scores.emplace();
  table.is_in_time_order = false;
  read_submission(json, [&](const std::string& token) {
    json.each_item([&] {
      const Node record = json.read();
      check_sample(record, token);
      columns.frame.push_back(record["sample_token"].name());
      if (columns.frame[table.size()].empty()) json.fail("sample_token is empty");
      const bool is_track = record.has("tracking_name");
      if (is_track) columns.track.push_back(record["tracking_id"].name());
      table.add_box(finite_box(record));
      if (columns.track.size() != 0 && columns.track.size() != table.size())
        json.fail("tracks and detections are mixed");
      scores.push_back(record[is_track ? "tracking_score" : "detection_score"].number());
      if (!std::isfinite(scores.back())) json.fail("has an infinite number");
      columns.label.push_back(record[is_track ? "tracking_name" : "detection_name"].name());
      const std::optional<Node> velocity = record.given("velocity");
      const auto [vx, vy] = velocity ? velocity->numbers<2>(true) : std::array<double, 2>{NAN, NAN};
      columns.add_velocity(vx, vy);
      const std::optional<Node> attribute = record.given("attribute_name");
      columns.attribute.push_back(attribute ? attribute->name() : "");
    });
  });
  columns.move_to(table);
  return table;
}

}  // namespace yawbox::io
