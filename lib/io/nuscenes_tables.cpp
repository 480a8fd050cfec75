// The ground truth of nuScenes, from ten of its tables. The three large ones are read once each,
// and only what the split needs is kept.

#include <cerrno>
#include <filesystem>
#include <set>

#include "io/nuscenes_records.hpp"

namespace yawbox::io {
namespace {

namespace fs = std::filesystem;
using detail::BoxColumns;
using detail::Index;
using detail::JsonReader;
using detail::Node;
using std::int32_t;

class Tables {
 public:
  Tables(std::string folder, ProgressCallback progress)
      : folder_(std::move(folder)), progress_(std::move(progress)) {
    if (detail::holds_nuscenes_tables(folder_)) return;
    throw Error::system(
        path("sample_annotation"),
        "cannot open (name the folder of the tables, such as nuscenes/v1.0-trainval)", ENOENT);
  }

  std::string path(const std::string& table) const { return fs::path(folder_) / (table + ".json"); }

  /// The folder's own name, such as v1.0-mini.
  std::string version() const {
    return (fs::absolute(folder_) / "").lexically_normal().parent_path().filename();
  }

  template <class Visit>
  void for_each(const std::string& table, const Visit& visit) const {
    JsonReader json({path(table), progress_});
    json.each_item([&] { visit(json.read()); });
    json.finish();
  }

 private:
  std::string folder_;
  ProgressCallback progress_;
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
  throw Error::bad_file(tables.path("scene"), "the split " + quote(split) + " is for v1.0-" +
                                                  release + ", but this folder is named " +
                                                  quote(tables.version()));
}

std::vector<std::string> read_own_split(const Tables& tables, const std::string& split) {
  const std::string path = tables.path("splits");
  std::optional<std::vector<std::string>> scenes;
  if (std::error_code error; fs::exists(path, error)) {
    JsonReader json({path, ProgressCallback()});
    json.each_member([&](const std::string& name) {
      if (name != split) return json.skip();
      scenes.emplace();
      json.each_item([&] { scenes->emplace_back(json.read().text()); });
    });
    json.finish();
  }
  if (scenes) return *scenes;
  throw Error::bad_file(
      path, "has no split " + quote(split) +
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
  Index<std::string> scenes(tables, "scene",
                            [&](const Node& row) { return std::string(row["name"].name()); });

  std::vector<NuScenesSample>& samples = split.truth.samples;
  Index<SampleRecord> records(tables, "sample", [&](const Node& row) {
    // The devkit multiplies before it subtracts, which shows in a velocity's seventh digit.
    SampleRecord record{1e-6 * row["timestamp"].number(), -1};
    const std::string& scene = scenes.follow(row["scene_token"]);
    if (split.name.empty() || names.count(scene) != 0) {
      record.position = static_cast<int32_t>(samples.size());
      samples.push_back({std::string(row["token"].text()),
                         {},
                         {},
                         scene,
                         std::llround(row["timestamp"].number())});
    }
    return record;
  });
  if (samples.empty()) {
    throw Error::bad_file(tables.path("sample"), "has no sample of the split " + quote(split.name));
  }
  return records;
}

void read_ego_positions(const Tables& tables, Index<SampleRecord>& records,
                        std::vector<NuScenesSample>& samples) {
  Index<bool> sensors(tables, "sensor",
                      [](const Node& row) { return row["channel"].text() == "LIDAR_TOP"; });
  Index<bool> is_lidar(tables, "calibrated_sensor",
                       [&](const Node& row) { return sensors.follow(row["sensor_token"]); });
  std::vector<std::string> pose_tokens(samples.size());
  tables.for_each("sample_data", [&](const Node& row) {
    if (!row["is_key_frame"].flag() || !is_lidar.follow(row["calibrated_sensor_token"])) return;
    const int32_t position = records.follow(row["sample_token"]).position;
    if (position >= 0) pose_tokens[position] = row["ego_pose_token"].text();
  });

  Index<std::optional<Vector2<double>>> poses("ego_pose");
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (pose_tokens[i].empty()) {
      throw Error::bad_file(tables.path("sample_data"),
                            "has no LIDAR_TOP key frame for the sample " + quote(samples[i].token));
    }
    poses.add(pose_tokens[i]);
  }
  tables.for_each("ego_pose", [&](const Node& row) {
    auto* const pose = poses.find(row["token"].text());
    if (pose == nullptr) return;
    const auto translation = row["translation"].numbers<3>();
    *pose = {translation[0], translation[1]};
  });
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto& pose = *poses.find(pose_tokens[i]);
    if (!pose) {
      throw Error::bad_file(
          tables.path("ego_pose"),
          "lacks the pose " + quote(pose_tokens[i]) + " of the sample " + quote(samples[i].token));
    }
    samples[i].ego = *pose;
  }
}

/// Finds velocities from the annotations before and after a box, which may come later in the table.
class Tracks {
 public:
  /// Of every annotation.
  void add_sighting(const Node& row, double seconds) {
    const auto translation = row["translation"].numbers<3>();
    tokens_.push_back(row["token"].text());
    sightings_.push_back({{translation[0], translation[1]}, seconds});
  }

