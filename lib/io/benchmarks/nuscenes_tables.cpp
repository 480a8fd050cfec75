// The ground truth of nuScenes, from ten of its tables. The three large ones are read once each,
// and only what the split needs is kept.

#include <algorithm>
#include <deque>
#include <filesystem>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "io/benchmarks/nuscenes_boxes.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace {

namespace fs = std::filesystem;
using detail::JsonReader;
using std::int32_t;

class Tables {
 public:
  Tables(std::string folder, ProgressCallback progress)
      : folder_(std::move(folder)), progress_(std::move(progress)) {
    if (holds_nuscenes_tables(folder_)) return;
    throw Error(path("sample_annotation") +
                ": is missing; name the folder of the tables, such as nuscenes/v1.0-trainval");
  }

  std::string path(const std::string& table) const { return fs::path(folder_) / (table + ".json"); }

  /// The folder's own name, such as v1.0-mini.
  std::string version() const {
    return (fs::absolute(folder_) / "").lexically_normal().parent_path().filename();
  }

  template <class Visit>
  void for_each(const std::string& table, const Visit& visit) const {
    JsonReader json({path(table), progress_});
    json.each_item([&] {
      json.read_record();
      visit(std::as_const(json));
    });
    json.finish();
  }

 private:
  std::string folder_;
  ProgressCallback progress_;
};

/// What is wanted of a table's records, by their tokens.
template <class Value>
class Index {
 public:
  explicit Index(const char* table) : table_(table) {}

  /// Of all records.
  template <class ValueOf>
  Index(const Tables& tables, const char* table, const ValueOf& value_of) : table_(table) {
    tables.for_each(table,
                    [&](const JsonReader& json) { add(json.text("token")) = value_of(json); });
  }

  /// The place for that token's value, which stays where it is.
  Value& add(std::string_view token) { return values_[tokens_.emplace_back(token)]; }

  Value* find(std::string_view token) {
    const auto found = values_.find(token);
    return found == values_.end() ? nullptr : &found->second;
  }

  /// The record that a field of the last record names.
  const Value& follow(const JsonReader& json, const char* key) {
    return at(json.text(key), json, key);
  }
  const Value& at(std::string_view token, const JsonReader& json, const char* key) {
    if (const Value* const value = find(token)) return *value;
    json.fail(std::string(key) + " has " + quote(token) + ", which " + table_ + ".json lacks");
  }

 private:
  const char* table_;
  std::deque<std::string> tokens_;
  std::unordered_map<std::string_view, Value> values_;
};

struct SampleRecord {
  double seconds;
  int32_t position;  ///< in the split, or -1
};

bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

/// Each built-in split belongs to one release.
void check_release(const Tables& tables, const std::string& split) {
  std::string release = split == "test" ? "test" : "trainval";
  if (split == "mini_train" || split == "mini_val") release = "mini";
  if (ends_with(tables.version(), release)) return;
  throw Error(tables.path("scene") + ": the split " + quote(split) + " is for v1.0-" + release +
              ", but this folder is named " + quote(tables.version()));
}

std::vector<std::string> read_own_split(const Tables& tables, const std::string& split) {
  const std::string path = tables.path("splits");
  std::optional<std::vector<std::string>> scenes;
  if (std::error_code error; fs::exists(path, error)) {
    JsonReader json({path, ProgressCallback()});
    json.each_member([&](const std::string& name) {
      if (name != split) return json.skip();
      scenes.emplace();
      json.each_item([&] { scenes->push_back(json.read_text()); });
    });
    json.finish();
  }
  if (scenes) return *scenes;
  throw Error(path + ": has no split " + quote(split) +
              ", nor is it one of train, val, test, mini_train, mini_val, train_detect and "
              "train_track");
}

