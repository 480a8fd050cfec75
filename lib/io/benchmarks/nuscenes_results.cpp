#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "io/benchmarks/nuscenes_boxes.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace {

using detail::JsonReader;

NuScenesBox read_prediction(JsonReader& json, std::string_view sample_token) {
  json.read_record();
  // The devkit would filter such a box in one sample, and match it in the other.
  if (const std::string_view own = json.text("sample_token"); own != sample_token) {
    json.fail("sample_token is " + quote(own) + ", but the box is listed under another sample");
  }
  NuScenesBox box;
  box.box = detail::upright_box(detail::read_solid(json));
  const auto [vx, vy] = json.numbers<2>("velocity", true);
  box.velocity = {vx, vy};
  box.score = json.number("detection_score");
  box.label = detail::label_named(json.text("detection_name"), json);
  box.attribute = detail::attribute_named(json.text("attribute_name"), json);
  box.has_points = !json.has("num_pts") || std::trunc(json.number("num_pts")) != 0;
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
    throw Error(json.window().name() + ": has no \"results\", so it is no nuScenes result file");
  }
  return meta;
}

}  // namespace

NuScenesResults read_nuscenes_results(const std::string& path, const NuScenesSplit& split,
                                      const ProgressCallback& progress) {
  const std::vector<NuScenesSample>& samples = split.truth.samples;
  std::unordered_map<std::string_view, std::int32_t> missing;
  for (std::size_t i = 0; i < samples.size(); ++i) missing.emplace(samples[i].token, i);
  const auto positions = missing;

  JsonReader json({path, progress});
  NuScenesResults results;
  constexpr std::int64_t least_box_bytes = 150;  // its keys and brackets
  results.boxes.reserve(std::min<std::size_t>(json.window().total() / least_box_bytes,
                                              samples.size() * max_nuscenes_sample_boxes));
  results.meta = read_submission(json, [&](const std::string& token) {
    const auto sample = positions.find(token);
    if (sample == positions.end()) {
      if (split.is_built_in) json.fail("this sample is not in the split " + quote(split.name));
      return json.skip();
    }
    if (missing.erase(token) == 0) json.fail("this sample is listed twice");
    int count = 0;
    json.each_item([&] {
      results.boxes.push_back(read_prediction(json, token));
      results.boxes.back().sample = sample->second;
      if (++count <= max_nuscenes_sample_boxes) return;
      json.fail("the benchmark allows a sample " + std::to_string(max_nuscenes_sample_boxes) +
                " boxes at most");
    });
  });

  for (const NuScenesSample& sample : samples) {
    if (missing.count(sample.token) == 0) continue;
    throw Error(path + ": lacks " + std::to_string(missing.size()) + " of the " +
                std::to_string(samples.size()) + " samples of the split " + quote(split.name) +
                ", starting with " + quote(sample.token) +
                ". A sample without detections needs an empty list");
  }
  if (results.meta.empty()) {
    throw Error(path + ": has no \"meta\", which the benchmark requires; it may be {}");
  }
  if (!split.is_built_in) {
    std::stable_sort(results.boxes.begin(), results.boxes.end(),
                     [](const auto& a, const auto& b) { return a.sample < b.sample; });
  }
  return results;
}

bool holds_nuscenes_results(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return first != std::string_view::npos && text[first] == '{';
}

BoxTable parse_nuscenes_boxes(std::string_view text, const std::string& name) {
  JsonReader json({text, name});
  detail::NuScenesTable boxes(true);
  read_submission(json, [&](const std::string& token) {
    json.each_item([&] {
      const NuScenesBox box = read_prediction(json, token);
      if (token.empty()) json.fail("sample_token is empty");
      if (!is_valid(box.box) || !std::isfinite(box.score)) json.fail("has an infinite number");
      boxes.add(box, token);
    });
  });
  return std::move(boxes.table);
}

}  // namespace yawbox::io