  /// Of the last sighting, if it becomes a box.
  void add_links(const Node& row) {
    const auto link = [&](const char* key) {
      const std::string_view token = row[key].text();
      return token.empty() ? nullptr : &linked_.add(token);
    };
    links_.push_back({sightings_.size() - 1, link("prev"), link("next")});
  }

  /// Of the box whose links were added as that one, once all are. NaN if it is unknown.
  Vector2<double> velocity(std::size_t box, const std::string& path) {
    constexpr double longest_step = 1.5;  // seconds; key frames are 0.5 apart
    for (; resolved_ < tokens_.size(); ++resolved_) {
      if (const Sighting** const place = linked_.find(tokens_[resolved_]))
        *place = &sightings_[resolved_];
    }
    const Links& links = links_[box];
    const Sighting* const from = links.prev ? *links.prev : &sightings_[links.own];
    const Sighting* const to = links.next ? *links.next : &sightings_[links.own];
    if (from == nullptr || to == nullptr) {
      throw Error::bad_file(path, "lacks the prev or next of the annotation " +
                                      quote(tokens_[static_cast<std::int64_t>(links.own)]));
    }
    const int steps = (links.prev ? 1 : 0) + (links.next ? 1 : 0);
    const double time = to->seconds - from->seconds;
    if (steps == 0 || time > steps * longest_step) return {NAN, NAN};
    const Vector2<double> way = to->position - from->position;
    return {way.x / time, way.y / time};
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

  TableColumn tokens_{"token"};
  std::vector<Sighting> sightings_;
  Index<const Sighting*> linked_{"sample_annotation"};
  std::vector<Links> links_;
  std::int64_t resolved_ = 0;  ///< the sightings that links point to by now
};

constexpr const char* no_boxes = "has no box for these samples; those of v1.0-test are not public";

void read_annotations(const Tables& tables, Index<SampleRecord>& records, NuScenesTruth& truth) {
  struct Category {
    std::optional<std::int8_t> label;
    bool is_rack;
    int32_t instance = 0;
  };
  Index<Category> categories(tables, "category", [](const Node& row) {
    const std::string_view name = row["name"].text();
    return Category{nuscenes_label_of(name), name == "static_object.bicycle_rack"};
  });
  int32_t instance_count = 0;
  Index<Category> instances(tables, "instance", [&](const Node& row) {
    Category own = categories.follow(row["category_token"]);
    own.instance = instance_count++;
    return own;
  });
  Index<std::string> attributes(tables, "attribute",
                                [](const Node& row) { return row["name"].text(); });

  Tracks tracks;
  tables.for_each("sample_annotation", [&](const Node& row) {
    const SampleRecord& sample = records.follow(row["sample_token"]);
    tracks.add_sighting(row, sample.seconds);
    if (sample.position < 0) return;
    const Category& category = instances.follow(row["instance_token"]);
    if (category.is_rack) truth.samples[sample.position].racks.push_back(read_solid(row));
    if (!category.label) return;

    NuScenesBox& box = truth.boxes.emplace_back();
    box.box = finite_box(row);
    box.sample = sample.position;
    box.label = *category.label;
    box.track = category.instance;
    box.has_points = row["num_lidar_pts"].number() + row["num_radar_pts"].number() != 0;
    row["attribute_tokens"].for_each([&](const Node& token) {
      if (box.attribute >= 0) row.fail("has more than one attribute");
      box.attribute = attribute_named(attributes.follow(token), row);
    });
    tracks.add_links(row);
  });
  const std::string path = tables.path("sample_annotation");
  if (truth.boxes.empty()) throw Error::bad_file(path, no_boxes);
  for (std::size_t i = 0; i < truth.boxes.size(); ++i)
    truth.boxes[i].velocity = tracks.velocity(i, path);
}

void add_times(BoxTable& table, Index<SampleRecord>& records, const NuScenesSplit& all,
               const Tables& tables) {
  TableColumn scenes("scene");
  TableColumn times("timestamp_us");
  const TableColumn& tokens = *table.frames();
  for (std::int64_t row = 0; row < table.size(); ++row) {
    const SampleRecord* const record = records.find(tokens[row]);
    if (record == nullptr) {
      throw Error::bad_file(tables.path("sample"), "lacks the sample " + quote(tokens[row]) +
                                                       "; are the results for another release?");
    }
    const NuScenesSample& sample = all.truth.samples[record->position];
    scenes.push_back(sample.scene);
    times.push_back(std::to_string(sample.timestamp));
  }
  table.add_column(std::move(scenes));
  table.add_column(std::move(times));
}

}  // namespace

bool detail::holds_nuscenes_tables(const std::string& folder) {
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

BoxTable detail::read_nuscenes_boxes(const std::string& folder, const ProgressCallback& progress) {
  const Tables tables(folder, progress);
  NuScenesSplit all;
  Index<SampleRecord> records = read_samples(tables, all);
  // The benchmark's name for a class, where it has one, is what results call it.
  Index<std::string> categories(tables, "category", [](const Node& row) {
    const std::optional<std::int8_t> label = nuscenes_label_of(row["name"].name());
    return std::string(label ? nuscenes_classes[*label] : row["name"].name());
  });
  Index<const std::string*> instances(tables, "instance", [&](const Node& row) {
    return &categories.follow(row["category_token"]);
  });
  Index<std::string> attributes(tables, "attribute",
                                [](const Node& row) { return row["name"].name(); });
  BoxTable table;
  BoxColumns columns;
  Tracks tracks;
  tables.for_each("sample_annotation", [&](const Node& row) {
    tracks.add_sighting(row, records.follow(row["sample_token"]).seconds);
    tracks.add_links(row);
    table.add_box(finite_box(row));
    columns.label.push_back(*instances.follow(row["instance_token"]));
    columns.frame.push_back(row["sample_token"].name());
    columns.track.push_back(row["instance_token"].name());
    std::string names;
    row["attribute_tokens"].for_each([&](const Node& token) {
      names.append(names.empty() ? "" : " ").append(attributes.follow(token));
    });
    columns.attribute.push_back(names);
  });
  const std::string path = tables.path("sample_annotation");
  if (table.size() == 0) throw Error::bad_file(path, no_boxes);
  for (std::int64_t row = 0; row < table.size(); ++row) {
    const Vector2<double> velocity = tracks.velocity(row, path);
    columns.add_velocity(velocity.x, velocity.y);
  }
  columns.move_to(table);
  add_times(table, records, all, tables);
  return table;
}

void detail::add_nuscenes_times(BoxTable& results, const std::string& folder) {
  const Tables tables(folder, {});
  NuScenesSplit all;
  Index<SampleRecord> records = read_samples(tables, all);
  add_times(results, records, all, tables);
}

}  // namespace yawbox::io