/// Adds the split's samples, or all if it has no name. Returns the samples of every scene.
Index<SampleRecord> read_samples(const Tables& tables, NuScenesSplit& split) {
  std::vector<std::string> listed = nuscenes_split(split.name);
  split.is_built_in = !listed.empty();
  if (split.is_built_in) {
    check_release(tables, split.name);
  } else if (!split.name.empty()) {
    listed = read_own_split(tables, split.name);
  }
  const std::set<std::string_view> names(listed.begin(), listed.end());
  Index<bool> scenes(tables, "scene", [&](const JsonReader& json) {
    return split.name.empty() || names.count(json.text("name")) != 0;
  });

  std::vector<NuScenesSample>& samples = split.truth.samples;
  Index<SampleRecord> records(tables, "sample", [&](const JsonReader& json) {
    // The devkit multiplies before it subtracts, which shows in a velocity's seventh digit.
    SampleRecord record{1e-6 * json.number("timestamp"), -1};
    if (scenes.follow(json, "scene_token")) {
      record.position = static_cast<int32_t>(samples.size());
      samples.push_back({std::string(json.text("token"))});
    }
    return record;
  });
  if (samples.empty()) {
    throw Error(tables.path("sample") + ": has no sample of the split " + quote(split.name));
  }
  return records;
}

void read_ego_positions(const Tables& tables, Index<SampleRecord>& records,
                        std::vector<NuScenesSample>& samples) {
  Index<bool> sensors(tables, "sensor",
                      [](const JsonReader& json) { return json.text("channel") == "LIDAR_TOP"; });
  Index<bool> is_lidar(tables, "calibrated_sensor", [&](const JsonReader& json) {
    return sensors.follow(json, "sensor_token");
  });
  std::vector<std::string> pose_tokens(samples.size());
  tables.for_each("sample_data", [&](const JsonReader& json) {
    if (!json.flag("is_key_frame") || !is_lidar.follow(json, "calibrated_sensor_token")) return;
    const int32_t position = records.follow(json, "sample_token").position;
    if (position >= 0) pose_tokens[position] = json.text("ego_pose_token");
  });

  Index<std::optional<Vector2<double>>> poses("ego_pose");
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (pose_tokens[i].empty()) {
      throw Error(tables.path("sample_data") + ": has no LIDAR_TOP key frame for the sample " +
                  quote(samples[i].token));
    }
    poses.add(pose_tokens[i]);
  }
  tables.for_each("ego_pose", [&](const JsonReader& json) {
    auto* const pose = poses.find(json.text("token"));
    if (pose == nullptr) return;
    const auto translation = json.numbers<3>("translation");
    *pose = {translation[0], translation[1]};
  });
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto& pose = *poses.find(pose_tokens[i]);
    if (!pose) {
      throw Error(tables.path("ego_pose") + ": lacks the pose " + quote(pose_tokens[i]) +
                  " of the sample " + quote(samples[i].token));
    }
    samples[i].ego = *pose;
  }
}

/// Finds velocities from the annotations before and after a box, which may come later in the table.
class Tracks {
 public:
  /// Of every annotation.
  void add_sighting(const JsonReader& json, double seconds) {
    const auto translation = json.numbers<3>("translation");
    tokens_.push_back(json.text("token"));
    sightings_.push_back({{translation[0], translation[1]}, seconds});
  }

  /// Of the last sighting, if it becomes a box.
  void add_links(const JsonReader& json) {
    const auto link = [&](const char* key) {
      const std::string_view token = json.text(key);
      return token.empty() ? nullptr : &linked_.add(token);
    };
    links_.push_back({sightings_.size() - 1, link("prev"), link("next")});
  }

  void set_velocities(std::vector<NuScenesBox>& boxes, const std::string& path) {
    constexpr double longest_step = 1.5;  // seconds; key frames are 0.5 apart
    for (std::int64_t row = 0; row < tokens_.size(); ++row) {
      if (const Sighting** const place = linked_.find(tokens_[row])) *place = &sightings_[row];
    }
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      const Links& links = links_[i];
      const Sighting* const from = links.prev ? *links.prev : &sightings_[links.own];
      const Sighting* const to = links.next ? *links.next : &sightings_[links.own];
      if (from == nullptr || to == nullptr) {
        throw Error(path + ": lacks the prev or next of the annotation " +
                    quote(tokens_[static_cast<std::int64_t>(links.own)]));
      }
      const int steps = (links.prev ? 1 : 0) + (links.next ? 1 : 0);
      const double time = to->seconds - from->seconds;
      if (steps == 0 || time > steps * longest_step) continue;
      const Vector2<double> way = to->position - from->position;
      boxes[i].velocity = {way.x / time, way.y / time};
    }
  }

 private:
  struct Sighting {
    Vector2<double> position;
    double seconds;
  };
  struct Links {
    std::size_t own;
    const Sighting* const* prev;
    const Sighting* const* next;
  };

  TextColumn tokens_{"token"};
  std::vector<Sighting> sightings_;
  Index<const Sighting*> linked_{"sample_annotation"};
  std::vector<Links> links_;
};

void read_annotations(const Tables& tables, Index<SampleRecord>& records, NuScenesTruth& truth) {
  struct Category {
    std::optional<std::int8_t> label;
    bool is_rack;
  };
  Index<Category> categories(tables, "category", [](const JsonReader& json) {
    const std::string_view name = json.text("name");
    return Category{nuscenes_label_of(name), name == "static_object.bicycle_rack"};
  });
  Index<Category> instances(tables, "instance", [&](const JsonReader& json) {
    return categories.follow(json, "category_token");
  });
  Index<std::string> attributes(tables, "attribute",
                                [](const JsonReader& json) { return json.text("name"); });

  Tracks tracks;
  tables.for_each("sample_annotation", [&](const JsonReader& json) {
    const SampleRecord& sample = records.follow(json, "sample_token");
    tracks.add_sighting(json, sample.seconds);
    if (sample.position < 0) return;
    const Category& category = instances.follow(json, "instance_token");
    if (category.is_rack) truth.samples[sample.position].racks.push_back(detail::read_solid(json));
    if (!category.label) return;

    NuScenesBox& box = truth.boxes.emplace_back();
    box.box = detail::upright_box(detail::read_solid(json));
    if (!is_valid(box.box)) json.fail("has an infinite number");
    box.sample = sample.position;
    box.label = *category.label;
    box.has_points = json.number("num_lidar_pts") + json.number("num_radar_pts") != 0;
    for (const std::string_view token : json.texts("attribute_tokens")) {
      if (box.attribute >= 0) json.fail("has more than one attribute");
      box.attribute = detail::attribute_named(attributes.at(token, json, "attribute_tokens"), json);
    }
    tracks.add_links(json);
  });
  if (truth.boxes.empty()) {
    throw Error(tables.path("sample_annotation") +
                ": has no box for these samples; those of v1.0-test are not public");
  }
  tracks.set_velocities(truth.boxes, tables.path("sample_annotation"));
}

}  // namespace

bool holds_nuscenes_tables(const std::string& folder) {
  std::error_code error;
  return fs::exists(fs::path(folder) / "sample_annotation.json", error);
}

NuScenesSplit read_nuscenes_split(const std::string& folder, const std::string& name,
                                  const ProgressCallback& progress) {
  const Tables tables(folder, progress);
  NuScenesSplit split;
  split.name = name;
  if (name.empty()) split.name = ends_with(tables.version(), "mini") ? "mini_val" : "val";
  Index<SampleRecord> records = read_samples(tables, split);
  read_annotations(tables, records, split.truth);
  read_ego_positions(tables, records, split.truth.samples);
  return split;
}

BoxTable read_nuscenes_boxes(const std::string& folder, const std::string& split,
                             const ProgressCallback& progress) {
  const Tables tables(folder, progress);
  NuScenesSplit chosen;
  chosen.name = split;
  Index<SampleRecord> records = read_samples(tables, chosen);
  read_annotations(tables, records, chosen.truth);
  detail::NuScenesTable boxes(false);
  for (const NuScenesBox& box : chosen.truth.boxes) {
    boxes.add(box, chosen.truth.samples[box.sample].token);
  }
  return std::move(boxes.table);
}

}  // namespace yawbox::io
